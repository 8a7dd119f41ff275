"""Takes each operand as far as the indices that are known allow."""

from __future__ import annotations

from collections.abc import Collection

from mlirc.dialects import memref
from mlirc.dialects.arith.operators import Index, select
from mlirc.ir import Value
from mlirc.ir.affine import dim
from mlirc.passes.sparse.expression import Entry
from mlirc.passes.sparse.flow import either, zero
from mlirc.passes.sparse.kernel import Cursor, Kernel, Place
from mlirc.passes.sparse.levels import Level, Span
from mlirc.passes.sparse.merging import Run


def _children(level: Level, cursor: Cursor) -> Span:
    """None, where the operand is absent."""
    if cursor.is_readable:
        span = level.children(cursor.node)
        return span._replace(stop=select(cursor.is_present, span.stop, span.start))
    start, stop = either(level.b, cursor.is_present, lambda: level.children(cursor.node)[:2], lambda: (0, 0))
    return Span(start, stop, cursor.node.batch)


def _located(level: Level, cursor: Cursor, coordinate: Index) -> Cursor:
    if not level.format.has_coordinates:
        return cursor._replace(level=cursor.level + 1, node=level.child(cursor.node, coordinate))
    span = _children(level, cursor)
    position = level.first_from(span, coordinate)
    node = level.node_at(span, position, coordinate)
    return Cursor(cursor.level + 1, node, level.holds(span, position, coordinate), is_readable=False)


def _value(kernel: Kernel, number: int, cursor: Cursor) -> Value:
    b, stored = kernel.b, kernel.stored[number]
    element = stored.values.type.element
    if cursor.is_readable and isinstance(cursor.is_present, Value):
        return select(cursor.is_present, stored.value(cursor.node), zero(b, element))
    return either(b, cursor.is_present, lambda: [stored.value(cursor.node)], lambda: [zero(b, element)])[0]


def settle(kernel: Kernel, at: Place) -> Place:
    """Finds the levels, and reads the elements, whose subscripts have just become known."""
    cursors, entries, bound = dict(at.cursors), dict(at.entries), at.indices.keys()
    for number, subscripts in kernel.subscripts.items():
        if number in entries:
            continue
        if number in cursors:
            cursor, levels = cursors[number], kernel.stored[number].levels
            while cursor.is_present and cursor.level < len(levels) and subscripts[cursor.level].dims() <= bound:
                cursor = _located(levels[cursor.level], cursor, at.value_of(subscripts[cursor.level]))
            cursors[number] = cursor
            if cursor.level == len(levels) or cursor.is_present is False:
                entries[number] = Entry(_value(kernel, number, cursor))
        elif number not in kernel.buffers:
            entries[number] = Entry(kernel.operands[number])
        # A computed subscript is sure to be in bounds only once no loop has turned out to be empty.
        elif at.depth == len(kernel.order) or all(each.kind == "dim" and each.left in bound for each in subscripts):
            entries[number] = Entry(kernel.b(memref.Load, kernel.buffers[number], kernel.address(subscripts, at)))
    return at._replace(cursors=cursors, entries=entries)


def runners(kernel: Kernel, at: Place, loop: int, required: Collection[int]) -> list[int]:
    """The operands whose next level stores coordinates that go up in step with `loop`."""
    found = []
    for number, cursor in at.cursors.items():
        if number not in at.entries and cursor.is_present:
            subscript = kernel.subscripts[number][cursor.level]
            linear = subscript.strides(kernel.space.count)
            if linear and linear[0][loop] == 1 and subscript.dims() <= {loop, *at.indices}:
                found += [number] * kernel.stored[number].levels[cursor.level].format.has_coordinates

    def is_run_again(number: int) -> bool:
        return not all(any(outer in each.dims() for each in kernel.subscripts[number]) for outer in at.indices)

    # A level that each outer iteration would run through anew is searched, if one that is read once can lead.
    once = [number for number in found if not is_run_again(number)]
    return once if any(number in required for number in once) else found


def run_of(kernel: Kernel, at: Place, loop: int, number: int) -> Run:
    cursor = at.cursors[number]
    level, subscript = kernel.stored[number].levels[cursor.level], kernel.subscripts[number][cursor.level]
    span = _children(level, cursor)
    if subscript is dim(loop):
        return Run(level, span)
    offset = at.value_of(subscript)
    span = span._replace(start=level.first_from(span, offset))
    return Run(level, span._replace(stop=level.first_from(span, offset + kernel.extent(loop, at.indices))), offset)
