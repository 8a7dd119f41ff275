"""A sparse output as a hash table, for elements that are read and written in any order."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mlirc.dialects import arith, linalg, memref
from mlirc.dialects.arith.operators import Index, all_of, any_of, as_value, compare, select
from mlirc.ir import Builder, Value
from mlirc.ir.types import MemRefType, index
from mlirc.passes.sparse.entries import Visit
from mlirc.passes.sparse.flow import State, either, repeat, repeat_while, zero
from mlirc.passes.sparse.storage.layout import is_nonzero

FIRST_CAPACITY = 16
UNUSED = -1
GOLDEN_RATIO = 0x9E3779B97F4A7C15 - (1 << 64)


class Table:
    """The loops carry it as the coordinates of each slot, the value of each, and how many are in use."""

    def __init__(self, b: Builder, type: Any) -> None:
        self.b = b
        self.type = type

    def empty(self, capacity: Index = FIRST_CAPACITY) -> State:
        b, capacity = self.b, as_value(self.b, capacity)
        keys, values = (
            b(memref.Alloc, [capacity], type=MemRefType((None, *row), element))
            for row, element in (([self.type.rank], index), ([], self.type.element))
        )
        linalg.named(b, linalg.Fill, [b.constant(UNUSED, index)], [keys])
        linalg.named(b, linalg.Fill, [zero(b, self.type.element)], [values])
        return keys, values, 0

    def free(self, state: State) -> None:
        for buffer in state[:2]:
            self.b.op(memref.Dealloc, buffer)

    def _key(self, keys: Value, slot: Value) -> list[Value]:
        return [self.b(memref.Load, keys, [slot, axis]) for axis in range(self.type.rank)]

    def _slot(self, keys: Value, at: Sequence[Value]) -> Value:
        """The one that holds `at`, or the unused one where it would go."""
        b, mixed = self.b, as_value(self.b, 0)
        mask = b(memref.Dim, keys, 0) - 1
        for coordinate in at:
            mixed = (mixed + coordinate) * GOLDEN_RATIO
            mixed ^= b(arith.ShRUI, mixed, 32)

        def holds_another(slot: Value) -> Any:
            key = self._key(keys, slot)
            differences = (compare(held, "!=", wanted) for held, wanted in zip(key, at, strict=True))
            return all_of(compare(key[0], "!=", UNUSED), any_of(*differences))

        return repeat_while(b, [mixed & mask], holds_another, lambda slot: [(slot + 1) & mask])[0]

    def read(self, state: State, at: Sequence[Value]) -> Value:
        return self.b(memref.Load, state[1], [self._slot(state[0], at)])

    def _put(self, at: Sequence[Value], value: Value, state: State) -> State:
        b, (keys, values, count) = self.b, state
        slot = self._slot(keys, at)
        is_new = all_of(compare(b(memref.Load, keys, [slot, 0]), "==", UNUSED), is_nonzero(b, value))
        b.op(memref.Store, value, values, [slot])
        for axis, (held, coordinate) in enumerate(zip(self._key(keys, slot), at, strict=True)):
            b.op(memref.Store, select(is_new, coordinate, held), keys, [slot, axis])
        return keys, values, count + select(is_new, 1, 0)

    def write(self, at: Sequence[Value], value: Value, state: State) -> State:
        """A zero takes no slot. As in any sparse tensor, it loses its sign."""
        b = self.b
        state = self._put(at, select(is_nonzero(b, value), value, zero(b, value.type)), state)
        capacity = b(memref.Dim, state[0], 0)

        def grown() -> State:
            larger = self.visit_entries(state, self._put, self.empty(2 * capacity))
            self.free(state)
            return larger

        return either(b, compare(2 * state[2], ">", capacity), grown, lambda: state)

    def visit_entries(self, state: State, visit: Visit, carried: State) -> State:
        """Those that are not zero, in no order."""
        b, (keys, values, _) = self.b, state

        def at_slot(slot: Value, carried: State) -> State:
            value = b(memref.Load, values, [slot])
            return either(
                b, is_nonzero(b, value), lambda: visit(self._key(keys, slot), value, carried), lambda: carried
            )

        return repeat(b, 0, b(memref.Dim, keys, 0), carried, at_slot)
