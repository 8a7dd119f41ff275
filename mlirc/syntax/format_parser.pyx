# cython: boundscheck=False, wraparound=False
"""Reads an op by interpreting its format."""

from libc.stdint cimport uint64_t
from libc.stdlib cimport free
from libc.string cimport memset

from mlirc.ir.access cimport encode, segment_attribute, violation
from mlirc.ir.builder cimport fill_defaults
from mlirc.ir.handles cimport block_in, region_in, store_attributes
from mlirc.ir.interned cimport Interned, intern
from mlirc.ir.schema cimport ATTRIBUTE, MANY, ONE, OPERAND, REGION, RESULT, SUCCESSOR
from mlirc.ir.storage cimport BlockData, attach_region, attributes_of, keep, link_use, results_of, successors_of
from mlirc.syntax.memo cimport recall
from mlirc.syntax.recall cimport is_same_name
from mlirc.syntax.scanner cimport reserve
from mlirc.syntax.scopes cimport Name
from mlirc.syntax.steps cimport (
    ALL_OPERAND_TYPES, ALL_RESULT_TYPES, ANY_ORDER, ARGUMENT, ARROW_LIST, ATTRIBUTE_VALUE, BINDINGS, CUSTOM, DICTIONARY,
    ENTRIES, FUNCTION_TYPE, IMPLIED_UNIT, LITERAL, NEW_LINE, OPERANDS, OPTIONAL_GROUP, REGIONS, RESULT_LIST, SIGNATURE,
    SUCCESSORS, SYMBOL_NAME, TYPES,
    WHITE_SPACE,
)

from mlirc.ir.attributes import StringAttr, unit
from mlirc.ir.types import FunctionType

cdef enum:
    UNKNOWN = -1
    BEING_INFERRED = -2

cdef enum:
    BARE
    PARENTHESIZED
    EITHER


cdef inline Slot* slot_for(Gathered* gathered, Step step) noexcept:
    if step.code == ALL_OPERAND_TYPES:
        return &gathered.all_operands
    return &gathered.all_results if step.code == ALL_RESULT_TYPES else gathered.slots + step.field.index


cdef class FormatParser(RecallingParser):
    def __dealloc__(self):
        free(self.arguments)
        free(self.pointers)

    cdef RegionData* read_region(self, OpInfo owner, list arguments) except NULL:
        raise NotImplementedError

    cdef int push_pointer(self, void* pointer) except -1:
        if self.pointer_count == self.pointer_capacity:
            reserve(<void**>&self.pointers, &self.pointer_capacity, self.pointer_count + 1, sizeof(void*))
        self.pointers[self.pointer_count] = pointer
        self.pointer_count += 1
        return 0

    cdef OpData* read_formatted(self, OpInfo info, Format format, const char* start) except NULL:
        cdef Gathered gathered
        cdef Py_ssize_t i
        gathered.info = <PyObject*>info
        gathered.format = <PyObject*>format
        gathered.start = start
        gathered.first_argument = self.argument_count
        gathered.all_operands.type_count = gathered.all_results.type_count = UNKNOWN
        for i in range(len(info.fields)):
            memset(gathered.slots + i, 0, sizeof(Slot))
            gathered.slots[i].type_count = UNKNOWN
        return self.assemble(&gathered, self.run(&gathered, format.steps, 0, None))

    cdef dict run(self, Gathered* gathered, list steps, Py_ssize_t first, dict attributes):
        """Gives the entries of the op's dictionary, or None."""
        cdef Step step, clause
        cdef const char* stop
        cdef Slot* slot
        cdef Py_ssize_t i
        for i in range(first, len(steps)):
            step = <Step>steps[i]
            if step.code == LITERAL:
                stop = self.literal_end(step.literal, len(step.literal))
                if stop == NULL:
                    raise self.error(f"expected '{step.literal.decode()}'")
                self.advance(stop)
            elif step.code == OPERANDS:
                self.read_operands(slot_for(gathered, step), step.field)
            elif step.code in (TYPES, ALL_OPERAND_TYPES, ALL_RESULT_TYPES):
                self.read_types(slot_for(gathered, step), step, BARE)
            elif step.code == DICTIONARY:
                if self.cursor[0] == (c"a" if step.flag else c"{"):
                    entries = self.attributes_with_keyword() if step.flag else self.attributes()
                    attributes = entries if attributes is None else attributes | entries
            elif step.code == ENTRIES:
                attributes = step.detail.parse(self)
            elif step.code == OPTIONAL_GROUP:
                attributes = self.run_group(gathered, step, attributes)
            elif step.code == ATTRIBUTE_VALUE:
                self.read_attribute(slot_for(gathered, step), step)
            elif step.code == IMPLIED_UNIT:
                slot_for(gathered, step).attribute = keep(self.arena, unit)
            elif step.code in (RESULT_LIST, ARROW_LIST):
                self.read_types(slot_for(gathered, step), step, EITHER)
            elif step.code == FUNCTION_TYPE:
                self.read_types(slot_for(gathered, step.steps[0]), step.steps[0], PARENTHESIZED)
                self.expect("->")
                self.read_types(slot_for(gathered, step.steps[1]), step.steps[1], EITHER)
            elif step.code == REGIONS:
                self.read_regions(gathered, step)
            elif step.code == SUCCESSORS:
                slot = slot_for(gathered, step)
                slot.start = self.pointer_count
                while self.take(c",") if slot.count else step.field.arity == ONE or self.cursor[0] == c"^":
                    self.push_pointer(self.read_label(False))
                    slot.count += 1
                    if step.field.arity == ONE:
                        break
            elif step.code in (ARGUMENT, BINDINGS):
                self.read_bindings(slot_for(gathered, step), step)
            elif step.code == SYMBOL_NAME:
                slot_for(gathered, step).attribute = keep(self.arena, intern(StringAttr, (self.symbol(), None)))
            elif step.code == SIGNATURE:
                self.read_signature(gathered, step)
            elif step.code == CUSTOM:
                self.run_directive(gathered, step)
            elif step.code == ANY_ORDER:
                pending = list(step.steps)
                stop = NULL
                while stop != self.cursor:
                    stop = self.cursor
                    for clause in pending:
                        if self.starts(clause.steps[0]):
                            attributes = self.run(gathered, clause.steps, 0, attributes)
                            pending.remove(clause)
                            break
        return attributes

    cdef dict run_group(self, Gathered* gathered, Step group, dict attributes):
        cdef Py_ssize_t first = 0
        cdef Step step = <Step>group.steps[0]
        while step.code == WHITE_SPACE or step.code == NEW_LINE:
            first += 1
            step = <Step>group.steps[first]
        if step.code == CUSTOM:
            if self.run_directive(gathered, step):
                return self.run(gathered, group.steps, first + 1, attributes)
        elif self.starts(step) and (step.code != TYPES or self.type_precedes(group.steps, first + 1)):
            return self.run(gathered, group.steps, first, attributes)
        return self.run(gathered, group.otherwise, 0, attributes) if group.otherwise else attributes

    cdef bint type_precedes(self, list steps, Py_ssize_t following) except -1:
        """Whether the literal that the format has after a type is there too, which tells `i1, f32` from `f32`."""
        if following == len(steps) or (<Step>steps[following]).code != LITERAL:
            return True
        if (<Step>steps[following - 1]).field.arity == MANY:
            return True
        cdef const char* start = self.cursor
        self.type()
        cdef bint found = self.starts(<Step>steps[following])
        self.cursor = start
        return found

    cdef bint starts(self, Step step) except -1:
        if step.code == LITERAL:
            return self.literal_end(step.literal, len(step.literal)) != NULL
        if step.code == ATTRIBUTE_VALUE:
            if step.keywords is not None:
                return self.cursor[:self.bare_end() - self.cursor].decode() in step.keywords
            return step.field.attribute_kind.starts(self)
        if step.code in (OPERANDS, ARGUMENT, BINDINGS):
            return self.cursor[0] == c"%"
        if step.code in (REGIONS, SUCCESSORS):
            return self.at_brace() if step.code == REGIONS else self.cursor[0] == c"^"
        return self.at_type()

    cdef int read_operands(self, Slot* slot, Field field) except -1:
        cdef const char* comma
        slot.start = self.reference_count
        if field.arity != ONE and self.cursor[0] != c"%":
            return 0
        while True:
            self.read_reference(self.push_reference(), True)
            slot.count += 1
            comma = self.cursor
            if field.arity != MANY or not self.take(c","):
                return 0
            if self.cursor[0] != c"%":  # the comma is the format's
                self.cursor = comma
                return 0

    cdef int read_bindings(self, Slot* slot, Step step) except -1:
        slot.start = self.reference_count
        if step.code == BINDINGS and self.cursor[0] != c"%":
            return 0
        while True:
            reserve(<void**>&self.arguments, &self.argument_capacity, self.argument_count + 1, sizeof(Reference))
            self.read_reference(self.arguments + self.argument_count, False)
            self.argument_count += 1
            if step.code == ARGUMENT:
                return 0
            self.need(c"=")
            self.read_reference(self.push_reference(), True)
            slot.count += 1
            if not self.take(c","):
                return 0

    cdef int read_attribute(self, Slot* slot, Step step) except -1:
        cdef const char* start = self.cursor
        cdef Interned attribute
        kind = step.field.attribute_kind
        if step.keywords is not None:
            attribute = step.keywords.get(self.string() if self.cursor[0] == c'"' else self.optional_keyword())
            if attribute is None:
                raise self.error_at(start, f"expected one of {', '.join(step.keywords)}")
        elif not kind.has_own_syntax:
            attribute = self.attribute()
        else:
            attribute = self.remembered(self.group_end(start) if start[0] in b"<[" else NULL, kind.parse, kind)
        slot.attribute = keep(self.arena, attribute)
        return 0

    cdef int read_types(self, Slot* slot, Step step, int brackets) except -1:
        cdef bint enclosed = brackets == PARENTHESIZED or (brackets == EITHER and self.cursor[0] == c"(")
        cdef int arity = MANY if step.field is None or enclosed else step.field.arity
        cdef size_t start = self.pointer_count
        if enclosed:
            self.need(c"(")
        if self.cursor[0] != c")" if enclosed else brackets == EITHER or arity == ONE or slot.count or self.at_type():
            self.push_pointer(keep(self.arena, self.type()))
            while arity == MANY and (enclosed or brackets == BARE) and self.take(c","):
                self.push_pointer(keep(self.arena, self.type()))
        if enclosed:
            self.need(c")")
        slot.type_start = start
        slot.type_count = self.pointer_count - start
        return 0

    cdef int read_signature(self, Gathered* gathered, Step step) except -1:
        self.parameter_names, inputs, results, input_attributes, result_attributes, _ = self.signature()
        self.store(slot_for(gathered, step.steps[0]), step.steps[0], intern(FunctionType, (inputs, results)))
        self.store(slot_for(gathered, step.steps[1]), step.steps[1], input_attributes)
        return self.store(slot_for(gathered, step.steps[2]), step.steps[2], result_attributes)

    cdef int read_regions(self, Gathered* gathered, Step step) except -1:
        cdef Slot* slot = slot_for(gathered, step)
        cdef list names = None, types = []
        cdef size_t i
        if step.detail == SIGNATURE:
            names = self.parameter_names
        elif step.flag:
            names = [self.name_for(self.arguments + i) for i in range(gathered.first_argument, self.argument_count)]
            self.argument_count = gathered.first_argument
            for source in step.field.argument_types:
                found = self.derived(gathered, source) if isinstance(source, Derivation) else source
                types += found if type(found) is tuple else (found,)
            if len(types) != len(names) or None in types:
                raise self.error(f"the region has {len(names)} arguments, but there are types for {len(types)}")
            for i in range(<size_t>len(names)):
                (<Name>names[i]).type = types[i]
        slot.start = self.pointer_count
        while self.take(c",") if slot.count else step.field.arity == ONE or self.at_brace():
            region = self.read_region(<OpInfo>gathered.info, names)
            if region.first == NULL and step.detail == SIGNATURE:
                raise self.error_at(gathered.start, "expected non-empty function body")
            if region.first == NULL and step.field.implicit_terminator:
                self.arena.link_block(self.arena.new_block(), region, NULL)
            self.push_pointer(region)
            slot.count += 1
            if step.field.arity == ONE:
                break
        return 0

    cdef bint run_directive(self, Gathered* gathered, Step step) except -1:
        cdef const char* start = self.cursor
        cdef size_t first = self.reference_count, place
        cdef uint64_t key = self.read_without_names(<size_t><void*>step, first, False) if step.flag else 0
        cdef size_t last = self.reference_count
        cdef const char* stop = self.cursor
        cdef Step parameter
        cdef Slot* slot
        cdef Reference* copy
        cdef Py_ssize_t i
        cdef tuple outcome = recall(self.recalled, key) if key else None
        if outcome is None:
            self.cursor = start
            if not self.call_directive(gathered, step):
                return False
            if key and self.cursor == stop:
                self.recalled.store(key, self.learn(gathered, step, first, last))
            return True
        for i in range(len(outcome)):
            parameter = <Step>step.steps[i]
            slot = slot_for(gathered, parameter)
            if parameter.code == ATTRIBUTE_VALUE:
                slot.attribute = NULL if outcome[i] is None else <PyObject*>outcome[i]
                continue
            slot.start, slot.count = self.reference_count, len(<tuple>outcome[i])
            for place in <tuple>outcome[i]:
                copy = self.push_reference()
                copy[0] = self.references[first + place]
        return True

    cdef tuple learn(self, Gathered* gathered, Step step, size_t first, size_t last):
        """For each parameter, its attribute, or which of the names from `first` to `last` its operands are."""
        cdef list outcome = []
        cdef Step parameter
        cdef Slot* slot
        cdef size_t place
        cdef Py_ssize_t i
        for parameter in step.steps:
            slot = slot_for(gathered, parameter)
            places = []
            for i in range(slot.count):
                place = first
                while place < last and not is_same_name(self.references + place, self.references + slot.start + i):
                    place += 1
                if place == last:
                    return None
                places.append(place - first)
            if parameter.code == OPERANDS:
                outcome.append(tuple(places))
            else:
                outcome.append(None if slot.attribute == NULL else <object>slot.attribute)
        return tuple(outcome)

    cdef bint call_directive(self, Gathered* gathered, Step step) except -1:
        cdef Step parameter
        cdef list wanted = [parameter for parameter in step.steps if not parameter.flag]
        references = [self.stored(gathered, parameter) for parameter in step.steps if parameter.flag]
        found = step.detail.parse(self, *references)
        if found is None:
            return False
        for parameter, value in zip(wanted, (found,) if len(wanted) == 1 else found, strict=True):
            self.store(slot_for(gathered, parameter), parameter, value)
        return True

    cdef object stored(self, Gathered* gathered, Step parameter):
        cdef Slot* slot = slot_for(gathered, parameter)
        cdef Py_ssize_t i
        if parameter.code == OPERANDS:
            return [self.name_for(self.references + slot.start + i) for i in range(slot.count)]
        if parameter.code == TYPES:
            return self.key_of(gathered, parameter.field) if self.infer(gathered, parameter.field) else None
        held = self.key_of(gathered, parameter.field)
        return parameter.field.attribute_kind.absent if held is None else parameter.field.attribute_kind.decode(held)

    cdef int store(self, Slot* slot, Step parameter, object value) except -1:
        if parameter.code == ATTRIBUTE_VALUE:
            value = encode(parameter.field, value)
            slot.attribute = NULL if value is None else keep(self.arena, value)
            return 0
        if parameter.code == TYPES:
            return self.set_types(slot, value)
        items = () if value is None else tuple(value) if parameter.field.arity == MANY else (value,)
        slot.start = self.reference_count if parameter.code == OPERANDS else self.pointer_count
        slot.count = len(items)
        for item in items:
            if parameter.code == OPERANDS:
                self.push_reference()[0] = self.reference_in(item)[0]
            elif parameter.code == SUCCESSORS:
                self.push_pointer(block_in(self.arena, item))
            elif region_in(self.arena, item).parent != NULL:
                raise ValueError("the region belongs to another op")
            else:
                self.push_pointer(region_in(self.arena, item))
        return 0

    cdef int set_types(self, Slot* slot, object types) except -1:
        slot.type_start = self.pointer_count
        for each in () if types is None else (types,) if isinstance(types, Interned) else types:
            if not isinstance(each, Interned):
                raise TypeError(f"expected a type, not {each!r}")
            self.push_pointer(keep(self.arena, <Interned>each))
        slot.type_count = self.pointer_count - slot.type_start
        return 0

    cdef int share_out(self, Gathered* gathered, Slot* whole, tuple fields) except -1:
        """Divide the types of `type(operands)` or `type(results)` among the fields."""
        cdef Field field
        cdef Slot* slot
        cdef int taken = 0, variable = 0
        for field in fields:
            variable += field.arity != ONE
        for field in fields:
            slot = gathered.slots + field.index
            slot.type_start = whole.type_start + taken
            if field.kind == OPERAND:
                slot.type_count = slot.count
            elif field.arity == ONE:
                slot.type_count = 1
            else:
                slot.type_count = max(whole.type_count - (len(fields) - variable), 0) // variable
            taken += slot.type_count
        if taken != whole.type_count:
            raise self.error_at(gathered.start, f"expected {taken} types here, but there are {whole.type_count}")
        return 0

    cdef bint infer(self, Gathered* gathered, Field field) except -1:
        """Find the types of an operand or result group that the text does not give."""
        cdef Slot* slot = gathered.slots + field.index
        cdef Field other
        if slot.type_count != UNKNOWN:
            return slot.type_count >= 0
        if field.kind == OPERAND and slot.count == 0:
            slot.type_count = 0
            return True
        slot.type_count = BEING_INFERRED
        found = field.fixed_type
        if found is None and field.derivation is not None:
            other = <Field>field.derivation.sources[0]
            if field.derivation.function is not None or other.kind == ATTRIBUTE:
                found = self.derived(gathered, field.derivation)
            elif self.copy_types(gathered, field, other):
                return True
        if found is None:
            for other in <tuple>(<Format>gathered.format).equals[field.index]:
                if self.copy_types(gathered, field, other):
                    return True
            found = field.default_type
        if found is None:
            slot.type_count = UNKNOWN
            return False
        if type(found) is tuple:
            self.set_types(slot, found)
            return True
        slot.type_start = self.pointer_count
        slot.type_count = slot.count if field.kind == OPERAND else field.arity == ONE
        for _ in range(slot.type_count):
            self.push_pointer(keep(self.arena, <Interned?>found))
        return True

    cdef bint copy_types(self, Gathered* gathered, Field field, Field source) except -1:
        cdef Slot* slot = gathered.slots + field.index
        cdef Slot* known = gathered.slots + source.index
        if not self.infer(gathered, source) or (known.type_count == 0 and field.arity == ONE):
            return False
        slot.type_start = known.type_start
        slot.type_count = 1 if field.arity == ONE else known.type_count
        if source.arity == ONE and field.kind == OPERAND and slot.count != 1:
            slot.type_start = self.pointer_count
            slot.type_count = slot.count
            for _ in range(slot.count):
                self.push_pointer(self.pointers[known.type_start])
        return True

    cdef object key_of(self, Gathered* gathered, Field field):
        cdef Slot* slot = gathered.slots + field.index
        cdef Py_ssize_t i
        if field.kind == ATTRIBUTE:
            return field.default if slot.attribute == NULL else <object>slot.attribute
        if field.arity == MANY:
            return tuple([<object>self.pointers[slot.type_start + i] for i in range(slot.type_count)])
        return <object>self.pointers[slot.type_start] if slot.type_count else None

    cdef object derived(self, Gathered* gathered, Derivation derivation):
        """None where a source is unknown. One that breaks its constraint is an error, not a failing function."""
        cdef Field source
        for source in derivation.sources:
            if source.kind != ATTRIBUTE and not self.infer(gathered, source):
                if source.kind == OPERAND or source.arity == ONE:
                    return None
                gathered.slots[source.index].type_count = 0
        if len(derivation.sources) == 1:
            key = self.key_of(gathered, source)
        else:
            key = tuple([self.key_of(gathered, source) for source in derivation.sources])
        if derivation.function is not None and key not in derivation.memo:
            for source in derivation.sources:
                problem = violation(source, self.key_of(gathered, source))
                if problem is not None:
                    raise self.error_at(gathered.start, f"'{source.info.name}' op {problem}")
        try:
            return derivation.apply(key)
        except ValueError as refusal:
            raise self.error_at(gathered.start, f"'{source.info.name}' op {refusal}") from None

    cdef OpData* assemble(self, Gathered* gathered, dict attributes) except NULL:
        cdef OpInfo info = <OpInfo>gathered.info
        cdef Field field
        cdef Slot* slot
        cdef size_t counts[5]
        cdef Py_ssize_t i
        memset(counts, 0, sizeof(counts))
        if gathered.all_operands.type_count != UNKNOWN:
            self.share_out(gathered, &gathered.all_operands, info.operands)
        if gathered.all_results.type_count != UNKNOWN:
            self.share_out(gathered, &gathered.all_results, info.results)
        if attributes:
            for field in info.attributes:
                if field.attribute_name in attributes:
                    if gathered.slots[field.index].attribute != NULL:
                        raise self.error_at(gathered.start, f"attribute '{field.attribute_name}' is given twice")
                    gathered.slots[field.index].attribute = keep(self.arena, attributes.pop(field.attribute_name))
        for field in info.fields:
            slot = gathered.slots + field.index
            if field.kind < ATTRIBUTE:
                if slot.type_count < 0 and not self.infer(gathered, field):
                    if field.kind == OPERAND or field.arity == ONE:
                        raise self.error_at(gathered.start, f"'{info.name}' op has no type for '{field.name}'")
                    slot.type_count = 0
                if field.kind == OPERAND and slot.type_count != slot.count:
                    raise self.error_at(
                        gathered.start,
                        f"number of operands and types do not match: {slot.count} and {slot.type_count}",
                    )
                counts[<int>field.kind] += slot.type_count
            elif field.kind == REGION and field.arity == ONE and not slot.count:
                slot.start, slot.count = self.pointer_count, 1
                self.push_pointer(self.arena.new_region())
                counts[<int>REGION] += 1
            else:
                counts[<int>field.kind] += slot.count

        cdef OpData* op = self.arena.new_op(
            info, counts[<int>OPERAND], counts[<int>RESULT], counts[<int>REGION], counts[<int>SUCCESSOR]
        )
        memset(counts, 0, sizeof(counts))
        for field in info.fields:
            slot = gathered.slots + field.index
            if field.kind == ATTRIBUTE:
                attributes_of(op)[field.position] = slot.attribute
                continue
            for i in range(slot.type_count if field.kind == RESULT else slot.count):
                self.attach(op, field.kind, counts[<int>field.kind], slot, i)
                counts[<int>field.kind] += 1
        if info.segments is not None:
            sizes = segment_attribute([gathered.slots[field.index].count for field in info.operands])
            attributes_of(op)[info.segments.position] = keep(self.arena, sizes)
        if attributes:
            store_attributes(self.arena, op, attributes)
        fill_defaults(self.arena, op)
        return op

    cdef int attach(self, OpData* op, int kind, size_t index, Slot* slot, Py_ssize_t i) except -1:
        if kind == OPERAND:
            link_use(
                op.operands + index,
                self.resolve_reference(self.references + slot.start + i, <Interned>self.pointers[slot.type_start + i]),
            )
        elif kind == RESULT:
            results_of(op)[index].type = <PyObject*>self.pointers[slot.type_start + i]
        elif kind == REGION:
            attach_region(op, index, <RegionData*>self.pointers[slot.start + i])
        else:
            link_use(successors_of(op) + index, &(<BlockData*>self.pointers[slot.start + i]).label)
        return 0
