"""Questions about the shape of the IR, and the changes that must ask them first."""

from libc.stdint cimport uint32_t

from mlirc.ir.schema cimport ALLOCATES, PURE, PURE_ON_TENSORS, READS_ONLY, RECURSIVE_EFFECTS, TERMINATOR
from mlirc.ir.storage cimport (
    MAX_NESTING, Use, ValueData, is_unused, next_in_preorder, parent_op, regions_of, results_of, traits_of,
)


cdef bint is_ancestor(OpData* outer, OpData* inner) noexcept:
    while inner != NULL and inner != outer:
        inner = parent_op(inner)
    return inner != NULL


cdef bint contains_block(OpData* outer, BlockData* block) noexcept:
    return block != NULL and block.parent != NULL and is_ancestor(outer, block.parent.parent)


cdef void mark_inside(OpData* root, uint32_t mark) noexcept:
    cdef OpData* op = root
    while op != NULL:
        op.mark = mark
        op = next_in_preorder(op, root)


cdef bint escapes(ValueData* value, uint32_t inside) noexcept:
    cdef Use* use = value.uses
    while use != NULL and use.user.mark == inside:
        use = use.next
    return use != NULL


cdef bint block_header_escapes(BlockData* block, uint32_t inside) noexcept:
    cdef Py_ssize_t i
    for i in range(block.argument_count):
        if escapes(block.arguments[i], inside):
            return True
    return escapes(&block.label, inside)


cdef bint anything_escapes(OpData* root, uint32_t inside) noexcept:
    cdef Py_ssize_t i
    cdef OpData* op = root
    cdef BlockData* block
    while op != NULL:
        for i in range(op.result_count):
            if escapes(results_of(op) + i, inside):
                return True
        for i in range(op.region_count):
            block = regions_of(op)[i].first
            while block != NULL:
                if block_header_escapes(block, inside):
                    return True
                block = block.next
        op = next_in_preorder(op, root)
    return False


cdef bint has_outside_users(Arena arena, OpData* root) noexcept:
    if not root.region_count:
        return not is_unused(root)
    arena.last_mark += 1
    mark_inside(root, arena.last_mark)
    return anything_escapes(root, arena.last_mark)


cdef int move_ops(Arena arena, OpData* first, OpData* stop, BlockData* block, OpData* before) except -1:
    """Move the ops from `first` up to `stop` to just before `before`, or to the end of `block`."""
    cdef OpData* op
    if block == NULL:
        raise ValueError("the destination is in no block")
    while first != stop:
        op = first
        first = op.next
        if op.region_count and contains_block(op, block):
            raise ValueError("an op cannot move into itself")
        arena.unlink_op(op)
        arena.link_op(op, block, before)
    return 0


cdef int remove_argument(Arena arena, BlockData* block, Py_ssize_t index) except -1:
    cdef Py_ssize_t i
    if not 0 <= index < block.argument_count:
        raise IndexError(f"the block has no argument {index}")
    if block.arguments[index].uses != NULL:
        raise ValueError("a block argument cannot be erased while it is in use")
    arena.free_argument(block.arguments[index])
    block.argument_count -= 1
    for i in range(index, block.argument_count):
        block.arguments[i] = block.arguments[i + 1]
        block.arguments[i].index = ~i
    return 0


cdef int erase_block(Arena arena, BlockData* block) except -1:
    if not erase_blocks(arena, [<size_t>block]):
        raise ValueError("a block cannot be erased while it or something that it defines is in use")
    return 0


cdef bint erase_blocks(Arena arena, list addresses) except -1:
    """All of them, or none if one is used from elsewhere."""
    cdef OpData* op
    arena.last_mark += 1
    for address in addresses:
        op = (<BlockData*><size_t>address).first
        while op != NULL:
            mark_inside(op, arena.last_mark)
            op = op.next
    for address in addresses:
        op = (<BlockData*><size_t>address).first
        while op != NULL and not anything_escapes(op, arena.last_mark):
            op = op.next
        if op != NULL or block_header_escapes(<BlockData*><size_t>address, arena.last_mark):
            return False
    for address in addresses:
        op = (<BlockData*><size_t>address).first
        while op != NULL:
            arena.drop_references(op)
            op = op.next
    for address in addresses:
        arena.unlink_block(<BlockData*><size_t>address)
        arena.free_block(<BlockData*><size_t>address)
    return True


cdef OpData* nested_too_deeply(OpData* root) noexcept:
    """An op that a recursive walk from `root` could not reach safely, or NULL."""
    cdef OpData* op = root
    cdef OpData* following
    cdef int depth = 0
    while depth <= MAX_NESTING:
        following = next_in_preorder(op, root)
        if following == NULL:
            return NULL
        if following != op.next:
            depth += 1
            while op != parent_op(following):
                op = parent_op(op)
                depth -= 1
        op = following
    return op


cdef int effects_of(OpData* root) except -1:
    """The strongest of the `Effects` that running `root` may have."""
    cdef OpData* op = root
    cdef int strongest = NO_EFFECT
    cdef unsigned traits
    if traits_of(root) & PURE and not root.region_count:
        return NO_EFFECT
    while op != NULL:
        traits = traits_of(op)
        if traits & PURE_ON_TENSORS and not has_memory_operand(op):
            pass
        elif traits & READS_ONLY:
            strongest = max(strongest, <int>READ_EFFECT)
        elif traits & ALLOCATES:
            strongest = ALLOCATION_EFFECT
        elif not traits & (PURE | RECURSIVE_EFFECTS):
            return ANY_EFFECT
        op = next_in_preorder(op, root)
    return strongest


cdef bint has_memory_operand(OpData* op) except -1:
    cdef Py_ssize_t i
    for i in range(op.operand_count):
        if (<object>op.operands[i].value.type).is_memory:
            return True
    return False


cdef bint is_dead(OpData* op) except -1:
    return is_unused(op) and not traits_of(op) & TERMINATOR and effects_of(op) != ANY_EFFECT
