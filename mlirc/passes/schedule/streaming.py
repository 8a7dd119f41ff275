"""The schedule of a kernel that reads each element about once: elementwise ops, reductions, windows, copies."""

from __future__ import annotations

from math import prod
from typing import Any

from mlirc.dialects import krnl
from mlirc.dialects.arith.operators import Index, all_of, compare, maximum, minimum, remainder, tiles
from mlirc.ir import Builder, Value
from mlirc.passes.schedule.blocking import even_block
from mlirc.passes.schedule.constants import constant_of, packed_global
from mlirc.passes.schedule.kernel import STREAMS, Access, Kernel, can_reassociate
from mlirc.passes.schedule.lanes import WIDEST_SHUFFLED_STRIDE
from mlirc.passes.schedule.transposing import MOST_COLUMNS

ENOUGH_TASKS = 32
VECTORS_A_TASK = 512
ROWS_SHARING_A_LOAD = 4
MOST_TAPS = 16
SHORT_BODY = 16
MOST_TILE_OPS = 640  # bounds the time to compile
LONG_ROW = 16  # in vectors

Moved = dict[int, tuple[Value, list[int]]]


def _moved_constants(b: Builder, kernel: Kernel, lane: int | None) -> Moved:
    """Those that the lanes would have to gather, with that loop last: by position, the new memref and its loops."""
    moved = {}
    for access in kernel.accesses:
        if lane is not None and access.strides[lane] not in (0, 1):
            if constant := constant_of(kernel, access):
                array, loops = constant
                last = loops.index(lane)
                others = [axis for axis in range(len(loops)) if axis != last]
                packed = packed_global(b, array, access.value.type.element, [], last, others, array.shape[last])
                moved[access.position] = packed, [loops[axis] for axis in (*others, last)]
    return moved


def _turned_along(kernel: Kernel, access: Access, lane: int) -> int | None:
    """For an input that the lanes would gather: a loop along which blocks of it can be loaded and transposed."""
    stride = access.strides[lane]
    if kernel.reductions or access.is_output or (stride is not None and 0 <= stride <= WIDEST_SHUFFLED_STRIDE):
        return None
    last = kernel.op.indexing_maps[access.position].results[-1].dims()
    rows = [dim for dim in last if access.strides[dim] == 1 and kernel.estimate(dim) >= 4]
    return rows[0] if rows and lane not in last and constant_of(kernel, access) is None else None


def _cost_per_element(kernel: Kernel, dim: int, lanes: int) -> float:
    cost: float = kernel.body_cost
    for access in kernel.accesses:
        stride = access.strides[dim]
        if _turned_along(kernel, access, dim) is not None:
            cost += lanes.bit_length()
        elif stride not in (0, 1) and constant_of(kernel, access) is None:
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
    """A long body is one chain of dependent ops. Several side by side hide its latency, at three registers each."""
    most = kernel.machine.vector_registers // 3 if kernel.body_cost > SHORT_BODY else 4
    most = min(most, MOST_TILE_OPS // kernel.body_cost)
    return max(min(most, tiles(kernel.estimate(dim), lanes)), 1)


def _sliding_window(kernel: Kernel, lane: int) -> tuple[int, int] | None:
    """The innermost parallel loop and short reduction whose sum is a subscript, as in a pool."""
    for access in kernel.accesses:
        for subscript in reversed(kernel.op.indexing_maps[access.position].results):
            places, taps = (sorted(subscript.dims() & {*each}) for each in (kernel.parallels, kernel.reductions))
            if len(places) == len(taps) == 1 and lane not in places and 1 < kernel.estimate(taps[0]) <= MOST_TAPS:
                return places[0], taps[0]
    return None


def _tile(kernel: Kernel, parallels: list[int], lane: int, lanes: int) -> dict[int, int]:
    """The iterations of each loop in the register tile."""
    room = max(MOST_TILE_OPS // kernel.body_cost, 1)
    if lane in kernel.reductions:
        rows = [dim for dim in parallels if kernel.extents[dim] != 1][-1:]
        if rows and any(rows[0] not in each.dims for each in kernel.accesses):
            return {rows[0]: ROWS_SHARING_A_LOAD, lane: 2 * lanes}
    elif (window := _sliding_window(kernel, lane)) and can_reassociate(kernel.op):
        # Neighbouring places share their loads, and all share those of the weights.
        (place, tap), taps = window, kernel.estimate(window[1])
        places = min(kernel.machine.vector_registers // 4, room // taps)
        if places > 1:
            vectors = 2 if kernel.estimate(lane) > lanes and 2 * places * taps <= room // 2 else 1
            return {place: even_block(kernel.extents[place], places), tap: taps, lane: vectors * lanes}
    turned = [dim for access in kernel.accesses if (dim := _turned_along(kernel, access, lane)) is not None]
    if turned and room >= 4:
        return {turned[0]: min(lanes, MOST_COLUMNS, 1 << room.bit_length() - 2), lane: lanes}
    return {lane: lanes * _vectors_per_tile(kernel, lane, lanes)}


def _sums_down_columns(kernel: Kernel, lane: int | None) -> bool:
    """Then a tile would take a little from each of many long rows, which no prefetcher follows."""
    if lane not in kernel.parallels or not kernel.reductions or krnl.After in kernel.sections:
        return False
    is_large = kernel.estimate(kernel.reductions[0]) > 2 * STREAMS and kernel.estimate(lane) > LONG_ROW * kernel.lanes
    return is_large and any({lane, kernel.reductions[0]} <= each.dims for each in kernel.accesses)


def schedule_streaming(b: Builder, kernel: Kernel) -> None:
    lane = _vector_dim(kernel, kernel.lanes)
    moved = _moved_constants(b, kernel, lane)
    if not _sums_down_columns(kernel, lane):
        _schedule_part(b, kernel, lane, moved, {})
        return
    depth = kernel.reductions[0]
    with krnl.Nest(b, 1).iterate([maximum(tiles(kernel.extents[depth], STREAMS), 1)]) as (block,):
        whole, start = kernel.extents[depth], block * STREAMS
        kernel.extents[depth] = STREAMS if remainder(whole, STREAMS) == 0 else minimum(whole - start, STREAMS)
        _schedule_part(b, kernel, lane, moved, {depth: start})


def _schedule_part(b: Builder, kernel: Kernel, lane: int | None, moved: Moved, starts: dict[int, Value]) -> None:
    lanes, is_first = kernel.lanes, all_of(*(compare(start, "==", 0) for start in starts.values()))
    nest = krnl.Nest(b, len(kernel.extents))
    parallels = list(kernel.parallels)
    if lane in parallels:
        parallels = [dim for dim in parallels if dim != lane] + [lane]
    reductions = sorted(kernel.reductions, key=lambda dim: dim == lane)
    if not kernel.is_independent:
        parallels, reductions = [], list(range(len(kernel.extents)))

    tile = {} if lane is None else _tile(kernel, parallels, lane, lanes)
    handles = dict(enumerate(nest.loops))
    shared = _share_among_threads(kernel, nest, handles, parallels, tile, lanes if tile else 1)
    innermost = []
    for dim, size in tile.items():
        handles[dim], inner = nest.block(handles[dim], size)
        nest.vectorize(inner, lanes) if dim == lane else nest.unroll(inner)
        innermost.append(inner)
    order = shared + [handles[dim] for dim in parallels + reductions if dim in handles] + innermost
    with nest.iterate(kernel.extents, order) as offsets:
        indices = [offset + starts.get(dim, 0) for dim, offset in enumerate(offsets)]
        places: Any = {n: (value, [0, *(indices[dim] for dim in dims)]) for n, (value, dims) in moved.items()}
        kernel.emit(b, indices, places, is_first)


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
        if size == 1 and dim not in tile:
            shared.append(handles.pop(dim))
        else:
            outer, handles[dim] = nest.block(handles[dim], size)
            shared.append(outer)
    nest.parallel(shared, grain)
    return shared
