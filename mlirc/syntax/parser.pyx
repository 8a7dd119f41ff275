"""Reads files, ops and regions."""

from cpython.ref cimport PyObject
from libc.stdint cimport uint32_t

from mlirc.ir.builder cimport Builder, builder_for, fill_defaults, make_op
from mlirc.ir.handles cimport op_handle, op_in, region_handle, store_attributes, value_handle, value_in
from mlirc.ir.interned cimport Interned
from mlirc.ir.schema cimport NO_TERMINATOR, TERMINATOR, UNREGISTERED, Field, OpInfo
from mlirc.ir.storage cimport (
    MAX_NESTING, BlockData, OpData, Range, RegionData, ValueData, attach_region, attributes_of, field_range, keep,
    link_use, regions_of, results_of, successors_of, traits_of,
)
from mlirc.syntax.format_parser cimport FormatParser
from mlirc.syntax.scanner cimport Entry, SpanTable
from mlirc.syntax.scopes cimport Name, Reference
from mlirc.syntax.steps cimport Format

from mlirc.ir import registry
from mlirc.ir.attributes import DictionaryAttr
from mlirc.ir.diagnostics import CompileError, StaleHandleError, suggestion
from mlirc.ir.locations import FileLocation, Location
from mlirc.ir.op import unregistered_info
from mlirc.ir.types import FunctionType
from mlirc.syntax.elements import parse_file_metadata
from mlirc.syntax.formats import format_of
from mlirc.syntax.spellings import all_spellings

cdef dict unregistered = {}


cdef class Parser(FormatParser):
    cdef Builder builder
    cdef SpanTable op_names  # `value` is the op that the name meant under the default dialect in `extra`
    cdef object default_dialect
    cdef OpInfo current
    cdef int nesting
    cdef size_t regions_opened
    cdef list late_locations  # (handle, position) for `loc(#alias)` where the alias comes later

    def __cinit__(self, *arguments, **options):
        self.builder = builder_for(self.arena)
        self.op_names = SpanTable()
        self.default_dialect = "builtin"
        self.late_locations = []

    def module(self):
        cdef OpInfo info = registry.find_op("builtin.module")
        cdef RegionData* region = self.arena.new_region()
        cdef BlockData* block = self.arena.new_block()
        cdef OpData* root
        self.arena.link_block(block, region, NULL)
        try:
            while self.cursor != self.end:
                if self.cursor[0] in b"#!":
                    self.read_alias()
                elif self.cursor[0] == c"{" and self.cursor[1] == c"-":
                    parse_file_metadata(self)
                else:
                    self.read_op(block)
        except RecursionError:
            raise self.error("this is nested too deeply") from None
        self.check_labels()
        self.check_all_defined()
        late_locations, self.late_locations = self.late_locations, None
        for handle, position in late_locations:
            self.position = position
            self.set_location(handle, self.read_location())
        if block.first != NULL and block.first == block.last and block.first.info == <PyObject*>info:
            root = block.first
            self.arena.unlink_op(root)
        else:
            self.arena.location = self.arena.add_location(FileLocation(self.source.name, 0, 0))
            root = make_op(self.builder, info, (), {"regions": [region_handle(self.arena, region)]})
        module = op_handle(self.arena, root)
        for finish in self.finishers.values():
            finish(module)
        return module

    cdef int read_alias(self) except -1:
        cdef const char* start = self.cursor
        name = self.prefixed_name()
        if name in self.aliases:
            raise self.error_at(start, f"redefinition of alias '{name}'")
        if "." in name:
            raise self.error_at(start, "names with a '.' are reserved for dialects")
        self.need(c"=")
        self.aliases[name] = self.type() if start[0] == c"!" else self.attribute()
        return 0

    cdef int read_op(self, BlockData* block) except -1:
        cdef size_t first_name = self.reference_count, pointer_count = self.pointer_count, i
        cdef size_t named = 0
        cdef uint32_t count
        cdef Reference* name
        while self.cursor[0] == c"%":
            name = self.push_reference()
            self.read_reference(name, False)
            name.number = self.read_result_count() if self.take(c":") else 1
            named += name.number
            if not self.take(c","):
                self.need(c"=")
                break
        cdef size_t last_name = self.reference_count
        cdef const char* start = self.cursor
        cdef OpData* op = self.read_generic() if start[0] == c'"' else self.read_custom()
        op.location = start - self.begin + 1
        self.arena.link_op(op, block, NULL)
        if named and named != op.result_count:
            raise self.error_at(
                self.references[first_name].position,
                f"operation defines {op.result_count} results but was provided {named} to bind",
            )
        named = 0
        for i in range(first_name, last_name):
            name = self.references + i
            count, name.number = name.number, 0
            self.define(name, results_of(op) + named, count)
            named += count
        self.reference_count = first_name
        self.pointer_count = pointer_count
        if self.cursor[0] == c"l" and self.literal_end("loc", 3) != NULL:
            self.set_location(op_handle(self.arena, op), self.read_location())
        return 0

    cdef uint32_t read_result_count(self) except 0:
        count = self.integer()
        if not 0 < count < 1 << 24:
            raise self.error("expected a positive number of results")
        return count

    cdef object read_location(self):
        """A location, or the position of one that names an alias not yet defined."""
        cdef Py_ssize_t start = self.cursor - self.begin
        if self.late_locations is not None and self.accept("loc") and self.take(c"(") and self.cursor[0] == c"#":
            name = self.prefixed_name()
            if name not in self.aliases and self.take(c")"):
                return start
        self.position = start
        return self.attribute()

    cdef int set_location(self, object handle, object location) except -1:
        if not isinstance(location, Location):
            self.late_locations.append((handle, location))
        elif hasattr(handle, "operands"):
            op_in(self.arena, handle).location = self.arena.add_location(location)
        else:
            value_in(self.arena, handle).location = self.arena.add_location(location)
        return 0

    cdef OpData* read_custom(self) except NULL:
        cdef const char* start = self.cursor
        cdef const char* stop = self.bare_end()
        if stop == start:
            raise self.error("expected an operation")
        cdef OpInfo info = self.find_custom(start, stop)
        cdef size_t regions_opened = self.regions_opened, argument_count = self.argument_count
        self.advance(stop)
        if info is not None:
            try:
                return self.read_body(info, start)
            except CompileError as problem:
                if regions_opened != self.regions_opened:
                    raise
                failure = problem
        name = start[:stop - start].decode()
        self.argument_count = argument_count
        for spelling in all_spellings():
            self.advance(stop)
            try:
                op = spelling.parse_op(name, self)
            except CompileError as problem:
                # Of two readings that fail, the one that got further is more likely the one meant.
                if info is None or problem.place.offset > failure.place.offset:
                    raise
            else:
                if op is not None:
                    return self.detached(op)
        if info is not None:
            raise failure
        raise self.error_at(start, f"custom op '{name}' is unknown{suggestion(name, list(registry.ops))}")

    cdef OpInfo find_custom(self, const char* start, const char* stop):
        cdef Py_ssize_t index = self.op_names.find(start, stop - start)
        cdef Entry* entry = self.op_names.entries + index
        if entry.value != NULL and (entry.count or entry.extra == <PyObject*>self.default_dialect):
            return <OpInfo>entry.value
        name = start[:stop - start].decode()
        info = registry.find_op(name if "." in name else f"{self.default_dialect}.{name}")
        if info is not None:
            entry.value = <PyObject*>info
            entry.extra = <PyObject*>self.default_dialect
            entry.count = "." in name
        return info

    cdef OpData* read_body(self, OpInfo info, const char* start) except NULL:
        format = info.format if info.format is not None else format_of(info)
        if info.successors or (info.regions and type(format) is Format):
            return self.read_syntax(info, format, start)
        cdef const char* body = self.cursor
        cdef size_t regions_opened = self.regions_opened
        self.arena.location = start - self.begin + 1
        cdef OpData* op = self.recall_op(info)
        if op == NULL:
            op = self.read_syntax(info, format, start)
            if regions_opened == self.regions_opened and not op.successor_count:
                self.learn_op(op, body)
        return op

    cdef OpData* read_syntax(self, OpInfo info, object format, const char* start) except NULL:
        cdef OpData* op
        cdef OpInfo outer
        if not format:
            raise self.error_at(start, f"'{info.name}' has no custom syntax; write it in the generic form")
        if type(format) is Format and not (<Format>format).calls_python:
            op = self.read_formatted(info, <Format>format, start)
        else:
            outer, self.current = self.current, info
            try:
                op = self.detached(info.cls.parse(self)) if format is True else self.read_formatted(info, format, start)
            except ValueError as problem:
                raise self.error_at(start, f"'{info.name}' op {problem}") from None
            except StaleHandleError:  # the stand-in for an operand was replaced while the op's regions were read
                raise self.error_at(start, f"'{info.name}' op uses a value that is defined inside it") from None
            finally:
                self.current = outer
        if op.region_count:
            self.arena.location = start - self.begin + 1
            self.complete_regions(op)
        return op

    cdef OpData* detached(self, object handle) except NULL:
        cdef OpData* op = op_in(self.arena, handle)
        if op.parent != NULL:
            raise TypeError("`parse` must return the op from `create`")
        return op

    cdef int complete_regions(self, OpData* op) except -1:
        """Add the blocks and terminators that custom syntax leaves out."""
        cdef Field field
        cdef Range span
        cdef RegionData* region
        cdef BlockData* block
        cdef Py_ssize_t i
        for field in (<OpInfo>op.info).regions:
            if not (field.implicit_terminator or (traits_of(op) & NO_TERMINATOR and field.single_block)):
                continue
            field_range(op, field, &span)
            for i in range(span.start, span.start + span.count):
                region = regions_of(op)[i]
                if region.first == NULL and not field.may_be_empty:
                    self.arena.link_block(self.arena.new_block(), region, NULL)
                block = region.last
                if field.implicit_terminator and block != NULL:
                    if block.last == NULL or not traits_of(block.last) & TERMINATOR:
                        terminator = make_op(self.builder, registry.find_op(field.terminator), (), {})
                        self.arena.link_op(terminator, block, NULL)
        return 0

    cdef OpInfo find_generic(self):
        cdef const char* start = self.cursor
        name = self.string()
        info = registry.find_op(name)
        if info is not None:
            return info
        if name not in unregistered:
            for spelling in all_spellings():
                cls = spelling.generic_op(name, self)
                if cls is not None:
                    return cls.info
        if registry.find_dialect(name.partition(".")[0]):
            raise self.error_at(start, f"unknown op '{name}'{suggestion(name, list(registry.ops))}")
        if not name or not self.allow_unregistered:
            advice = "--allow-unregistered-dialect lets it through"
            raise self.error_at(start, f"'{name}' is of an unknown dialect; {advice}")
        if name not in unregistered:
            unregistered[name] = unregistered_info(name)
        return unregistered[name]

    cdef OpData* read_generic(self) except NULL:
        cdef OpInfo info = self.find_generic()
        cdef size_t first_operand = self.reference_count, first_pointer = self.pointer_count, i
        self.need(c"(")
        while self.cursor[0] != c")" and (self.reference_count == first_operand or self.take(c",")):
            self.read_reference(self.push_reference(), True)
        self.need(c")")
        cdef size_t operands = self.reference_count - first_operand
        if self.take(c"["):
            while self.pointer_count == first_pointer or self.take(c","):
                self.push_pointer(self.read_label(False))
            self.need(c"]")
        cdef size_t successors = self.pointer_count - first_pointer
        properties = None
        if self.take(c"<"):
            properties = self.attribute() if info.traits & UNREGISTERED else self.attributes()
            self.need(c">")
        if self.take(c"("):
            while self.pointer_count == first_pointer + successors or self.take(c","):
                self.push_pointer(self.read_region(None, None))
            self.need(c")")
        cdef size_t regions = self.pointer_count - first_pointer - successors
        cdef dict attributes = self.attributes()
        self.need(c":")
        cdef const char* type_start = self.cursor
        signature = self.type()
        if not isinstance(signature, FunctionType):
            raise self.error_at(type_start, "expected function type")
        cdef tuple inputs = signature.inputs, results = signature.results
        if <size_t>len(inputs) != operands:
            raise self.error_at(type_start, f"expected {operands} operand types but had {len(inputs)}")

        cdef OpData* op = self.arena.new_op(info, operands, len(results), regions, successors)
        for i in range(operands):
            link_use(op.operands + i, self.resolve_reference(self.references + first_operand + i, inputs[i]))
        for i in range(op.result_count):
            results_of(op)[i].type = keep(self.arena, results[i])
        for i in range(successors):
            link_use(successors_of(op) + i, &(<BlockData*>self.pointers[first_pointer + i]).label)
        for i in range(regions):
            attach_region(op, i, <RegionData*>self.pointers[first_pointer + successors + i])
        if info.traits & UNREGISTERED:
            attributes_of(op)[0] = NULL if properties is None else keep(self.arena, properties)
        elif properties:
            attributes |= {name: value for name, value in properties.items() if name in info.by_attribute_name}
        if info.segments is not None and "operand_segment_sizes" in attributes:
            attributes["operandSegmentSizes"] = attributes.pop("operand_segment_sizes")
        store_attributes(self.arena, op, attributes)
        fill_defaults(self.arena, op)
        return op

    cdef RegionData* read_region(self, OpInfo owner, list arguments) except NULL:
        cdef RegionData* region = self.arena.new_region()
        cdef BlockData* block = NULL
        cdef size_t defined = self.defined_size
        self.need(c"{")
        self.regions_opened += 1
        if self.nesting >= MAX_NESTING - 1:
            raise self.error(f"regions are limited to {MAX_NESTING} levels of nesting")
        labels, self.labels = self.labels, None
        default_dialect = self.default_dialect
        if owner is not None:
            self.default_dialect = owner.default_dialect or ""
        self.nesting += 1
        if arguments and self.cursor[0] == c"^":
            raise self.error("invalid block name in region with named arguments")
        if arguments or self.cursor[0] not in b"^}":
            block = self.arena.new_block()
            self.arena.link_block(block, region, NULL)
            for name in arguments or ():
                self.add_argument(block, name)
        while not self.take(c"}"):
            if self.cursor[0] == c"^":
                block = self.read_label(True)
                self.arena.link_block(block, region, NULL)
                if self.cursor[0] == c"(":
                    for name in self.list_of(self.argument, "(", ")"):
                        self.add_argument(block, name)
                self.need(c":")
            else:
                self.read_op(block)
        self.check_labels()
        self.nesting -= 1
        self.labels = labels
        self.default_dialect = default_dialect
        self.forget_since(defined)
        return region

    cdef int add_argument(self, BlockData* block, object argument) except -1:
        cdef Reference* reference = self.reference_in(argument)
        cdef Name name = <Name>argument
        if name.type is None:
            raise TypeError("a region's argument needs its type")
        cdef ValueData* value = self.arena.new_argument(block, name.type)
        value.location = reference.position - self.begin + 1
        if name.location is not None:
            self.set_location(value_handle(self.arena, value), name.location)
        return self.define(reference, value, 1)

    def argument(self, Interned type=None, *, bint typed=True, bint attributes=False):
        cdef Reference reference
        self.read_reference(&reference, False)
        cdef Name name = self.name_for(&reference)
        name.type = type
        if typed and type is None:
            self.need(c":")
            name.type = self.type()
        name.attributes = self.attributes() if attributes else {}
        name.location = self.optional_location()
        return name

    def signature(self, bint allow_variadic=False):
        cdef list results = [], result_names = None
        self.need(c"(")
        names, inputs, input_attributes = self.read_parameters()
        cdef bint is_variadic = allow_variadic and (self.take(c",") or not inputs) and self.cursor[0] != c")"
        if is_variadic:
            self.expect("...")
        self.need(c")")
        result_attributes = None
        if not self.accept("->"):
            pass
        elif self.take(c"("):
            result_names, results, result_attributes = self.read_parameters()
            if result_names:
                raise self.error("a result has no name", result_names[0].position)
            self.need(c")")
        else:
            results = [self.type()]
        return names, tuple(inputs), tuple(results), input_attributes, result_attributes, is_variadic

    cdef tuple read_parameters(self):
        cdef list names = [], types = [], attributes = []
        cdef const char* comma
        while self.cursor[0] not in b").":
            if names or (not types and self.cursor[0] == c"%"):
                names.append(self.argument(attributes=True))
                types.append((<Name>names[-1]).type)
                attributes.append((<Name>names[-1]).attributes)
            else:
                types.append(self.type())
                attributes.append(self.attributes())
                self.optional_location()
            comma = self.cursor
            if not self.take(c",") or self.cursor[0] in b").":
                self.cursor = comma
                break
        return names, types, [DictionaryAttr.of(each) for each in attributes] if any(attributes) else None

    def optional_location(self):
        return self.read_location() if self.literal_end("loc", 3) != NULL else None

    def region(self, arguments=(), owner=None):
        info = self.current if owner is None else owner.info
        return region_handle(self.arena, self.read_region(info, list(arguments)))

    def create(self, cls, /, *operands, **named):
        return op_handle(self.arena, make_op(self.builder, <OpInfo?>cls.info, operands, named))

    def body(self, cls):
        return op_handle(self.arena, self.read_syntax(<OpInfo?>cls.info, format_of(cls.info), self.cursor))
