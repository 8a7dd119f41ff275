"""Lowers the vector dialect. What is not a simple op on rows is first broken into such ops."""

from mlirc.ir import Op
from mlirc.passes.loops.vector_to_scf import straight_line
from mlirc.passes.to_llvm.converter import LLVMConverter
from mlirc.passes.to_llvm.options import llvm_pass
from mlirc.passes.to_llvm.vector import memory, printing, registers

lowering = straight_line + registers.lowering + memory.lowering + printing.lowering


@llvm_pass
def convert_vector_to_llvm(root: Op, converter: LLVMConverter) -> None:
    """Lower vector ops to the llvm dialect. Printing a whole vector needs convert-vector-to-scf first."""
    lowering.apply(root, converter)
