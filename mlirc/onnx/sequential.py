"""Loops whose steps depend on each other: scatters, running totals and recurrences."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from mlirc.dialects import scf, tensor, views
from mlirc.dialects.arith.operators import Index, as_value, maximum
from mlirc.ir import Type, Value
from mlirc.ir.types import i64, signless
from mlirc.onnx.movement import narrowed, replaced
from mlirc.onnx.scalars import Scalar, common_type, scalar, shift_left
from mlirc.onnx.scope import Shape, same_shape, scope
from mlirc.onnx.tensors import Tensor, arange, computed


def _like(carried: Sequence[Any], values: Sequence[Value]) -> list[Any]:
    pairs = zip(values, carried, strict=True)
    return [computed(v, x.shape, x.dtype) if isinstance(x, Tensor) else Scalar(v, x.dtype) for v, x in pairs]


def _stepped(carried: Sequence[Any], values: Sequence[Value], step: Callable[..., Sequence[Any]]) -> list[Value]:
    with scope().nested() as here:
        results = step(*_like(carried, values))
        for old, new in zip(carried, results, strict=True):
            common_type(old, new)
            if isinstance(old, Tensor):
                same_shape(old.shape, new.shape, "shapes before and after a step")
        return [views.cast(here.b, x.value, value.type) for x, value in zip(results, values, strict=True)]


def repeat(count: Index, carried: Sequence[Any], step: Callable[..., Sequence[Any]]) -> list[Any]:
    """`step(i, *carried)` gives the next Tensors and Scalars, whose shapes stay the same."""

    def body(i: Value, *values: Value) -> list[Value]:
        return _stepped(carried, values, partial(step, i))

    return _like(carried, scf.loop(scope().b, 0, count, 1, [x.value for x in carried], body))


def repeat_while(goes_on: Scalar, carried: Sequence[Any], step: Callable[..., Sequence[Any]]) -> list[Any]:
    """`step(*carried)` gives whether to go on, then the next values."""
    state = [goes_on, *carried]

    def body(*values: Value) -> list[Value]:
        return _stepped(state, values, lambda _, *now: step(*now))

    return _like(state, scf.loop_while(scope().b, [x.value for x in state], lambda flag, *_: flag, body))[1:]


def unset(shape: Shape, dtype: Type) -> Tensor:
    """Room for elements, none of which may be read before it is written."""
    return computed(tensor.empty(scope().b, shape, signless(dtype)), shape, dtype)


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
    count = mask.cast(i64).sum().item().index

    def append(i: Index, found: Tensor, end: Scalar) -> list[Any]:
        """Without a branch: what is not kept is overwritten, or is left in one spare place at the end."""
        return [with_element(found, [end], scalar(i)), end + mask.read(i).cast(i64)]

    found, _ = repeat(mask.shape[0], [unset([count + 1], i64), scalar(0)], append)
    return narrowed(found, 0, 0, count)


def doublings(size: Index) -> Index:
    """How often 1 must be doubled to reach `size`."""
    return (shift_left(1, arange(63)) < size).cast(i64).sum().item().index
