from mlirc.ir.handles cimport Value
from mlirc.ir.interned cimport Interned
from mlirc.ir.schema cimport OpInfo
from mlirc.ir.storage cimport Arena, OpData


cdef class Builder:
    cdef Arena arena
    cdef public object converter

    cpdef Value constant(self, object value, Interned type, str dialect=*)


cdef Builder builder_for(Arena arena)
cdef OpData* make_op(Builder builder, OpInfo info, tuple arguments, dict named) except NULL
cdef int insert(Arena arena, OpData* op) except -1
cdef int fill_defaults(Arena arena, OpData* op) except -1
cdef void point_before(Arena arena, OpData* op) noexcept
