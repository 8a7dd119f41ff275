"""Loops whose steps depend on each other: scatters, running totals, sorting and recurrences."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from mlirc.dialects import scf, tensor, views
from mlirc.dialects.arith.operators import Index, as_value, maximum
from mlirc.ir import Value
from mlirc.ir.types import i64
from mlirc.onnx.movement import replaced
from mlirc.onnx.scalars import Scalar, common_type, equal, minimum, not_equal, scalar, shift_left, where
from mlirc.onnx.scope import Shape, same_shape, scope
from mlirc.onnx.tensors import Tensor, arange, computed, full, positions


def repeat(count: Index, carried: Sequence[Tensor], step: Callable[..., Sequence[Tensor]]) -> list[Tensor]:
    """`step(i, *carried)` gives the next tensors, whose shapes stay the same."""

    def wrapped(values: Sequence[Value]) -> list[Tensor]:
        return [computed(value, x.shape, x.dtype) for value, x in zip(values, carried, strict=True)]

    def body(i: Value, *values: Value) -> list[Value]:
        with scope().nested() as here:
            results = step(i, *wrapped(values))
            for old, new in zip(carried, results, strict=True):
                common_type(old, new)
                same_shape(old.shape, new.shape, "shapes before and after a step")
            return [views.cast(here.b, x.value, value.type) for x, value in zip(results, values, strict=True)]

    return wrapped(scf.loop(scope().b, 0, count, 1, [x.value for x in carried], body))


def for_each(shape: Shape, x: Tensor, update: Callable[[Tensor, list[Scalar]], Tensor]) -> Tensor:
    """`x` after `update(x, position)` for each position in `shape`, in row-major order."""

    def nest(x: Tensor, at: list[Scalar]) -> Tensor:
        if len(at) == len(shape):
            return update(x, at)
        return repeat(shape[len(at)], [x], lambda i, inner: [nest(inner, [*at, scalar(i)])])[0]

    return nest(x, [])


def with_element(x: Tensor, at: Sequence[Any], element: Scalar) -> Tensor:
    b = scope().b
    indices = [as_value(b, scalar(each).index) for each in at]
    return computed(b(tensor.Insert, element.value, x.value, indices), x.shape, x.dtype)


def with_part(x: Tensor, part: Tensor, starts: Shape, steps: Shape | None = None) -> Tensor:
    return computed(tensor.insert_slice(scope().b, part.value, x.value, starts, part.shape, steps), x.shape, x.dtype)


def with_row(x: Tensor, axis: int, position: Index, row: Tensor) -> Tensor:
    return with_part(x, row.unsqueeze([axis]), replaced([0] * x.rank, axis, position))


def scattered(x: Tensor, targets: Sequence[Tensor], updates: Tensor, combine: Any = None) -> Tensor:
    """Each element of `updates` goes where `targets` say, which is in range."""
    common_type(x, updates)
    same_shape(updates.shape, targets[0].shape, "shapes of indices and updates")

    def update(x: Tensor, at: list[Scalar]) -> Tensor:
        target, element = [each.read(*at) for each in targets], updates.read(*at)
        return with_element(x, target, combine(x.read(*target), element) if combine else element)

    return for_each(updates.shape, x, update)


def accumulated(x: Tensor, axis: int, combine: Callable[[Scalar, Scalar], Scalar]) -> Tensor:
    """The running totals along `axis`."""

    def update(x: Tensor, at: list[Any]) -> Tensor:
        following = replaced(at, axis, at[axis] + 1)
        return with_element(x, following, combine(x.read(*at), x.read(*following)))

    return for_each(replaced(x.shape, axis, maximum(x.shape[axis] - 1, 0)), x, update)


def true_positions(mask: Tensor) -> Tensor:
    """The indices of the true elements of a vector."""
    flags, (size,) = mask.cast(i64), mask.shape
    count = flags.sum().item().index
    # What is not kept goes to one spare place at the end.
    targets = where(mask, accumulated(flags, 0, lambda a, b: a + b) - 1, count)
    found = scattered(full([count + 1], 0, i64), [targets], arange(size))
    return found.take(arange(count))


def sorted_order(x: Tensor, axis: int, descending: bool = False) -> Tensor:
    """The indices that sort `x` along `axis`, by a bitonic network. It is stable, and NaN is the largest."""
    size, everywhere = x.shape[axis], positions(x.shape)

    def precedes(at: Sequence[Any], i: Scalar, j: Scalar) -> Scalar:
        a, b = (x.read(*replaced(at, axis, each)) for each in ((j, i) if descending else (i, j)))
        is_nan = not_equal(a, a), not_equal(b, b)
        return where(equal(a, b) | is_nan[0] & is_nan[1], i < j, (a < b) | is_nan[1])

    def exchange(level: Index, step: Index, order: Tensor) -> list[Tensor]:
        bit = shift_left(scalar(1), scalar(level) - step)
        flipped = where(equal(scalar(step), 0), bit * 2 - 1, bit)

        def element(*at: Any) -> Scalar:
            partner = at[axis] ^ flipped
            own, other = order.read(*at), order.read(*replaced(at, axis, minimum(partner, size - 1)))
            return where((partner < size) & (precedes(at, own, other) ^ (at[axis] < partner)), other, own)

        return [Tensor.elementwise(element, *everywhere)]

    levels = (shift_left(1, arange(63)) < size).cast(i64).sum().item().index
    merge = lambda level, order: repeat(level + 1, [order], lambda step, order: exchange(level, step, order))  # noqa: E731
    return repeat(levels, [everywhere[axis]], merge)[0]
