"""What a schedule needs to know of the processor."""

from typing import NamedTuple


class Machine(NamedTuple):
    vector_bytes: int = 16
    vector_registers: int = 16
    has_fma: bool = False
    l2_bytes: int = 512 << 10
