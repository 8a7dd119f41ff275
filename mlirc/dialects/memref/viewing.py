"""Other views of the same memory, and what a view's descriptor holds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from mlirc.dialects import views
from mlirc.dialects.arith.operators import Index
from mlirc.dialects.memref import layouts
from mlirc.dialects.memref.memory import FlatMemRef, check_identity_layouts
from mlirc.dialects.views.shapes import CAST_SYNTAX, ReshapeLike, check_dynamic_sizes, check_same_element
from mlirc.dialects.views.slices import SLICE_SYNTAX, dropped_positions
from mlirc.ir import Attr, Builder, Derived, Op, Operand, Operands, Result, Results, Value
from mlirc.ir.affine import AffineMap, dim
from mlirc.ir.constraints import AnyMemRef, IntegerOrIndex, RankedMemRef
from mlirc.ir.kinds import Map, Number
from mlirc.ir.traits import PURE, READS_ONLY
from mlirc.ir.types import MemRefType, i8, i32, index, sizes_agree
from mlirc.syntax.formats import Directive

if TYPE_CHECKING:
    from mlirc.syntax.parser import Parser

StridedMemRef = RankedMemRef.where("strided memref", lambda type: type.strided)


class ViewLike(Op):
    """Its first result is a view of the memory of its first operand."""

    def check_memory_space(self) -> None:
        if self.operands[0].type.memory_space is not self.results[0].type.memory_space:
            raise self.error("different memory spaces specified for the source and the result")


class Dim(views.DimLike, name="memref.dim"):
    source = Operand(AnyMemRef)


class Rank(Op, name="memref.rank", traits=PURE):
    memref = Operand(AnyMemRef)
    result = Result(index)
    syntax = "$memref attr-dict `:` type($memref)"


class Cast(ViewLike, name="memref.cast", traits=PURE):
    """Changes how much of the rank, sizes, strides and offset is static."""

    source = Operand(AnyMemRef)
    dest = Result(AnyMemRef)
    syntax = CAST_SYNTAX
    result_names = "cast"

    def verify_signature(self) -> None:
        if not layouts.can_cast(self.source.type, self.dest.type):
            raise self.error(f"'{self.source.type}' and '{self.dest.type}' are cast incompatible")


class MemorySpaceCast(ViewLike, name="memref.memory_space_cast", traits=PURE):
    source = Operand(AnyMemRef)
    dest = Result(AnyMemRef)
    syntax = CAST_SYNTAX
    result_names = "memspacecast"

    def verify_signature(self) -> None:
        if self.source.type.replace(memory_space=self.dest.type.memory_space) is not self.dest.type:
            raise self.error(f"'{self.source.type}' and '{self.dest.type}' are cast incompatible")


class AssumeAlignment(ViewLike, name="memref.assume_alignment", traits=PURE):
    memref = Operand(RankedMemRef)
    alignment = Attr(Number(i32, "a positive power of two", lambda bytes: bytes > 0 and bytes.bit_count() == 1))
    result = Result(like="memref")
    syntax = "$memref `,` $alignment attr-dict `:` type($memref)"
    result_names = "assume_align"


class DistinctObjects(Op, name="memref.distinct_objects", traits=PURE):
    """Gives its operands back, with the promise that they do not overlap."""

    operands = Operands(RankedMemRef)
    results = Results(like="operands")
    syntax = "$operands attr-dict `:` type($operands)"

    def verify_signature(self) -> None:
        if not self.operands:
            raise self.error("expected at least one operand")


class _StridedSource(ViewLike, traits=PURE):
    source = Operand(StridedMemRef)
    result = Result(StridedMemRef)


class SubView(views.Slice, _StridedSource, name="memref.subview"):
    syntax = f"$source {SLICE_SYNTAX} `:` type($source) `to` type($result)"
    result_names = "subview"

    @property
    def whole(self) -> Value:
        return self.source

    @property
    def part(self) -> Value:
        return self.result

    def _compare_layouts(self) -> tuple[int, ...] | None:
        full = layouts.sliced_type(self.source.type, self.static_offsets, self.static_sizes, self.static_strides)
        types: tuple[Any, ...] = (full, self.result.type)
        if len({type.strided.offset for type in types}) > 1:
            return None
        wide, narrow = (list(zip(type.shape, type.strided.strides, strict=True)) for type in types)
        return dropped_positions(wide, narrow, full.shape)

    @property
    def dropped_dims(self) -> tuple[int, ...]:
        return () if self.source.type.rank == self.result.type.rank else self._compare_layouts() or ()

    def verify_signature(self) -> None:
        super().verify_signature()
        self.check_memory_space()
        if self._compare_layouts() is None:
            full = layouts.sliced_type(self.source.type, self.static_offsets, self.static_sizes, self.static_strides)
            raise self.error(f"expected result type to be '{full}' or a rank-reduced version")


class ReinterpretCast(views.Strided, _StridedSource, name="memref.reinterpret_cast"):
    """The same allocation with a new offset, sizes and strides."""

    source = Operand(AnyMemRef)
    syntax = """$source `to` `offset` `` `:` custom<DynamicIndexList>($offsets, $static_offsets)
        `` `,` `sizes` `` `:` custom<DynamicIndexList>($sizes, $static_sizes)
        `` `,` `strides` `` `:` custom<DynamicIndexList>($strides, $static_strides)
        attr-dict `:` type($source) `to` type($result)"""
    result_names = "reinterpret_cast"

    def verify_signature(self) -> None:
        result = self.result.type
        self.check_lists(1, result.rank)
        self.check_memory_space()
        check_same_element(self, self.source.type, result)
        for what, stated, given in (
            ("size", result.shape, self.static_sizes),
            ("offset", [result.strided.offset], self.static_offsets),
            ("stride", result.strided.strides, self.static_strides),
        ):
            if any(each is not None and each != other for each, other in zip(stated, given, strict=True)):
                raise self.error(f"has a static {what} in its result type that differs from the one given")


class _Reassociating(ViewLike):
    src = Operand(StridedMemRef)
    result = Result(StridedMemRef)

    def check_result(self, expected: MemRefType | None) -> None:
        if expected is None:
            raise self.error("invalid source layout map or collapsing non-contiguous dims")
        if expected is not self.result.type:
            raise self.error(f"expected the result type to be '{expected}'")


class ExpandShape(views.Expanding, _Reassociating, name="memref.expand_shape"):
    result_names = "expand_shape"

    def verify_signature(self) -> None:
        super().verify_signature()
        self.check_result(layouts.expanded_type(self.src.type, self.reassociation, self.result.type.shape))
        if not sizes_agree(self.result.type.shape, self.static_output_shape):
            raise self.error("has an output shape that differs from its result type")


class CollapseShape(views.Collapsing, _Reassociating, name="memref.collapse_shape"):
    result_names = "collapse_shape"

    def verify_signature(self) -> None:
        super().verify_signature()
        self.check_result(layouts.collapsed_type(self.src.type, self.reassociation))


class Reshape(ReshapeLike, ViewLike, name="memref.reshape", traits=READS_ONLY):
    source = Operand(AnyMemRef)
    shape = Operand(FlatMemRef.of(IntegerOrIndex))
    result = Result(AnyMemRef)

    def verify_signature(self) -> None:
        super().verify_signature()
        check_identity_layouts(self)


def _parse_bare_map(p: Parser) -> Any:
    from mlirc.syntax.affine import parse_expression, parse_variables

    dimensions, symbols, variable = parse_variables(p)
    p.expect("->")
    return AffineMap.of(dimensions, p.list_of(lambda: parse_expression(p, variable), "(", ")"), symbols)


Directive("BareAffineMap", _parse_bare_map, lambda p, map: p.write(map.spell_bare()))


class Transpose(_StridedSource, name="memref.transpose"):
    permutation = Attr(Map)
    syntax = "$source custom<BareAffineMap>($permutation) attr-dict `:` type($source) `to` type($result)"
    result_names = "transpose"

    def verify_signature(self) -> None:
        source, result, order = self.source.type, self.result.type, self.permutation
        if not order.is_permutation or order.dimensions != source.rank:
            raise self.error("expected a permutation map of the same rank as the input")
        expected = layouts.transposed_type(source, order.projection)
        if expected is not result.replace(layout=result.strided):
            raise self.error(f"expected the result type to be equivalent to '{expected}'")


class View(ViewLike, name="memref.view", traits=PURE):
    """Bytes, from `byte_shift` on, as elements of any type."""

    source = Operand(FlatMemRef.of(i8))
    byte_shift = Operand(index)
    sizes = Operands(index)
    result = Result(RankedMemRef)
    syntax = "$source `[` $byte_shift `]` `` `[` $sizes `]` attr-dict `:` type($source) `to` type($result)"
    result_names = "view"

    @property
    def mixed_sizes(self) -> list[Index]:
        return views.mixed(self.result.type.shape, self.sizes)

    def verify_signature(self) -> None:
        check_identity_layouts(self)
        self.check_memory_space()
        check_dynamic_sizes(self, self.result.type, self.sizes)


class ExtractAlignedPointerAsIndex(Op, name="memref.extract_aligned_pointer_as_index", traits=PURE):
    source = Operand(AnyMemRef)
    aligned_pointer = Result(index)
    syntax = "$source `:` type($source) `->` type($aligned_pointer) attr-dict"
    result_names = "intptr"


def _metadata_types(source: MemRefType) -> tuple[Any, ...]:
    return (source.replace(shape=(), layout=None), *[index] * (1 + 2 * source.rank))


class ExtractStridedMetadata(ViewLike, name="memref.extract_strided_metadata", traits=PURE):
    """Gives the allocation as a memref of rank 0, the offset, the sizes and the strides."""

    source = Operand(StridedMemRef)
    results = Results(like=Derived(_metadata_types, "source"))
    syntax = "$source `:` type($source) `->` type($results) attr-dict"

    @property
    def base_buffer(self) -> Value:
        return self.results[0]

    @property
    def offset(self) -> Value:
        return self.results[1]

    @property
    def sizes(self) -> tuple[Value, ...]:
        return self.results[2 : 2 + self.source.type.rank]

    @property
    def strides(self) -> tuple[Value, ...]:
        return self.results[2 + self.source.type.rank :]

    def result_names(self) -> tuple[str | None, ...]:
        more = [None] * (self.source.type.rank - 1)
        return ("base_buffer", "offset", "sizes", *more, "strides", *more)[: len(self.results)]


def subview(
    b: Builder,
    source: Value,
    offsets: Sequence[Index],
    sizes: Sequence[Index],
    strides: Sequence[Index] | None = None,
    dropped: Sequence[int] = (),
) -> Value:
    """`dropped` lists the dimensions of size 1 that the result lacks."""
    fields = views.slice_fields(offsets, sizes, strides)
    statics = fields["static_offsets"], fields["static_sizes"], fields["static_strides"]
    return b(SubView, source, type=layouts.sliced_type(source.type, *statics, dropped), **fields)


def expand_shape(b: Builder, source: Value, groups: views.Groups, sizes: Sequence[Index]) -> Value:
    fields = views.list_fields(output_shape=sizes)
    type = layouts.expanded_type(source.type, groups, fields["static_output_shape"])
    return b(ExpandShape, source, reassociation=groups, type=type, **fields)


def collapse_shape(b: Builder, source: Value, groups: views.Groups) -> Value:
    return b(CollapseShape, source, reassociation=groups, type=layouts.collapsed_type(source.type, groups))


def transpose(b: Builder, source: Value, order: Sequence[int]) -> Value:
    """Dimension `i` of the result is dimension `order[i]` of the source."""
    permutation = AffineMap.of(len(order), map(dim, order))
    return b(Transpose, source, permutation=permutation, type=layouts.transposed_type(source.type, order))


def buffer_of(value: Value) -> Value:
    """What it is a view of, through any number of views; or else itself."""
    while isinstance(value.op, ViewLike):
        value = value.op.operands[0]
    return value
