from libc.stdint cimport uint64_t

from mlirc.ir.schema cimport OpInfo
from mlirc.ir.storage cimport OpData
from mlirc.syntax.memo cimport Memo
from mlirc.syntax.scopes cimport Reference, ScopeParser


cdef class RecallingParser(ScopeParser):
    cdef Reference* references  # a stack, since an op's regions are read before the op can be made
    cdef size_t reference_count, reference_capacity
    cdef Memo recalled

    cdef Reference* push_reference(self) except NULL
    cdef uint64_t read_without_names(self, uint64_t state, size_t first, bint whole_line) except? 0
    cdef OpData* recall_op(self, OpInfo info) except? NULL
    cdef int learn_op(self, OpData* op, const char* start) except -1
    cdef object match_names(self, OpData* op, size_t first)


cdef inline bint is_same_name(Reference* first, Reference* second) noexcept:
    return first.entry == second.entry and first.number == second.number
