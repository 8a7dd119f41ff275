"""The cf dialect to the llvm dialect."""

from __future__ import annotations

from typing import Any

from mlirc.dialects import cf, llvm
from mlirc.ir import Builder, Op
from mlirc.ir.types import i32
from mlirc.passes.to_llvm.converter import LLVMConverter, can_branch
from mlirc.passes.to_llvm.options import llvm_pass
from mlirc.rewrite import Lowering

assertions = Lowering()
"""To apply backward before the rest, as each splits its block."""


@assertions(cf.Assert)
def _assert(op: cf.Assert, b: Builder) -> Any:
    if not can_branch(op):
        return NotImplemented
    converter, block = b.converter, op.block
    passed, failed = block.split_before(op), block.region.add_block()
    with b.at_end(block):
        b.op(llvm.CondBr, op.arg, [], [], successors=[passed, failed])
    with b.at_end(failed):
        if converter.recoverable:
            where = op.location.describe() if op.location else ""
            converter.call("mlirc_fail", [converter.string(f"{where}: {op.msg}" if where else op.msg)])
        else:
            converter.call("puts", [converter.string(op.msg)], i32)
            converter.call("abort", [])
        b.op(llvm.Unreachable)
    return None


lowering = Lowering() + assertions
lowering.rename(cf.Branch, llvm.Br)
lowering.rename(cf.CondBranch, llvm.CondBr)


@lowering(cf.Switch)
def _switch(op: cf.Switch, b: Builder) -> None:
    converter = b.converter
    for block in op.successors:
        converter.block(block)
    default, *edges = zip(op.successors, map(converter.values, op.passed), strict=True)
    if edges:
        cases = [(number, *edge) for number, edge in zip(op.cases, edges, strict=True)]
        llvm.switch(b, converter.value(op.flag), default, cases)
    else:
        llvm.br(b, *default)


@llvm_pass
def convert_cf_to_llvm(root: Op, converter: LLVMConverter) -> None:
    """Lower branches and assertions to the llvm dialect."""
    assertions.apply(root, converter, backward=True)
    lowering.apply(root, converter)
