"""The schedule of a kernel that uses each element many times: matrix products of any form, and convolutions.

The output's contiguous loop gives the *columns*, which are vectorised. The input that varies along it is cut into
*panels* one register tile wide, and where it pays they are packed to be contiguous. The other input is broadcast from
its *rows*. A block of panels stays in L2 while every row passes over it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import prod
from typing import Any

from mlirc.dialects import arith, krnl, memref, scf, views
from mlirc.dialects.arith.operators import (
    Index,
    all_of,
    as_value,
    compare,
    known,
    maximum,
    minimum,
    quotient,
    remainder,
    row_major,
    select,
    tiles,
)
from mlirc.ir import Builder, Value
from mlirc.ir.types import StridedLayout, byte_size
from mlirc.passes.schedule.blocking import even_block, register_tile
from mlirc.passes.schedule.constants import Constant, constant_of, look_ahead, packed_global
from mlirc.passes.schedule.kernel import STREAMS, Access, Kernel
from mlirc.passes.schedule.transposing import MOST_COLUMNS

DEPTH_BYTES = 2048  # of a row in one block: long enough to hide loading and storing the tile
STREAMED_BYTES = 4096  # of a row that is read in place
ENOUGH_TASKS = 8
TILES_A_TASK = 32
ROWS_WORTH_PACKING_FOR = 24

Origin = dict[int, Index]


def as_contraction(b: Builder, kernel: Kernel) -> Contraction | None:
    if not kernel.reductions or len(kernel.outputs) != 1 or kernel.lanes == 1 or kernel.reads_its_output_elsewhere:
        return None
    varying = [dim for dim in kernel.parallels if kernel.extents[dim] != 1]
    column = next((dim for dim in varying if kernel.outputs[0].strides[dim] == 1), None)
    inputs = [each for each in kernel.accesses if not each.is_output]
    paneled = [each for each in inputs if column in each.dims]
    if column is None or len(inputs) != 2 or len(paneled) != 1 or 0 in kernel.extents:
        return None
    # The last is unrolled. An outer one of unknown length is a batch, and often 1.
    rows = sorted((dim for dim in varying if dim not in paneled[0].dims), key=lambda dim: min(kernel.estimate(dim), 6))
    constant = constant_of(kernel, paneled[0]) if {*kernel.reductions} <= paneled[0].dims else None
    if constant is None and not rows:
        return None
    return Contraction(b, kernel, column, rows, paneled[0], constant)


class Contraction:
    def __init__(
        self, b: Builder, kernel: Kernel, column: int, rows: list[int], paneled: Access, constant: Constant | None
    ) -> None:
        self.b = b
        self.kernel = kernel
        self.column = column
        self.rows = rows
        self.paneled = paneled
        self.depth, *self.inner_depths = sorted(kernel.reductions, key=lambda dim: kernel.extents[dim] == 1)
        self.batch = [dim for dim in kernel.parallels if dim != column and dim not in rows]
        self.lanes = kernel.lanes
        self.size = byte_size(paneled.value.type.element)
        steps = [each.strides[row] for each in kernel.accesses[:2] for row in rows[-1:] if row in each.dims]
        row_bytes = None if None in steps else self.size * max(filter(None, steps), default=0)
        self.height, self.width = register_tile(
            kernel, kernel.estimate(rows[-1]) if rows else 1, kernel.estimate(column), row_bytes
        )
        self.packs = constant is None and self._is_worth_packing()
        self._choose_blocks(is_constant=constant is not None)
        self.constant = None if constant is None else self._packed_constant(constant)

    def _choose_blocks(self, is_constant: bool) -> None:
        kernel = self.kernel
        window = prod(map(kernel.estimate, self.inner_depths))
        self.depth_block = even_block(kernel.extents[self.depth], max(DEPTH_BYTES // self.size // window, 1))
        self.depth_step: Index = self.depth_block
        self.is_streamed: Value | bool = False
        if krnl.After in kernel.sections:
            self.depth_step = self.depth_block = kernel.estimate(self.depth)
        elif not is_constant and self.packs is not True and self._is_matrix():
            # Long rows that are read in place are followed a few at a time.
            self.is_streamed = all_of(
                compare(kernel.size(self.rows), "<", ROWS_WORTH_PACKING_FOR), self._has_long_rows()
            )
            self.depth_step = select(self.is_streamed, min(STREAMS, self.depth_block), self.depth_block)
            self.depth_block = self.depth_step if isinstance(self.depth_step, int) else self.depth_block
        panel_bytes = self.depth_block * window * self.width * self.size
        panels = tiles(kernel.estimate(self.column), self.width)
        self.block_panels = even_block(panels, max(kernel.machine.l2_bytes // 2 // panel_bytes, 1))
        self.row_blocks: Origin = {}
        if kernel.wants_threads and prod(n for dim in self.batch if isinstance(n := kernel.extents[dim], int)) < 8:
            self._share_out(panels)

    def _share_out(self, panels: int) -> None:
        """Among threads. Rows that outweigh the panels stay with one thread from each kernel to the next."""
        kernel = self.kernel
        rows = kernel.size(self.rows)
        by_rows = self.packs is False and isinstance(rows, int) and rows >= kernel.estimate(self.column)
        if not by_rows:  # tasks on the same panels would each pack or fetch them
            self.block_panels = min(self.block_panels, max(panels // 4, 1))
        if self.rows and (by_rows or panels < 4 or not isinstance(kernel.extents[self.column], int)):
            long = [dim for dim in self.rows if isinstance(kernel.extents[dim], int) and kernel.estimate(dim) >= 4]
            dim = min(long, default=self.rows[-2:][0] if len(self.rows) > 2 else self.rows[-1])
            unit = self.height if dim == self.rows[-1] else 1
            count = tiles(kernel.extents[dim], unit)
            most = TILES_A_TASK if unit > 1 else 1
            most = min(tiles(count, ENOUGH_TASKS), most) if isinstance(count, int) and self.packs is False else most
            self.row_blocks[dim] = unit * even_block(count, most)

    def _is_matrix(self) -> bool:
        """Whether a panel can be described by strides."""
        is_window = self.kernel.op.indexing_maps[self.paneled.position].projection is None
        return (
            not is_window
            and self.depth in self.paneled.dims
            and all(self.kernel.extents[dim] == 1 for dim in self.inner_depths)
        )

    def _has_long_rows(self) -> Value | bool:
        return compare(self.kernel.extents[self.column], ">", 2 * self.width)

    def _is_worth_packing(self) -> Value | bool:
        """A value, if only the sizes at run time can tell."""
        kernel = self.kernel
        if self.paneled.strides[self.column] != 1:
            return True
        if kernel.op.indexing_maps[self.paneled.position].projection is None:
            return False
        stride = self.paneled.strides[self.depth]
        has_gaps = compare(kernel.extents[self.column] if stride is None else stride, ">", 2 * self.width)
        is_worth = all_of(has_gaps, compare(kernel.size(self.rows), ">=", ROWS_WORTH_PACKING_FOR))
        return is_worth if self._is_matrix() else is_worth is not False

    def _packed_constant(self, constant: Constant) -> Value:
        """Indexed by the batch loops that it has, the panel, the reduction loops and the column in the panel."""
        array, axes = constant
        outer = [axes.index(dim) for dim in self.batch if dim in axes]
        inner = [axes.index(dim) for dim in (self.depth, *self.inner_depths)]
        element = self.paneled.value.type.element
        return packed_global(self.b, array, element, outer, axes.index(self.column), inner, self.width)

    def build(self) -> None:
        """One task is a block of panels, for one point of the batch and a block of rows."""
        kernel, b = self.kernel, self.b
        blocks = dict.fromkeys(self.batch, 1) | self.row_blocks
        blocks[self.column] = self.block_panels * self.width
        if isinstance(self.is_streamed, Value):
            blocks[self.column] = select(
                self.is_streamed, STREAMED_BYTES // self.size // self.width * self.width, blocks[self.column]
            )
        counts = [tiles(kernel.extents[dim], size) for dim, size in blocks.items()]
        nest = krnl.Nest(b, len(blocks))
        if kernel.wants_threads:
            work = kernel.size([dim for dim in range(len(kernel.extents)) if dim not in blocks])
            for dim, size in blocks.items():
                work *= minimum(kernel.extents[dim], size) if size != 1 else 1
            if (grain := kernel.grain(prod(counts), tiles(work, self.lanes))) is not None:
                nest.parallel(nest.loops, grain)
        with nest.iterate(counts, nest.loops) as numbers:
            origin: Origin = dict.fromkeys(range(len(kernel.extents)), 0)
            sizes: Origin = dict(enumerate(kernel.extents))
            for (dim, size), number in zip(blocks.items(), numbers, strict=True):
                origin[dim], sizes[dim] = self._block(dim, size, number)
            self._task(origin, sizes)

    def _block(self, dim: int, size: Index, number: Value) -> tuple[Index, Index]:
        """Where a block starts, and its size."""
        extent = self.kernel.extents[dim]
        is_known = isinstance(extent, int) and isinstance(size, int)
        if is_known and compare(extent, "<=", size):
            return 0, extent
        is_even = size == 1 or (is_known and extent % size == 0)
        return number * size, size if is_even else minimum(extent - number * size, size)

    def _task(self, origin: Origin, sizes: Origin) -> None:
        b, buffer = self.b, None
        if self.packs:
            shape = [self.block_panels, self.depth_block, *(sizes[dim] for dim in self.inner_depths), self.width]
            buffer = memref.alloc(b, shape, self.paneled.value.type.element)
        blocks = maximum(tiles(sizes[self.depth], self.depth_step), 1)  # an empty sum is still given its first value
        with krnl.Nest(b, 1).iterate([blocks]) as (number,):
            start, depth = self._block(self.depth, self.depth_step, number)
            origin, sizes = origin | {self.depth: start}, sizes | {self.depth: depth}
            columns = sizes[self.column]
            whole = quotient(columns, self.width)
            self._panels(origin, sizes | {self.column: self.width}, 0, whole, buffer)
            # Only the last block has a narrower panel, so a static extent gives its width.
            extent = self.kernel.extents[self.column]
            rest = remainder(extent if isinstance(extent, int) else columns, self.width)
            if rest != 0:
                exists = compare(whole * self.width, "<", columns)
                scf.choose(
                    b, exists, lambda: self._panels(origin, sizes | {self.column: rest}, whole, 1, buffer), tuple
                )
        if buffer:
            b.op(memref.Dealloc, buffer)

    def _panels(self, origin: Origin, sizes: Origin, first: Index, count: Index, buffer: Value | None) -> tuple[()]:
        if known(count) != 0:
            panels = buffer
            if buffer and isinstance(self.packs, Value):
                panels = self._packed_or_in_place(origin, sizes, first, count, buffer)
            elif buffer:
                self._pack(origin, sizes, first, count, buffer)
            self._multiply(origin, sizes, first, count, panels)
        return ()

    def _packed_or_in_place(self, origin: Origin, sizes: Origin, first: Index, count: Index, buffer: Value) -> Value:
        b, map = self.b, self.kernel.op.indexing_maps[self.paneled.position]
        strides = (None, None, *[1] * (1 + len(self.inner_depths)))
        type = buffer.type.replace(layout=StridedLayout(strides, None))

        def panels_of(base: Value, offset: Index, panel_stride: Index, depth_stride: Index) -> list[Value]:
            steps: Any = [as_value(b, panel_stride), as_value(b, depth_stride), *strides[2:]]
            fields = views.list_fields(offsets=[as_value(b, offset)], sizes=type.shape, strides=steps)
            return [b(memref.ReinterpretCast, base, type=type, **fields)]

        def packed() -> list[Value]:
            self._pack(origin, sizes, first, count, buffer)
            return panels_of(buffer, 0, self.depth_block * self.width, self.width)

        def in_place() -> list[Value]:
            whole = b.op(memref.ExtractStridedMetadata, self.paneled.value)
            corner = map.evaluate(self._indices(origin, first, {self.column: 0}))
            offset = sum((at * stride for at, stride in zip(corner, whole.strides, strict=True)), whole.offset)
            return panels_of(whole.base_buffer, offset, self.width, whole.strides[map.projection.index(self.depth)])

        return scf.choose(b, self.packs, packed, in_place)[0]

    def _indices(self, origin: Origin, panel: Index, local: Origin) -> list[Index]:
        indices = [start + local.get(dim, 0) for dim, start in origin.items()]
        indices[self.column] = origin[self.column] + panel * self.width + local[self.column]
        return indices

    def _in_panel(self, local: Origin) -> list[Index]:
        return [local[dim] for dim in (self.depth, *self.inner_depths, self.column)]

    def _pack(self, origin: Origin, sizes: Origin, first: Index, count: Index, buffer: Value) -> None:
        b, dims = self.b, [self.depth, *self.inner_depths, self.column]
        nest = krnl.Nest(b, 1 + len(dims))
        panels, *depths, columns = nest.loops
        strides, unrolled = self.paneled.strides, []
        turned = next((n for n, dim in enumerate(dims[:-1]) if strides[dim] == 1 != strides[self.column]), None)
        across, within = nest.block(columns, self.width if turned is None else self.lanes)
        nest.vectorize(within, self.lanes)
        if turned is not None:
            depths[turned], rows = nest.block(depths[turned], min(self.lanes, MOST_COLUMNS))
            nest.unroll(rows)
            unrolled.append(rows)
            order = [panels, across, *depths]
        else:
            order = [*depths, panels, across] if strides[self.column] == 1 else [panels, *depths, across]
        with nest.iterate([count, *(sizes[dim] for dim in dims)], [*order, *unrolled, within]) as (panel, *rest):
            local: Origin = dict(zip(dims, rest, strict=True))
            map = self.kernel.op.indexing_maps[self.paneled.position]
            element = b(memref.Load, self.paneled.value, map.evaluate(self._indices(origin, first + panel, local)))
            b.op(memref.Store, element, buffer, [panel, *self._in_panel(local)])

    def _multiply(self, origin: Origin, sizes: Origin, first: Index, count: Index, buffer: Value | None) -> None:
        b, dims = self.b, [*self.rows, self.depth, *self.inner_depths, self.column]
        is_first = compare(origin[self.depth], "==", 0)
        fetch: Any = self.constant and self._look_ahead(origin, sizes)
        nest = krnl.Nest(b, 1 + len(dims))
        panels, *loops = nest.loops
        rows, depths, tile = loops[: len(self.rows)], loops[len(self.rows) : -1], []
        if rows:
            rows[-1], unrolled = nest.block(rows[-1], self.height)
            nest.unroll(unrolled)
            tile.append(unrolled)
        across, within = nest.block(loops[-1], self.width)
        nest.vectorize(within, self.lanes)
        order = [*rows, panels, across, *depths, *tile, within]
        with nest.iterate([count, *(sizes[dim] for dim in dims)], order) as (panel, *rest):
            local: Origin = dict(zip(dims, rest, strict=True))
            indices = self._indices(origin, first + panel, local)
            moved: dict[int, tuple[Value, Sequence[Index]]] = {}
            if buffer:
                moved[self.paneled.position] = buffer, [panel, *self._in_panel(local)]
            elif self.constant:
                batch = [origin[dim] for dim in self.batch if dim in self.paneled.dims]
                number = quotient(origin[self.column], self.width) + first + panel
                where = [*batch, number, *self._in_panel(local | {self.depth: indices[self.depth]})]
                moved[self.paneled.position] = self.constant, where
                fetch(where, local)
            self.kernel.emit(b, indices, moved, is_first)

    def _look_ahead(self, origin: Origin, sizes: Origin) -> Callable[[list[Index], Origin], None]:
        """Gives what to build in the tile, at a place in the constant, to prefetch the next block of panels."""
        assert self.constant
        shape, depths = self.constant.type.shape, [self.depth, *self.inner_depths]
        steps = self.depth_block * prod(shape[len(shape) - len(depths) : -1])
        distance = (
            steps * self.width * (1 if self.depth_block < self.kernel.estimate(self.depth) else self.block_panels)
        )
        fetch = look_ahead(
            self.b, self.kernel, self.constant, prod(sizes[dim] for dim in self.rows), self.height, steps
        )

        def build(where: list[Index], local: Origin) -> None:
            start = row_major([*where[: -len(depths) - 1], origin[self.depth], *[0] * len(depths)], shape) + distance
            fetch(
                start, *(row_major([local[n] for n in dims], [sizes[n] for n in dims]) for dims in (self.rows, depths))
            )

        return build


def allow_fused_multiply_add(kernel: Kernel) -> None:
    for total in kernel.body.terminator.operands if kernel.reductions else ():
        if isinstance(total.op, arith.AddF):
            for op in [total.op, *(each.op for each in total.op.operands if isinstance(each.op, arith.MulF))]:
                op.fastmath = (*op.fastmath, "contract")
