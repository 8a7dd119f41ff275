from libc.stdint cimport uint64_t

from mlirc.ir.storage cimport OpData, RegionData
from mlirc.syntax.memo cimport Memo
from mlirc.syntax.steps cimport Format, Step
from mlirc.syntax.writer cimport Writer


cdef class FormatPrinter(Writer):
    cdef dict spelled  # by kind, the text of each attribute in an op's own syntax
    cdef Memo templates  # of what was printed for each signature, or for each use of a remembered directive

    cdef int put_region(self, RegionData* region, bint arguments, bint terminator, bint empty_block) except -1
    cdef int run(self, OpData* op, Format format, list steps, size_t* next_argument) except -1
    cdef int put_types(self, OpData* op, Step step, bint as_results) except -1
    cdef int put_field_attribute(self, OpData* op, Step step) except -1
    cdef int put_unlisted(self, OpData* op, Format format, bint keyword) except -1
    cdef int put_regions(self, OpData* op, Step step) except -1
    cdef int put_bindings(self, OpData* op, Step step, size_t* next_argument) except -1
    cdef int call_directive(self, OpData* op, Step step) except -1
    cdef int put_remembered(self, OpData* op, Step step) except -1
    cdef int start_template(self, OpData* op, object positions) except -1
    cdef int finish_template(self, OpData* op, uint64_t key, size_t start) except -1
    cdef int put_template(self, OpData* op, bytes template) except -1
