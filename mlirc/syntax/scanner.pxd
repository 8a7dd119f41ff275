from libc.stdint cimport uint32_t, uint64_t


cdef struct Entry:
    const char* text
    void* value
    void* extra
    uint64_t last_word
    uint32_t length
    uint32_t hash
    uint32_t count


cdef class SpanTable:
    cdef Entry* entries
    cdef uint32_t* buckets  # an index into `entries` plus 1
    cdef uint32_t size, capacity
    cdef Py_ssize_t find(self, const char* text, size_t length) except -1
    cdef int grow(self) except -1


cdef enum:
    SPACE = 1
    DIGIT = 2
    LETTER = 4  # starts a bare identifier
    BARE = 8  # continues one
    SUFFIX = 16  # continues the name after `%`, `^`, `#` or `!`


cdef class Scanner:
    cdef readonly object source
    cdef bytes text
    cdef const char* begin
    cdef const char* end
    cdef const char* cursor  # never at white space or a comment
    cdef unsigned char classes[256]

    cdef bint at_brace(self) noexcept
    cdef void advance(self, const char* position) noexcept
    cdef const char* run_end(self, const char* position, int wanted) noexcept
    cdef const char* bare_end(self) noexcept
    cdef const char* group_end(self, const char* position) noexcept
    cdef const char* literal_end(self, const char* literal, size_t length) noexcept
    cdef bint take(self, char character) noexcept
    cdef int need(self, char character) except -1
    cdef str take_text(self, const char* stop)
    cdef object error_at(self, const char* position, str message)
    cdef const char* pointer_to(self, Py_ssize_t position) except NULL
    cpdef object error(self, str message, object position=*)
    cpdef bint accept(self, str literal) except -1
    cpdef expect(self, str literal)
    cpdef bint at_number(self) noexcept
    cpdef object number(self)
    cpdef str string(self)
    cpdef str symbol(self)
    cpdef str keyword_or_string(self)


cdef int reserve(void** items, size_t* capacity, size_t wanted, size_t item_size) except -1
