"""Arithmetic on one element. On constants it is done at once, by NumPy; on a Tensor, to each element."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import wraps
from typing import Any

from mlirc.dialects import arith
from mlirc.dialects.arith.operators import Index
from mlirc.ir import CompileError, Type, Value, registry
from mlirc.ir.types import i1, i32, i64, index, signless
from mlirc.onnx.elements import as_array, is_float, is_unsigned, np, widened
from mlirc.onnx.scope import scope


class ManyValues(Exception):
    """A whole array of constants met a value that is known only at run time."""


class Operators:
    """What a Scalar and a Tensor share. `==` is identity; see `equal`."""

    dtype: Type

    def __add__(self, other: Any) -> Any:
        return add(self, other)

    def __sub__(self, other: Any) -> Any:
        return subtract(self, other)

    def __rsub__(self, other: Any) -> Any:
        return subtract(other, self)

    def __mul__(self, other: Any) -> Any:
        return multiply(self, other)

    def __truediv__(self, other: Any) -> Any:
        return divide(self, other)

    def __rtruediv__(self, other: Any) -> Any:
        return divide(other, self)

    def __and__(self, other: Any) -> Any:
        return bitwise_and(self, other)

    def __or__(self, other: Any) -> Any:
        return bitwise_or(self, other)

    def __xor__(self, other: Any) -> Any:
        return bitwise_xor(self, other)

    def __lt__(self, other: Any) -> Any:
        return less(self, other)

    def __le__(self, other: Any) -> Any:
        return less_equal(self, other)

    def __gt__(self, other: Any) -> Any:
        return less(other, self)

    def __ge__(self, other: Any) -> Any:
        return less_equal(other, self)

    def __neg__(self) -> Any:
        return _negate(self) if is_float(self.dtype) else 0 - self

    def __invert__(self) -> Any:
        return self ^ -1

    __radd__, __rmul__ = __add__, __mul__

    def cast(self, dtype: Type) -> Any:
        return self if dtype is self.dtype else _cast(self, dtype)

    def widen(self) -> Any:
        return self.cast(widened(self.dtype))


class Scalar(Operators):
    """`held` is a value of the signless type, or a NumPy array: one constant, or all of a tensor's at once."""

    def __init__(self, held: Any, dtype: Type) -> None:
        self.held: Any = held if isinstance(held, Value) else as_array(held, dtype)
        self.dtype = dtype

    @property
    def is_constant(self) -> bool:
        return not isinstance(self.held, Value)

    @property
    def number(self) -> Any:
        """The one constant, or None."""
        return self.held.item() if self.is_constant and self.held.size == 1 else None

    @property
    def value(self) -> Value:
        if not self.is_constant:
            return self.held
        if self.held.size != 1:
            raise ManyValues
        return scope().b.constant(self.number, signless(self.dtype))

    @property
    def index(self) -> Index:
        if is_float(self.dtype):
            raise CompileError(f"needs integers for sizes and positions, not {self.dtype}")
        wide = self.cast(i64)
        if wide.number is not None:
            return wide.number
        op = wide.value.op
        return op.source if isinstance(op, arith.IndexCast) else scope().b(arith.IndexCast, wide.value, type=index)

    @property
    def condition(self) -> Value | bool:
        return self.number if self.is_constant else self.held


def scalar(source: Any, dtype: Type = i64) -> Scalar:
    """A Python number, a size or a condition, as an element. A Scalar stays as it is."""
    if isinstance(source, Scalar):
        return source
    if not isinstance(source, Value):
        return Scalar(source, dtype)
    if source.type is index:
        source = scope().b(arith.IndexCast, source, type=i64)
    return Scalar(source, source.type).cast(dtype)


def pointwise(function: Callable[..., Any]) -> Callable[..., Any]:
    """Lets a function of Scalars take Tensors, which broadcast."""

    @wraps(function)
    def lifted(*operands: Any) -> Any:
        for operand in operands:
            if isinstance(operand, Operators) and not isinstance(operand, Scalar):
                return operand.elementwise(function, *operands)  # type: ignore[attr-defined]
        return function(*operands)

    return lifted


def common_type(*operands: Any) -> Type:
    first, *others = [each.dtype for each in operands if isinstance(each, Operators)]
    for other in others:
        if other is not first:
            raise CompileError(f"needs one element type, but has {first} and {other}")
    return first


def _unified(*operands: Any) -> list[Scalar]:
    dtype = common_type(*operands)
    return [scalar(each, dtype) for each in operands]


def _build(name: str, *operands: Scalar, **fields: Any) -> Value:
    """`name` is that of an op, and after a space its predicate."""
    name, _, predicate = name.partition(" ")
    cls = registry.op_class(name if "." in name else f"arith.{name}")
    return scope().b(
        cls, *[each.value for each in operands], **fields, **({"predicate": predicate} if predicate else {})
    )


def primitive(fold: Any, floating: str = "", signed: str = "", unsigned: str = "", result: Type | None = None) -> Any:
    """`fold` is a function of arrays, or the name of NumPy's. Then comes the op for each kind of element."""

    def compute(*given: Any) -> Scalar:
        operands = _unified(*given)
        dtype = operands[0].dtype
        name = floating if is_float(dtype) else (unsigned or signed) if is_unsigned(dtype) else signed
        if not name or (dtype is i1 and name in ("addi", "subi", "divui", "remui")):
            raise CompileError(f"does not take elements of type {dtype}")
        if all(each.is_constant for each in operands):
            with np.errstate(all="ignore"):
                folded = (getattr(np, fold) if isinstance(fold, str) else fold)(*[each.held for each in operands])
            return Scalar(folded, result or dtype)
        if name.startswith("math."):
            return Scalar(_build(name, *[each.widen() for each in operands]), widened(dtype)).cast(dtype)
        fields = {"fastmath": ("nsz",)} if name in ("maximumf", "minimumf") else {}  # ONNX does not order zeros
        return Scalar(_build(name, *operands, **fields), result or dtype)

    lifted: Any = pointwise(compute)
    lifted.fold = fold
    return lifted


def _fold_remainder(dividend: Any, divisor: Any) -> Any:
    if divisor.dtype.kind != "f" and not divisor.all():
        raise CompileError("divides an integer by zero")
    return np.fmod(dividend, divisor)


def _fold_division(dividend: Any, divisor: Any) -> Any:
    return (
        dividend / divisor if divisor.dtype.kind == "f" else (dividend - _fold_remainder(dividend, divisor)) // divisor
    )


def _fold_erf(x: Any) -> Any:
    return np.vectorize(math.erf, "d")(x)


add = primitive("add", "addf", "addi")
subtract = primitive("subtract", "subf", "subi")
multiply = primitive("multiply", "mulf", "muli")
divide = primitive(_fold_division, "divf", "divsi", "divui")
remainder = primitive(_fold_remainder, "remf", "remsi", "remui")
maximum = primitive("maximum", "maximumf", "maxsi", "maxui")
minimum = primitive("minimum", "minimumf", "minsi", "minui")
bitwise_and = primitive("bitwise_and", "", "andi")
bitwise_or = primitive("bitwise_or", "", "ori")
bitwise_xor = primitive("bitwise_xor", "", "xori")
shift_left = primitive("left_shift", "", "shli")
shift_right = primitive("right_shift", "", "shrsi", "shrui")
equal = primitive("equal", "cmpf oeq", "cmpi eq", result=i1)
not_equal = primitive("not_equal", "cmpf une", "cmpi ne", result=i1)
less = primitive("less", "cmpf olt", "cmpi slt", "cmpi ult", result=i1)
less_equal = primitive("less_equal", "cmpf ole", "cmpi sle", "cmpi ule", result=i1)
float_power = primitive("power", "math.powf")
erf = primitive(_fold_erf, "math.erf")
rint = primitive("rint", "math.roundeven")
_negate, _float_absolute = primitive("negative", "negf"), primitive("absolute", "math.absf")
exp, expm1, log, log1p, sqrt, tanh, sin, cos, floor, ceil = (
    primitive(name, f"math.{name}") for name in "exp expm1 log log1p sqrt tanh sin cos floor ceil".split()
)


@pointwise
def absolute(x: Scalar) -> Scalar:
    return _float_absolute(x) if is_float(x.dtype) else x if is_unsigned(x.dtype) else maximum(x, -x)


@pointwise
def clamp(x: Scalar, least: Any, most: Any) -> Scalar:
    return minimum(maximum(x, least), most)


@pointwise
def where(condition: Scalar, then: Any, otherwise: Any) -> Scalar:
    if condition.dtype is not i1:
        raise CompileError(f"needs a condition of type i1, not {condition.dtype}")
    first, second = _unified(then, otherwise)
    if condition.number is not None:
        return first if condition.number else second
    if all(each.is_constant for each in (condition, first, second)):
        return Scalar(np.where(condition.held, first.held, second.held), first.dtype)
    return Scalar(_build("select", condition, first, second), first.dtype)


@pointwise
def _cast(x: Scalar, dtype: Type) -> Scalar:
    source = x.dtype
    if dtype is i1:
        return not_equal(x, 0)
    if is_float(source) and not is_float(dtype) and dtype.width < 32:
        return x.cast(i32).cast(dtype)  # so that what is out of range wraps, as it does in other runtimes
    if x.is_constant:
        return Scalar(x.held, dtype)
    if is_float(source) != is_float(dtype):
        sign = "u" if is_unsigned(dtype if is_float(source) else source) else "s"
        name = f"fpto{sign}i" if is_float(source) else f"{sign}itofp"
    elif source.width == dtype.width:
        return x.widen().cast(dtype) if is_float(source) else Scalar(x.held, dtype)
    elif source.width > dtype.width:
        name = "truncf" if is_float(source) else "trunci"
    else:
        name = "extf" if is_float(source) else "extui" if is_unsigned(source) else "extsi"
    return Scalar(_build(name, x, type=signless(dtype)), dtype)
