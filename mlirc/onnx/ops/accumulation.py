"""Scatters and running totals."""

from typing import Any, Literal

from mlirc.ir.types import f64, i1, i64
from mlirc.onnx import scalars
from mlirc.onnx.definitions import constants_in, onnx_op
from mlirc.onnx.elements import is_float, is_unsigned, u64
from mlirc.onnx.movement import flipped, narrowed, padded, replaced
from mlirc.onnx.ops.indexing import element_positions, floor_remainder, slice_positions
from mlirc.onnx.scalars import Scalar, absolute, equal, exp, log1p, maximum, minimum, where
from mlirc.onnx.scope import require, require_at_least, same_shape
from mlirc.onnx.sequential import accumulated, scattered
from mlirc.onnx.tensors import Tensor, full, positions, require_all

Combination = Literal["none", "add", "mul", "max", "min", "mean"]
_COMBINE = {"none": None, "add": scalars.add, "mul": scalars.multiply, "max": maximum, "min": minimum}


def _combined(x: Tensor, targets: list[Tensor], updates: Tensor, reduction: str) -> Tensor:
    if reduction != "mean":
        return scattered(x, targets, updates, _COMBINE[reduction])
    require(x.dtype is not i1, "cannot take the mean of booleans")
    wide = f64 if is_float(x.dtype) else u64 if is_unsigned(x.dtype) else i64
    totals = scattered(x.cast(wide), targets, updates.cast(wide), scalars.add)
    counts = scattered(full(x.shape, 1, wide), targets, full(updates.shape, 1, wide), scalars.add)
    return ((totals if wide is f64 else totals - totals.map(floor_remainder, counts)) / counts).cast(x.dtype)


@onnx_op("ScatterElements", "Scatter")
def scatter_elements(
    x: Tensor, indices: Tensor, updates: Tensor, *, axis: int = 0, reduction: Combination = "none"
) -> Tensor:
    return _combined(x, element_positions(x, indices, x.axis(axis)), updates, reduction)


@onnx_op("ScatterND")
def scatter_nd(x: Tensor, indices: Tensor, updates: Tensor, *, reduction: Combination = "none") -> Tensor:
    return _combined(x, slice_positions(x, indices), updates, reduction)


@onnx_op("TensorScatter")
def tensor_scatter(
    cache: Tensor,
    update: Tensor,
    starts: Tensor | None = None,
    *,
    axis: int = -2,
    mode: Literal["linear", "circular"] = "linear",
) -> Tensor:
    axis = cache.axis(axis)
    same_shape(replaced(cache.shape, axis), replaced(update.shape, axis))
    at: list[Any] = positions(update.shape)
    room, starts = cache.shape[axis], starts.broadcast_to(cache.shape[:1]) if starts else full(cache.shape[:1], 0, i64)
    require_at_least(room, update.shape[axis], "has an update that is longer than its cache")
    target = at[axis] + starts.placed(update.shape, [0])
    target = target.map(floor_remainder, room) if mode == "circular" else target
    require_all((target >= 0) & (target < room), "writes outside its cache")
    return scattered(cache, replaced(at, axis, target), update)


def _cumulative(combine: Any, initial: int) -> Any:
    def definition(x: Tensor, axis: Tensor, *, exclusive: int = 0, reverse: int = 0) -> Tensor:
        axes = x.axes(constants_in(axis, "axis"))
        require(len(axes) == 1, f"needs one axis, but has {len(axes)}")
        y, none = flipped(x.widen(), axes if reverse else []), [0] * x.rank
        if exclusive:
            y = narrowed(padded(y, replaced(none, axes[0], 1), none, initial), axes[0], 0, x.shape[axes[0]])
        return flipped(accumulated(y, axes[0], combine), axes if reverse else []).cast(x.dtype)

    return definition


onnx_op("CumSum")(_cumulative(scalars.add, 0))
onnx_op("CumProd")(_cumulative(scalars.multiply, 1))


@onnx_op("LogCumSumExp")
def log_cum_sum_exp(x: Tensor, *, axis: int = 0) -> Tensor:
    def combine(a: Scalar, b: Scalar) -> Scalar:
        return maximum(a, b) + log1p(exp(where(equal(a, b), 0, -absolute(a - b))))

    return accumulated(x.widen(), x.axis(axis), combine).cast(x.dtype)
