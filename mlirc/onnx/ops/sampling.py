"""Ops that sample an image between its pixels."""

import itertools
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any, Literal

from mlirc.dialects.arith.operators import Index
from mlirc.ir.types import f32, f64, i64
from mlirc.onnx.definitions import Floats, Ints, onnx_op, sizes_in
from mlirc.onnx.elements import is_float, limits, widened
from mlirc.onnx.movement import gathered, replaced, row_of
from mlirc.onnx.ops.shapes import checked_shape
from mlirc.onnx.ops.windows import Window, conv, kernel_of
from mlirc.onnx.scalars import (
    Scalar,
    absolute,
    add,
    ceil,
    clamp,
    common_type,
    equal,
    floor,
    maximum,
    minimum,
    multiply,
    rint,
    scalar,
    where,
)
from mlirc.onnx.scope import MOST_ELEMENTS, canonical, part_size, product, require, require_at_least, same, same_shape
from mlirc.onnx.tensors import Tensor, arange, positions, require_all, vector

Transformation = Literal[
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "align_corners",
    "asymmetric",
    "tf_half_pixel_for_nn",
    "tf_crop_and_resize",
]
_ROUNDINGS = {
    "round_prefer_floor": lambda x: ceil(x - 0.5),
    "round_prefer_ceil": lambda x: floor(x + 0.5),
    "floor": floor,
    "ceil": ceil,
}
_REPEATING = {("asymmetric", "floor"), ("half_pixel", "round_prefer_floor"), ("half_pixel", "round_prefer_ceil")}
"""The ways in which the nearest element, at a whole scale, is each one in turn that many times."""
MOST_UNROLLED_TAPS = 4


def _weight(offset: Scalar, mode: str, a: float = -0.75) -> Scalar:
    """Of an element at that distance from the point that is sampled."""
    d = absolute(offset)
    if mode != "cubic":
        return maximum(1 - d, 0)
    return where(d <= 1, (d * (a + 2) - (a + 3)) * d * d + 1, where(d < 2, (((d - 5) * d + 8) * d - 4) * a, 0))


def _weighted(element: Scalar, weight: Scalar) -> Scalar:
    """An infinity or NaN that has no weight does not come through."""
    return where(equal(weight, 0), 0, element * weight)


def nearest_index(point: Scalar, size: Index) -> Scalar:
    """The nearest index in range to a whole number, which may be NaN."""
    return minimum(minimum(where(point > 0, point, 0), size).cast(i64), size - 1)


def _source_point(i: Scalar, how: str, scale: Scalar, old: Scalar, new: Scalar, start: Any, end: Any) -> Scalar:
    centred = (i + 0.5) / scale - 0.5
    if how == "tf_crop_and_resize":
        return where(new > 1, start + i * (end - start) / (new - 1), (start + end) / 2) * (old - 1)
    if how == "align_corners":
        return where(new > 1, i * (old - 1) / (new - 1), 0)
    if how == "half_pixel_symmetric":
        return centred + old / 2 * (1 - new / (scale * old))
    if how == "pytorch_half_pixel":
        return where(new > 1, centred, 0)
    return centred if how == "half_pixel" else (i if how == "asymmetric" else i + 0.5) / scale


def _interpolated(
    x: Tensor, axis: int, points: Tensor, mode: str, a: float, sharpness: Scalar, excludes: bool
) -> Tensor:
    """A `sharpness` below 1 widens the filter."""
    reach, size = ceil((2 if mode == "cubic" else 1) / sharpness), x.shape[axis]
    points = points.unsqueeze([1])
    taps = points.map(lambda p, k: floor(p) - reach + 1 + k.cast(f64), arange((reach * 2).cast(i64).index))
    weights = taps.map(lambda tap, p: _weight((tap - p) * sharpness, mode, a), points)
    weights = where((taps >= 0) & (taps < size), weights, 0) if excludes else weights
    weights, indices = (weights / weights.sum(1, keepdims=True)).cast(x.dtype), taps.map(nearest_index, size)
    count, shape = taps.shape[1], replaced(x.shape, axis, points.shape[0])
    if not isinstance(count, int) or count > MOST_UNROLLED_TAPS:
        return gathered(x, indices, axis).map(_weighted, weights.unsqueeze(range(2, x.rank - axis + 1))).sum(axis + 1)

    def element(*operands: Any) -> Scalar:
        at, rest = operands[: x.rank], operands[x.rank :]
        terms = (_weighted(x.read(*replaced(at, axis, i)), w) for i, w in zip(rest[:count], rest[count:], strict=True))
        return reduce(add, terms)

    tables = [row_of(each.transpose([1, 0]), 0, tap) for each in (indices, weights) for tap in range(count)]
    return Tensor.elementwise(element, *positions(shape), *(each.placed(shape, [axis]) for each in tables))


def _repeated(x: Tensor, counts: dict[int, int]) -> Tensor:
    """With each element that many times over along each axis. It needs no table of indices."""
    pairs = [(size, counts.get(axis, 1)) for axis, size in enumerate(x.shape)]
    spread = x.placed([size for pair in pairs for size in pair], range(0, 2 * x.rank, 2))
    return spread.reshape(list(map(product, pairs)))


def _is_whole(factor: Scalar) -> bool:
    return factor.number is not None and factor.number.is_integer()


def _turn(axis: int, factor: Scalar) -> tuple[int, int]:
    """Reads along the last axis are scattered, so its turn is when the image is smallest."""
    return (0, axis) if factor.number is not None and factor.number < 1 else (1, -axis)


def _targets(old: list[Index], scales: Tensor | None, sizes: Tensor | None, policy: str) -> tuple[list[Scalar], Any]:
    """The scale and the new size along each axis."""
    scales, sizes = (each if each and each.size != 0 else None for each in (scales, sizes))
    given = scales or sizes
    require(bool(scales) != bool(sizes), "needs either scales or sizes")
    assert given
    same(given.size, len(old), "numbers of axes and of scales or sizes")
    given = given.reshape([len(old)])
    if scales:
        factors = [each.cast(f64) for each in given.items()]
        lengths = [floor(each.cast(f32) * size) for each, size in zip(factors, old, strict=True)]
    else:
        new = sizes_in(given)
        factors = [scalar(1, f64) if a == b else scalar(a, f64) / b for a, b in zip(new, old, strict=True)]
        if policy == "stretch":
            return factors, checked_shape(new)
        common = vector(factors, f64).min() if policy == "not_larger" else vector(factors, f64).max()
        factors, lengths = [common.item()] * len(old), [floor(common.item() * size + 0.5) for size in old]
    for factor, length in zip(factors, lengths, strict=True):
        require(((factor > 0) & (length < MOST_ELEMENTS)).condition, "has a scale that is out of range")
    rows = zip(factors, lengths, old, strict=True)
    return factors, checked_shape(
        [size * int(factor.number) if _is_whole(factor) else length.cast(i64).index for factor, length, size in rows]
    )


@onnx_op("Resize")
def resize(
    x: Tensor,
    roi: Tensor | None = None,
    scales: Tensor | None = None,
    sizes: Tensor | None = None,
    *,
    antialias: int = 0,
    axes: Ints | None = None,
    coordinate_transformation_mode: Transformation = "half_pixel",
    cubic_coeff_a: float = -0.75,
    exclude_outside: int = 0,
    extrapolation_value: float = 0.0,
    keep_aspect_ratio_policy: Literal["stretch", "not_larger", "not_smaller"] = "stretch",
    mode: Literal["nearest", "linear", "cubic"] = "nearest",
    nearest_mode: Literal["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"] = "round_prefer_floor",
) -> Tensor:
    how, chosen = coordinate_transformation_mode, x.axes(axes)
    crops = how == "tf_crop_and_resize"
    factors, lengths = _targets([x.shape[axis] for axis in chosen], scales, sizes, keep_aspect_ratio_policy)
    region = roi.cast(f64).items() if roi and crops else [scalar(end, f64) for end in (0, 1) for _ in chosen]
    require(len(region) == 2 * len(chosen), f"needs {2 * len(chosen)} numbers for its region")
    if mode == "nearest" and (how, nearest_mode) in _REPEATING and all(map(_is_whole, factors)):
        return _repeated(x, {axis: int(factor.number) for axis, factor in zip(chosen, factors, strict=True)})
    y = x if mode == "nearest" else x.widen() if is_float(x.dtype) else x.cast(f64)
    outside = []
    steps = zip(chosen, factors, lengths, region, region[len(chosen) :], strict=False)
    for axis, factor, new, start, end in sorted(steps, key=lambda step: _turn(*step[:2])):
        old = x.shape[axis]
        if factor.number == 1 and canonical(new) == old and (start.number, end.number) == (0, 1):
            continue
        require_at_least(old, minimum(scalar(new), 1).index, "cannot enlarge an empty axis")
        points = arange(new).cast(f64).map(_source_point, how, factor, scalar(old, f64), scalar(new, f64), start, end)
        if mode == "nearest":  # In single precision a point that should be half way is exactly so.
            y = gathered(y, points.map(lambda p, n: nearest_index(_ROUNDINGS[nearest_mode](p.cast(f32)), n), old), axis)
        else:
            sharpness = where(equal(scalar(new), 0) | (factor > 1), 1, factor) if antialias else scalar(1, f64)
            y = _interpolated(y, axis, points, mode, cubic_coeff_a, sharpness, bool(exclude_outside))
        outside += [((points < 0) | (points > old - 1)).unsqueeze(range(1, x.rank - axis))] if crops else []
    for each in outside:
        y = where(each, extrapolation_value, y)
    return (y if is_float(x.dtype) or y.dtype is x.dtype else clamp(rint(y), *limits(x.dtype))).cast(x.dtype)


@onnx_op("Upsample", "Resize", until=10)
def upsample(x: Tensor, scales: Tensor | Floats, *, mode: Literal["nearest", "linear"] = "nearest") -> Tensor:
    scales = scales if isinstance(scales, Tensor) else vector(scales, f32)
    rounding: Any = "floor"
    if mode == "nearest":  # These opsets round up where they shrink.
        if scales.is_known and scales.source.is_constant and scales.size and scales.array.max() <= 1:
            rounding = "ceil"
        else:
            require_all(scales >= 1, "supports scales below 1 in mode 'nearest' only if constant and none is above 1")
    return resize(x, None, scales, coordinate_transformation_mode="asymmetric", mode=mode, nearest_mode=rounding)


def _mirrored(point: Scalar, low: float, high: Scalar) -> Scalar:
    span = high - low
    rest = point - low - floor((point - low) / (span * 2)) * span * 2
    return where(span > 0, high - absolute(rest - span), 0)


def _sample(
    x: Tensor, plane: Sequence[Scalar], point: Sequence[Scalar], kind: str, padding: str = "zeros", margin: float = 0
) -> Scalar:
    """Of one image and channel, at a point between its pixels. A mirror is `margin` outside the first and last."""
    dtype = point[0].dtype

    def taps(at: Scalar, size: Index) -> Iterator[tuple[Scalar, Scalar]]:
        """The index and the weight of each element that is read along one axis."""
        last = scalar(size - 1, dtype)
        for step in {"nearest": [0], "linear": [0, 1], "cubic": [-1, 0, 1, 2]}[kind]:
            tap = rint(at) if kind == "nearest" else floor(at) + step
            weight = scalar(1, dtype) if kind == "nearest" else _weight(tap - at, kind)
            weight = where((tap >= 0) & (tap <= last), weight, 0) if padding == "zeros" else weight
            tap = rint(_mirrored(tap, -margin, last + margin)) if padding == "reflection" else tap
            yield nearest_index(tap, size), weight

    total = scalar(0, dtype)
    for corner in itertools.product(*map(taps, point, x.shape[2:])):
        indices, weights = zip(*corner, strict=True)
        total += _weighted(x.read(*plane, *indices).cast(dtype), reduce(multiply, weights))
    return total


def _require_pixels(x: Tensor) -> None:
    for size in x.shape[2:]:
        require_at_least(size, 1, "cannot sample an empty input")


@onnx_op("GridSample")
def grid_sample(
    x: Tensor,
    grid: Tensor,
    *,
    align_corners: int = 0,
    mode: Literal["linear", "nearest", "cubic", "bilinear", "bicubic"] = "linear",
    padding_mode: Literal["zeros", "border", "reflection"] = "zeros",
) -> Tensor:
    require(x.rank == grid.rank > 2, f"has a grid of rank {grid.rank} for an input of rank {x.rank}")
    same(grid.shape[-1], x.rank - 2, "numbers of coordinates and dimensions")
    _require_pixels(x)
    shape = [same(x.shape[0], grid.shape[0], "batch sizes"), x.shape[1], *grid.shape[1:-1]]
    dtype, margin = widened(x.dtype) if is_float(x.dtype) else f64, 0 if align_corners else 0.5

    def element(batch: Scalar, channel: Scalar, *coordinates: Scalar) -> Scalar:
        axes = zip(coordinates[::-1], x.shape[2:], strict=True)
        point = [(each.cast(dtype) + 1) / 2 * (scalar(size - 1, dtype) + 2 * margin) - margin for each, size in axes]
        return _sample(x, (batch, channel), point, mode.removeprefix("bi"), padding_mode, margin).cast(x.dtype)

    columns = [row_of(grid, grid.rank - 1, axis).placed(shape, [0, *range(2, x.rank)]) for axis in range(x.rank - 2)]
    return Tensor.elementwise(element, *positions(shape)[:2], *columns)


@onnx_op("AffineGrid")
def affine_grid(theta: Tensor, size: Tensor, *, align_corners: int = 0) -> Tensor:
    sizes = checked_shape(sizes_in(size))
    require(len(sizes) in (4, 5), f"needs 4 or 5 sizes, but has {len(sizes)}")
    rank, wide = len(sizes) - 2, theta.widen()
    batch, *_ = same_shape(theta.shape, [sizes[0], rank, rank + 1], "shapes given and expected for the matrices")
    shape = [batch, *sizes[2:], rank]
    *factors, grid = (row_of(wide, 2, column).placed(shape, [0, rank + 1]) for column in range(rank + 1))
    for axis, factor in zip(range(rank, 0, -1), factors, strict=True):
        i, count = arange(shape[axis]).cast(wide.dtype), scalar(shape[axis], wide.dtype)
        line = i * 2 / maximum(count - 1, 1) if align_corners else (i * 2 + 1) / count
        grid += factor * (line - 1).placed(shape, [axis])
    return grid.cast(theta.dtype)


@onnx_op("DeformConv")
def deformable_conv(
    x: Tensor,
    w: Tensor,
    offset: Tensor,
    bias: Tensor | None = None,
    mask: Tensor | None = None,
    *,
    dilations: Ints = (),
    group: int = 1,
    kernel_shape: Ints = (),
    offset_group: int = 1,
    pads: Ints = (),
    strides: Ints = (),
) -> Tensor:
    """Each tap is sampled into a channel of its own, which leaves a convolution with a kernel of one element."""
    require(is_float(common_type(x, w, offset, bias, mask)), f"does not take elements of type {x.dtype}")
    window = Window(x, kernel_of(w, kernel_shape), strides, dilations, pads, "NOTSET")
    _require_pixels(x)
    (batch, channels), rank, taps = x.shape[:2], x.rank - 2, product(window.kernel)
    shared = part_size(channels, offset_group, "channels")
    shape = [batch, offset_group, shared, *window.kernel, *window.counts]

    def by_tap(given: Tensor, count: int, what: str) -> list[Tensor]:
        same_shape(given.shape, [batch, offset_group * taps * count, *window.counts], f"shapes for its {what}")
        split = given.widen().reshape([batch, offset_group, *window.kernel, count, *window.counts])
        return [row_of(split, 2 + rank, n).placed(shape, [0, 1, *range(3, len(shape))]) for n in range(count)]

    def element(image: Scalar, part: Scalar, channel: Scalar, *point: Scalar) -> Scalar:
        return _sample(x, (image, part * shared + channel), point, "linear")

    point = [
        shift + window.coordinates(axis).cast(shift.dtype).placed(shape, [3 + rank + axis, 3 + axis])
        for axis, shift in enumerate(by_tap(offset, rank, "offsets"))
    ]
    samples = Tensor.elementwise(element, *positions(shape)[:3], *point)
    samples = samples * by_tap(mask, 1, "mask")[0] if mask else samples
    columns = samples.reshape([batch, channels * taps, product(window.counts)])
    weights = w.widen().reshape([w.shape[0], w.shape[1] * taps, 1])
    y = conv(columns, weights, bias and bias.widen(), group=group)
    return y.cast(x.dtype).reshape([batch, w.shape[0], *window.counts])
