"""Run-time checks of the sizes that tensor and memref ops take on trust."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from mlirc.dialects import cf, memref, scf, tensor, views
from mlirc.dialects.arith.operators import Index, all_of, any_of, compare
from mlirc.dialects.views.shapes import as_index, op_for
from mlirc.ir import Builder, Op, Value
from mlirc.ir.types import index

Conditions = Iterator[tuple[Any, str]]
"""What must hold, each with what is wrong if it does not."""


def _rank(b: Builder, value: Value) -> Index:
    return value.type.rank if value.type.is_ranked else b(op_for(value, "rank"), value)


def _equal(first: Sequence[Index], second: Sequence[Index]) -> Any:
    return all_of(*[compare(one, "==", other) for one, other in zip(first, second, strict=True)])


def _has_static_sizes(b: Builder, value: Value, shape: Sequence[Any]) -> Any:
    return all_of(*[compare(views.dim(b, value, n), "==", size) for n, size in enumerate(shape) if size is not None])


def _product(sizes: Sequence[Index]) -> Index:
    return math.prod(sizes)


def _not_negative(sizes: Sequence[Index]) -> Any:
    return all_of(*[compare(size, ">=", 0) for size in sizes])


def _cast(op: Op, b: Builder) -> Conditions:
    source, dest = op.source, op.dest.type
    if dest.is_ranked:
        yield compare(_rank(b, source), "==", dest.rank), f"the rank is not that of {dest}"
        yield _has_static_sizes(b, source, dest.shape), f"the sizes are not those of {dest}"


def _copy(op: memref.Copy, b: Builder) -> Conditions:
    ranks = [each.type.rank for each in op.operands if each.type.is_ranked]
    yield compare(_rank(b, op.source), "==", _rank(b, op.target)), "the ranks of the source and the target differ"
    if ranks:
        sizes = ([views.dim(b, each, axis) for axis in range(ranks[0])] for each in op.operands)
        yield _equal(*sizes), "the sizes of the source and the target differ"


def _slice(op: views.Slice, b: Builder) -> Conditions:
    for axis, (offset, size, stride) in enumerate(zip(*op.window, strict=True)):
        limit = views.dim(b, op.whole, axis)
        if stride == 1:
            fits = all_of(_not_negative([offset, size]), compare(size, "<=", limit - offset if offset != 0 else limit))
        else:
            ends = (offset, offset + (size - 1) * stride)
            fits = all_of(_not_negative([size, *ends]), *[compare(end, "<", limit) for end in ends])
        if fits is not True:
            yield any_of(fits, compare(size, "==", 0)), f"the slice is out of bounds in dimension {axis}"
    if isinstance(op, tensor.InsertSliceLike):
        yield _equal(views.sizes(b, op.source), op.part_sizes), "the source does not have the sizes of the slice"


def _expand_shape(op: views.Expanding, b: Builder) -> Conditions:
    sizes = op.mixed_sizes
    products = [_product([sizes[axis] for axis in group]) for group in op.reassociation]
    yield (
        all_of(_not_negative(sizes), _equal(views.sizes(b, op.src), products)),
        "the new sizes do not multiply to the old",
    )


def _count(b: Builder, length: Index, factor: Callable[[Index], Index]) -> Index:
    if isinstance(length, int):
        return _product([factor(position) for position in range(length)])
    return scf.loop(b, 0, length, 1, [b.constant(1, index)], lambda position, total: [total * factor(position)])[0]


def _reshape(op: Op, b: Builder) -> Conditions:
    def new_size(axis: Index) -> Value:
        return as_index(b, b(memref.Load if op.shape.type.is_memory else tensor.Extract, op.shape, [axis]))

    def old_size(axis: Index) -> Index:
        return views.dim(b, op.source, axis) if isinstance(axis, int) else b(op_for(op.source, "dim"), op.source, axis)

    for axis, static in enumerate(getattr(op.result.type, "shape", ())):
        size = new_size(axis)
        yield compare(size, ">=", 0) if static is None else compare(size, "==", static), f"size {axis} is not valid"
    old, new = _count(b, _rank(b, op.source), old_size), _count(b, views.dim(b, op.shape, 0), new_size)
    yield compare(old, "==", new), "the new shape has another number of elements"


def _concat(op: tensor.Concat, b: Builder) -> Conditions:
    first, *others = shapes = [views.sizes(b, each) for each in op.inputs]
    for other in others:
        yield _equal(*(views.without(shape, [op.dim]) for shape in (first, other))), "the sizes of the inputs differ"
    yield _fits_type([*first[: op.dim], sum(shape[op.dim] for shape in shapes), *first[op.dim + 1 :]], op)


def _pad(op: tensor.Pad, b: Builder) -> Conditions:
    low, high = op.mixed_low, op.mixed_high
    yield _not_negative([*low, *high]), "the padding is negative"
    yield _fits_type([sum(terms) for terms in zip(views.sizes(b, op.source), low, high, strict=True)], op)


def _fits_type(sizes: Sequence[Index], op: Op) -> tuple[Any, str]:
    pairs = zip(sizes, op.result.type.shape, strict=True)
    fits = all_of(*[compare(size, "==", static) for size, static in pairs if static is not None])
    return fits, f"the result does not have the sizes of {op.result.type}"


_CONDITIONS: dict[type[Op], Callable[[Any, Builder], Conditions]] = {
    **dict.fromkeys((tensor.Cast, tensor.Bitcast, memref.Cast), _cast),
    **dict.fromkeys((tensor.ExtractSlice, tensor.InsertSlice, tensor.ParallelInsertSlice, memref.SubView), _slice),
    **dict.fromkeys((tensor.ExpandShape, memref.ExpandShape), _expand_shape),
    **dict.fromkeys((tensor.Reshape, memref.Reshape), _reshape),
    memref.Copy: _copy,
    tensor.Concat: _concat,
    tensor.Pad: _pad,
}


def tensor_check_shapes(root: Op) -> None:
    """Assert that the run-time sizes in casts, copies, slices, reshapes, pads and concatenations fit."""
    b = Builder(root)
    for op in root.walk(tuple(_CONDITIONS)):
        with b.before(op.block.parent if isinstance(op, tensor.ParallelInsertSlice) else op):
            for condition, problem in _CONDITIONS[type(op)](op, b):
                cf.check(b, condition, f"{op.name}: {problem}")
