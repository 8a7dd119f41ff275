"""Ops that make, convert and take apart sparse tensors, and that work on the arrays that store them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

from mlirc.dialects.arith.operators import known
from mlirc.dialects.sparse_tensor.encoding import EncodingAttr, Level, encoding_of, parse_encoding
from mlirc.ir import Attr, Attribute, Derived, Op, Operand, Operands, OptionalOperand, Result, Results, Show, Type
from mlirc.ir.affine import AffineMap
from mlirc.ir.constraints import AnyInteger, Index, IntegerOrIndex, RankedMemRef, RankedTensor, instance_of
from mlirc.ir.kinds import DialectKind, IndexNumber, KeywordAttr, Kind, Map, Unit
from mlirc.ir.traits import PURE
from mlirc.ir.types import MemRefType, StridedLayout, element_of, i1, index

SparseTensor = RankedTensor.where("sparse tensor", encoding_of)
_Buffer = RankedMemRef.where("1D strided memref", lambda type: type.rank == 1 and type.strided)
_LevelArray = RankedTensor.of(IntegerOrIndex)
_Length = IntegerOrIndex | RankedTensor.where("0D tensor", lambda type: type.rank == 0).of(IntegerOrIndex)
_OF_TENSOR = "$tensor attr-dict `:` type($tensor)"
_SOURCE_TO_RESULT = "$source attr-dict `:` type($source) `to` type($result)"


class SpecifierKindAttr(KeywordAttr, name="sparse_tensor.kind"):
    cases: ClassVar[tuple[str, ...]] = ("lvl_sz", "pos_mem_sz", "crd_mem_sz", "val_mem_sz", "dim_offset", "dim_stride")


class SortAlgorithmAttr(KeywordAttr, name="sparse_tensor.SparseTensorSortAlgorithm"):
    cases: ClassVar[tuple[str, ...]] = ("hybrid_quick_sort", "insertion_sort_stable", "quick_sort", "heap_sort")


class DirectionAttr(KeywordAttr, name="sparse_tensor.CrdTransDirection"):
    cases: ClassVar[tuple[str, ...]] = ("dim_to_lvl", "lvl_to_dim")


def _check_below(op: Op, what: str, number: int, count: int) -> None:
    if not 0 <= number < count:
        raise op.error(f"requested {what} {number} is out of bounds")


class New(Op, name="sparse_tensor.new", traits=PURE):
    """Reads a tensor from an opaque source, such as the name of a file."""

    source = Operand()
    result = Result(SparseTensor)
    syntax = _SOURCE_TO_RESULT


def _check_arrays(op: Op, type: Any, levels: Sequence[Any], values: Any) -> None:
    encoding = type.encoding
    if [each.type.element for each in (*levels, values)] != [*encoding.level_array_types(), type.element]:
        raise op.error(f"the number or the element types of the arrays do not match the storage of '{type}'")
    if encoding.interleaved_levels and levels[-1].type.shape[1:] != (len(encoding.interleaved_levels),):
        raise op.error("expected the last array of coordinates to have a column for each level that shares it")


class Assemble(Op, name="sparse_tensor.assemble", traits=PURE):
    levels = Operands(_LevelArray)
    values = Operand(RankedTensor)
    result = Result(SparseTensor.where("sparse tensor of static shape", lambda type: type.is_static))
    syntax = "` ` `(` $levels `)` `,` $values attr-dict `:` `(` type($levels) `)` `,` type($values) `to` type($result)"

    def verify_signature(self) -> None:
        _check_arrays(self, self.result.type, self.levels, self.values)


class Disassemble(Op, name="sparse_tensor.disassemble", traits=PURE):
    tensor = Operand(SparseTensor)
    out_levels = Operands(_LevelArray)
    out_values = Operand(RankedTensor)
    ret_levels = Results(like="out_levels")
    ret_values = Result(like="out_values")
    lvl_lens = Results(_Length)
    val_len = Result(_Length)
    syntax = f"""{_OF_TENSOR} `out_lvls` `(` $out_levels `:` type($out_levels) `)`
        `out_vals` `(` $out_values `:` type($out_values) `)` `->`
        `(` type($ret_levels) `)` `,` type($ret_values) `,` `(` type($lvl_lens) `)` `,` type($val_len)"""

    def result_names(self) -> tuple[str | None, ...]:
        rest = (None,) * (len(self.out_levels) - 1)
        return "ret_levels", *rest, "ret_values", "lvl_lens", *rest, "val_len"

    def verify_signature(self) -> None:
        _check_arrays(self, self.tensor.type, self.out_levels, self.out_values)


class Convert(Op, name="sparse_tensor.convert", traits=PURE):
    source = Operand(RankedTensor)
    result = Result(RankedTensor)
    syntax = _SOURCE_TO_RESULT

    def verify_signature(self) -> None:
        source, result = self.source.type, self.result.type
        if source.rank != result.rank or any(
            n not in (None, m) for m, n in zip(source.shape, result.shape, strict=True)
        ):
            raise self.error("expected the result to have the source's sizes, or dynamic ones")
        if encoding_of(result) and result.encoding.slices:
            raise self.error("cannot convert to a sparse tensor slice")


class ReinterpretMap(Op, name="sparse_tensor.reinterpret_map", traits=PURE):
    """The same storage under another map from dimensions to levels."""

    source = Operand(SparseTensor)
    result = Result(SparseTensor)
    syntax = _SOURCE_TO_RESULT

    def verify_signature(self) -> None:
        source, result = (
            (t.element, t.encoding.level_shape(t.shape), t.encoding.levels, t.encoding.level_array_types())
            for t in (self.source.type, self.result.type)
        )
        if source != result:
            raise self.error("expected the same element type, level sizes, level types and widths on both sides")


def _array_type(tensor: Any, element: Type, strided: bool = False) -> MemRefType:
    sizes = zip(tensor.encoding.level_shape(tensor.shape), tensor.encoding.levels, strict=True)
    batches = [size for size, level in sizes if level.format == "batch"]
    return MemRefType((*batches, None), element, StridedLayout((None,), None) if strided else None)


def buffer_types(tensor: Any) -> list[MemRefType]:
    """Of each array of positions or coordinates, and then of the values."""
    return [_array_type(tensor, element) for element in (*tensor.encoding.level_array_types(), tensor.element)]


class _ToArray(Op, traits=PURE):
    tensor = Operand(SparseTensor)
    syntax = f"{_OF_TENSOR} `to` type($result)"


class _ToLevelArray(_ToArray):
    level = Attr(IndexNumber)

    def verify_signature(self) -> None:
        _check_below(self, "level", self.level, len(self.tensor.type.encoding.levels))


class ToPositions(_ToLevelArray, name="sparse_tensor.positions"):
    result = Result(like=Derived(lambda type: _array_type(type, type.encoding.position_type), "tensor"))


def _coordinates_type(type: Any, level: int = -1) -> MemRefType:
    return _array_type(type, type.encoding.coordinate_type, level >= type.encoding.interleaved_levels.start)


class ToCoordinates(_ToLevelArray, name="sparse_tensor.coordinates"):
    result = Result(like=Derived(_coordinates_type, "tensor", "level"))


class ToCoordinatesBuffer(_ToArray, name="sparse_tensor.coordinates_buffer"):
    tensor = Operand(SparseTensor.where("sparse tensor with a COO region", lambda t: t.encoding.interleaved_levels))
    result = Result(like=Derived(_coordinates_type, "tensor"))


class ToValues(_ToArray, name="sparse_tensor.values"):
    result = Result(like=Derived(lambda type: _array_type(type, type.element), "tensor"))


class NumberOfEntries(Op, name="sparse_tensor.number_of_entries", traits=PURE):
    tensor = Operand(SparseTensor)
    result = Result(index)
    syntax = _OF_TENSOR


class Concatenate(Op, name="sparse_tensor.concatenate", traits=PURE):
    inputs = Operands(RankedTensor.where("tensor of static shape", lambda type: type.is_static))
    dimension = Attr(IndexNumber)
    result = Result(RankedTensor)
    syntax = "$inputs attr-dict `:` type($inputs) `to` type($result)"

    def verify_signature(self) -> None:
        result, shapes = self.result.type, [type.shape for type in self.operand_types]
        if len(shapes) < 2 or any(len(shape) != result.rank for shape in shapes):
            raise self.error("expected at least two inputs, each with the rank of the result")
        _check_below(self, "dimension", self.dimension, result.rank)
        for axis, (size, *sizes) in enumerate(zip(result.shape, *shapes, strict=True)):
            if len({size, *([sum(sizes)] if axis == self.dimension else sizes)} - {None}) > 1:
                raise self.error(f"the sizes of the inputs and the result do not agree in dimension {axis}")


class _OfSlice(Op, traits=PURE):
    slice = Operand(SparseTensor.where("sparse tensor slice", lambda type: type.encoding.slices))
    dim = Attr(IndexNumber)
    result = Result(index)
    syntax = "$slice `at` $dim attr-dict `:` type($slice)"

    def verify_signature(self) -> None:
        _check_below(self, "dimension", self.dim, self.slice.type.rank)


class ToSliceOffset(_OfSlice, name="sparse_tensor.slice.offset"):
    pass


class ToSliceStride(_OfSlice, name="sparse_tensor.slice.stride"):
    pass


class _SpecifierEncoding(EncodingAttr):
    """Never the encoding of a tensor, so it has an alias of its own, as upstream's does."""


class StorageSpecifierType(Type, name="sparse_tensor.storage_specifier"):
    """The sizes of a sparse tensor's levels and arrays. It keeps only what of the encoding decides which there are."""

    encoding: EncodingAttr

    def canonical(self) -> Attribute:
        levels = tuple(
            Level(level.format, ("soa",) * ("soa" in level.properties), level.structure)
            for level in self.encoding.levels
        )
        plain = _SpecifierEncoding(levels, AffineMap.identity(len(levels)), slices=self.encoding.slices)
        return self if plain is self.encoding else StorageSpecifierType(plain)

    def spell_body(self, show: Show) -> str:
        return f"<{show(self.encoding)}>"

    @classmethod
    def parse_body(cls, p: Any) -> Attribute:
        p.expect("<")
        encoding = parse_encoding(p)
        p.expect(">")
        return cls(encoding)


_Specifier = instance_of("storage specifier", StorageSpecifierType)


class StorageSpecifierInit(Op, name="sparse_tensor.storage_specifier.init", traits=PURE):
    source = OptionalOperand(_Specifier)
    result = Result(_Specifier)
    syntax = "attr-dict (`with` $source^)? `:` (`from` type($source)^ `to`)? type($result)"


class _OfSpecifier(Op, traits=PURE):
    specifier = Operand(_Specifier)
    specifier_kind = Attr(DialectKind(SpecifierKindAttr, bare=True), name="specifierKind")
    level = Attr(IndexNumber, optional=True)

    def verify_signature(self) -> None:
        kind, encoding = self.specifier_kind, self.specifier.type.encoding
        if (kind == "val_mem_sz") != (self.level is None):
            raise self.error("expected a level for every kind but val_mem_sz, and none for that")
        if kind.startswith("dim_") and not encoding.slices:
            raise self.error("requested slice data on non-slice tensor")
        _check_below(self, "level", self.level or 0, len(encoding.levels))
        if kind == "pos_mem_sz" and encoding.levels[self.level].format == "singleton":
            raise self.error("requested position memory size on a singleton level")


class GetStorageSpecifier(_OfSpecifier, name="sparse_tensor.storage_specifier.get"):
    result = Result(index)
    syntax = "$specifier ` ` $specifier_kind (`at` $level^)? attr-dict `:` type($specifier)"


class SetStorageSpecifier(_OfSpecifier, name="sparse_tensor.storage_specifier.set"):
    value = Operand(index)
    result = Result(like="specifier")
    syntax = "$specifier ` ` $specifier_kind (`at` $level^)? `with` $value attr-dict `:` type($result)"


class Lvl(Op, name="sparse_tensor.lvl", traits=PURE):
    """The size of a level."""

    source = Operand(SparseTensor)
    result = Result(index)
    index = Operand(index)
    syntax = "attr-dict $source `,` $index `:` type($source)"

    def verify(self) -> None:
        if isinstance(level := known(self.index), int):
            _check_below(self, "level", level, len(self.source.type.encoding.levels))


class CrdTranslate(Op, name="sparse_tensor.crd_translate", traits=PURE):
    in_crds = Operands(index)
    direction = Attr(DialectKind(DirectionAttr, bare=True))
    encoder = Attr(Kind("a sparse tensor encoding", EncodingAttr))
    out_crds = Results(index)
    syntax = "` ` $direction `[` $in_crds `]` `as` $encoder attr-dict `:` type($out_crds)"

    def verify_signature(self) -> None:
        ranks = [self.encoder.dim_to_level.dimensions, len(self.encoder.levels)]
        if [len(self.in_crds), len(self.out_crds)] != (ranks if self.direction == "dim_to_lvl" else ranks[::-1]):
            raise self.error("the numbers of coordinates do not match the encoding")


class PushBack(Op, name="sparse_tensor.push_back"):
    cur_size = Operand(index)
    in_buffer = Operand(_Buffer)
    value = Operand(like=Derived(element_of, "in_buffer"))
    n = OptionalOperand(index)
    inbounds = Attr(Unit)
    out_buffer = Result(like="in_buffer")
    new_size = Result(index)
    syntax = """(`inbounds` $inbounds^)? $cur_size `,` $in_buffer `,` $value (`,` $n^)? attr-dict
        `:` type($cur_size) `,` type($in_buffer) `,` type($value) (`,` type($n)^)?"""
    result_names = ("outBuffer", "newSize")

    def verify(self) -> None:
        if isinstance(count := known(self.n), int) and count < 1:
            raise self.error("n must be not less than 1")


class Expand(Op, name="sparse_tensor.expand"):
    """A dense workspace for insertions into the last level."""

    tensor = Operand(SparseTensor)
    values = Result(_Buffer)
    filled = Result(_Buffer.of(i1))
    added = Result(_Buffer.of(index))
    count = Result(index)
    syntax = f"{_OF_TENSOR} `to` type($values) `,` type($filled) `,` type($added)"
    result_names = ("values", "filled", "added", "count")


class Compress(Op, name="sparse_tensor.compress"):
    """Inserts what a workspace holds, and clears it."""

    values = Operand(_Buffer)
    filled = Operand(_Buffer.of(i1))
    added = Operand(_Buffer.of(index))
    count = Operand(index)
    tensor = Operand(SparseTensor)
    lvl_coords = Operands(index)
    result = Result(like="tensor")
    syntax = """$values `,` $filled `,` $added `,` $count `into` $tensor `[` $lvl_coords `]` attr-dict
        `:` type($values) `,` type($filled) `,` type($added) `,` type($tensor)"""

    def verify_signature(self) -> None:
        if len(self.lvl_coords) + 1 != len(self.tensor.type.encoding.levels):
            raise self.error("expected a coordinate for each level but the last")


class Load(Op, name="sparse_tensor.load"):
    """Ends a series of insertions."""

    tensor = Operand(SparseTensor)
    has_inserts = Attr(Unit, name="hasInserts")
    result = Result(like="tensor")
    syntax = "$tensor (`hasInserts` $has_inserts^)? attr-dict `:` type($tensor)"


class Out(Op, name="sparse_tensor.out"):
    tensor = Operand(SparseTensor)
    dest = Operand()
    syntax = "$tensor `,` $dest attr-dict `:` type($tensor) `,` type($dest)"


class Print(Op, name="sparse_tensor.print"):
    tensor = Operand(SparseTensor)
    syntax = _OF_TENSOR


class HasRuntimeLibrary(Op, name="sparse_tensor.has_runtime_library"):
    result = Result(i1)
    syntax = "attr-dict"


_Algorithm = DialectKind(SortAlgorithmAttr, bare=True)


class Sort(Op, name="sparse_tensor.sort"):
    """Sorts `n` rows of `xy` by their first columns, in the order of `perm_map`. `ny` more columns and `ys` follow."""

    n = Operand(index)
    xy = Operand(_Buffer.of(AnyInteger | Index))
    ys = Operands(_Buffer)
    perm_map = Attr(Map)
    ny = Attr(IndexNumber, optional=True)
    algorithm = Attr(_Algorithm)
    syntax = "` ` $algorithm $n `,` $xy (`jointly` $ys^)? attr-dict `:` type($xy) (`jointly` type($ys)^)?"

    def verify(self) -> None:
        if not (self.perm_map.dimensions and self.perm_map.is_permutation):
            raise self.error("expected perm_map to be a permutation of at least one dimension")
        if isinstance(rows := known(self.n), int):
            for buffer, width in [(self.xy, self.perm_map.dimensions + (self.ny or 0)), *((y, 1) for y in self.ys)]:
                if buffer.type.is_static and buffer.type.size < rows * width:
                    raise self.error(f"expected at least {rows * width} elements in '{buffer.type}'")


def _is_coo(type: Any) -> bool:
    first, *others = type.encoding.levels
    is_unique = "nonunique" not in type.encoding.levels[-1].properties
    return first.has_positions and is_unique and all(level.format == "singleton" for level in others)


class ReorderCOO(Op, name="sparse_tensor.reorder_coo", traits=PURE):
    source = Operand(SparseTensor.where("COO tensor", _is_coo))
    algorithm = Attr(_Algorithm)
    result = Result(SparseTensor.where("COO tensor", _is_coo))
    syntax = f"` ` $algorithm {_SOURCE_TO_RESULT}"

    def verify_signature(self) -> None:
        source, result = (
            (t.element, t.encoding.dim_to_level, t.encoding.position_width, t.encoding.coordinate_width)
            for t in (self.source.type, self.result.type)
        )
        if source != result:
            raise self.error("expected the same element type, map and widths on both sides")
