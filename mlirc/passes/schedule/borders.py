"""Fills only the border of a buffer whose inside is about to be overwritten, as in padding."""

from __future__ import annotations

from math import prod
from typing import Any

from mlirc.dialects import krnl, linalg, memref, views
from mlirc.dialects.arith.operators import all_of, compare, known, select
from mlirc.ir import Builder, Op, Value
from mlirc.ir.types import byte_size
from mlirc.passes.machine import Machine
from mlirc.passes.schedule.lanes import fills_its_bytes

LEAST_BYTES = 8 << 10  # a smaller buffer is filled as fast whole


def _filler(op: linalg.Structured) -> Value | None:
    """The one value that the op writes to all of a new buffer."""
    block, output = op.body.entry, op.outputs[0] if len(op.outputs) == 1 else None
    if not (output and isinstance(output.op, memref.Alloc) and op.indexing_maps[-1].is_permutation):
        return None
    value: Value = block.terminator.operands[0]
    value = op.operands[value.index] if value in block.arguments else value
    return value if len(block.ops) == 1 and value.type is output.type.element and not output.type.layout else None


def _overwrites(op: Op, part: Value) -> bool:
    if isinstance(op, memref.Copy):
        return op.operands[1] is part and op.operands[0] is not part
    if not isinstance(op, linalg.Structured) or op.operands.count(part) != 1 or op.operands[-1] is not part:
        return False
    return op.indexing_maps[-1].is_permutation and not op.body.entry.arguments[-1].is_used


def _overwritten_part(fill: linalg.Structured, positions: dict[Op, int]) -> memref.SubView | None:
    """The window that is written whole before anything else touches the buffer."""

    def first_user(value: Value, but: Op | None) -> Any:
        users = [each for each in value.users if each is not but and not isinstance(each, memref.Dim)]
        return min(users, key=lambda each: positions.get(each, -1), default=None)

    buffer = fill.outputs[0]
    view = first_user(buffer, fill)
    if not isinstance(view, memref.SubView) or view.block is not fill.block or set(view.static_strides) != {1}:
        return None
    writer = first_user(view.result, None)
    if writer is None or writer.block is not fill.block or not _overwrites(writer, view.result):
        return None
    others = [each for each in buffer.users if each not in (fill, view) and not isinstance(each, memref.Dim)]
    is_first = all(positions.get(each, -1) > positions[writer] for each in others)
    return view if is_first and positions[view] > positions[fill] else None


def fill_border(b: Builder, fill: linalg.Structured, view: memref.SubView, machine: Machine) -> None:
    """A row is all that follows the last axis with a border. Those that cross the window are filled at both ends."""
    value: Any = _filler(fill)
    lanes = max(machine.vector_bytes // byte_size(value.type), 1)
    buffer, sizes = view.source, views.sizes(b, view.source)
    offsets, lengths = (list(map(known, each)) for each in view.window[:2])
    axis = max((n for n, size in enumerate(sizes) if size != lengths[n]), default=0)
    rows = memref.collapse_shape(b, buffer, [*([n] for n in range(axis)), list(range(axis, len(sizes)))])
    unit = prod(sizes[axis + 1 :])
    with krnl.Nest(b, axis + 1).iterate([*sizes[:axis], 2]) as (*row, side):
        bounds = zip(row, offsets, lengths, strict=False)
        crosses = all_of(*(all_of(compare(at, ">=", low), compare(at, "<", low + n)) for at, low, n in bounds))
        low = select(crosses, offsets[axis], sizes[axis])
        high = select(crosses, offsets[axis] + lengths[axis], sizes[axis])
        is_left = compare(side, "==", 0)
        start, count = select(is_left, 0, high) * unit, select(is_left, low, sizes[axis] - high) * unit
        nest = krnl.Nest(b, 1)
        order = nest.block(nest.loops[0], lanes)
        nest.vectorize(order[1], lanes)
        with nest.iterate([count], order) as (column,):
            b.op(memref.Store, value, rows, [*row, start + column])


def find_borders(root: Op) -> dict[linalg.Structured, memref.SubView]:
    """The fills that are needed only outside a window."""
    positions = {op: position for position, op in enumerate(root.walk())}
    found = {}
    for op in root.walk(linalg.Structured):
        if (value := _filler(op)) and fills_its_bytes(value.type):
            type = op.outputs[0].type
            is_small = type.is_static and type.size * byte_size(value.type) < LEAST_BYTES
            if not is_small and (view := _overwritten_part(op, positions)):
                found[op] = view
    return found
