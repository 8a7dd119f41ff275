"""Arithmetic on `index`, which is 64 bits wide."""

from __future__ import annotations

from typing import Any, ClassVar

from mlirc.dialects import arith
from mlirc.ir import Attr, Attribute, Builder, Dialect, Op, Operand, Result, Type, Value, define
from mlirc.ir.attributes import IntegerAttr
from mlirc.ir.constraints import AnyInteger, Index
from mlirc.ir.elements import constant_attribute
from mlirc.ir.kinds import Bool, DialectKind, IndexNumber, KeywordAttr
from mlirc.ir.traits import COMMUTATIVE, CONSTANT, MAY_TRAP, PURE
from mlirc.ir.types import i1, index


def _constant(b: Builder, value: Any, type: Type) -> Value:
    held = value if isinstance(value, Attribute) else constant_attribute(value, type)
    return b(Constant if type is index else BoolConstant if type is i1 else arith.Constant, value=held)


Dialect("index", rules="mlirc.dialects.index.rules:canonical", constant=_constant)


class Constant(Op, name="index.constant", traits=PURE | CONSTANT):
    value = Attr(IndexNumber)
    result = Result(index)
    syntax = "attr-dict $value"
    named_after = "value"

    def result_names(self) -> str:
        return f"idx{self.value}"


class BoolConstant(Op, name="index.bool.constant", traits=PURE | CONSTANT):
    value = Attr(Bool)
    result = Result(i1)
    syntax = "attr-dict $value"
    named_after = "value"

    def result_names(self) -> str:
        return "true" if self.value else "false"


class SizeOf(Op, name="index.sizeof", traits=PURE):
    """The width of `index` in bits."""

    result = Result(index)
    syntax = "attr-dict"


class _LikeArith(Op, traits=PURE):
    counterpart: ClassVar[Any]
    """The arith op that computes the same."""

    def fold(self, *constants: Attribute) -> Attribute | None:
        from mlirc.dialects.arith.semantics import SEMANTICS, Integer, compare_integers

        type = self.result_types[0]
        if not all(isinstance(each, IntegerAttr) for each in constants) or type.signedness:
            return None
        meaning = compare_integers(self.pred) if isinstance(self, Cmp) else SEMANTICS[self.counterpart.info.name]
        number = meaning(*[Integer(each.value, each.type.width) for each in constants])
        return None if number is None else IntegerAttr(int(number), type)


class Binary(_LikeArith):
    lhs = Operand(index)
    rhs = Operand(index)
    result = Result(index)
    syntax = "$lhs `,` $rhs attr-dict"


def _op(class_name: str, counterpart: type[Op], base: type[Op] = Binary) -> Any:
    traits = counterpart.traits & (COMMUTATIVE | MAY_TRAP)
    return define(class_name, base, f"index.{class_name.lower()}", traits, counterpart=counterpart)


Add, Sub, Mul = _op("Add", arith.AddI), _op("Sub", arith.SubI), _op("Mul", arith.MulI)
DivS, DivU = _op("DivS", arith.DivSI), _op("DivU", arith.DivUI)
RemS, RemU = _op("RemS", arith.RemSI), _op("RemU", arith.RemUI)
CeilDivS, CeilDivU = _op("CeilDivS", arith.CeilDivSI), _op("CeilDivU", arith.CeilDivUI)
FloorDivS = _op("FloorDivS", arith.FloorDivSI)
MaxS, MaxU = _op("MaxS", arith.MaxSI), _op("MaxU", arith.MaxUI)
MinS, MinU = _op("MinS", arith.MinSI), _op("MinU", arith.MinUI)
Shl, ShrS, ShrU = _op("Shl", arith.ShLI), _op("ShrS", arith.ShRSI), _op("ShrU", arith.ShRUI)
And, Or, XOr = _op("And", arith.AndI), _op("Or", arith.OrI), _op("XOr", arith.XOrI)


class Cast(_LikeArith):
    input = Operand(AnyInteger | Index)
    output = Result(AnyInteger | Index)
    syntax = "$input attr-dict `:` type($input) `to` type($output)"

    def verify_signature(self) -> None:
        source, result = self.input.type, self.output.type
        if (source is index) == (result is index):
            raise self.error(f"operand type '{source}' and result type '{result}' are cast incompatible")


CastS, CastU = _op("CastS", arith.IndexCast, Cast), _op("CastU", arith.IndexCastUI, Cast)


class CmpPredicateAttr(KeywordAttr, name="index.cmp_predicate"):
    cases: ClassVar[tuple[str, ...]] = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")


class Cmp(_LikeArith, name="index.cmp"):
    pred = Attr(DialectKind(CmpPredicateAttr, bare=True))
    lhs = Operand(index)
    rhs = Operand(index)
    result = Result(i1)
    counterpart = arith.CmpI
    syntax = "$pred `(` $lhs `,` $rhs `)` attr-dict"
