"""The krnl ops that stand for one instruction, in the forms that LLVM knows as that."""

from __future__ import annotations

from mlirc.dialects import arith, krnl, vector
from mlirc.ir import Builder, Value, registry
from mlirc.ir.types import IntegerType, VectorType, f32, i8, i16, i32
from mlirc.passes.machine import QUADS_INTRINSIC, SCALE_INTRINSIC
from mlirc.passes.schedule.polynomials import scaled
from mlirc.rewrite import Lowering

instructions = Lowering()
CURRENT_ROUNDING = 4


def _intrinsic(b: Builder, name: str, *operands: Value) -> Value:
    call = registry.op_class("llvm.call_intrinsic")
    return b(call, operands, [], intrin=name, op_bundle_sizes=(), type=operands[0].type)


@instructions(krnl.DotPairs)
def _dot_pairs(op: krnl.DotPairs, b: Builder) -> Value:
    type = op.result.type
    if type is i32:
        lows = [b(arith.ShRSI, b(arith.ShLI, each, 16), 16) for each in op.operands]
        highs = [b(arith.ShRSI, each, 16) for each in op.operands]
        return lows[0] * lows[1] + highs[0] * highs[1]
    narrow, wide = (VectorType((2 * type.size,), each) for each in (i16, i32))
    left, right = (b(arith.ExtSI, b(vector.BitCast, each, type=narrow), type=wide) for each in op.operands)
    products = left * right
    even, odd = (b(vector.Shuffle, products, products, mask=range(n, wide.size, 2), type=type) for n in (0, 1))
    return even + odd


@instructions(krnl.DotQuads)
def _dot_quads(op: krnl.DotQuads, b: Builder) -> Value:
    total = op.total
    if total.type is VectorType((op.lanes,), i32):
        factors = [b(vector.BitCast, each, type=VectorType((4 * op.lanes,), i8)) for each in (op.lhs, op.rhs)]
        return _intrinsic(b, f"{QUADS_INTRINSIC}.{32 * op.lanes}", total, *factors)
    for shift in range(0, 32, 8):
        total += (b(arith.ShRUI, op.lhs, shift) & 0xFF) * b(arith.ShRSI, b(arith.ShLI, op.rhs, 24 - shift), 24)
    return total


@instructions(krnl.Scale)
def _scale(op: krnl.Scale, b: Builder) -> Value:
    type = op.result.type
    if not isinstance(type, VectorType) or type.size * type.element.width != 512:
        return scaled(b, op.lhs, op.rhs)
    name, everywhere = "ps" if type.element is f32 else "pd", b.constant(-1, IntegerType(type.size))
    operands = op.lhs, op.rhs, op.lhs, everywhere, b.constant(CURRENT_ROUNDING, i32)
    return _intrinsic(b, f"{SCALE_INTRINSIC}.{name}.512", *operands)
