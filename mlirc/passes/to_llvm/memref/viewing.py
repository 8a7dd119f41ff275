"""Views and casts, which make new descriptors, and the ops that read a descriptor."""

from __future__ import annotations

from functools import partial
from typing import Any

from mlirc.dialects import llvm, memref
from mlirc.ir import Builder, Op, Value
from mlirc.ir.registry import op_class
from mlirc.ir.types import i1, i8, i64
from mlirc.passes.to_llvm import addresses
from mlirc.passes.to_llvm.addresses import Index, add, advance, as_i64, known, multiply, row_major
from mlirc.passes.to_llvm.converter import can_branch
from mlirc.passes.to_llvm.descriptor import (
    OFFSET,
    SIZES,
    STRIDES,
    Layout,
    build_ranked,
    build_unranked,
    describe,
    descriptor,
    element_address,
    forget_rank,
    ranked_bytes,
)
from mlirc.passes.to_llvm.elementwise import resize
from mlirc.passes.to_llvm.view_layouts import STRIDED_VIEWS, Arithmetic, layout_of_view, with_statics
from mlirc.rewrite import Lowering

lowering = Lowering()


def _choose(b: Builder, value: Value, number: int, then: Index, otherwise: Index) -> Value:
    return b(llvm.Select, b(llvm.ICmp, value, number, predicate="eq"), as_i64(b, then), as_i64(b, otherwise))


def _arithmetic(b: Builder) -> Arithmetic:
    return Arithmetic(
        partial(known, b), partial(add, b), partial(multiply, b), lambda size, *ways: _choose(b, size, 1, *ways)
    )


def _view_of(b: Builder, op: Op, source: Any, layout: Layout) -> Value:
    type = op.results[0].type
    return build_ranked(b, type, source.allocated, source.aligned, *with_statics(type, layout))


@lowering(*STRIDED_VIEWS)
def _strided_view(op: Op, b: Builder) -> Value:
    source = descriptor(b, op.operands[0])
    return _view_of(b, op, source, layout_of_view(op, source.layout(), _arithmetic(b)))


@lowering(memref.ReinterpretCast)
def _reinterpret(op: memref.ReinterpretCast, b: Builder) -> Value:
    lists = (op.mixed_offsets, op.mixed_sizes, op.mixed_strides)
    (offset,), sizes, strides = ([known(b, each) for each in numbers] for numbers in lists)
    return _view_of(b, op, descriptor(b, op.source), Layout(offset, sizes, strides))


@lowering(memref.View)
def _view(op: memref.View, b: Builder) -> Value:
    source, sizes = descriptor(b, op.source), [known(b, size) for size in op.mixed_sizes]
    start = advance(b, source.aligned, i8, known(b, op.byte_shift))
    return build_ranked(b, op.result.type, source.allocated, start, 0, sizes, row_major(b, sizes))


@lowering(memref.Cast)
def _cast(op: memref.Cast, b: Builder) -> Value:
    source, type = descriptor(b, op.source), op.dest.type
    if not type.is_ranked:
        return forget_rank(b, type, source)
    if not source.type.is_ranked:
        return addresses.load(b, source.ranked, b.converter.type(type))
    struct: Value = source.struct
    return struct


@lowering(memref.MemorySpaceCast)
def _memory_space_cast(op: memref.MemorySpaceCast, b: Builder) -> Value:
    """An unranked descriptor stays as it is: on a CPU, an address has the same bits in every space."""
    source = descriptor(b, op.source)
    return _view_of(b, op, source, source.layout()) if source.type.is_ranked else source.struct


def _size_in(b: Builder, shape: Value, dimension: Index) -> Value:
    size = addresses.load(b, element_address(b, shape, [dimension]), b.converter.type(shape.type.element))
    return resize(b, size, i64, llvm.ZExt)


@lowering(memref.Reshape)
def _reshape(op: memref.Reshape, b: Builder) -> Value:
    source, type = descriptor(b, op.source), op.result.type
    if not type.is_ranked:
        return _reshape_to_any_rank(op, b, source)
    sizes = [_size_in(b, op.shape, axis) if size is None else size for axis, size in enumerate(type.shape)]
    return _view_of(b, op, source, Layout(0, sizes, row_major(b, sizes)))


def _reshape_to_any_rank(op: memref.Reshape, b: Builder, source: Any) -> Value:
    """Fills in the sizes and strides with a loop, from the innermost dimension out."""
    if not can_branch(op):
        raise NotImplementedError("it needs a loop of blocks; run convert-scf-to-cf first")
    block, rank = op.block, as_i64(b, descriptor(b, op.shape).size(0))
    memory = addresses.stack_slot(b, i8, ranked_bytes(b, lambda: rank), alignment=addresses.POINTER_BYTES)
    result = describe(b, op.result.type, build_unranked(b, op.result.type, rank, memory))
    for field, pointer in enumerate((source.allocated, source.aligned)):
        addresses.store(b, pointer, advance(b, memory, pointer.type, field))
    addresses.store(b, as_i64(b, 0), result.slot(OFFSET))
    done = block.split_before(op)
    test, body = (block.region.add_block(types, before=done) for types in ([i64, i64], []))
    with b.at_end(block):
        llvm.br(b, test, [rank, as_i64(b, 1)])
    left, stride = test.arguments
    with b.at_end(test):
        llvm.cond_br(b, b(llvm.ICmp, left, 0, predicate="sgt"), body, done)
    with b.at_end(body):
        dimension = b(llvm.Sub, left, 1)
        size = _size_in(b, op.shape, dimension)
        addresses.store(b, size, result.slot(SIZES, dimension))
        addresses.store(b, stride, result.slot(STRIDES, dimension))
        llvm.br(b, test, [dimension, b(llvm.Mul, stride, size)])
    struct: Value = result.struct
    return struct


@lowering(memref.Dim)
def _dim(op: memref.Dim, b: Builder) -> Value:
    source, dimension = descriptor(b, op.source), known(b, op.index)
    if not source.type.is_ranked:
        return addresses.load(b, source.slot(SIZES, dimension), i64)
    if isinstance(dimension, int):
        return as_i64(b, source.size(dimension)) if 0 <= dimension < source.type.rank else b(llvm.Poison, type=i64)
    size, *others = source.sizes
    for axis, other in enumerate(others, 1):
        size = _choose(b, dimension, axis, other, size)
    return as_i64(b, size)


@lowering(memref.Rank)
def _rank(op: memref.Rank, b: Builder) -> Value:
    type = op.memref.type
    return as_i64(b, type.rank if type.is_ranked else descriptor(b, op.memref).rank)


@lowering(memref.ExtractAlignedPointerAsIndex)
def _aligned_pointer(op: Op, b: Builder) -> Value:
    return b(llvm.PtrToInt, descriptor(b, op.source).aligned, type=i64)


@lowering(memref.ExtractStridedMetadata)
def _metadata(op: memref.ExtractStridedMetadata, b: Builder) -> list[Value]:
    source = descriptor(b, op.source)
    offset, sizes, strides = source.layout()
    return [_view_of(b, op, source, Layout(0, (), ())), *(as_i64(b, each) for each in (offset, *sizes, *strides))]


@lowering(memref.AssumeAlignment)
def _assume_alignment(op: memref.AssumeAlignment, b: Builder) -> Value:
    source = descriptor(b, op.memref)
    true, bundle = b.constant(1, i1, "llvm"), [source.address(), as_i64(b, op.alignment)]
    b.op(op_class("llvm.intr.assume"), true, bundle, op_bundle_sizes=[2], op_bundle_tags=["align"])
    struct: Value = source.struct
    return struct


@lowering(memref.DistinctObjects)
def _distinct_objects(op: memref.DistinctObjects, b: Builder) -> Any:
    return op.operands
