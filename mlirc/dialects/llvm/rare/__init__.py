"""The part of the dialect that only IR from other compilers has. The registry imports it on the first unknown name."""

from mlirc.dialects.llvm.intrinsic_table import ROWS
from mlirc.dialects.llvm.intrinsics import intrinsic
from mlirc.dialects.llvm.rare import control, debug_info, instructions, linking, metadata

__all__ = ["control", "debug_info", "instructions", "linking", "metadata"]

for _name in ROWS:
    intrinsic(_name)
