"""`krnl.dot_pairs`, in the form that LLVM knows as one instruction."""

from __future__ import annotations

from mlirc.dialects import arith, krnl, vector
from mlirc.ir import Builder, Value
from mlirc.ir.types import VectorType, i16, i32
from mlirc.rewrite import Lowering

pairs = Lowering()


@pairs(krnl.DotPairs)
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
