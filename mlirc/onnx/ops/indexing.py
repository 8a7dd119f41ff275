"""Ops that move elements: slices, joins, padding and gathers."""

from collections.abc import Iterator
from typing import Any, Literal

from mlirc.dialects.arith.operators import Index, compare, maximum, minimum, select, tiles
from mlirc.ir.types import i64
from mlirc.onnx.definitions import Integers, Ints, constants_in, onnx_op, sizes_in
from mlirc.onnx.movement import (
    checked_indices,
    concatenated,
    gathered,
    narrowed,
    padded,
    ranked,
    replaced,
    row_of,
    sliced,
)
from mlirc.onnx.ops.shapes import checked_shape
from mlirc.onnx.scalars import Scalar, absolute, clamp, common_type, equal, remainder, scalar, where
from mlirc.onnx.scope import canonical, is_negative, part_size, product, require, require_at_least, same, same_shape
from mlirc.onnx.tensors import NotConstant, Tensor, arange, positions, require_all

BEYOND_ANY_SIZE = 1 << 62
LEAST_COPIED_ROW = 16  # from this length on, only the padding of a row is gathered


def _position(at: Index, size: Index, least: Index, most: Index) -> Index:
    """A start or an end, counted from the front and kept in range."""
    if isinstance(at, int) and abs(at) >= BEYOND_ANY_SIZE:
        return most if at > 0 else least
    if is_negative(at) is False:
        return at if is_negative(canonical(most - at)) is False else minimum(at, most)
    return minimum(maximum(select(compare(at, "<", 0), at + size, at), least), most)


@onnx_op("Slice")
def slice_(
    x: Tensor, starts: Integers, ends: Integers, axes: Integers | None = None, steps: Integers | None = None
) -> Tensor:
    firsts, lasts = sizes_in(starts), sizes_in(ends)
    chosen = x.axes(range(len(firsts)) if axes is None else constants_in(axes, "axes"))
    moves = [1] * len(firsts) if steps is None else sizes_in(steps)
    require(len(firsts) == len(lasts) == len(chosen) == len(moves), "needs as many starts as ends, axes and steps")
    offsets: list[Index] = [0] * x.rank
    strides: list[Index] = [1] * x.rank
    sizes = list(x.shape)
    for axis, start, end, step in zip(chosen, firsts, lasts, moves, strict=True):
        require(compare(step, "!=", 0), "has a step of zero")
        step = minimum(maximum(step, -BEYOND_ANY_SIZE), BEYOND_ANY_SIZE)
        size, is_backward = x.shape[axis], compare(step, "<", 0)
        least, most = select(is_backward, -1, 0), select(is_backward, size - 1, size)
        start, end = (
            _position(start, size, minimum(most, 0) if is_backward else 0, most),
            _position(end, size, least, most),
        )
        span = canonical(select(is_backward, start - end, end - start))
        span = span if is_negative(span) is False else maximum(span, 0)
        offsets[axis], sizes[axis], strides[axis] = start, tiles(span, select(is_backward, 0 - step, step)), step
    return sliced(x, offsets, sizes, [1 if size == 1 else step for size, step in zip(sizes, strides, strict=True)])


@onnx_op("Split")
def split(
    x: Tensor, split: Integers = (), *, axis: int = 0, num_outputs: int | None = None, output_count: int
) -> Iterator[Tensor]:
    axis = x.axis(axis)
    total, sizes = x.shape[axis], sizes_in(split)
    if not sizes:
        even = tiles(total, output_count)
        sizes = [even] * (output_count - 1) + [total - even * (output_count - 1) if num_outputs else even]
    require(len(sizes) == output_count == (num_outputs or output_count), f"needs {output_count} parts for its results")
    same(sum(checked_shape(sizes)), total, "sizes of the parts together and the whole")
    start: Index = 0
    for size in sizes:
        yield narrowed(x, axis, start, size)
        start += size


@onnx_op("Concat")
def concat(first: Tensor, *others: Tensor, axis: int) -> Tensor:
    return concatenated([first, *others], first.axis(axis))


@onnx_op("Tile")
def tile(x: Tensor, repeats: Tensor) -> Tensor:
    counts = sizes_in(repeats)
    require(len(counts) == x.rank, f"has {len(counts)} repeats for a rank of {x.rank}")
    pairs = list(zip(counts, x.shape, strict=True))
    repeated = x.placed(checked_shape([size for pair in pairs for size in pair]), range(1, 2 * x.rank, 2))
    return repeated.reshape(list(map(product, pairs)))


def floor_remainder(i: Scalar, size: Any) -> Scalar:
    rest = remainder(i, size)
    return where(rest < 0, rest + size, rest)


def _reflected(i: Scalar, size: Index) -> Scalar:
    last = scalar(size - 1)
    return last - absolute(floor_remainder(i, maximum(2 * size - 2, 1)) - last)


_PAD_MODES = {"edge": lambda i, size: clamp(i, 0, size - 1), "reflect": _reflected, "wrap": floor_remainder}


def cropped_and_padded(
    x: Tensor, before: list[Index], after: list[Index], element: Any, mode: str = "constant"
) -> Tensor:
    """A negative amount removes elements."""
    cuts = [[maximum(0 - n, 0) if is_negative(n) else 0 for n in amounts] for amounts in (before, after)]
    before, after = ([maximum(n, 0) if is_negative(n) else n for n in amounts] for amounts in (before, after))
    sizes = [size - low - high for size, low, high in zip(x.shape, *cuts, strict=True)]
    shape = checked_shape([size + low + high for size, low, high in zip(sizes, before, after, strict=True)])
    if mode == "constant":
        checked_shape([size + low + high for size, low, high in zip(x.shape, before, after, strict=True)])
        return sliced(padded(x, before, after, element), cuts[0], shape, [1] * x.rank)
    x = sliced(x, cuts[0], checked_shape(sizes), [1] * x.rank)
    sources = list(map(arange, shape))
    for axis, (low, high) in enumerate(zip(before, after, strict=True)):
        if (low, high) != (0, 0):
            require_at_least(sizes[axis], minimum(shape[axis], 1), f"cannot pad an empty axis in mode '{mode}'")
            sources[axis] = sources[axis].map(lambda i, low, size: _PAD_MODES[mode](i - low, size), low, sizes[axis])

    def taken(*lists: Tensor) -> Tensor:
        part = [each.shape[0] for each in lists]
        return x.take(*(each.placed(part, [axis]) for axis, each in enumerate(lists)))

    if not x.rank or (before[-1], after[-1]) == (0, 0) or compare(sizes[-1], "<", LEAST_COPIED_ROW) is True:
        return taken(*sources) if x.rank else x
    left, right = narrowed(sources[-1], 0, 0, before[-1]), narrowed(sources[-1], 0, before[-1] + sizes[-1], after[-1])
    return concatenated([taken(*sources[:-1], each) for each in (left, arange(sizes[-1]), right)], x.rank - 1)


@onnx_op("Pad")
def pad(
    x: Tensor,
    pads: Integers,
    constant_value: Tensor | None = None,
    axes: Tensor | None = None,
    *,
    mode: Literal["constant", "reflect", "edge", "wrap"] = "constant",
    value: float = 0.0,
) -> Tensor:
    chosen, amounts = x.axes(constants_in(axes, "axes") if axes else None), sizes_in(pads)
    require(len(amounts) == 2 * len(chosen), f"needs {2 * len(chosen)} pads, but has {len(amounts)}")
    before, after = (
        [amounts[first + chosen.index(axis)] if axis in chosen else 0 for axis in range(x.rank)]
        for first in (0, len(chosen))
    )
    common_type(x, constant_value)
    element = constant_value.item() if constant_value and constant_value.size != 0 else value
    return cropped_and_padded(x, before, after, element, mode)


@onnx_op("CenterCropPad")
def center_crop_pad(x: Tensor, shape: Tensor, *, axes: Ints | None = None) -> Tensor:
    chosen, sizes = x.axes(axes), sizes_in(shape)
    require(len(chosen) == len(sizes), f"has {len(sizes)} sizes for {len(chosen)} axes")
    changes = [sizes[chosen.index(axis)] - size if axis in chosen else 0 for axis, size in enumerate(x.shape)]
    before = [select(compare(change, "<", 0), change + 1, change) // 2 for change in changes]
    return cropped_and_padded(x, before, [change - low for change, low in zip(changes, before, strict=True)], 0)


@onnx_op("Gather")
def gather(x: Tensor, indices: Tensor, *, axis: int = 0) -> Tensor:
    axis = x.axis(axis)
    return gathered(x, checked_indices(indices, x.shape[axis]), axis)


def element_positions(x: Tensor, indices: Tensor, axis: int) -> list[Tensor]:
    """For each element of `indices`: its own position, but along `axis` its value."""
    require(indices.rank == x.rank, f"has indices of rank {indices.rank} for a rank of {x.rank}")
    for other in set(range(x.rank)) - {axis}:
        require_at_least(x.shape[other], indices.shape[other], "has indices that are larger than its data")
    return replaced(positions(indices.shape), axis, checked_indices(indices, x.shape[axis]))


@onnx_op("GatherElements")
def gather_elements(x: Tensor, indices: Tensor, *, axis: int = 0) -> Tensor:
    return x.take(*element_positions(x, indices, x.axis(axis)))


def slice_positions(x: Tensor, indices: Tensor, batch: int = 0) -> list[Tensor]:
    """The last dimension of `indices` addresses slices of `x`. These are the positions of all their elements."""
    require(0 <= batch < indices.rank, f"cannot have {batch} batch dimensions in indices of rank {indices.rank}")
    *outer, depth = indices.shape
    if not isinstance(depth, int):
        raise NotConstant("needs to know the length of its index tuples", indices)
    require(0 < depth <= x.rank - batch, f"has index tuples of length {depth} for a rank of {x.rank}")
    same_shape(outer[:batch], x.shape[:batch], "batch sizes")
    shape = [*outer, *x.shape[batch + depth :]]
    columns = [row_of(indices, len(outer), column) for column in range(depth)]
    chosen = [
        checked_indices(each, size).placed(shape, range(len(outer)))
        for each, size in zip(columns, x.shape[batch:], strict=False)
    ]
    at = positions(shape)
    return [*at[:batch], *chosen, *at[len(outer) :]]


@onnx_op("GatherND")
def gather_nd(x: Tensor, indices: Tensor, *, batch_dims: int = 0) -> Tensor:
    return x.take(*slice_positions(x, indices, batch_dims))


@onnx_op("Trilu")
def trilu(x: Tensor, k: Tensor | None = None, *, upper: int = 1) -> Tensor:
    require(x.rank > 1, f"needs matrices, but has rank {x.rank}")
    diagonal = k.item().cast(i64) if k else 0
    return x.map(
        lambda each, i, j: where(j - i >= diagonal if upper else j - i <= diagonal, each, 0), *positions(x.shape)[-2:]
    )


@onnx_op("OneHot")
def one_hot(indices: Tensor, depth: Tensor, values: Tensor, *, axis: int = -1) -> Tensor:
    axis = indices.axis(axis, extra=1)
    (count,), choices = checked_shape([depth.item().cast(i64).index]), values.items()
    require(len(choices) == 2, f"needs 2 values, but has {len(choices)}")
    chosen = indices.cast(i64).map(lambda i: where(i < 0, i + count, i)).unsqueeze([axis])
    return where(equal(chosen, arange(count).unsqueeze(range(1, chosen.rank - axis))), choices[1], choices[0])


@onnx_op("ReverseSequence")
def reverse_sequence(
    x: Tensor, lengths: Tensor, *, batch_axis: Literal[0, 1] = 1, time_axis: Literal[0, 1] = 0
) -> Tensor:
    x.axes([batch_axis, time_axis])
    same_shape(lengths.shape, [x.shape[batch_axis]], "batch sizes")
    require_all((lengths >= 0) & (lengths <= x.shape[time_axis]), "has a length that is out of range")
    at = positions(x.shape)
    times = at[time_axis].map(lambda t, n: where(t < n, n - 1 - t, t), lengths.cast(i64).placed(x.shape, [batch_axis]))
    return x.take(*replaced(at, time_axis, times))


@onnx_op("DepthToSpace")
def depth_to_space(x: Tensor, *, blocksize: int, mode: Literal["DCR", "CRD"] = "DCR") -> Tensor:
    (batch, total, height, width), n = ranked(x, 4).shape, blocksize
    channels = part_size(total, n * abs(n), "channels")
    depth, order = ([n, n, channels], [0, 3, 4, 1, 5, 2]) if mode == "DCR" else ([channels, n, n], [0, 1, 4, 2, 5, 3])
    return x.reshape([batch, *depth, height, width]).transpose(order).reshape([batch, channels, height * n, width * n])


@onnx_op("SpaceToDepth")
def space_to_depth(x: Tensor, *, blocksize: int, mode: Literal["DCR", "CRD"] = "DCR") -> Tensor:
    n = blocksize
    height, width = (part_size(size, n, "height and width") for size in ranked(x, 4).shape[2:])
    blocks = x.reshape([*x.shape[:2], height, n, width, n])
    moved = blocks.transpose([0, 3, 5, 1, 2, 4] if mode == "DCR" else [0, 1, 3, 5, 2, 4])
    return moved.reshape([x.shape[0], x.shape[1] * n * n, height, width])
