"""Ops that move the entries of sparse tensors without computing on them, as loops."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

from mlirc.dialects import arith, cf, sparse_tensor, tensor, views
from mlirc.dialects.arith.operators import Index, all_of, as_value, compare, known, quotient, remainder, row_major
from mlirc.dialects.linalg import scalars
from mlirc.dialects.sparse_tensor import encoding_of
from mlirc.ir import Builder, Op, Value
from mlirc.ir.affine import AffineMap
from mlirc.passes.sparse.entries import (
    Entries,
    Visit,
    build,
    changed,
    entries_of,
    lists_entries,
    may_repeat,
    order_of,
    total,
    without_zeros,
)
from mlirc.passes.sparse.expression import is_zero
from mlirc.passes.sparse.flow import State, either, repeat, zero
from mlirc.passes.sparse.iterators import inlined, iterators
from mlirc.passes.sparse.levels import Node, Stored
from mlirc.passes.sparse.storage.layout import is_below, level_coordinates
from mlirc.rewrite import Lowering

conversions = iterators + Lowering()


def _on_sparse(*classes: type[Op]) -> Callable[[Callable[[Any, Builder], Any]], None]:
    """Adds a pattern that leaves alone the ops that have no sparse tensor."""

    def add(pattern: Callable[[Any, Builder], Any]) -> None:
        @conversions(*classes)
        def guarded(op: Op, b: Builder) -> Any:
            types = (*op.operand_types, *op.result_types)
            if not any(map(encoding_of, types)):
                return op
            if not all(getattr(type, "is_ranked", True) for type in types):
                raise NotImplementedError("a sparse tensor cannot lose or gain its rank")
            return pattern(op, b)

    return add


def _moved(b: Builder, source: Value, type: Any, sizes: Sequence[Index], move: Any, order: Any) -> Value:
    """`move` gives whether to keep the entry at some coordinates, and its new ones. A dense source loses its zeros."""
    entries = entries_of(b, source, order if source.type.rank == type.rank else None)
    entries = entries if lists_entries(source) or not encoding_of(type) else without_zeros(b, entries)

    def change(at: Sequence[Any], value: Value) -> Any:
        return *move(at), scalars.cast(b, value, type.element)

    return build(b, type, sizes, changed(b, entries, change), order, may_repeat(source.type))


def _converted(b: Builder, source: Value, type: Any) -> Value:
    if (encoding_of(source.type), source.type.element) == (encoding_of(type), type.element):
        return views.cast(b, source, type)
    order = order_of(source.type)
    if encoding_of(type) and not encoding_of(source.type) and not type.encoding.dim_to_level.symbols:
        order = type.encoding.dim_to_level
    return _moved(b, source, type, views.sizes(b, source), lambda at: (True, at), order)


@conversions(sparse_tensor.Convert)
def _convert(op: sparse_tensor.Convert, b: Builder) -> Value:
    return _converted(b, op.source, op.result.type)


@_on_sparse(tensor.Cast)
def _cast(op: tensor.Cast, b: Builder) -> Any:
    source, type = op.source, op.dest.type
    if encoding_of(source.type) is encoding_of(type):
        return op
    return views.cast(b, _converted(b, source, type.replace(shape=source.type.shape)), type)


@conversions(sparse_tensor.Foreach)
def _foreach(op: sparse_tensor.Foreach, b: Builder) -> State:
    if op.order and not (op.order.is_identity if encoding_of(op.tensor.type) else op.order.is_permutation):
        raise NotImplementedError("its order must be a permutation, and that of the levels for a sparse tensor")

    def visit(coordinates: Sequence[Any], value: Value, state: State) -> State:
        return inlined(b, op.region, [*coordinates, value, *state])

    return entries_of(b, op.tensor, op.order)(visit, op.init_args)


def _unblocked(order: AffineMap | None) -> AffineMap | None:
    """An order that still holds when coordinates are shifted or scaled."""
    return order if order and order.is_permutation else None


def _concatenated(b: Builder, parts: Sequence[Value], axis: int, type: Any) -> Value:
    shapes = [views.sizes(b, part) for part in parts]
    *starts, length = [0, *accumulate(shape[axis] for shape in shapes)]
    order = _unblocked(order_of(type))
    sources = [entries_of(b, part, order) for part in parts]

    def entries(visit: Visit, state: State) -> State:
        for source, start in zip(sources, starts, strict=True):

            def shift(at: Sequence[Any], value: Value, start: Any = start) -> tuple[bool, Any, Value]:
                return True, [*at[:axis], at[axis] + start, *at[axis + 1 :]], scalars.cast(b, value, type.element)

            state = changed(b, without_zeros(b, source) if encoding_of(type) else source, shift)(visit, state)
        return state

    is_outermost = order and axis in order.results[0].dims()
    is_in_order = is_outermost and all(order_of(each.type) is order for each in parts if encoding_of(each.type))
    sizes, repeats = [*shapes[0][:axis], length, *shapes[0][axis + 1 :]], any(may_repeat(each.type) for each in parts)
    return build(b, type, sizes, entries, order if is_in_order else None, repeats)


@conversions(sparse_tensor.Concatenate)
def _concatenate(op: sparse_tensor.Concatenate, b: Builder) -> Value:
    return _concatenated(b, op.inputs, op.dimension, op.result.type)


@_on_sparse(tensor.Concat)
def _concat(op: tensor.Concat, b: Builder) -> Value:
    return _concatenated(b, op.inputs, op.dim, op.result.type)


def _regrouped(coordinates: Sequence[Any], old_sizes: Sequence[Any], new_sizes: Sequence[Any]) -> list[Any]:
    """The same element in row-major order."""
    position = row_major(coordinates, old_sizes)
    inner = []
    for size in reversed(new_sizes[1:]):
        inner.append(remainder(position, size))
        position = quotient(position, size)
    return [position, *reversed(inner)][: len(new_sizes)]


@_on_sparse(tensor.ExpandShape, tensor.CollapseShape, tensor.Reshape)
def _reshape(op: Op, b: Builder) -> Value:
    source, type = op.operands[0], op.result.type
    old: list[Any] = views.sizes(b, source)
    groups: list[Any]  # of the axes before and after
    if isinstance(op, tensor.Reshape):
        groups = [(range(len(old)), range(type.rank))]
        new = [op.result_size(b, axis) if size is None else size for axis, size in enumerate(type.shape)]
    elif isinstance(op, tensor.ExpandShape):
        groups, new = [([axis], group) for axis, group in enumerate(op.reassociation)], op.mixed_sizes
    else:
        groups = [(group, [axis]) for axis, group in enumerate(op.reassociation)]
        new = [math.prod(old[axis] for axis in group) for group in op.reassociation]

    def move(at: Sequence[Any]) -> tuple[bool, list[Any]]:
        moved: list[Any] = [0] * type.rank
        for before, after in groups:
            parts = _regrouped([at[n] for n in before], [old[n] for n in before], [new[n] for n in after])
            for axis, coordinate in zip(after, parts, strict=True):
                moved[axis] = coordinate
        return True, moved

    is_row_major = order_of(source.type) is AffineMap.identity(len(old))
    return _moved(b, source, type, new, move, AffineMap.identity(type.rank) if is_row_major else None)


def _border(b: Builder, op: tensor.Pad, inner: Sequence[Index]) -> Entries:
    """Each element of the padding, in the slab of the first axis along which it is outside the source."""

    def descend(visit: Visit, state: State, at: Sequence[Value] = (), is_outside: bool = False) -> State:
        axis = len(at)
        if axis == len(inner):
            return visit(at, inlined(b, op.region, at)[0], state) if is_outside else state
        low, end = op.mixed_low[axis], op.mixed_low[axis] + inner[axis]
        size = end + op.mixed_high[axis]
        parts = [(0, size, True)] if is_outside else [(0, low, True), (low, end, False), (end, size, True)]
        for start, stop, leaves in parts:
            if leaves or axis + 1 < len(inner):
                state = repeat(b, start, stop, state, lambda i, s, leaves=leaves: descend(visit, s, [*at, i], leaves))  # type: ignore[misc]
        return state

    return descend


@_on_sparse(tensor.Pad)
def _pad(op: tensor.Pad, b: Builder) -> Value:
    source, type, padding = op.source, op.result.type, op.padding_value
    inner = views.sizes(b, source)
    sizes = [sum(each) for each in zip(inner, op.mixed_low, op.mixed_high, strict=True)]

    def move(at: Sequence[Any]) -> tuple[bool, list[Any]]:
        return True, [each + low for each, low in zip(at, op.mixed_low, strict=True)]

    if padding and is_zero(padding):
        return _moved(b, source, type, sizes, move, _unblocked(order_of(source.type)))
    stored = changed(b, entries_of(b, source), lambda at, value: (*move(at), value))
    border = _border(b, op, inner)
    entries = without_zeros(b, lambda visit, state: border(visit, stored(visit, state)))
    return build(b, type, sizes, entries, None, may_repeat(source.type))


@_on_sparse(tensor.ExtractSlice)
def _extract_slice(op: tensor.ExtractSlice, b: Builder) -> Value:
    offsets, sizes, strides = ([known(each) for each in numbers] for numbers in op.window)
    for user in op.result.users:
        if isinstance(user, sparse_tensor.ToSliceOffset | sparse_tensor.ToSliceStride):
            numbers = offsets if isinstance(user, sparse_tensor.ToSliceOffset) else strides
            user.replace(as_value(b, views.without(numbers, op.dropped_dims)[user.dim]))

    def move(at: Sequence[Any]) -> tuple[Any, list[Any]]:
        moved, conditions = [], []
        for coordinate, offset, size, stride in zip(at, offsets, sizes, strides, strict=True):
            distance = as_value(b, coordinate - offset)
            moved.append(distance if stride == 1 else b(arith.DivSI, distance, as_value(b, stride)))
            conditions += [compare(moved[-1] * stride, "==", distance), is_below(b, moved[-1], size)]
        return all_of(*conditions), views.without(moved, op.dropped_dims)

    keeps_order = not op.dropped_dims and all(isinstance(stride, int) and stride > 0 for stride in strides)
    order = _unblocked(order_of(op.source.type)) if keeps_order else None
    return _moved(b, op.source, op.result.type, op.part_sizes, move, order)


@conversions(sparse_tensor.ToSliceOffset, sparse_tensor.ToSliceStride)
def _of_slice(op: Op, b: Builder) -> Value:
    slice = op.slice.type.encoding.slices[op.dim]
    number = slice.offset if isinstance(op, sparse_tensor.ToSliceOffset) else slice.stride
    if number is None:
        raise NotImplementedError("a dynamic offset or stride is known only where the slice is extracted")
    return as_value(b, number)


@_on_sparse(tensor.Extract)
def _extract(op: tensor.Extract, b: Builder) -> Value:
    type, stored = op.tensor.type, Stored(b, op.tensor)
    if type.encoding.dim_to_level.symbols:
        raise NotImplementedError("the map of its encoding has symbols")
    for coordinate, size in zip(op.indices, views.sizes(b, op.tensor), strict=True):
        cf.check(b, is_below(b, coordinate, size), "a coordinate is outside its sparse tensor")
    wanted = level_coordinates(type.encoding, op.indices)

    def find(depth: int, node: Node, state: State) -> State:
        if depth == len(wanted):
            return [total(b, state[0], stored.value(node)) if may_repeat(type) else stored.value(node)]
        level, coordinate = stored.levels[depth], wanted[depth]
        if not level.format.has_coordinates:
            return find(depth + 1, level.child(node, coordinate), state)
        span = level.children(node)
        start, stop = span[:2]
        if level.format.has_positions and "nonordered" not in level.format.properties:
            start, stop = level.first_from(span, coordinate), level.first_from(span, coordinate + 1)

        def look_at(position: Value, state: State) -> State:
            matches = compare(level.coordinate(span, position), "==", coordinate)
            return either(b, matches, lambda: find(depth + 1, Node(position, None, span.batch), state), lambda: state)

        return repeat(b, start, stop, state, look_at)

    return find(0, Node(), [zero(b, type.element)])[0]
