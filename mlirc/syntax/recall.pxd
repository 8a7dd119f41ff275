from mlirc.ir.storage cimport OpData
from mlirc.syntax.scopes cimport Reference, ScopeParser


cdef class RecallingParser(ScopeParser):
    cdef Reference* references  # a stack, since an op's regions are read before the op can be made
    cdef size_t reference_count, reference_capacity
    cdef dict recalled

    cdef Reference* push_reference(self) except NULL
    cdef bytes read_without_names(self, size_t first, bint whole_line)
    cdef OpData* recall_op(self, object info) except? NULL
    cdef int learn_op(self, OpData* op, const char* start) except -1


cdef inline bint is_same_name(Reference* first, Reference* second) noexcept:
    return first.entry == second.entry and first.number == second.number
