"""Constants, shapes as data, and ops that change only the shape."""

from math import prod
from typing import Literal

from mlirc.dialects import tensor
from mlirc.dialects.arith.operators import Index, all_of, any_of, compare, maximum, quotient, select
from mlirc.ir import Value
from mlirc.ir.affine import dim
from mlirc.ir.types import TensorType, f32, f64, i1, i64, signless
from mlirc.onnx.definitions import Floats, Integers, Ints, constants_in, onnx_op, sizes_in
from mlirc.onnx.elements import element_type, is_float, np
from mlirc.onnx.scalars import ceil, common_type, equal, not_equal, scalar, where
from mlirc.onnx.scope import (
    MOST_ELEMENTS,
    Shape,
    broadcast_shape,
    canonical,
    is_negative,
    product,
    require,
    require_at_least,
    same,
    scope,
    spell_shape,
)
from mlirc.onnx.tensors import NotConstant, Tensor, arange, computed, full, known, positions, vector


@onnx_op("Constant")
def constant(
    *,
    value: Tensor | None = None,
    value_float: float | None = None,
    value_floats: Floats | None = None,
    value_int: int | None = None,
    value_ints: Ints | None = None,
) -> Tensor:
    numbers = ((value_float, f32), (value_floats, f32), (value_int, i64), (value_ints, i64))
    given = [known(np.array(each), dtype) for each, dtype in numbers if each is not None] + ([value] if value else [])
    require(len(given) == 1, f"needs one value, but has {len(given)}")
    return given[0]


def checked_shape(sizes: Shape) -> Shape:
    """Sizes that come from data. Their product must not overflow, or too little would be allocated."""
    for size in sizes:
        require_at_least(size, 0, "has a negative size")
    if not all(isinstance(size, Value) and scope().sizes.is_natural(size) for size in sizes):
        count = prod((scalar(maximum(size, 1), f64) for size in sizes), start=scalar(1, f64))
        require((count < MOST_ELEMENTS).condition, "has a shape with too many elements")
    return sizes


@onnx_op("ConstantOfShape")
def constant_of_shape(shape: Tensor, *, value: Tensor | None = None) -> Tensor:
    return full(checked_shape(sizes_in(shape)), value.item() if value else 0, value.dtype if value else f32)


@onnx_op("Range")
def range_(start: Tensor, limit: Tensor, delta: Tensor, *, stash_type: int = 1) -> Tensor:
    dtype = common_type(start, limit, delta)
    first, last, step = (each.item().widen() for each in (start, limit, delta))
    require(not_equal(step, 0).condition, "has a step of zero")
    if is_float(dtype):
        steps = ceil((last - first).cast(f64) / step.cast(f64))
        require((steps < MOST_ELEMENTS).condition, "has too many elements")
        count = where(steps > 0, steps, 0).cast(i64).index
    elif step.number == 1:
        count = canonical(last.index - first.index)
    else:
        span, stride = last.cast(i64) - first.cast(i64), step.cast(i64)
        count = ((span + stride + where(stride < 0, scalar(1), -1)) / stride).index
    count = count if is_negative(count) is False else maximum(count, 0)
    return arange(count).map(lambda i: (first + i.cast(step.dtype) * step).cast(dtype))


@onnx_op("EyeLike")
def eye_like(x: Tensor, *, dtype: int | None = None, k: int = 0) -> Tensor:
    require(x.rank == 2, f"needs a matrix, but has rank {x.rank}")
    rows, columns = positions(x.shape)
    return rows.map(lambda i, j: equal(i + k, j).cast(element_type(dtype) if dtype else x.dtype), columns)


@onnx_op("Shape")
def shape_of(x: Tensor, *, start: int = 0, end: int | None = None) -> Tensor:
    return vector(x.shape[start:end])


@onnx_op("Size")
def size_of(x: Tensor) -> Tensor:
    return full([], x.size, i64)


def _resolved(x: Tensor, sizes: list[Index], copies_zeros: bool) -> list[Index]:
    """`sizes` with each 0 copied from `x` and a -1 worked out."""
    mismatch = f"cannot reshape {spell_shape(x.shape)} to {spell_shape(sizes)}"
    for axis, (size, old) in enumerate(zip(sizes, map(canonical, x.shape) if copies_zeros else (), strict=False)):
        sizes[axis] = size if size == old else canonical(select(compare(size, "==", 0), old, size))
    free = list(map(is_negative, sizes))
    for axis, size in enumerate(sizes):
        require_at_least(size, -1, mismatch)
        require(select(all_of(free[axis], any_of(*free[:axis])), False, True, i1), mismatch)
        if copies_zeros and axis >= x.rank:
            require(compare(size, "!=", 0), mismatch)
    fixed = product(checked_shape([select(is_free, 1, size) for is_free, size in zip(free, sizes, strict=True)]))
    if any(is_free is not False for is_free in free):
        rest = scope().sizes.exact_quotient(x.size, fixed)
        require(
            rest is not None or any_of(compare(fixed, "!=", 0), all_of(*[compare(n, ">=", 0) for n in sizes])), mismatch
        )
        rest = quotient(x.size, maximum(fixed, 1)) if rest is None else rest
        sizes = [canonical(select(is_free, rest, size)) for is_free, size in zip(free, sizes, strict=True)]
    require(compare(product(sizes), "==", x.size), mismatch)
    return sizes


@onnx_op("Reshape")
def reshape(x: Tensor, shape: Tensor, *, allowzero: Literal[0, 1] = 0) -> Tensor:
    require(shape.rank == 1, f"needs a shape of rank 1, not {shape.rank}")
    sizes = _resolved(x, sizes_in(shape), not allowzero)
    if shape.is_known or not sizes:
        return x.reshape(sizes)
    b, dynamic = scope().b, TensorType((None,) * len(sizes), signless(x.dtype))
    return computed(b(tensor.Reshape, x.value, tensor.from_elements(b, sizes), type=dynamic), sizes, x.dtype)


@onnx_op("Flatten")
def flatten(x: Tensor, *, axis: int = 1) -> Tensor:
    axis = axis if axis == x.rank else x.axis(axis)
    return x.reshape([product(x.shape[:axis]), product(x.shape[axis:])])


@onnx_op("Squeeze")
def squeeze(x: Tensor, axes: Integers | None = None) -> Tensor:
    if axes is None and not x.is_static:
        raise NotConstant("needs axes, or an operand of static shape", x)
    ones = [axis for axis, size in enumerate(x.shape) if size == 1]
    dropped = ones if axes is None else x.axes(constants_in(axes, "axes"))
    for axis in dropped:
        same(x.shape[axis], 1, "sizes along a squeezed axis")
    kept = [axis for axis in range(x.rank) if axis not in dropped]
    return x.view([x.shape[axis] for axis in kept], [dim(kept.index(n)) if n in kept else 0 for n in range(x.rank)])


@onnx_op("Unsqueeze")
def unsqueeze(x: Tensor, axes: Integers) -> Tensor:
    return x.unsqueeze(constants_in(axes, "axes"))


@onnx_op("Transpose")
def transpose(x: Tensor, *, perm: Ints | None = None) -> Tensor:
    order = range(x.rank)[::-1] if perm is None else x.axes(perm)
    require(len(order) == x.rank, f"has a permutation of {len(order)} axes for a rank of {x.rank}")
    return x.transpose(order)


@onnx_op("Expand")
def expand(x: Tensor, shape: Tensor) -> Tensor:
    return x.broadcast_to(broadcast_shape(x.shape, checked_shape(sizes_in(shape))))
