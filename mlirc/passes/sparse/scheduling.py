"""Gives krnl the loops of a kernel that it can speed up: the outermost for threads, and a dense innermost one."""

from __future__ import annotations

from collections.abc import Callable
from math import prod

from mlirc.dialects import arith, krnl, linalg, memref
from mlirc.dialects.arith.operators import Index, as_value, compare, maximum, minimum, quotient, tiles
from mlirc.ir import Value
from mlirc.ir.access import may_write
from mlirc.ir.affine import dim
from mlirc.ir.types import byte_size
from mlirc.passes.machine import Machine
from mlirc.passes.schedule.kernel import LEAST_TASK_COST
from mlirc.passes.schedule.lanes import can_widen, fills_its_bytes
from mlirc.passes.schedule.tile import combines
from mlirc.passes.sparse.cursors import settle
from mlirc.passes.sparse.flow import State
from mlirc.passes.sparse.kernel import Kernel, Place
from mlirc.passes.sparse.lattice import Lattice
from mlirc.passes.sparse.levels import Node
from mlirc.passes.sparse.levels.interface import search
from mlirc.passes.sparse.loops import Loops, moved
from mlirc.passes.sparse.merging import Hit, Run
from mlirc.passes.sparse.ordering import Subscripts
from mlirc.passes.sparse.outputs.memory import InMemory
from mlirc.passes.sparse.prefetching import fetch_dense_rows
from mlirc.passes.sparse.storage.layout import load_index

MOST_TASKS = 256
ENTRY_COST = 4  # in the unit of LEAST_TASK_COST
ASSUMED_ROW = 32  # elements of a dense row whose length is not known
VECTORS_A_SUM = 4


def _is_along_rows(subscripts: Subscripts, loop: int, count: int) -> bool:
    """Whether `loop` steps through the operand one element at a time, or not at all."""
    if any(loop in subscript.dims() for subscript in subscripts[:-1]):
        return False
    linear = subscripts[-1].strides(count) if subscripts and loop in subscripts[-1].dims() else ((1,) * count, 0)
    return linear is not None and linear[0][loop] == 1


def lanes_for(kernel: Kernel, machine: Machine) -> int:
    """Of the innermost loop; 1 if it cannot be vectorised."""
    statement, expression = kernel.statement, kernel.statement.expression
    elements = [*linalg.scalar_types(tuple(each.type for each in kernel.operands.values())), statement.type.element]
    is_plain = all(can_widen(op) or isinstance(op, arith.Constant | linalg.Index) for op in expression.ops)
    if not (kernel.order and is_plain and statement.is_projection and all(map(fills_its_bytes, elements))):
        return 1
    loop = kernel.order[-1]
    for number, stored in kernel.stored.items():
        if stored.levels[-1].format.has_coordinates and loop in kernel.subscripts[number][-1].dims():
            return 1
    lanes = max(machine.vector_bytes // max(map(byte_size, elements)), 1)
    extent = kernel.extent(loop, {})
    if kernel.space.is_ragged or (isinstance(extent, int) and extent < lanes):
        return 1
    if not all(
        _is_along_rows(each, loop, kernel.space.count) for each in (*kernel.subscripts.values(), kernel.written)
    ):
        return 1
    return lanes if loop in kernel.output_loops or combines(expression.old, expression.root) else 1


class ScheduledLoops(Loops):
    """For an output in memory, whose loops carry nothing."""

    def __init__(self, kernel: Kernel, output: InMemory, machine: Machine, parallel: bool) -> None:
        super().__init__(kernel, output)
        self.memory = output
        self.machine = machine
        self.lanes = output.lanes
        if self.lanes > 1 and kernel.statement.reduces:
            for op in kernel.statement.expression.ops:
                if isinstance(op, arith.AddF | arith.MulF):
                    op.fastmath = (*op.fastmath, "contract")
        is_harmless = not any(may_write(op) and op.name != "cf.assert" for op in kernel.statement.expression.ops)
        is_sorted = all(kernel.operands[number].type.encoding.is_ordered for number in kernel.stored)
        self.is_parallel = (
            parallel and is_harmless and is_sorted and not kernel.adds_each_entry and kernel.statement.is_projection
        )

    def loop(self, at: Place, runs: dict[int, Run], lattice: Lattice, state: State) -> State:
        kernel = self.kernel
        is_counted = not runs or (
            len(runs) == 1 and not lattice.is_everywhere and next(iter(runs.values())).level.is_unique
        )
        left = len(kernel.order) - at.depth
        if is_counted and at.depth == 0 and left > 1 and self.is_parallel and kernel.order[0] in kernel.output_loops:
            self._on_threads(self.before_loop(at, lattice), runs, lattice)
            return state
        return self._serial(at, runs, lattice, state) if is_counted else super().loop(at, runs, lattice, state)

    def _serial(self, at: Place, runs: dict[int, Run], lattice: Lattice, state: State) -> State:
        left = len(self.kernel.order) - at.depth
        if self.lanes > 1 and left == 1 + len(runs) and self._rest_is_dense(at, runs):
            self._vectorized(at, runs)
            return state
        return super().loop(at, runs, lattice, state)

    def _rest_is_dense(self, at: Place, runs: dict[int, Run]) -> bool:
        for number, cursor in at.cursors.items():
            levels = self.kernel.stored[number].levels[cursor.level + (number in runs) :]
            if isinstance(cursor.is_present, Value) or (
                cursor.is_present and any(each.format.has_coordinates for each in levels)
            ):
                return False
        return True

    def _vectorized(self, at: Place, runs: dict[int, Run]) -> None:
        """A row of the output stays in registers while the run adds to it; a sum along the row has several."""
        kernel, lanes = self.kernel, self.lanes
        loop = kernel.order[-1]
        extent, is_sum = kernel.extent(loop, at.indices), loop not in kernel.output_loops
        most = VECTORS_A_SUM if is_sum else self.machine.vector_registers // 2
        vectors = min(tiles(extent if isinstance(extent, int) else ASSUMED_ROW, lanes), most)
        extents = [*(run.span.stop - run.span.start for run in runs.values()), extent]
        stays = bool(runs) and not is_sum and kernel.order[-2] not in kernel.output_loops
        at = at if stays else self.memory.initialised(at)
        nest = krnl.Nest(self.b, len(extents))
        *outer, whole = nest.loops
        blocks, tile = nest.block(whole, vectors * lanes)
        nest.vectorize(tile, lanes)
        with nest.iterate(extents, [blocks, *outer, tile] if stays else [*outer, blocks, tile]) as indices:
            for number, run in runs.items():
                position = run.span.start + indices[0]
                fetch_dense_rows(kernel, at, number, run, position, indices[-1])
                hit = Hit(Node(position, None, run.span.batch), True, True)
                at = moved(at, kernel.order[-2], run.index_at(position), {number: hit})
            at = settle(kernel, moved(at, loop, indices[-1], {}))
            self.memory.update(at._replace(is_blank=False))
            if at.is_blank:
                with krnl.section(self.b, krnl.Before):
                    self.memory.set_first(at)

    def _entries_before(self, runs: dict[int, Run]) -> Callable[[Index], Index]:
        """For a position of the outermost loop, how much an operand stores before it."""
        for number, stored in self.kernel.stored.items():
            first, *below = stored.levels
            is_same = number in runs if runs else first.format.format == "dense"
            if is_same and self.kernel.subscripts[number][0] is dim(self.kernel.order[0]):
                if below and below[0].format.format == "compressed":
                    return lambda row, positions=below[0].positions: load_index(self.b, positions, row) + row  # type: ignore[misc]
        return lambda row: row

    def _on_threads(self, at: Place, runs: dict[int, Run], lattice: Lattice) -> None:
        """Each task has about as many stored entries."""
        b, kernel = self.b, self.kernel
        start, stop = next((run.span[:2] for run in runs.values()), (0, kernel.extent(kernel.order[0], {})))
        addressing = {loop for number in kernel.stored for each in kernel.subscripts[number] for loop in each.dims()}
        repeats = prod(kernel.extent(loop, {}) for loop in kernel.order if loop not in addressing)
        entries = sum(
            (b(memref.Dim, each.values, each.values.type.rank - 1) for each in kernel.stored.values()), stop - start
        )
        tasks = minimum(
            maximum(quotient(entries * (repeats + ENTRY_COST), LEAST_TASK_COST * self.lanes), 1), MOST_TASKS
        )
        before = self._entries_before(runs)
        first = before(start)
        share = quotient(before(stop) - first, tasks) + 1
        grain, nest = as_value(b, 1), krnl.Nest(b, 1)
        nest.parallel(nest.loops, grain)
        with nest.iterate([tasks], nest.loops) as (task,):
            low, high = (
                search(b, start, stop, lambda row, limit=first + share * each: compare(before(row), "<", limit))  # type: ignore[misc]
                for each in (task, task + 1)
            )
            if runs:
                part = {
                    number: run._replace(span=run.span._replace(start=low, stop=high)) for number, run in runs.items()
                }
                self._serial(at, part, lattice, [])
            else:
                self.over(at, low, high, [])
