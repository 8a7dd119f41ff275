"""The printer's buffer, and how values, blocks, types and attributes go into it."""

from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_Resize
from libc.string cimport memset

from mlirc.ir.handles cimport Block, Value, block_in, value_in
from mlirc.ir.storage cimport expect_to_fill
from mlirc.syntax.naming cimport ARGUMENT_NUMBER, NAMED

from mlirc.ir.attributes import unit
from mlirc.ir.spelling import keyword_or_quoted


cdef class Writer:
    def __init__(self):
        raise TypeError("printers are made by `to_text`")

    cdef int make_room(self, size_t more) except -1:
        if self.output is None:
            self.output = bytearray()
        PyByteArray_Resize(self.output, 2 * (self.size + more) + 256)
        self.buffer = PyByteArray_AS_STRING(self.output)
        self.capacity = len(self.output)
        expect_to_fill(self.buffer + self.size, self.capacity - self.size)
        return 0

    cdef int put_text(self, str text) except -1:
        return put_bytes(self, text.encode("utf-8", "surrogateescape"))

    cdef int put_number(self, size_t number) except -1:
        cdef size_t digits = 1, limit = 10
        while number >= limit and digits < 20:
            digits += 1
            limit *= 10
        if self.size + digits > self.capacity:
            self.make_room(digits)
        self.size += digits
        cdef char* digit = self.buffer + self.size
        for _ in range(digits):
            digit -= 1
            digit[0] = c"0" + number % 10
            number //= 10
        return 0

    cdef int put_indentation(self) except -1:
        cdef size_t width = 2 * max(self.indentation, 0)
        if self.size + width >= self.capacity:
            self.make_room(width)
        memset(self.buffer + self.size, c" ", width)
        self.size += width
        return 0

    cdef bytes text_of(self, Interned attribute):
        cdef bytes text = self.texts.get(attribute)
        if text is None:
            text = self.aliases.show(attribute).encode("utf-8", "surrogateescape")
            if self.plain_spelling and not self.aliases.depths[attribute]:
                attribute.text = text
            else:
                self.texts[attribute] = text
        return text

    cdef int put_value(self, ValueData* value, bint with_place=True) except -1:
        cdef size_t number = (value.scratch & 0xFFFFFFFFU) >> 2, place = value.scratch >> 32
        cdef int kind = value.scratch & 3
        if self.blanks is not None and <size_t>value in self.blanks:
            return put_bytes(self, bytes([0, self.blanks[<size_t>value]]))
        if kind == 0 or (kind == NAMED and number >= <size_t>len(self.namer.names)):
            return put_bytes(self, b"<<UNKNOWN SSA VALUE>>")
        put(self, "%arg", 4) if kind == ARGUMENT_NUMBER else put(self, "%", 1)
        if kind == NAMED:
            put_bytes(self, <bytes>self.namer.names[number])
        else:
            self.put_number(number)
        if place and with_place:
            put(self, "#", 1)
            self.put_number(place - 1)
        return 0

    cdef int put_operands(self, Use* operands, size_t count) except -1:
        cdef size_t i
        for i in range(count):
            if i:
                put(self, ", ", 2)
            self.put_value(operands[i].value)
        return 0

    cdef int put_label(self, BlockData* block) except -1:
        put(self, "^bb", 3)
        return self.put_number(block.label.scratch)

    cdef int put_dictionary(self, dict entries) except -1:
        cdef bytes separator = b"{"
        for name in sorted(entries):
            put_bytes(self, separator)
            separator = b", "
            self.put_text(keyword_or_quoted(name))
            if entries[name] is not unit:
                put(self, " = ", 3)
                put_attribute(self, <Interned?>entries[name])
        return put(self, "}", 1)

    cdef int put_any(self, object item) except -1:
        if type(item) is str:
            return self.put_text(item)
        if isinstance(item, Value):
            return self.put_value(value_in(self.arena, item))
        if isinstance(item, Interned):
            return put_attribute(self, item)
        if isinstance(item, Block):
            return self.put_label(block_in(self.arena, item))
        if isinstance(item, int):
            return self.put_text(str(item))
        for i, each in enumerate(item):
            if i:
                put(self, ", ", 2)
            self.put_any(each)
        return 0

    def write(self, *items):
        for item in items:
            self.put_any(item)

    def show(self, item):
        cdef size_t start = self.size
        self.put_any(item)
        text = self.buffer[start:self.size].decode("utf-8", "surrogateescape") if self.size > start else ""
        self.size = start
        return text

    def dictionary(self, dict entries not None, bint keyword=False):
        if entries:
            put_bytes(self, b" attributes " if keyword else b" ")
            self.put_dictionary(entries)

    def indent(self, int levels):
        self.indentation += levels

    def newline(self, int indent=0):
        self.indentation += indent
        put(self, "\n", 1)
        self.put_indentation()
