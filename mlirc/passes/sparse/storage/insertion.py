"""Builds a sparse tensor from entries that come in the order of its levels.

Positions and the zeros of dense levels are written only when an entry after them arrives, or at the end.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from mlirc.dialects import cf, memref, scf, sparse_tensor, views
from mlirc.dialects.arith.operators import Index, all_of, as_value, compare, maximum, quotient, select
from mlirc.ir import Builder, Value
from mlirc.passes.sparse.flow import zero
from mlirc.passes.sparse.storage.layout import (
    Stored,
    allocate,
    is_below,
    is_nonzero,
    load_index,
    members_of,
    narrowed,
    positions_per_parent,
    sizes_buffer,
    store_index,
    view,
)

_FIRST_CAPACITY = 16
_OUT_OF_ORDER = "insertions into a sparse tensor must come in the order of its levels"
_VALUES = -1


def fill(b: Builder, buffer: Value, start: Index, stop: Index, value: Value) -> None:
    def store(at: Value) -> None:
        b.op(memref.Store, value, buffer, [at])

    scf.loop(b, start, stop, 1, [], store)


def resized(b: Builder, buffer: Value, length: Index, capacity: Index) -> Value:
    """A new buffer that starts with `length` elements of this one."""
    fresh = allocate(b, [as_value(b, capacity)], buffer.type.element)
    b.op(memref.Copy, view(b, buffer, length), view(b, fresh, length))
    return fresh


class Open(Stored):
    """A tensor that takes insertions. The methods build ops and update `arrays` and `lengths` to their results."""

    def __init__(self, b: Builder, type: Any, sizes: Value, arrays: Sequence[Value], lengths: Sequence[Index]) -> None:
        super().__init__(b, type, sizes, arrays)
        self.lengths: list[Any] = list(lengths)

    @staticmethod
    def empty(b: Builder, type: Any, sizes: Sequence[Index], hint: Value | None = None) -> Open:
        self = Open(b, type, sizes_buffer(b, sizes), [], [])
        elements = [each.element for each in sparse_tensor.buffer_types(type)]
        capacities: list[Index] = [_FIRST_CAPACITY] * len(elements)
        parents: Index = 1
        for level, place, size in zip(self.levels, self.places, sizes, strict=True):
            if level.has_coordinates:
                if level.has_positions:
                    capacities[place.positions] = parents * positions_per_parent(level) + 1
                break
            parents = parents * size
        else:
            capacities[_VALUES] = parents
        if hint and self.levels[-1].has_coordinates:
            capacities[_VALUES] = entries = maximum(hint, 1)
            capacities[self.places[-1].coordinates] = entries * self.places[-1].columns
        self.arrays = [allocate(b, [as_value(b, n)], element) for n, element in zip(capacities, elements, strict=True)]
        self.lengths = [0] * len(elements)
        return self

    @staticmethod
    def unpack(b: Builder, type: Any, storage: Value) -> Open:
        self = Open(b, type, (members := members_of(b, storage))[0], [], [])
        self.state = members[1:]
        return self

    @staticmethod
    def copy_of(closed: Stored) -> Open:
        """It takes insertions from its last entry on."""
        if closed.batch_rank:
            raise NotImplementedError("insertions into a tensor with batch levels must start from an empty one")
        b, lengths = closed.b, [closed.length(array) for array in range(len(closed.arrays))]
        self = Open(b, closed.type, closed.sizes, closed.arrays, lengths).copied()
        for level, place in zip(self.levels, self.places, strict=True):
            if level.has_positions:
                self._drop_empty_parents(place, positions_per_parent(level))
        return self

    def _drop_empty_parents(self, place: Any, step: int) -> None:
        b, positions = self.b, self.arrays[place.positions]
        entries = self._entries(place)

        def note_end(at: Value, length: Value) -> list[Value]:
            start, stop = load_index(b, positions, at - 1), load_index(b, positions, at)
            return [select(compare(start, "<", stop) & compare(stop, "==", entries), at + 1, length)]

        (self.lengths[place.positions],) = scf.loop(
            b, 1, self.lengths[place.positions], step, [as_value(b, 0)], note_end
        )

    @property
    def state(self) -> list[Value]:
        return [*self.arrays, *(as_value(self.b, length) for length in self.lengths)]

    @state.setter
    def state(self, values: Sequence[Value]) -> None:
        self.arrays, self.lengths = list(values[: len(values) // 2]), list(values[len(values) // 2 :])

    def pack(self) -> Value:
        return self.b(sparse_tensor.Storage, [self.sizes, *self.state])

    def copied(self) -> Open:
        b = self.b
        arrays = [resized(b, each, n, views.dim(b, each, 0)) for each, n in zip(self.arrays, self.lengths, strict=True)]
        return Open(b, self.type, self.sizes, arrays, self.lengths)

    def _only_if(self, condition: Value | bool, arrays: Sequence[int], build: Callable[[], None]) -> None:
        """`build` may change these arrays and their lengths."""

        def current() -> list[Value]:
            return [value for n in arrays for value in (self.arrays[n], as_value(self.b, self.lengths[n]))]

        def built() -> list[Value]:
            build()
            return current()

        before = current()
        after = iter(scf.choose(self.b, condition, built, lambda: before))
        for array in arrays:
            self.arrays[array], self.lengths[array] = next(after), next(after)

    def _grow(self, array: int, length: Index) -> None:
        """To `length`, which is no less than the present one, with new elements that are not set."""
        b, buffer, used = self.b, self.arrays[array], self.lengths[array]
        capacity = views.dim(b, buffer, 0)
        (self.arrays[array],) = scf.choose(
            b,
            compare(length, ">", capacity),
            lambda: [resized(b, buffer, used, maximum(length, capacity * 2))],
            lambda: [buffer],
        )
        self.lengths[array] = length

    def _pad(self, array: int, length: Index, value: Value) -> None:
        """To at least `length`."""

        def extend() -> None:
            used = self.lengths[array]
            self._grow(array, length)
            fill(self.b, self.arrays[array], used, length, value)

        self._only_if(compare(length, ">", self.lengths[array]), [array], extend)

    def _entries(self, place: Any) -> Any:
        return quotient(self.lengths[place.coordinates], place.columns)

    def _pad_positions(self, place: Any, length: Index) -> None:
        self._pad(place.positions, length, narrowed(self.b, self._entries(place), self.encoding.position_type))

    def insert(self, coordinates: Sequence[Any], value: Value) -> None:
        """At coordinates of the levels."""
        b = self.b
        position: Any = 0
        for number, (level, coordinate) in enumerate(zip(self.levels, coordinates, strict=True)):
            size, width = self.level_size(number), self.encoding.coordinate_width
            cf.check(b, is_below(b, coordinate, size), "a coordinate is outside its sparse tensor")
            if not level.has_coordinates:
                position = position * size + coordinate
            elif 0 < width < 64 and not (isinstance(size, int) and size <= 1 << width):
                cf.check(b, is_below(b, coordinate, 1 << width), f"a coordinate does not fit in {width} bits")
            if level.has_positions:
                position = self._insert_compressed(number, position, coordinates)
            elif level.structure:
                position = self._insert_structured(position, coordinate)
        if self.levels[-1].has_positions or self.levels[-1].format == "singleton":
            self._grow(_VALUES, position + 1)
        else:
            self._pad(_VALUES, position + 1, zero(b, value.type))
        b.op(memref.Store, value, self.arrays[_VALUES], [position])

    def _insert_compressed(self, first: int, parent: Index, coordinates: Sequence[Any]) -> Any:
        """Into a level with positions and the singleton levels after it. Gives the position of the entry."""
        b, place, group = self.b, self.places[first], [first]
        while self.levels[group[-1] + 1 :] and self.levels[group[-1] + 1].format == "singleton":
            group.append(group[-1] + 1)
        end = parent * positions_per_parent(self.levels[first]) + 1
        entries, begun = self._entries(place), self.lengths[place.positions]

        def in_same_parent() -> list[Value]:
            is_equal: Any = True
            is_ordered = True
            for number in group:
                each = self.places[number]
                last = load_index(b, self.arrays[each.coordinates], (entries - 1) * each.columns + each.column)
                if is_ordered := is_ordered and "nonordered" not in self.levels[number].properties:
                    goes_back = all_of(is_equal, compare(coordinates[number], "<", last))
                    cf.check(b, goes_back ^ 1, _OUT_OF_ORDER)
                is_equal = all_of(is_equal, compare(coordinates[number], "==", last))
            is_unique = "nonunique" not in self.levels[group[-1]].properties
            return [select(all_of(is_unique, is_equal), entries - 1, as_value(b, entries)), positions]

        def in_new_parent() -> list[Value]:
            cf.check(b, compare(begun, "<=", end), _OUT_OF_ORDER)
            self._grow(place.positions, end + 1)
            fill(b, self.arrays[place.positions], begun, end, narrowed(b, entries, self.encoding.position_type))
            return [as_value(b, entries), self.arrays[place.positions]]

        positions, length = self.arrays[place.positions], end + 1
        position, positions = scf.choose(b, compare(begun, "==", length), in_same_parent, in_new_parent)
        self.arrays[place.positions], self.lengths[place.positions] = positions, length
        count, width = position + 1, self.encoding.position_width
        if 0 < width < 64:
            cf.check(b, is_below(b, count, 1 << width), f"a position does not fit in {width} bits")
        store_index(b, count, positions, end)
        for number in group:
            each = self.places[number]
            if not each.column:
                self._grow(each.coordinates, count * each.columns)
            store_index(b, coordinates[number], self.arrays[each.coordinates], position * each.columns + each.column)
        return position

    def _pad_blocks(self, count: Index) -> None:
        """Of a structured level. An empty block stores zeros at its first coordinates."""
        b, array, kept = self.b, self.places[-1].coordinates, self.levels[-1].structure[0]
        if not kept:
            raise NotImplementedError("a structured level must store at least one element of each block")
        used, length = self.lengths[array], maximum(count * kept, self.lengths[array])
        self._grow(array, length)
        scf.loop(b, used, length, 1, [], lambda at: store_index(b, at % kept, self.arrays[array], at))
        self._pad(_VALUES, length, zero(b, self.type.element))

    def _insert_structured(self, parent: Index, coordinate: Value) -> Any:
        """A coordinate that the block lacks goes at its end, in place of an entry that is zero."""
        b, (kept, block) = self.b, self.levels[-1].structure
        self._pad_blocks(parent + 1)
        stored, values = self.arrays[self.places[-1].coordinates], self.arrays[_VALUES]
        start, last = parent * kept, parent * kept + (kept - 1)

        def search(at: Value, match: Value, spare: Value) -> list[Value]:
            is_match = compare(load_index(b, stored, at), "==", coordinate)
            return [select(is_match, at, match), select(is_nonzero(b, b(memref.Load, values, [at])), spare, at)]

        def shift(at: Value) -> None:
            for buffer in (stored, values):
                b.op(memref.Store, b(memref.Load, buffer, [at + 1]), buffer, [at])

        def make_room() -> list[Value]:
            cf.check(b, compare(spare, ">=", 0), f"a block of {block} has more than {kept} entries that are not zero")
            cf.check(b, compare(coordinate, ">", load_index(b, stored, last)), _OUT_OF_ORDER)
            scf.loop(b, spare, last, 1, [], shift)
            store_index(b, coordinate, stored, last)
            return [as_value(b, last)]

        match, spare = scf.loop(b, start, last + 1, 1, [as_value(b, -1)] * 2, search)
        return scf.choose(b, compare(match, ">=", 0), lambda: [match], make_room)[0]

    def close(self) -> Stored:
        """Uses this tensor up."""
        b = self.b
        count: Any = 1
        for number, (level, place) in enumerate(zip(self.levels, self.places, strict=True)):
            if level.has_positions:
                self._pad_positions(place, count * positions_per_parent(level) + 1)
                count = self._entries(place)
            elif level.structure:
                self._pad_blocks(count)
                count = count * level.structure[0]
            elif not level.has_coordinates:
                count = count * self.level_size(number)
        if not self.levels[-1].has_coordinates:
            self._pad(_VALUES, count, zero(b, self.type.element))
        arrays = [view(b, each, length) for each, length in zip(self.arrays, self.lengths, strict=True)]
        flat = Stored(b, self.type, self.sizes, arrays)
        return _split_batches(flat) if self.batch_rank else flat


def _split_batches(flat: Stored) -> Stored:
    """From arrays that treat batch levels as dense to a row for each batch, padded with zeros to the longest."""
    b, rank = flat.b, flat.batch_rank
    batches = [flat.level_size(number) for number in range(rank)]
    total: Any = 1
    for size in batches:
        total = total * size

    def extents(batch: Value) -> list[tuple[Any, Any, Any]]:
        """For each array, where the batch starts, its length, and what to take off each element."""
        found: list[tuple[Any, Any, Any]] = []
        start: Any = batch
        stop: Any = batch + 1
        for number, (level, place) in list(enumerate(zip(flat.levels, flat.places, strict=True)))[rank:]:
            if level.has_positions:
                step, positions = positions_per_parent(level), flat.arrays[place.positions]
                first, last = start * step, stop * step
                start, stop = load_index(b, positions, first), load_index(b, positions, last)
                found.append((first, last - first + 1, start))
            elif not level.has_coordinates:
                start, stop = start * flat.level_size(number), stop * flat.level_size(number)
            if level.has_coordinates and not place.column:
                found.append((start * place.columns, (stop - start) * place.columns, None))
        return [*found, (start, stop - start, None)]

    def widen(batch: Value, *widths: Value) -> list[Value]:
        return [maximum(width, length) for width, (_, length, _) in zip(widths, extents(batch), strict=True)]

    def copy_rows(batch: Value) -> None:
        for source, target, width, extent in zip(flat.arrays, arrays, widths, extents(batch), strict=True):
            _copy_row(b, source, view(b, target, total * width), batch * width, width, *extent)

    widths = scf.loop(b, 0, total, 1, [as_value(b, 0)] * len(flat.arrays), widen)
    arrays = [
        allocate(b, [*batches, width], each.type.element) for each, width in zip(flat.arrays, widths, strict=True)
    ]
    scf.loop(b, 0, total, 1, [], copy_rows)
    return Stored(b, flat.type, flat.sizes, arrays)


def _copy_row(
    b: Builder, source: Value, target: Value, row: Any, width: Any, start: Any, length: Any, base: Any
) -> None:
    def copy(at: Value) -> None:
        element = b(memref.Load, source, [start + at])
        b.op(memref.Store, element - narrowed(b, base, element.type) if base else element, target, [row + at])

    scf.loop(b, 0, length, 1, [], copy)
    fill(b, target, row + length, row + width, zero(b, target.type.element))
