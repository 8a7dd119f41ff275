"""Ops that choose elements by their values."""

from collections.abc import Iterator
from typing import Any

from mlirc.ir.types import i1, i64
from mlirc.onnx import scalars
from mlirc.onnx.definitions import onnx_op
from mlirc.onnx.movement import concatenated, gathered, narrowed, ranked, replaced, row_of
from mlirc.onnx.scalars import Scalar, equal, maximum, minimum, not_equal, where
from mlirc.onnx.scope import product, require_at_least, same_shape
from mlirc.onnx.sequential import accumulated, repeat, scattered, sorted_order, true_positions, with_part
from mlirc.onnx.tensors import Tensor, arange, full, positions, require_all


@onnx_op("TopK")
def top_k(x: Tensor, k: Tensor | int, *, axis: int = -1, largest: int = 1, sorted: int = 1) -> tuple[Tensor, Tensor]:
    axis, count = x.axis(axis), k if isinstance(k, int) else k.item().index
    require_at_least(count, 0, "has a negative k")
    require_at_least(x.shape[axis], count, "has a k that is larger than its axis")
    order = narrowed(sorted_order(x, axis, bool(largest)), axis, 0, count)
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
        return [order.take(sorted_order(row_of(rows, 1, width - 1 - i).take(order), 0))]

    (order,) = repeat(width, [arange(count)], by_column)
    previous = order.take(maximum(arange(count) - 1, 0))
    is_first = not_equal(gathered(rows, order, 0), gathered(rows, previous, 0)).max(1) | equal(arange(count), 0)
    firsts = order.take(true_positions(is_first))
    groups = accumulated(is_first.cast(i64), 0, scalars.add) - 1
    if not sorted:
        arrival = sorted_order(firsts, 0)
        firsts, groups = firsts.take(arrival), sorted_order(arrival, 0).take(groups)
    yield from (gathered(x, firsts, axis), firsts)
    yield scattered(full([count], 0, i64), [order], groups)
    yield scattered(full(firsts.shape, 0, i64), [groups], full([count], 1, i64), scalars.add)


@onnx_op("NonMaxSuppression")
def non_max_suppression(
    boxes: Tensor,
    scores: Tensor,
    most: Tensor | None = None,
    iou_threshold: Tensor | None = None,
    score_threshold: Tensor | None = None,
    *,
    center_point_box: int = 0,
) -> Tensor:
    (batch, _, count), shape = ranked(scores, 3).shape, scores.shape
    same_shape(boxes.shape, [batch, count, 4], "numbers of boxes and scores")
    a, b, c, d = (row_of(boxes, 2, column).placed(shape, [0, 2]) for column in range(4))
    edges = (
        [a - c / 2, b - d / 2, a + c / 2, b + d / 2]
        if center_point_box
        else [minimum(a, c), minimum(b, d), maximum(a, c), maximum(b, d)]
    )
    limit = iou_threshold.item() if iou_threshold else 0
    rounds = minimum(maximum(most.item().cast(i64), 0), count).index if most else 0
    at = positions(shape)

    def is_apart(y0: Any, x0: Any, y1: Any, x1: Any, v0: Any, u0: Any, v1: Any, u1: Any) -> Scalar:
        shared = maximum(minimum(y1, v1) - maximum(y0, v0), 0) * maximum(minimum(x1, u1) - maximum(x0, u0), 0)
        return ~(shared / ((y1 - y0) * (x1 - x0) + (v1 - v0) * (u1 - u0) - shared) > limit)

    def choose(i: Any, alive: Tensor, chosen: Tensor) -> list[Tensor]:
        top = where(alive, scores, float("-inf")).max(2, keepdims=True)
        best = where(alive & equal(scores, top), at[2], count).min(2, keepdims=True)
        winner = [each.take(*positions(best.shape)[:2], minimum(best, count - 1)) for each in edges]
        alive = alive & not_equal(at[2], best) & Tensor.elementwise(is_apart, *edges, *winner)
        return [alive, with_part(chosen, best, [0, 0, i])]

    alive = scores > score_threshold.item() if score_threshold else full(shape, True, i1)
    _, chosen = repeat(rounds, [alive, full([*shape[:2], rounds], 0, i64)], choose)
    found = _coordinates(chosen < count)
    return concatenated([each.unsqueeze([1]) for each in (*found[:2], chosen.take(*found))], 1)
