"""Ops that compute each element on its own, from operands that broadcast."""

import functools
import math
from typing import Any, Literal

from mlirc.dialects import arith
from mlirc.ir.types import byte_size, f64, i1, i64, signless
from mlirc.onnx import scalars
from mlirc.onnx.definitions import onnx_op, onnx_ops
from mlirc.onnx.elements import element_type, is_float, is_unsigned
from mlirc.onnx.scalars import (
    Scalar,
    absolute,
    clamp,
    equal,
    erf,
    exp,
    expm1,
    log1p,
    maximum,
    minimum,
    not_equal,
    pointwise,
    primitive,
    scalar,
    tanh,
    where,
)
from mlirc.onnx.scope import require, scope
from mlirc.onnx.tensors import Tensor, loops


def _function(function: Any) -> Any:
    return lambda x: function(x)


def _in_float(function: Any) -> Any:
    """Half-precision elements are rounded once, after the whole formula."""

    @pointwise
    def compute(x: Scalar, *others: Any) -> Scalar:
        require(is_float(x.dtype), f"does not take elements of type {x.dtype}")
        return function(x.widen(), *others).cast(x.dtype)

    return compute


sigmoid = _in_float(lambda x: where(x < 0, (small := exp(-absolute(x))), 1) / (1 + small))
softplus = _in_float(lambda x: maximum(x, 0) + log1p(exp(-absolute(x))))
hard_sigmoid = _in_float(lambda x, alpha, beta: clamp(x * alpha + beta, 0, 1))
elu = _in_float(lambda x, alpha: where(x < 0, expm1(x) * alpha, x))

onnx_ops(
    Add=lambda a, b: a + b,
    Sub=lambda a, b: a - b,
    Mul=lambda a, b: a * b,
    Div=lambda a, b: a / b,
    Neg=lambda x: -x,
    Reciprocal=lambda x: 1 / x,
    Sign=lambda x: where(x > 0, scalar(1, x.dtype), where(x < 0, -1, x)),
    Sum=lambda x, *others: sum(others, x),
    Mean=lambda x, *others: sum(others, x) / (1 + len(others)),
    Max=lambda x, *others: functools.reduce(maximum, others, x),
    Min=lambda x, *others: functools.reduce(minimum, others, x),
    Equal=lambda a, b: equal(a, b),
    Less=lambda a, b: a < b,
    LessOrEqual=lambda a, b: a <= b,
    Greater=lambda a, b: a > b,
    GreaterOrEqual=lambda a, b: a >= b,
    IsNaN=lambda x: not_equal(x, x),
    Where=lambda condition, x, y: where(condition, x, y),
    Relu=lambda x: maximum(x, 0),
    LeakyRelu=lambda x, *, alpha=0.01: where(x < 0, x * alpha, x),
    ThresholdedRelu=lambda x, *, alpha=1.0: where(x > alpha, x, 0),
    Elu=lambda x, *, alpha=1.0: elu(x, alpha),
    Celu=lambda x, *, alpha=1.0: where(x < 0, expm1(x / alpha) * alpha, x),
    Selu=lambda x, *, alpha=1.6732632423543772, gamma=1.0507009873554805: elu(x, alpha) * gamma,
    HardSigmoid=lambda x, *, alpha=0.2, beta=0.5: hard_sigmoid(x, alpha, beta),
    HardSwish=lambda x: x * hard_sigmoid(x, 1 / 6, 0.5),
    Swish=lambda x, *, alpha=1.0: x * sigmoid(x * alpha),
    Mish=lambda x: x * tanh(softplus(x)),
    Softsign=lambda x: x / (1 + absolute(x)),
    Shrink=lambda x, *, bias=0.0, lambd=0.5: where(x < -lambd, x + bias, where(x > lambd, x - bias, 0)),
    Abs=_function(absolute),
    Round=_function(scalars.rint),
    Sigmoid=_function(sigmoid),
    Softplus=_function(softplus),
)
for _name in "Exp Expm1 Log Log1p Sqrt Tanh Erf Sin Cos Floor Ceil".split():
    onnx_op(_name)(_function(getattr(scalars, _name.lower())))
for _name in "tan sinh cosh asin acos atan asinh acosh atanh".split():
    onnx_op(_name.title())(_function(primitive(_name.replace("a", "arc", _name[0] == "a"), f"math.{_name}")))

onnx_op("PRelu", since=7)(lambda x, slope: where(x < 0, x * slope, x))
onnx_op("And", "BitwiseAnd")(lambda a, b: a & b)
onnx_op("Or", "BitwiseOr")(lambda a, b: a | b)
onnx_op("Xor", "BitwiseXor")(lambda a, b: a ^ b)
onnx_op("Not", "BitwiseNot")(lambda x: ~x)


@onnx_op("BitShift")
def bit_shift(x: Scalar, amount: Scalar, *, direction: Literal["LEFT", "RIGHT"]) -> Scalar:
    """An amount that is negative, or the width or more, shifts every bit out."""
    last = x.dtype.width - 1
    is_inside = (amount >= 0) & (amount <= last)
    shifted = (scalars.shift_left if direction == "LEFT" else scalars.shift_right)(x, where(is_inside, amount, last))
    return shifted if direction == "RIGHT" and not is_unsigned(x.dtype) else where(is_inside, shifted, 0)


@onnx_op("Mod")
def modulo(a: Scalar, b: Scalar, *, fmod: Literal[0, 1] = 0) -> Scalar:
    """The sign is that of `b`, or with `fmod` that of `a`."""
    rest = scalars.remainder(a, b)
    if fmod or is_unsigned(a.dtype):
        return rest
    zero = where(b < 0, scalar(-0.0, a.dtype), 0)
    return where(equal(rest, 0), zero, where((rest < 0) ^ (b < 0), rest + b, rest))


@onnx_op("Pow")
def power(base: Scalar, exponent: Scalar) -> Scalar:
    if exponent.number in (1, 2, 3, 4):
        return functools.reduce(scalars.multiply, [base.widen()] * int(exponent.number)).cast(base.dtype)
    if is_float(base.dtype) or is_float(exponent.dtype):
        dtype = base.widen().dtype if is_float(base.dtype) else f64
        return scalars.float_power(base.cast(dtype), exponent.cast(dtype)).cast(base.dtype)
    # Any base but 0, 1 and -1 overflows beyond the sixth bit of the exponent.
    count, total, square = exponent.cast(i64), scalar(1, base.dtype), base
    for bit in range(6):
        total, square = where(not_equal(count & 1 << bit, 0), total * square, total), square * square
    return where((count < 0) & (absolute(base) > 1) | (count > 0) & equal(base, 0), 0, total)


@onnx_op("Gelu")
def gelu(x: Scalar, *, approximate: Literal["none", "tanh"] = "none") -> Scalar:
    y = x.widen()
    curve = tanh((y + y * y * y * 0.044715) * math.sqrt(2 / math.pi)) if approximate == "tanh" else erf(y * 0.5**0.5)
    return (y * 0.5 * (1 + curve)).cast(x.dtype)


@onnx_op("IsInf")
def is_infinite(x: Scalar, *, detect_negative: int = 1, detect_positive: int = 1) -> Scalar:
    return equal(x, -math.inf) & bool(detect_negative) | equal(x, math.inf) & bool(detect_positive)


@onnx_op("Clip")
def clip(x: Scalar, min: Scalar | float | None = None, max: Scalar | float | None = None) -> Scalar:
    x = x if min is None else maximum(x, min)
    return x if max is None else minimum(x, max)


@onnx_op("Cast")
def cast(x: Tensor, *, to: int, saturate: int = 1, round_mode: str = "up") -> Tensor:
    return x.cast(element_type(to))


@onnx_op("CastLike")
def cast_like(x: Tensor, like: Tensor, *, saturate: int = 1, round_mode: str = "up") -> Tensor:
    return x.cast(like.dtype)


@onnx_op("Identity")
def identity(x: Tensor) -> Tensor:
    return x


@onnx_op("SwiGLU")
def swiglu(gate: Scalar, x: Scalar, *, alpha: float = 1.0) -> Scalar:
    return (gate.widen() * sigmoid(gate.widen() * alpha) * x.widen()).cast(x.dtype)


@onnx_op("GeGLU", like=gelu)
def geglu(gate: Scalar, x: Scalar, **settings: Any) -> Scalar:
    return (gelu(gate.widen(), **settings) * x.widen()).cast(x.dtype)


@onnx_op("BitCast")
def bit_cast(x: Tensor, *, to: int) -> Tensor:
    dtype = element_type(to)
    require(byte_size(dtype) == byte_size(x.dtype), f"cannot read the bits of {x.dtype} as {dtype}")
    if i1 in (dtype, x.dtype) or signless(dtype) is signless(x.dtype):
        return x.cast(dtype)
    return loops(lambda each: Scalar(scope().b(arith.Bitcast, each.value, type=signless(dtype)), dtype), [x])
