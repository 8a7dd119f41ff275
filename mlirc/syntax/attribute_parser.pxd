from mlirc.ir.interned cimport Interned
from mlirc.ir.storage cimport Arena
from mlirc.syntax.scanner cimport Scanner, SpanTable


cdef class AttributeParser(Scanner):
    cdef Arena arena
    cdef SpanTable seen  # types and attributes by their text; `count` is 2 for a word that starts a type, else 1
    cdef int depth
    cdef readonly dict aliases, blobs, finishers
    cdef readonly bint allow_unregistered

    cdef Interned remembered(self, const char* stop, object parse, object context)
    cdef Interned call(self, object parse, tuple arguments)
    cpdef Interned type(self)
    cpdef bint at_type(self) except -1
    cpdef list types(self)
    cpdef list result_types(self)
    cpdef list parenthesized_types(self)
    cpdef Interned attribute(self, Interned type=*)
    cdef Interned typed_number(self)
    cdef Interned number_attribute(self, Interned type)
    cdef object bits_of(self, object value, Interned type, const char* start)
    cpdef dict attributes(self)
