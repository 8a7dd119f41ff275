"""Tensor ops that compute elements, as linalg ops and slices, which are fused and scheduled."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

from mlirc.dialects import arith, builtin, linalg, scf, tensor, views
from mlirc.dialects.views.shapes import as_index
from mlirc.ir import Builder, Op, Region, Type, Value
from mlirc.ir.elements import DenseAttr, SparseAttr
from mlirc.ir.types import FloatType, IntegerType, TensorType, index, signless
from mlirc.rewrite import Lowering

MOST_SPELLED_ELEMENTS = 1 << 20

decompositions = Lowering()


def _tabulate(b: Builder, output: Value, element: Callable[[list[Value]], Value]) -> Value:
    return linalg.elementwise(
        b, [], output, lambda: element([b(linalg.Index, dim=n) for n in range(output.type.rank)])
    ).result


def _inlined(b: Builder, region: Region, indices: Sequence[Value]) -> Value:
    """Moves the region's ops to the end of the builder's block, and gives what it yielded."""
    region.entry.inline_at_end(b.block, indices)
    end = b.block.terminator
    value: Value = end.operands[0]
    end.erase()
    return value


@decompositions(tensor.Generate)
def _generate(op: tensor.Generate, b: Builder) -> Value:
    return _tabulate(
        b, tensor.empty_of(b, op.result.type, op.mixed_sizes), lambda indices: _inlined(b, op.body, indices)
    )


@decompositions(tensor.Splat)
def _splat(op: tensor.Splat, b: Builder) -> Value:
    return linalg.fill(b, op.input, tensor.empty_of(b, op.result.type, op.mixed_sizes))


@decompositions(arith.Constant)
def _large_constant(op: arith.Constant, b: Builder) -> Any:
    """One that is mostly the same value is made at run time, if at all, and takes no room in the code."""
    elements, type = op.value, op.result.type
    if not isinstance(type, TensorType) or type.encoding or type.size <= MOST_SPELLED_ELEMENTS:
        return op
    if getattr(type.element, "signedness", None) or not op.is_used:
        return op
    if elements.number is not None:
        return linalg.fill(b, b.constant(elements.splat, type.element), tensor.empty_of(b, type, type.shape))
    if not (isinstance(elements, SparseAttr) and isinstance(type.element, IntegerType | FloatType)):
        return op
    count = elements.values.type.size
    zeros = linalg.fill(b, b.constant(0, type.element), tensor.empty_of(b, type, type.shape))
    indices = b.constant(DenseAttr.of(table := TensorType((count, type.rank), index), elements.indices.values()), table)
    values = b.constant(elements.values, elements.values.type)

    def insert(entry: Value, whole: Value) -> list[Value]:
        at = [b(tensor.Extract, indices, [entry, axis]) for axis in range(type.rank)]
        return [b(tensor.Insert, b(tensor.Extract, values, [entry]), whole, at)]

    return scf.loop(b, 0, count, 1, [zeros], insert)


@decompositions(tensor.Pad)
def _pad(op: tensor.Pad, b: Builder) -> Value:
    sizes, value = views.sizes(b, op.source), op.padding_value
    whole = tensor.empty_of(
        b, op.result.type, [n + low + high for n, low, high in zip(sizes, op.mixed_low, op.mixed_high, strict=True)]
    )
    if value is None:
        whole = _tabulate(b, whole, lambda indices: _inlined(b, op.region, indices))
    else:
        whole = linalg.fill(b, b.clone(value.op).result if value.op and op.contains(value) else value, whole)
    return tensor.insert_slice(b, op.source, whole, op.mixed_low, sizes)


@decompositions(tensor.Concat)
def _concat(op: tensor.Concat, b: Builder) -> Value:
    axis, shapes = op.dim, [views.sizes(b, each) for each in op.inputs]
    *starts, total = [0, *accumulate(shape[axis] for shape in shapes)]
    whole = tensor.empty_of(b, op.result.type, [*shapes[0][:axis], total, *shapes[0][axis + 1 :]])
    for part, shape, start in zip(op.inputs, shapes, starts, strict=True):
        whole = tensor.insert_slice(b, part, whole, [start if n == axis else 0 for n in range(len(shape))], shape)
    return whole


@decompositions(tensor.Bitcast)
def _bitcast(op: tensor.Bitcast, b: Builder) -> Value:
    source, type = op.source, op.dest.type
    if not (source.type.is_ranked or type.is_ranked):
        raise NotImplementedError("its rank is not known")
    if not source.type.is_ranked:
        source = views.cast(b, source, type.replace(element=source.type.element))

    def with_sign_of(wanted: Type, value: Value) -> Value:
        return value if value.type is wanted else b(builtin.UnrealizedConversionCast, [value], type=wanted)

    def reinterpret(element: Value) -> Value:
        bits = b(arith.Bitcast, with_sign_of(signless(element.type), element), type=signless(type.element))
        return with_sign_of(type.element, bits)

    output = tensor.empty(b, views.sizes(b, source), type.element)
    return views.cast(b, linalg.elementwise(b, [source], output, reinterpret).result, type)


def _addressed(b: Builder, op: Op, axes: Sequence[int], rank: int, position: Sequence[Value]) -> list[Value]:
    """The element of the whole tensor, of that rank, for an element of the slices of a gather or scatter."""
    batch = op.indices.type.rank - 1
    outer, inner = position[:batch], position[batch:]
    within = iter(views.without(inner, axes) if len(inner) == rank else inner)

    def coordinate(axis: int) -> Value:
        return as_index(b, b(tensor.Extract, op.indices, [*outer, axes.index(axis)]))

    return [coordinate(axis) if axis in axes else next(within) for axis in range(rank)]


@decompositions(tensor.Gather)
def _gather(op: tensor.Gather, b: Builder) -> Value:
    axes, rank, batch = op.gather_dims, op.source.type.rank, views.sizes(b, op.indices)[:-1]
    inner = [1 if axis in axes else views.dim(b, op.source, axis) for axis in range(rank)]
    sizes = batch + (inner if op.result.type.rank == len(batch) + rank else views.without(inner, axes))
    output = tensor.empty_of(b, op.result.type, sizes)
    return _tabulate(b, output, lambda at: b(tensor.Extract, op.source, _addressed(b, op, axes, rank, at)))


@decompositions(tensor.Scatter)
def _scatter(op: tensor.Scatter, b: Builder) -> Value:
    sizes = views.sizes(b, op.source)

    def visit(at: list[Value], dest: Value) -> Value:
        if len(at) < len(sizes):
            return scf.loop(b, 0, sizes[len(at)], 1, [dest], lambda i, carried: [visit([*at, i], carried)])[0]
        place = _addressed(b, op, op.scatter_dims, dest.type.rank, at)
        return b(tensor.Insert, b(tensor.Extract, op.source, at), dest, place)

    return views.cast(b, visit([], op.dest), op.result.type)


def tensor_decompose(root: Op) -> None:
    """Turn tensor.pad, concat, generate, splat, bitcast, gather and scatter into linalg ops, loops and slices."""
    decompositions.apply(root)
