"""Lowers each op once, in order. Where a type changes, casts keep the IR valid until they cancel out."""

from cpython.ref cimport PyObject
from libc.stdint cimport uint32_t

from mlirc.ir.access cimport encode, signature_of
from mlirc.ir.builder cimport Builder, builder_for, insert, point_before
from mlirc.ir.handles cimport (
    Block, Operation, Value, changing, erase_checked, node_of, op_error, op_handle, op_in, replace_op, value_handle,
    value_in,
)
from mlirc.ir.interned cimport Interned
from mlirc.ir.schema cimport ISOLATED, Field, OpInfo
from mlirc.ir.storage cimport (
    INSERTIONS, Arena, BlockData, OpData, ValueData, attributes_of, count_of, defining_op, is_unused, keep, link_use,
    next_in_preorder, results_of, successor, successors_of, traits_of,
)
from mlirc.rewrite.worklist cimport pop, reverse_since, start_listening, stop_listening

from mlirc.ir import registry

cdef size_t MOST_DESCENDANTS = 2_000_000  # of one op
cdef OpInfo CAST = registry.find_op("builtin.unrealized_conversion_cast")


cdef inline bint is_simple_cast(OpData* op) noexcept:
    return op != NULL and op.info == <PyObject*>CAST and op.operand_count == 1 and op.result_count == 1


cdef ValueData* cast_source(ValueData* value, PyObject* type) noexcept:
    """The value of that type of which `value` is only a cast, or NULL."""
    cdef int steps = 0
    while value.type != type:
        if not is_simple_cast(defining_op(value)) or steps == 64:  # a graph region can hold a cycle
            return NULL
        value = defining_op(value).operands.value
        steps += 1
    return value


cdef ValueData* as_type(Arena arena, ValueData* value, Interned type) except NULL:
    cdef ValueData* source = cast_source(value, <PyObject*>type)
    if source != NULL:
        return source
    cdef OpData* cast = arena.new_op(CAST, 1, 1, 0, 0)
    link_use(cast.operands, value)
    results_of(cast).type = keep(arena, type)
    insert(arena, cast)
    return results_of(cast)


cdef class TypeConverter:
    cdef dict converted

    def __cinit__(self):
        self.converted = {}

    def convert(self, type):
        return type

    cpdef Interned type(self, Interned type):
        found = self.converted.get(type)
        if found is None:
            found = self.convert(type)
            if not isinstance(found, Interned):
                raise TypeError(f"`convert` gave {found!r} for '{type}'")
            self.converted[type] = found
        return <Interned>found

    def types(self, types):
        return [self.type(type) for type in types]

    cpdef Value value(self, Value value):
        if value is None:
            raise TypeError("expected a Value, not None")
        cdef Interned type = self.type(<Interned>(<ValueData*>node_of(value)).type)
        changing(value.arena)
        return value_handle(value.arena, as_type(value.arena, <ValueData*>node_of(value), type))

    def values(self, values):
        return [self.value(value) for value in values]

    def cast(self, Value value not None, Interned type not None):
        changing(value.arena)
        return value_handle(value.arena, as_type(value.arena, <ValueData*>node_of(value), type))

    def block(self, Block block not None):
        changing(block.arena)
        self.convert_arguments(block.arena, <BlockData*>node_of(block))

    cdef int convert_arguments(self, Arena arena, BlockData* block) except -1:
        cdef uint32_t i
        cdef ValueData* argument
        cdef OpData* cast
        for i in range(block.argument_count):
            argument = block.arguments[i]
            type = self.type(<Interned>argument.type)
            if <PyObject*>type != argument.type and argument.uses != NULL:
                cast = arena.new_op(CAST, 1, 1, 0, 0)
                results_of(cast).type = argument.type
                arena.replace_uses(argument, results_of(cast))
                link_use(cast.operands, argument)
                arena.link_op(cast, block, block.first)
            argument.type = keep(arena, type)
        return 0


cdef class Rename:
    cdef OpInfo target
    cdef object translate
    cdef dict plans  # by signature: the attributes of the new op, or None

    def __init__(self, target, translate):
        self.target = <OpInfo?>target.info
        self.translate = translate
        self.plans = {}

    cdef tuple plan(self, Operation handle):
        cdef Field field
        named = {} if self.translate is None else self.translate(handle)
        if named is None:
            return None
        return tuple([
            encode(field, named.get(field.name, handle.attribute(field.attribute_name)))
            for field in self.target.attributes
        ])

    cdef object apply(self, Builder builder, Operation handle):
        cdef Arena arena = builder.arena
        cdef TypeConverter converter = builder.converter
        cdef uint32_t i
        cdef object signature = signature_of(<OpData*>node_of(handle))
        plan = self.plans.get(signature, self)
        if plan is self:
            if len(self.plans) > 4096:
                self.plans.clear()
            plan = self.plans[signature] = self.plan(handle)
        if plan is None:
            return NotImplemented
        cdef tuple attributes = <tuple>plan
        cdef OpData* old = <OpData*>node_of(handle)
        cdef list types = [converter.type(<Interned>results_of(old)[i].type) for i in range(old.result_count)]
        cdef list wanted = [converter.type(<Interned>old.operands[i].value.type) for i in range(old.operand_count)]
        for i in range(old.successor_count):
            converter.convert_arguments(arena, successor(old, i))
        cdef OpData* op = arena.new_op(self.target, old.operand_count, old.result_count, 0, old.successor_count)
        for i in range(op.successor_count):
            link_use(successors_of(op) + i, &successor(old, i).label)
        for i in range(op.operand_count):
            link_use(op.operands + i, as_type(arena, old.operands[i].value, <Interned>wanted[i]))
        for i in range(op.result_count):
            results_of(op)[i].type = keep(arena, <Interned>types[i])
        for i in range(op.attribute_count):
            if attributes[i] is not None:
                attributes_of(op)[i] = keep(arena, attributes[i])
        op.discardable = old.discardable
        insert(arena, op)
        for i in range(op.result_count):
            if results_of(old)[i].uses != NULL:
                type = <Interned>results_of(old)[i].type
                arena.replace_uses(results_of(old) + i, as_type(arena, results_of(op) + i, type))
        erase_checked(arena, old)
        return None


cdef int finish(Arena arena, Operation handle, object replacement) except -1:
    if handle.node == NULL:
        return 0
    if replacement is None:
        return replace_op(arena, op_in(arena, handle), [None] * len(handle.result_types))
    if isinstance(replacement, Operation):
        if replacement is handle:
            return 0
        replacement = op_handle(arena, op_in(arena, replacement)).results
    cdef list values = [replacement] if isinstance(replacement, Value) else list(replacement)
    cdef OpData* op = op_in(arena, handle)
    cdef uint32_t i
    point_before(arena, op)
    for i in range(min(op.result_count, len(values))):
        if results_of(op)[i].uses != NULL:
            type = <Interned>results_of(op)[i].type
            values[i] = value_handle(arena, as_type(arena, value_in(arena, values[i]), type))
    return replace_op(arena, op, values)


cdef int lower(Builder builder, OpData* op, list patterns) except -1:
    cdef Arena arena = builder.arena
    cdef Operation handle = op_handle(arena, op)
    for pattern in patterns:
        point_before(arena, op_in(arena, handle))
        try:
            if type(pattern) is Rename:
                replacement = (<Rename>pattern).apply(builder, handle)
            else:
                replacement = pattern(handle, builder)
        except NotImplementedError as problem:
            if handle.node == NULL:
                raise
            raise op_error(arena, op, f"cannot be lowered: {problem}") from None
        if replacement is not NotImplemented:
            return finish(arena, handle, replacement)
    return 0


cdef int drain(Builder builder, object patterns_for, dict table, bint backward) except -1:
    cdef Arena arena = builder.arena
    cdef OpData* op
    cdef list patterns
    cdef size_t pending = 0, unvisited = arena.worklist_size, descendants = 0
    while True:
        if not backward:
            reverse_since(arena, pending)
        op = pop(arena)
        if op == NULL:
            return 0
        patterns = table.get(<object>op.info)
        if patterns is None:
            patterns = table[<object>op.info] = patterns_for(<object>op.info)
        pending = arena.worklist_size
        descendants = 0 if pending < unvisited else descendants + 1
        unvisited = min(unvisited, pending)
        if descendants > MOST_DESCENDANTS and patterns:
            raise op_error(arena, op, "is lowered without end, by patterns that make each other's ops")
        if patterns:
            lower(builder, op, patterns)


def convert(Operation root not None, patterns_for, TypeConverter converter not None, bint backward=False):
    cdef Arena arena = root.arena
    cdef Builder builder = builder_for(arena)
    cdef dict table = {}
    cdef Operation child, following
    cdef OpData* op
    cdef list children = [each for region in root.regions for block in region.blocks for each in block.ops]
    builder.converter = converter
    start_listening(arena, INSERTIONS)
    try:
        # One function at a time, down to its casts, while it is in the cache.
        for child in reversed(children) if backward else children:
            op = <OpData*>child.node
            if op == NULL:
                continue
            following = op_handle(arena, op.next) if traits_of(op) & ISOLATED else None
            while op != NULL:
                arena.enqueue(op)
                op = next_in_preorder(op, <OpData*>child.node)
            drain(builder, patterns_for, table, backward)
            if following is not None and following.node != NULL and (<OpData*>following.node).previous != NULL:
                remove_casts(arena, (<OpData*>following.node).previous)
        remove_casts(arena, <OpData*>node_of(root))
    finally:
        stop_listening(arena)


cdef int remove_casts(Arena arena, OpData* root) except -1:
    cdef OpData* op = next_in_preorder(root, root) if count_of(arena, CAST) else NULL
    cdef ValueData* source
    cdef uint32_t i
    while op != NULL:
        if op.info == <PyObject*>CAST:
            source = cast_source(op.operands.value, results_of(op).type) if is_simple_cast(op) else NULL
            if source != NULL:
                arena.replace_uses(results_of(op), source)
            arena.enqueue(op)
        op = next_in_preorder(op, root)
    while True:
        op = pop(arena)
        if op == NULL:
            return 0
        if op.info == <PyObject*>CAST and is_unused(op):
            for i in range(op.operand_count):
                arena.enqueue(defining_op(op.operands[i].value))
            arena.erase_op(op)


def reconcile_unrealized_casts(Operation root not None):
    """Remove the casts between types that cancel out or are unused."""
    node_of(root)
    start_listening(root.arena, INSERTIONS)
    try:
        remove_casts(root.arena, <OpData*>root.node)
    finally:
        stop_listening(root.arena)
