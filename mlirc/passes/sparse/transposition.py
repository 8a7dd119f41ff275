"""From CSR to CSC and back, with no general sort."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from mlirc.dialects import cf, memref, sparse_tensor, views
from mlirc.dialects.arith.operators import Index, as_value, compare
from mlirc.ir import Builder, Value
from mlirc.passes.sparse.flow import State, repeat
from mlirc.passes.sparse.storage.layout import allocate, load_index, store_index

if TYPE_CHECKING:
    from mlirc.passes.sparse.entries import Entries


def is_transposition(type: Any, order: Any) -> bool:
    """Into compressed rows, from entries that come column by column."""
    encoding = type.encoding
    loops, formats = encoding.dim_to_level.projection, [level.format for level in encoding.levels]
    return formats == ["dense", "compressed"] and bool(loops and order) and order.projection == loops[::-1]


def transposed(b: Builder, type: Any, sizes: Sequence[Index], entries: Entries) -> Value:
    """A counting sort. A row's next free place is kept where the next row's start goes, and ends up as that."""
    encoding = type.encoding
    outer, inner = encoding.dim_to_level.projection
    positions = allocate(b, [as_value(b, sizes[outer] + 1)], encoding.position_type)

    def clear(row: Value, state: State) -> State:
        store_index(b, 0, positions, row)
        return state

    def check_fits(number: Index, width: int, what: str) -> None:
        if 0 < width < 64:
            cf.check(b, compare(number, "<", 1 << width), f"a {what} of a sparse tensor does not fit its width")

    def advanced(at: Sequence[Any]) -> Value:
        store_index(b, (place := load_index(b, positions, at[outer] + 1)) + 1, positions, at[outer] + 1)
        return place

    def tally(at: Sequence[Any], value: Value, state: State) -> State:
        advanced(at)
        return [state[0] + 1]

    def start_row(row: Value, state: State) -> State:
        length = load_index(b, positions, row + 1)
        store_index(b, state[0], positions, row + 1)
        return [state[0] + length]

    def place(at: Sequence[Any], value: Value, state: State) -> State:
        check_fits(at[inner], encoding.coordinate_width, "coordinate")
        store_index(b, at[inner], coordinates, where := advanced(at))
        b.op(memref.Store, value, values, [where])
        return state

    repeat(b, 0, sizes[outer] + 1, [], clear)
    count = as_value(b, entries(tally, [0])[0])
    check_fits(count, encoding.position_width, "position")
    coordinates, values = allocate(b, [count], encoding.coordinate_type), allocate(b, [count], type.element)
    repeat(b, 0, sizes[outer], [0], start_row)
    entries(place, [])
    return b(
        sparse_tensor.FromBuffers, views.dynamic_sizes(b, type, sizes), [positions, coordinates, values], type=type
    )
