from libc.string cimport memcpy

from mlirc.ir.interned cimport Interned
from mlirc.ir.storage cimport Arena, BlockData, Use, ValueData
from mlirc.syntax.naming cimport Namer


cdef class Writer:
    cdef Arena arena
    cdef Namer namer
    cdef object aliases
    cdef dict texts
    cdef bint plain_spelling
    cdef bytearray output  # grows in place, and is handed over with no copy
    cdef char* buffer
    cdef size_t size, capacity
    cdef int indentation
    cdef dict blanks  # while a template is made: by address, the values to leave blank, and the byte for each

    cdef int make_room(self, size_t more) except -1
    cdef int put_text(self, str text) except -1
    cdef int put_number(self, size_t number) except -1
    cdef int put_indentation(self) except -1
    cdef bytes text_of(self, Interned attribute)
    cdef int put_value(self, ValueData* value, bint with_place=*) except -1
    cdef int put_operands(self, Use* operands, size_t count) except -1
    cdef int put_label(self, BlockData* block) except -1
    cdef int put_dictionary(self, dict entries) except -1
    cdef int put_any(self, object item) except -1


cdef inline int put(Writer writer, const char* text, size_t length) except -1:
    if writer.size + length > writer.capacity:
        writer.make_room(length)
    if length == 1:
        writer.buffer[writer.size] = text[0]
    elif length:
        memcpy(writer.buffer + writer.size, text, length)
    writer.size += length
    return 0


cdef inline int put_bytes(Writer writer, bytes text) except -1:
    return put(writer, text, len(text))


cdef inline int put_attribute(Writer writer, Interned attribute) except -1:
    return put_bytes(writer, attribute.text if attribute.text is not None and writer.plain_spelling
                     else writer.text_of(attribute))
