"""Ops that spread each element over a window of the result: the adjoints of convolution and pooling."""

from itertools import chain
from math import prod
from typing import Any

from mlirc.dialects.arith.operators import Index, maximum, quotient, remainder, tiles
from mlirc.ir import Value
from mlirc.onnx.definitions import Ints, onnx_op, sizes_in
from mlirc.onnx.movement import flipped, padded, ranked, row_of, sliced, split_axis
from mlirc.onnx.ops.indexing import cropped_and_padded
from mlirc.onnx.ops.products import matrix_product, transposed
from mlirc.onnx.ops.shapes import checked_shape
from mlirc.onnx.ops.windows import AutoPad, Window, convolve, kernel_of, per_axis
from mlirc.onnx.scalars import add, common_type
from mlirc.onnx.scope import Shape, canonical, product, require, require_at_least, same, same_shape
from mlirc.onnx.sequential import repeat, scattered, with_part
from mlirc.onnx.tensors import Tensor, full, loops, require_all


def _extents(places: Shape, kernel: Shape, strides: Ints, dilations: Ints) -> list[Index]:
    """The sizes that all the windows cover together."""
    for size in (*places, *kernel):
        require_at_least(size, 1, "has an empty input or kernel")
    axes = zip(places, kernel, strides, dilations, strict=True)
    return [canonical((count - 1) * stride + (size - 1) * step + 1) for count, size, stride, step in axes]


def _overlapped(blocks: Tensor, strides: Ints, dilations: Ints) -> Tensor:
    """Adds up windows, given with the shape (batch, channels, kernel..., places...), each in its place."""
    rank = len(strides)
    outer, kernel, places = blocks.shape[:2], blocks.shape[2:-rank], blocks.shape[-rank:]
    shape = checked_shape([*outer, *_extents(places, kernel, strides, dilations)])
    if kernel == strides and set(dilations) == {1}:  # The windows tile the result.
        order = [axis for each in range(2, 2 + rank) for axis in (each + rank, each)]
        return blocks.transpose([0, 1, *order]).reshape(shape)
    flat, steps = blocks.reshape([*outer, product(kernel), *places]).stored(), [1, 1, *strides]

    def add_tap(tap: Index, total: Tensor) -> list[Tensor]:
        offsets = [remainder(quotient(tap, product(kernel[axis + 1 :])), kernel[axis]) for axis in range(rank)]
        starts = [0, 0, *(offset * step for offset, step in zip(offsets, dilations, strict=True))]
        part = loops(add, [row_of(flat, 2, tap)], initial=sliced(total, starts, [*outer, *places], steps))
        return [with_part(total, part, starts, steps)]

    return repeat(flat.shape[2], [full(shape, 0, blocks.dtype)], add_tap)[0]


def _by_phases(
    x: Tensor, w: Tensor, bias: Tensor | None, strides: Ints, dilations: Ints, cut_before: Any, cut_after: Any
) -> Tensor:
    """The outputs at each offset within a stride are a convolution, with every so many taps of the flipped kernel.

    `w` has the shape (group, channel, filter, kernel...).
    """
    (group, channels, filters, *kernel), rank, batch = w.shape, len(strides), x.shape[0]
    taps = [tiles(size, stride) for size, stride in zip(kernel, strides, strict=True)]
    spare = [count * stride - size for count, stride, size in zip(taps, strides, kernel, strict=True)]
    w = padded(w, [0] * w.rank, [0, 0, 0, *spare]).reshape([*w.shape[:3], *chain(*zip(taps, strides, strict=True))])
    tap_axes, phase_axes = range(3, w.rank, 2), range(4, w.rank, 2)
    w = flipped(w, tap_axes).transpose([0, *phase_axes, 2, 1, *tap_axes])
    w = w.reshape([group * prod(strides) * filters, channels, *taps])
    if bias:
        same_shape(bias.shape, [group * filters], "numbers of biases and filters")
        bias = bias.reshape([group, 1, filters]).broadcast_to([group, prod(strides), filters]).reshape(w.shape[:1])
    cuts = cut_before, [cut + more for cut, more in zip(cut_after, spare, strict=True)]
    axes = list(zip(taps, strides, dilations, strict=True))
    before, after = (
        [0, 0, *((n - 1) * step - cut // s for cut, (n, s, step) in zip(c, axes, strict=True))] for c in cuts
    )
    x = cropped_and_padded(x, before, after, 0)
    y = convolve(x, w, bias, Window(x, taps, (), dilations, (), "VALID"), group)
    places = y.shape[2:]
    y = y.reshape([batch, group, *strides, filters, *places])
    y = y.transpose([0, 1, 2 + rank, *chain(*((3 + rank + axis, 2 + axis) for axis in range(rank)))])
    y = y.reshape([batch, group * filters, *map(product, zip(places, strides, strict=True))])
    before, after = ([0, 0, *(0 if s == 1 else 0 - cut % s for cut, s in zip(c, strides, strict=True))] for c in cuts)
    return cropped_and_padded(y, before, after, 0)


@onnx_op("ConvTranspose")
def conv_transpose(
    x: Tensor,
    w: Tensor,
    bias: Tensor | None = None,
    *,
    auto_pad: AutoPad = "NOTSET",
    dilations: Ints = (),
    group: int = 1,
    kernel_shape: Ints = (),
    output_padding: Ints = (),
    output_shape: Ints = (),
    pads: Ints = (),
    strides: Ints = (),
) -> Tensor:
    """No zero between the strides is multiplied. Failing `_by_phases`, one product gives each element's window."""
    require(w.rank == x.rank > 2, f"has weights of rank {w.rank} for an input of rank {x.rank}")
    same(x.shape[1], w.shape[0], "numbers of channels in the input and the weights")
    (batch, _, *places), kernel, rank = x.shape, kernel_of(w, kernel_shape), x.rank - 2
    strides, dilations = per_axis(strides, rank, 1, "strides"), per_axis(dilations, rank, 1, "dilations")
    pads = per_axis(pads if auto_pad in ("NOTSET", "") else (), 2 * rank, 0, "pads")
    extra = per_axis(output_padding, rank, 0, "output paddings")
    wanted = per_axis(output_shape[-rank:], rank, 0, "sizes")
    extents = _extents(places, kernel, strides, dilations)
    cut_before: list[Index] = list(pads[:rank])
    cut_after: list[Index] = [cut - more for cut, more in zip(pads[rank:], extra, strict=True)]
    for axis in range(rank) if output_shape or auto_pad.startswith("SAME") else ():
        size = wanted[axis] if output_shape else places[axis] * strides[axis]
        total: Any = maximum(canonical(extents[axis] + extra[axis] - size), 0)
        cut_before[axis] = quotient(total + int(auto_pad != "SAME_UPPER"), 2)
        cut_after[axis] = extents[axis] - cut_before[axis] - size
    dtype, grouped, filters = common_type(x, w, bias), split_axis(w, 0, group), w.shape[1] * group
    channels = grouped.shape[1]
    if all(1 in pair for pair in zip(strides, dilations, strict=True)) and not any(
        isinstance(n, Value) for n in kernel
    ):
        return _by_phases(x, grouped, bias, strides, dilations, cut_before, cut_after)
    weights = transposed(grouped.widen().reshape([group, channels, product(w.shape[1:])]))
    blocks = matrix_product(weights, x.widen().reshape([batch, group, channels, product(places)]))
    y = _overlapped(blocks.reshape([batch, filters, *kernel, *places]), strides, dilations)
    y = cropped_and_padded(y, [0, 0, *(0 - cut for cut in cut_before)], [0, 0, *(0 - cut for cut in cut_after)], 0)
    if bias:
        same_shape(bias.shape, [filters], "numbers of biases and filters")
        y += bias.widen().placed(y.shape, [1])
    return y.cast(dtype)


@onnx_op("Col2Im")
def columns_to_image(
    x: Tensor, image_shape: Tensor, block_shape: Tensor, *, dilations: Ints = (), pads: Ints = (), strides: Ints = ()
) -> Tensor:
    (batch, rows, count), kernel = ranked(x, 3).shape, checked_shape(sizes_in(block_shape))
    image = full([1, 1, *checked_shape(sizes_in(image_shape))], 0, x.dtype)
    window = Window(image, kernel, strides, dilations, pads, "NOTSET")
    channels = quotient(rows, product(kernel))
    same(rows, channels * product(kernel), "numbers of rows and of elements in the blocks of all channels")
    same(count, product(checked_shape(window.counts)), "numbers of columns and blocks")
    y = _overlapped(x.widen().reshape([batch, channels, *kernel, *window.counts]), window.strides, window.dilations)
    after = [
        size + low - covered for size, low, covered in zip(image.shape[2:], window.before, y.shape[2:], strict=True)
    ]
    return cropped_and_padded(y, [0, 0, *(0 - low for low in window.before)], [0, 0, *after], 0).cast(x.dtype)


@onnx_op("MaxUnpool")
def max_unpool(
    x: Tensor,
    indices: Tensor,
    output_shape: Tensor | None = None,
    *,
    kernel_shape: Ints,
    pads: Ints = (),
    strides: Ints = (),
) -> Tensor:
    require(x.rank > 2, f"needs spatial dimensions, but has rank {x.rank}")
    rank = x.rank - 2
    kernel, pads = per_axis(kernel_shape, rank, 1, "kernel sizes"), per_axis(pads, 2 * rank, 0, "pads")
    axes = zip(x.shape[2:], per_axis(strides, rank, 1, "strides"), kernel, pads, pads[rank:], strict=False)
    inferred = [*x.shape[:2], *((count - 1) * stride + size - low - high for count, stride, size, low, high in axes)]
    shape = checked_shape(sizes_in(output_shape) if output_shape else inferred)
    require(len(shape) == x.rank, f"has an output shape of {len(shape)} sizes for a rank of {x.rank}")
    require_all((indices >= 0) & (indices < product(shape)), "has an index that is out of range")
    return scattered(full([product(shape)], 0, x.dtype), [indices], x).reshape(shape)
