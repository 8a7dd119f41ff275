"""Syntax that Python reads is slow, so it is read once for each distinct text, names aside, and then repeated."""

from libc.stdint cimport uint32_t
from libc.stdlib cimport free

from mlirc.ir.cloning cimport clone_op
from mlirc.ir.interned cimport Interned
from mlirc.ir.storage cimport ValueData, link_use, next_in_preorder, unlink_use
from mlirc.syntax.scanner cimport reserve

cdef enum:
    LONGEST_TEXT = 1000
    MOST_NAMES = 100
    MOST_LINES = 8

cdef object CONTINUES = object()


cdef class RecallingParser(ScopeParser):
    def __cinit__(self, *arguments, **options):
        self.recalled = {}

    def __dealloc__(self):
        free(self.references)

    cdef Reference* push_reference(self) except NULL:
        if self.reference_count == self.reference_capacity:
            reserve(<void**>&self.references, &self.reference_capacity, self.reference_count + 1, sizeof(Reference))
        self.reference_count += 1
        return self.references + self.reference_count - 1

    cdef bytes read_without_names(self, size_t first, bint whole_line):
        """The rest of the line, or the next word with its brackets; None if it is not worth remembering.

        Each `%name` is pushed, and stands in the text as the place of its first use since `first`. The token that
        follows is added, since whether it belongs to the syntax was part of the decision.
        """
        cdef char text[LONGEST_TEXT]
        cdef size_t length = 0, place
        cdef int depth = 0
        cdef bint in_string = False
        cdef const char* position = self.cursor
        cdef Reference* name
        cdef char character
        while position != self.end and position[0] != c"\n":
            character = position[0]
            if not (whole_line or depth) and character in b" \t\r,:)]>}{=":
                break
            if character == c"/" and not in_string:
                break
            if length > LONGEST_TEXT - 4 or character == c"\\" or self.reference_count - first > MOST_NAMES:
                return None
            in_string ^= character == c'"'
            depth += (character in b"([<") - (character in b")]>")
            text[length] = character
            length += 1
            position += 1
            if character == c"%" and not in_string:
                self.cursor = position - 1
                name = self.push_reference()
                position = self.read_reference(name, True)
                place = first
                while not is_same_name(self.references + place, name):
                    place += 1
                text[length] = place - first
                length += 1
        self.advance(position)
        if length == 0 or text[length - 1] == c"{":
            return None
        return text[:length] + self.cursor[:max(self.bare_end() - self.cursor, 1)]

    cdef OpData* recall_op(self, object info) except? NULL:
        """A copy of the op that the same text gave before, with the cursor past it; else NULL."""
        cdef const char* start = self.cursor
        cdef size_t first = self.reference_count, place
        cdef uint32_t i
        key, known = info, CONTINUES
        while known is CONTINUES:
            key = (key, self.read_without_names(first, True))
            known = self.recalled.get(key)
        if known is None:
            self.cursor, self.reference_count = start, first
            return NULL
        cdef OpData* op = clone_op(self.arena, <OpData*><size_t>known[0], {})
        cdef ValueData* value
        for i in range(op.operand_count):
            place = known[1][i]
            value = self.resolve_reference(self.references + first + place, <Interned>op.operands[i].value.type)
            unlink_use(op.operands + i)
            link_use(op.operands + i, value)
        cdef OpData* inner = op
        while inner != NULL:
            inner.location = self.arena.location
            inner = next_in_preorder(inner, op)
        return op

    cdef int learn_op(self, OpData* op, const char* start) except -1:
        """`op` was just read from the text at `start`."""
        cdef const char* stop = self.cursor
        cdef size_t first = self.reference_count, place
        cdef Reference* name
        cdef uint32_t i
        cdef list keys = [<object>op.info]
        cdef dict places = {}
        self.cursor = start
        while self.cursor < stop and len(keys) <= MOST_LINES:
            text = self.read_without_names(first, True)
            if text is None:
                self.cursor = start
                break
            keys.append((keys[-1], text))
        for place in range(first, self.reference_count):
            name = self.references + place
            if self.names.entries[name.entry].value != NULL:
                value = <ValueData*>self.names.entries[name.entry].value + name.number
                places.setdefault(<size_t>value, place - first)
        operands = [places.get(<size_t>op.operands[i].value) for i in range(op.operand_count)]
        if self.cursor == stop and len(keys) > 1 and None not in operands and len(set(operands)) == len(places):
            self.recalled |= dict.fromkeys(keys[1:], CONTINUES)
            self.recalled[keys[-1]] = (<size_t>op, operands)
        self.cursor, self.reference_count = stop, first
        return 0
