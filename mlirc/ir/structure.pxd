from mlirc.ir.storage cimport Arena, BlockData, OpData


cdef enum Effects:
    NO_EFFECT
    READ_EFFECT
    ALLOCATION_EFFECT
    ANY_EFFECT

cdef bint is_ancestor(OpData* outer, OpData* inner) noexcept
cdef bint contains_block(OpData* outer, BlockData* block) noexcept
cdef bint has_outside_users(Arena arena, OpData* root) noexcept
cdef int move_ops(Arena arena, OpData* first, OpData* stop, BlockData* block, OpData* before) except -1
cdef int remove_argument(Arena arena, BlockData* block, Py_ssize_t index) except -1
cdef int erase_block(Arena arena, BlockData* block) except -1
cdef int effects_of(OpData* root) except -1
cdef bint is_dead(OpData* op) except -1
cdef bint erase_blocks(Arena arena, list addresses) except -1
cdef OpData* nested_too_deeply(OpData* root) noexcept
