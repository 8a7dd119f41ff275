"""Stores a tensor with its axes in another order where that suits the op that makes it.

A contraction with a constant operand is fastest when its output is contiguous along a loop of that constant, which
can then be packed while compiling: for a convolution, channels last. The order spreads to the tensors around it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mlirc.dialects import linalg, tensor, views
from mlirc.ir import Builder, Op, Value
from mlirc.ir.affine import AffineMap
from mlirc.ir.types import TensorType

Order = tuple[int, ...]
"""The axis that is stored at each position."""

LEAST_CHANNELS = 16  # fewer would leave lanes empty


def _permuted(items: Sequence[Any], order: Order | None) -> list[Any]:
    return [items[axis] for axis in order] if order else list(items)


def _is_dense(value: Value) -> bool:
    return isinstance(value.type, TensorType) and not value.type.encoding


def _can_reorder(op: Op | None) -> bool:
    if isinstance(op, tensor.ExtractSlice | tensor.InsertSlice):
        return not op.dropped_dims and _is_dense(op.source) and _is_dense(op.result)
    if isinstance(op, linalg.Structured):
        return bool(op.results) and all(_is_dense(each) for each in op.operands if linalg.is_array(each.type))
    return False


def _wanted_order(op: Op) -> Order | None:
    if not isinstance(op, linalg.Structured) or "reduction" not in op.iterator_types or len(op.results) != 1:
        return None
    loops, shape = op.indexing_maps[-1].projection, op.results[0].type.shape
    constants = [map for value, map in zip(op.inputs, op.indexing_maps, strict=False) if value.constant]
    if loops is None or len(constants) != 1 or len(op.inputs) != 2 or constants[0].projection is None:
        return None
    own = [axis for axis, loop in enumerate(loops) if loop in constants[0].projection]
    if not own or (shape[own[-1]] or 0) < LEAST_CHANNELS or own[-1] == len(shape) - 1:
        return None
    return (*(axis for axis in range(len(shape)) if axis not in own), *own)


def _runs_along(source: AffineMap, result: AffineMap) -> bool:
    """Whether each axis of one is walked by the loop of that axis of the other, as in a pointwise op or a pool."""
    pairs = list(zip(source.results, result.results, strict=False))
    return len(source.results) == len(result.results) and all(b.dims() <= a.dims() or not a.dims() for a, b in pairs)


class _Families:
    """Sets of tensors that share an order."""

    def __init__(self) -> None:
        self.leaders: dict[Value, Value] = {}

    def leader(self, value: Value) -> Value:
        while (parent := self.leaders.get(value, value)) is not value:
            self.leaders[value] = self.leaders.get(parent, parent)
            value = parent
        return value

    def join(self, result: Value, operand: Value) -> None:
        if _can_reorder(operand.op):
            self.leaders[self.leader(result)] = self.leader(operand)

    def add(self, op: Any) -> None:
        if not isinstance(op, linalg.Structured):
            for operand in filter(_is_dense, op.operands):
                self.join(op.result, operand)
            return
        maps = op.indexing_maps
        for result, output, map in zip(op.results, op.outputs, maps[len(op.inputs) :], strict=True):
            self.join(result, output)
            for value, source in zip(op.inputs, maps, strict=False):
                if _is_dense(value) and _runs_along(source, map):
                    self.join(result, value)


class _Rewriter:
    def __init__(self, b: Builder) -> None:
        self.b = b
        self.stored: dict[Value, tuple[Value, Order]] = {}
        """For a tensor that is now the transpose of another, that one and its order."""

    def transposed(self, value: Value, order: Order) -> Value:
        b, rank = self.b, len(order)
        empty = tensor.empty(b, _permuted(views.sizes(b, value), order), value.type.element)
        if isinstance(value.op, tensor.Empty):
            return empty
        maps = [AffineMap.identity(rank), AffineMap.of(rank, _permuted(AffineMap.identity(rank).results, order))]
        return linalg.generic(b, [value], [empty], maps, ["parallel"] * rank, lambda x, _: x).result

    def in_order(self, value: Value, order: Order | None) -> Value:
        stored, its_order = self.stored.get(value, (value, None))
        return stored if its_order == order else self.transposed(value, order) if order else value

    def structured(self, op: linalg.Structured, orders: list[Order | None]) -> Sequence[Value]:
        inputs = [self.stored.get(value, (value, None)) for value in op.inputs]
        outputs = list(map(self.in_order, op.outputs, orders))
        all_orders = [order for _, order in inputs] + orders
        maps = [
            map.replace(results=tuple(_permuted(map.results, order)))
            for map, order in zip(op.indexing_maps, all_orders, strict=True)
        ]
        fields = {"indexing_maps": maps, "iterator_types": op.iterator_types, "regions": [op.body]}
        return self.b.op(linalg.Generic, [value for value, _ in inputs], outputs, **fields).results

    def slice(self, op: Any, order: Order) -> Value:
        window = [_permuted(each, order) for each in (op.mixed_offsets, op.mixed_sizes, op.mixed_strides)]
        tensors = [self.in_order(each, order) for each in op.operands if _is_dense(each)]
        build: Any = tensor.extract_slice if isinstance(op, tensor.ExtractSlice) else tensor.insert_slice
        return build(self.b, *tensors, *window)

    def rewrite(self, op: Op, orders: list[Order | None]) -> None:
        b = self.b
        b.before(op)
        if isinstance(op, linalg.Structured):
            if not any(orders) and not any(value in self.stored for value in op.inputs):
                return
            values = list(self.structured(op, orders))
        elif orders[0]:
            values = [self.slice(op, orders[0])]
        else:
            return
        for position, (value, order) in enumerate(zip(values, orders, strict=True)):
            if order:  # for the users that need the old order; it is dead code if there is none
                back = self.transposed(value, tuple(map(order.index, range(len(order)))))
                values[position] = views.cast(b, back, op.result_types[position])
                self.stored[values[position]] = value, order
        op.replace(values)


def linalg_choose_layouts(root: Op) -> None:
    """Store the results of convolutions with constant filters, and the tensors around them, with channels last."""
    ops = [op for op in root.walk((linalg.Structured, tensor.ExtractSlice, tensor.InsertSlice)) if _can_reorder(op)]
    wishes = {op.results[0]: order for op in ops if (order := _wanted_order(op))}
    if not wishes:
        return
    families = _Families()
    for op in ops:
        families.add(op)
    chosen = {families.leader(value): order for value, order in wishes.items()}
    orders = [[chosen.get(families.leader(result)) for result in op.results] for op in ops]
    rewriter = _Rewriter(Builder(root))
    for op, its_orders in zip(ops, orders, strict=True):
        rewriter.rewrite(op, its_orders)
