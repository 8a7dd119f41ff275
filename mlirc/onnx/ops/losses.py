"""Loss functions."""

from typing import Literal

from mlirc.ir.types import i64
from mlirc.onnx.definitions import onnx_op
from mlirc.onnx.movement import replaced
from mlirc.onnx.ops.normalisation import log_softmax
from mlirc.onnx.scalars import equal, where
from mlirc.onnx.scope import same_shape
from mlirc.onnx.tensors import Tensor, full, positions, require_all

Reduction = Literal["none", "sum", "mean"]


@onnx_op("NegativeLogLikelihoodLoss")
def negative_log_likelihood(
    x: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    *,
    ignore_index: int | None = None,
    reduction: Reduction = "mean",
) -> Tensor:
    classes, target = x.shape[x.axis(1)], target.cast(i64)
    shape = same_shape(target.shape, replaced(x.shape, 1), "shapes of the targets and the samples")
    is_ignored = target < target if ignore_index is None else equal(target, ignore_index)
    chosen = where(is_ignored, 0, target)
    require_all((chosen >= 0) & (chosen < classes), "has a target that is out of range")
    weights = where(is_ignored, 0, (weight or full([], 1, x.dtype)).widen().broadcast_to([classes]).take(chosen))
    first, *rest = positions(shape)
    losses = where(is_ignored, 0, -x.take(first, chosen, *rest).widen() * weights)
    total = losses if reduction == "none" else losses.sum()
    return (total / weights.sum() if reduction == "mean" else total).cast(x.dtype)


@onnx_op("SoftmaxCrossEntropyLoss")
def softmax_cross_entropy(
    x: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    *,
    ignore_index: int | None = None,
    reduction: Reduction = "mean",
) -> tuple[Tensor, Tensor]:
    logs = log_softmax(x, x.axis(1))
    return negative_log_likelihood(logs, target, weight, ignore_index=ignore_index, reduction=reduction), logs
