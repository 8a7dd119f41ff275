"""Ops with an offset, a size and a stride for each dimension."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

from mlirc.dialects.arith.operators import Index, known
from mlirc.dialects.views.lists import StaticIndices, check_list, list_fields, mixed
from mlirc.ir import Attr, Op, Operands
from mlirc.ir.types import index

Window = tuple[list[Index], list[Index], list[Index]]
"""Offsets, sizes and strides."""
SLICE_SYNTAX = """`` custom<DynamicIndexList>($offsets, $static_offsets) custom<DynamicIndexList>($sizes, $static_sizes)
    custom<DynamicIndexList>($strides, $static_strides) attr-dict"""


def dropped_positions(full: Sequence[Any], reduced: Sequence[Any], sizes: Sequence[Any]) -> tuple[int, ...] | None:
    """Which entries of `full`, all with a size of 1, must go to leave `reduced`; None if there is no way."""
    dropped, left = [], len(reduced)
    for position in reversed(range(len(full))):
        if left and full[position] == reduced[left - 1]:
            left -= 1
        elif sizes[position] == 1:
            dropped.append(position)
        else:
            return None
    return None if left else tuple(reversed(dropped))


class Strided(Op):
    """List it before the base that declares the other operands, so that the three lists come after them."""

    offsets = Operands(index)
    sizes = Operands(index)
    strides = Operands(index)
    static_offsets = Attr(StaticIndices)
    static_sizes = Attr(StaticIndices)
    static_strides = Attr(StaticIndices)

    @property
    def mixed_offsets(self) -> list[Index]:
        return mixed(self.static_offsets, self.offsets)

    @property
    def mixed_sizes(self) -> list[Index]:
        return mixed(self.static_sizes, self.sizes)

    @property
    def mixed_strides(self) -> list[Index]:
        return mixed(self.static_strides, self.strides)

    def check_lists(self, offsets: int, rank: int) -> None:
        for name, length in (("offsets", offsets), ("sizes", rank), ("strides", rank)):
            check_list(self, name, length)
        for name, statics in (("offsets", self.static_offsets), ("sizes", self.static_sizes)):
            if any(each is not None and each < 0 for each in statics):
                raise self.error(f"expected {name} to be non-negative")


class Slice(Strided):
    """A subclass has `whole`, the value that is sliced, and `part`, which may lack dimensions of size 1."""

    @property
    def window(self) -> Window:
        return self.mixed_offsets, self.mixed_sizes, self.mixed_strides

    @property
    def dropped_dims(self) -> tuple[int, ...]:
        """The dimensions of `whole` that `part` lacks."""
        return dropped_positions(self.static_sizes, self.part.type.shape, self.static_sizes) or ()

    @property
    def part_sizes(self) -> list[Index]:
        return without(self.mixed_sizes, self.dropped_dims)

    def verify_signature(self) -> None:
        whole, part, sizes = self.whole.type, self.part.type, self.static_sizes
        self.check_lists(whole.rank, whole.rank)
        if part.element is not whole.element:
            raise self.error(f"expected element type to be '{whole.element}'")
        if dropped_positions(sizes, part.shape, sizes) is None:
            raise self.error(f"expected '{part}' to have the sizes of the slice, less some that are 1")
        if problem := out_of_bounds(whole.shape, self.static_offsets, sizes, self.static_strides):
            raise self.error(problem)


def out_of_bounds(*lists: Sequence[Any]) -> str | None:
    """What is wrong with the static entries of a shape and a slice's offsets, sizes and strides."""
    for axis, (limit, offset, size, stride) in enumerate(zip(*lists, strict=True)):
        if limit is None or offset is None:
            continue
        if offset > limit or (offset == limit and size not in (0, None)):
            return f"offset {axis} is out-of-bounds: {offset} >= {limit}"
        if size and stride is not None and not 0 <= (last := offset + (size - 1) * stride) < limit:
            return f"slice along dimension {axis} runs out-of-bounds: {last} is not within {limit}"
    return None


def without(entries: Sequence[Any], dropped: Collection[int]) -> list[Any]:
    return [entry for position, entry in enumerate(entries) if position not in dropped]


def slice_fields(
    offsets: Sequence[Index], sizes: Sequence[Index], strides: Sequence[Index] | None = None
) -> dict[str, Any]:
    """For `Builder.op`. The strides are 1 by default. A size that is a value stays one, as types depend on it."""
    steps = [1] * len(sizes) if strides is None else list(map(known, strides))
    return list_fields(offsets=offsets, sizes=sizes, strides=steps)
