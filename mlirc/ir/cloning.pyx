"""Deep copies of ops, within an arena or into a new one."""

from libc.stdint cimport uint32_t

from mlirc.ir.handles cimport block_in, check_nesting, value_handle, value_in
from mlirc.ir.interned cimport Interned
from mlirc.ir.schema cimport OpInfo
from mlirc.ir.storage cimport (
    BlockData, RegionData, ValueData, attach_region, attributes_of, keep, link_use, next_in_preorder,
    regions_of, results_of, successor, successors_of,
)


cdef OpData* clone_op(Arena arena, OpData* root, dict mapping, Arena origin=None) except NULL:
    """A detached copy. Operands are linked in a second pass, as a use may come before its definition."""
    cdef Py_ssize_t i
    origin = arena if origin is None else origin
    origin.last_mark += 1
    cdef uint32_t inside = origin.last_mark
    if root.region_count:
        check_nesting(origin, root)
    cdef OpData* copy = copy_structure(arena, root, inside)
    cdef OpData* op = root
    cdef OpData* twin = copy
    try:
        while op != NULL:
            for i in range(op.operand_count):
                link_use(twin.operands + i, copied_value(arena, op.operands[i].value, inside, mapping))
            for i in range(op.successor_count):
                link_use(successors_of(twin) + i, copied_label(arena, successor(op, i), inside, mapping))
            op = next_in_preorder(op, root)
            twin = next_in_preorder(twin, copy)
    except BaseException:
        arena.erase_op(copy)
        raise
    if mapping is not None:
        for i in range(root.result_count):
            mapping[value_handle(arena, results_of(root) + i)] = value_handle(arena, results_of(copy) + i)
    return copy


cdef ValueData* copied_value(Arena arena, ValueData* value, uint32_t inside, dict mapping) except NULL:
    if value.owner != NULL:
        if ((<OpData*>value.owner).mark if value.index >= 0 else (<BlockData*>value.owner).mark) == inside:
            return <ValueData*>value.scratch
    if mapping is None:
        raise ValueError("the op uses a value from outside")
    mapped = mapping.get(<object>value.handle) if value.handle != NULL else None
    return value if mapped is None else value_in(arena, mapped)


cdef ValueData* copied_label(Arena arena, BlockData* block, uint32_t inside, dict mapping) except NULL:
    if block.mark == inside:
        return <ValueData*>block.label.scratch
    if mapping is None:
        raise ValueError("the op branches to a block outside")
    mapped = mapping.get(<object>block.handle) if block.handle != NULL else None
    return &block.label if mapped is None else &block_in(arena, mapped).label


cdef OpData* copy_structure(Arena arena, OpData* op, uint32_t inside) except NULL:
    cdef Py_ssize_t i
    cdef OpData* copy = arena.new_op(
        <OpInfo>op.info, op.operand_count, op.result_count, op.region_count, op.successor_count
    )
    cdef BlockData* block
    op.mark = inside
    copy.location = op.location
    if op.discardable != NULL:
        copy.discardable = keep(arena, <Interned>op.discardable)
    for i in range(op.attribute_count):
        if attributes_of(op)[i] != NULL:
            attributes_of(copy)[i] = keep(arena, <Interned>attributes_of(op)[i])
    for i in range(op.result_count):
        results_of(copy)[i].type = keep(arena, <Interned>results_of(op)[i].type)
        results_of(op)[i].scratch = <size_t>(results_of(copy) + i)
    for i in range(op.region_count):
        attach_region(copy, i, arena.new_region())
        block = regions_of(op)[i].first
        while block != NULL:
            copy_block(arena, block, regions_of(copy)[i], inside)
            block = block.next
    return copy


cdef int copy_block(Arena arena, BlockData* block, RegionData* region, uint32_t inside) except -1:
    cdef Py_ssize_t i
    cdef BlockData* copy = arena.new_block()
    cdef ValueData* argument
    cdef OpData* op = block.first
    arena.link_block(copy, region, NULL)
    block.mark = inside
    block.label.scratch = <size_t>&copy.label
    for i in range(block.argument_count):
        argument = arena.new_argument(copy, <Interned>block.arguments[i].type)
        argument.location = block.arguments[i].location
        block.arguments[i].scratch = <size_t>argument
    while op != NULL:
        arena.link_op(copy_structure(arena, op, inside), copy, NULL)
        op = op.next
    return 0
