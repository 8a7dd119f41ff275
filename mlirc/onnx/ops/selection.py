"""Ops that choose elements by their values."""

from collections.abc import Iterator
from typing import Any

from mlirc.ir.types import i1, i64
from mlirc.onnx import scalars
from mlirc.onnx.definitions import onnx_op
from mlirc.onnx.movement import concatenated, gathered, ranked, replaced, row_of
from mlirc.onnx.scalars import equal, maximum, not_equal
from mlirc.onnx.scope import product, require_at_least
from mlirc.onnx.sequential import accumulated, repeat, scattered, true_positions
from mlirc.onnx.sorting import reordered, sorted_order
from mlirc.onnx.tensors import Tensor, arange, full, positions, require_all


@onnx_op("TopK")
def top_k(x: Tensor, k: Tensor | int, *, axis: int = -1, largest: int = 1, sorted: int = 1) -> tuple[Tensor, Tensor]:
    axis, count = x.axis(axis), k if isinstance(k, int) else k.item().index
    require_at_least(count, 0, "has a negative k")
    require_at_least(x.shape[axis], count, "has a k that is larger than its axis")
    order = sorted_order(x, axis, bool(largest), count)
    return x.take(*replaced(positions(order.shape), axis, order)), order


def _coordinates(mask: Tensor) -> list[Tensor]:
    """Of the true elements, a vector for each axis."""
    found = true_positions(mask.reshape([mask.size]))
    steps = [(product(mask.shape[axis + 1 :]), size) for axis, size in enumerate(mask.shape)]
    return [found.map(lambda i, step, size: scalars.remainder(i / step, size), *each) for each in steps]


@onnx_op("NonZero")
def non_zero(x: Tensor) -> Tensor:
    if not x.rank:
        return full([0, x.cast(i1).item().index], 0, i64)
    return concatenated([each.unsqueeze([0]) for each in _coordinates(x.cast(i1))], 0)


@onnx_op("Compress")
def compress(x: Tensor, condition: Tensor, *, axis: int | None = None) -> Tensor:
    x, axis = (x.reshape([x.size]), 0) if axis is None else (x, x.axis(axis))
    kept = true_positions(ranked(condition, 1).cast(i1))
    require_all(kept < x.shape[axis], "has a condition that is true beyond its axis")
    return gathered(x, kept, axis)


@onnx_op("Unique")
def unique(x: Tensor, *, axis: int | None = None, sorted: int = 1) -> Iterator[Tensor]:
    x, axis = (x.reshape([x.size]), 0) if axis is None else (x, x.axis(axis))
    others = [each for each in range(x.rank) if each != axis]
    count, width = x.shape[axis], product(x.shape[each] for each in others)
    rows = x.transpose([axis, *others]).reshape([count, width])

    def by_column(i: Any, order: Tensor) -> list[Tensor]:
        return [reordered(order, row_of(rows, 1, width - 1 - i))]

    (order,) = repeat(width, [arange(count)], by_column)
    previous = order.take(maximum(arange(count) - 1, 0))
    is_first = not_equal(gathered(rows, order, 0), gathered(rows, previous, 0)).max(1) | equal(arange(count), 0)
    firsts = order.take(true_positions(is_first))
    groups = accumulated(is_first.cast(i64), 0, scalars.add) - 1
    if not sorted:
        arrival = reordered(numbers := arange(firsts.size), firsts)
        firsts, groups = firsts.take(arrival), scattered(full(firsts.shape, 0, i64), [arrival], numbers).take(groups)
    yield from (gathered(x, firsts, axis), firsts)
    yield scattered(full([count], 0, i64), [order], groups)
    yield scattered(full(firsts.shape, 0, i64), [groups], full([count], 1, i64), scalars.add)
