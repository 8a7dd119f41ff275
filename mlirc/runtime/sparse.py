"""From SciPy's sparse arrays to the buffers that store a sparse tensor, and back."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse


class Level(NamedTuple):
    format: str
    axis: int
    divisor: int
    """The level's coordinate is that of `axis`, divided by this, and then modulo `modulus` if that is not 0."""
    modulus: int
    is_unique: bool
    is_ordered: bool


def _unsigned(numbers: Any) -> Any:
    return numbers.view(f"u{numbers.itemsize}")


def _is_increasing(columns: Sequence[Any]) -> bool:
    """Whether each row comes strictly after the one before."""
    is_after = np.zeros(max(len(columns[0]) - 1, 0), bool)
    for column in reversed(columns):
        is_after = (column[1:] > column[:-1]) | ((column[1:] == column[:-1]) & is_after)
    return bool(is_after.all())


def _changes(columns: Sequence[Any]) -> Any:
    """Whether each row is the first, or differs from the one before."""
    is_new = np.ones(len(columns[0]), bool)
    is_new[1:] = np.logical_or.reduce([column[1:] != column[:-1] for column in columns])
    return is_new


class Format:
    """One sparse tensor type. Its buffers are the sizes of its levels, their positions and coordinates, and its values.

    The coordinates of the `interleaved` levels share a buffer. Those and positions are unsigned, in signed dtypes.
    """

    def __init__(
        self,
        shape: Sequence[int | None],
        levels: Sequence[Level],
        interleaved: range,
        dtypes: Sequence[Any],
        label: str,
    ) -> None:
        self.shape = shape
        self.levels = levels
        self.interleaved = interleaved
        self.position_dtype, self.coordinate_dtype, self.dtype = dtypes
        self.label = label
        self.block = tuple(level.modulus for level in levels if level.modulus)
        self.scipy_format = {
            (("dense", 0), ("compressed", 1)): "csr",
            (("dense", 1), ("compressed", 0)): "csc",
            (("dense", 0), ("compressed", 1), ("dense", 0), ("dense", 1)): "bsr",
        }.get(tuple((level.format, level.axis) for level in levels))
        self.is_canonical = all(level.is_unique and level.is_ordered for level in levels)
        self.takes_any_entries = [level.format for level in levels] == [
            "compressed",
            *["singleton"] * (len(levels) - 1),
        ] and not (self.block or levels[-1].is_unique or any(level.is_ordered for level in levels))
        self._last_sizes: tuple[Any, Any] = (None, None)

    def _level_sizes(self, shape: tuple[int, ...]) -> Any:
        last_shape, sizes = self._last_sizes
        if shape == last_shape:
            return sizes
        if len(shape) != len(self.shape) or any(n not in (None, m) for m, n in zip(shape, self.shape, strict=True)):
            raise ValueError(f"{self.label}, but got shape {shape}")
        for level in self.levels:
            if level.modulus and self.shape[level.axis] is None and shape[level.axis] % level.modulus:
                raise ValueError(f"{self.label}, but got shape {shape}, which is not a whole number of blocks")
        sizes = np.array([level.modulus or -(-shape[level.axis] // level.divisor) for level in self.levels], np.int64)
        self._last_sizes = shape, sizes
        return sizes

    def _narrowed(self, numbers: Any, dtype: Any, what: str) -> Any:
        if numbers.itemsize > dtype.itemsize and len(numbers) and numbers.max() >> 8 * dtype.itemsize:
            raise OverflowError(
                f"{self.label}, but the {what} {numbers.max()} does not fit in {8 * dtype.itemsize} bits"
            )
        return numbers.astype(dtype, copy=False)

    def _positions(self, numbers: Any) -> Any:
        return self._narrowed(numbers, self.position_dtype, "position")

    def _coordinates(self, numbers: Any) -> Any:
        return self._narrowed(numbers, self.coordinate_dtype, "coordinate")

    def to_buffers(self, array: Any) -> list[Any]:
        """Of a sparse or dense array, which is left as it is. Its own buffers are used wherever they fit."""
        is_sparse = scipy.sparse.issparse(array)
        array = array if is_sparse else np.asarray(array)
        if array.dtype != self.dtype:
            raise TypeError(f"{self.label}, but got dtype {array.dtype}")
        sizes = self._level_sizes(array.shape)
        if not is_sparse:
            return [sizes, *self._from_entries(sizes, np.nonzero(array), array[array != 0])]
        if self.scipy_format and not (self.block and np.any(np.mod(array.shape, self.block))):
            return [sizes, *self._from_compressed(array)]
        entries = array if array.format == "coo" else array.tocoo()
        if self.takes_any_entries:
            columns = [entries.coords[level.axis] for level in self.levels]
            columns = [np.stack(columns, 1).reshape(-1)] if self.interleaved else columns
            positions = self._positions(np.array([0, len(entries.data)]))
            return [sizes, positions, *map(self._coordinates, columns), entries.data]
        return [sizes, *self._from_entries(sizes, entries.coords, entries.data)]

    def _from_compressed(self, given: Any) -> list[Any]:
        array = given.tobsr(self.block, copy=False) if self.block else given.asformat(self.scipy_format)
        if not array.has_canonical_format:
            array = array.copy()
            array.sum_duplicates()
        count = array.indptr[-1]
        values = array.data[:count]
        return [self._positions(array.indptr), self._coordinates(array.indices[:count]), values.reshape(-1)]

    def _from_entries(self, sizes: Any, coordinates: Sequence[Any], values: Any) -> list[Any]:
        columns = [coordinates[level.axis] for level in self.levels]
        for number, level in enumerate(self.levels):
            if level.modulus or level.divisor > 1:
                wide = columns[number].astype(np.int64)
                columns[number] = wide % level.modulus if level.modulus else wide // level.divisor
        if not _is_increasing(columns):
            order = np.lexsort(columns[::-1])
            firsts = np.flatnonzero(_changes([column[order] for column in columns]))
            columns = [column[order[firsts]] for column in columns]
            values = np.add.reduceat(values[order], firsts, dtype=self.dtype)
        buffers, count, positions = [], 1, np.zeros(len(values), np.int64)  # each entry's position in the level
        for number, (level, size) in enumerate(zip(self.levels, map(int, sizes), strict=True)):
            if level.format == "dense":
                count, positions = count * size, positions * size + columns[number]
                continue
            if level.format != "singleton":
                end = number + 1
                while end < len(self.levels) and self.levels[end].format == "singleton":
                    end += 1
                is_new = _changes([positions, *columns[number:end]])
                kept = slice(None) if is_new.all() else is_new
                starts = np.concatenate([[0], np.cumsum(np.bincount(positions[kept], minlength=count))])
                buffers.append(self._positions(starts if level.format == "compressed" else starts.repeat(2)[1:-1]))
                count, positions = int(starts[-1]), np.cumsum(is_new) - 1
            if number not in self.interleaved:
                buffers.append(self._coordinates(columns[number][kept]))
            elif number == self.interleaved.start:
                buffers.append(self._coordinates(np.stack([columns[n][kept] for n in self.interleaved], 1).reshape(-1)))
        if count == len(values):
            return [*buffers, values]
        padded = np.zeros(count, self.dtype)
        padded[positions] = values
        return [*buffers, padded]

    def from_buffers(self, sizes: Any, *buffers: Any) -> Any:
        """A CSR, CSC or BSR array on these buffers where that is the format, and otherwise a COO array."""
        whole = [1] * len(self.shape)
        for level, size in zip(self.levels, sizes.tolist(), strict=True):
            whole[level.axis] *= size
        shape = tuple(size if static is None else static for size, static in zip(whole, self.shape, strict=True))
        *arrays, values = buffers
        arrays = [self._signed(each, max(len(values), *whole)) for each in arrays]
        if not self.scipy_format or shape != tuple(whole):
            return self._to_entries(sizes.tolist(), arrays, values, shape)
        values = values.reshape(-1, *self.block) if self.block else values
        result = getattr(scipy.sparse, f"{self.scipy_format}_array")((values, arrays[1], arrays[0]), shape=shape)
        if self.is_canonical:
            result.has_canonical_format = True
        return result

    @staticmethod
    def _signed(numbers: Any, bound: int) -> Any:
        """SciPy takes 32 and 64 bits."""
        if numbers.itemsize == 8 or (numbers.itemsize == 4 and bound < 1 << 31):
            return numbers
        return _unsigned(numbers).astype(np.int32 if bound < 1 << 31 else np.int64)

    def _to_entries(self, sizes: list[int], arrays: list[Any], values: Any, shape: tuple[int, ...]) -> Any:
        remaining, positions = iter(arrays), np.zeros(1, np.int64)
        columns: list[Any] = []
        for number, (level, size) in enumerate(zip(self.levels, sizes, strict=True)):
            if level.format != "singleton":
                if level.format == "dense":
                    starts, counts = positions * size, np.full(len(positions), size)
                else:
                    bounds, first = next(remaining), positions * (1 if level.format == "compressed" else 2)
                    starts, counts = bounds[first], bounds[first + 1] - bounds[first]
                within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
                columns, positions = [np.repeat(each, counts) for each in columns], np.repeat(starts, counts) + within
            if number == self.interleaved.start:
                rows = next(remaining).reshape(-1, len(self.interleaved))
            if number in self.interleaved:
                columns.append(rows[positions, number - self.interleaved.start])
            else:
                columns.append(within if level.format == "dense" else next(remaining)[positions])
        coordinates = np.zeros((len(shape), len(positions)), np.int64)
        for level, column in zip(self.levels, columns, strict=True):
            coordinates[level.axis] += column.astype(np.int64) * level.divisor
        inside = (coordinates < np.array(shape)[:, None]).all(0)  # the last block may reach past the edge
        return scipy.sparse.coo_array((values[positions[inside]], tuple(coordinates[:, inside])), shape=shape)


class SparseFunction:
    """A compiled function with sparse arguments or results. Each result comes with its number of buffers."""

    def __init__(self, function: Any, arguments: Sequence[Format | None], results: Sequence[tuple[Any, int]]) -> None:
        self.name = function.name
        self._function = function
        self._arguments = arguments
        self._results = results
        self._has_sparse_results = any(format for format, _ in results)

    def __repr__(self) -> str:
        return repr(self._function)

    def __call__(self, *values: Any) -> Any:
        if len(values) != len(self._arguments):
            raise TypeError(f"'{self.name}' takes {len(self._arguments)} arguments, but got {len(values)}")
        buffers: list[Any] = []
        for format, value in zip(self._arguments, values, strict=False):
            buffers += format.to_buffers(value) if format else (value,)
        returned = self._function(*buffers)
        if not self._has_sparse_results:
            return returned
        results, start = [], 0
        for format, count in self._results:
            results.append(format.from_buffers(*returned[start : start + count]) if format else returned[start])
            start += count
        return results[0] if len(results) == 1 else tuple(results)
