"""The built-in ops on tensors, as ops on buffers. Those with regions or successors are in one_shot.py."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

from mlirc.dialects import arith, bufferization, func, linalg, memref, tensor, views
from mlirc.dialects.arith.operators import as_value
from mlirc.dialects.memref import layouts
from mlirc.dialects.views.shapes import as_index
from mlirc.ir import Builder, Op, Value
from mlirc.ir.types import TensorType, byte_size, i64
from mlirc.passes.bufferize import flow
from mlirc.passes.bufferize.aliases import Tracer
from mlirc.passes.bufferize.buffers import Buffers, buffer_type
from mlirc.passes.bufferize.models import bufferizes


def _all_operands(op: Op) -> range:
    return range(len(op.operands))


def _second_operand(op: Op) -> Sequence[int]:
    return (1,)


@bufferizes(arith.Constant)
def _constant(op: arith.Constant, buffers: Buffers) -> Value:
    return buffers.constant(op, op.value)


@bufferizes(tensor.Empty)
def _empty(op: tensor.Empty, buffers: Buffers) -> Value:
    return buffers.alloc(op.result.type, op.dynamic_sizes)


@bufferizes("ub.poison")
def _poison(op: Op, buffers: Buffers) -> Value:
    type = op.result.type if op.result.type.is_ranked else TensorType((), op.result.type.element)
    buffer = buffers.alloc(type, views.dynamic_sizes(buffers.b, type, [0] * type.rank))
    return views.cast(buffers.b, buffer, buffer_type(op.result.type))


@bufferizes(tensor.FromElements)
def _from_elements(op: tensor.FromElements, buffers: Buffers) -> Value:
    buffer = buffers.alloc(op.result.type)
    for element, indices in zip(op.elements, product(*map(range, buffer.type.shape)), strict=True):
        buffers.b.op(memref.Store, element, buffer, indices)
    return buffer


@bufferizes(tensor.Dim, tensor.Rank, ignores=_all_operands)
def _measure(op: Op, buffers: Buffers) -> Value:
    return buffers.b(memref.Dim if isinstance(op, tensor.Dim) else memref.Rank, *op.operands)


@bufferizes(tensor.Extract)
def _extract(op: tensor.Extract, buffers: Buffers) -> Value:
    return buffers.b(memref.Load, op.tensor, op.indices)


@bufferizes(tensor.Insert, updates=_second_operand)
def _insert(op: tensor.Insert, buffers: Buffers) -> Value:
    buffers.b.op(memref.Store, op.scalar, op.dest, op.indices)
    return op.dest


@bufferizes(tensor.Cast, is_view=True)
def _cast(op: tensor.Cast, buffers: Buffers) -> Value:
    source, type = op.source, buffer_type(op.dest.type)
    if source.type.is_ranked and type.is_ranked:
        return views.cast(buffers.b, source, source.type.replace(shape=type.shape))
    return views.cast(buffers.b, buffers.contiguous(source), type)


def _subview(b: Builder, op: views.Slice) -> Value:
    return memref.subview(b, op.whole, *op.window, op.dropped_dims)


@bufferizes(tensor.ExtractSlice, is_view=True)
def _extract_slice(op: tensor.ExtractSlice, buffers: Buffers) -> Value:
    return _subview(buffers.b, op)


@bufferizes(tensor.InsertSliceLike)
def _insert_slice(op: tensor.InsertSliceLike, buffers: Buffers) -> Sequence[Value]:
    buffers.b.op(memref.Copy, op.source, _subview(buffers.b, op))
    return [op.dest] * len(op.results)


@bufferizes(tensor.ExpandShape, is_view=True)
def _expand_shape(op: tensor.ExpandShape, buffers: Buffers) -> Value:
    type = layouts.expanded_type(op.src.type, op.reassociation, op.result.type.shape)
    return buffers.b(memref.ExpandShape, op.src, op.output_shape, type=type, attributes=op.attributes)


@bufferizes(tensor.CollapseShape, is_view=True)
def _collapse_shape(op: tensor.CollapseShape, buffers: Buffers) -> Value:
    fits = layouts.collapsed_type(op.src.type, op.reassociation, surely=True)
    return memref.collapse_shape(buffers.b, op.src if fits else buffers.copy(op.src), op.reassociation)


@bufferizes(tensor.Reshape, is_view=True)
def _reshape(op: tensor.Reshape, buffers: Buffers) -> Value:
    b, source, type = buffers.b, buffers.contiguous(op.source), buffer_type(op.result.type)
    if not buffers.copies_instead_of_viewing(op):
        return b(memref.Reshape, source, op.shape, type=type)
    from mlirc.dialects import krnl

    loaded = [b(memref.Load, op.shape, [axis]) for axis, size in enumerate(type.shape) if size is None]
    buffer = buffers.alloc(type, [as_index(b, size) for size in loaded])
    size = math.prod(views.sizes(b, source), start=byte_size(type.element))
    size_in_i64 = b(arith.IndexCast, size, type=i64) if isinstance(size, Value) else as_value(b, size, i64)
    b.op(krnl.Memcpy, buffer, source, size_in_i64)
    return buffer


def common_type(buffers: Sequence[Value]) -> Any:
    """The type that any of these buffers, which hold tensors of one type, can be cast to."""
    first = buffers[0].type
    for type in (first, layouts.identity_layout(first)):
        if all(layouts.surely_has_layout(buffer.type, type) for buffer in buffers):
            return type
    return layouts.any_layout(first)


@bufferizes(arith.Select)
def _select(op: arith.Select, buffers: Buffers) -> Value:
    if op.condition.type.is_memory:
        raise NotImplementedError("it is elementwise; run convert-elementwise-to-linalg first")
    b, type = buffers.b, common_type(op.operands[1:])
    return b(arith.Select, op.condition, *(views.cast(b, each, type) for each in op.operands[1:]))


@bufferizes(func.Call, func.CallIndirect)
def _call(op: Op, buffers: Buffers) -> Op:
    signature = op.callee.type if isinstance(op, func.CallIndirect) else op.lookup(op.callee).function_type  # type: ignore[union-attr]
    arguments = zip(flow.passed_by(op), signature.inputs, strict=True)
    flow.set_passed(op, [value if value.type is type else buffers.converted(value, type) for value, type in arguments])
    call = flow.with_results(buffers.b, op, signature.results)
    buffers.made.update(new for new, old in zip(call.results, op.results, strict=True) if new.type is not old.type)
    return call


def on_buffers(op: Op, buffers: Buffers, updated: Sequence[Value] = ()) -> Sequence[Value]:
    """The rewrite for an op that takes memrefs too, and then has no results in place of the `updated` tensors."""
    new = flow.with_results(buffers.b, op, () if updated else op.result_types)
    return updated or new.results


bufferizes("vector.transfer_read", "vector.gather")(on_buffers)


@bufferizes("vector.transfer_write", updates=_second_operand)
@bufferizes("vector.scatter", updates=lambda op: (0,))
def _write_vector(op: Op, buffers: Buffers) -> Sequence[Value]:
    return on_buffers(op, buffers, [op.base])


@bufferizes("linalg.softmax", updates=_second_operand, ignores=_second_operand)
def _softmax(op: Op, buffers: Buffers) -> Sequence[Value]:
    return on_buffers(op, buffers, op.operands[1:])


def _outputs(op: linalg.Structured) -> range:
    return range(len(op.inputs), len(op.operands))


def _unread(op: linalg.Structured) -> list[int]:
    """An output keeps its elements unless the loops are sure to write them all."""
    inputs, maps = len(op.inputs), op.indexing_maps
    unused = [argument.index for argument in op.body.entry.arguments if not argument.is_used]
    return [number for number in unused if number < inputs or maps[number].is_permutation]


def _in_step(op: linalg.Structured, read: int, written: int) -> bool:
    maps = op.indexing_maps
    return bool(maps[read] is maps[written] and maps[written].is_permutation)


@bufferizes(linalg.Structured, updates=_outputs, ignores=_unread, in_step=_in_step)
def _structured(op: linalg.Structured, buffers: Buffers) -> Sequence[Value]:
    return on_buffers(op, buffers, op.outputs)


@bufferizes(bufferization.AllocTensor)
def _alloc_tensor(op: bufferization.AllocTensor, buffers: Buffers) -> Value:
    type = buffer_type(op.result.type).replace(memory_space=op.memory_space)
    return buffers.copy(op.copy, type) if op.copy else buffers.alloc(type, op.dynamic_sizes)


@bufferizes(bufferization.DeallocTensor, ignores=_all_operands)
def _dealloc_tensor(op: Op, buffers: Buffers) -> Sequence[Value]:
    """The buffer may be shared or constant, so freeing it is left to the deallocation pass."""
    return ()


@bufferizes(bufferization.MaterializeInDestination, ignores=_second_operand)
def _materialize(op: bufferization.MaterializeInDestination, buffers: Buffers) -> Sequence[Value]:
    if op.source is not op.dest:
        buffers.b.op(memref.Copy, op.source, op.dest)
    return [op.dest] * len(op.results)


@bufferizes(bufferization.ToTensor)
def _to_tensor(op: bufferization.ToTensor, buffers: Buffers) -> Value:
    buffer, type = op.buffer, buffer_type(op.result.type)
    if buffer.type.is_ranked and type.is_ranked and op.restrict and buffer.type.strided:
        buffer = views.cast(buffers.b, buffer, buffer.type.replace(shape=type.shape))
        buffers.adopted.add(buffer)
        return buffer
    return views.cast(buffers.b, buffers.copy(buffer), type.replace(memory_space=buffer.type.memory_space))


@bufferizes(bufferization.ToBuffer, updates=lambda op: () if op.read_only else (0,))
def _to_buffer(op: bufferization.ToBuffer, buffers: Buffers) -> Value:
    if op.tensor in buffers.adopted or Tracer().stays(op.buffer):
        return buffers.converted(op.tensor, op.buffer.type)
    apart = Buffers(op)
    copy = apart.copy(op.tensor, op.buffer.type)
    buffers.given += apart.made
    return copy
