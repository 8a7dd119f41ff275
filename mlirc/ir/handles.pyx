"""Checked Python handles on the IR. A node has at most one handle, so `is` and hashing work."""

cimport cython
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM

from mlirc.ir.census cimport live_kinds, op_names_in, value_types_in
from mlirc.ir.schema cimport SYMBOL, SYMBOL_TABLE, UNREGISTERED, OpInfo
from mlirc.ir.storage cimport (
    LOCATION_ATTRIBUTE, MAX_NESTING, Use, attributes_of, defining_block, defining_op, is_unused, keep, next_in_preorder,
    holds_constant, parent_op, regions_of, results_of, successor, successors_of, traits_of,
)
from mlirc.ir.structure cimport (
    contains_block, erase_block, has_outside_users, is_ancestor, move_ops, nested_too_deeply, remove_argument,
)

from mlirc.catalog import service
from mlirc.ir.attributes import DictionaryAttr
from mlirc.ir.diagnostics import CompileError, SourcePosition, StaleHandleError


cdef inline Handle adopt(Handle handle, Arena arena, void* node):
    handle.arena = arena
    handle.node = node
    (<PyObject**>node)[0] = <PyObject*>handle
    return handle


cdef Value value_handle(Arena arena, ValueData* value):
    if value.handle != NULL:
        return <Value>value.handle
    return <Value>adopt(Value.__new__(Value), arena, value)


cdef Operation op_handle(Arena arena, OpData* op):
    if op == NULL:
        return None
    if op.handle != NULL:
        return <Operation>op.handle
    return <Operation>adopt(Operation.__new__((<OpInfo>op.info).cls), arena, op)


cdef Block block_handle(Arena arena, BlockData* block):
    if block == NULL:
        return None
    if block.handle != NULL:
        return <Block>block.handle
    return <Block>adopt(Block.__new__(Block), arena, block)


cdef Region region_handle(Arena arena, RegionData* region):
    if region == NULL:
        return None
    if region.handle != NULL:
        return <Region>region.handle
    return <Region>adopt(Region.__new__(Region), arena, region)


cdef void* node_of(Handle handle) except NULL:
    if handle.node == NULL:
        raise StaleHandleError(f"this {type(handle).__name__} was erased")
    return handle.node


cdef inline void* node_in(Arena arena, object handle, bint right_class, str wanted) except NULL:
    if not right_class:
        raise TypeError(f"expected {wanted}, not {handle!r}")
    cdef void* node = node_of(<Handle>handle)
    if (<Handle>handle).arena is not arena:
        raise ValueError(f"this {type(handle).__name__} belongs to another module")
    return node


cdef ValueData* value_in(Arena arena, object value) except NULL:
    return <ValueData*>node_in(arena, value, isinstance(value, Value), "a Value")


cdef OpData* op_in(Arena arena, object op) except NULL:
    return <OpData*>node_in(arena, op, isinstance(op, Operation), "an Op")


cdef BlockData* block_in(Arena arena, object block) except NULL:
    return <BlockData*>node_in(arena, block, isinstance(block, Block), "a Block")


cdef RegionData* region_in(Arena arena, object region) except NULL:
    return <RegionData*>node_in(arena, region, isinstance(region, Region), "a Region")


cdef int changing(Arena arena) except -1:
    arena.verified = NULL
    return check_no_readers(arena)


cdef int check_no_readers(Arena arena) except -1:
    if arena.readers:
        raise RuntimeError("the IR cannot change while it is being printed or verified")
    return 0


cdef int check_nesting(Arena arena, OpData* root) except -1:
    cdef OpData* op = NULL if arena.verified == root else nested_too_deeply(root)
    if op != NULL:
        raise op_error(arena, op, f"is nested more than {MAX_NESTING} regions deep")
    return 0


cdef inline void* node_to_change(Handle handle) except NULL:
    cdef void* node = node_of(handle)
    changing(handle.arena)
    return node


cdef object resolve_location(Arena arena, uint32_t location):
    if location & LOCATION_ATTRIBUTE:
        return arena.locations[location ^ LOCATION_ATTRIBUTE]
    return SourcePosition(arena.source, location - 1) if location and arena.source is not None else None


cdef object op_error(Arena arena, OpData* op, str message):
    return CompileError(f"'{(<OpInfo>op.info).name}' op {message}", resolve_location(arena, op.location))


cdef int store_attribute(Arena arena, OpData* op, Field field, Interned attribute) except -1:
    attributes_of(op)[field.position] = NULL if attribute is None else keep(arena, attribute)
    if op.parent != NULL:
        if traits_of(op) & SYMBOL and field.attribute_name == "sym_name":
            arena.symbol_tables.clear()
        if arena.listening:
            arena.enqueue(op)
    return 0


cdef int store_attributes(Arena arena, OpData* op, dict attributes) except -1:
    """Set declared and discardable attributes by their MLIR names. None removes one."""
    cdef dict discardable = None
    for name, attribute in attributes.items():
        field = (<OpInfo>op.info).by_attribute_name.get(name)
        if field is not None:
            store_attribute(arena, op, field, attribute)
            continue
        if discardable is None:
            discardable = dict((<object>op.discardable).entries) if op.discardable != NULL else {}
        if attribute is None:
            discardable.pop(name, None)
        else:
            discardable[name] = <Interned?>attribute
    if discardable is not None:
        op.discardable = keep(arena, DictionaryAttr.of(discardable)) if discardable else NULL
    return 0


cdef dict all_attributes(OpData* op):
    cdef dict found = {}
    cdef Field field
    for field in (<OpInfo>op.info).attributes:
        if attributes_of(op)[field.position] != NULL:
            found[field.attribute_name] = <object>attributes_of(op)[field.position]
    if op.discardable != NULL:
        found.update((<object>op.discardable).entries)
    return found


cdef int replace_op(Arena arena, OpData* op, object replacement) except -1:
    """Give the uses of each result to a value of `replacement`: a value, an op or a sequence."""
    cdef tuple values = as_values(replacement)
    cdef uint32_t i
    if len(values) != op.result_count:
        raise op_error(arena, op, f"has {op.result_count} results, but is replaced by {len(values)} values")
    for i in range(op.result_count):
        if values[i] is not None or results_of(op)[i].uses != NULL:
            arena.replace_uses(results_of(op) + i, value_in(arena, values[i]))
    return erase_checked(arena, op)


cdef OpData* find_symbol(Arena arena, OpData* start, object name) except? NULL:
    cdef OpData* op = start
    while op != NULL and not traits_of(op) & SYMBOL_TABLE:
        if traits_of(op) & UNREGISTERED and op.region_count == 1 and op != start:
            return NULL  # it may be a symbol table, and nothing says what is in it
        op = parent_op(op)
    addresses = arena.symbol_table(op).get(name) if op != NULL else None
    return <OpData*><size_t>addresses[0] if addresses else NULL


cdef tuple as_values(object replacement):
    if isinstance(replacement, Value):
        return (replacement,)
    return replacement.results if isinstance(replacement, Operation) else tuple(replacement)


cdef int erase_checked(Arena arena, OpData* op) except -1:
    if has_outside_users(arena, op):
        raise op_error(arena, op, "cannot be erased while something that it defines is in use")
    return arena.erase_op(op)


cdef inline void put(tuple items, Py_ssize_t index, object item) noexcept:
    Py_INCREF(item)
    PyTuple_SET_ITEM(items, index, item)


cdef list users_of(Arena arena, ValueData* value):
    cdef list users = []
    cdef Use* use = value.uses
    while use != NULL:
        users.append(op_handle(arena, use.user))
        use = use.next
    users.reverse()
    return users


@cython.no_gc
@cython.final
cdef class Value(Operable):
    @property
    def type(self):
        return <object>(<ValueData*>node_of(self)).type

    @type.setter
    def type(self, Interned type not None):
        (<ValueData*>node_to_change(self)).type = keep(self.arena, type)

    @property
    def op(self):
        return op_handle(self.arena, defining_op(<ValueData*>node_of(self)))

    @property
    def block(self):
        return block_handle(self.arena, defining_block(<ValueData*>node_of(self)))

    @property
    def index(self):
        cdef int index = (<ValueData*>node_of(self)).index
        return index if index >= 0 else ~index

    @property
    def constant(self):
        cdef OpData* op = defining_op(<ValueData*>node_of(self))
        if not holds_constant(op):
            return None
        return <object>attributes_of(op)[0]

    @property
    def location(self):
        cdef ValueData* value = <ValueData*>node_of(self)
        return resolve_location(self.arena, defining_op(value).location if value.index >= 0 else value.location)

    @property
    def is_used(self):
        return (<ValueData*>node_of(self)).uses != NULL

    @property
    def has_one_use(self):
        cdef Use* use = (<ValueData*>node_of(self)).uses
        return use != NULL and use.next == NULL

    @property
    def users(self):
        return users_of(self.arena, <ValueData*>node_of(self))

    @property
    def uses(self):
        cdef list uses = []
        cdef Use* use = (<ValueData*>node_of(self)).uses
        while use != NULL:
            uses.append((op_handle(self.arena, use.user), use - use.user.operands))
            use = use.next
        uses.reverse()
        return uses

    def replace_uses(self, new, keeping=None):
        cdef ValueData* value = <ValueData*>node_to_change(self)
        cdef ValueData* replacement = value_in(self.arena, new)
        cdef OpData* kept = NULL if keeping is None else op_in(self.arena, keeping)
        cdef Use* use = value.uses if replacement != value else NULL
        cdef Use* following
        while use != NULL:
            following = use.next
            if use.user != kept:
                self.arena.set_use(use, replacement)
            use = following

    def __repr__(self):
        if self.node == NULL:
            return "<erased Value>"
        origin = "argument" if self.op is None else f"{self.op.name} result"
        return f"<{origin} {self.index}: {self.type}>"


@cython.no_gc
cdef class Operation(Handle):
    @property
    def name(self):
        return (<OpInfo>(<OpData*>node_of(self)).info).name

    @property
    def is_erased(self):
        return self.node == NULL

    def has_trait(self, unsigned trait):
        return traits_of(<OpData*>node_of(self)) & trait != 0

    @property
    def operands(self):
        cdef Py_ssize_t i
        cdef OpData* op = <OpData*>node_of(self)
        cdef tuple values = PyTuple_New(op.operand_count)
        for i in range(op.operand_count):
            put(values, i, value_handle(self.arena, op.operands[i].value))
        return values

    @property
    def results(self):
        cdef Py_ssize_t i
        cdef OpData* op = <OpData*>node_of(self)
        cdef tuple values = PyTuple_New(op.result_count)
        for i in range(op.result_count):
            put(values, i, value_handle(self.arena, results_of(op) + i))
        return values

    @property
    def result(self):
        cdef OpData* op = <OpData*>node_of(self)
        if op.result_count != 1:
            raise ValueError(f"'{self.name}' has {op.result_count} results, not one")
        return value_handle(self.arena, results_of(op))

    @property
    def operand_types(self):
        cdef Py_ssize_t i
        cdef OpData* op = <OpData*>node_of(self)
        return tuple([<object>op.operands[i].value.type for i in range(op.operand_count)])

    @property
    def result_types(self):
        cdef Py_ssize_t i
        cdef OpData* op = <OpData*>node_of(self)
        return tuple([<object>results_of(op)[i].type for i in range(op.result_count)])

    @property
    def regions(self):
        cdef Py_ssize_t i
        cdef OpData* op = <OpData*>node_of(self)
        return tuple([region_handle(self.arena, regions_of(op)[i]) for i in range(op.region_count)])

    @property
    def successors(self):
        cdef Py_ssize_t i
        cdef OpData* op = <OpData*>node_of(self)
        return tuple([block_handle(self.arena, successor(op, i)) for i in range(op.successor_count)])

    @property
    def attributes(self):
        return all_attributes(<OpData*>node_of(self))

    @property
    def discardable_attributes(self):
        cdef OpData* op = <OpData*>node_of(self)
        return dict((<object>op.discardable).entries) if op.discardable != NULL else {}

    def attribute(self, str name not None):
        cdef OpData* op = <OpData*>node_of(self)
        cdef Field field = (<OpInfo>op.info).by_attribute_name.get(name)
        if field is not None:
            return <object>attributes_of(op)[field.position] if attributes_of(op)[field.position] else None
        return (<object>op.discardable).get(name) if op.discardable != NULL else None

    def set_attribute(self, str name not None, Interned attribute):
        store_attributes(self.arena, <OpData*>node_to_change(self), {name: attribute})

    @property
    def block(self):
        return block_handle(self.arena, (<OpData*>node_of(self)).parent)

    @property
    def parent(self):
        return op_handle(self.arena, parent_op(<OpData*>node_of(self)))

    @property
    def next(self):
        return op_handle(self.arena, (<OpData*>node_of(self)).next)

    @property
    def previous(self):
        return op_handle(self.arena, (<OpData*>node_of(self)).previous)

    @property
    def location(self):
        return resolve_location(self.arena, (<OpData*>node_of(self)).location)

    @property
    def is_used(self):
        return not is_unused(<OpData*>node_of(self))

    def error(self, str message not None):
        return op_error(self.arena, <OpData*>node_of(self), message)

    def enclosing(self, wanted):
        cdef OpData* op = parent_op(<OpData*>node_of(self))
        cdef bint by_trait = isinstance(wanted, int)
        while op != NULL:
            if traits_of(op) & wanted if by_trait else issubclass((<OpInfo>op.info).cls, wanted):
                break
            op = parent_op(op)
        return op_handle(self.arena, op)

    def contains(self, other):
        cdef OpData* op = <OpData*>node_of(self)
        if isinstance(other, Value):
            return contains_block(op, defining_block(value_in(self.arena, other)))
        return is_ancestor(op, op_in(self.arena, other))

    def walk(self, wanted=None):
        cdef OpData* root = <OpData*>node_of(self)
        cdef OpData* op = next_in_preorder(root, root)
        cdef list found = []
        cdef dict verdicts = {}
        if wanted is not None and root.parent == NULL:
            if not any([issubclass(info.cls, wanted) for info in live_kinds(self.arena)]):
                return found
        while op != NULL:
            verdict = True if wanted is None else verdicts.get(<object>op.info)
            if verdict is None:
                verdict = verdicts[<object>op.info] = issubclass((<OpInfo>op.info).cls, wanted)
            if verdict:
                found.append(op_handle(self.arena, op))
            op = next_in_preorder(op, root)
        return found

    def op_names(self):
        return op_names_in(self.arena, <OpData*>node_of(self))

    def dialects(self):
        return {name.partition(".")[0] for name in self.op_names()}

    def value_types(self):
        return value_types_in(<OpData*>node_of(self))

    def lookup(self, str name not None):
        return op_handle(self.arena, find_symbol(self.arena, <OpData*>node_of(self), name))

    def set_operand(self, Py_ssize_t index, value):
        cdef OpData* op = <OpData*>node_to_change(self)
        if not 0 <= index < op.operand_count:
            raise IndexError(f"'{self.name}' has no operand {index}")
        self.arena.set_use(op.operands + index, value_in(self.arena, value))

    def set_successor(self, Py_ssize_t index, block):
        cdef OpData* op = <OpData*>node_to_change(self)
        if not 0 <= index < op.successor_count:
            raise IndexError(f"'{self.name}' has no successor {index}")
        self.arena.set_use(successors_of(op) + index, &block_in(self.arena, block).label)

    def move_before(self, anchor):
        cdef OpData* op = <OpData*>node_to_change(self)
        cdef OpData* target = op_in(self.arena, anchor)
        if op != target:
            move_ops(self.arena, op, op.next, target.parent, target)

    def move_after(self, anchor):
        cdef OpData* op = <OpData*>node_to_change(self)
        cdef OpData* target = op_in(self.arena, anchor)
        if op != target and op != target.next:
            move_ops(self.arena, op, op.next, target.parent, target.next)

    def move_to_end(self, block):
        cdef OpData* op = <OpData*>node_to_change(self)
        move_ops(self.arena, op, op.next, block_in(self.arena, block), NULL)

    def replace(self, replacement):
        if not isinstance(replacement, Handle):
            replacement = tuple(replacement)
        replace_op(self.arena, <OpData*>node_to_change(self), replacement)

    def erase(self):
        erase_checked(self.arena, <OpData*>node_to_change(self))

    def __str__(self):
        return service("printer").to_text(self)

    def __repr__(self):
        return f"<{self.name}>" if self.node != NULL else "<erased Op>"


@cython.no_gc
@cython.final
cdef class Block(Handle):
    @property
    def arguments(self):
        cdef Py_ssize_t i
        cdef BlockData* block = <BlockData*>node_of(self)
        return tuple([value_handle(self.arena, block.arguments[i]) for i in range(block.argument_count)])

    @property
    def argument_types(self):
        cdef Py_ssize_t i
        cdef BlockData* block = <BlockData*>node_of(self)
        return tuple([<object>block.arguments[i].type for i in range(block.argument_count)])

    @property
    def ops(self):
        cdef OpData* op = (<BlockData*>node_of(self)).first
        cdef list ops = []
        while op != NULL:
            ops.append(op_handle(self.arena, op))
            op = op.next
        return ops

    @property
    def first(self):
        return op_handle(self.arena, (<BlockData*>node_of(self)).first)

    @property
    def last(self):
        return op_handle(self.arena, (<BlockData*>node_of(self)).last)

    @property
    def terminator(self):
        cdef OpData* last = (<BlockData*>node_of(self)).last
        if last == NULL:
            raise ValueError("the block is empty")
        return op_handle(self.arena, last)

    @property
    def region(self):
        return region_handle(self.arena, (<BlockData*>node_of(self)).parent)

    @property
    def parent(self):
        cdef RegionData* region = (<BlockData*>node_of(self)).parent
        return op_handle(self.arena, region.parent) if region != NULL else None

    @property
    def next(self):
        return block_handle(self.arena, (<BlockData*>node_of(self)).next)

    @property
    def branches(self):
        return users_of(self.arena, &(<BlockData*>node_of(self)).label)

    @property
    def first_branches(self):
        cdef Use* use = (<BlockData*>node_of(self)).label.uses
        if use == NULL:
            return []
        first = op_handle(self.arena, use.user)
        return [first] if use.next == NULL else [first, op_handle(self.arena, use.next.user)]

    def add_argument(self, Interned type not None):
        return value_handle(self.arena, self.arena.new_argument(<BlockData*>node_to_change(self), type))

    def erase_argument(self, Py_ssize_t index):
        remove_argument(self.arena, <BlockData*>node_to_change(self), index)

    def split_before(self, op):
        cdef BlockData* block = <BlockData*>node_to_change(self)
        cdef OpData* first = NULL if op is None else op_in(self.arena, op)
        if block.parent == NULL or (first != NULL and first.parent != block):
            raise ValueError("the op is not in this block")
        cdef BlockData* tail = self.arena.new_block()
        self.arena.link_block(tail, block.parent, block.next)
        move_ops(self.arena, first, NULL, tail, NULL)
        return block_handle(self.arena, tail)

    def inline_before(self, anchor, arguments=()):
        cdef OpData* target = op_in(self.arena, anchor)
        inline_block(self, target.parent, target, tuple(arguments))

    def inline_at_end(self, block, arguments=()):
        inline_block(self, block_in(self.arena, block), NULL, tuple(arguments))

    def erase(self):
        erase_block(self.arena, <BlockData*>node_to_change(self))


cdef int inline_block(Block handle, BlockData* target, OpData* before, tuple arguments) except -1:
    cdef Py_ssize_t i
    cdef BlockData* block = <BlockData*>node_to_change(handle)
    if len(arguments) != block.argument_count or block == target:
        raise ValueError(f"inlining needs another block and {block.argument_count} arguments")
    for i in range(block.argument_count):
        handle.arena.replace_uses(block.arguments[i], value_in(handle.arena, arguments[i]))
    move_ops(handle.arena, block.first, NULL, target, before)
    return erase_block(handle.arena, block)


@cython.no_gc
@cython.final
cdef class Region(Handle):
    @property
    def blocks(self):
        cdef BlockData* block = (<RegionData*>node_of(self)).first
        cdef list blocks = []
        while block != NULL:
            blocks.append(block_handle(self.arena, block))
            block = block.next
        return blocks

    @property
    def is_empty(self):
        return (<RegionData*>node_of(self)).first == NULL

    @property
    def entry(self):
        if (<RegionData*>node_of(self)).first == NULL:
            raise ValueError("the region has no block")
        return block_handle(self.arena, (<RegionData*>self.node).first)

    @property
    def parent(self):
        return op_handle(self.arena, (<RegionData*>node_of(self)).parent)

    def add_block(self, types=(), before=None):
        cdef list checked = [<Interned?>type for type in types]
        cdef RegionData* region = <RegionData*>node_to_change(self)
        cdef BlockData* anchor = anchor_in(self, before)
        cdef BlockData* block = self.arena.new_block()
        for type in checked:
            if type is None:
                raise TypeError("a block argument needs a type")
            self.arena.new_argument(block, type)
        self.arena.link_block(block, region, anchor)
        return block_handle(self.arena, block)

    def take_blocks(self, source, before=None):
        cdef RegionData* region = <RegionData*>node_to_change(self)
        cdef RegionData* emptied = region_in(self.arena, source)
        cdef BlockData* anchor = anchor_in(self, before)
        cdef RegionData* above = region
        cdef BlockData* block
        while above != NULL:
            if above == emptied:
                raise ValueError("a region cannot move into itself")
            above = above.parent.parent.parent if above.parent != NULL and above.parent.parent != NULL else NULL
        while emptied.first != NULL:
            block = emptied.first
            self.arena.unlink_block(block)
            self.arena.link_block(block, region, anchor)


cdef BlockData* anchor_in(Region region, object before) except? NULL:
    cdef BlockData* anchor = NULL if before is None else block_in(region.arena, before)
    if anchor != NULL and anchor.parent != region.node:
        raise ValueError("the block is not in this region")
    return anchor
