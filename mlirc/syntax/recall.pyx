"""An op's syntax is read once for each distinct text, names aside, and then repeated."""

cimport cython
from libc.stdint cimport uint32_t
from libc.stdlib cimport free

from mlirc.ir.cloning cimport clone_op
from mlirc.ir.interned cimport Interned, mix
from mlirc.ir.storage cimport ValueData, attributes_of, link_use, next_in_preorder, results_of, unlink_use
from mlirc.syntax.memo cimport recall
from mlirc.syntax.scanner cimport reserve

cdef enum:
    LONGEST_LINE = 1000
    MOST_NAMES = 32
    MOST_LINES = 8

cdef object CONTINUES = object()  # the op goes on in the next line

cdef bint needs_thought[256]
for code in list(b'\0\n/\\"%'):
    needs_thought[code] = True


@cython.final
@cython.no_gc
cdef class Precedent:
    cdef OpData* op
    cdef unsigned char places[MOST_NAMES]  # which name in the text each operand is


cdef class RecallingParser(ScopeParser):
    def __cinit__(self, *arguments, **options):
        self.recalled = Memo()

    def __dealloc__(self):
        free(self.references)

    cdef Reference* push_reference(self) except NULL:
        if self.reference_count == self.reference_capacity:
            reserve(<void**>&self.references, &self.reference_capacity, self.reference_count + 1, sizeof(Reference))
        self.reference_count += 1
        return self.references + self.reference_count - 1

    cdef uint64_t read_without_names(self, uint64_t state, size_t first, bint whole_line) except? 0:
        """A hash of the rest of the line, or of the next word with its brackets; 0 if it is not worth remembering.

        Each `%name` is pushed, and counts as the place of its first use since `first`. The token that follows counts
        too, since whether it belongs to the syntax was part of the decision.
        """
        cdef const char* position = self.cursor
        cdef const char* limit = position + min(<Py_ssize_t>LONGEST_LINE, self.end - position)
        cdef const char* start = position
        cdef int depth = 0
        cdef bint in_string = False
        cdef Reference* name
        cdef size_t place
        cdef uint64_t word = 0
        cdef unsigned char character
        state = mix(0, state)
        while position < limit:
            character = position[0]
            if not whole_line:
                if not depth and character in b" \t\r,:)]>}{=":
                    break
                depth += (character in b"([<") - (character in b")]>")
            if needs_thought[character]:
                if character == c"\n" or (character == c"/" and not in_string):
                    break
                if character == c"\\" or character == 0 or self.reference_count - first == MOST_NAMES:
                    return 0
                in_string ^= character == c'"'
                if character == c"%" and not in_string:
                    self.cursor = position
                    name = self.push_reference()
                    position = self.read_reference(name, True)
                    place = first
                    while not is_same_name(self.references + place, name):
                        place += 1
                    state, word = mix(mix(state, word), <uint64_t>1 << 63 | place - first), 0
                    continue
            word = word << 8 | character
            if word >> 48:
                state, word = mix(state, word), 0
            position += 1
        if position == start or position >= limit or position[-1] == c"{":
            return 0
        self.advance(position)
        state, word = mix(state, word), <unsigned char>self.cursor[0]
        position = self.bare_end()
        while position != self.cursor:
            position -= 1
            word = word << 8 | <unsigned char>position[0]
            if word >> 48:
                state, word = mix(state, word), 0
        return mix(state, word)

    cdef OpData* recall_op(self, OpInfo info) except? NULL:
        """A copy of the op that the same text gave before, with the cursor past it; else NULL."""
        cdef const char* start = self.cursor
        cdef size_t first = self.reference_count
        cdef uint64_t key = info.serial
        cdef uint32_t i
        known = CONTINUES
        while known is CONTINUES:
            key = self.read_without_names(key, first, True)
            known = recall(self.recalled, key) if key else None
        if known is None:
            self.cursor, self.reference_count = start, first
            return NULL
        cdef OpData* model = (<Precedent>known).op
        cdef OpData* op
        cdef OpData* inner
        if model.region_count:
            op = inner = clone_op(self.arena, model, {})
            while inner != NULL:
                inner.location = self.arena.location
                inner = next_in_preorder(inner, op)
        else:
            op = self.arena.new_op(info, model.operand_count, model.result_count, 0, 0)
            op.discardable = model.discardable
            for i in range(op.attribute_count):
                attributes_of(op)[i] = attributes_of(model)[i]
            for i in range(op.result_count):
                results_of(op)[i].type = results_of(model)[i].type
        cdef Reference* name
        cdef ValueData* value
        for i in range(op.operand_count):
            name = self.references + first + (<Precedent>known).places[i]
            value = self.resolve_reference(name, <Interned>model.operands[i].value.type)
            unlink_use(op.operands + i)
            link_use(op.operands + i, value)
        return op

    cdef int learn_op(self, OpData* op, const char* start) except -1:
        """`op` was just read from the text at `start`."""
        cdef const char* stop = self.cursor
        cdef size_t first = self.reference_count, lines = 0, line
        cdef uint64_t keys[MOST_LINES + 1]
        keys[0] = (<OpInfo>op.info).serial
        self.cursor = start
        while self.cursor < stop and lines < MOST_LINES and keys[lines]:
            keys[lines + 1] = self.read_without_names(keys[lines], first, True)
            lines += 1
        precedent = self.match_names(op, first) if self.cursor == stop and lines and keys[lines] else None
        if precedent is not None:
            for line in range(1, lines + 1):
                self.recalled.store(keys[line], precedent if line == lines else CONTINUES)
        self.cursor, self.reference_count = stop, first
        return 0

    cdef object match_names(self, OpData* op, size_t first):
        """A `Precedent`, if the operands and the names pushed since `first` are the same values; else None."""
        cdef Precedent precedent = Precedent.__new__(Precedent)
        cdef uint64_t matched = 0
        cdef size_t place
        cdef uint32_t i
        cdef Reference* name
        cdef ValueData* value
        if op.operand_count > MOST_NAMES:
            return None
        precedent.op = op
        for place in range(self.reference_count - first, 0, -1):
            name = self.references + first + place - 1
            value = <ValueData*>self.names.entries[name.entry].value
            is_operand = False
            for i in range(op.operand_count if value != NULL else 0):
                if op.operands[i].value == value + name.number:
                    precedent.places[i], is_operand = place - 1, True
                    matched |= <uint64_t>1 << i
            if not is_operand:
                return None
        return precedent if matched + 1 == <uint64_t>1 << op.operand_count else None
