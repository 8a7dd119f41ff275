"""Prints ops and regions, byte for byte as upstream does."""

from sys import intern

from cpython.ref cimport PyObject
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy, memmove

from mlirc.ir.access cimport signature_of
from mlirc.ir.handles cimport (
    Operation, all_attributes, check_nesting, node_of, op_handle, op_in, region_in, resolve_location, value_in,
)
from mlirc.ir.interned cimport Interned
from mlirc.ir.schema cimport ISOLATED, TERMINATOR, UNREGISTERED, Field, OpInfo
from mlirc.ir.storage cimport (
    BlockData, OpData, RegionData, Use, ValueData, attributes_of, parent_op, regions_of, results_of, successor,
    traits_of,
)
from mlirc.syntax.format_printer cimport FormatPrinter
from mlirc.syntax.memo cimport Memo, recall
from mlirc.syntax.naming cimport Namer
from mlirc.syntax.steps cimport Format
from mlirc.syntax.writer cimport put, put_attribute, put_bytes

from mlirc.ir.attributes import DictionaryAttr
from mlirc.ir.diagnostics import CompileError
from mlirc.ir.locations import FileLocation, Location
from mlirc.ir.spelling import quoted
from mlirc.ir.types import FunctionType, spell_results
from mlirc.ir.verifier import verify
from mlirc.syntax.aliases import Aliases
from mlirc.syntax.formats import format_of

cdef object SEEN_ONCE = object()


cdef class Printer(FormatPrinter):
    cdef bint generic, debug_info
    cdef object spelling
    cdef str default_dialect
    cdef dict generic_texts  # by an op's kind its quoted name, and by its types its signature

    def __cinit__(self):
        self.generic_texts = {}

    cdef int put_op(self, OpData* op) except -1:
        cdef OpInfo info = <OpInfo>op.info
        if op.region_count and self.namer.is_deferred(op):
            self.namer.name_inside(op)  # now, so that printing finds it in the cache
        if op.result_count:
            self.put_results(op)
        if self.generic:
            self.put_generic(op, info)
        elif self.spelling is None or not self.spelling.print_op(op_handle(self.arena, op), self):
            if info.format if info.format is not None else format_of(info):
                self.put_name(info)
                self.put_body(op, info)
            else:
                self.put_generic(op, info)
        if self.debug_info:
            self.put_location(op.location)
        return 0

    cdef int put_results(self, OpData* op) except -1:
        cdef ValueData* results = results_of(op)
        cdef uint32_t head = 0, stop
        while head < op.result_count:
            stop = head + 1
            while stop < op.result_count and results[stop].scratch >> 32 > 1:
                stop += 1
            put(self, ", ", 2 if head else 0)
            self.put_value(results + head, False)
            if stop > head + 1:
                put(self, ":", 1)
                self.put_number(stop - head)
            head = stop
        return put(self, " = ", 3)

    cdef int put_name(self, OpInfo info) except -1:
        cdef size_t skipped = 0
        if info.dialect is self.default_dialect and info.name.count(".") == 1:
            skipped = len(info.dialect) + 1
        return put(self, <const char*>info.encoded_name + skipped, len(info.encoded_name) - skipped)

    cdef int put_body(self, OpData* op, OpInfo info) except -1:
        """An op with no blocks in its text is printed from a template, from the third time that it is seen."""
        cdef size_t start = self.size
        if op.successor_count or (op.region_count and not info.hides_regions):
            return self.put_syntax(op, info)
        cdef uint64_t key = signature_of(op)
        template = recall(self.templates, key)
        if template is None:
            self.templates.store(key, SEEN_ONCE)
            return self.put_syntax(op, info)
        if template is not SEEN_ONCE:
            return self.put_template(op, <bytes>template)
        self.start_template(op, range(op.operand_count))
        self.put_syntax(op, info)
        return self.finish_template(op, key, start)

    cdef int put_syntax(self, OpData* op, OpInfo info) except -1:
        cdef size_t next_argument = 0
        if type(info.format) is Format:
            return self.run(op, <Format>info.format, (<Format>info.format).steps, &next_argument)
        op_handle(self.arena, op).print(self)
        return 0

    cdef int put_location(self, uint32_t encoded) except -1:
        location = resolve_location(self.arena, encoded)
        if not isinstance(location, Location):
            location = Location() if location is None else FileLocation(*location.file_line_column())
        text = self.aliases.show(location)
        return self.put_text(f" loc({text})" if text[0] == "#" else f" {text}")

    cdef int put_generic(self, OpData* op, OpInfo info) except -1:
        cdef uint32_t i
        cdef Field field
        cdef dict properties = {}
        if (name := self.generic_texts.get(info)) is None:
            name = self.generic_texts[info] = quoted(info.name)
        self.put_text(name)
        put(self, "(", 1)
        self.put_operands(op.operands, op.operand_count)
        put(self, ")", 1)
        for i in range(op.successor_count):
            put_bytes(self, b", " if i else b"[")
            self.put_label(successor(op, i))
        put(self, "]", op.successor_count != 0)
        for field in info.attributes:
            if attributes_of(op)[field.position] != NULL:
                properties[field.attribute_name] = <object>attributes_of(op)[field.position]
        cdef size_t properties_at = self.size
        if info.traits & UNREGISTERED and attributes_of(op)[0] != NULL:
            self.write(" <", <object>attributes_of(op)[0], ">")
        for i in range(op.region_count):
            put_bytes(self, b", " if i else b" (")
            self.put_region(regions_of(op)[i], True, True, True)
        put(self, ")", op.region_count != 0)
        handle = op_handle(self.arena, op)
        # Upstream numbers the aliases in regions and types before those in attributes.
        types = handle.operand_types, handle.result_types
        if (signature := self.generic_texts.get(types)) is None:
            signature = f" : ({self.show(types[0])}) -> {spell_results(types[1], self.show)}"
            self.generic_texts[types] = signature
        cdef size_t end = self.size
        if properties:
            put(self, " <", 2)
            self.put_dictionary(properties)
            put(self, ">", 1)
            self.move_back(end, properties_at)
        if op.discardable != NULL:
            self.dictionary(dict((<object>op.discardable).entries))
        return self.put_text(signature)

    cdef int move_back(self, size_t start, size_t place) except -1:
        """Move what was printed since `start` to an earlier place."""
        cdef bytes text = self.buffer[start:self.size]
        memmove(self.buffer + place + len(text), self.buffer + place, start - place)
        memcpy(self.buffer + place, <const char*>text, len(text))
        return 0

    cdef int put_region(self, RegionData* region, bint arguments, bint terminator, bint empty_block) except -1:
        cdef BlockData* block = region.first
        cdef OpData* op
        outer = self.default_dialect
        self.default_dialect = (<OpInfo>region.parent.info).default_dialect
        put(self, "{\n", 2)
        while block != NULL:
            if block != region.first or (arguments and block.argument_count) or (empty_block and block.first == NULL):
                self.put_block_header(block)
            self.indentation += 1
            op = block.first
            while op != NULL:
                if not terminator and op.next == NULL and block == region.first and traits_of(op) & TERMINATOR:
                    break
                self.put_indentation()
                self.put_op(op)
                put(self, "\n", 1)
                op = op.next
            self.indentation -= 1
            block = block.next
        self.default_dialect = outer
        self.put_indentation()
        return put(self, "}", 1)

    cdef int put_block_header(self, BlockData* block) except -1:
        cdef uint32_t i
        cdef Use* branch = block.label.uses
        cdef list sources = []
        self.put_indentation()
        self.put_label(block)
        for i in range(block.argument_count):
            put_bytes(self, b", " if i else b"(")
            self.put_argument(block.arguments[i], None)
        put_bytes(self, b"):" if block.argument_count else b":")
        while branch != NULL:
            if branch.user.parent != NULL:
                sources.append(branch.user.parent.label.scratch)
            branch = branch.next
        if sources:
            self.put_text("  // pred: " if len(sources) == 1 else f"  // {len(sources)} preds: ")
            self.put_text(", ".join([f"^bb{number}" for number in sorted(sources)]))
        elif block.previous != NULL:
            put_bytes(self, b"  // no predecessors")
        return put(self, "\n", 1)

    cdef int put_argument(self, ValueData* argument, dict attributes) except -1:
        self.put_value(argument)
        put(self, ": ", 2)
        put_attribute(self, <Interned>argument.type)
        if attributes:
            self.put_text(" " + self.aliases.show_in_passing(DictionaryAttr.of(attributes)))
        return self.put_location(argument.location) if self.debug_info else 0

    def argument(self, value, dict attributes=None):
        self.put_argument(value_in(self.arena, value), attributes)

    def signature(self, signature, body, input_attributes, result_attributes, bint is_variadic=False):
        cdef tuple inputs = signature.inputs, results = signature.results
        put(self, "(", 1)
        self.put_parameters(inputs if body.is_empty else body.entry.arguments, input_attributes)
        put_bytes(self, (b", ...)" if inputs else b"...)") if is_variadic else b")")
        if not results:
            return
        cdef bint enclosed = len(results) > 1 or isinstance(results[0], FunctionType) or bool(
            result_attributes and result_attributes[0].entries
        )
        put(self, " -> (", 4 + enclosed)
        self.put_parameters(results, result_attributes)
        put(self, ")", enclosed)

    cdef int put_parameters(self, tuple items, object dictionaries) except -1:
        for position, item in enumerate(items):
            put(self, ", ", 2 if position else 0)
            entries = dict(dictionaries[position].entries) if dictionaries else None
            if isinstance(item, Interned):
                put_attribute(self, item)
                if entries:
                    self.dictionary(entries)
            else:
                self.put_argument(value_in(self.arena, item), entries)
        return 0

    def region(self, region, *, bint arguments=True, bint terminator=True, bint empty_block=False):
        self.put_region(region_in(self.arena, region), arguments, terminator, empty_block)

    def attributes(self, op, elide=(), *, bint keyword=False):
        cdef OpData* held = op_in(self.arena, op)
        cdef dict entries = all_attributes(held)
        cdef Field field
        for field in (<OpInfo>held.info).attributes:
            if field.name in elide or attributes_of(held)[field.position] == <PyObject*>field.default:
                entries.pop(field.attribute_name, None)
        self.dictionary(entries, keyword)

    def body(self, op):
        cdef OpData* held = op_in(self.arena, op)
        if not format_of(<OpInfo>held.info):
            raise ValueError(f"'{op.name}' has only the generic form")
        self.put_body(held, <OpInfo>held.info)


cdef Printer printed(Operation root, Namer namer, object aliases, bint debug_info):
    cdef Printer printer = Printer.__new__(Printer)
    printer.arena = root.arena
    printer.namer = namer
    printer.aliases = aliases
    printer.texts = {}
    printer.spelled = {}
    printer.templates = Memo()
    printer.spelling = aliases.spelling
    printer.plain_spelling = aliases.spelling is None
    printer.generic = namer.generic
    printer.debug_info = debug_info
    printer.default_dialect = intern("builtin")
    # The text is about as long as its source, and growing the buffer would split its huge pages.
    printer.make_room(len(root.arena.source.text) if root.arena.source and root.block is None else 0)
    printer.put_op(<OpData*>node_of(root))
    return printer


def to_bytes(
    Operation root not None, *, bint generic=False, bint local_scope=False, bint debug_info=False, spelling=None
):
    if spelling is not None:
        root = spelling.prepare(root)
    cdef OpData* scope = <OpData*>node_of(root)
    cdef bint is_file = scope.parent == NULL and not local_scope
    while not traits_of(scope) & ISOLATED and parent_op(scope) != NULL:
        scope = parent_op(scope)
    check_nesting(root.arena, scope)
    cdef Namer namer = Namer.__new__(Namer)
    cdef Printer printer
    namer.arena = root.arena
    namer.generic = generic
    aliases = Aliases(is_file, spelling)
    root.arena.readers += 1
    try:
        namer.name_all(scope, scope == root.node)
        printer = printed(root, namer, aliases, debug_info)
        again = aliases.settled()
        if again is not None:
            aliases = again
            printer = printed(root, namer, aliases, debug_info)
    finally:
        root.arena.readers -= 1
    printer.put_text("\n" + aliases.trailer())
    output, printer.output = printer.output, None
    del output[printer.size:]
    printer.size = printer.capacity = 0
    output[:0] = aliases.header().encode("utf-8", "surrogateescape")
    return output


def to_text(root, **options):
    try:
        verify(root)
    except CompileError:
        options["generic"] = True
    return to_bytes(root, **options)[:-1].decode("utf-8", "surrogateescape")
