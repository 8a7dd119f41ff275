"""Slicing, padding, joining and gathering Tensors."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

from mlirc.dialects import tensor
from mlirc.dialects.arith.operators import Index
from mlirc.ir import Value
from mlirc.ir.types import i32, i64
from mlirc.onnx.elements import np
from mlirc.onnx.scalars import common_type, scalar, where
from mlirc.onnx.scope import Shape, canonical, extent, part_size, require, same, scope
from mlirc.onnx.tensors import MOST_LISTED, Tensor, computed, full, known, positions, require_all

MOST_GROWTH = 8  # of a constant that is padded while compiling


def replaced(each_axis: Sequence[Any], axis: int, *new: Any) -> list[Any]:
    return [*each_axis[:axis], *new, *each_axis[axis + 1 :]]


def sliced(x: Tensor, starts: Shape, sizes: Shape, steps: Shape) -> Tensor:
    """The caller has made sure that it is in range."""
    starts, sizes, steps = (list(map(canonical, each)) for each in (starts, sizes, steps))
    if sizes == list(map(canonical, x.shape)) and all(step == 1 for step in steps):
        return x
    if 0 in sizes:
        return full(sizes, 0, x.dtype)
    is_static = not any(isinstance(each, Value) for each in (*starts, *sizes, *steps))
    if x.is_known and is_static and x.source.is_constant and x.size <= x.source.array.size:
        ends: list[Any] = [start + size * step for start, size, step in zip(starts, sizes, steps, strict=True)]
        return known(x.array[*map(slice, starts, [None if end < 0 else end for end in ends], steps)], x.dtype)
    if (x.is_known and is_static) or not all(isinstance(step, int) and step > 0 for step in steps):
        moves = list(zip(starts, steps, strict=True))
        return Tensor.elementwise(
            lambda *at: x.read(*[i * step + start for i, (start, step) in zip(at, moves, strict=True)]),
            *positions(sizes),
        )
    return computed(tensor.extract_slice(scope().b, x.value, starts, sizes, steps), sizes, x.dtype)


def narrowed(x: Tensor, axis: int, start: Index, size: Index) -> Tensor:
    return sliced(x, replaced([0] * x.rank, axis, start), replaced(x.shape, axis, size), [1] * x.rank)


def padded(x: Tensor, before: Shape, after: Shape, element: Any = 0) -> Tensor:
    """No amount is negative."""
    before, after = list(map(canonical, before)), list(map(canonical, after))
    if all(amount == 0 for amount in (*before, *after)):
        return x
    shape = [extent(low + size + high) for low, size, high in zip(before, x.shape, after, strict=True)]
    filler = scalar(element, x.dtype)
    if x.is_known and x.source.is_constant and filler.is_constant and all(isinstance(size, int) for size in shape):
        if prod(shape) <= MOST_GROWTH * x.source.array.size:
            amounts: Any = list(zip(before, after, strict=True))
            return known(np.pad(x.array, amounts, constant_values=filler.held), x.dtype)
    return computed(tensor.pad(scope().b, x.value, before, after, filler.value), shape, x.dtype)


def concatenated(parts: Sequence[Tensor], axis: int) -> Tensor:
    dtype, shape = common_type(*parts), list(parts[0].shape)
    for part in parts[1:]:
        require(part.rank == len(shape), f"needs equal ranks, but has {len(shape)} and {part.rank}")
        pairs = enumerate(zip(shape, part.shape, strict=True))
        shape = [a + b if each == axis else same(a, b) for each, (a, b) in pairs]
    parts = [part for part in parts if part.shape[axis] != 0] or parts[:1]
    if len(parts) == 1:
        return parts[0]
    if all(part.is_known for part in parts):
        if all(part.source.is_constant for part in parts) or sum(part.array.size for part in parts) <= MOST_LISTED:
            return known(np.concatenate([part.array for part in parts], axis), dtype)
    return computed(tensor.concat(scope().b, [part.value for part in parts], axis), shape, dtype)


def checked_indices(indices: Tensor, size: Index) -> Tensor:
    """Positions along an axis of that size. A negative one counts from the end."""
    require(indices.dtype in (i32, i64), "needs indices of type i32 or i64")
    inside = indices.map(lambda i: (i.cast(i64) >= 0 - size) & (i.cast(i64) < size))
    require_all(inside, "has an index that is out of range")
    return indices.map(lambda i: where(i < 0, i.cast(i64) + size, i.cast(i64)))


def gathered(x: Tensor, indices: Tensor, axis: int) -> Tensor:
    """`x` with the dimension `axis` replaced by those of `indices`, which are in range."""
    shape = replaced(x.shape, axis, *indices.shape)
    at = positions(shape)
    return x.take(*at[:axis], indices.placed(shape, range(axis, axis + indices.rank)), *at[axis + indices.rank :])


def row_of(x: Tensor, axis: int, position: Index) -> Tensor:
    return narrowed(x, axis, position, 1).reshape(replaced(x.shape, axis))


def flipped(x: Tensor, axes: Sequence[int]) -> Tensor:
    starts = [size - 1 if axis in axes else 0 for axis, size in enumerate(x.shape)]
    return sliced(x, starts, x.shape, [-1 if axis in axes else 1 for axis in range(x.rank)])


def split_axis(x: Tensor, axis: int, parts: int) -> Tensor:
    """With the dimension `axis` as two, of which the first has size `parts`."""
    return x.reshape(replaced(x.shape, axis, parts, part_size(x.shape[x.axis(axis)], parts, f"axis {axis}")))


def ranked(x: Tensor, *ranks: int) -> Tensor:
    require(x.rank in ranks, f"needs an operand of rank {' or '.join(map(str, ranks))}, but has rank {x.rank}")
    return x
