"""Arithmetic that machines lack, in terms of what they have.

`lowering` has only what LLVM needs expanded: the divisions that round up or down.
"""

from __future__ import annotations

from typing import Any

from mlirc.dialects import arith
from mlirc.ir import Builder, Op, Value
from mlirc.ir.types import bf16, element_of, f32, i16, i32, with_element
from mlirc.rewrite import Lowering

lowering, _extremes, _bfloats = Lowering(), Lowering(), Lowering()


def _require_constants(op: Op) -> None:
    if not getattr(op.result.type, "is_static", True):
        raise NotImplementedError("its shape is dynamic; run convert-elementwise-to-linalg first")


@lowering(arith.FloorDivSI, arith.CeilDivSI)
def _round_quotient(op: Op, b: Builder) -> Value:
    _require_constants(op)
    return rounded_quotient(b, op.lhs, op.rhs, isinstance(op, arith.FloorDivSI))


def rounded_quotient(b: Builder, lhs: Value, rhs: Value, rounds_down: bool) -> Value:
    """Corrects the truncated quotient, so that no step can overflow."""
    divisor = (rhs.constant and rhs.constant.number) or 0
    if rounds_down and divisor > 1 and divisor.bit_count() == 1:
        return b(arith.ShRSI, lhs, divisor.bit_length() - 1)
    quotient = b(arith.DivSI, lhs, rhs)
    rest = b(arith.SubI, lhs, b(arith.MulI, quotient, rhs))
    if divisor > 1:
        is_off = b(arith.CmpI, rest, 0, predicate="slt" if rounds_down else "sgt")
    else:
        has_sign = b(arith.CmpI, b(arith.XOrI, lhs, rhs), 0, predicate="slt" if rounds_down else "sge")
        is_off = b(arith.AndI, b(arith.CmpI, rest, 0, predicate="ne"), has_sign)
    return b(arith.Select, is_off, b(arith.AddI, quotient, -1 if rounds_down else 1), quotient)


@lowering(arith.CeilDivUI)
def _round_unsigned_quotient(op: Op, b: Builder) -> Value:
    _require_constants(op)
    rounded = b(arith.AddI, b(arith.DivUI, b(arith.SubI, op.lhs, 1), op.rhs), 1)
    return b(arith.Select, b(arith.CmpI, op.lhs, 0, predicate="eq"), op.lhs, rounded)


_PREFERS_LHS = {arith.MaxSI: "sgt", arith.MaxUI: "ugt", arith.MinSI: "slt", arith.MinUI: "ult"}


@_extremes(*_PREFERS_LHS)
def _integer_extreme(op: Op, b: Builder) -> Value:
    return b(arith.Select, b(arith.CmpI, op.lhs, op.rhs, predicate=_PREFERS_LHS[type(op)]), op.lhs, op.rhs)


@_bfloats(arith.ExtF)
def _extend_bfloat(op: Op, b: Builder) -> Any:
    if (element_of(op.source.type), element_of(op.out.type)) != (bf16, f32):
        return op
    _require_constants(op)
    bits = b(arith.Bitcast, op.source, type=with_element(op.out.type, i16))
    wide = b(arith.ExtUI, bits, type=with_element(op.out.type, i32))
    return b(arith.Bitcast, b(arith.ShLI, wide, 16), type=op.out.type)


@_bfloats(arith.TruncF)
def _truncate_to_bfloat(op: Op, b: Builder) -> Any:
    if (element_of(op.source.type), element_of(op.out.type), op.roundingmode) != (f32, bf16, None):
        return op
    _require_constants(op)
    narrow = with_element(op.out.type, i16)
    bits = b(arith.Bitcast, op.source, type=with_element(narrow, i32))
    to_even = (b(arith.ShRUI, bits, 16) & 1) + 0x7FFF
    rounded = b(arith.TruncI, b(arith.ShRUI, bits + to_even, 16), type=narrow)
    is_nan = b(arith.CmpF, op.source, op.source, predicate="uno")
    return b(arith.Bitcast, b(arith.Select, is_nan, b.constant(0x7FC0, narrow), rounded), type=op.out.type)


def arith_expand(root: Op, *, include_bf16: bool = False) -> None:
    """Expand rounding divisions, integer minima and maxima, and optionally casts between f32 and bf16."""
    (lowering + _extremes + (_bfloats if include_bf16 else Lowering())).apply(root)
