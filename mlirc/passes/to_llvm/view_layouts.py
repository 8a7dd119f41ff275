"""The offset, sizes and strides of a view, from those of its source, in the arithmetic of either dialect."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from mlirc.dialects import memref, views
from mlirc.dialects.arith.operators import Index
from mlirc.ir import Op
from mlirc.passes.to_llvm.descriptor import Layout

STRIDED_VIEWS = (memref.SubView, memref.ExpandShape, memref.CollapseShape, memref.Transpose)


class Arithmetic(NamedTuple):
    number: Callable[[Index], Index]
    """An operand of the view, ready to compute with."""
    add: Callable[[Index, Index], Index]
    multiply: Callable[[Index, Index], Index]
    if_one: Callable[[Any, Index, Index], Index]
    """The second argument if the first, a value, is 1; else the third."""


def _sliced(op: Op, source: Layout, do: Arithmetic) -> Layout:
    offset, dropped = source.offset, op.dropped_dims
    for start, stride in zip(op.mixed_offsets, source.strides, strict=True):
        offset = do.add(offset, do.multiply(do.number(start), stride))
    steps = views.without(list(zip(op.mixed_strides, source.strides, strict=True)), dropped)
    sizes = [do.number(size) for size in views.without(op.mixed_sizes, dropped)]
    return Layout(offset, sizes, [do.multiply(do.number(step), stride) for step, stride in steps])


def _expanded(op: Op, source: Layout, do: Arithmetic) -> Layout:
    sizes = [do.number(size) for size in op.mixed_sizes]
    strides: list[Index] = [1] * len(sizes)
    for group, stride in zip(op.reassociation, source.strides, strict=True):
        strides[group[-1]] = stride
        for axis in reversed(group[:-1]):
            strides[axis] = do.multiply(strides[axis + 1], sizes[axis + 1])
    return Layout(source.offset, sizes, strides)


def _collapsed(op: Op, source: Layout, do: Arithmetic) -> Layout:
    """A group has the stride of its innermost dimension whose size is not 1; that of any other means nothing."""
    sizes, strides = [], []
    for (first, *rest), static in zip(op.reassociation, op.result.type.strided.strides, strict=True):
        size, stride = source.sizes[first], source.strides[first]
        for axis in rest:
            size = do.multiply(size, source.sizes[axis])
            if op.src.type.layout is None or static is not None:
                stride = source.strides[axis]
            elif isinstance(source.sizes[axis], int):
                stride = stride if source.sizes[axis] == 1 else source.strides[axis]
            else:
                stride = do.if_one(source.sizes[axis], stride, source.strides[axis])
        sizes.append(size)
        strides.append(stride)
    return Layout(source.offset, sizes, strides)


def _transposed(op: Op, source: Layout, do: Arithmetic) -> Layout:
    order = op.permutation.projection
    return Layout(source.offset, [source.sizes[axis] for axis in order], [source.strides[axis] for axis in order])


_RULES: dict[type[Op], Callable[..., Layout]] = dict(
    zip(STRIDED_VIEWS, (_sliced, _expanded, _collapsed, _transposed), strict=True)
)


def with_statics(type: Any, layout: Layout) -> Layout:
    """`layout`, with what `type` states in place of what it has."""

    def prefer(statics: Sequence[int | None], values: Sequence[Index]) -> list[Index]:
        return [value if static is None else static for static, value in zip(statics, values, strict=True)]

    (offset,) = prefer([type.strided.offset], [layout.offset])
    return Layout(offset, prefer(type.shape, layout.sizes), prefer(type.strided.strides, layout.strides))


def layout_of_view(op: Op, source: Layout, do: Arithmetic) -> Layout:
    return with_statics(op.result.type, _RULES[type(op)](op, source, do))
