from libc.stdint cimport uint32_t

from mlirc.ir.storage cimport Arena, OpData, RegionData, ValueData


# A value's `scratch` holds one of these, then its number or the index of its name. In the upper half is its
# place in a group of results plus 1, or 0 if it is alone.
cdef enum:
    NUMBERED = 1
    ARGUMENT_NUMBER = 2
    NAMED = 3


cdef class Namer:
    cdef Arena arena
    cdef bint generic
    cdef OpData* deferring
    cdef list names
    cdef dict in_use
    cdef dict remembered
    cdef uint32_t next_value, next_argument, next_conflict

    cdef int name_all(self, OpData* root, bint defers) except -1
    cdef int name_inside(self, OpData* op) except -1
    cdef bint is_deferred(self, OpData* op) noexcept
    cdef int name_region(self, RegionData* region) except -1
    cdef int name_results(self, OpData* op) except -1
    cdef size_t unique(self, bytes name) except 0
