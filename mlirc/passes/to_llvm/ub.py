"""The ub dialect to the llvm dialect."""

from mlirc.dialects import llvm, ub
from mlirc.ir import Op
from mlirc.passes.to_llvm.converter import LLVMConverter
from mlirc.passes.to_llvm.elementwise import is_on_tensors
from mlirc.passes.to_llvm.options import llvm_pass
from mlirc.rewrite import Lowering

lowering = Lowering()
lowering.rename(ub.Poison, llvm.Poison, lambda op: None if is_on_tensors(op) else {})
lowering.rename(ub.Unreachable, llvm.Unreachable)


@llvm_pass
def convert_ub_to_llvm(root: Op, converter: LLVMConverter) -> None:
    """Lower poison values and unreachable paths to the llvm dialect."""
    lowering.apply(root, converter)
