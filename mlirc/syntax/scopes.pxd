from libc.stdint cimport uint32_t

from mlirc.ir.interned cimport Interned
from mlirc.ir.storage cimport BlockData, ValueData
from mlirc.syntax.attribute_parser cimport AttributeParser
from mlirc.syntax.scanner cimport SpanTable


cdef struct Reference:
    const char* position
    uint32_t entry
    uint32_t number  # after the `#`


cdef class ScopeParser(AttributeParser):
    cdef SpanTable names  # `value` and `count` are the definition in scope; `extra` says that a use awaits one
    cdef uint32_t* defined
    cdef size_t defined_size, defined_capacity
    cdef dict awaited
    cdef dict labels

    cdef const char* read_reference(self, Reference* reference, bint allow_number) except NULL
    cdef ValueData* resolve_reference(self, Reference* reference, Interned type) except NULL
    cdef int define(self, Reference* reference, ValueData* first, uint32_t count) except -1
    cdef void forget_since(self, size_t mark) noexcept
    cdef BlockData* read_label(self, bint defines) except NULL
    cdef int check_labels(self) except -1
    cdef int check_all_defined(self) except -1
    cdef str spelled(self, Reference* reference)
    cdef Reference* reference_in(self, object name) except NULL
    cdef object name_for(self, Reference* reference)


cdef class Name:
    cdef ScopeParser parser
    cdef Reference reference
    cdef public Interned type
    cdef public dict attributes
    cdef public object location
