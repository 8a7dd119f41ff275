"""Loads a block of rows and turns it in registers, which is several times as fast as gathering its columns."""

from __future__ import annotations

from collections.abc import Sequence

from mlirc.dialects import vector
from mlirc.dialects.arith.operators import Index, as_value
from mlirc.ir import Builder, Value
from mlirc.ir.types import VectorType

MOST_COLUMNS = 16


def _shuffled(b: Builder, first: Value, second: Value, mask: Sequence[int]) -> Value:
    return b(vector.Shuffle, first, second, mask=mask, type=VectorType((len(mask),), first.type.element))


def load_columns(b: Builder, base: Value, rows: Sequence[Sequence[Index]], count: int, lanes: int) -> list[Value]:
    """Vector `n` has, in each lane, the element `n` places after that lane's one in `rows`. Spare lanes repeat."""
    width = 1 << (count - 1).bit_length()
    type = VectorType((count,), base.type.element)
    parts = [b(vector.Load, base, [as_value(b, each) for each in row], type=type) for row in rows]
    if count < width:
        parts = [_shuffled(b, each, each, [min(n, count - 1) for n in range(width)]) for each in parts]
    parts += parts[-1:] * (lanes - len(parts))
    while len(parts) > width:
        parts = [
            _shuffled(b, *pair, range(2 * pair[0].type.size)) for pair in zip(parts[::2], parts[1::2], strict=True)
        ]
    for _ in range(width.bit_length() - 1):
        pairs = list(zip(parts[::2], parts[1::2], strict=True))
        parts = [_shuffled(b, *pair, range(start, 2 * lanes, 2)) for start in (0, 1) for pair in pairs]
    return parts[:count]
