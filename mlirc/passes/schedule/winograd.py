"""The schedule of a convolution with a constant filter, by Winograd's method, where that is faster.

The output is cut into *tiles*. A block of tiles has its windows transformed; then, for each panel of filters, there
is one matrix product for each *point* of the transform, and those are transformed back into the output.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product
from math import prod
from typing import Any, NamedTuple

from mlirc.dialects import arith, krnl, memref, scf
from mlirc.dialects.arith.operators import Index, as_value, compare, minimum, quotient, remainder, tiles
from mlirc.ir import Builder, Value
from mlirc.ir.types import byte_size, f32, f64
from mlirc.passes.schedule.blocking import even_block, register_tile
from mlirc.passes.schedule.constants import aligned_zeros, constant_of, define_global, look_ahead
from mlirc.passes.schedule.kernel import Access, Kernel, product_of
from mlirc.passes.tensor.toom_cook import POINTS, Matrix, transforms

MOST_POINTS = 64
# Costs are in vector multiply-adds.
TRANSFORM_COST = 8  # of one vector at one point
STREAMING_COST = 14  # of one vector of the filter, which comes from memory
LEAST_GAIN = 1.2
LEAST_TILES_A_BLOCK, MOST_TILES_A_BLOCK = 24, 64
ENOUGH_TASKS = 4

_CONTRACT = ("contract",)
Grid = dict[tuple[int, ...], Any]


class Window(NamedTuple):
    place: int
    tap: int
    """Two loops whose sum is a subscript of the image."""
    taps: int


def _windows(kernel: Kernel, image: Access) -> list[Window] | None:
    """None if a subscript is neither a loop nor such a sum."""
    windows, results = [], kernel.op.indexing_maps[image.position].results
    moving = [{loop for loop in each.dims() if kernel.extents[loop] != 1} for each in results]
    for result, loops in zip(results, moving, strict=True):
        linear = result.strides(len(kernel.extents))
        if linear is None or linear[1] != 0 or any(linear[0][loop] != 1 for loop in loops):
            return None
        if len(loops) > 1:
            place, tap, *others = sorted(loops, key=kernel.reductions.__contains__)
            taps = kernel.extents[tap]
            if others or place in kernel.reductions or tap in kernel.parallels or not isinstance(taps, int):
                return None
            windows.append(Window(place, tap, taps))
    return windows if sum(map(len, moving)) == len(set().union(*moving)) else None


def _best_tile(
    kernel: Kernel, windows: list[Window], batch: int, channels: int, filters: int
) -> tuple[int, ...] | None:
    """The outputs of a tile along each window; None if the plain convolution is about as fast."""
    lanes, places = kernel.lanes, [kernel.estimate(each.place) for each in windows]
    products = channels * tiles(filters, lanes)

    def cost(sizes: Sequence[int]) -> float:
        points = prod(size + each.taps - 1 for size, each in zip(sizes, windows, strict=True))
        count = batch * prod(map(tiles, places, sizes))
        transformed = TRANSFORM_COST * count * (tiles(channels, lanes) + tiles(filters, lanes))
        return points * (products * max(count, STREAMING_COST) + transformed) if points <= MOST_POINTS else float("inf")

    plain = prod(each.taps for each in windows) * products * max(batch * prod(places), STREAMING_COST)
    best = min(product(*(range(1, len(POINTS) + 3 - each.taps) for each in windows)), key=cost, default=None)
    return best if best and LEAST_GAIN * cost(best) < plain else None


def as_winograd(b: Builder, kernel: Kernel) -> Winograd | None:
    factors = product_of(kernel)
    if not factors or kernel.lanes == 1 or 0 in kernel.extents or kernel.reads_its_output_elsewhere:
        return None
    (output,), varying = kernel.outputs, {dim for dim, extent in enumerate(kernel.extents) if extent != 1}
    column = next((dim for dim in kernel.parallels if dim in varying and output.strides[dim] == 1), None)
    image, weights = sorted(factors, key=lambda each: column in each.dims)
    constant, windows = constant_of(kernel, weights), _windows(kernel, image)
    reductions = varying.intersection(kernel.reductions)
    if (
        column is None
        or column in image.dims
        or not (constant and windows)
        or {column, *reductions} != varying & weights.dims
    ):
        return None
    channels = reductions - {each.tap for each in windows}
    if output.value.type.element not in (f32, f64) or len(channels) != 1 or image.strides[min(channels)] != 1:
        return None
    rows = [dim for dim in kernel.parallels if dim != column]
    batch = prod(each for dim in set(rows) - {w.place for w in windows} if isinstance(each := kernel.extents[dim], int))
    sizes = _best_tile(kernel, windows, batch, kernel.estimate(min(channels)), kernel.estimate(column))
    if sizes is None:
        return None
    array, axes = constant
    order = [axes.index(dim) for dim in (*(each.tap for each in windows), *channels, column)]
    array = array.transpose([*set(range(array.ndim)) - set(order), *order])
    taps = array.reshape(array.shape[-len(order) :]).view(f"f{array.itemsize}")
    return Winograd(b, kernel, image, dict(zip(windows, sizes, strict=True)), min(channels), column, taps)


def _transformed(grid: Grid, matrices: Sequence[Matrix], add_multiple: Callable[[Any, float, Any], Any]) -> Grid:
    """Multiplies each axis by its matrix. `add_multiple(total, factor, x)` gets None as the first total."""
    for axis, matrix in enumerate(matrices):
        old, grid = grid, {}
        for at in (each for each in old if each[axis] == 0):
            for number, row in enumerate(matrix):
                total = None
                for position in sorted((n for n, factor in enumerate(row) if factor), key=lambda n: row[n] != 1):
                    total = add_multiple(total, float(row[position]), old[*at[:axis], position, *at[axis + 1 :]])
                grid[*at[:axis], number, *at[axis + 1 :]] = total
    return dict(sorted(grid.items()))


def _add_multiple_of_array(total: Any, factor: float, array: Any) -> Any:
    term = array if factor == 1 else array * factor
    return term if total is None else total + term


class Winograd:
    def __init__(
        self,
        b: Builder,
        kernel: Kernel,
        image: Access,
        windows: dict[Window, int],
        channel: int,
        column: int,
        taps: Any,
    ) -> None:
        self.b = b
        self.kernel = kernel
        self.image = image
        self.windows = windows
        self.channel, self.column = channel, column
        self.channels, self.filters = taps.shape[-2:]
        self.element = image.value.type.element
        self.matrices = [transforms(size, window.taps) for window, size in windows.items()]
        self.points = list(product(*(range(len(each.input)) for each in self.matrices)))
        self.steps = {dim: 1 for dim in kernel.parallels if dim != column}
        self.steps |= {window.place: size for window, size in windows.items()}
        self.counts = {dim: tiles(kernel.extents[dim], step) for dim, step in self.steps.items()}
        self.count: Index = prod(self.counts.values())
        fitting = kernel.machine.l2_bytes // 2 // (len(self.points) * self.channels * byte_size(self.element))
        is_reread = len(self.points) * self.channels * self.filters * byte_size(self.element) > kernel.machine.l2_bytes
        most = min(max(fitting, LEAST_TILES_A_BLOCK), MOST_TILES_A_BLOCK) if is_reread else LEAST_TILES_A_BLOCK
        self.block = even_block(self.count, most + most // 4)
        if isinstance(self.count, int) and self.count > self.block:  # an even number is shared out better
            self.block = tiles(self.count, 2 * tiles(self.count, 2 * self.block))
        self.height, self.width = register_tile(kernel, self.block, self.filters)
        self.weights = self._transformed_filter(taps)

    def _transformed_filter(self, taps: Any) -> Value:
        """Indexed by the panel, the point, the channel and the filter in the panel."""
        starts = range(0, self.filters, self.width)
        packed = aligned_zeros((len(starts), len(self.points), self.channels, self.width), taps.dtype)
        for panel, start in zip(packed, starts, strict=True):
            part = taps[..., start : start + self.width].copy()
            grid = {at: part[at] for at in product(*map(range, part.shape[:-2]))}
            grid = _transformed(grid, [each.filter for each in self.matrices], _add_multiple_of_array)
            for place, array in zip(panel, grid.values(), strict=True):
                place[:, : array.shape[1]] = array
        return define_global(self.b, packed, self.element)

    def _add_multiple(self, total: Value | None, factor: float, value: Value) -> Value:
        if total and factor == -1:
            return total - value
        term = value if factor == 1 else self.b(arith.MulF, value, factor, fastmath=_CONTRACT)
        return self.b(arith.AddF, total, term, fastmath=_CONTRACT) if total else term

    def _shared(self, count: Index, cost_of_each: int, is_wanted: bool) -> Any:
        nest = krnl.Nest(self.b, 1)
        if is_wanted and (grain := self.kernel.grain(count, cost_of_each)) is not None:
            nest.parallel(nest.loops, grain)
        return nest.iterate([count], nest.loops)

    def _across(self, extent: int) -> Any:
        nest = krnl.Nest(self.b, 1)
        order = nest.block(nest.loops[0], self.kernel.lanes)
        nest.vectorize(order[1], self.kernel.lanes)
        return nest.iterate([extent], order)

    def _scratch(self, columns: int) -> Value:
        """By point, tile and column. The spare vector keeps the points from falling into one set of the cache."""
        lanes = self.kernel.lanes
        return memref.alloc(self.b, [len(self.points), self.block, (tiles(columns, lanes) | 1) * lanes], self.element)

    def build(self) -> None:
        b, lanes, points = self.b, self.kernel.lanes, len(self.points)
        blocks, panels = tiles(self.count, self.block), tiles(self.filters, self.width)
        panel_cost = points * self.block * self.channels * self.width // lanes
        shares_blocks = not isinstance(blocks, int) or blocks >= min(panels, ENOUGH_TASKS)
        with self._shared(blocks, panels * panel_cost, shares_blocks) as (number,):
            first, windows = number * self.block, self._scratch(self.channels)
            tile_cost = TRANSFORM_COST * points * tiles(self.channels, lanes)
            with self._shared(self.block, tile_cost, not shares_blocks) as (tile,):
                self._transform_window(self._origin(minimum(first + tile, self.count - 1)), windows, tile)
            with self._shared(panels, panel_cost, not shares_blocks) as (panel,):
                whole, rest = divmod(self.filters, self.width)
                scf.choose(
                    b,
                    compare(panel, "<", whole) if whole and rest else not rest,
                    lambda: self._panel(windows, first, panel, self.width),
                    lambda: self._panel(windows, first, panel, rest),
                )
            b.op(memref.Dealloc, windows)

    def _panel(self, windows: Value, first: Index, panel: Value, columns: int) -> tuple[()]:
        products = self._scratch(self.width)
        self._multiply(windows, panel, columns, products)
        with krnl.Nest(self.b, 1).iterate([minimum(self.count - first, self.block)]) as (tile,):
            self._transform_back(products, tile, self._origin(first + tile), panel * self.width, columns)
        self.b.op(memref.Dealloc, products)
        return ()

    def _origin(self, tile: Index) -> dict[int, Index]:
        """Where each loop is at the tile's first output."""
        origin: dict[int, Index] = dict.fromkeys(range(len(self.kernel.extents)), 0)
        for dim, count in reversed(self.counts.items()):
            if count != 1:
                origin[dim], tile = remainder(tile, count) * self.steps[dim], quotient(tile, count)
        return origin

    def _places(self, origin: dict[int, Index], is_input: bool) -> Grid:
        """The loops' indices at each place of a tile. Those that overhang the edge repeat the last that does not."""
        lines = []
        for window, size in self.windows.items():
            extent, more = self.kernel.extents[window.place], (window.taps - 1) * is_input
            inside = more + ((extent - 1) % size + 1 if isinstance(extent, int) else 1)
            line = [origin[window.place] + offset for offset in range(size + more)]
            lines.append([*line[:inside], *(minimum(each, extent + (more - 1)) for each in line[inside:])])
        return {
            at: origin | {window.place: line[n] for window, line, n in zip(self.windows, lines, at, strict=True)}
            for at in product(*(range(len(line)) for line in lines))
        }

    def _transform_window(self, origin: dict[int, Index], windows: Value, tile: Value) -> None:
        b, places, map = self.b, self._places(origin, True), self.kernel.op.indexing_maps[self.image.position]
        with self._across(self.channels) as (channel,):
            grid = {
                at: b(memref.Load, self.image.value, map.evaluate([*(indices | {self.channel: channel}).values()]))
                for at, indices in places.items()
            }
            grid = _transformed(grid, [each.input for each in self.matrices], self._add_multiple)
            for point, value in enumerate(grid.values()):
                b.op(memref.Store, value, windows, [point, tile, channel])

    def _multiply(self, windows: Value, panel: Value, columns: int, products: Value) -> None:
        fetch = look_ahead(self.b, self.kernel, self.weights, self.block, self.height, self.channels)
        b, nest = self.b, krnl.Nest(self.b, 4)
        points, rows, depths, all_columns = nest.loops
        (rows, unrolled), (across, within) = nest.block(rows, self.height), nest.block(all_columns, self.width)
        nest.unroll(unrolled)
        nest.vectorize(within, self.kernel.lanes)
        extents, order = [len(self.points), self.block, self.channels, columns], [points, rows, across, depths]
        with nest.iterate(extents, [*order, unrolled, within]) as (point, tile, channel, column):
            place = [point, tile, column]
            left = b(memref.Load, windows, [point, tile, channel])
            right = b(memref.Load, self.weights, [panel, point, channel, column])
            term = b(arith.MulF, left, right, fastmath=_CONTRACT)
            b.op(
                memref.Store, b(arith.AddF, b(memref.Load, products, place), term, fastmath=_CONTRACT), products, place
            )
            fetch((panel * len(self.points) + point + 1) * (self.channels * self.width), tile, channel)
            with krnl.section(b, krnl.Before):
                b.op(memref.Store, as_value(b, 0.0, self.element), products, place)

    def _transform_back(self, products: Value, tile: Value, origin: dict[int, Index], first: Index, count: int) -> None:
        b, places = self.b, self._places(origin, False)
        with self._across(count) as (column,):
            grid = {at: b(memref.Load, products, [point, tile, column]) for point, at in enumerate(self.points)}
            grid = _transformed(grid, [each.output for each in self.matrices], self._add_multiple)
            filter = {self.column: first + column}
            stores = [self.kernel.finish(b, [*(places[at] | filter).values()], sum) for at, sum in grid.items()]
            # All is read before anything is written, and an overhanging place is written before the one it repeats.
            for each in reversed(stores):
                for store in each:
                    b.op(memref.Store, *store)
