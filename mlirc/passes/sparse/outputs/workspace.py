"""One row of an output, for entries that come in any order and more than once."""

from __future__ import annotations

from collections.abc import Callable

from mlirc.dialects import arith, linalg, math, memref
from mlirc.dialects.arith.operators import Index, compare, select, tiles
from mlirc.ir import Builder, Value
from mlirc.ir.types import index
from mlirc.passes.sparse.expression import Entry
from mlirc.passes.sparse.flow import Flag, State, repeat, repeat_while

WORD_SHIFT = 6
WORD_BITS = 1 << WORD_SHIFT
TIERS = 3


class Workspace:
    """A bit says which values are set, and a bit of each further tier which words are. So they come out sorted."""

    def __init__(self, b: Builder, size: Index, first: Value) -> None:
        self.b = b
        self.first = first
        self.values = memref.alloc(b, [size], first.type)
        self.tiers: list[Value] = []
        for _ in range(TIERS):
            size = tiles(size, WORD_BITS)
            self.tiers.append(memref.alloc(b, [size], index))
            linalg.named(b, linalg.Fill, [b.constant(0, index)], [self.tiers[-1]])
        self.top_words = size

    def free(self) -> None:
        for buffer in (self.values, *self.tiers):
            self.b.op(memref.Dealloc, buffer)

    def _bit(self, number: Value, is_set: Flag = True) -> tuple[Value, Value]:
        """The word that has the bit, and the bit within it."""
        b = self.b
        one = b(arith.IndexCastUI, is_set, type=index) if isinstance(is_set, Value) else b.constant(int(is_set), index)
        return b(arith.ShRUI, number, WORD_SHIFT), b(arith.ShLI, one, number & (WORD_BITS - 1))

    def read(self, coordinate: Value) -> Value:
        b, (word, bit) = self.b, self._bit(coordinate)
        is_set = compare(b(memref.Load, self.tiers[0], [word]) & bit, "!=", 0)
        return select(is_set, b(memref.Load, self.values, [coordinate]), self.first)

    def write(self, coordinate: Value, entry: Entry) -> None:
        b, number = self.b, coordinate
        b.op(memref.Store, entry.value, self.values, [coordinate])
        for tier in self.tiers:
            number, bit = self._bit(number, entry.is_present)
            b.op(memref.Store, b(memref.Load, tier, [number]) | bit, tier, [number])

    def drain(self, state: State, take: Callable[[Value, Value, State], State]) -> State:
        """Gives `take` each coordinate and value in order, and leaves the row empty."""
        b = self.b

        def visit(tier: int, number: Value, state: State) -> State:
            if tier < 0:
                return take(number, b(memref.Load, self.values, [number]), state)

            def lowest(bits: Value, *carried: Value) -> State:
                below = number * WORD_BITS + b(math.CountTrailingZeros, bits)
                return [bits & (bits - 1), *visit(tier - 1, below, carried)]

            word = b(memref.Load, self.tiers[tier], [number])
            b.op(memref.Store, 0, self.tiers[tier], [number])
            return repeat_while(b, [word, *state], lambda bits, *_: compare(bits, "!=", 0), lowest)[1:]

        return repeat(b, 0, self.top_words, state, lambda number, carried: visit(TIERS - 1, number, carried))
