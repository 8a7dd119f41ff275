"""Accesses of rows. LLVM packs the bits of a vector, so lanes are widened to the bytes that a scalar takes."""

from __future__ import annotations

from typing import Any

from mlirc.dialects import llvm, vector
from mlirc.ir import Builder, Op, Value
from mlirc.ir.attributes import DictionaryAttr, IntegerAttr
from mlirc.ir.types import IntegerType, VectorType, byte_size, element_of, with_element
from mlirc.passes.to_llvm import addresses
from mlirc.passes.to_llvm.descriptor import build_ranked, descriptor, element_address
from mlirc.rewrite import Lowering

lowering = Lowering()


def _stored_type(b: Builder, type: VectorType) -> Any:
    row = b.converter.type(type)
    width = 8 * byte_size(row.element)
    if width == row.element.width:
        return row
    if not isinstance(row.element, IntegerType):
        raise NotImplementedError(f"'{row.element}' is padded in memory, and packed in a vector")
    return with_element(row, IntegerType(width))


def _widened(b: Builder, value: Value) -> Value:
    row, stored = b.converter.value(value), _stored_type(b, value.type)
    return row if row.type is stored else b(llvm.ZExt, row, type=stored)


def _narrowed(b: Builder, op: Op, loaded: Value) -> Value:
    type = b.converter.type(op.result.type)
    return loaded if loaded.type is type else b(llvm.Trunc, loaded, type=type)


def _alignment(op: Op) -> int:
    return int(op.alignment or min(byte_size(op.base.type.element), 16))


def _masked_address(op: Op, b: Builder) -> Value:
    """A pointer to the first lane, or a vector of them for a gather or scatter."""
    if not isinstance(op, vector.Gather | vector.Scatter):
        return element_address(b, op.base, op.indices, inbounds=False)
    start, steps = element_address(b, op.base, op.offsets, inbounds=False), b.converter.value(op.indices)
    element = b.converter.type(op.base.type.element)
    return llvm.gep(b, start, element, [steps], type=with_element(steps.type, start.type))


@lowering(vector.Load)
def load(op: vector.Load, b: Builder) -> Value:
    address, type = element_address(b, op.base, op.indices), _stored_type(b, op.result.type)
    return _narrowed(b, op, addresses.load(b, address, type, alignment=_alignment(op), nontemporal=op.nontemporal))


@lowering(vector.Store)
def store(op: vector.Store, b: Builder) -> None:
    address = element_address(b, op.base, op.indices)
    addresses.store(b, _widened(b, op.value_to_store), address, alignment=_alignment(op), nontemporal=op.nontemporal)


_INTRINSICS = {
    vector.MaskedLoad: "masked.load",
    vector.MaskedStore: "masked.store",
    vector.Gather: "masked.gather",
    vector.Scatter: "masked.scatter",
    vector.ExpandLoad: "masked.expandload",
    vector.CompressStore: "masked.compressstore",
}


@lowering(*_INTRINSICS)
def masked_access(op: Op, b: Builder) -> Any:
    if not op.base.type.is_memory:
        return NotImplemented
    cls = llvm.intrinsic(_INTRINSICS[type(op)])
    address, mask, value = _masked_address(op, b), b.converter.value(op.mask), _widened(b, op.operands[-1])
    operands = (address, mask, value) if op.results else (value, address, mask)
    fields: dict[str, Any] = {"alignment": _alignment(op)}
    if isinstance(op, vector.ExpandLoad | vector.CompressStore):
        aligned = {"llvm.align": IntegerAttr(_alignment(op))}
        fields = {"arg_attrs": [DictionaryAttr.of(aligned if each is address else {}) for each in operands]}
    if op.results:
        return _narrowed(b, op, b(cls, *operands, type=value.type, **fields))
    return b.op(cls, *operands, **fields)


@lowering(vector.TypeCast)
def type_cast(op: vector.TypeCast, b: Builder) -> Value:
    old, new = op.memref.type, op.result.type
    is_repacked = type(old.element) is not type(new.element) and getattr(element_of(new.element), "width", 0) % 8
    if is_repacked or old.size * byte_size(old.element) != new.size * byte_size(new.element):
        raise NotImplementedError(f"'{new.element}' is not laid out in memory as its elements are")
    source = descriptor(b, op.memref)
    return build_ranked(b, new, source.allocated, source.aligned, 0, new.shape, new.strided.strides)
