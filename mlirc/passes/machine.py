"""What a schedule needs to know of the processor."""

from typing import NamedTuple

from mlirc.ir import Op

SCHEDULED = "mlirc-scheduled"
"""The LLVM attribute of a function that is ready for the processor, and that LLVM's optimiser is to skip."""
QUADS_INTRINSIC, SCALE_INTRINSIC = "llvm.x86.avx512.vpdpbusd", "llvm.x86.avx512.mask.scalef"


class Machine(NamedTuple):
    vector_bytes: int = 16
    vector_registers: int = 16
    has_fma: bool = False
    l2_bytes: int = 512 << 10
    multiplies_pairs: bool = False
    """Whether one instruction sums two products of 16-bit integers in each 32-bit lane."""
    multiplies_quads: bool = False
    """Likewise four products of an unsigned and a signed byte."""
    scales: bool = False
    """Whether one instruction multiplies 64 bytes of floats by powers of two."""

    def check(self, root: Op) -> None:
        if self.vector_bytes < 1 or self.vector_registers < 16:
            raise root.error("cannot be scheduled for fewer than 16 vector registers, or for empty ones")
