"""Arithmetic, comparisons and casts."""

from __future__ import annotations

from typing import Any

from mlirc.dialects.llvm.attributes import DEREFERENCEABLE, FASTMATH, OVERFLOW, QuotedEnumeration
from mlirc.dialects.llvm.types import Aggregate, AnyLLVM, Bools, Floats, Integers, Pointer, Pointers, lanes
from mlirc.ir import Attr, Derived, Op, Operand, Result, Type, define
from mlirc.ir.constraints import Constraint
from mlirc.ir.kinds import Unit
from mlirc.ir.traits import COMMUTATIVE, MAY_TRAP, PURE
from mlirc.ir.types import element_of, i1, with_element

_OVERFLOW_SYNTAX = "(`overflow` `` $overflow_flags^)?"


def _op(class_name: str, base: type[Op], traits: int = 0, **body: Any) -> Any:
    return define(class_name, base, f"llvm.{class_name.lower()}", traits, **body)


class Binary(Op, traits=PURE):
    lhs = Operand(Integers)
    rhs = Operand(like="lhs")
    res = Result(like="lhs")
    syntax = "$lhs `,` $rhs attr-dict `:` type($res)"


class _Wrapping(Binary):
    overflow_flags = OVERFLOW
    syntax = f"$lhs `,` $rhs {_OVERFLOW_SYNTAX} attr-dict `:` type($res)"


class _Exact(Binary):
    is_exact = Attr(Unit, name="isExact")
    syntax = f"(`exact` $is_exact^)? {Binary.syntax}"


class _FloatBinary(Binary):
    lhs = Operand(Floats)
    fastmath_flags = FASTMATH


Add = _op("Add", _Wrapping, COMMUTATIVE)
Sub = _op("Sub", _Wrapping)
Mul = _op("Mul", _Wrapping, COMMUTATIVE)
Shl = _op("Shl", _Wrapping)
SDiv = _op("SDiv", _Exact, MAY_TRAP)
UDiv = _op("UDiv", _Exact, MAY_TRAP)
LShr = _op("LShr", _Exact)
AShr = _op("AShr", _Exact)
SRem = _op("SRem", Binary, MAY_TRAP)
URem = _op("URem", Binary, MAY_TRAP)
And = _op("And", Binary)
XOr = _op("XOr", Binary)
Or = _op("Or", Binary, is_disjoint=Attr(Unit, name="isDisjoint"), syntax=f"(`disjoint` $is_disjoint^)? {Binary.syntax}")
FAdd = _op("FAdd", _FloatBinary)
FSub = _op("FSub", _FloatBinary)
FMul = _op("FMul", _FloatBinary)
FDiv = _op("FDiv", _FloatBinary)
FRem = _op("FRem", _FloatBinary)


class FNeg(Op, name="llvm.fneg", traits=PURE):
    operand = Operand(Floats)
    res = Result(like="operand")
    fastmath_flags = FASTMATH
    syntax = "$operand attr-dict `:` type($res)"


class Freeze(Op, name="llvm.freeze", traits=PURE):
    """Its operand, with one arbitrary value in place of undef or poison."""

    val = Operand(AnyLLVM)
    res = Result(like="val")
    syntax = "$val attr-dict `:` type($val)"


class ICmp(Op, name="llvm.icmp", traits=PURE):
    predicate = Attr(QuotedEnumeration("eq ne slt sle sgt sge ult ule ugt uge"))
    lhs = Operand(Integers | Pointers)
    rhs = Operand(like="lhs")
    res = Result(like=Derived(lambda type: with_element(type, i1), "lhs"))
    syntax = "$predicate $lhs `,` $rhs attr-dict `:` type($lhs)"


class FCmp(Op, name="llvm.fcmp", traits=PURE):
    predicate = Attr(QuotedEnumeration("_false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno _true"))
    lhs = Operand(Floats)
    rhs = Operand(like="lhs")
    res = Result(like=Derived(lambda type: with_element(type, i1), "lhs"))
    fastmath_flags = FASTMATH
    syntax = ICmp.syntax


class Select(Op, name="llvm.select", traits=PURE):
    condition = Operand(Bools)
    true_value = Operand(AnyLLVM)
    false_value = Operand(like="true_value")
    res = Result(like="true_value")
    fastmath_flags = FASTMATH
    syntax = "$condition `,` $true_value `,` $false_value attr-dict `:` type($condition) `,` type($res)"


_CAST_TYPES = "attr-dict `:` type($arg) `to` type($res)"


class Cast(Op, traits=PURE):
    arg = Operand()
    res = Result()
    syntax = f"$arg {_CAST_TYPES}"


def _cast(class_name: str, source: Constraint, result: Constraint, **body: Any) -> Any:
    return _op(class_name, Cast, arg=Operand(source), res=Result(result), **body)


def _check_extension(op: Cast) -> None:
    source, result = op.arg.type, op.res.type
    if lanes(source) != lanes(result):
        raise op.error(f"cannot change the shape of '{source}' to that of '{result}'")
    if element_of(source).width >= element_of(result).width:
        raise op.error("result must be wider than its operand")


def _address_space(type: Type) -> int | None:
    return element_of(type).address_space if Pointer.accepts(element_of(type)) else None


def _check_bitcast(op: Cast) -> None:
    source, result = op.arg.type, op.res.type
    if _address_space(source) != _address_space(result):
        raise op.error("can cast a pointer only to and from a pointer in the same address space")
    if _address_space(source) is not None and bool(lanes(source)) != bool(lanes(result)):
        raise op.error("cannot cast between a pointer and a vector of pointers")


_NON_NEGATIVE: dict[str, Any] = {"non_neg": Attr(Unit, name="nonNeg"), "syntax": f"(`nneg` $non_neg^)? {Cast.syntax}"}
_Plain = AnyLLVM.where("an LLVM type other than a struct or array", lambda type: not Aggregate.accepts(type))

Trunc = _cast("Trunc", Integers, Integers, overflow_flags=OVERFLOW, syntax=f"$arg {_OVERFLOW_SYNTAX} {_CAST_TYPES}")
SExt = _cast("SExt", Integers, Integers, verify_signature=_check_extension)
ZExt = _cast("ZExt", Integers, Integers, verify_signature=_check_extension, **_NON_NEGATIVE)
SIToFP = _cast("SIToFP", Integers, Floats)
UIToFP = _cast("UIToFP", Integers, Floats, **_NON_NEGATIVE)
FPToSI = _cast("FPToSI", Floats, Integers)
FPToUI = _cast("FPToUI", Floats, Integers)
FPExt = _cast("FPExt", Floats, Floats)
FPTrunc = _cast("FPTrunc", Floats, Floats)
Bitcast = _cast("Bitcast", _Plain, _Plain, verify_signature=_check_bitcast)
AddrSpaceCast = _cast("AddrSpaceCast", Pointers, Pointers)
PtrToInt = _cast("PtrToInt", Pointers, Integers)
IntToPtr = _cast(
    "IntToPtr",
    Integers,
    Pointers,
    dereferenceable=DEREFERENCEABLE,
    syntax=f"$arg (`dereferenceable` `` $dereferenceable^)? {_CAST_TYPES}",
)
