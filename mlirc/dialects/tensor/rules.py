"""Canonical forms of tensor ops."""

from __future__ import annotations

import math
from typing import Any

from mlirc.dialects import arith, tensor, views
from mlirc.dialects.arith.operators import Index, known, row_major
from mlirc.dialects.views.rules import (
    bypass_cast,
    is_whole,
    more_static,
    says_all_of,
    shared,
    simplify_cast,
    static_window,
    uncast,
)
from mlirc.dialects.views.shapes import as_index
from mlirc.ir import Attribute, Builder, Op, Value
from mlirc.ir.attributes import FloatAttr, IntegerAttr
from mlirc.ir.elements import DenseAttr, ResourceAttr
from mlirc.ir.types import TensorType, byte_size, index, sizes_agree
from mlirc.rewrite import Rules

canonical = shared + Rules()
canonical.on(tensor.Cast)(simplify_cast)
canonical.on(tensor.Cast)(lambda op, b: bypass_cast(op, tensor.Extract, tensor.Rank))


def _is_encoded(op: Op) -> bool:
    """An encoding belongs to one shape and has no constants, so no other type can be derived from it."""
    return any(getattr(type, "encoding", None) for type in (*op.operand_types, *op.result_types))


@canonical.on(tensor.Rank)
def _rank(op: tensor.Rank, b: Builder) -> Value | None:
    return b.constant(op.tensor.type.rank, index) if op.tensor.type.is_ranked else None


@canonical.on(tensor.Empty, tensor.Splat, tensor.Generate)
def _static_sizes(op: tensor.Sized, b: Builder) -> Value | None:
    sizes = op.dynamic_sizes and more_static(op.mixed_sizes)
    if not sizes:
        return None
    shape, dynamic = views.split_as_given(sizes)
    others = [op.input] if isinstance(op, tensor.Splat) else []
    new = b(type(op), *others, dynamic, type=op.result.type.replace(shape=shape), regions=op.regions)
    return views.cast(b, new, op.result.type)


@canonical.on(tensor.Cast, tensor.ExtractSlice, tensor.ExpandShape, tensor.CollapseShape)
def _view_of_empty(op: Op, b: Builder) -> Value | None:
    source, type = op.operands[0], op.result.type
    if not isinstance(source.op, tensor.Empty) or (isinstance(op, tensor.Cast) and not says_all_of(type, source.type)):
        return None
    sizes = source.op.mixed_sizes
    if isinstance(op, views.Collapsing):
        sizes = [math.prod(sizes[axis] for axis in group) for group in op.reassociation]
    elif not isinstance(op, tensor.Cast):
        sizes = op.part_sizes if isinstance(op, views.Slice) else op.mixed_sizes
    return tensor.empty_of(b, type, sizes)


def _constant_of(b: Builder, scalars: list[Any], type: TensorType) -> Value | None:
    if not (type.is_static and scalars and all(isinstance(each, IntegerAttr | FloatAttr) for each in scalars)):
        return None
    return b.constant(DenseAttr.of_bits(type, [each.params[0] for each in scalars]), type)


@canonical.on(tensor.FromElements, tensor.Splat)
def _of_constants(op: Op, b: Builder) -> Value | None:
    return None if _is_encoded(op) else _constant_of(b, [each.constant for each in op.operands], op.result.type)


@canonical.on(tensor.ExpandShape, tensor.CollapseShape, tensor.Reshape, tensor.ExtractSlice)
def _reshaped_constant(op: Op, b: Builder) -> Value | None:
    elements, type = op.operands[0].constant, op.result.type
    if not (type.is_static and isinstance(elements, DenseAttr | ResourceAttr)) or _is_encoded(op):
        return None
    if isinstance(op, tensor.ExtractSlice) and not (isinstance(elements, DenseAttr) and elements.is_splat):
        return None
    return b.constant(elements.replace(type=type), type)


def _element(b: Builder, source: Value, indices: list[Index]) -> Value | None:
    """An element of a tensor, where the op that makes the tensor tells it."""
    op, elements, type = source.op, source.constant, source.type
    if isinstance(op, tensor.Splat):
        return op.input
    if op and op.name == "linalg.fill" and op.operand_types[0] is type.element:
        return op.operands[0]
    if isinstance(op, tensor.Insert):
        return op.scalar if list(map(known, op.indices)) == indices else None
    scalar: Attribute | None = elements.splat if isinstance(elements, DenseAttr) else None
    if (
        not scalar
        and type.is_static
        and all(isinstance(n, int) and 0 <= n < size for n, size in zip(indices, type.shape, strict=True))
    ):
        position = row_major(indices, type.shape)
        if isinstance(op, tensor.FromElements):
            return op.elements[position]
        if isinstance(elements, DenseAttr):
            size = byte_size(type.element)
            scalar = DenseAttr(type, elements.data[position * size : (position + 1) * size]).splat
    return b(arith.Constant, value=scalar) if scalar and not getattr(type.element, "signedness", "") else None


@canonical.on(tensor.Extract)
def _extract(op: tensor.Extract, b: Builder) -> Value | None:
    return _element(b, op.tensor, list(map(known, op.indices)))


@canonical.on(tensor.Reshape)
def _reshape(op: tensor.Reshape, b: Builder) -> Value | None:
    """Where its sizes are at hand it is a collapse and an expansion, which fuse and need no tensor for the shape."""
    source, type = op.source, op.result.type
    listed: Any = op.shape.op
    if _is_encoded(op):
        return None
    if not (source.type.is_ranked and type.is_ranked and (type.is_static or isinstance(listed, tensor.FromElements))):
        return None
    if type.is_static and source.type.shape == type.shape:
        return views.cast(b, source, type)
    if not (source.type.rank and type.rank) and set(source.type.shape + type.shape) - {1}:
        return None
    sizes = [as_index(b, listed.elements[n]) if size is None else size for n, size in enumerate(type.shape)]
    flat = tensor.collapse_shape(b, source, [range(source.type.rank)] if source.type.rank and type.rank else [])
    return views.cast(b, tensor.expand_shape(b, flat, [range(type.rank)] * flat.type.rank, sizes), type)


@canonical.on(tensor.CollapseShape)
def _collapse_cast(op: tensor.CollapseShape, b: Builder) -> Value | None:
    source = None if _is_encoded(op) else uncast(op.src)
    return source and views.cast(b, tensor.collapse_shape(b, source, op.reassociation), op.result.type)


@canonical.on(tensor.ExpandShape)
def _static_expansion(op: tensor.ExpandShape, b: Builder) -> Value | None:
    if _is_encoded(op):
        return None
    type = op.result.type
    stated = [size if static is None else static for size, static in zip(op.mixed_sizes, type.shape, strict=True)]
    sizes, source = more_static(stated) or stated, uncast(op.src) or op.src
    shape = views.split_as_given(sizes)[0]
    if shape == type.shape or not sizes_agree(views.collapsed_shape(shape, op.reassociation), source.type.shape):
        return None
    return views.cast(b, tensor.expand_shape(b, source, op.reassociation, sizes), type)


def _same_window(first: Op | None, second: views.Slice) -> bool:
    return isinstance(first, views.Slice) and first.window == second.window and first.part.type is second.part.type


@canonical.on(tensor.ExtractSlice)
def _extract_slice(op: tensor.ExtractSlice, b: Builder) -> Value | None:
    before, source = op.source.op, uncast(op.source) or op.source
    if is_whole(op):
        return views.cast(b, op.source, op.result.type)
    if isinstance(before, tensor.InsertSlice) and _same_window(before, op):
        return before.source
    window = None if _is_encoded(op) else static_window(op, source)
    return views.cast(b, tensor.extract_slice(b, source, *window, op.dropped_dims), op.result.type) if window else None


@canonical.on(tensor.InsertSliceLike)
def _insert_slice(op: tensor.InsertSliceLike, b: Builder) -> Value | Op | None:
    before, dest = op.source.op, op.dest
    if isinstance(op, tensor.InsertSlice):
        if is_whole(op):
            return views.cast(b, op.source, dest.type)
        if 0 in op.static_sizes or (
            isinstance(before, tensor.ExtractSlice) and before.source is dest and _same_window(before, op)
        ):
            return dest
        dest = uncast(dest) or dest
    window = static_window(op, dest)
    if not window:
        return None
    fields = views.slice_fields(*window)
    with b.before(op if op.results else op.block.parent):
        source = views.cast(
            b, op.source, op.source.type.replace(shape=tuple(views.without(fields["static_sizes"], op.dropped_dims)))
        )
    new = b.op(type(op), source, dest, **fields)
    return views.cast(b, new.result, op.dest.type) if op.results else new


@canonical.on(tensor.Pad)
def _pad(op: tensor.Pad, b: Builder) -> Value | None:
    is_empty = all(known(each) == 0 for each in (*op.mixed_low, *op.mixed_high))
    if is_empty and not op.nofold and views.shapes_agree(op.source.type, op.result.type):
        return views.cast(b, op.source, op.result.type)
    return None


@canonical.on(tensor.Concat)
def _concat(op: tensor.Concat, b: Builder) -> Value | None:
    return views.cast(b, op.inputs[0], op.result.type) if len(op.inputs) == 1 else None
