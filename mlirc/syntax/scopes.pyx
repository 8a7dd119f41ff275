"""The names of values and blocks while a file is read, with uses that come before their definition."""

from cpython.ref cimport PyObject
from libc.stdlib cimport free

from mlirc.ir.handles cimport block_handle, block_in, value_handle, value_in
from mlirc.syntax.scanner cimport DIGIT, SUFFIX, Entry, reserve

from mlirc.ir.diagnostics import SourcePosition


cdef class Name:
    @property
    def position(self):
        return self.reference.position - self.parser.begin if self.parser is not None else 0

    @property
    def key(self):
        return self.reference.entry, self.reference.number


cdef class ScopeParser(AttributeParser):
    def __cinit__(self, *arguments, **options):
        self.names = SpanTable()
        self.awaited = {}

    def __dealloc__(self):
        free(self.defined)

    cdef const char* read_reference(self, Reference* reference, bint allow_number) except NULL:
        cdef const char* start = self.cursor
        cdef const char* stop = start
        if start[0] == c"%":
            stop = self.run_end(start + 1, DIGIT if self.classes[<unsigned char>start[1]] & DIGIT else SUFFIX)
        if stop <= start + 1:
            raise self.error("expected an SSA value such as '%name'")
        reference.position = start
        reference.entry = self.names.find(start, stop - start)
        reference.number = 0
        if stop[0] == c"#" and self.classes[<unsigned char>stop[1]] & DIGIT:
            if not allow_number:
                raise self.error_at(stop, "a result number is not allowed here")
            stop += 1
            while self.classes[<unsigned char>stop[0]] & DIGIT and reference.number < 1 << 27:
                reference.number = 10 * reference.number + stop[0] - c"0"
                stop += 1
        self.advance(stop)
        return stop

    cdef str spelled(self, Reference* reference):
        cdef Entry* entry = self.names.entries + reference.entry
        return entry.text[:entry.length].decode() + (f"#{reference.number}" if reference.number else "")

    cdef ValueData* resolve_reference(self, Reference* reference, Interned type) except NULL:
        cdef Entry* entry = self.names.entries + reference.entry
        cdef ValueData* value
        if entry.value == NULL:
            entry.extra = entry
            uses = self.awaited.setdefault(reference.entry, {})
            if reference.number not in uses:
                stand_in = value_handle(self.arena, self.arena.new_argument(NULL, type))
                uses[reference.number] = stand_in, reference.position - self.begin
            value = value_in(self.arena, uses[reference.number][0])
        elif reference.number >= entry.count:
            raise self.error_at(reference.position, "reference to invalid result number")
        else:
            value = <ValueData*>entry.value + reference.number
        if value.type != <PyObject*>type:
            raise self.error_at(
                reference.position,
                f"use of value '{self.spelled(reference)}' expects different type than prior uses: "
                f"'{type}' vs '{<object>value.type}'",
            )
        return value

    cdef int define(self, Reference* reference, ValueData* first, uint32_t count) except -1:
        cdef Entry* entry = self.names.entries + reference.entry
        cdef ValueData* stand_in
        cdef uint32_t number
        if entry.value != NULL:
            raise self.error_at(reference.position, f"redefinition of SSA value '{self.spelled(reference)}'")
        entry.value = first
        entry.count = count
        reserve(<void**>&self.defined, &self.defined_capacity, self.defined_size + 1, sizeof(uint32_t))
        self.defined[self.defined_size] = reference.entry
        self.defined_size += 1
        if entry.extra == NULL:
            return 0
        entry.extra = NULL
        for number, (handle, position) in self.awaited.pop(reference.entry).items():
            stand_in = value_in(self.arena, handle)
            if number >= count:
                raise self.error("reference to invalid result number", position)
            if stand_in.type != first[number].type:
                raise self.error_at(
                    reference.position,
                    f"definition of '{self.spelled(reference)}' has type '{<object>first[number].type}'",
                ).with_note(f"previously used here with type '{handle.type}'", SourcePosition(self.source, position))
            self.arena.replace_uses(stand_in, first + number)
            self.arena.free_argument(stand_in)
        return 0

    cdef void forget_since(self, size_t mark) noexcept:
        while self.defined_size > mark:
            self.defined_size -= 1
            self.names.entries[self.defined[self.defined_size]].value = NULL

    cdef int check_all_defined(self) except -1:
        if self.awaited:
            first = min([position for uses in self.awaited.values() for _, position in uses.values()])
            raise self.error("use of undeclared SSA value name", first)
        return 0

    cdef BlockData* read_label(self, bint defines) except NULL:
        """The block that `^name` stands for in this region. It is detached until it is defined."""
        cdef const char* start = self.cursor
        cdef const char* stop = self.run_end(start + 1, SUFFIX) if start[0] == c"^" else start
        if stop <= start + 1:
            raise self.error("expected a block name such as '^name'")
        name = self.take_text(stop)
        if self.labels is None:
            self.labels = {}
        known = self.labels.get(name)
        if known is None:
            known = self.labels[name] = block_handle(self.arena, self.arena.new_block()), start - self.begin
        cdef BlockData* block = block_in(self.arena, known[0])
        if defines and block.parent != NULL:
            raise self.error_at(start, f"redefinition of block '{name}'")
        return block

    cdef int check_labels(self) except -1:
        if self.labels is not None:
            for block, position in self.labels.values():
                if block_in(self.arena, block).parent == NULL:
                    raise self.error("reference to an undefined block", position)
        return 0

    cdef Reference* reference_in(self, object name) except NULL:
        if not isinstance(name, Name) or (<Name>name).parser is not self:
            raise TypeError(f"expected a name that this parser read, not {name!r}")
        return &(<Name>name).reference

    cdef object name_for(self, Reference* reference):
        cdef Name name = Name.__new__(Name)
        name.parser = self
        name.reference = reference[0]
        return name

    def operand(self):
        cdef Reference reference
        self.read_reference(&reference, True)
        return self.name_for(&reference)

    def operands(self, str opening=None, str closing=None):
        if opening is None and self.cursor[0] != c"%":
            return []
        return self.list_of(self.operand, opening, closing)

    def resolve(self, name, Interned type not None):
        return value_handle(self.arena, self.resolve_reference(self.reference_in(name), type))

    def resolve_all(self, names, types):
        if isinstance(types, Interned):
            return [self.resolve(name, types) for name in names]
        if len(names) != len(types):
            position = names[0].position if names else None
            raise self.error(f"number of operands and types do not match: {len(names)} and {len(types)}", position)
        return [self.resolve(name, type) for name, type in zip(names, types)]

    def successor(self):
        return block_handle(self.arena, self.read_label(False))
