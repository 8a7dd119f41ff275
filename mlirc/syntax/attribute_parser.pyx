"""Types and attributes. Their grammar is in Python, and text that was parsed once is only looked up."""

from cpython.ref cimport PyObject

from mlirc.ir.interned cimport intern
from mlirc.ir.storage cimport keep
from mlirc.syntax.scanner cimport BARE, LETTER, SUFFIX, Entry

from mlirc.ir.attributes import FloatAttr, IntegerAttr, StringAttr, SymbolRefAttr, unit
from mlirc.ir.types import FloatType, FunctionType, IndexType, IntegerType, f64, i64
from mlirc.syntax.builtin_attributes import ATTRIBUTE_KEYWORDS, parse_attribute
from mlirc.syntax.builtin_types import is_type_keyword, parse_type

cdef int MAX_DEPTH = 100


cdef class AttributeParser(Scanner):
    def __cinit__(self, source, bint allow_unregistered=False):
        self.arena = Arena(source)
        self.seen = SpanTable()
        self.aliases = {}
        self.blobs = {}
        self.finishers = {}
        self.allow_unregistered = allow_unregistered

    cdef Interned remembered(self, const char* stop, object parse, object context):
        """What `parse` makes of the text up to `stop`. `context` tells apart readings of the same text."""
        if stop == NULL:
            return self.call(parse, (self,))
        cdef Py_ssize_t index = self.seen.find(self.cursor, stop - self.cursor)
        cdef Entry* entry = self.seen.entries + index
        if entry.value != NULL and entry.extra == <PyObject*>context:
            self.advance(stop)
            return <Interned>entry.value
        cdef Interned parsed = self.call(parse, (self,))
        cdef const char* reached = self.cursor
        self.advance(stop)
        # What follows may be part of it another time, as `: f32` may of an unknown dialect's attribute.
        if self.cursor == reached and (context is not ANY_ATTRIBUTE or not hasattr(parsed, "type")):
            self.seen.entries[index].value = keep(self.arena, parsed)
            self.seen.entries[index].extra = <PyObject*>context
        self.cursor = reached
        return parsed

    cdef Interned call(self, object parse, tuple arguments):
        cdef const char* start = self.cursor
        if self.depth >= MAX_DEPTH:
            raise self.error(f"types and attributes are limited to {MAX_DEPTH} levels of nesting")
        self.depth += 1
        try:
            parsed = parse(*arguments)
        except ValueError as problem:
            raise self.error_at(start, str(problem)) from None
        finally:
            self.depth -= 1
        if not isinstance(parsed, Interned):
            raise TypeError(f"{parse.__qualname__} must return a type or an attribute")
        return <Interned>parsed

    cpdef Interned type(self):
        if self.cursor[0] == c"(":
            return self.call(function_type, (self,))
        cdef const char* stop = self.run_end(self.cursor + 1, SUFFIX) if self.cursor[0] == c"!" else self.bare_end()
        if stop[0] == c"<":
            stop = self.group_end(stop)
        elif stop == self.cursor or (stop[0] == c" " and stop[1] == c"<"):
            stop = NULL
        return self.remembered(stop, parse_type, None)

    cpdef bint at_type(self) except -1:
        if self.cursor[0] in b"(!":
            return True
        cdef Py_ssize_t length = self.bare_end() - self.cursor
        cdef Py_ssize_t index = self.seen.find(self.cursor, length)
        if not self.seen.entries[index].count:
            self.seen.entries[index].count = 1 + is_type_keyword(self.cursor[:length].decode())
        return self.seen.entries[index].count == 2

    cpdef list types(self):
        cdef list types = [self.type()]
        while self.take(c","):
            types.append(self.type())
        return types

    cpdef list parenthesized_types(self):
        self.need(c"(")
        cdef list types = [] if self.cursor[0] == c")" else self.types()
        self.need(c")")
        return types

    cpdef list result_types(self):
        return self.parenthesized_types() if self.cursor[0] == c"(" else [self.type()]

    def at_attribute(self):
        if self.at_number() or self.cursor[0] in b'"@#[{':
            return True
        return self.at_type() or self.cursor[:self.bare_end() - self.cursor].decode() in ATTRIBUTE_KEYWORDS

    cpdef Interned attribute(self, Interned type=None):
        cdef const char* stop
        if self.at_number():
            return self.number_attribute(type) if type is not None else self.typed_number()
        if self.cursor[0] == c'"':
            return intern(StringAttr, (self.string(), self.type() if type is None and self.take(c":") else None))
        if self.cursor[0] == c"@":
            names = [self.symbol()]
            while self.accept("::"):
                names.append(self.symbol())
            return intern(SymbolRefAttr, (names[0], tuple(names[1:])))
        if type is not None:
            return self.call(parse_attribute, (self, type))
        if self.cursor[0] == c"[":
            stop = self.group_end(self.cursor)
        else:
            stop = self.run_end(self.cursor + 1, SUFFIX) if self.cursor[0] == c"#" else self.bare_end()
            stop = self.group_end(stop) if stop[0] == c"<" else stop
        return self.remembered(stop if stop != self.cursor else NULL, parse_attribute, ANY_ATTRIBUTE)

    cdef Interned typed_number(self):
        """Programs repeat a few constants, nearly always written `1 : i32`, so those are looked up too."""
        cdef const char* stop = self.run_end(self.cursor, SUFFIX)
        stop = self.run_end(stop + 1, SUFFIX) if stop[0] == c"+" else stop
        if stop[0] != c" " or stop[1] != c":" or stop[2] != c" " or stop[3] not in b"ifb":
            return self.number_attribute(None)
        stop = self.run_end(stop + 3, BARE)
        cdef Py_ssize_t index = self.seen.find(self.cursor, stop - self.cursor)
        if self.seen.entries[index].value == NULL:
            number = self.number_attribute(None)
            self.seen.entries[index].value = keep(self.arena, number)
            return number
        self.advance(stop)
        return <Interned>self.seen.entries[index].value

    cdef Interned number_attribute(self, Interned type):
        cdef const char* start = self.cursor
        value = self.number()
        if type is None:
            type = self.type() if self.take(c":") else f64 if isinstance(value, float) else i64
        bits = self.bits_of(value, type, start)
        return intern(FloatAttr if isinstance(type, FloatType) else IntegerAttr, (bits, type))

    cdef object bits_of(self, object value, Interned type, const char* start):
        if isinstance(type, FloatType):
            if isinstance(value, float):
                return type.format.to_bits(value)
            if start[0] != c"0" or start[1] != c"x":
                raise self.error_at(start, "expected a floating point value; add a trailing dot to make it one")
            if value >> type.width:
                raise self.error_at(start, "hexadecimal float constant out of range for type")
            return value
        if isinstance(value, float) or not isinstance(type, (IntegerType, IndexType)):
            raise self.error_at(start, f"this number is not valid for type '{type}'")
        signed_only = type.signedness == "s" or isinstance(type, IndexType)
        if value < 0:
            fits = type.signedness != "u" and (~value).bit_length() < type.width
        else:
            fits = value.bit_length() + signed_only <= type.width or not value
        if not fits:
            raise self.error_at(start, f"integer constant out of range for type '{type}'")
        return value

    def scalar_bits(self, Interned type not None):
        cdef const char* start = self.cursor
        if self.classes[<unsigned char>start[0]] & LETTER and getattr(type, "width", 0) == 1:
            return int(self.keyword(("true", "false")) == "true")
        return self.bits_of(self.number(), type, start)

    cpdef dict attributes(self):
        cdef dict entries = {}
        cdef const char* start
        if not (self.at_brace() and self.take(c"{")) or self.take(c"}"):
            return entries
        while True:
            start = self.cursor
            name = self.keyword_or_string()
            if not name or name in entries:
                raise self.error_at(start, f"duplicate key '{name}' in dictionary" if name else "expected a name")
            entries[name] = self.attribute() if self.take(c"=") else unit
            if not self.take(c","):
                self.need(c"}")
                return entries

    def attributes_with_keyword(self):
        if not self.accept("attributes"):
            return {}
        if self.cursor[0] != c"{":
            raise self.error("expected '{'")
        return self.attributes()


cdef object ANY_ATTRIBUTE = object()


def function_type(AttributeParser p not None):
    inputs = p.parenthesized_types()
    p.expect("->")
    return intern(FunctionType, (tuple(inputs), tuple(p.result_types())))
