"""Ops that make vectors and move their elements about."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from mlirc.dialects.arith.operators import Index
from mlirc.dialects.vector.common import (
    FixedVector,
    FlatVector,
    RankedVector,
    check_same_element,
    check_type,
    dims_of,
    vector_of,
    vector_or_scalar,
)
from mlirc.dialects.views import StaticIndices, mixed, split
from mlirc.ir import Attr, Builder, Derived, Op, Operand, Operands, Result, Results, Type, Value
from mlirc.ir.constraints import AnyVector
from mlirc.ir.kinds import I64, ArrayOf, I64Array
from mlirc.ir.traits import PURE
from mlirc.ir.types import VectorType, bit_width, index

POISON = -1
"""A position that selects no element."""
_CAST_SYNTAX = "$source attr-dict `:` type($source) `to` type($result)"
_POSITION_SYNTAX = "custom<DynamicIndexList>($dynamic_position, $static_position)"


class Step(Op, name="vector.step", traits=PURE):
    """0, 1, 2 and so on."""

    result = Result(FlatVector.of(index))
    syntax = "attr-dict `:` type($result)"


class VectorScale(Op, name="vector.vscale", traits=PURE):
    """The factor by which the target lengthens scalable dimensions."""

    res = Result(index)
    syntax = "attr-dict"
    result_names = "vscale"


class Broadcast(Op, name="vector.broadcast", traits=PURE):
    source = Operand()
    vector = Result(AnyVector)
    syntax = "$source attr-dict `:` type($source) `to` type($vector)"

    def verify_signature(self) -> None:
        source, result = self.source.type, self.vector.type
        check_same_element(self, source, result)
        if not (source is result.element or isinstance(source, VectorType)):
            raise self.error("source type is not a vector")
        pairs = zip(reversed(dims_of(source)), reversed(dims_of(result)), strict=False)
        if len(dims_of(source)) > result.rank or any(old not in (new, (1, False)) for old, new in pairs):
            raise self.error(f"cannot stretch '{source}' to '{result}'")


def _element_types(vector: Any) -> tuple[Type, ...]:
    if vector.size > 1 << 24:
        raise ValueError(f"cannot list the {vector.size} elements of '{vector}'")
    return (vector.element,) * int(vector.size)


class FromElements(Op, name="vector.from_elements", traits=PURE):
    elements = Operands(like=Derived(_element_types, "dest"))
    dest = Result(FixedVector)
    syntax = "$elements attr-dict `:` type($dest)"


class ToElements(Op, name="vector.to_elements", traits=PURE):
    source = Operand(AnyVector)
    elements = Results(like=Derived(_element_types, "source"))
    syntax = "$source attr-dict `:` type($source)"


def _part_type(whole: VectorType, depth: int) -> Type:
    return vector_or_scalar(dims_of(whole)[depth:], whole.element)


class _Positioned(Op, traits=PURE):
    """Addresses an element, or a vector of the trailing dimensions."""

    @property
    def position(self) -> list[Index]:
        return mixed(self.static_position, self.dynamic_position)

    @property
    def part_type(self) -> Type:
        return _part_type(self.whole.type, len(self.static_position))

    def verify_signature(self) -> None:
        whole, static = self.whole.type, self.static_position
        if static.count(None) != len(self.dynamic_position):
            raise self.error("expected an operand for each dynamic position")
        if len(static) > whole.rank:
            raise self.error("expected a position of rank no greater than the vector's")
        for n, (each, size) in enumerate(zip(static, whole.shape, strict=False), 1):
            if each is not None and not POISON <= each < size:
                raise self.error(f"expected position #{n} to be below {size} and not negative, or poison (-1)")


class Extract(_Positioned, name="vector.extract"):
    source = Operand(AnyVector)
    dynamic_position = Operands(index)
    static_position = Attr(StaticIndices)
    result = Result()
    syntax = f"$source `` {_POSITION_SYNTAX} attr-dict `:` type($result) `from` type($source)"

    @property
    def whole(self) -> Value:
        return self.source

    def verify_signature(self) -> None:
        super().verify_signature()
        element = self.source.type.element
        if {self.result.type, self.part_type} != {element, VectorType((1,), element)}:  # either stands for the other
            check_type(self, "result", self.result.type, self.part_type)


class Insert(_Positioned, name="vector.insert"):
    value_to_store = Operand()
    dest = Operand(AnyVector)
    dynamic_position = Operands(index)
    static_position = Attr(StaticIndices)
    result = Result(like="dest")
    syntax = f"$value_to_store `,` $dest {_POSITION_SYNTAX} attr-dict `:` type($value_to_store) `into` type($dest)"

    @property
    def whole(self) -> Value:
        return self.dest

    def verify_signature(self) -> None:
        super().verify_signature()
        check_type(self, "value", self.value_to_store.type, self.part_type)


def extract(b: Builder, source: Value, position: Iterable[Index]) -> Value:
    static, dynamic = split(position)
    type = _part_type(source.type, len(static))
    return source if type is source.type else b(Extract, source, dynamic, static_position=static, type=type)


def insert(b: Builder, value: Value, dest: Value, position: Iterable[Index]) -> Value:
    static, dynamic = split(position)
    return value if value.type is dest.type else b(Insert, value, dest, dynamic, static_position=static)


def regular_extract(op: Extract, b: Builder) -> Value | None:
    """Where the op gives a scalar for a vector of one lane, or the reverse, the same by two ops."""
    if op.result.type is op.part_type:
        return None
    part = extract(b, op.source, op.position)
    return extract(b, part, [0]) if isinstance(part.type, VectorType) else b(Broadcast, part, type=op.result.type)


_Scalable = FlatVector.where("scalable 1-D vector", lambda t: t.scalable)


def _check_chunk(op: Op, whole: VectorType, part: VectorType) -> None:
    check_same_element(op, whole, part)
    if op.pos % part.size:
        raise op.error(f"expected the position to be a multiple of {part.size}")


class ScalableExtract(Op, name="vector.scalable.extract", traits=PURE):
    source = Operand(_Scalable)
    pos = Attr(I64)
    result = Result(FlatVector)
    syntax = "$source `[` $pos `]` attr-dict `:` type($result) `from` type($source)"

    def verify_signature(self) -> None:
        _check_chunk(self, self.source.type, self.result.type)


class ScalableInsert(Op, name="vector.scalable.insert", traits=PURE):
    value_to_store = Operand(FlatVector)
    dest = Operand(_Scalable)
    pos = Attr(I64)
    result = Result(like="dest")
    syntax = "$value_to_store `,` $dest `[` $pos `]` attr-dict `:` type($value_to_store) `into` type($dest)"

    def verify_signature(self) -> None:
        _check_chunk(self, self.dest.type, self.value_to_store.type)


def _check_slice(op: Op, whole: VectorType, part: VectorType) -> None:
    """`part` lies at the op's offsets in the trailing dimensions of `whole`."""
    if set(op.strides) - {1}:
        raise op.error("expected all strides to be 1")
    padded = [(1, False)] * (whole.rank - part.rank) + dims_of(part)
    for n, (offset, inner, outer) in enumerate(zip(op.offsets, padded, dims_of(whole), strict=False)):
        if offset < 0 or offset + inner[0] > outer[0]:
            raise op.error(f"has a slice that leaves the vector in dimension {n}")
        if n >= whole.rank - part.rank and (inner[1] or outer[1]) and inner != outer:
            raise op.error(f"can take scalable dimension {n} only as a whole")


def _slice_type(source: Any, sizes: tuple[int, ...]) -> Type:
    if len(sizes) > source.rank:
        raise ValueError("expected no more sizes than the vector has dimensions")
    return source.replace(shape=sizes + source.shape[len(sizes) :])


class ExtractStridedSlice(Op, name="vector.extract_strided_slice", traits=PURE):
    source = Operand(RankedVector)
    offsets = Attr(ArrayOf(I64))
    sizes = Attr(ArrayOf(I64))
    strides = Attr(ArrayOf(I64))
    result = Result(like=Derived(_slice_type, "source", "sizes"))
    syntax = _CAST_SYNTAX

    def verify_signature(self) -> None:
        if not len(self.offsets) == len(self.sizes) == len(self.strides):
            raise self.error("expected as many offsets as sizes and strides")
        _check_slice(self, self.source.type, self.result.type)


class InsertStridedSlice(Op, name="vector.insert_strided_slice", traits=PURE):
    value_to_store = Operand(RankedVector)
    dest = Operand(RankedVector)
    offsets = Attr(ArrayOf(I64))
    strides = Attr(ArrayOf(I64))
    result = Result(like="dest")
    syntax = "$value_to_store `,` $dest attr-dict `:` type($value_to_store) `into` type($dest)"

    def verify_signature(self) -> None:
        part, whole = self.operand_types
        check_same_element(self, part, whole)
        if not len(self.strides) == part.rank <= whole.rank == len(self.offsets):
            raise self.error("expected a stride for each dimension of the source, and an offset for each of the result")
        _check_slice(self, whole, part)


def _shuffled_type(v1: Any, mask: tuple[int, ...]) -> Type:
    if not mask:
        raise ValueError("invalid mask length")
    return v1.replace(shape=(len(mask), *v1.shape[1:]))


class Shuffle(Op, name="vector.shuffle", traits=PURE):
    """Pick along the leading dimension, where `v2` is numbered after `v1`."""

    v1 = Operand(FixedVector)
    v2 = Operand(FixedVector)
    mask = Attr(I64Array)
    vector = Result(like=Derived(_shuffled_type, "v1", "mask"))
    syntax = "$v1 `,` $v2 $mask attr-dict `:` type($v1) `,` type($v2)"

    def verify_signature(self) -> None:
        v1, v2 = self.operand_types
        check_same_element(self, v1, v2)
        if v1.rank != v2.rank or v1.shape[1:] != v2.shape[1:]:
            raise self.error("expected operands that differ only in their leading dimension")
        count = v1.shape[0] + v2.shape[0] if v1.rank else 2
        if not all(POISON <= each < count for each in self.mask):
            raise self.error("has a mask index out of range")


def _doubled(type: Any) -> Type:
    *rows, lanes = type.shape or (1,)
    return type.replace(shape=(*rows, lanes * 2))


def _halved(type: Any) -> Type:
    *rows, lanes = type.shape
    if lanes % 2:
        raise ValueError("expected an even trailing dimension")
    return type.replace(shape=(*rows, lanes // 2))


class Interleave(Op, name="vector.interleave", traits=PURE):
    lhs = Operand(AnyVector)
    rhs = Operand(like="lhs")
    result = Result(like=Derived(_doubled, "lhs"))
    syntax = "$lhs `,` $rhs attr-dict `:` type($lhs) `->` type($result)"


class Deinterleave(Op, name="vector.deinterleave", traits=PURE):
    """The even lanes, and the odd ones."""

    source = Operand(RankedVector)
    res1 = Result(like=Derived(_halved, "source"))
    res2 = Result(like="res1")
    syntax = "$source attr-dict `:` type($source) `->` type($res1)"
    result_names = ("res1", "res2")


def _transposed_type(vector: VectorType, permutation: tuple[int, ...]) -> Type:
    if sorted(permutation) != list(range(vector.rank)):
        raise ValueError(f"expected a permutation of {vector.rank} dimensions")
    dims = dims_of(vector)
    return vector_of([dims[n] for n in permutation], vector.element)


class Transpose(Op, name="vector.transpose", traits=PURE):
    vector = Operand(AnyVector)
    permutation = Attr(I64Array)
    result = Result(like=Derived(_transposed_type, "vector", "permutation"))
    syntax = "$vector `,` $permutation attr-dict `:` type($vector) `to` type($result)"


class _Cast(Op, traits=PURE):
    source = Operand(AnyVector)
    result = Result(AnyVector)
    syntax = _CAST_SYNTAX


class ShapeCast(_Cast, name="vector.shape_cast"):
    def verify_signature(self) -> None:
        source, result = self.source.type, self.result.type
        check_same_element(self, source, result)
        if source.size != result.size or sum(source.scalable) != sum(result.scalable):
            raise self.error(f"has different numbers of elements in '{source}' and '{result}'")


class BitCast(_Cast, name="vector.bitcast"):
    """Read the bits of each innermost row as other elements."""

    def verify_signature(self) -> None:
        source, result = self.source.type, self.result.type
        if source.rank != result.rank or source.shape[:-1] != result.shape[:-1]:
            raise self.error("may change only the trailing dimension")
        if source.size * bit_width(source.element) != result.size * bit_width(result.element):
            raise self.error("requires rows of equal bit width")
