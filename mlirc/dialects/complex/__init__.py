"""Arithmetic on complex numbers."""

from __future__ import annotations

from typing import Any

from mlirc.dialects.arith import FASTMATH_SYNTAX, FastMath
from mlirc.ir import Attr, Attribute, Builder, Derived, Dialect, Op, Operand, Result, Show, Type, Value, define
from mlirc.ir.attributes import ArrayAttr, FloatAttr, IntegerAttr, scalar_attribute
from mlirc.ir.constraints import AnyFloat, SignlessInteger, instance_of
from mlirc.ir.kinds import Kind
from mlirc.ir.traits import CONSTANT, ELEMENTWISE, PURE
from mlirc.ir.types import ComplexType, FloatType, IntegerType, i1


def _constant(b: Builder, value: Any, type: Type) -> Value:
    if not isinstance(type, ComplexType):
        return b.constant(value, type)
    if not isinstance(value, Attribute):
        value = ArrayAttr((scalar_attribute(value.real, type.part), scalar_attribute(value.imag, type.part)))
    return b(Constant, value=value, type=type)


Dialect("complex", rules="mlirc.dialects.complex.rules:canonical", constant=_constant)

AnyComplex = instance_of("complex", ComplexType)
FloatComplex = AnyComplex.where("complex type with floating-point elements", lambda t: isinstance(t.part, FloatType))


class NumberAttr(Attribute, name="complex.number"):
    real: FloatAttr
    imag: FloatAttr

    @property
    def type(self) -> ComplexType:
        return ComplexType(self.real.type)

    def spell_body(self, show: Show) -> str:
        real, imag = (part.type.format.spell(part.bits) for part in (self.real, self.imag))
        return f"<:{show(self.real.type)} {real}, {imag}> : {show(self.type)}"

    @classmethod
    def parse_body(cls, p: Any) -> Attribute:
        p.expect("<")
        p.expect(":")
        type = p.type()
        if not isinstance(type, FloatType):
            raise ValueError("the parts of a complex number must be floating-point")
        real = p.attribute(type)
        p.expect(",")
        number = cls(real, p.attribute(type))
        p.expect(">")
        if p.accept(":") and p.type() is not number.type:
            raise ValueError(f"expected the type '{number.type}'")
        return number


class Constant(Op, name="complex.constant", traits=PURE | CONSTANT):
    value = Attr(Kind("an array", ArrayAttr))
    complex = Result(AnyComplex)
    syntax = "$value attr-dict `:` type($complex)"
    result_names = "cst"

    def verify_signature(self) -> None:
        parts, type = self.value.items, self.complex.type.part
        if len(parts) != 2 or not all(isinstance(each, FloatAttr | IntegerAttr) for each in parts):
            raise self.error("requires 'value' to be a complex constant, represented as array of two values")
        if any(each.type is not type for each in parts):
            raise self.error(f"requires attribute's element types to match the element type '{type}' of the result")


def _part(type: ComplexType) -> Type:
    return type.part


class Create(Op, name="complex.create", traits=PURE):
    real = Operand(AnyFloat, like=Derived(_part, "complex"))
    imaginary = Operand(like="real")
    complex = Result(FloatComplex, like=Derived(ComplexType, "real"))
    syntax = "$real `,` $imaginary attr-dict `:` type($complex)"


class Unary(Op, traits=PURE | ELEMENTWISE):
    complex = Operand(FloatComplex)
    result = Result(like="complex")
    fastmath = Attr(FastMath, default=())
    syntax = f"$complex {FASTMATH_SYNTAX} attr-dict `:` type($complex)"


class _Measure(Unary):
    result = Result(like=Derived(_part, "complex"))


class _Pair(Op, traits=PURE | ELEMENTWISE):
    lhs = Operand(FloatComplex)
    rhs = Operand(like="lhs")


class Binary(_Pair):
    result = Result(like="lhs")
    fastmath = Attr(FastMath, default=())
    syntax = f"$lhs `,` $rhs {FASTMATH_SYNTAX} attr-dict `:` type($result)"


class _Comparison(_Pair):
    result = Result(i1)
    syntax = "$lhs `,` $rhs attr-dict `:` type($lhs)"


def _ops(base: type[Op], class_names: str) -> list[Any]:
    return [define(each, base, f"complex.{each.lower()}") for each in class_names.split()]


Abs, Angle, Re, Im = _ops(_Measure, "Abs Angle Re Im")
Neg, Conj, Sign, Sqrt, Rsqrt = _ops(Unary, "Neg Conj Sign Sqrt Rsqrt")
Exp, Expm1, Log, Log1p, Sin, Cos, Tan, Tanh = _ops(Unary, "Exp Expm1 Log Log1p Sin Cos Tan Tanh")
Add, Sub, Mul, Div, Pow, Atan2 = _ops(Binary, "Add Sub Mul Div Pow Atan2")
Equal, NotEqual = define("Equal", _Comparison, "complex.eq"), define("NotEqual", _Comparison, "complex.neq")


class Powi(Op, name="complex.powi", traits=PURE | ELEMENTWISE):
    lhs = Operand(FloatComplex)
    rhs = Operand(SignlessInteger)
    result = Result(like="lhs")
    fastmath = Attr(FastMath, optional=True)
    syntax = f"$lhs `,` $rhs {FASTMATH_SYNTAX} attr-dict `:` type($result) `,` type($rhs)"


class Bitcast(Op, name="complex.bitcast", traits=PURE):
    """Between a complex number and a scalar of twice the width of its parts, whose low bits are the real part."""

    operand = Operand()
    result = Result()
    syntax = "$operand attr-dict `:` type($operand) `to` type($result)"

    def verify_signature(self) -> None:
        pair, scalar = self.operand.type, self.result.type
        if pair is scalar:
            return
        if isinstance(scalar, ComplexType):
            pair, scalar = scalar, pair
        if not isinstance(pair, ComplexType) or not isinstance(scalar, IntegerType | FloatType):
            raise self.error("requires that one side is a complex type, and the other an integer or a float")
        if scalar.width != 2 * pair.part.width:
            raise self.error("casting bitwidths do not match")
