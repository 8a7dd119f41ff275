"""Softmax and its kin, and the normalisation layers."""

from collections.abc import Callable, Iterator
from typing import Any, Literal

from mlirc.ir.affine import dim, dims
from mlirc.onnx.definitions import Ints, onnx_op
from mlirc.onnx.elements import element_type, widened
from mlirc.onnx.movement import padded, replaced, split_axis
from mlirc.onnx.ops.reductions import norm, position_of
from mlirc.onnx.scalars import equal, exp, float_power, log1p, sqrt, where
from mlirc.onnx.scope import product, require, same_shape
from mlirc.onnx.tensors import Axes, Tensor, positions


def softmax(x: Tensor, axis: int) -> Tensor:
    y = x.widen()
    powers = y.map(lambda each, top: exp(each - top), y.max(axis, keepdims=True))
    return (powers * (1 / powers.sum(axis, keepdims=True))).cast(x.dtype)


def log_softmax(x: Tensor, axis: int) -> Tensor:
    y = x.widen()
    shifted = y - y.max(axis, keepdims=True)
    # The 1 of the largest element stays out of the sum, where it would swamp the others.
    others = shifted.map(lambda each: where(equal(each, 0), 0, exp(each))).sum(axis, keepdims=True)
    ties = equal(shifted, 0).cast(y.dtype).sum(axis, keepdims=True)
    return (shifted - log1p(others + (ties - 1))).cast(x.dtype)


def hardmax(x: Tensor, axis: int) -> Tensor:
    first = position_of(x, x.max(axis, keepdims=True), axis, keepdims=True)
    return equal(positions(x.shape)[axis], first).cast(x.dtype)


def _define_along_axis(op_type: str, function: Callable[[Tensor, int], Tensor]) -> None:
    @onnx_op(op_type)
    def along_one_axis(x: Tensor, *, axis: int = -1) -> Tensor:
        return function(x, x.axis(axis))

    @onnx_op(op_type, until=12)
    def along_all_axes_from(x: Tensor, *, axis: int = 1) -> Tensor:
        axis = x.axis(axis)
        return function(x.reshape([*x.shape[:axis], product(x.shape[axis:])]), axis).reshape(x.shape)


_define_along_axis("Softmax", softmax)
_define_along_axis("LogSoftmax", log_softmax)
_define_along_axis("Hardmax", hardmax)


def moments(x: Tensor, axes: Axes) -> tuple[Tensor, Tensor]:
    """The mean and the variance, which keep the dimensions."""
    mean = x.mean(axes, keepdims=True)
    return mean, x.map(lambda each, centre: (each - centre) * (each - centre), mean).mean(axes, keepdims=True)


def _standardised(x: Tensor, axes: Axes, epsilon: float) -> Tensor:
    mean, variance = moments(x, axes)
    return (x - mean) * (1 / sqrt(variance + epsilon))


def per_channel(x: Tensor, values: Tensor) -> Tensor:
    """`values` in the type that `x` is computed in, and shaped to broadcast along the channels."""
    require(x.rank > 1, f"needs a batch and channels, but has rank {x.rank}")
    same_shape(values.shape, x.shape[1:2], "numbers of channels")
    return values.cast(widened(x.dtype)).unsqueeze(range(1, x.rank - 1))


@onnx_op("BatchNormalization", since=7)
def batch_normalization(
    x: Tensor,
    scale: Tensor,
    bias: Tensor,
    mean: Tensor,
    var: Tensor,
    *,
    epsilon: float = 1e-5,
    momentum: float = 0.9,
    spatial: Literal[1] = 1,
    training_mode: int = 0,
) -> Iterator[Tensor]:
    y = x.widen().unsqueeze([1]) if x.rank == 1 else x.widen()
    running = per_channel(y, mean), per_channel(y, var)
    centre, variance = moments(y, [0, *range(2, y.rank)]) if training_mode else running
    factor = per_channel(y, scale) / sqrt(variance + epsilon)
    result = y.map(lambda each, m, a, b: ((each - m) * a + b).cast(x.dtype), centre, factor, per_channel(y, bias))
    yield result.reshape(x.shape)
    if training_mode:
        for given, old, new in zip((mean, var), running, (centre, variance), strict=True):
            yield (old * momentum + new * (1 - momentum)).reshape(given.shape).cast(given.dtype)


@onnx_op("InstanceNormalization")
def instance_normalization(x: Tensor, scale: Tensor, bias: Tensor, *, epsilon: float = 1e-5) -> Tensor:
    y = _standardised(x.widen(), range(2, x.rank), epsilon)
    return (y * per_channel(x, scale) + per_channel(x, bias)).cast(x.dtype)


def _standardised_groups(x: Tensor, count: int, epsilon: float) -> Tensor:
    """With the shape (batch, group, channel in it, ...)."""
    return _standardised(split_axis(x.widen(), 1, count), range(2, x.rank + 1), epsilon)


@onnx_op("GroupNormalization", until=20)
def group_normalization_by_group(
    x: Tensor, scale: Tensor, bias: Tensor, *, epsilon: float = 1e-5, num_groups: int
) -> Tensor:
    y = _standardised_groups(x, num_groups, epsilon)
    return (y * per_channel(y, scale) + per_channel(y, bias)).reshape(x.shape).cast(x.dtype)


@onnx_op("GroupNormalization")
def group_normalization(
    x: Tensor, scale: Tensor, bias: Tensor, *, epsilon: float = 1e-5, num_groups: int, stash_type: int = 1
) -> Tensor:
    y = _standardised_groups(x, num_groups, epsilon).reshape(x.shape)
    return (y * per_channel(x, scale) + per_channel(x, bias)).cast(x.dtype)


@onnx_op("LayerNormalization")
def layer_normalization(
    x: Tensor, scale: Tensor, bias: Tensor | None = None, *, axis: int = -1, epsilon: float = 1e-5, stash_type: int = 1
) -> Iterator[Tensor]:
    y = x.widen()
    mean, variance = moments(y, range(x.axis(axis), x.rank))
    factor = 1 / sqrt(variance + epsilon)
    scaled = ((y - mean) * factor).cast(x.dtype) * scale.broadcast_to(x.shape)
    yield scaled + bias.broadcast_to(x.shape) if bias else scaled
    yield from (each.cast(element_type(stash_type)) for each in (mean, factor))


@onnx_op("RMSNormalization")
def rms_normalization(
    x: Tensor, scale: Tensor, *, axis: int = -1, epsilon: float = 1e-5, stash_type: int = 1
) -> Tensor:
    y = x.widen()
    factor = 1 / sqrt((y * y).mean(range(x.axis(axis), x.rank), keepdims=True) + epsilon)
    return (y * factor).cast(scale.dtype) * scale.broadcast_to(x.shape)


@onnx_op("MeanVarianceNormalization")
def mean_variance_normalization(x: Tensor, *, axes: Ints = (0, 2, 3), epsilon: float = 1e-9) -> Tensor:
    y = x.widen()
    mean, variance = moments(y, axes)
    return ((y - mean) / (sqrt(variance) + epsilon)).cast(x.dtype)


@onnx_op("LpNormalization")
def lp_normalization(x: Tensor, *, axis: int = -1, p: Literal[1, 2] = 2) -> Tensor:
    return x.map(lambda each, length: where(equal(length, 0), 0, each / length), norm(x, p, axis, keepdims=True))


@onnx_op("LRN")
def local_response(x: Tensor, *, alpha: float = 1e-4, beta: float = 0.75, bias: float = 1.0, size: int) -> Any:
    require(x.rank > 1 and size > 0, f"cannot sum {size} channels in a tensor of rank {x.rank}")
    y, none = x.widen(), [0] * x.rank
    squares = padded(y * y, replaced(none, 1, (size - 1) // 2), replaced(none, 1, size // 2))
    totals = squares.view([*x.shape, size], replaced(dims(x.rank), 1, dim(1) + dim(x.rank))).sum(-1)
    return (y * float_power(totals * (alpha / size) + bias, -beta)).cast(x.dtype)
