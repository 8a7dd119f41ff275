"""Convolution and pooling: ops that slide a window over the dimensions after the batch and the channels."""

from collections.abc import Iterator, Sequence
from math import prod
from typing import Any, Literal

from mlirc.dialects.arith import operators
from mlirc.dialects.arith.operators import Index, compare, quotient, tiles
from mlirc.ir.affine import dim, dims
from mlirc.ir.types import i64
from mlirc.onnx.definitions import Ints, onnx_op
from mlirc.onnx.elements import limits
from mlirc.onnx.movement import padded, replaced
from mlirc.onnx.ops.reductions import norm
from mlirc.onnx.scalars import equal, minimum, not_equal, where
from mlirc.onnx.scope import Shape, canonical, part_size, require, require_at_least, same, same_shape
from mlirc.onnx.tensors import Tensor, arange, contract, full

AutoPad = Literal["NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID", ""]


def per_axis(values: Ints, count: int, default: int, name: str) -> Ints:
    require(len(values) in (0, count), f"needs {count} {name}, but has {len(values)}")
    require(all(default <= value < 1 << 31 for value in values), f"cannot have the {name} {list(values)}")
    return values or (default,) * count


class Window:
    """Where a window goes: the padding `before` and `after` each spatial dimension, and the `counts` of places."""

    def __init__(
        self, x: Tensor, kernel: Shape, strides: Ints, dilations: Ints, pads: Ints, auto_pad: str, ceil_mode: int = 0
    ) -> None:
        rank = len(kernel)
        require(x.rank == rank + 2 > 2, f"has a kernel of {rank} dimensions for an input of rank {x.rank}")
        self.kernel = kernel
        self.strides, self.dilations = per_axis(strides, rank, 1, "strides"), per_axis(dilations, rank, 1, "dilations")
        pads = per_axis(pads if auto_pad in ("NOTSET", "") else (), 2 * rank, 0, "pads")
        self.before: list[Index] = list(pads[:rank])
        self.after: list[Index] = list(pads[rank:])
        self.counts: list[Index] = []
        self.overhang: list[Index] = [0] * rank
        """How far the last window goes beyond the padding."""
        for axis, (size, stride) in enumerate(zip(x.shape[2:], self.strides, strict=True)):
            require_at_least(kernel[axis], 1, "has an empty kernel")
            span = (kernel[axis] - 1) * self.dilations[axis] + 1
            if auto_pad.startswith("SAME"):
                count = tiles(size, stride)
                total = canonical((count - 1) * stride + span - size)
                total = operators.maximum(total, 0)
                self.before[axis] = quotient(total + int(auto_pad == "SAME_LOWER"), 2)
                self.after[axis] = total - self.before[axis]
            else:
                room = canonical(size + self.before[axis] + self.after[axis] - span)
                slack = stride - 1 if ceil_mode else 0
                require_at_least(room + slack, 0, "has a kernel that is larger than its padded input")
                count = quotient(room + slack, stride) + 1
                if ceil_mode:  # No window starts in the padding at the end.
                    count = operators.select(
                        compare((count - 1) * stride, ">=", size + self.before[axis]), count - 1, count
                    )
                    self.overhang[axis] = operators.maximum((count - 1) * stride - room, 0)
            self.counts.append(canonical(count))

    def pad(self, x: Tensor, element: Any) -> Tensor:
        after = [amount + more for amount, more in zip(self.after, self.overhang, strict=True)]
        return padded(x, [0, 0, *self.before], [0, 0, *after], element)

    def subscripts(self, first_place: int, first_offset: int) -> list[Any]:
        """Into the padded input, from the loops over the places and over the kernel."""
        steps = enumerate(zip(self.strides, self.dilations, strict=True))
        return [dim(first_place + axis) * stride + dim(first_offset + axis) * step for axis, (stride, step) in steps]

    def slide(self, x: Tensor, padding: Any) -> Tensor:
        """With the shape (batch, channels, places..., kernel...)."""
        shape = [*x.shape[:2], *self.counts, *self.kernel]
        return self.pad(x, padding).view(shape, [dim(0), dim(1), *self.subscripts(2, x.rank)])

    @property
    def overlaps_much(self) -> Any:
        """Whether a pass for each axis takes less than half the steps of one over whole windows."""
        return len(self.kernel) > 1 and prod(self.kernel) > 2 * sum(self.kernel) * prod(self.strides)

    def largest_axis_by_axis(self, x: Tensor) -> Tensor:
        x = self.pad(x, limits(x.dtype)[0])
        for n, (count, size) in enumerate(zip(self.counts, self.kernel, strict=True)):
            along = dim(2 + n) * self.strides[n] + dim(x.rank) * self.dilations[n]
            x = x.view([*replaced(x.shape, 2 + n, count), size], replaced(dims(x.rank), 2 + n, along)).max(-1)
        return x

    @property
    def axes(self) -> range:
        return range(-len(self.kernel), 0)

    def coordinates(self, axis: int) -> Tensor:
        """Along one axis of the unpadded input, by place and position in the kernel."""
        places, offsets = arange(self.counts[axis]).unsqueeze([1]), arange(self.kernel[axis])
        return places.map(lambda i, k: i * self.strides[axis] + k * self.dilations[axis] - self.before[axis], offsets)


def convolve(x: Tensor, w: Tensor, bias: Tensor | None, window: Window, group: int, padding: Any = 0) -> Tensor:
    batch, (filters, channels) = x.shape[0], w.shape[:2]
    each = part_size(filters, group, "filters")
    same(x.shape[1], channels * group, "numbers of channels in the input and the weights")
    # The loops are the batch, the group and the filter in it (or one for both), the places, the channel, the kernel.
    outputs = [filters] if group == 1 or each == 1 else [group, each]
    space = [batch, *outputs, *window.counts, channels, *window.kernel]
    channel = len(space) - len(window.kernel) - 1
    inputs, read = window.pad(x, padding), [dim(channel) if group == 1 else dim(1)]
    if group > 1 and channels != 1:
        inputs, read = inputs.reshape([batch, group, channels, *inputs.shape[2:]]), [dim(1), dim(channel)]
    inputs = inputs.view(space, [dim(0), *read, *window.subscripts(1 + len(outputs), channel + 1)])
    filter_axes, reduced = range(1, 1 + len(outputs)), range(channel, len(space))
    weights = w.reshape([*outputs, *w.shape[1:]]).placed(space, [*filter_axes, *reduced])
    if bias:
        same_shape(bias.shape, [filters], "numbers of biases and filters")
        bias = bias.reshape(outputs).placed(space[:channel], filter_axes)
    return contract(inputs, weights, reduced, bias).reshape([batch, filters, *window.counts])


def kernel_of(w: Tensor, kernel_shape: Ints) -> Sequence[Index]:
    return same_shape(w.shape[2:], kernel_shape, "kernel shapes") if kernel_shape else w.shape[2:]


def window_of(
    x: Tensor,
    w: Tensor,
    *,
    auto_pad: AutoPad = "NOTSET",
    dilations: Ints = (),
    group: int = 1,
    kernel_shape: Ints = (),
    pads: Ints = (),
    strides: Ints = (),
) -> Window:
    """From the attributes of a convolution."""
    return Window(x, kernel_of(w, kernel_shape), strides, dilations, pads, auto_pad)


@onnx_op("Conv", like=window_of)
def conv(x: Tensor, w: Tensor, bias: Tensor | None = None, **settings: Any) -> Tensor:
    return convolve(x, w, bias, window_of(x, w, **settings), settings.get("group", 1))


@onnx_op("MaxPool")
def max_pool(
    x: Tensor,
    *,
    auto_pad: AutoPad = "NOTSET",
    ceil_mode: int = 0,
    dilations: Ints = (),
    kernel_shape: Ints,
    pads: Ints = (),
    storage_order: Literal[0, 1] = 0,
    strides: Ints = (),
) -> Iterator[Tensor]:
    window = Window(x, kernel_shape, strides, dilations, pads, auto_pad, ceil_mode)
    windows = window.slide(x, limits(x.dtype)[0])
    yield (largest := window.largest_axis_by_axis(x) if window.overlaps_much else windows.max(window.axes))
    # The index of the first largest element, in row-major order; then, if asked, restated in column-major order.
    nowhere = limits(i64)[1]
    places = window.slide(arange(x.size).stored().reshape(x.shape), nowhere)
    found = windows.map(
        lambda each, best, place: where(equal(each, best) | not_equal(each, each), place, nowhere),
        largest.placed(windows.shape, range(x.rank)),
        places,
    ).min(window.axes)
    if storage_order:
        reordered = arange(x.size).stored().reshape([*x.shape[:2], *x.shape[:1:-1]])
        table = reordered.transpose([0, 1, *range(x.rank - 1, 1, -1)]).reshape([x.size])
        found = table.take(minimum(found, x.size - 1))
    yield found


@onnx_op("AveragePool")
def average_pool(
    x: Tensor,
    *,
    auto_pad: AutoPad = "NOTSET",
    ceil_mode: int = 0,
    count_include_pad: int = 0,
    dilations: Ints = (),
    kernel_shape: Ints,
    pads: Ints = (),
    strides: Ints = (),
) -> Tensor:
    window = Window(x, kernel_shape, strides, dilations, pads, auto_pad, ceil_mode)
    totals = window.slide(x.widen(), 0).sum(window.axes)
    count = full([], 1, i64)
    for axis, size in enumerate(x.shape[2:]):
        start, end = (0 - window.before[axis], size + window.after[axis]) if count_include_pad else (0, size)
        at = window.coordinates(axis)
        count = count.unsqueeze([-1]) * ((at >= start) & (at < end)).cast(i64).sum(1)
    return (totals / count.cast(totals.dtype)).cast(x.dtype)


@onnx_op("LpPool")
def lp_pool(
    x: Tensor,
    *,
    auto_pad: AutoPad = "NOTSET",
    ceil_mode: int = 0,
    dilations: Ints = (),
    kernel_shape: Ints,
    p: int = 2,
    pads: Ints = (),
    strides: Ints = (),
) -> Tensor:
    window = Window(x, kernel_shape, strides, dilations, pads, auto_pad, ceil_mode)
    return norm(window.slide(x, 0), p, window.axes)


@onnx_op("GlobalAveragePool")
def global_average_pool(x: Tensor) -> Tensor:
    return x.mean(range(2, x.rank), keepdims=True)


@onnx_op("GlobalMaxPool")
def global_max_pool(x: Tensor) -> Tensor:
    return x.max(range(2, x.rank), keepdims=True)


@onnx_op("GlobalLpPool")
def global_lp_pool(x: Tensor, *, p: int = 2) -> Tensor:
    return norm(x, p, range(2, x.rank), keepdims=True)
