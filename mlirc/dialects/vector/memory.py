"""Loads and stores of whole vectors, which assume only the alignment of an element unless they state more."""

from __future__ import annotations

from typing import Any

from mlirc.dialects.memref.memory import Alignment
from mlirc.dialects.vector.common import MaskVector, RankedVector, check_same_element, check_type
from mlirc.dialects.views import check_indices
from mlirc.ir import Attr, Op, Operand, Operands, OptionalResult, Result, Type
from mlirc.ir.constraints import AnyInteger, AnyVector, Index, RankedMemRef, RankedTensor
from mlirc.ir.kinds import Bool
from mlirc.ir.traits import PURE, PURE_ON_TENSORS, READS_ONLY
from mlirc.ir.types import MemRefType, VectorType, element_of, index


def has_unit_stride(memref: MemRefType) -> bool:
    return not memref.rank or bool(memref.strided and memref.strided.strides[-1] == 1)


def _check_access(op: Op, vector: VectorType) -> None:
    memref = op.base.type
    check_indices(op, op.base, op.indices)
    if (vector.size > 1 or vector.scalable) and not has_unit_stride(memref):
        raise op.error("most minor memref dim must have unit stride")
    if isinstance(memref.element, VectorType):
        check_type(op, "vector", vector, memref.element)
        return
    check_same_element(op, memref, vector)
    if memref.rank < vector.rank:
        raise op.error("has a memref of lower rank than the vector")


class Load(Op, name="vector.load", traits=READS_ONLY):
    base = Operand(RankedMemRef)
    indices = Operands(index)
    nontemporal = Attr(Bool, default=False, optional=True)
    alignment = Attr(Alignment, optional=True)
    result = Result(AnyVector)
    syntax = "$base `[` $indices `]` attr-dict `:` type($base) `,` type($result)"

    def verify_signature(self) -> None:
        _check_access(self, self.result.type)


class Store(Op, name="vector.store"):
    value_to_store = Operand(AnyVector)
    base = Operand(RankedMemRef)
    indices = Operands(index)
    nontemporal = Attr(Bool, default=False, optional=True)
    alignment = Attr(Alignment, optional=True)
    syntax = "$value_to_store `,` $base `[` $indices `]` attr-dict `:` type($base) `,` type($value_to_store)"

    def verify_signature(self) -> None:
        _check_access(self, self.value_to_store.type)


class _Masked(Op):
    """Its last operand is the vector to store, or the one that fills the lanes that are not loaded."""

    base = Operand(RankedMemRef)
    indices = Operands(index)
    mask = Operand(MaskVector)
    alignment = Attr(Alignment, optional=True)

    def verify_signature(self) -> None:
        check_indices(self, self.base, self.indices)
        _check_lanes(self, self.mask.type)


def _check_lanes(op: Op, *companions: VectorType) -> None:
    vector = op.operand_types[-1]
    if op.base.type.element is not vector.element:
        raise op.error("requires one element type for the base and the vector")
    if any(each.shape != vector.shape for each in companions):
        raise op.error("requires one shape for all its vectors")


class _MaskedRead(_Masked, traits=READS_ONLY):
    pass_thru = Operand(RankedVector)
    result = Result(like="pass_thru")
    syntax = """$base `[` $indices `]` `,` $mask `,` $pass_thru attr-dict
        `:` type($base) `,` type($mask) `,` type($pass_thru) `into` type($result)"""


class _MaskedWrite(_Masked):
    value_to_store = Operand(RankedVector)
    syntax = """$base `[` $indices `]` `,` $mask `,` $value_to_store attr-dict
        `:` type($base) `,` type($mask) `,` type($value_to_store)"""


_FixedMask = MaskVector.where("fixed-length vector of i1 values", lambda t: not t.scalable)


class MaskedLoad(_MaskedRead, name="vector.maskedload"):
    pass


class MaskedStore(_MaskedWrite, name="vector.maskedstore"):
    pass


class ExpandLoad(_MaskedRead, name="vector.expandload"):
    """Fill the active lanes with consecutive elements."""

    mask = Operand(_FixedMask)


class CompressStore(_MaskedWrite, name="vector.compressstore"):
    """Write the active lanes to consecutive elements."""

    mask = Operand(_FixedMask)


class _Indirect(Op, traits=PURE_ON_TENSORS):
    """Each active lane is `indices` elements away from the one that `offsets` addresses."""

    base = Operand(RankedMemRef | RankedTensor)
    offsets = Operands(index)
    indices = Operand(RankedVector.of(AnyInteger | Index))
    mask = Operand(MaskVector)
    alignment = Attr(Alignment, optional=True)

    def verify_signature(self) -> None:
        check_indices(self, self.base, self.offsets)
        _check_lanes(self, self.indices.type, self.mask.type)


class Gather(_Indirect, name="vector.gather", traits=READS_ONLY):
    pass_thru = Operand(RankedVector)
    result = Result(like="pass_thru")
    syntax = """$base `[` $offsets `]` `[` $indices `]` `,` $mask `,` $pass_thru attr-dict
        `:` type($base) `,` type($indices) `,` type($mask) `,` type($pass_thru) `into` type($result)"""

    @property
    def mask_type(self) -> Any:
        return self.mask.type


class Scatter(_Indirect, name="vector.scatter"):
    value_to_store = Operand(RankedVector)
    result = OptionalResult(RankedTensor)
    syntax = """$base `[` $offsets `]` `[` $indices `]` `,` $mask `,` $value_to_store attr-dict
        `:` type($base) `,` type($indices) `,` type($mask) `,` type($value_to_store) (`->` type($result)^)?"""


def _flat_shape(memref: MemRefType) -> tuple[int, ...]:
    return memref.shape + getattr(memref.element, "shape", ())


def _scalar(memref: MemRefType) -> Type:
    return element_of(memref.element)


class TypeCast(Op, name="vector.type_cast", traits=PURE):
    """View the trailing dimensions of a memref as vectors."""

    memref = Operand(RankedMemRef.where("statically shaped memref", lambda t: t.is_static))
    result = Result(RankedMemRef)
    syntax = "$memref attr-dict `:` type($memref) `to` type($result)"

    def verify_signature(self) -> None:
        source, result = self.memref.type, self.result.type
        if source.strided is not source.replace(layout=None).strided or result.layout:
            raise self.error("expects memrefs with the identity layout")
        if source.memory_space is not result.memory_space or _scalar(source) is not _scalar(result):
            raise self.error("cannot change the memory space or the scalar type")
        if _flat_shape(source) != _flat_shape(result):
            raise self.error("expects the shapes of the memref and its vectors to make up the operand's")
