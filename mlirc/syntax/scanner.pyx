"""The lexer. It reads what the parser asks for, as the same characters split differently in `4x8xf32`."""

from cpython.unicode cimport PyUnicode_AsUTF8AndSize, PyUnicode_DecodeUTF8
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memcmp, memcpy, memset, strchr

from mlirc.ir.interned cimport mix
from mlirc.ir.storage cimport LOCATION_ATTRIBUTE

from mlirc.ir.diagnostics import CompileError, SourcePosition

cdef size_t MOST_DIGITS = 4000


cdef int reserve(void** items, size_t* capacity, size_t wanted, size_t item_size) except -1:
    cdef void* grown
    if wanted > capacity[0]:
        grown = realloc(items[0], (2 * wanted + 64) * item_size)
        if grown == NULL:
            raise MemoryError
        items[0] = grown
        capacity[0] = 2 * wanted + 64
    return 0


cdef inline uint64_t last_word(const char* text, size_t length) noexcept:
    """Up to eight bytes, which are all of most names."""
    cdef uint64_t word = 0
    cdef size_t i
    if length >= 8:
        memcpy(&word, text + length - 8, 8)
        return word
    for i in range(length):
        word = word << 8 | <unsigned char>text[i]
    return word


cdef class SpanTable:
    """Gives each distinct piece of the source one entry, at an index that never changes."""

    def __dealloc__(self):
        free(self.entries)
        free(self.buckets)

    cdef Py_ssize_t find(self, const char* text, size_t length) except -1:
        cdef uint64_t last = last_word(text, length), state = length, word
        cdef uint32_t bucket
        cdef size_t at = 0
        cdef Entry* entry
        while at + 8 < length:
            memcpy(&word, text + at, 8)
            state = mix(state, word)
            at += 8
        cdef uint32_t hash = mix(state, last) >> 32
        if self.size == self.capacity:
            self.grow()
        bucket = hash & (2 * self.capacity - 1)
        while self.buckets[bucket]:
            entry = self.entries + self.buckets[bucket] - 1
            if entry.last_word == last and entry.length == length:
                if length <= 8 or memcmp(entry.text, text, length - 8) == 0:
                    return self.buckets[bucket] - 1
            bucket = (bucket + 1) & (2 * self.capacity - 1)
        entry = <Entry*>memset(self.entries + self.size, 0, sizeof(Entry))
        entry.text = text
        entry.length = length
        entry.hash = hash
        entry.last_word = last
        self.size += 1
        self.buckets[bucket] = self.size
        return self.size - 1

    cdef int grow(self) except -1:
        cdef uint32_t capacity = 4 * self.capacity if self.capacity else 64
        cdef uint32_t i, bucket
        cdef void* entries = realloc(self.entries, capacity * sizeof(Entry))
        if entries == NULL:
            raise MemoryError
        self.entries = <Entry*>entries
        cdef uint32_t* buckets = <uint32_t*>calloc(2 * capacity, sizeof(uint32_t))
        if buckets == NULL:
            raise MemoryError
        for i in range(self.size):
            bucket = self.entries[i].hash & (2 * capacity - 1)
            while buckets[bucket]:
                bucket = (bucket + 1) & (2 * capacity - 1)
            buckets[bucket] = i + 1
        free(self.buckets)
        self.buckets = buckets
        self.capacity = capacity
        return 0


cdef inline int hex_digit(char character) noexcept:
    if c"0" <= character <= c"9":
        return character - c"0"
    return (character | 32) - c"a" + 10 if c"a" <= (character | 32) <= c"f" else -1


cdef class Scanner:
    def __cinit__(self, source, *arguments, **options):
        cdef int code
        self.source = source
        self.text = source.text
        self.begin = self.text
        self.end = self.begin + len(self.text)
        if len(self.text) >= LOCATION_ATTRIBUTE - 1:
            raise CompileError(f"{source.name} is larger than the limit of 1 GiB")
        for code in range(1, 128):
            if strchr(b" \t\r\n", code):
                self.classes[code] = SPACE
            elif c"0" <= code <= c"9":
                self.classes[code] = DIGIT | BARE | SUFFIX
            elif c"a" <= (code | 32) <= c"z" or code == c"_":
                self.classes[code] = LETTER | BARE | SUFFIX
            elif strchr(b"$.-", code):
                self.classes[code] = SUFFIX if code == c"-" else BARE | SUFFIX
        self.advance(self.begin)

    cdef bint at_brace(self) noexcept:
        """`{-#`, which starts a file's metadata, is another token."""
        return self.cursor[0] == c"{" and self.cursor[1] != c"-"

    cdef void advance(self, const char* position) noexcept:
        while True:
            while self.classes[<unsigned char>position[0]] & SPACE:
                position += 1
            if position[0] != c"/" or position[1] != c"/":
                break
            while position != self.end and position[0] != c"\n" and position[0] != c"\r":
                position += 1
        self.cursor = position

    cdef const char* run_end(self, const char* position, int wanted) noexcept:
        while self.classes[<unsigned char>position[0]] & wanted:
            position += 1
        return position

    cdef const char* bare_end(self) noexcept:
        return self.run_end(self.cursor, BARE) if self.classes[<unsigned char>self.cursor[0]] & LETTER else self.cursor

    cdef const char* group_end(self, const char* position) noexcept:
        """Just past the bracket that closes the one at `position`, or NULL."""
        cdef int depth = 0
        cdef char character
        while position != self.end:
            character = position[0]
            position += 1
            if character == c'"':
                while position != self.end and position[0] != c'"':
                    position += 2 if position[0] == c"\\" and position + 1 != self.end else 1
                position += position != self.end
            elif character == c"-" and position[0] == c">":
                position += 1
            elif character in b"<([{":
                depth += 1
            elif character in b")]}" or (character == c">" and (position[0] != c"=" or depth == 1)):
                depth -= 1
                if depth == 0:
                    return position
        return NULL

    cdef const char* literal_end(self, const char* literal, size_t length) noexcept:
        """Just past `literal`, if it is the whole of the next token; else NULL."""
        if self.cursor[0] != literal[0] or length == 0 or length > <size_t>(self.end - self.cursor):
            return NULL
        if length > 1 and memcmp(self.cursor, literal, length):
            return NULL
        cdef char following = self.cursor[length]
        if self.classes[<unsigned char>literal[0]] & LETTER:
            if self.classes[<unsigned char>following] & BARE:
                return NULL
        elif following == (c">" if literal[length - 1] == c"-" else c"-") and literal[length - 1] in b"-{":
            return NULL
        return self.cursor + length

    cdef bint take(self, char character) noexcept:
        if self.cursor[0] != character:
            return False
        self.advance(self.cursor + 1)
        return True

    cdef int need(self, char character) except -1:
        if not self.take(character):
            raise self.error(f"expected '{chr(character)}'")
        return 0

    cdef str take_text(self, const char* stop):
        cdef str text = PyUnicode_DecodeUTF8(<char*>self.cursor, stop - self.cursor, "surrogateescape")
        self.advance(stop)
        return text

    cdef object error_at(self, const char* position, str message):
        if position != self.end and (position[0] == 0 or <unsigned char>position[0] >= 128):
            message = f"{message}, but found byte 0x{<unsigned char>position[0]:02X} (MLIR is UTF-8 text, ASCII " \
                      f"outside strings and comments)"
        return CompileError(message, SourcePosition(self.source, position - self.begin))

    cpdef object error(self, str message, object position=None):
        return self.error_at(self.cursor if position is None else self.pointer_to(position), message)

    cdef const char* pointer_to(self, Py_ssize_t position) except NULL:
        if not 0 <= position <= self.end - self.begin:
            raise IndexError("the position is outside the source")
        return self.begin + position

    @property
    def position(self):
        return self.cursor - self.begin

    @position.setter
    def position(self, Py_ssize_t position):
        self.advance(self.pointer_to(position))

    @property
    def at_end(self):
        return self.cursor == self.end

    def peek(self, str literal not None):
        cdef Py_ssize_t length
        cdef const char* encoded = PyUnicode_AsUTF8AndSize(literal, &length)
        return self.literal_end(encoded, length) != NULL

    cpdef bint accept(self, str literal) except -1:
        cdef Py_ssize_t length
        cdef const char* encoded = PyUnicode_AsUTF8AndSize(literal, &length)
        cdef const char* stop = self.literal_end(encoded, length)
        if stop != NULL:
            self.advance(stop)
        return stop != NULL

    cpdef expect(self, str literal):
        if not self.accept(literal):
            raise self.error(f"expected '{literal}'")

    def optional_keyword(self, choices=None):
        cdef const char* start = self.cursor
        cdef const char* stop = self.bare_end()
        if stop == start:
            return None
        word = self.take_text(stop)
        if choices is None or word in choices:
            return word
        self.cursor = start
        return None

    def keyword(self, choices=None):
        word = self.optional_keyword(choices)
        if word is None:
            raise self.error("expected a keyword" if choices is None else f"expected one of {', '.join(choices)}")
        return word

    cpdef str keyword_or_string(self):
        return self.string() if self.cursor[0] == c'"' else self.keyword()

    def prefixed_name(self):
        cdef const char* stop = self.run_end(self.cursor + 1, SUFFIX) if self.cursor != self.end else self.cursor
        if stop <= self.cursor + 1:
            raise self.error("expected a name")
        return self.take_text(stop)

    def group(self):
        cdef const char* stop = self.group_end(self.cursor)
        if stop == NULL:
            raise self.error("unbalanced brackets")
        return self.take_text(stop)

    cpdef bint at_number(self) noexcept:
        return self.classes[<unsigned char>self.cursor[0]] & DIGIT or (
            self.cursor[0] == c"-" and self.cursor[1] != c">"
        )

    cpdef object number(self):
        cdef bint negative = self.take(c"-")
        cdef const char* start = self.cursor
        cdef const char* stop = self.run_end(start, DIGIT)
        cdef long long small = 0
        cdef object value
        if stop == start:
            raise self.error("expected a number")
        if start[0] == c"0" and start[1] == c"x" and hex_digit(start[2]) >= 0:
            stop = start + 2
            while hex_digit(stop[0]) >= 0:
                stop += 1
            value = int(self.take_text(stop), 16)
        elif stop[0] == c".":
            stop = self.run_end(stop + 1, DIGIT)
            if (stop[0] | 32) == c"e":
                start = stop + (2 if stop[1] in b"+-" else 1)
                stop = self.run_end(start, DIGIT) if self.classes[<unsigned char>start[0]] & DIGIT else stop
            value = float(self.take_text(stop))
        elif stop - start <= 18:
            while start != stop:
                small = 10 * small + start[0] - c"0"
                start += 1
            self.advance(stop)
            value = small
        elif <size_t>(stop - start) > MOST_DIGITS:
            raise self.error(f"a decimal number is limited to {MOST_DIGITS} digits")
        else:
            value = int(self.take_text(stop))
        return -value if negative else value

    def integer(self):
        cdef const char* start = self.cursor
        value = self.number() if self.at_number() else None
        if type(value) is not int:
            raise self.error_at(start, "expected an integer")
        return value

    def dimensions(self):
        cdef list sizes = []
        cdef const char* start
        cdef const char* stop
        while True:
            start = self.cursor
            stop = start + 1 if start[0] == c"?" else self.run_end(start, DIGIT)
            if stop == start or stop - start > 19:
                return sizes
            size = self.take_text(stop)
            if not self.take(c"x"):
                self.cursor = start
                return sizes
            sizes.append(None if size == "?" else int(size))

    def accept_character(self, str character not None):
        return self.take(ord(character))

    cpdef str string(self):
        cdef const char* position = self.cursor + 1
        cdef const char* stop
        cdef bytearray decoded = bytearray()
        if self.cursor[0] != c'"':
            raise self.error("expected a string")
        while True:
            stop = position
            while stop != self.end and stop[0] not in b'"\\\n':
                stop += 1
            decoded += position[:stop - position]
            if stop[0] == c'"':
                self.advance(stop + 1)
                return decoded.decode("utf-8", "surrogateescape")
            if stop[0] != c"\\":
                raise self.error("expected '\"' to end this string")
            position = stop + 2
            if stop[1] in b'"\\nt':
                decoded.append(c"\n" if stop[1] == c"n" else c"\t" if stop[1] == c"t" else stop[1])
            elif hex_digit(stop[1]) >= 0 and hex_digit(stop[2]) >= 0:
                decoded.append(16 * hex_digit(stop[1]) + hex_digit(stop[2]))
                position += 1
            else:
                raise self.error_at(stop, "unknown escape in string literal")

    cpdef str symbol(self):
        cdef unsigned char first = self.cursor[self.cursor[0] == c"@"]
        if self.cursor[0] != c"@" or not (first == c'"' or self.classes[first] & LETTER):
            raise self.error("expected a symbol name such as '@name'")
        self.cursor += 1
        return self.keyword_or_string()

    def list_of(self, parse_item, str opening=None, str closing=None):
        cdef list items = []
        if opening is not None:
            self.expect(opening)
            if self.accept(closing):
                return items
        items.append(parse_item())
        while self.take(c","):
            items.append(parse_item())
        if closing is not None:
            self.expect(closing)
        return items
