"""The schedule of a kernel that reads each element about once: elementwise ops, reductions, windows, copies."""

from __future__ import annotations

from math import prod

from mlirc.dialects import krnl
from mlirc.dialects.arith.operators import Index, minimum, tiles
from mlirc.ir import Builder, Value
from mlirc.passes.loops.linalg_to_loops import emit_point
from mlirc.passes.schedule.kernel import Kernel
from mlirc.passes.schedule.lanes import WIDEST_SHUFFLED_STRIDE

ENOUGH_TASKS = 32
VECTORS_A_TASK = 512
ROWS_SHARING_A_LOAD = 4
SHORT_BODY = 16
MOST_TILE_OPS = 512  # bounds the time to compile


def _cost_per_element(kernel: Kernel, dim: int, lanes: int) -> float:
    cost: float = kernel.body_cost
    for access in kernel.accesses:
        stride = access.strides[dim]
        if stride not in (0, 1):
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
    candidates = kernel.parallels + kernel.reductions * kernel.can_reassociate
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
        emit_point(b, kernel.op, indices)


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
