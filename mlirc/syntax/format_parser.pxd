from cpython.ref cimport PyObject
from libc.stdint cimport int32_t

from mlirc.ir.schema cimport MAX_FIELDS, Derivation, Field, OpInfo
from mlirc.ir.storage cimport OpData, RegionData
from mlirc.syntax.recall cimport RecallingParser
from mlirc.syntax.scopes cimport Reference
from mlirc.syntax.steps cimport Format, Step


cdef struct Slot:
    int32_t start, count  # operands in `references`; regions and successors in `pointers`
    int32_t type_start, type_count  # in `pointers`; the count is negative until the types are known
    PyObject* attribute

cdef struct Gathered:
    PyObject* info
    PyObject* format
    const char* start
    size_t first_argument
    Slot all_operands, all_results
    Slot slots[MAX_FIELDS]


cdef class FormatParser(RecallingParser):
    # Stacks, as `references` is.
    cdef Reference* arguments
    cdef void** pointers
    cdef list parameter_names  # from the last signature, for its body
    cdef size_t argument_count, argument_capacity
    cdef size_t pointer_count, pointer_capacity

    cdef RegionData* read_region(self, OpInfo owner, list arguments) except NULL

    cdef int push_pointer(self, void* pointer) except -1
    cdef OpData* read_formatted(self, OpInfo info, Format format, const char* start) except NULL
    cdef dict run(self, Gathered* gathered, list steps, Py_ssize_t first, dict attributes)
    cdef dict run_group(self, Gathered* gathered, Step group, dict attributes)
    cdef bint type_precedes(self, list steps, Py_ssize_t following) except -1
    cdef bint starts(self, Step step) except -1
    cdef int read_operands(self, Slot* slot, Field field) except -1
    cdef int read_bindings(self, Slot* slot, Step step) except -1
    cdef int read_attribute(self, Slot* slot, Step step) except -1
    cdef int read_types(self, Slot* slot, Step step, int brackets) except -1
    cdef int read_signature(self, Gathered* gathered, Step step) except -1
    cdef int read_regions(self, Gathered* gathered, Step step) except -1
    cdef bint run_directive(self, Gathered* gathered, Step step) except -1
    cdef bint call_directive(self, Gathered* gathered, Step step) except -1
    cdef tuple learn(self, Gathered* gathered, Step step, size_t first, size_t last)
    cdef int store(self, Slot* slot, Step parameter, object value) except -1
    cdef object stored(self, Gathered* gathered, Step parameter)
    cdef int set_types(self, Slot* slot, object types) except -1
    cdef int share_out(self, Gathered* gathered, Slot* whole, tuple fields) except -1
    cdef bint infer(self, Gathered* gathered, Field field) except -1
    cdef bint copy_types(self, Gathered* gathered, Field field, Field source) except -1
    cdef object key_of(self, Gathered* gathered, Field field)
    cdef object derived(self, Gathered* gathered, Derivation derivation)
    cdef OpData* assemble(self, Gathered* gathered, dict attributes) except NULL
    cdef int attach(self, OpData* op, int kind, size_t index, Slot* slot, Py_ssize_t i) except -1
