"""Stores tensors with their axes in the orders that `orders.py` chooses."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count
from typing import Any

from mlirc.dialects import linalg, tensor, views
from mlirc.dialects.arith.operators import as_value, known
from mlirc.ir import Builder, Op, Value
from mlirc.ir.affine import AffineMap
from mlirc.passes.tensor.orders import REORDERABLE, Order, can_reorder, choose_orders, is_dense, source_order


def _permuted(items: Sequence[Any], order: Order | None) -> list[Any]:
    return [items[axis] for axis in order] if order else list(items)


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
        order = None if order == tuple(sorted(order or ())) else order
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
        tensors = [self.in_order(each, order) for each in op.operands if is_dense(each)]
        build: Any = tensor.extract_slice if isinstance(op, tensor.ExtractSlice) else tensor.insert_slice
        return build(self.b, *tensors, *window)

    def reshape(self, op: Any, order: Order) -> Value:
        before = source_order(op, order)
        assert before
        source, type = self.in_order(op.operands[0], before), op.results[0].type
        type = type.replace(shape=tuple(_permuted(type.shape, order)))
        if isinstance(op, tensor.Cast):
            return views.cast(self.b, source, type)
        axes, is_expanding = count(), isinstance(op, tensor.ExpandShape)
        groups = [
            [next(axes) for _ in group] for group in _permuted(op.reassociation, before if is_expanding else order)
        ]
        if is_expanding:
            return views.cast(
                self.b, tensor.expand_shape(self.b, source, groups, _permuted(op.mixed_sizes, order)), type
            )
        return views.cast(self.b, tensor.collapse_shape(self.b, source, groups), type)

    def read_in_place(self, op: tensor.Extract | tensor.Dim) -> None:
        stored, order = self.stored.get(op.operands[0], (None, None))
        if stored and order and (isinstance(op, tensor.Extract) or isinstance(known(op.index), int)):
            self.b.before(op)
            if isinstance(op, tensor.Extract):
                op.replace(self.b(tensor.Extract, stored, _permuted(op.indices, order)))
            elif known(op.index) in order:
                op.replace(as_value(self.b, views.dim(self.b, stored, order.index(known(op.index)))))

    def rewrite(self, op: Op, orders: list[Order | None]) -> None:
        b = self.b
        b.before(op)
        if isinstance(op, linalg.Structured):
            if not any(orders) and not any(value in self.stored for value in op.inputs):
                return
            values = list(self.structured(op, orders))
        elif orders[0]:
            values = [(self.slice if isinstance(op, views.Slice) else self.reshape)(op, orders[0])]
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
    ops = list(filter(can_reorder, root.walk(REORDERABLE)))
    if not (chosen := choose_orders(ops)):
        return
    orders = [[chosen.get(result) for result in op.results] for op in ops]
    rewriter = _Rewriter(Builder(root))
    for op, its_orders in zip(ops, orders, strict=True):
        rewriter.rewrite(op, its_orders)
    for read in root.walk((tensor.Extract, tensor.Dim)):
        rewriter.read_in_place(read)  # type: ignore[arg-type]
