"""Heap memory, stack memory and globals."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

from mlirc.dialects import llvm, memref, views
from mlirc.ir import Attribute, Builder, Type, Value
from mlirc.ir.attributes import ArrayAttr, FloatAttr, IntegerAttr, unit
from mlirc.ir.elements import DenseAttr
from mlirc.ir.types import ComplexType, FloatType, VectorType, byte_size, i8, i64
from mlirc.passes.to_llvm import addresses
from mlirc.passes.to_llvm.addresses import Index, add, advance, as_i64, known, multiply, product, row_major, size_of
from mlirc.passes.to_llvm.converter import address_space
from mlirc.passes.to_llvm.descriptor import build_ranked, descriptor
from mlirc.rewrite import Lowering

MALLOC_ALIGNMENT = 16
TOO_MANY_BYTES = (1 << 63) - 1

scopes = Lowering()
"""To apply before control flow becomes blocks, as the body of a scope can have only one."""


@scopes(memref.AllocaScope)
def _scope(op: memref.AllocaScope, b: Builder) -> Any:
    block = op.body_region.entry
    end = block.terminator
    saved = b(llvm.intrinsic("stacksave"), type=b.converter.pointer_to(i8))
    block.inline_before(op)
    results = end.values
    end.erase()
    b.op(llvm.intrinsic("stackrestore"), saved)
    return results


lowering = Lowering() + scopes


def _checked_product(b: Builder, factors: Sequence[Index]) -> Index:
    """More than can be allocated, if the product overflows or a factor is negative."""
    total: Index = min(prod(each for each in factors if isinstance(each, int)), TOO_MANY_BYTES)
    if any(isinstance(each, int) and each < 0 for each in factors):
        return TOO_MANY_BYTES
    faults = []
    for factor in factors:
        if isinstance(factor, Value):
            pair = b(llvm.intrinsic("smul.with.overflow"), as_i64(b, total), factor)
            total, overflowed = (b(llvm.ExtractValue, pair, position=(each,)) for each in range(2))
            faults += [overflowed, b(llvm.ICmp, factor, 0, predicate="slt")]
    for fault in faults:
        total = b(llvm.Select, fault, as_i64(b, TOO_MANY_BYTES), total)
    return total


def _natural_alignment(element: Type) -> int:
    return byte_size(VectorType(element.shape[-1:], element.element)) if isinstance(element, VectorType) else 1


def _allocate(b: Builder, type: Any, extents: Sequence[Index], alignment: int | None) -> tuple[Value, Value]:
    """The pointer to free and the aligned one, for the product of `extents` elements."""
    converter = b.converter
    factors = [*extents, size_of(b, converter.type(type.element))]
    size = _checked_product(b, factors) if converter.recoverable else product(b, factors)
    alignment = max(alignment or 1, converter.min_alignment, _natural_alignment(type.element))
    if alignment <= MALLOC_ALIGNMENT:
        memory = addresses.malloc(b, size)
        return memory, memory
    padded = size + alignment if isinstance(size, int) else b(llvm.Add, size, alignment)
    memory = addresses.malloc(b, padded)
    gap = b(llvm.And, b(llvm.Sub, 0, b(llvm.PtrToInt, memory, type=i64)), alignment - 1)
    return memory, advance(b, memory, i8, gap)


def _stated_layout(b: Builder, op: memref.AllocLike) -> list[Index]:
    """The offset, then the strides."""
    type = op.memref.type
    statics = (type.strided.offset, *type.strided.strides)
    if (None in statics and type.layout is not type.strided) or any(each and each < 0 for each in statics):
        raise NotImplementedError("its layout must be static or `strided<...>`, with nothing negative")
    return [known(b, each) for each in views.mixed(statics, op.symbol_operands)]


@lowering(memref.Alloc, memref.Alloca)
def _alloc(op: memref.AllocLike, b: Builder) -> Value:
    type = op.memref.type
    b.converter.type(type)
    sizes = [known(b, size) for size in op.mixed_sizes]
    offset: Index = 0
    if type.layout is None:
        strides, extents = row_major(b, sizes), sizes
    else:
        offset, *strides = _stated_layout(b, op)
        span = add(b, offset, 1)
        for size, stride in zip(sizes, strides, strict=True):
            span = add(b, span, multiply(b, size, stride))
        extents = [span]
    if isinstance(op, memref.Alloc):
        allocated, aligned = _allocate(b, type, extents, op.alignment)
    else:
        element = b.converter.type(type.element)
        allocated = aligned = addresses.stack_slot(b, element, product(b, extents), alignment=op.alignment)
    return build_ranked(b, type, allocated, aligned, offset, sizes, strides)


@lowering(memref.Realloc)
def _realloc(op: memref.Realloc, b: Builder) -> Value:
    old, type = descriptor(b, op.source), op.result.type
    size = known(b, op.dynamic_result_size or type.shape[0])
    allocated, aligned = _allocate(b, type, [size], op.alignment)
    kept = b(llvm.intrinsic("umin"), as_i64(b, size), as_i64(b, old.size(0)))
    addresses.copy_bytes(b, aligned, old.aligned, multiply(b, kept, size_of(b, old.element)))
    addresses.free(b, old.allocated)
    return build_ranked(b, type, allocated, aligned, 0, [size], [1])


@lowering(memref.Dealloc)
def _dealloc(op: memref.Dealloc, b: Builder) -> None:
    addresses.free(b, descriptor(b, op.memref).allocated)


def _contents(b: Builder, type: Any) -> Type:
    contents: Type = b.converter.type(type.element)
    for size in reversed(type.shape):
        contents = llvm.ArrayType(size, contents)
    return contents


def _dense_strides(type: Any) -> tuple[int, ...]:
    strides: tuple[int, ...] = type.replace(layout=None).strided.strides
    if type.layout and (type.strided is None or type.strided.params != (strides, 0)):
        raise NotImplementedError("a global must have the identity layout")
    return strides


def _only_element(value: DenseAttr) -> Attribute:
    """As a number, or a list of the two parts of a complex one."""
    element = value.type.element
    if not isinstance(element, ComplexType):
        return value.splat or value
    number: Any = FloatAttr if isinstance(element.part, FloatType) else IntegerAttr
    return ArrayAttr(tuple(number(bits, element.part) for bits in value.stored_bits()))


@lowering(memref.Global)
def _global(op: memref.Global, b: Builder) -> None:
    type, value = op.memref_type, op.initial_value
    _dense_strides(type)
    is_public = op.sym_visibility in (None, "public")
    if value is None and not is_public:
        value = unit  # nothing else could define it
    if not type.rank and isinstance(value, DenseAttr):
        value = _only_element(value)
    variable = b.op(
        llvm.Global,
        sym_name=op.sym_name,
        global_type=_contents(b, type),
        linkage="external" if is_public else "private",
        constant=op.constant,
        value=None if value is unit else value,
        alignment=max(op.alignment or 0, b.converter.min_alignment if value else 0) or None,
        addr_space=address_space(type),
    )
    if value is unit:
        with b.at_end(variable.initializer.add_block()):
            b.op(llvm.Return, b(llvm.Zero, type=variable.global_type))


@lowering(memref.GetGlobal)
def _get_global(op: memref.GetGlobal, b: Builder) -> Value:
    """The allocated pointer is null, so that a caller who frees it does no harm."""
    converter, type = b.converter, op.result.type
    space = address_space(type)
    address = b(llvm.AddressOf, global_name=op.symbol, type=converter.pointer_to(_contents(b, type), space))
    null = b(llvm.Zero, type=converter.pointer_to(converter.type(type.element), space))
    return build_ranked(b, type, null, address, 0, type.shape, _dense_strides(type))
