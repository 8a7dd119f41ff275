"""The schedule of a kernel that reads each element about once: elementwise ops, reductions, windows, copies."""

from __future__ import annotations

from math import prod
from typing import Any

from mlirc.dialects import krnl
from mlirc.dialects.arith.operators import Index, minimum, tiles
from mlirc.ir import Builder, Value
from mlirc.passes.schedule.constants import constant_array, packed_global
from mlirc.passes.schedule.kernel import Access, Kernel, can_reassociate
from mlirc.passes.schedule.lanes import WIDEST_SHUFFLED_STRIDE

ENOUGH_TASKS = 32
VECTORS_A_TASK = 512
ROWS_SHARING_A_LOAD = 4
SHORT_BODY = 16
MOST_TILE_OPS = 512  # bounds the time to compile


def _movable_constant(kernel: Kernel, access: Access) -> Any:
    """The elements of an input that can be laid out anew while compiling, or None."""
    is_plain = not access.is_output and kernel.op.indexing_maps[access.position].projection is not None
    return constant_array(access.value) if is_plain else None


def _moved_constants(b: Builder, kernel: Kernel, lane: int | None) -> dict[int, tuple[Value, list[int]]]:
    """Those that the lanes would have to gather, with that loop last: by position, the new memref and its loops."""
    moved = {}
    for access in kernel.accesses:
        if lane is not None and access.strides[lane] not in (0, 1):
            if (array := _movable_constant(kernel, access)) is not None and array.size:
                loops = kernel.op.indexing_maps[access.position].projection
                last = loops.index(lane)
                others = [axis for axis in range(len(loops)) if axis != last]
                packed = packed_global(b, array, access.value.type.element, [], last, others, array.shape[last])
                moved[access.position] = packed, [loops[axis] for axis in (*others, last)]
    return moved


def _cost_per_element(kernel: Kernel, dim: int, lanes: int) -> float:
    cost: float = kernel.body_cost
    for access in kernel.accesses:
        stride = access.strides[dim]
        if stride not in (0, 1) and _movable_constant(kernel, access) is None:
            is_shuffled = not access.is_output and stride and 0 < stride <= WIDEST_SHUFFLED_STRIDE
            cost += 2 * stride if is_shuffled and stride else 2 * lanes
    extent = max(kernel.estimate(dim), 1)
    if dim not in kernel.reductions:
        return cost * tiles(extent, lanes) / extent
    across_lanes = 4 * lanes.bit_length() / max(prod(map(kernel.estimate, kernel.reductions)), 1)
    return cost * tiles(extent, lanes) / extent + across_lanes


def _vector_dim(kernel: Kernel, lanes: int) -> int | None:
    if lanes == 1 or (kernel.reductions and kernel.reads_its_output_elsewhere):
        return None
    candidates = kernel.parallels + kernel.reductions * can_reassociate(kernel.op)
    costs = {dim: _cost_per_element(kernel, dim, lanes) for dim in reversed(candidates)}
    best = min(costs, key=costs.__getitem__, default=None)
    return best if best is not None and costs[best] < kernel.body_cost else None


def _vectors_per_tile(kernel: Kernel, dim: int, lanes: int) -> int:
    """A long body is one chain of dependent ops. Several side by side hide its latency, at four registers each."""
    most = kernel.machine.vector_registers // 4 if kernel.body_cost > SHORT_BODY else 4
    most = min(most, MOST_TILE_OPS // kernel.body_cost)
    return max(min(most, tiles(kernel.estimate(dim), lanes)), 1)


def schedule_streaming(b: Builder, kernel: Kernel) -> None:
    lanes = kernel.lanes
    lane = _vector_dim(kernel, lanes)
    moved = _moved_constants(b, kernel, lane)
    nest = krnl.Nest(b, len(kernel.extents))
    parallels = list(kernel.parallels)
    if lane in parallels:
        parallels = [dim for dim in parallels if dim != lane] + [lane]
    reductions = sorted(kernel.reductions, key=lambda dim: dim == lane)
    if not kernel.is_independent:
        parallels, reductions = [], list(range(len(kernel.extents)))

    tile: dict[int, int] = {}
    if lane is not None:
        rows = [dim for dim in parallels if kernel.extents[dim] != 1][-1:]
        if lane in reductions and rows and any(rows[0] not in each.dims for each in kernel.accesses):
            tile = {rows[0]: ROWS_SHARING_A_LOAD, lane: 2 * lanes}
        else:
            tile = {lane: lanes * _vectors_per_tile(kernel, lane, lanes)}

    handles = dict(enumerate(nest.loops))
    shared = _share_among_threads(kernel, nest, handles, parallels, tile, lanes if tile else 1)
    innermost = []
    for dim, size in tile.items():
        handles[dim], inner = nest.block(handles[dim], size)
        nest.vectorize(inner, lanes) if dim == lane else nest.unroll(inner)
        innermost.append(inner)
    order = shared + [handles[dim] for dim in parallels + reductions if dim in handles] + innermost
    with nest.iterate(kernel.extents, order) as indices:
        kernel.emit(
            b, indices, {n: (value, [0, *(indices[dim] for dim in dims)]) for n, (value, dims) in moved.items()}
        )


def _share_among_threads(
    kernel: Kernel, nest: krnl.Nest, handles: dict[int, Value], parallels: list[int], tile: dict[int, int], lanes: int
) -> list[Value]:
    """The loops that make up the tasks. What is left of each dimension stays in `handles`."""
    blocks: dict[int, int] = {}
    for dim in parallels:
        is_last = dim == parallels[-1] and not kernel.reductions
        blocks[dim] = tile.get(dim, 1) * (tiles(VECTORS_A_TASK * lanes, tile.get(dim, 1)) if is_last else 1)
        counts = [tiles(kernel.extents[each], size) for each, size in blocks.items()]
        if prod(count for count in counts if isinstance(count, int)) >= ENOUGH_TASKS:
            break
    if not (blocks and kernel.wants_threads):
        return []
    elements: Index = kernel.size([dim for dim in handles if dim not in blocks])
    for dim, size in blocks.items():
        elements *= minimum(kernel.extents[dim], size) if size > 1 else 1
    grain = kernel.grain(prod(counts), tiles(elements, lanes) * kernel.body_cost)
    if grain is None:
        return []
    shared = []
    for dim, size in blocks.items():
        if size == 1:
            shared.append(handles.pop(dim))
        else:
            outer, handles[dim] = nest.block(handles[dim], size)
            shared.append(outer)
    nest.parallel(shared, grain)
    return shared
