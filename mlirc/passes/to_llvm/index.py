"""The index dialect to the llvm dialect, by way of the arith ops that compute the same."""

from __future__ import annotations

from mlirc.dialects import arith, index, llvm
from mlirc.ir import Builder, Op, Value
from mlirc.passes.loops import arith_expand
from mlirc.passes.to_llvm import arith as arith_to_llvm
from mlirc.passes.to_llvm.addresses import INDEX_BYTES, as_i64
from mlirc.passes.to_llvm.converter import LLVMConverter
from mlirc.passes.to_llvm.elementwise import resize
from mlirc.passes.to_llvm.options import llvm_pass
from mlirc.rewrite import Lowering

lowering = Lowering()
lowering.rename(index.Constant, llvm.Constant)
lowering.rename(index.BoolConstant, llvm.Constant)
lowering.rename(index.Cmp, llvm.ICmp, lambda op: {"predicate": op.pred})
for _binary in index.Binary.__subclasses__():
    lowering.rename(_binary, _binary.counterpart)


@lowering(index.Cast)
def _cast(op: index.Cast, b: Builder) -> Value:
    extend = llvm.SExt if op.counterpart is arith.IndexCast else llvm.ZExt
    return resize(b, b.converter.value(op.input), b.converter.type(op.output.type), extend)


@lowering(index.SizeOf)
def _width(op: index.SizeOf, b: Builder) -> Value:
    return as_i64(b, 8 * INDEX_BYTES)


@llvm_pass
def convert_index_to_llvm(root: Op, converter: LLVMConverter) -> None:
    """Lower index ops to the llvm dialect, and with them the arith ops, through which they go."""
    if "index" in root.dialects():
        (lowering + arith_to_llvm.lowering + arith_expand.lowering).apply(root, converter)
