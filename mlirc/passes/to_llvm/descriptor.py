"""The structs that stand for memrefs.

A ranked one is (allocated, aligned, offset, sizes, strides); an unranked one is (rank, pointer to a ranked one).
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from mlirc.dialects import llvm
from mlirc.dialects.llvm.memory import DYNAMIC
from mlirc.ir import Builder, Type, Value
from mlirc.ir.types import i8, i64
from mlirc.passes.to_llvm import addresses
from mlirc.passes.to_llvm.addresses import INDEX_BYTES, POINTER_BYTES, Index, add, advance, as_i64, known, multiply
from mlirc.passes.to_llvm.converter import address_space

Position = tuple[int, ...]
ALLOCATED, ALIGNED, OFFSET, SIZES, STRIDES = range(5)
RANK, RANKED = range(2)


class Layout(NamedTuple):
    offset: Index
    sizes: Sequence[Index]
    strides: Sequence[Index]


def build_struct(b: Builder, type: Type, fields: Iterable[tuple[Position, Index]]) -> Value:
    struct = b(llvm.Undef, type=type)
    for position, value in fields:
        struct = b(llvm.InsertValue, struct, as_i64(b, value), position=position)
    return struct


class _Struct:
    """A field that was inserted is read as the value that went in, so no code is needed to get it."""

    def __init__(self, b: Builder, type: Any, struct: Value) -> None:
        self.b = b
        self.type = type
        self.struct = struct
        self.element = b.converter.type(type.element)
        self._inserted: dict[Position, Value] = {}
        depths: dict[int, int] = {}
        while isinstance(op := struct.op, llvm.InsertValue):
            position = op.position
            if depths.setdefault(position[0], len(position)) != len(position):
                break  # a whole table and one of its entries overlap
            self._inserted.setdefault(position, op.value)
            struct = op.container

    def field(self, *position: int) -> Value:
        return self._inserted.get(position) or self.b(llvm.ExtractValue, self.struct, position=position)


class Descriptor(_Struct):
    """Sizes, strides and the offset are Python integers where the type or a constant gives them."""

    def __init__(self, b: Builder, type: Any, struct: Value) -> None:
        super().__init__(b, type, struct)
        self._static = type.strided
        self._nested = b.converter.inbounds and _nested_access(type, struct.type.members[ALIGNED], self.element)

    def _number(self, static: int | None, *position: int) -> Index:
        return known(self.b, self.field(*position)) if static is None else static

    @property
    def allocated(self) -> Value:
        return self.field(ALLOCATED)

    @property
    def aligned(self) -> Value:
        return self.field(ALIGNED)

    @property
    def offset(self) -> Index:
        return self._number(self._static.offset, OFFSET)

    def size(self, dimension: int) -> Index:
        return self._number(self.type.shape[dimension], SIZES, dimension)

    def stride(self, dimension: int) -> Index:
        return self._number(self._static.strides[dimension], STRIDES, dimension)

    @property
    def sizes(self) -> list[Index]:
        return [self.size(dimension) for dimension in range(self.type.rank)]

    @property
    def strides(self) -> list[Index]:
        return [self.stride(dimension) for dimension in range(self.type.rank)]

    def layout(self) -> Layout:
        return Layout(self.offset, self.sizes, self.strides)

    def position_of(self, indices: Iterable[Index]) -> Index:
        """How many elements past the aligned pointer the one at `indices` is. Those left out are 0."""
        b, total = self.b, self.offset
        for dimension, each in enumerate(indices):
            if (index := known(b, each)) != 0:
                total = add(b, total, multiply(b, index, self.stride(dimension)))
        return total

    def address(self, indices: Iterable[Index] = (), inbounds: bool = False) -> Value:
        return advance(self.b, self.aligned, self.element, self.position_of(indices), inbounds)

    def accessed(self, indices: Sequence[Value]) -> Value:
        """The address for a load or store. Where the type gives all the strides, it takes just one op."""
        b = self.b
        if not self._nested:
            return self.address(indices, b.converter.inbounds)
        aligned = self._inserted.get((ALIGNED,)) or self.aligned
        return b(llvm.GEP, aligned, b.converter.values(indices), **self._nested)

    def unpacked(self) -> list[Value]:
        """Every field, in the order in which a call passes them."""
        inserted = self._inserted.get
        return [inserted(position) or self.field(*position) for position in field_positions(self.type)]


@lru_cache(maxsize=1024)
def _nested_access(type: Any, pointer: Type, element: Type) -> dict[str, Any] | None:
    """The fields of a GEP that sees the memref as nested arrays, if its layout and a pointer with no pointee allow."""
    strides, offset = type.strided.params
    if offset != 0 or strides[-1:] != (1,) or pointer.__class__ is not llvm.PointerType:
        return None
    for inner, outer in pairwise(reversed(strides)):
        if outer is None or outer <= 0 or outer % inner:
            return None
        element = llvm.ArrayType(outer // inner, element)
    places = (DYNAMIC,) * type.rank
    return {"raw_constant_indices": places, "elem_type": element, "no_wrap_flags": ("inbounds",), "type": pointer}


class UnrankedDescriptor(_Struct):
    @property
    def rank(self) -> Value:
        return self.field(RANK)

    @property
    def ranked(self) -> Value:
        """The pointer to the ranked descriptor."""
        return self.field(RANKED)

    def unpacked(self) -> list[Value]:
        return [self.rank, self.ranked]

    def _pointer(self, which: int) -> Value:
        type = self.b.converter.pointer_to(self.element, address_space(self.type))
        return addresses.load(self.b, advance(self.b, self.ranked, type, which), type)

    @property
    def allocated(self) -> Value:
        return self._pointer(ALLOCATED)

    @property
    def aligned(self) -> Value:
        return self._pointer(ALIGNED)

    def slot(self, field: int, dimension: Index = 0) -> Value:
        """The address of the offset, or of one of the sizes or strides."""
        b = self.b
        start = add(b, SIZES, self.rank) if field == STRIDES else field
        return advance(b, self.ranked, i64, add(b, start, dimension))

    def moved_to(self, ranked: Value) -> Value:
        """The struct for a copy of the ranked descriptor."""
        b = self.b
        struct = b(llvm.InsertValue, b(llvm.Undef, type=self.struct.type), self.rank, position=(RANK,))
        return b(llvm.InsertValue, struct, ranked, position=(RANKED,))


def ranked_bytes(b: Builder, rank: Callable[[], Value]) -> Value:
    """The size of a ranked descriptor. The rank is asked for where upstream's code reads it."""
    one, two, index_bytes, pointer_bytes = (as_i64(b, each) for each in (1, 2, INDEX_BYTES, POINTER_BYTES))
    pointers = b(llvm.Mul, two, pointer_bytes)
    numbers = b(llvm.Add, b(llvm.Mul, rank(), two), one)
    return b(llvm.Add, pointers, b(llvm.Mul, numbers, index_bytes))


@lru_cache(maxsize=1024)
def field_positions(type: Any) -> list[Position]:
    if not type.is_ranked:
        return [(RANK,), (RANKED,)]
    tables = [(table, dimension) for table in (SIZES, STRIDES) for dimension in range(type.rank)]
    return [(ALLOCATED,), (ALIGNED,), (OFFSET,), *tables]


def descriptor(b: Builder, memref: Value) -> Any:
    """The `Descriptor` or `UnrankedDescriptor` of a value of memref type."""
    converter = b.converter
    found = converter.descriptors.get(memref)
    if found is None:
        found = describe(b, memref.type, converter.value(memref))
        if found.struct.op is None or found.struct.op.name != "builtin.unrealized_conversion_cast":
            converter.descriptors[memref] = found  # a cast made just now would not dominate other uses
    return found


def describe(b: Builder, type: Any, struct: Value) -> Any:
    found = b.converter.descriptors.get(struct)
    if found is None or found.type is not type:
        found = b.converter.descriptors[struct] = (Descriptor if type.is_ranked else UnrankedDescriptor)(
            b, type, struct
        )
    return found


def element_address(b: Builder, memref: Value, indices: Iterable[Index], inbounds: bool = True) -> Value:
    """A pointer to an element. Pass `inbounds=False` where it may be outside the buffer, as under a mask."""
    array, indices = descriptor(b, memref), [known(b, each) for each in indices]
    last: Any = indices[-1].op if indices and isinstance(indices[-1], Value) else None
    if b.converter.inbounds and isinstance(last, llvm.Add) and isinstance(shift := known(b, last.operands[1]), int):
        # With no optimiser to find it, a constant must come last to become a displacement.
        if memref.type.strided.strides[-1] == 1:
            return advance(b, array.address([*indices[:-1], last.operands[0]]), array.element, shift)
    address: Value = array.address(indices, inbounds and b.converter.inbounds)
    return address


def build_ranked(
    b: Builder,
    type: Any,
    allocated: Value,
    aligned: Value,
    offset: Index,
    sizes: Sequence[Index],
    strides: Sequence[Index],
) -> Value:
    converter = b.converter
    element, space = converter.type(type.element), address_space(type)
    fields: list[tuple[Position, Index]] = [
        ((ALLOCATED,), converter.in_space(allocated, element, space)),
        ((ALIGNED,), converter.in_space(aligned, element, space)),
        ((OFFSET,), offset),
    ]
    for dimension, (size, stride) in enumerate(zip(sizes, strides, strict=True)):
        fields += [((SIZES, dimension), size), ((STRIDES, dimension), stride)]
    return build_struct(b, converter.type(type), fields)


def build_unranked(b: Builder, type: Any, rank: Index, ranked: Value) -> Value:
    fields = [((RANK,), as_i64(b, rank)), ((RANKED,), b.converter.cast_pointer(ranked, i8))]
    return build_struct(b, b.converter.type(type), fields)


def forget_rank(b: Builder, type: Any, source: Descriptor) -> Value:
    """An unranked descriptor of that type, which points to a copy of `source` on the stack."""
    return build_unranked(b, type, source.type.rank, addresses.spill(b, source.struct))


def pack(b: Builder, type: Any, fields: Sequence[Value]) -> Value:
    """The reverse of `unpacked`."""
    if not type.is_ranked:
        return build_unranked(b, type, *fields)
    return build_ranked(b, type, fields[0], fields[1], fields[2], fields[3 : 3 + type.rank], fields[3 + type.rank :])
