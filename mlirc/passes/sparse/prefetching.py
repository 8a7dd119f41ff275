"""Prefetches what the coordinates further on in a run will select, which the processor cannot foresee."""

from __future__ import annotations

from mlirc.dialects import memref, views
from mlirc.dialects.arith.operators import Index, minimum
from mlirc.ir import Builder, Value
from mlirc.ir.affine import dim
from mlirc.passes.sparse.kernel import Kernel, Place
from mlirc.passes.sparse.merging import Run

ENTRIES_AHEAD = 4, 12  # for a row's entries, and for the position that leads to them
DENSE_ROWS_AHEAD = 40


def _fetch(b: Builder, array: Value, *indices: Index) -> None:
    b.op(memref.Prefetch, array, indices, is_write=False, locality_hint=3, is_data_cache=True)


def _can_look_ahead(kernel: Kernel, at: Place, leader: int, run: Run) -> bool:
    """Elsewhere, the coordinates further on might select rows that do not exist."""
    has_gaps = run.level.format.format != "compressed" or run.span.batch
    return not has_gaps and kernel.subscripts[leader][at.cursors[leader].level] is dim(kernel.order[at.depth])


def _index_at(b: Builder, run: Run, position: Index) -> Index:
    return run.index_at(minimum(position, views.dim(b, run.level.coordinates, 0) - 1))


def fetch_dense_rows(kernel: Kernel, at: Place, leader: int, run: Run, position: Index, column: Index) -> None:
    """In the last two loops, which begin at `at`: the rows of dense matrices, for the entry some way on."""
    b, selected = kernel.b, tuple(map(dim, kernel.order[at.depth :]))
    if _can_look_ahead(kernel, at, leader, run):
        for number, matrix in kernel.buffers.items():
            if tuple(kernel.subscripts.get(number, ())) == selected:
                row = _index_at(b, run, position + DENSE_ROWS_AHEAD)
                _fetch(b, matrix, row, column)
                _fetch(b, matrix, row, views.dim(b, matrix, 1) - 1)  # a row that is not aligned has one line more


def fetch_sparse_rows(kernel: Kernel, at: Place, leader: int, run: Run, position: Index) -> None:
    """At one entry of `run`: the rows of other sparse operands."""
    b, loop = kernel.b, dim(kernel.order[at.depth])
    if not _can_look_ahead(kernel, at, leader, run):
        return
    for number, cursor in at.cursors.items():
        stored = kernel.stored[number]
        formats = [level.format.format for level in stored.levels[cursor.level :]]
        is_selected = formats == ["dense", "compressed"] and kernel.subscripts[number][-2] is loop
        if is_selected and cursor.is_present is True:
            rows, entries = stored.levels[-2:]
            near, far = (rows.child(cursor.node, _index_at(b, run, position + n)) for n in ENTRIES_AHEAD)
            _fetch(b, entries.positions, *far.batch, far.start)
            span = entries.children(near)
            for end in (span.start, span.stop):
                _fetch(b, entries.coordinates, *span.batch, end)
                _fetch(b, stored.values, *span.batch, end)
