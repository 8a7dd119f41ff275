"""Ops on boxes in an image: pooling them, and choosing among those that overlap."""

from collections.abc import Callable
from typing import Any, Literal

from mlirc.dialects.arith.operators import Index
from mlirc.ir.types import i1, i64
from mlirc.onnx.definitions import Ints, onnx_op
from mlirc.onnx.elements import is_float
from mlirc.onnx.movement import narrowed, ranked, row_of
from mlirc.onnx.ops.sampling import nearest_index
from mlirc.onnx.ops.shapes import checked_shape
from mlirc.onnx.scalars import Scalar, absolute, ceil, clamp, common_type, floor, maximum, minimum, scalar, where
from mlirc.onnx.scope import require, require_at_least, same_shape
from mlirc.onnx.sequential import repeat, repeat_while, true_positions, unset, with_element
from mlirc.onnx.sorting import Heap, sort_key
from mlirc.onnx.tensors import Tensor, arange, loops, positions, require_all

FARTHEST = 1 << 24  # beyond which single precision cannot tell one pixel from the next


def _pooled(x: Tensor, images: Tensor, boxes: Tensor, size: Ints, pool: Callable[..., Scalar]) -> Tensor:
    """`pool(read, row, column, x0, y0, x1, y1)` gives one bin of one box, where `read(y, x)` is in its plane."""
    require(is_float(x.dtype), f"does not take elements of type {x.dtype}")
    require(len(size) == 2 and min(size) > 0, f"cannot pool to the size {list(size)}")
    same_shape(boxes.shape, [ranked(images, 1).shape[0], 4], "shapes of the boxes and of four numbers an image index")
    require_all((images >= 0) & (images < ranked(x, 4).shape[0]), "has a batch index that is out of range")
    require_all(absolute(boxes) < FARTHEST, "has a box that is out of range")
    for extent in x.shape[2:]:
        require_at_least(extent, 1, "cannot pool an empty image")
    shape = checked_shape([boxes.shape[0], x.shape[1], *size])

    def element(image: Scalar, channel: Scalar, *rest: Scalar) -> Scalar:
        return pool(lambda *at: x.read(image, channel, *at).widen(), *rest).cast(x.dtype)

    image, *edges = (each.placed(shape, [0]) for each in (images.cast(i64), *(row_of(boxes, 1, n) for n in range(4))))
    return loops(element, [image, *positions(shape)[1:], *edges])


def _over_grid(rows: Scalar, columns: Scalar, initial: Scalar, step: Callable[..., Scalar]) -> Scalar:
    """The total after `step(total, row, column)` at each point."""

    def along_row(i: Index, total: Scalar) -> list[Scalar]:
        return repeat(columns.cast(i64).index, [total], lambda j, total: [step(total, scalar(i), scalar(j))])

    return repeat(rows.cast(i64).index, [initial], along_row)[0]


def _neighbours(point: Scalar, size: Index) -> list[tuple[Scalar, Scalar]]:
    """Indices and weights. The edge stands for what is up to a pixel outside; beyond that there is nothing."""
    inside, is_near = clamp(point, 0, size - 1), (point >= -1) & (point <= size)
    low = floor(inside)
    taps = (low, 1 - (inside - low)), (low + 1, inside - low)
    return [(nearest_index(tap, size), where(is_near, weight, 0)) for tap, weight in taps]


@onnx_op("RoiAlign", since=16)
def roi_align(
    x: Tensor,
    rois: Tensor,
    batch_indices: Tensor,
    *,
    coordinate_transformation_mode: Literal["half_pixel", "output_half_pixel"] = "half_pixel",
    mode: Literal["avg", "max"] = "avg",
    output_height: int = 1,
    output_width: int = 1,
    sampling_ratio: int = 0,
    spatial_scale: float = 1.0,
) -> Tensor:
    require(sampling_ratio >= 0, "has a negative sampling ratio")
    common_type(x, rois)
    is_centred, dtype = coordinate_transformation_mode == "half_pixel", rois.widen().dtype

    def samples(bin: Scalar, start: Scalar, end: Scalar, bins: int) -> tuple[Scalar, Callable[[Scalar], Scalar]]:
        """How many there are along one axis of a bin, and where each is."""
        width = (end - start if is_centred else maximum(end - start, 1)) / bins
        count = scalar(sampling_ratio, dtype) if sampling_ratio else maximum(ceil(width), 0)
        return count, lambda i: start + bin.cast(dtype) * width + (i.cast(dtype) + 0.5) * width / count

    def pool(read: Any, row: Scalar, column: Scalar, x0: Scalar, y0: Scalar, x1: Scalar, y1: Scalar) -> Scalar:
        (rows, y_at), (columns, x_at) = samples(row, y0, y1, output_height), samples(column, x0, x1, output_width)

        def step(total: Scalar, i: Scalar, j: Scalar) -> Scalar:
            across = _neighbours(x_at(j), x.shape[3])
            for v, weight in _neighbours(y_at(i), x.shape[2]):
                for u, other in across:
                    term = weight * other * read(v, u)
                    total = total + term if mode == "avg" else maximum(total, term)
            return total

        total = _over_grid(rows, columns, scalar(0 if mode == "avg" else float("-inf"), dtype), step)
        return where(rows * columns > 0, total / (rows * columns) if mode == "avg" else total, 0)

    boxes = rois.widen() * spatial_scale - (0.5 if is_centred else 0)
    return _pooled(x, batch_indices, boxes, (output_height, output_width), pool)


@onnx_op("RoiAlign", until=15, like=roi_align)
def roi_align_v15(x: Tensor, rois: Tensor, batch_indices: Tensor, **settings: Any) -> Tensor:
    settings.setdefault("coordinate_transformation_mode", "output_half_pixel")
    return roi_align(x, rois, batch_indices, **settings)


@onnx_op("MaxRoiPool")
def max_roi_pool(x: Tensor, rois: Tensor, *, pooled_shape: Ints, spatial_scale: float = 1.0) -> Tensor:
    common_type(x, rois)
    same_shape(ranked(rois, 2).shape[1:], [5], "numbers given and expected for each region")
    boxes = narrowed(rois, 1, 1, 4).widen() * spatial_scale

    def span(bin: Scalar, start: Scalar, end: Scalar, axis: int) -> tuple[Scalar, Scalar]:
        """The first pixel of a bin along one axis, and how many it has."""
        width, at = maximum(end - start + 1, 1) / pooled_shape[axis], bin.cast(start.dtype)
        ends = floor(at * width), ceil((at + 1) * width)
        first, last = (clamp((each + start).cast(i64), 0, x.shape[2 + axis]) for each in ends)
        return first, last - first

    def pool(read: Any, row: Scalar, column: Scalar, x0: Scalar, y0: Scalar, x1: Scalar, y1: Scalar) -> Scalar:
        (top, rows), (left, columns) = span(row, y0, y1, 0), span(column, x0, x1, 1)
        least = scalar(float("-inf"), boxes.dtype)
        largest = _over_grid(rows, columns, least, lambda total, i, j: maximum(total, read(top + i, left + j)))
        return where(rows * columns > 0, largest, 0)

    rounded = boxes.map(lambda each: where(each < 0, ceil(each - 0.5), floor(each + 0.5)))
    return _pooled(x, row_of(rois, 1, 0), rounded, pooled_shape, pool)


def _overlap(first: list[Scalar], second: list[Scalar]) -> Scalar:
    """The intersection over the union of two boxes. It is NaN if neither has an area."""
    (y0, x0, y1, x1), (v0, u0, v1, u1) = first, second
    shared = maximum(minimum(y1, v1) - maximum(y0, v0), 0) * maximum(minimum(x1, u1) - maximum(x0, u0), 0)
    return shared / ((y1 - y0) * (x1 - x0) + (v1 - v0) * (u1 - u0) - shared)


@onnx_op("NonMaxSuppression")
def non_max_suppression(
    boxes: Tensor,
    scores: Tensor,
    most: Tensor | None = None,
    iou_threshold: Tensor | None = None,
    score_threshold: Tensor | None = None,
    *,
    center_point_box: int = 0,
) -> Tensor:
    """The boxes that score enough come off a heap, and each is compared only with those already kept."""
    batch, classes, count = ranked(scores, 3).shape
    same_shape(boxes.shape, [batch, count, 4], "numbers of boxes and scores")
    a, b, c, d = (row_of(boxes, 2, column) for column in range(4))
    edges = (
        [a - c / 2, b - d / 2, a + c / 2, b + d / 2]
        if center_point_box
        else [minimum(a, c), minimum(b, d), maximum(a, c), maximum(b, d)]
    )
    limit = iou_threshold.item() if iou_threshold else 0
    quota = clamp(most.item().cast(i64), 0, count) if most else scalar(0)

    def in_class(image: Index, kind: Index, chosen: Tensor, first: Scalar) -> list[Any]:
        own = row_of(row_of(scores, 0, image), 0, kind)
        candidates = true_positions(own > score_threshold.item()) if score_threshold else arange(count)
        keys, size = sort_key(own.take(candidates), False), candidates.shape[0]
        heap = Heap.with_room(size, keys).filled(size, lambda i: (keys.read(i), -candidates.read(i)))

        def consider(left: Scalar, chosen: Tensor, end: Scalar, *arrays: Tensor) -> list[Any]:
            box = -Heap(*arrays).positions.read(1)
            corners = [each.read(image, box) for each in edges]

            def compare(j: Scalar, _: Scalar) -> list[Scalar]:
                is_refused = _overlap(corners, [each.read(image, chosen.read(j, 2)) for each in edges]) > limit
                return [~is_refused & (j + 1 < end), j + 1, is_refused]

            _, is_refused = repeat_while(first < end, [first, scalar(False, i1)], compare)
            for column, number in enumerate((image, kind, box)):  # The next box overwrites one that is refused.
                chosen = with_element(chosen, [end, column], scalar(number))
            end += (~is_refused).cast(i64)
            return [(left > 1) & (end - first < quota), left - 1, chosen, end, *Heap(*arrays).without_root(left)]

        return repeat_while((scalar(size) > 0) & (quota > 0), [scalar(size), chosen, first, *heap], consider)[1:3]

    def in_image(image: Index, *found: Any) -> list[Any]:
        return repeat(classes, found, lambda kind, *found: in_class(image, kind, *found))

    chosen, total = repeat(batch, [unset([batch * classes * quota.index + 1, 3], i64), scalar(0)], in_image)
    return narrowed(chosen, 0, 0, total.index)
