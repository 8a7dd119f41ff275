"""Every rearrangement of elements becomes shuffles of rows."""

from __future__ import annotations

from functools import cache
from typing import Any

from mlirc.dialects import arith, vector
from mlirc.dialects.arith.operators import all_of, compare, known, select
from mlirc.dialects.vector.common import dims_of
from mlirc.dialects.vector.lanes import regular_extract
from mlirc.ir import Builder, Value
from mlirc.ir.elements import DenseAttr
from mlirc.ir.types import VectorType
from mlirc.passes.loops.vector_to_scf.rows import (
    Lane,
    Position,
    Rows,
    assemble,
    blank,
    pick,
    positions,
    rearrange,
    require_fixed,
    row_positions,
    row_type,
    spread,
)
from mlirc.rewrite import Lowering

lowering = Lowering()


@lowering(vector.Broadcast)
def broadcast(op: vector.Broadcast, b: Builder) -> Any:
    source, type = op.source, op.vector.type
    if source.type is type:
        return source
    if type.rank < 2 and not isinstance(source.type, VectorType):
        return NotImplemented
    dims = dims_of(source.type)
    axes = [None if dim == (1, False) else axis for axis, dim in enumerate(dims, type.rank - len(dims))]
    return assemble(b, type, spread(b, source, axes, type))


@lowering(vector.Transpose)
def transpose(op: vector.Transpose, b: Builder) -> Value:
    type = op.result.type
    return assemble(b, type, spread(b, op.vector, [op.permutation.index(axis) for axis in range(type.rank)], type))


@lowering(vector.ShapeCast)
def shape_cast(op: vector.ShapeCast, b: Builder) -> Any:
    source, type = op.source.type, op.result.type
    if source.rank < 2 and type.rank < 2:
        return NotImplemented
    rows = Rows(b, op.source)
    lanes = map(rows.lane, positions(source.shape))
    return rearrange(b, type, lambda _: next(lanes))


@lowering(vector.BitCast)
def bitcast(op: vector.BitCast, b: Builder) -> Any:
    type = op.result.type
    if type.rank < 2:
        return NotImplemented
    rows = Rows(b, op.source)
    return assemble(b, type, lambda outer: b(vector.BitCast, rows[outer], type=row_type(type)))


@lowering(vector.Shuffle)
def shuffle(op: vector.Shuffle, b: Builder) -> Any:
    v1, v2, mask = op.v1, op.v2, op.mask
    if v1.type.rank == 1:
        return NotImplemented
    first, second = Rows(b, v1), Rows(b, v2)
    if not v1.type.rank:
        return b(vector.Shuffle, first[()], second[()], mask=mask)

    def row_at(outer: Position) -> Value:
        chosen, count = max(mask[outer[0]], 0), v1.type.shape[0]
        return first[chosen, *outer[1:]] if chosen < count else second[chosen - count, *outer[1:]]

    return assemble(b, op.vector.type, row_at)


@lowering(vector.Interleave)
def interleave(op: vector.Interleave, b: Builder) -> Any:
    type = op.result.type
    if type.scalable == (True,):
        return NotImplemented
    halves = Rows(b, op.lhs), Rows(b, op.rhs)
    if type.scalable:
        return assemble(b, type, lambda outer: b(vector.Interleave, halves[0][outer], halves[1][outer]))
    return rearrange(b, type, lambda at: (halves[at[-1] % 2][at[:-1]], at[-1] // 2))


@lowering(vector.Deinterleave)
def deinterleave(op: vector.Deinterleave, b: Builder) -> Any:
    type = op.res1.type
    if type.scalable == (True,):
        return NotImplemented
    rows = Rows(b, op.source)
    split = cache(lambda outer: b.op(vector.Deinterleave, rows[outer]).results)

    def half(start: int) -> Value:
        if type.scalable:
            return assemble(b, type, lambda outer: split(outer)[start])
        return rearrange(b, type, lambda at: (rows[at[:-1]], 2 * at[-1] + start))

    return [half(0), half(1)]


def _shifted(position: Position, offsets: Position) -> Position:
    return (*map(sum, zip(position, offsets, strict=False)), *position[len(offsets) :])


@lowering(vector.ExtractStridedSlice)
def extract_strided_slice(op: vector.ExtractStridedSlice, b: Builder) -> Value:
    rows, offsets = Rows(b, op.source), op.offsets
    return rearrange(b, op.result.type, lambda at: rows.lane(_shifted(at, offsets)))


@lowering(vector.InsertStridedSlice)
def insert_strided_slice(op: vector.InsertStridedSlice, b: Builder) -> Value:
    part, whole, (*offsets, start) = op.value_to_store, op.dest, op.offsets
    new, old = Rows(b, part), Rows(b, whole)
    for outer in row_positions(part.type):
        target = _shifted((0,) * (whole.type.rank - part.type.rank) + outer, tuple(offsets))
        lanes: list[Lane] = [
            (new[outer], lane - start) if 0 <= lane - start < new.type.size else (old[target], lane)
            for lane in range(old.type.size)
        ]
        whole = vector.insert(b, pick(b, old.type, lanes), whole, target)
    return whole


@lowering(vector.FromElements)
def from_elements(op: vector.FromElements, b: Builder) -> Value:
    type, elements = op.dest.type, iter(op.elements)

    def row_at(outer: Position) -> Value:
        row = blank(b, row_type(type))
        for lane in range(row.type.size):
            row = vector.insert(b, next(elements), row, [lane])
        return row

    return assemble(b, type, row_at)


@lowering(vector.ToElements)
def to_elements(op: vector.ToElements, b: Builder) -> list[Value]:
    require_fixed(op.source.type)
    lanes = map(Rows(b, op.source).lane, positions(op.source.type.shape))
    return [vector.extract(b, row, [lane]) for row, lane in lanes]


lowering(vector.Extract)(lambda op, b: regular_extract(op, b) or NotImplemented)


@lowering(vector.Extract, vector.Insert)
def dynamic_row(op: vector.Extract | vector.Insert, b: Builder) -> Any:
    """Rows are registers, so one that is chosen at run time is selected from all."""
    whole = op.whole
    outer = op.static_position[: max(whole.type.rank - 1, 0)]
    if None not in outer:
        return NotImplemented
    row_type(whole.type)
    axis, position = outer.index(None), op.position
    before, wanted, after = position[:axis], position[axis], position[axis + 1 :]
    found = None
    for n in range(whole.type.shape[axis]):
        old, is_wanted = vector.extract(b, whole, [*before, n]), compare(wanted, "==", n)
        if isinstance(op, vector.Extract):
            found = select(is_wanted, old, found) if found else old
        else:
            new = vector.insert(b, op.value_to_store, old, after) if after else op.value_to_store
            whole = vector.insert(b, select(is_wanted, new, old), whole, [*before, n])
    return whole if found is None else vector.extract(b, found, after) if after else found


def lanes_below(b: Builder, type: VectorType, count: Any) -> Value:
    """The mask of a row with `count` active lanes."""
    if isinstance(count, Value) or (type.scalable and count > 0):
        return b(vector.CreateMask, [count], type=type)
    if count <= 0 or count >= type.size:
        return b.constant(int(count > 0), type)
    return b(arith.Constant, value=DenseAttr.of(type, [lane < count for lane in range(type.size)]))


@lowering(vector.CreateMask, vector.ConstantMask)
def mask(op: vector.CreateMask | vector.ConstantMask, b: Builder) -> Any:
    type, is_constant = op.result.type, isinstance(op, vector.ConstantMask)
    if type.rank < 2 and not is_constant:
        return NotImplemented
    *bounds, count = op.mask_dim_sizes if is_constant else map(known, op.operands)
    row = row_type(type)
    active = b.constant(1, row) if is_constant and count == row.size else lanes_below(b, row, count)

    def row_at(outer: Position) -> Value:
        inside = all_of(*(compare(n, "<", bound) for n, bound in zip(outer, bounds, strict=True)))
        chosen: Value = active if inside is True else select(inside, active, b.constant(0, row))
        return chosen

    return assemble(b, type, row_at)
