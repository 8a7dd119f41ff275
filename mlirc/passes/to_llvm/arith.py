"""The arith dialect to the llvm dialect."""

from __future__ import annotations

from typing import Any

from mlirc.dialects import arith, llvm
from mlirc.ir import Builder, Op, Type, Value
from mlirc.ir.types import IntegerType, VectorType, element_of, with_element
from mlirc.passes.loops import arith_expand
from mlirc.passes.to_llvm.converter import LLVMConverter, is_memref
from mlirc.passes.to_llvm.elementwise import ElementwiseLowering, foreign_float, is_on_tensors, resize
from mlirc.passes.to_llvm.options import llvm_pass

lowering = ElementwiseLowering()

_PREDICATES = {"true": "_true", "false": "_false"}


@lowering(arith.Bitcast, arith.IndexCast, arith.IndexCastUI)
def _cast_of_memory(op: Op, b: Builder) -> Any:
    source, out = op.source.type, op.out.type
    if not is_memref(source):
        return NotImplemented
    if source.element.width != out.element.width:
        raise NotImplementedError("the elements of the two memrefs differ in size")
    return b.converter.value(op.source)


@lowering(arith.TruncF)
def _directed_truncation(op: Op, b: Builder) -> Any:
    if op.roundingmode in (None, "to_nearest_even") or is_on_tensors(op) or foreign_float(op):
        return NotImplemented
    converter = b.converter
    operands, type = converter.values(op.operands), converter.type(op.out.type)
    return converter.map_rows(lambda exact, row: _round(b, exact, row, op.roundingmode), operands, type)


def _round(b: Builder, exact: Value, type: Type, mode: str) -> Value:
    """Round to the nearest, then step to the neighbour on the other side of `exact` if the mode wants that one."""
    bits = with_element(type, IntegerType(element_of(type).width))
    nearest = b(llvm.FPTrunc, exact, type=type)
    wide = b(llvm.FPExt, nearest, type=exact.type)
    is_beyond = b(llvm.FCmp, b(llvm.intrinsic("fabs"), wide), b(llvm.intrinsic("fabs"), exact), predicate="ogt")
    step = b(llvm.Select, is_beyond, b.constant(-1, bits, "llvm"), b.constant(1, bits, "llvm"))
    other = b(llvm.Bitcast, b(llvm.Add, b(llvm.Bitcast, nearest, type=bits), step), type=type)
    if mode == "toward_zero":
        wants_other = is_beyond
    elif mode == "to_nearest_away":
        gaps = b(llvm.FSub, exact, wide), b(llvm.FSub, b(llvm.FPExt, other, type=exact.type), exact)
        wants_other = b(llvm.And, b(llvm.FCmp, *gaps, predicate="oeq"), b(llvm.XOr, is_beyond, 1))
    else:
        wants_other = b(llvm.FCmp, wide, exact, predicate="ogt" if mode == "downward" else "olt")
    return b(llvm.Select, wants_other, other, nearest)


lowering.table(
    "arith",
    """addi:add subi:sub muli:mul divsi:sdiv divui:udiv remsi:srem remui:urem andi:and ori:or xori:xor
    shli:shl shrsi:ashr shrui:lshr maxsi:intr.smax maxui:intr.umax minsi:intr.smin minui:intr.umin
    negf:fneg addf:fadd subf:fsub mulf:fmul divf:fdiv remf:frem
    maximumf:intr.maximum minimumf:intr.minimum maxnumf:intr.maxnum minnumf:intr.minnum
    extsi:sext extui:zext trunci:trunc extf:fpext truncf:fptrunc sitofp uitofp fptosi fptoui""",
)
lowering.same(arith.CmpI, llvm.ICmp, lambda op: {"predicate": op.predicate})
lowering.same(arith.CmpF, llvm.FCmp, lambda op: {"predicate": _PREDICATES.get(op.predicate, op.predicate)})
lowering.rename(arith.Constant, llvm.Constant, lambda op: None if is_on_tensors(op) else {})


def _selects_at_once(op: Op) -> dict[str, Any] | None:
    condition = op.condition.type
    return None if is_on_tensors(op) or (isinstance(condition, VectorType) and condition.rank > 1) else {}


lowering.rename(arith.Select, llvm.Select, _selects_at_once)


@lowering.rows(arith.Select, computes=False)
def _select(op: Op, b: Builder, condition: Value, then: Value, otherwise: Value, type: Type) -> Value:
    return b(llvm.Select, condition, then, otherwise)


@lowering.rows(arith.Bitcast, computes=False)
def _bitcast(op: Op, b: Builder, source: Value, type: Type) -> Value:
    return source if source.type is type else b(llvm.Bitcast, source, type=type)


@lowering.rows(arith.IndexCast, arith.IndexCastUI)
def _index_cast(op: Op, b: Builder, source: Value, type: Type) -> Value:
    return resize(b, source, type, llvm.SExt if isinstance(op, arith.IndexCast) else llvm.ZExt)


@lowering.rows(arith.AddUIExtended)
def _add_with_carry(op: Op, b: Builder, lhs: Value, rhs: Value, *types: Type) -> list[Value]:
    pair = b(llvm.intrinsic("uadd.with.overflow"), lhs, rhs)
    return [b(llvm.ExtractValue, pair, position=(each,)) for each in range(2)]


@lowering.rows(arith.MulSIExtended, arith.MulUIExtended)
def _whole_product(op: Op, b: Builder, lhs: Value, rhs: Value, type: Type, _: Type) -> list[Value]:
    width = element_of(type).width
    wide = with_element(type, IntegerType(2 * width))
    extend = llvm.SExt if isinstance(op, arith.MulSIExtended) else llvm.ZExt
    product = b(llvm.Mul, b(extend, lhs, type=wide), b(extend, rhs, type=wide))
    return [b(llvm.Trunc, half, type=type) for half in (product, b(llvm.LShr, product, width))]


@llvm_pass
def convert_arith_to_llvm(root: Op, converter: LLVMConverter) -> None:
    """Lower arith ops on scalars and vectors to the llvm dialect."""
    (lowering + arith_expand.lowering).apply(root, converter)
