from mlirc.ir.builder cimport Builder
from mlirc.ir.handles cimport Operation
from mlirc.ir.storage cimport OpData


cdef enum:
    MAX_VARIABLES = 16


cdef class Node


cdef class Pattern:
    cdef Node match, build
    cdef object function, guard
    cdef tuple guard_slots
    cdef list is_attribute
    cdef readonly str origin
    cdef str refusal  # why `apply` last declined

    cdef bint matches(self, OpData* op, void** bound) except -1
    cdef object mismatched_term(self)
    cdef bint apply(self, Builder builder, Operation handle, void** bound) except -1


cdef class Node:
    cdef int kind, slot
    cdef object term
    cdef object payload
    cdef tuple operands, attributes
