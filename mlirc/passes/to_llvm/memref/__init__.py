"""The memref dialect to the llvm dialect."""

from mlirc.ir import Op
from mlirc.passes.to_llvm.converter import LLVMConverter
from mlirc.passes.to_llvm.memref import access, memory, viewing
from mlirc.passes.to_llvm.options import llvm_pass

lowering = access.lowering + memory.lowering + viewing.lowering


@llvm_pass
def finalize_memref_to_llvm(root: Op, converter: LLVMConverter) -> None:
    """Lower memref ops, views included, to descriptors, pointers and calls of libc."""
    lowering.apply(root, converter)
