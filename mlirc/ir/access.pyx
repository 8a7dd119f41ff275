"""Reading and writing an op's declared fields by name."""

from cpython.object cimport Py_TYPE
from cpython.ref cimport PyObject
from libc.stdint cimport uint32_t

from mlirc.ir.handles cimport (
    Operation, block_handle, changing, node_of, op_error, region_handle, store_attribute, value_handle, value_in,
)
from mlirc.ir.interned cimport Interned, intern, mix
from mlirc.ir.schema cimport ATTRIBUTE, MANY, ONE, OPERAND, REGION, RESULT, OpInfo
from mlirc.ir.storage cimport Arena, Range, attributes_of, field_range, regions_of, results_of, successor
from mlirc.ir.structure cimport ANY_EFFECT, NO_EFFECT, effects_of

from mlirc.ir.attributes import DenseArrayAttr
from mlirc.ir.types import i32


cdef object held_by(OpData* op, Field field):
    """The attribute in `field`, or the type of its value (None if absent), or a tuple of its types."""
    cdef Py_ssize_t i
    cdef Range span
    cdef PyObject* attribute
    if field.kind == ATTRIBUTE:
        attribute = attributes_of(op)[field.position]
        return field.default if attribute == NULL else <object>attribute
    field_range(op, field, &span)
    if field.arity == MANY:
        return tuple([type_at(op, field, span.start + i) for i in range(span.count)])
    return type_at(op, field, span.start) if span.count else None


cdef inline object type_at(OpData* op, Field field, Py_ssize_t index):
    return <object>(op.operands[index].value.type if field.kind == OPERAND else results_of(op)[index].type)


cdef object derive(OpData* op, Derivation derivation):
    if len(derivation.sources) == 1:
        return derivation.apply(held_by(op, <Field>derivation.sources[0]))
    return derivation.apply(tuple([held_by(op, <Field>source) for source in derivation.sources]))


cdef inline uint64_t serial_of(PyObject* held) noexcept:
    return 0 if held == NULL else (<Interned>held).serial


cdef uint64_t signature_of(OpData* op, Field ignored=None) noexcept:
    """A hash of all but the identity of the op's operands, its successors and its regions."""
    cdef uint64_t state = mix((<OpInfo>op.info).serial, <uint64_t>op.operand_count << 32)
    cdef uint32_t i
    state = mix(state, <uint64_t>op.result_count << 32 | op.successor_count)
    state = mix(mix(state, op.region_count), serial_of(op.discardable))
    for i in range(op.operand_count):
        state = mix(state, serial_of(op.operands[i].value.type))
    for i in range(op.result_count):
        state = mix(state, serial_of(results_of(op)[i].type))
    for i in range(op.attribute_count):
        if ignored is not None and <int>i == ignored.position and attributes_of(op)[i] != NULL:
            state = mix(state, <size_t>Py_TYPE(<object>attributes_of(op)[i]))
        else:
            state = mix(state, serial_of(attributes_of(op)[i]))
    return state


cdef tuple as_types(object held):
    return held if type(held) is tuple else () if held is None else (held,)


cdef object violation(Field field, object held):
    """Why `held`, as `held_by` gives it, is not allowed in `field`; None if it is."""
    if field.kind == ATTRIBUTE:
        if held is None:
            return f"requires attribute '{field.attribute_name}'" if field.arity == ONE else None
        if (<Interned>held).serial not in field.decoded and not field.attribute_kind.accepts(held):
            return f"attribute '{field.attribute_name}' must be {field.attribute_kind.description}"
        return None
    constraint = field.declaration.constraint
    for each in as_types(held) if constraint is not None else ():
        if (<Interned>each).serial not in field.decoded:
            if not constraint.accepts(each):
                return f"'{field.name}' must be {constraint.description}, but got '{each}'"
            remember(field.decoded, (<Interned>each).serial, ITSELF)
    return None


cdef object segment_attribute(list sizes):
    return intern(DenseArrayAttr, (i32, tuple(sizes)))


cdef object encode(Field field, object value):
    """The attribute for a Python value. An attribute that the field accepts stands for itself."""
    if value is None:
        return field.default if field.arity == ONE else None
    if isinstance(value, Interned):
        if (<Interned>value).serial not in field.decoded and not field.attribute_kind.accepts(value):
            return field.attribute_kind.encode(value)
        decode(field, value)
        return value
    if not is_plain(value):
        return field.attribute_kind.encode(value)
    attribute = field.encoded.get(value)
    if attribute is None:
        attribute = remember(field.encoded, value, field.attribute_kind.encode(value))
    return attribute


cdef object decode(Field field, Interned attribute):
    """Only what the kind accepts is remembered, so that an entry also says that it does."""
    value = field.decoded.get(attribute.serial, UNKNOWN)
    if value is UNKNOWN:
        value = field.attribute_kind.decode(attribute)
        if field.attribute_kind.accepts(attribute):
            remember(field.decoded, attribute.serial, ITSELF if value is attribute else value)
    return attribute if value is ITSELF else value


cdef object UNKNOWN = object(), ITSELF = object()


cdef object remember(dict memo, object key, object value):
    if len(memo) >= 1024:
        memo.clear()
    memo[key] = value
    return value


cdef bint is_plain(object value) except -1:
    """Whether all that is equal to it means the same, which is not so of 0.0."""
    if type(value) is tuple:
        for item in <tuple>value:
            if not is_plain(item):
                return False
        return True
    return type(value) is str or type(value) is int or type(value) is bool


cdef object item_at(Arena arena, OpData* op, Field field, Py_ssize_t index):
    if field.kind == OPERAND:
        return value_handle(arena, op.operands[index].value)
    if field.kind == RESULT:
        return value_handle(arena, results_of(op) + index)
    if field.kind == REGION:
        return region_handle(arena, regions_of(op)[index])
    return block_handle(arena, successor(op, index))


cdef class Accessor:
    cdef readonly Field field

    def __init__(self, Field field not None):
        self.field = field

    cdef OpData* op_of(self, Operation handle) except NULL:
        cdef OpData* op = <OpData*>node_of(handle)
        if self.field is None or op.info != <PyObject*>self.field.info:
            raise TypeError("the field belongs to another op")
        return op

    def __get__(self, handle, owner):
        cdef Py_ssize_t i
        if handle is None:
            return self
        cdef OpData* op = self.op_of(handle)
        cdef Arena arena = (<Operation>handle).arena
        cdef Field field = self.field
        cdef Range span
        if field.kind == ATTRIBUTE:
            attribute = held_by(op, field)
            return field.attribute_kind.absent if attribute is None else decode(field, attribute)
        try:
            field_range(op, field, &span)
        except ValueError as problem:
            raise op_error(arena, op, str(problem)) from None
        if field.arity == MANY:
            return tuple([item_at(arena, op, field, span.start + i) for i in range(span.count)])
        return item_at(arena, op, field, span.start) if span.count else None

    def __set__(self, Operation handle not None, value):
        cdef Field field = self.field
        if field.kind == ATTRIBUTE:
            attribute = encode(field, value)
            changing(handle.arena)
            store_attribute(handle.arena, self.op_of(handle), field, attribute)
        elif field.kind == OPERAND:
            values = list(value) if field.arity == MANY else [] if value is None and field.arity != ONE else [value]
            set_operand_group(handle.arena, self.op_of(handle), field, values)
        else:
            raise AttributeError(f"'{field.name}' cannot be assigned")


cdef int set_operand_group(Arena arena, OpData* op, Field field, list values) except -1:
    cdef Py_ssize_t i
    cdef Range span
    changing(arena)
    field_range(op, field, &span)
    for value in values:
        value_in(arena, value)
    cdef list operands = [value_handle(arena, op.operands[i].value) for i in range(op.operand_count)]
    operands[span.start:span.start + span.count] = values
    if field.info.segments is not None:
        sizes = list(held_by(op, field.info.segments).values)
        sizes[field.position] = len(values)
        store_attribute(arena, op, field.info.segments, segment_attribute(sizes))
    arena.resize_operands(op, len(operands))
    for i in range(len(operands)):
        arena.set_use(op.operands + <size_t>i, value_in(arena, operands[i]))
    return 0


def is_pure(Operation op not None):
    return effects_of(<OpData*>node_of(op)) == NO_EFFECT


def may_write(Operation op not None):
    return effects_of(<OpData*>node_of(op)) == ANY_EFFECT
