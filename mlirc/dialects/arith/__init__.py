"""Integer and floating-point arithmetic."""

from __future__ import annotations

from functools import cache
from typing import Any, ClassVar

from mlirc import catalog
from mlirc.ir import Attr, Attribute, Builder, Derived, Dialect, Op, Operand, Result, Type, Value, define
from mlirc.ir.attributes import IntegerAttr, StringAttr
from mlirc.ir.constraints import (
    AnyFloat,
    BoolLike,
    FloatLike,
    IntegerLike,
    IntegerOrIndex,
    RankedMemRef,
    SignlessInteger,
)
from mlirc.ir.elements import constant_attribute
from mlirc.ir.kinds import DialectKind, Enumeration, FlagsAttr, Typed, Unit
from mlirc.ir.traits import COMMUTATIVE, CONSTANT, ELEMENTWISE, MAY_TRAP, PURE
from mlirc.ir.types import IndexType, ShapedType, element_of, i1, i32, index, sizes_agree, with_element


def _constant(b: Builder, value: Any, type: Type) -> Value:
    return b(Constant, value=value if isinstance(value, Attribute) else constant_attribute(value, type))


Dialect("arith", rules="mlirc.dialects.arith.rules:canonical", constant=_constant)


class FastMathAttr(FlagsAttr, name="arith.fastmath"):
    flags: ClassVar[tuple[str, ...]] = ("reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn")
    every: ClassVar[str] = "fast"
    separator: ClassVar[str] = ","


class OverflowAttr(FlagsAttr, name="arith.overflow"):
    flags: ClassVar[tuple[str, ...]] = ("nsw", "nuw")


FastMath, Overflow = DialectKind(FastMathAttr), DialectKind(OverflowAttr)
RoundingMode = Enumeration("to_nearest_even downward upward toward_zero to_nearest_away", i32)
FASTMATH_SYNTAX = "(`fastmath` `` $fastmath^)?"
_OVERFLOW_SYNTAX = "(`overflow` `` $overflow_flags^)?"


class Constant(Op, name="arith.constant", traits=PURE | CONSTANT):
    value = Attr(Typed)
    result = Result(like="value")
    syntax = "attr-dict $value"
    named_after = "value"

    def result_names(self) -> str:
        value = self.value
        if not isinstance(value, IntegerAttr):
            return "cst"
        if value.type is i1:
            return "true" if value.value else "false"
        return f"c{value.value}" if value.type is index else f"c{value.value}_{value.type}"

    def verify_signature(self) -> None:
        type = self.result.type
        is_numeric = isinstance(type, ShapedType) or (IntegerOrIndex | AnyFloat).accepts(type)
        if not is_numeric or isinstance(self.value, StringAttr):
            raise self.error("value must be a signless integer, a float, or an elements attribute")
        if getattr(type, "scalable", ()) and self.value.number is None:
            raise self.error("can make a scalable vector only as a splat")


@cache
def _folder() -> Any:
    return catalog.load("mlirc.dialects.arith.semantics:fold_elementwise")


class Elementwise(Op, traits=PURE | ELEMENTWISE):
    """Is folded an element at a time, by what `semantics.py` gives for its name."""

    def fold(self, *constants: Attribute) -> Any:
        return _folder()(self, constants)


class IntegerBinary(Elementwise):
    lhs = Operand(IntegerLike)
    rhs = Operand(like="lhs")
    result = Result(like="lhs")
    syntax = "$lhs `,` $rhs attr-dict `:` type($result)"


class _Wrapping(IntegerBinary):
    overflow_flags = Attr(Overflow, name="overflowFlags", default=())
    syntax = f"$lhs `,` $rhs {_OVERFLOW_SYNTAX} attr-dict `:` type($result)"


class _Exact(IntegerBinary):
    is_exact = Attr(Unit, name="isExact")
    syntax = "$lhs `,` $rhs (`exact` $is_exact^)? attr-dict `:` type($result)"


class FloatUnary(Elementwise):
    operand = Operand(FloatLike)
    result = Result(like="operand")
    fastmath = Attr(FastMath, default=())
    syntax = f"$operand {FASTMATH_SYNTAX} attr-dict `:` type($result)"


class FloatBinary(Elementwise):
    lhs = Operand(FloatLike)
    rhs = Operand(like="lhs")
    result = Result(like="lhs")
    fastmath = Attr(FastMath, default=())
    syntax = f"$lhs `,` $rhs {FASTMATH_SYNTAX} attr-dict `:` type($result)"


def _op(class_name: str, base: type[Op], traits: int = 0, **body: Any) -> Any:
    return define(class_name, base, f"arith.{class_name.lower()}", traits, **body)


def _scaled_name(op: Op) -> str | None:
    factor = op.lhs.constant or op.rhs.constant
    return f"c{factor.value}_vscale" if isinstance(factor, IntegerAttr) else None


AddI = _op("AddI", _Wrapping, COMMUTATIVE)
SubI = _op("SubI", _Wrapping)
MulI = _op("MulI", _Wrapping, COMMUTATIVE, named_near="vector.vscale", result_names=_scaled_name)
ShLI = _op("ShLI", _Wrapping)
DivSI = _op("DivSI", _Exact, MAY_TRAP)
DivUI = _op("DivUI", _Exact, MAY_TRAP)
ShRSI = _op("ShRSI", _Exact)
ShRUI = _op("ShRUI", _Exact)
CeilDivSI = _op("CeilDivSI", IntegerBinary, MAY_TRAP)
CeilDivUI = _op("CeilDivUI", IntegerBinary, MAY_TRAP)
FloorDivSI = _op("FloorDivSI", IntegerBinary, MAY_TRAP)
RemSI = _op("RemSI", IntegerBinary, MAY_TRAP)
RemUI = _op("RemUI", IntegerBinary, MAY_TRAP)
AndI = _op("AndI", IntegerBinary, COMMUTATIVE)
OrI = _op("OrI", IntegerBinary, COMMUTATIVE)
XOrI = _op("XOrI", IntegerBinary, COMMUTATIVE)
MaxSI = _op("MaxSI", IntegerBinary, COMMUTATIVE)
MaxUI = _op("MaxUI", IntegerBinary, COMMUTATIVE)
MinSI = _op("MinSI", IntegerBinary, COMMUTATIVE)
MinUI = _op("MinUI", IntegerBinary, COMMUTATIVE)

NegF = _op("NegF", FloatUnary)
AddF = _op("AddF", FloatBinary, COMMUTATIVE)
SubF = _op("SubF", FloatBinary)
MulF = _op("MulF", FloatBinary, COMMUTATIVE)
DivF = _op("DivF", FloatBinary)
RemF = _op("RemF", FloatBinary)
MaximumF = _op("MaximumF", FloatBinary, COMMUTATIVE)
MinimumF = _op("MinimumF", FloatBinary, COMMUTATIVE)
MaxNumF = _op("MaxNumF", FloatBinary, COMMUTATIVE)
MinNumF = _op("MinNumF", FloatBinary, COMMUTATIVE)


def bool_like(type: Type) -> Type:
    return with_element(type, i1)


class AddUIExtended(Elementwise, name="arith.addui_extended", traits=COMMUTATIVE):
    lhs = Operand(IntegerLike)
    rhs = Operand(like="lhs")
    sum = Result(like="lhs")
    overflow = Result(like=Derived(bool_like, "sum"))
    syntax = "$lhs `,` $rhs attr-dict `:` type($sum) `,` type($overflow)"
    result_names = ("sum", "overflow")


class _ExtendedProduct(Elementwise, traits=COMMUTATIVE):
    lhs = Operand(IntegerLike)
    rhs = Operand(like="lhs")
    low = Result(like="lhs")
    high = Result(like="lhs")
    syntax = "$lhs `,` $rhs attr-dict `:` type($lhs)"
    result_names = ("low", "high")


MulSIExtended = define("MulSIExtended", _ExtendedProduct, "arith.mulsi_extended")
MulUIExtended = define("MulUIExtended", _ExtendedProduct, "arith.mului_extended")


def _is_memref_pair(source: Any, out: Any) -> bool:
    return source.is_memory and out.is_memory and sizes_agree(source.shape, out.shape)


class Cast(Elementwise):
    source = Operand()
    out = Result()
    syntax = "$source attr-dict `:` type($source) `to` type($out)"

    @staticmethod
    def allows(source: Any, out: Any) -> bool:
        """Of the two element types."""
        return True

    def verify_signature(self) -> None:
        source, out = self.source.type, self.out.type
        same_shape = _is_memref_pair(source, out) or bool_like(source) is bool_like(out)
        if not (same_shape and self.allows(element_of(source), element_of(out))):
            raise self.error(f"operand type '{source}' and result type '{out}' are cast incompatible")


def _cast(class_name: str, source: Any, out: Any, allows: Any = Cast.allows, name: str = "", **body: Any) -> Any:
    fields = {"source": Operand(source), "out": Result(out), "allows": staticmethod(allows)}
    return define(class_name, Cast, f"arith.{name or class_name.lower()}", **fields, **body)


def _widens(source: Any, out: Any) -> bool:
    return source.width < out.width


def _narrows(source: Any, out: Any) -> bool:
    return source.width > out.width


def _has_one_index(source: Any, out: Any) -> bool:
    return isinstance(source, IndexType) != isinstance(out, IndexType)


_Fixed = SignlessInteger.like()
_Indexable = IntegerLike | RankedMemRef.of(IntegerOrIndex)
_Bits = (SignlessInteger | AnyFloat).like() | RankedMemRef.of(SignlessInteger | AnyFloat)
_CAST_TYPES = "attr-dict `:` type($source) `to` type($out)"

ExtSI = _cast("ExtSI", _Fixed, _Fixed, _widens)
ExtUI = _cast("ExtUI", _Fixed, _Fixed, _widens)
TruncI = _cast(
    "TruncI",
    _Fixed,
    _Fixed,
    _narrows,
    overflow_flags=Attr(Overflow, name="overflowFlags", default=()),
    syntax=f"$source {_OVERFLOW_SYNTAX} {_CAST_TYPES}",
)
ExtF = _cast(
    "ExtF",
    FloatLike,
    FloatLike,
    _widens,
    fastmath=Attr(FastMath, optional=True),
    syntax=f"$source {FASTMATH_SYNTAX} {_CAST_TYPES}",
)
TruncF = _cast(
    "TruncF",
    FloatLike,
    FloatLike,
    _narrows,
    roundingmode=Attr(RoundingMode, optional=True),
    fastmath=Attr(FastMath, optional=True),
    syntax=f"$source ($roundingmode^)? {FASTMATH_SYNTAX} {_CAST_TYPES}",
)
SIToFP = _cast("SIToFP", _Fixed, FloatLike)
UIToFP = _cast("UIToFP", _Fixed, FloatLike)
FPToSI = _cast("FPToSI", FloatLike, _Fixed)
FPToUI = _cast("FPToUI", FloatLike, _Fixed)
IndexCast = _cast("IndexCast", _Indexable, _Indexable, _has_one_index, "index_cast")
IndexCastUI = _cast("IndexCastUI", _Indexable, _Indexable, _has_one_index, "index_castui")
Bitcast = _cast("Bitcast", _Bits, _Bits, lambda source, out: source.width == out.width)


class _Scaling(Op, traits=PURE | ELEMENTWISE):
    source = Operand(FloatLike)
    scale = Operand(FloatLike)
    out = Result(FloatLike)
    fastmath = Attr(FastMath, optional=True)

    def verify_signature(self) -> None:
        source, out = self.source.type, self.out.type
        allows = _widens if isinstance(self, ScalingExtF) else _narrows
        if len({bool_like(each) for each in (source, self.scale.type, out)}) > 1:
            raise self.error("requires the same shape for all operands and results")
        if not allows(element_of(source), element_of(out)):
            raise self.error(f"operand type '{source}' and result type '{out}' are cast incompatible")


_SCALING_TYPES = f"{FASTMATH_SYNTAX} attr-dict `:` type($source) `,` type($scale) `to` type($out)"


class ScalingExtF(_Scaling, name="arith.scaling_extf"):
    syntax = f"$source `,` $scale {_SCALING_TYPES}"


class ScalingTruncF(_Scaling, name="arith.scaling_truncf"):
    roundingmode = Attr(RoundingMode, optional=True)
    syntax = f"$source `,` $scale ($roundingmode^)? {_SCALING_TYPES}"


class CmpI(Elementwise, name="arith.cmpi"):
    predicate = Attr(Enumeration("eq ne slt sle sgt sge ult ule ugt uge"))
    lhs = Operand(IntegerLike)
    rhs = Operand(like="lhs")
    result = Result(like=Derived(bool_like, "lhs"))
    syntax = "$predicate `,` $lhs `,` $rhs attr-dict `:` type($lhs)"


class CmpF(Elementwise, name="arith.cmpf"):
    predicate = Attr(Enumeration("false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"))
    lhs = Operand(FloatLike)
    rhs = Operand(like="lhs")
    result = Result(like=Derived(bool_like, "lhs"))
    fastmath = Attr(FastMath, default=())
    syntax = f"$predicate `,` $lhs `,` $rhs {FASTMATH_SYNTAX} attr-dict `:` type($lhs)"


class Select(Elementwise, name="arith.select"):
    condition = Operand(BoolLike, default_type=i1)
    true_value = Operand()
    false_value = Operand(like="true_value")
    result = Result(like="true_value")
    syntax = "$condition `,` $true_value `,` $false_value attr-dict `:` (type($condition)^ `,`)? type($result)"

    def verify_signature(self) -> None:
        if self.condition.type not in (i1, bool_like(self.result.type)):
            raise self.error("expected condition type to be i1, or to have the same shape as the result type")
