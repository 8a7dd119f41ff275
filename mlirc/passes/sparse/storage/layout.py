"""The tuple that stands for a sparse tensor: the sizes of its levels, their positions and coordinates, and its values.

Each buffer of a *closed* tensor is exactly as long as its contents. One that is *open* for insertions has room to grow,
so its tuple goes on with the length of each array.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from mlirc.dialects import arith, bufferization, cf, complex, memref, sparse_tensor, views
from mlirc.dialects.arith.operators import Index, as_value, compare, known, quotient, remainder, tiles
from mlirc.ir import Builder, Type, Value
from mlirc.ir.affine import AffineMap
from mlirc.ir.types import ComplexType, MemRefType, StridedLayout, TupleType, index
from mlirc.passes.sparse.flow import zero


def storage_type(tensor: Any, is_open: bool = False) -> TupleType:
    sizes, arrays = MemRefType((len(tensor.encoding.levels),), index), sparse_tensor.buffer_types(tensor)
    if is_open:
        return TupleType((sizes, *(MemRefType((None,), each.element) for each in arrays), *[index] * len(arrays)))
    return TupleType((sizes, *arrays))


class Place(NamedTuple):
    """Where a level is among the arrays."""

    positions: int | None
    coordinates: int | None
    column: int
    columns: int
    """How many levels share the array of coordinates."""


def places_of(encoding: sparse_tensor.EncodingAttr) -> list[Place]:
    places, count, shared = [], 0, encoding.interleaved_levels
    for number, level in enumerate(encoding.levels):
        positions = count if level.has_positions else None
        count += level.has_positions + (level.has_coordinates and number not in shared[1:])
        columns = (number - shared.start, len(shared)) if number in shared else (0, 1)
        places.append(Place(positions, count - 1 if level.has_coordinates else None, *columns))
    return places


def positions_per_parent(level: sparse_tensor.Level) -> int:
    return 2 if level.format == "loose_compressed" else 1


def allocate(b: Builder, sizes: Sequence[Index], element: Type) -> Value:
    """A buffer that is freed after its last use."""
    return b(sparse_tensor.Adopt, memref.alloc(b, sizes, element))


def view(b: Builder, buffer: Value, length: Index, offset: int = 0, stride: int | None = None) -> Value:
    """Elements of a contiguous buffer, in one dimension. With a `stride`, the layout is dynamic."""
    numbers: Any = [
        [as_value(b, offset) if stride else offset],
        [as_value(b, length)],
        [as_value(b, stride) if stride else 1],
    ]
    type = MemRefType((None,), buffer.type.element, StridedLayout((None,), None) if stride else None)
    return b(memref.ReinterpretCast, buffer, type=type, **views.slice_fields(*numbers))


def read_only(b: Builder, dense: Value) -> Value:
    return b(bufferization.ToBuffer, dense, read_only=True, type=MemRefType(dense.type.shape, dense.type.element))


def load_index(b: Builder, buffer: Value, *indices: Index) -> Value:
    number = b(memref.Load, buffer, indices)
    return number if number.type is index else b(arith.IndexCastUI, number, type=index)


def store_index(b: Builder, number: Index, buffer: Value, *indices: Index) -> None:
    b.op(memref.Store, narrowed(b, number, buffer.type.element), buffer, indices)


def narrowed(b: Builder, number: Index, type: Type) -> Value:
    return as_value(b, number) if type is index else b(arith.IndexCastUI, as_value(b, number), type=type)


def is_below(b: Builder, number: Index, limit: Index) -> Value | bool:
    """A negative number is not."""
    number, limit = known(number), known(limit)
    if isinstance(number, int) and isinstance(limit, int):
        return 0 <= number < limit
    return b(arith.CmpI, as_value(b, number), as_value(b, limit), predicate="ult")


def is_nonzero(b: Builder, value: Value) -> Value | bool:
    if isinstance(value.type, ComplexType):
        return b(complex.NotEqual, value, zero(b, value.type))
    return compare(value, "!=", zero(b, value.type))


def check_blocks(b: Builder, type: Any, sizes: Sequence[Index]) -> None:
    """A dynamic size is known only from those of the levels, so it must be a whole number of blocks."""
    for level in type.encoding.dim_to_level.results:
        if level.kind == "mod" and type.shape[axis := min(level.dims())] is None:
            block = level.right.number
            message = f"dimension {axis} of a sparse tensor is not a multiple of its block size, {block}"
            cf.check(b, compare(remainder(sizes[axis], block), "==", 0), message)


def level_coordinates(encoding: Any, coordinates: Any) -> list[Any]:
    operators = {"mod": remainder, "floordiv": quotient}
    return [
        operators[level.kind](coordinates[min(level.dims())], level.right.number)
        if level.right
        else level.evaluate(coordinates)
        for level in encoding.dim_to_level.results
    ]


def sizes_of_levels(map: AffineMap, sizes: Sequence[Index]) -> list[Index]:
    def size_of(level: Any) -> Any:
        whole = sizes[min(level.dims())]
        return level.right.number if level.kind == "mod" else tiles(whole, level.right.number) if level.right else whole

    return [size_of(level) for level in map.results]


def level_sizes(b: Builder, type: Any, dynamic_sizes: Sequence[Value]) -> list[Index]:
    sizes = views.mixed(type.shape, dynamic_sizes)
    check_blocks(b, type, sizes)
    return sizes_of_levels(type.encoding.dim_to_level, sizes)


def sizes_buffer(b: Builder, sizes: Sequence[Index]) -> Value:
    buffer = allocate(b, [len(sizes)], index)
    for level, size in enumerate(sizes):
        store_index(b, size, buffer, level)
    return buffer


class Stored:
    """The buffers of a tensor of `type`."""

    def __init__(self, b: Builder, type: Any, sizes: Value, arrays: Sequence[Value]) -> None:
        self.b = b
        self.type = type
        self.encoding = type.encoding
        self.levels = type.encoding.levels
        self.places: list[Any] = places_of(type.encoding)
        self.sizes = sizes
        self.arrays = list(arrays)

    @staticmethod
    def unpack(b: Builder, type: Any, storage: Value) -> Stored:
        sizes, *others = members_of(b, storage)
        return Stored(b, type, sizes, [each for each in others if each.type.is_memory])

    def pack(self) -> Value:
        return self.b(sparse_tensor.Storage, [self.sizes, *self.arrays])

    @property
    def batch_rank(self) -> int:
        return sum(level.format == "batch" for level in self.levels)

    def level_size(self, level: Index) -> Index:
        size = self.encoding.level_shape(self.type.shape)[level] if isinstance(level, int) else None
        return load_index(self.b, self.sizes, level) if size is None else size

    def dimension_size(self, axis: int) -> Index:
        size: Index | None = self.type.shape[axis]
        if size is None:
            size = 1
            for level, expression in enumerate(self.encoding.dim_to_level.results):
                size = size * self.level_size(level) if axis in expression.dims() else size
        return size

    def length(self, array: int) -> Index:
        """In one batch."""
        return views.dim(self.b, self.arrays[array], self.arrays[array].type.rank - 1)


def members_of(b: Builder, storage: Value) -> list[Value]:
    if isinstance(storage.op, sparse_tensor.Storage):
        return list(storage.op.members)
    return [b(sparse_tensor.StorageGet, storage, idx=n, type=type) for n, type in enumerate(storage.type.members)]
