"""Making ops. Each module has one insertion point, which all its builders share."""

cimport cython
from libc.stdint cimport uint32_t

from mlirc.ir.access cimport encode
from mlirc.ir.cloning cimport clone_op
from mlirc.ir.handles cimport (
    Operation, block_handle, block_in, changing, node_of, op_handle, op_in, region_handle, region_in,
    store_attributes, value_handle, value_in,
)
from mlirc.ir.schema cimport ATTRIBUTE, CONSTANT, MANY, ONE, OPERAND, OPTIONAL, Field
from mlirc.ir.storage cimport (
    BlockData, Handle, RegionData, ValueData, attach_region, attributes_of, defining_op, keep, link_use, regions_of,
    results_of, successors_of, traits_of,
)
from mlirc.ir.structure cimport contains_block, has_outside_users

from mlirc.catalog import service
from mlirc.ir.registry import constant_builder

cdef list NOTHING = []
cdef Arena NO_MODULE = Arena()
cdef dict constant_recipes = {}  # what a dialect made of a number or a kind of attribute, to do again without it


cdef Builder builder_for(Arena arena):
    cdef Builder builder = Builder.__new__(Builder)
    builder.arena = arena
    return builder


cdef void point_before(Arena arena, OpData* op) noexcept:
    arena.insertion_block = op.parent
    arena.insertion_before = op
    arena.location = op.location


cdef bint has_blocks(OpData* op) noexcept:
    cdef uint32_t i
    for i in range(op.region_count):
        if regions_of(op)[i].first != NULL:
            return True
    return False


cdef int insert(Arena arena, OpData* op) except -1:
    if has_blocks(op) and contains_block(op, arena.insertion_block):
        raise ValueError("an op cannot be built inside a region that it takes")
    if arena.insertion_block == NULL:
        if not has_outside_users(arena, op):
            arena.erase_op(op)
        raise ValueError("the builder has no insertion point")
    return arena.link_op(op, arena.insertion_block, arena.insertion_before)


cdef int fill_defaults(Arena arena, OpData* op) except -1:
    cdef Field field
    for field in (<OpInfo>op.info).attributes:
        if attributes_of(op)[field.position] == NULL and field.default is not None and field.arity == ONE:
            attributes_of(op)[field.position] = keep(arena, field.default)
    return 0


cdef inline object type_of(object value):
    return <object>(<ValueData*>node_of(<Value>value)).type if type(value) is Value else None


@cython.final
@cython.freelist(8)
@cython.no_gc
cdef class Draft:
    """An op's fields while they are gathered: by index, an attribute, one operand, or a list of operands or types."""

    cdef OpInfo info
    cdef list held

    cdef object key_of(self, Field field):
        held = self.held[field.index]
        if field.kind == ATTRIBUTE:
            return field.default if held is None else held
        if held is None:
            raise TypeError(f"'{self.info.name}' needs its result types")
        if field.kind == OPERAND:
            if field.arity == ONE:
                return type_of(held)
            held = [type_of(value) for value in <list>held]
        return tuple(held) if field.arity == MANY else held[0] if held else None

    cdef object type_for(self, Field field):
        """The type or types that the declaration gives `field`, or None."""
        cdef Field other
        if field.fixed_type is not None:
            return field.fixed_type
        if field.derivation is not None:
            if len(field.derivation.sources) > 1:
                return field.derivation.apply(tuple([self.key_of(other) for other in field.derivation.sources]))
            other = <Field>field.derivation.sources[0]
            found = self.key_of(other)
            if found is not None or other.arity == OPTIONAL:
                return field.derivation.apply(found)
        for other in self.info.fields:
            if other.derivation is not None and other.derivation.function is None:
                if other.derivation.sources[0] is field and self.held[other.index] is not None:
                    found = self.key_of(other)
                    if found is not None:
                        return found
        return field.default_type


cdef int make_constants(Builder builder, Draft draft) except -1:
    """Replace the Python numbers among the operands."""
    cdef Py_ssize_t i
    cdef Field field
    cdef list values
    for field in draft.info.operands:
        values = [draft.held[field.index]] if field.arity == ONE else draft.held[field.index]
        for i in range(len(values)):
            if isinstance(values[i], (int, float)):
                wanted = draft.type_for(field)
                wanted = wanted[i] if type(wanted) is tuple else wanted
                if wanted is None:
                    raise TypeError(f"the type of the number for '{field.name}' of '{draft.info.name}' is unknown")
                if getattr(wanted, "is_static", True):
                    values[i] = builder.constant(values[i], wanted, draft.info.dialect)
                else:
                    values[i] = service("building").splat(builder, values[i], wanted, list(draft.held))
        draft.held[field.index] = values[0] if field.arity == ONE else values
    return 0


cdef list result_types(Draft draft):
    cdef list types = []
    cdef Field field
    for field in draft.info.results:
        found = draft.type_for(field) if field.arity == ONE or field.derivation is not None else None
        if found is None and field.arity == ONE:
            raise TypeError(f"'{draft.info.name}' needs its result type")
        found = [] if found is None else list(found) if type(found) is tuple else [found]
        draft.held[field.index] = found
        types += found
    return types


cdef OpData* make_op(Builder builder, OpInfo info, tuple arguments, dict named) except NULL:
    """A detached op, from the arguments of `Builder.op`."""
    cdef Arena arena = builder.arena
    cdef Draft draft = Draft.__new__(Draft)
    cdef Field field
    cdef list group, operands = []
    cdef bint has_numbers = False
    changing(arena)
    draft.info = info
    draft.held = [None] * len(info.fields)
    if len(arguments) > len(info.operands):
        raise TypeError(f"'{info.name}' takes {len(info.operands)} operand groups, not {len(arguments)}")

    types = regions = successors = attributes = None
    for name, value in named.items():
        field = info.by_name.get(name)
        if field is not None and field.kind == ATTRIBUTE:
            draft.held[field.index] = encode(field, value)
        elif field is not None and field.kind == OPERAND:
            draft.held[field.index] = value
        elif name == "type" or name == "types":
            types = None if value is None else [value] if name == "type" else list(value)
        elif name == "regions":
            regions = list(value)
        elif name == "successors":
            successors = list(value)
        elif name == "attributes":
            attributes = value
        else:
            raise TypeError(f"'{info.name}' has no operand or attribute '{name}'")
    if attributes:
        for field in info.attributes:
            if draft.held[field.index] is None:
                draft.held[field.index] = attributes.get(field.attribute_name)

    for field in info.operands:
        value = arguments[field.position] if field.position < len(arguments) else draft.held[field.index]
        if field.arity == ONE:
            if value is None:
                raise TypeError(f"'{info.name}' needs its operand '{field.name}'")
            has_numbers = has_numbers or type(value) is not Value
            draft.held[field.index] = value
            continue
        group = [] if value is None else list(value) if field.arity == MANY else [value]
        for value in group:
            has_numbers = has_numbers or type(value) is not Value
        draft.held[field.index] = group
    if has_numbers:
        if types is not None and len(info.results) == 1:
            draft.held[(<Field>info.results[0]).index] = types
        make_constants(builder, draft)
    for field in info.operands:
        if field.arity == ONE:
            operands.append(draft.held[field.index])
        else:
            operands += <list>draft.held[field.index]
    if info.segments is not None:
        draft.held[info.segments.index] = encode(
            info.segments, tuple([1 if field.arity == ONE else len(draft.held[field.index]) for field in info.operands])
        )
    if types is None:
        types = result_types(draft)
    if regions is None:
        regions = [None for field in info.regions if field.arity != MANY] if info.regions else NOTHING

    cdef OpData* op = assemble(arena, info, operands, types, regions, successors or NOTHING)
    if attributes:
        store_attributes(arena, op, dict(attributes))
    for field in info.attributes:
        value = draft.held[field.index]
        if value is not None:
            attributes_of(op)[field.position] = keep(arena, <Interned?>value)
    fill_defaults(arena, op)
    return op


cdef OpData* assemble(Arena arena, OpInfo info, list operands, list types, list regions, list successors) except NULL:
    cdef Py_ssize_t i
    for value in operands:
        value_in(arena, value)
    for value in types:
        if not isinstance(value, Interned):
            raise TypeError(f"expected a type for the result of '{info.name}', not {value!r}")
    for value in successors:
        block_in(arena, value)
    for value in regions:
        if value is not None:
            region_in(arena, value)
    cdef OpData* op = arena.new_op(info, len(operands), len(types), len(regions), len(successors))
    for i in range(len(operands)):
        link_use(op.operands + i, value_in(arena, operands[i]))
    for i in range(len(types)):
        results_of(op)[i].type = keep(arena, <Interned>types[i])
    for i in range(len(successors)):
        link_use(successors_of(op) + i, &block_in(arena, successors[i]).label)
    cdef RegionData* region
    for i in range(len(regions)):
        region = arena.new_region()
        attach_region(op, i, region)
        if regions[i] is not None:
            region_handle(arena, region).take_blocks(regions[i])
    return op


@cython.final
cdef class Moved:
    """Made as the insertion point moves; as a context manager, moves it back."""

    cdef Arena arena
    cdef Handle block, before
    cdef uint32_t location

    def __enter__(self):
        return None

    def __exit__(self, *exception):
        if self.arena is None:
            return
        self.arena.location = self.location
        self.arena.insertion_before = <OpData*>self.before.node if self.before is not None else NULL
        if self.before is None:
            self.arena.insertion_block = <BlockData*>self.block.node if self.block is not None else NULL
        else:
            self.arena.insertion_block = self.arena.insertion_before.parent if self.before.node != NULL else NULL


cdef Moved move(Arena arena, BlockData* block, OpData* before, uint32_t location):
    cdef Moved moved = Moved.__new__(Moved)
    moved.arena = arena
    moved.block = block_handle(arena, arena.insertion_block)
    moved.before = op_handle(arena, arena.insertion_before)
    moved.location = arena.location
    arena.insertion_block = block
    arena.insertion_before = before
    arena.location = location
    return moved


cdef class Builder:
    def __cinit__(self):
        self.arena = NO_MODULE

    def __init__(self, Handle anything not None):
        node_of(anything)
        self.arena = anything.arena

    def op(self, cls, /, *operands, **named):
        cdef OpData* op = make_op(self, <OpInfo?>cls.info, operands, named)
        insert(self.arena, op)
        return op_handle(self.arena, op)

    def __call__(self, cls, /, *operands, **named):
        cdef OpData* op = make_op(self, <OpInfo?>cls.info, operands, named)
        insert(self.arena, op)
        if op.result_count != 1:
            raise TypeError(f"'{cls.info.name}' has {op.result_count} results; build it with `op`")
        return value_handle(self.arena, results_of(op))

    cpdef Value constant(self, object value, Interned type, str dialect="arith"):
        cdef bint is_attribute = isinstance(value, Interned)
        if type is None:
            raise TypeError("a constant needs its type")
        # 0.0 and -0.0 are equal as keys, and NaN is not equal to itself.
        number = None if is_attribute else value if value and value == value else repr(value)
        key = (dialect, type, value.__class__, number)
        cdef tuple recipe = constant_recipes.get(key)
        cdef OpData* op
        if recipe is not None and (not is_attribute or value.type is type):
            changing(self.arena)
            op = self.arena.new_op(<OpInfo>recipe[0], 0, 1, 0, 0)
            results_of(op).type = keep(self.arena, type)
            attributes_of(op)[0] = keep(self.arena, <Interned>(value if is_attribute else recipe[1]))
            insert(self.arena, op)
            return value_handle(self.arena, results_of(op))
        made = constant_builder(dialect)(self, value, type)
        op = defining_op(value_in(self.arena, made))
        if op != NULL and traits_of(op) & CONSTANT and op.attribute_count == 1 and made.type is type:
            if not is_attribute or (made.constant is value and getattr(value, "type", None) is type):
                if len(constant_recipes) > 4096:
                    constant_recipes.clear()
                constant_recipes[key] = (<object>op.info, None if is_attribute else made.constant)
        return made

    def clone(self, op, dict mapping=None):
        changing(self.arena)
        cdef OpData* copy = clone_op(self.arena, op_in(self.arena, op), {} if mapping is None else mapping)
        insert(self.arena, copy)
        return op_handle(self.arena, copy)

    def before(self, op):
        cdef OpData* anchor = op_in(self.arena, op)
        return move(self.arena, anchor.parent, anchor, anchor.location)

    def after(self, op):
        cdef OpData* anchor = op_in(self.arena, op)
        return move(self.arena, anchor.parent, anchor.next, anchor.location)

    def at_start(self, block):
        cdef BlockData* target = block_in(self.arena, block)
        return move(self.arena, target, target.first, self.arena.location)

    def at_end(self, block):
        return move(self.arena, block_in(self.arena, block), NULL, self.arena.location)

    def located(self, origin):
        cdef uint32_t location = (
            self.arena.add_location(origin) if isinstance(origin, Interned) else op_in(self.arena, origin).location
        )
        return move(self.arena, self.arena.insertion_block, self.arena.insertion_before, location)

    def loop(self, *bounds):
        return service("building").loop(self, *bounds)

    def when(self, condition):
        return service("building").when(self, condition)

    def variable(self, initial, type=None):
        return service("building").Variable(self, initial, type)

    def function(self, name, inputs, results=()):
        return service("building").function(self, name, inputs, results)

    @property
    def block(self):
        return block_handle(self.arena, self.arena.insertion_block)

    @property
    def next_op(self):
        return op_handle(self.arena, self.arena.insertion_before)


def new_root(cls, /, **named):
    cdef Arena arena = Arena()
    return op_handle(arena, make_op(builder_for(arena), <OpInfo?>cls.info, (), named))


def copy_root(Operation root not None):
    cdef OpData* op = <OpData*>node_of(root)
    cdef Arena arena = Arena(root.arena.source)
    arena.locations = list(root.arena.locations)
    return op_handle(arena, clone_op(arena, op, None, root.arena))
