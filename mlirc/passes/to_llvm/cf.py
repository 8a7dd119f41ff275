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


@lowering(cf.Branch)
def _branch(op: cf.Branch, b: Builder) -> None:
    converter, dest = b.converter, op.dest
    converter.block(dest)
    b.op(llvm.Br, converter.values(op.operands), successors=(dest,))


@lowering(cf.CondBranch, cf.Switch)
def _choice(op: Op, b: Builder) -> None:
    converter, successors = b.converter, op.successors
    for block in successors:
        converter.block(block)
    if isinstance(op, cf.CondBranch):
        passed = converter.values(op.true_dest_operands), converter.values(op.false_dest_operands)
        b.op(llvm.CondBr, op.condition, *passed, branch_weights=op.branch_weights, successors=successors)
    else:
        passed = converter.values(op.default_operands), converter.values(op.case_operands)
        flag, cases = converter.value(op.flag), op.case_values
        cases = cases and cases.replace(type=cases.type.replace(element=flag.type))
        segments = op.case_operand_segments
        b.op(llvm.Switch, flag, *passed, case_values=cases, case_operand_segments=segments, successors=successors)


@llvm_pass
def convert_cf_to_llvm(root: Op, converter: LLVMConverter) -> None:
    """Lower branches and assertions to the llvm dialect."""
    assertions.apply(root, converter, backward=True)
    lowering.apply(root, converter)
