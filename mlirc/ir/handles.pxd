from cpython.ref cimport PyObject
from libc.stdint cimport uint32_t

from mlirc.ir.interned cimport Interned
from mlirc.ir.operable cimport Operable
from mlirc.ir.schema cimport Field
from mlirc.ir.storage cimport Arena, BlockData, Handle, OpData, RegionData, ValueData


cdef class Value(Operable):
    pass


cdef class Operation(Handle):
    pass


cdef class Block(Handle):
    pass


cdef class Region(Handle):
    pass


cdef Value value_handle(Arena arena, ValueData* value)
cdef Operation op_handle(Arena arena, OpData* op)
cdef Block block_handle(Arena arena, BlockData* block)
cdef Region region_handle(Arena arena, RegionData* region)

cdef void* node_of(Handle handle) except NULL
cdef ValueData* value_in(Arena arena, object value) except NULL
cdef OpData* op_in(Arena arena, object op) except NULL
cdef BlockData* block_in(Arena arena, object block) except NULL
cdef RegionData* region_in(Arena arena, object region) except NULL

cdef object resolve_location(Arena arena, uint32_t location)
cdef object op_error(Arena arena, OpData* op, str message)
cdef int store_attribute(Arena arena, OpData* op, Field field, Interned attribute) except -1
cdef int store_attributes(Arena arena, OpData* op, dict attributes) except -1
cdef dict all_attributes(OpData* op)
cdef int check_no_readers(Arena arena) except -1
cdef int changing(Arena arena) except -1
cdef int replace_op(Arena arena, OpData* op, object replacement) except -1
cdef OpData* find_symbol(Arena arena, OpData* start, object name) except? NULL
cdef int check_nesting(Arena arena, OpData* root) except -1
cdef int erase_checked(Arena arena, OpData* op) except -1
