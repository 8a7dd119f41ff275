from mlirc.ir.storage cimport Arena, Listening, OpData


cdef int start_listening(Arena arena, Listening listening) except -1
cdef void stop_listening(Arena arena) noexcept
cdef void reverse_since(Arena arena, size_t start) noexcept
cdef OpData* pop(Arena arena) except? NULL
