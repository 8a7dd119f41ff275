"""Reductions along axes."""

from collections.abc import Callable
from typing import Any

from mlirc.ir.types import f64, i64
from mlirc.onnx.definitions import Integers, constants_in, onnx_op
from mlirc.onnx.elements import is_float, limits
from mlirc.onnx.scalars import absolute, equal, exp, float_power, log, multiply, not_equal, sqrt, where
from mlirc.onnx.scope import require, require_at_least
from mlirc.onnx.tensors import Axes, Tensor, positions


def _as_float(x: Tensor) -> Tensor:
    return x.widen() if is_float(x.dtype) else x.cast(f64)


def norm(x: Tensor, p: int, axes: Axes, keepdims: bool = False) -> Tensor:
    require(p > 0, f"cannot take a norm of order {p}")
    if p == 1:
        return absolute(x).sum(axes, keepdims)
    powers = _as_float(x).map(lambda each: each * each if p == 2 else float_power(absolute(each), p))
    return powers.sum(axes, keepdims).map(
        lambda total: (sqrt(total) if p == 2 else float_power(total, 1 / p)).cast(x.dtype)
    )


def log_sum_exp(x: Tensor, axes: Axes, keepdims: bool) -> Tensor:
    y = _as_float(x)
    shift = y.max(axes, keepdims=True).map(lambda top: where(absolute(top) < limits(y.dtype)[1], top, 0))
    total = exp(y - shift).sum(axes, keepdims)
    return (log(total) + shift.reshape(total.shape)).cast(x.dtype)


_REDUCTIONS: dict[str, Callable[[Tensor, Axes, bool], Tensor]] = {
    "ReduceSum": Tensor.sum,
    "ReduceMean": Tensor.mean,
    "ReduceMax": Tensor.max,
    "ReduceMin": Tensor.min,
    "ReduceProd": lambda x, *how: x.widen().reduce(multiply, 1, *how).cast(x.dtype),
    "ReduceL1": lambda x, *how: norm(x, 1, *how),
    "ReduceL2": lambda x, *how: norm(x, 2, *how),
    "ReduceSumSquare": lambda x, *how: x.map(lambda each: each.widen() * each.widen()).sum(*how).cast(x.dtype),
    "ReduceLogSum": lambda x, *how: log(_as_float(x).sum(*how)).cast(x.dtype),
    "ReduceLogSumExp": log_sum_exp,
}


def _reduction(reduce: Callable[[Tensor, Axes, bool], Tensor]) -> Any:
    def definition(x: Tensor, axes: Integers = (), *, keepdims: int = 1, noop_with_empty_axes: int = 0) -> Tensor:
        return reduce(x, constants_in(axes, "axes") or ([] if noop_with_empty_axes else None), bool(keepdims))

    return definition


def position_of(x: Tensor, extreme: Tensor, axis: int, keepdims: bool, last: bool = False) -> Tensor:
    """Of the first or last element along `axis` that is `extreme`, or NaN."""
    require_at_least(x.shape[axis], 1, "has no element to choose along its axis")
    nowhere = -1 if last else limits(i64)[1]
    found = x.map(
        lambda each, best, at: where(equal(each, best) | not_equal(each, each), at, nowhere),
        extreme,
        positions(x.shape)[axis],
    )
    return found.max(axis, keepdims) if last else found.min(axis, keepdims)


def _arg_reduction(reduce: Callable[[Tensor, Axes, bool], Tensor]) -> Any:
    def definition(x: Tensor, *, axis: int = 0, keepdims: int = 1, select_last_index: int = 0) -> Tensor:
        return position_of(x, reduce(x, axis, True), axis, bool(keepdims), bool(select_last_index))

    return definition


for _name, _reduce in _REDUCTIONS.items():
    onnx_op(_name)(_reduction(_reduce))
onnx_op("ArgMax")(_arg_reduction(Tensor.max))
onnx_op("ArgMin")(_arg_reduction(Tensor.min))
