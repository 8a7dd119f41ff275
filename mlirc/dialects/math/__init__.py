"""Elementary functions, rounding and bit counts."""

from __future__ import annotations

from typing import Any

from mlirc.dialects import arith
from mlirc.dialects.arith import FASTMATH_SYNTAX, FastMath, bool_like
from mlirc.ir import Attr, Attribute, Derived, Dialect, Op, Operand, Result, define
from mlirc.ir.constraints import FloatLike, IntegerLike
from mlirc.ir.traits import MAY_TRAP

Dialect("math")


class Function(arith.Elementwise):
    """Is folded by what `semantics.py` gives for its name."""

    def fold(self, *constants: Attribute) -> Any:
        from mlirc.dialects.math.semantics import fold_function

        return fold_function(self, constants)


class FloatUnary(Function, arith.FloatUnary):
    pass


class FloatBinary(Function, arith.FloatBinary):
    pass


class IntegerUnary(Function):
    operand = Operand(IntegerLike)
    result = Result(like="operand")
    syntax = "$operand attr-dict `:` type($result)"


class Classification(Function):
    operand = Operand(FloatLike)
    result = Result(like=Derived(bool_like, "operand"))
    fastmath = Attr(FastMath, default=())
    syntax = "$operand attr-dict `:` type($operand)"


def _ops(base: type[Op], class_names: str) -> list[Any]:
    return [define(each, base, f"math.{each.lower()}") for each in class_names.split()]


AbsF, Ceil, Floor, Round, RoundEven, Trunc = _ops(FloatUnary, "AbsF Ceil Floor Round RoundEven Trunc")
Sqrt, Rsqrt, Cbrt, Erf, Erfc = _ops(FloatUnary, "Sqrt Rsqrt Cbrt Erf Erfc")
Exp, Exp2, ExpM1, Log, Log2, Log10, Log1p = _ops(FloatUnary, "Exp Exp2 ExpM1 Log Log2 Log10 Log1p")
Sin, Cos, Tan, Asin, Acos, Atan = _ops(FloatUnary, "Sin Cos Tan Asin Acos Atan")
Sinh, Cosh, Tanh, Asinh, Acosh, Atanh = _ops(FloatUnary, "Sinh Cosh Tanh Asinh Acosh Atanh")
Atan2, CopySign, PowF = _ops(FloatBinary, "Atan2 CopySign PowF")
IsFinite, IsInf, IsNaN, IsNormal = _ops(Classification, "IsFinite IsInf IsNaN IsNormal")
AbsI, CtPop = _ops(IntegerUnary, "AbsI CtPop")
CountLeadingZeros = define("CountLeadingZeros", IntegerUnary, "math.ctlz")
CountTrailingZeros = define("CountTrailingZeros", IntegerUnary, "math.cttz")


class IPowI(Function, arith.IntegerBinary, name="math.ipowi", traits=MAY_TRAP):
    """An integer to a signed integer power. Zero to a negative power is undefined."""


class FPowI(Function, name="math.fpowi"):
    lhs = Operand(FloatLike)
    rhs = Operand(IntegerLike)
    result = Result(like="lhs")
    fastmath = Attr(FastMath, default=())
    syntax = f"$lhs `,` $rhs {FASTMATH_SYNTAX} attr-dict `:` type($lhs) `,` type($rhs)"

    def verify_signature(self) -> None:
        if bool_like(self.lhs.type) is not bool_like(self.rhs.type):
            raise self.error("requires the same shape for all operands and results")


class Fma(Function, name="math.fma"):
    """`a * b + c`, rounded once."""

    a = Operand(FloatLike)
    b = Operand(like="a")
    c = Operand(like="a")
    result = Result(like="a")
    fastmath = Attr(FastMath, default=())
    syntax = f"$a `,` $b `,` $c {FASTMATH_SYNTAX} attr-dict `:` type($result)"


class ClampF(Function, name="math.clampf"):
    value = Operand(FloatLike)
    min = Operand(like="value")
    max = Operand(like="value")
    result = Result(like="value")
    fastmath = Attr(FastMath, default=())
    syntax = f"$value `to` ` ` `[` $min `,` $max `]` {FASTMATH_SYNTAX} attr-dict `:` type($result)"


class Sincos(Function, name="math.sincos"):
    operand = Operand(FloatLike)
    sin = Result(like="operand")
    cos = Result(like="operand")
    fastmath = Attr(FastMath, default=())
    syntax = f"$operand {FASTMATH_SYNTAX} attr-dict `:` type($operand)"
    result_names = ("sin", "cos")
