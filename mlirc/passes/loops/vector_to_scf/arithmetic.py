"""Products, reductions and scans become arithmetic on rows. A `mask` is that of the `vector.mask` around the op."""

from __future__ import annotations

from typing import Any

from mlirc.dialects import arith, vector
from mlirc.dialects.arith.combining import combiner, neutral_of
from mlirc.dialects.arith.operators import select
from mlirc.dialects.vector.common import dims_of, vector_of
from mlirc.ir import Builder, Type, Value
from mlirc.ir.types import FloatType, element_of, with_element
from mlirc.passes.loops.vector_to_scf.rows import Position, Rows, assemble, row_positions, spread
from mlirc.rewrite import Lowering

lowering = Lowering()


def _combine(b: Builder, kind: str, left: Value, right: Value) -> Value:
    return b(combiner(kind, element_of(left.type)), left, right)


def _accumulate_product(b: Builder, kind: str, left: Value, right: Value, total: Value) -> Value:
    if kind == "add" and isinstance(total.type.element, FloatType):
        return b(vector.FMA, left, right, total)
    return _combine(b, kind, _combine(b, "mul", left, right), total)


def _reduce(b: Builder, kind: str, row: Value, total: Value | None, mask: Value | None, **flags: Any) -> Value:
    if mask:
        element = row.type.element
        row = select(mask, row, b.constant(neutral_of(combiner(kind, element), element), row.type))
    return b(vector.Reduction, row, total, kind=kind, **flags)


def masked_reduction(op: vector.Reduction, b: Builder, mask: Value) -> Value:
    return _reduce(b, op.kind, op.vector, op.acc, mask, fastmath=op.fastmath)


@lowering(vector.MultiDimReduction)
def multi_reduction(op: vector.MultiDimReduction, b: Builder, mask: Value | None = None) -> Value:
    type, kind, reduced = op.source.type, op.kind, op.reduction_dims
    rows, masks = Rows(b, op.source), None if mask is None else Rows(b, mask)
    totals: dict[Position, Value] = {}
    for outer in row_positions(type):
        kept = tuple(n for axis, n in enumerate(outer) if axis not in reduced)
        total = totals.get(kept) or (vector.extract(b, op.acc, kept) if kept else op.acc)
        active = None if masks is None else masks[outer]
        if type.rank - 1 in reduced:
            totals[kept] = _reduce(b, kind, rows[outer], total, active)
        else:
            totals[kept] = select(active or True, _combine(b, kind, rows[outer], total), total)
    result = op.acc
    for kept, total in totals.items():
        result = vector.insert(b, total, result, kept)
    return result


@lowering(vector.OuterProduct)
def outer_product(op: vector.OuterProduct, b: Builder, mask: Value | None = None) -> Value:
    type, acc = op.result.type, op.acc
    left, right = spread(b, op.lhs, [0], type), spread(b, op.rhs, [1], type)

    def row_at(outer: Position) -> Value:
        if acc is None:
            return _combine(b, "mul", left(outer), right(outer))
        return _accumulate_product(b, op.kind, left(outer), right(outer), vector.extract(b, acc, outer))

    result: Value = select(mask if mask and acc else True, assemble(b, type, row_at), acc)
    return result


def _promoted(b: Builder, value: Value, element: Type) -> Value:
    old = value.type.element
    if old is element:
        return value
    if type(old) is not type(element) or old.width >= element.width:
        raise NotImplementedError(f"an accumulator of '{element}' cannot hold products of '{old}'")
    return b(arith.ExtF if isinstance(old, FloatType) else arith.ExtSI, value, type=with_element(value.type, element))


@lowering(vector.Contraction)
def contract(op: vector.Contraction, b: Builder, mask: Value | None = None) -> Value:
    """The lanes run along the result's last dimension, or along that of `lhs` if the result is a scalar."""
    kind, acc, dims = op.kind, op.acc, op.iteration_dims
    left_dims, right_dims, kept = (map.projection for map in op.indexing_maps)
    inner = kept or left_dims
    order = [*(dim for dim in range(len(dims)) if dim not in inner), *inner]
    space = vector_of([dims[dim] for dim in order], element_of(acc.type))

    def rows_of(value: Value, own_dims: Any) -> Any:
        return spread(b, value, [order.index(dim) for dim in own_dims], space)

    left = rows_of(_promoted(b, op.lhs, space.element), left_dims)
    right = rows_of(_promoted(b, op.rhs, space.element), right_dims)
    active = rows_of(mask, range(len(dims))) if mask else lambda outer: None
    if not kept:
        is_scalar = acc.type is space.element
        total = acc if is_scalar else vector.extract(b, acc, [])
        for outer in row_positions(space):
            total = _reduce(b, kind, _combine(b, "mul", left(outer), right(outer)), total, active(outer))
        return total if is_scalar else b(vector.Broadcast, total, type=acc.type)
    totals = Rows(b, acc)
    for outer in row_positions(space):
        target = outer[len(order) - len(kept) :]
        updated = _accumulate_product(b, kind, left(outer), right(outer), totals[target])
        totals[target] = select(active(outer) or True, updated, totals[target])
    return assemble(b, acc.type, totals.__getitem__)


@lowering(vector.Scan)
def scan(op: vector.Scan, b: Builder) -> list[Value]:
    type, dim, initial = op.source.type, op.reduction_dim, op.initial_value
    if initial.type.element is not type.element:
        raise NotImplementedError("the initial value and the source have different element types")
    if dims_of(type)[dim][1]:
        raise NotImplementedError("it scans a scalable dimension")
    order = [dim, *(axis for axis in range(type.rank) if axis != dim)]
    source = result = b(vector.Transpose, op.source, permutation=order)
    count = type.shape[dim]
    terms = [vector.extract(b, source, [n]) for n in range(count if op.inclusive else count - 1)]
    if not op.inclusive:
        terms.insert(0, initial if initial.type.rank else vector.extract(b, initial, []))
    total = terms[0]
    for n, term in enumerate(terms):
        total = _combine(b, op.kind, total, term) if n else total
        result = vector.insert(b, total, result, [n])
    restored = b(vector.Transpose, result, permutation=[order.index(axis) for axis in range(type.rank)])
    return [restored, b(vector.Broadcast, total, type=initial.type)]
