"""Finds the ops that start and finish a reduction's output, so that they can run while it is in registers."""

from __future__ import annotations

from math import prod
from typing import Any

from mlirc.dialects import func, linalg, memref
from mlirc.dialects.memref import buffer_of
from mlirc.ir import Op, Value
from mlirc.ir.access import is_pure
from mlirc.ir.types import MemRefType, byte_size
from mlirc.passes.schedule.kernel import has_unknown_row_stride, is_vectorizable, loop_strides

MOST_DEPTH_BYTES = 6400  # a longer product is cut into blocks, and what follows costs little beside it
MOST_FINISHING_OPS = 64
MOST_OPS_BETWEEN = 64


def _buffers(values: Any) -> set[Value]:
    return {buffer_of(value) for value in values if value.type.is_memory}


def _is_own_memory(buffer: Value) -> bool:
    """Whether no other buffer can be the same memory as a fresh allocation."""
    return isinstance(buffer.op, memref.Alloc | memref.GetGlobal) or (
        buffer.op is None and isinstance(buffer.block.parent, func.Func) and buffer.block is buffer.block.region.entry
    )


def is_simple(op: Any) -> bool:
    """One output, which has its own memory, and nothing in the body that touches any."""
    if not isinstance(op, linalg.Structured) or len(op.outputs) != 1 or not isinstance(op.outputs[0].type, MemRefType):
        return False
    if not (isinstance(buffer_of(op.outputs[0]).op, memref.Alloc) and all(map(_is_own_memory, _buffers(op.operands)))):
        return False
    is_plain = is_vectorizable(op) and not any(map(has_unknown_row_stride, op.operands))
    return is_plain and all(is_pure(inner) and not isinstance(inner, linalg.Index) for inner in op.walk())


def _is_pointwise(op: Any) -> bool:
    return is_simple(op) and "reduction" not in op.iterator_types and op.indexing_maps[-1].is_permutation


def can_have_neighbours(op: linalg.Structured) -> bool:
    if not is_simple(op) or buffer_of(op.outputs[0]) in _buffers(op.inputs):
        return False
    kinds, loops = op.iterator_types, op.indexing_maps[-1].projection
    if loops is None or {loop for loop, kind in enumerate(kinds) if kind == "parallel"} != set(loops):
        return False
    return "reduction" in kinds and op.body.entry.arguments[-1].is_used


def _is_summed_in_one_go(op: linalg.Structured) -> bool:
    """A long product is cut into blocks."""
    sizes = zip(op.static_ranges(), op.iterator_types, strict=True)
    depths: Any = [size for size, kind in sizes if kind == "reduction"]
    is_short = None not in depths and 0 < prod(depths) * byte_size(op.outputs[0].type.element) <= MOST_DEPTH_BYTES
    return is_short or sum(each.is_used for each in op.body.entry.arguments[:-1]) < 2


def _touches_no_data(op: Op) -> bool:
    return is_pure(op) or isinstance(op, memref.Alloc)


def bring_initializer(op: linalg.Structured) -> linalg.Structured | None:
    """The op that sets all of the output, moved to just before `op`."""
    earlier: Any = op.previous
    for _ in range(MOST_OPS_BETWEEN):
        if earlier is None or not _touches_no_data(earlier):
            break
        earlier = earlier.previous
    output = op.outputs[0]
    if not _is_pointwise(earlier) or earlier.outputs[0] is not output or buffer_of(output) in _buffers(earlier.inputs):
        return None
    if earlier.body.entry.arguments[-1].is_used:
        return None
    earlier.move_before(op)
    return earlier


def _transposes(op: linalg.Structured, source: Value) -> bool:
    """Whether the rows of `source` are columns of another operand, which a tile would have to gather or scatter."""
    loops = op.indexing_maps[op.operands.index(source)].projection
    rows = [loop for loop, size in zip(loops, source.type.shape, strict=True) if size != 1][-1:]
    arrays = [pair for pair in zip(op.operand_types, op.indexing_maps, strict=True) if pair[0].is_memory]
    return any(loop_strides(*each)[loop] not in (0, 1) for each in arrays for loop in rows)


def bring_finisher(op: linalg.Structured) -> linalg.Structured | None:
    """The next op to use the output, if it reads each element once. `op` moves to just before it."""
    if not _is_summed_in_one_go(op):
        return None
    output, fresh, releases = op.outputs[0], set(), []
    later: Any = op.next
    for _ in range(MOST_OPS_BETWEEN):
        if later is None or (not is_pure(later) and buffer_of(output) in _buffers(later.operands)):
            break
        if isinstance(later, memref.Alloc):
            fresh.add(later.result)
        elif isinstance(later, memref.Dealloc):
            releases.append(later)
        elif not (is_pure(later) or (is_simple(later) and buffer_of(later.outputs[0]) in fresh)):
            return None
        later = later.next
    if not _is_pointwise(later) or len(later.body.entry.ops) > MOST_FINISHING_OPS:
        return None
    pairs = zip(later.operands, later.indexing_maps, strict=True)
    uses = {(value, map) for value, map in pairs if value.type.is_memory and buffer_of(value) is buffer_of(output)}
    if len(uses) != 1 or not all(value is output and map.is_permutation for value, map in uses):
        return None
    if buffer_of(later.outputs[0]) in _buffers(op.inputs) or _transposes(later, output):
        return None
    op.move_before(later)
    for release in releases:
        release.move_after(later)
    return later


def is_private_to(buffer: Value, ops: list[Any]) -> bool:
    """Whether it is allocated for `ops` each time that they run, and nothing else touches its elements."""
    is_fresh = isinstance(buffer.op, memref.Alloc) and buffer.block is ops[-1].block
    return is_fresh and all(user in ops or isinstance(user, memref.Dealloc | memref.Dim) for user in buffer.users)
