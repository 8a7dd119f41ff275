"""Runs consecutive ops on a few rows at a time, so that a softmax or a normalisation goes through memory once."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import prod
from typing import Any

from mlirc.dialects import cf, krnl, linalg, memref, views
from mlirc.dialects.arith.operators import Index, known, maximum, minimum, quotient, tiles
from mlirc.dialects.memref import buffer_of
from mlirc.ir import Block, Builder, Op, Value
from mlirc.ir.access import is_pure
from mlirc.ir.types import byte_size
from mlirc.passes.machine import Machine
from mlirc.passes.schedule.kernel import LEAST_TASK_COST
from mlirc.passes.schedule.neighbours import is_simple
from mlirc.passes.schedule.timing import timed

BLOCK_BYTES = 32 << 10  # of the largest operand
MOST_OPS = 24

Run = list[linalg.Structured]


def _arrays(op: linalg.Structured) -> list[tuple[Value, Any]]:
    return [pair for pair in zip(op.operands, op.indexing_maps, strict=True) if pair[0].type.is_memory]


def _streams(op: Op) -> bool:
    """Whether it reads some array in full once, as a product or a window does not."""
    if not isinstance(op, linalg.Structured) or not is_simple(op) or op.indexing_maps[-1].projection is None:
        return False
    is_plain = not any(each.right for map in op.indexing_maps for each in map.results)
    return is_plain and any(len(map.projection or ()) == map.dimensions for _, map in _arrays(op))


def _depth(run: Run) -> int:
    """How many leading axes number the rows: no op reads what another writes but in its own row."""
    written = {buffer_of(op.outputs[0]): op.outputs[0] for op in run}
    shape = run[0].outputs[0].type.shape
    depth = len(shape)
    for op in run:
        rows = op.indexing_maps[-1].results
        for value, map in _arrays(op):
            if buffer_of(value) in written:
                axes = zip(map.results, rows, value.type.shape, shape, strict=False)
                alike = [own is row and size == other and map.results.count(own) == 1 for own, row, size, other in axes]
                depth = min(depth, [*alike, False].index(False) if written[buffer_of(value)] is value else 0)
    return depth


def _is_connected(run: Run) -> bool:
    """Then all have as many rows."""
    reached, left = {run[0].outputs[0]}, run
    while joined := [op for op in left if not reached.isdisjoint(op.operands)]:
        reached.update(op.outputs[0] for op in joined)
        reached.update(value for op in joined for value in op.inputs if any(value is o.outputs[0] for o in run))
        left = [op for op in left if op not in joined]
    return not left


def _reduces(run: Run) -> bool:
    return any("reduction" in op.iterator_types for op in run)


def _longest_run(ops: Sequence[Op], start: int) -> Run:
    run: Run = []
    for op in (ops[position] for position in range(start, len(ops))):
        if isinstance(op, linalg.Structured):
            depth = _depth([*run, op]) if _streams(op) and len(run) < MOST_OPS else 0
            if not depth or (_reduces(run) and depth < _depth(run)):
                break
            run.append(op)
        elif not (run and (is_pure(op) or isinstance(op, memref.Alloc | memref.Dealloc | cf.Assert))):
            break
    while run and not _is_connected(run):
        run.pop()
    return run


def _runs(block: Block, machine: Machine) -> Iterator[Run]:
    ops, taken = block.ops, set()
    for start, first in enumerate(ops):
        run = [] if first in taken else _longest_run(ops, start)
        if _reduces(run) and sum(len(_arrays(op)) > 1 for op in run) > 2:
            types = [value.type for op in run for value, _ in _arrays(op)]
            is_large = any(not t.is_static or 2 * t.size * byte_size(t.element) > machine.l2_bytes for t in types)
            if is_large and set(run[0].outputs[0].type.shape[: _depth(run)]) != {1}:
                taken.update(run)
                yield run


def _block_rows(rows: Index, row_bytes: Index) -> Index:
    most = maximum(quotient(BLOCK_BYTES, maximum(row_bytes, 1)), 1)
    if isinstance(most, int) and isinstance(rows, int):
        return next((size for size in range(most, most // 2, -1) if rows % size == 0), most) if rows > most else rows
    return most


def _in_blocks(b: Builder, run: Run, machine: Machine, parallel: bool) -> None:
    depth = _depth(run)
    *outer, rows = map(known, views.sizes(b, run[0].outputs[0])[:depth])
    row_bytes: Index = 0
    for op in run:
        loops = op.indexing_maps[-1].projection[:depth]
        length = prod(size for loop, size in enumerate(op.loop_ranges(b)) if loop not in loops)
        row_bytes = maximum(row_bytes, length * byte_size(op.outputs[0].type.element))
    size = _block_rows(rows, row_bytes)
    nest = krnl.Nest(b, depth)
    if parallel:
        cost = tiles(minimum(size, rows) * row_bytes, machine.vector_bytes) * sum(len(op.body.entry.ops) for op in run)
        nest.parallel(nest.loops, tiles(LEAST_TASK_COST, maximum(cost, 1)))
    with nest.iterate([*outer, tiles(rows, maximum(size, 1))], nest.loops) as (*indices, number):
        is_even = isinstance(rows, int) and isinstance(size, int) and rows % max(size, 1) == 0
        spans = [
            *((index, 1) for index in indices),
            (number * size, size if is_even else minimum(rows - number * size, size)),
        ]
        parts: dict[Any, Value] = {}
        for op in run:
            by_loop = dict(zip(op.indexing_maps[-1].results, spans, strict=False))
            operands = list(op.operands)
            for position, (value, subscripts) in enumerate(zip(op.operands, op.indexing_maps, strict=True)):
                cuts = tuple(by_loop.get(each) for each in subscripts.results)
                if any(cuts) and (value, cuts) not in parts:
                    window = [cut or (0, whole) for cut, whole in zip(cuts, views.sizes(b, value), strict=True)]
                    parts[value, cuts] = memref.subview(b, value, *zip(*window, strict=True))
                operands[position] = parts.get((value, cuts), value)
            op.copied(b, operands)


def run_in_row_blocks(b: Builder, root: Op, machine: Machine, parallel: bool) -> None:
    blocks = dict.fromkeys(op.block for op in root.walk(linalg.Structured) if not op.enclosing(linalg.Structured))
    for run in [run for block in blocks for run in _runs(block, machine)]:
        between: Any = run[0]
        while between is not run[-1]:
            between, op = between.next, between
            if isinstance(op, memref.Dealloc):
                op.move_after(run[-1])
        with b.before(run[-1]), timed(b, run):
            _in_blocks(b, run, machine, parallel)
        for op in run:
            op.erase()
