"""Tensors: arrays that are values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from mlirc.dialects import views
from mlirc.dialects.arith.operators import Index, as_value
from mlirc.dialects.views.shapes import CAST_SYNTAX, ReshapeLike, as_index, check_dynamic_sizes, check_same_element
from mlirc.dialects.views.slices import SLICE_SYNTAX
from mlirc.ir import Attr, Body, Builder, Derived, Dialect, Op, Operand, Operands, Result, Type, Value
from mlirc.ir.constraints import AnyFloat, AnyInteger, AnyTensor, IntegerOrIndex, RankedTensor
from mlirc.ir.kinds import I64, I64Array, Unit
from mlirc.ir.traits import MAY_TRAP, PURE, RECURSIVE_EFFECTS, TERMINATOR
from mlirc.ir.types import Size, TensorType, element_of, index, sizes_agree

Dialect("tensor", rules="mlirc.dialects.tensor.rules:canonical")


class Dim(views.DimLike, name="tensor.dim"):
    source = Operand(AnyTensor)


class Rank(Op, name="tensor.rank", traits=PURE):
    tensor = Operand(AnyTensor)
    result = Result(index)
    syntax = "$tensor attr-dict `:` type($tensor)"
    result_names = "rank"


class Cast(Op, name="tensor.cast", traits=PURE):
    """Changes how much of the shape is static."""

    source = Operand(AnyTensor)
    dest = Result(AnyTensor)
    syntax = CAST_SYNTAX
    result_names = "cast"

    def verify_signature(self) -> None:
        source, dest = self.source.type, self.dest.type
        if source.element is not dest.element or not views.shapes_agree(source, dest):
            raise self.error(f"'{source}' and '{dest}' are cast incompatible")


class Bitcast(Op, name="tensor.bitcast", traits=PURE):
    source = Operand(AnyTensor.of(AnyInteger | AnyFloat))
    dest = Result(AnyTensor.of(AnyInteger | AnyFloat))
    syntax = CAST_SYNTAX

    def verify_signature(self) -> None:
        source, dest = self.source.type, self.dest.type
        if source.element.width != dest.element.width or not views.shapes_agree(source, dest):
            raise self.error(f"'{source}' and '{dest}' are cast incompatible")


class Sized(Op):
    """Has an operand in `dynamic_sizes` for each `?` of its result."""

    @property
    def mixed_sizes(self) -> list[Index]:
        return views.mixed(self.result.type.shape, self.dynamic_sizes)

    def verify_signature(self) -> None:
        check_dynamic_sizes(self, self.result.type, self.dynamic_sizes)


class Empty(Sized, name="tensor.empty", traits=PURE):
    """A shape, with elements that are not specified."""

    dynamic_sizes = Operands(index)
    result = Result(RankedTensor)
    syntax = "`(` $dynamic_sizes `)` attr-dict `:` type($result)"


class Splat(Sized, name="tensor.splat", traits=PURE):
    input = Operand(like=Derived(element_of, "aggregate"))
    dynamic_sizes = Operands(index)
    aggregate = Result(RankedTensor)
    syntax = "$input (`[` $dynamic_sizes^ `]`)? attr-dict `:` type($aggregate)"
    result_names = "splat"


class FromElements(Op, name="tensor.from_elements", traits=PURE):
    elements = Operands(like=Derived(element_of, "result"))
    result = Result(RankedTensor.where("statically shaped tensor", lambda type: type.is_static))
    syntax = "$elements attr-dict `:` type($result)"
    result_names = "from_elements"

    def verify_signature(self) -> None:
        if len(self.elements) != self.result.type.size:
            raise self.error(f"has {len(self.elements)} operands for {self.result.type.size} elements")


class Yield(Op, name="tensor.yield", traits=PURE | TERMINATOR):
    value = Operand()
    syntax = "$value attr-dict `:` type($value)"
    parents = ("tensor.generate", "tensor.pad")


def _element_body() -> Body:
    """From the indices of an element of the result to its value."""
    indices = Derived(lambda type: (index,) * type.rank, "result")
    return Body(arguments=(indices,), terminator="tensor.yield", yields=Derived(element_of, "result"))


class Generate(Sized, name="tensor.generate", traits=RECURSIVE_EFFECTS):
    dynamic_sizes = Operands(index)
    result = Result(RankedTensor)
    body = _element_body()
    syntax = "$dynamic_sizes $body attr-dict `:` type($result)"
    result_names = "generated"


class Extract(Op, name="tensor.extract", traits=PURE | MAY_TRAP):
    tensor = Operand(RankedTensor)
    indices = Operands(index)
    result = Result(like=Derived(element_of, "tensor"))
    syntax = "$tensor `[` $indices `]` attr-dict `:` type($tensor)"
    result_names = "extracted"

    def verify_signature(self) -> None:
        views.check_indices(self, self.tensor, self.indices)


class _Updating(Op):
    def tied_operand(self, result: Value) -> Value:
        return self.dest


class Insert(_Updating, name="tensor.insert", traits=PURE | MAY_TRAP):
    scalar = Operand(like=Derived(element_of, "dest"))
    dest = Operand(RankedTensor)
    indices = Operands(index)
    result = Result(like="dest")
    syntax = "$scalar `into` $dest `[` $indices `]` attr-dict `:` type($dest)"
    result_names = "inserted"

    def verify_signature(self) -> None:
        views.check_indices(self, self.dest, self.indices)


class _FromSource(Op):
    source = Operand(RankedTensor)


class ExtractSlice(views.Slice, _FromSource, name="tensor.extract_slice", traits=PURE):
    result = Result(RankedTensor)
    syntax = f"$source {SLICE_SYNTAX} `:` type($source) `to` type($result)"
    result_names = "extracted_slice"

    @property
    def whole(self) -> Value:
        return self.source

    @property
    def part(self) -> Value:
        return self.result


class _IntoDest(_FromSource, _Updating):
    dest = Operand(RankedTensor)


class InsertSliceLike(views.Slice, _IntoDest):
    syntax = f"$source `into` $dest {SLICE_SYNTAX} `:` type($source) `into` type($dest)"

    @property
    def whole(self) -> Value:
        return self.dest

    @property
    def part(self) -> Value:
        return self.source


class InsertSlice(InsertSliceLike, name="tensor.insert_slice", traits=PURE | MAY_TRAP):
    result = Result(like="dest")
    result_names = "inserted_slice"


class ParallelInsertSlice(InsertSliceLike, name="tensor.parallel_insert_slice"):
    """One thread's part of a result of `scf.forall`."""

    parents = ("scf.forall.in_parallel",)


class _Reassociating(Op):
    src = Operand(RankedTensor)
    result = Result(RankedTensor)


class ExpandShape(views.Expanding, _Reassociating, name="tensor.expand_shape"):
    result_names = "expanded"


class CollapseShape(views.Collapsing, _Reassociating, name="tensor.collapse_shape"):
    result_names = "collapsed"


class Reshape(ReshapeLike, name="tensor.reshape", traits=PURE):
    source = Operand(AnyTensor)
    shape = Operand(RankedTensor.where("1D tensor", lambda type: type.rank == 1).of(IntegerOrIndex))
    result = Result(AnyTensor)

    def result_size(self, b: Builder, axis: int) -> Index:
        return as_index(b, b(Extract, self.shape, [axis]))

    def verify_signature(self) -> None:
        super().verify_signature()
        source, result = self.source.type, self.result.type
        if source.is_static and result.is_static and source.size != result.size:
            raise self.error("source and destination tensor should have the same number of elements")


def _static_sum(*sizes: Size) -> Size:
    return None if None in sizes else sum(size or 0 for size in sizes)


class Pad(_FromSource, name="tensor.pad", traits=RECURSIVE_EFFECTS):
    """Adds `low` elements before and `high` after in each dimension, whose values the region gives."""

    low = Operands(index)
    high = Operands(index)
    static_low = Attr(views.StaticIndices)
    static_high = Attr(views.StaticIndices)
    nofold = Attr(Unit)
    result = Result(RankedTensor)
    region = _element_body()
    syntax = """$source (`nofold` $nofold^)? `low` `` custom<DynamicIndexList>($low, $static_low)
        `high` `` custom<DynamicIndexList>($high, $static_high) $region
        attr-dict `:` type($source) `to` type($result)"""
    result_names = "padded"

    @property
    def mixed_low(self) -> list[Index]:
        return views.mixed(self.static_low, self.low)

    @property
    def mixed_high(self) -> list[Index]:
        return views.mixed(self.static_high, self.high)

    def result_size(self, b: Builder, axis: int) -> Index:
        return views.dim(b, self.source, axis) + self.mixed_low[axis] + self.mixed_high[axis]

    @property
    def padding_value(self) -> Value | None:
        """The one value of all the padding, if it comes from outside the region or is a constant."""
        value = self.region.entry.terminator.operands[0]
        return value if value.constant or not self.contains(value) else None

    def verify_signature(self) -> None:
        source, result = self.source.type, self.result.type
        check_same_element(self, source, result)
        views.check_list(self, "low", source.rank)
        views.check_list(self, "high", source.rank)
        shape = list(map(_static_sum, self.static_low, source.shape, self.static_high))
        if len(shape) != result.rank or any(n not in (None, m) for n, m in zip(shape, result.shape, strict=True)):
            raise self.error(f"specified type '{result}' does not have the sizes of the padded source")


class Concat(Op, name="tensor.concat", traits=PURE):
    dim = Attr(I64)
    inputs = Operands(RankedTensor)
    result = Result(RankedTensor)
    syntax = "`dim` `(` $dim `)` $inputs attr-dict `:` functional-type(operands, results)"
    result_names = "concat"

    def result_size(self, b: Builder, axis: int) -> Index:
        first, *others = [views.dim(b, each, axis) for each in (self.inputs if axis == self.dim else self.inputs[:1])]
        return sum(others, first)

    def verify_signature(self) -> None:
        result, types = self.result.type, self.operand_types
        if not types or any(type.rank != result.rank or type.element is not result.element for type in types):
            raise self.error("requires at least one input, each with the rank and element type of the result")
        if not 0 <= self.dim < result.rank:
            raise self.error("concatenation dim must be less than the tensor rank")
        for axis, sizes in enumerate(zip(*[type.shape for type in types], strict=True)):
            possible = {_static_sum(*sizes)} if axis == self.dim else set(sizes)
            if len({*possible, result.shape[axis]} - {None}) > 1:
                raise self.error(f"the sizes of the inputs and the result do not agree in dimension {axis}")


class _Addressed(Op, traits=PURE | MAY_TRAP):
    """Each vector along the last dimension of `indices` addresses a slice: its place in the dimensions `axes`."""

    unique = Attr(Unit)
    result = Result(RankedTensor)

    def check_slices(self, axes: Sequence[int], whole: Any, slices: Any) -> None:
        indices = self.indices.type
        if not axes or list(axes) != sorted(set(axes) & set(range(whole.rank))):
            raise self.error(f"needs increasing dimensions from 0 to below the rank, {whole.rank}")
        if indices.shape[-1:] != (len(axes),):
            raise self.error("needs as many dimensions as the size of the last dimension of the indices")
        check_same_element(self, whole, slices)
        full = [1 if axis in axes else size for axis, size in enumerate(whole.shape)]
        if slices.shape not in [(*indices.shape[:-1], *shape) for shape in (full, views.without(full, axes))]:
            raise self.error(f"'{slices}' does not have a slice of '{whole}' for each of the indices")


class Gather(_Addressed, _FromSource, name="tensor.gather"):
    indices = Operand(RankedTensor.of(IntegerOrIndex))
    gather_dims = Attr(I64Array)
    syntax = """$source `[` $indices `]` `gather_dims` `(` $gather_dims `)` (`unique` $unique^)?
        attr-dict `:` functional-type(operands, results)"""
    result_names = "gather"

    def verify_signature(self) -> None:
        self.check_slices(self.gather_dims, self.source.type, self.result.type)


class Scatter(_Addressed, _IntoDest, name="tensor.scatter"):
    indices = Operand(RankedTensor.of(IntegerOrIndex))
    scatter_dims = Attr(I64Array)
    syntax = """$source `into` $dest `[` $indices `]` `scatter_dims` `(` $scatter_dims `)` (`unique` $unique^)?
        attr-dict `:` functional-type(operands, results)"""
    result_names = "scatter"

    def verify_signature(self) -> None:
        self.check_slices(self.scatter_dims, self.dest.type, self.source.type)
        if not self.unique:
            raise self.error("requires 'unique' attribute to be set")
        if not sizes_agree(self.dest.type.shape, self.result.type.shape):
            raise self.error("must give the shape of its destination")


# In these builders a size that is a Python integer is static in the result's type, and a value is a `?`.


def empty(b: Builder, sizes: Sequence[Index], element: Type) -> Value:
    shape, dynamic = views.split_as_given(sizes)
    return b(Empty, dynamic, type=TensorType(shape, element))


def empty_of(b: Builder, type: Any, sizes: Sequence[Index]) -> Value:
    """`sizes` has an entry for each dimension, static or not."""
    return b(Empty, views.dynamic_sizes(b, type, sizes), type=type)


def empty_like(b: Builder, value: Value, element: Type | None = None) -> Value:
    return empty_of(b, value.type.replace(element=element or value.type.element), views.sizes(b, value))


def from_elements(b: Builder, elements: Sequence[Any], element: Type = index) -> Value:
    """A tensor of rank 1."""
    values = [as_value(b, each, element) for each in elements]
    return b(FromElements, values, type=TensorType((len(values),), element))


def extract_slice(
    b: Builder,
    source: Value,
    offsets: Sequence[Index],
    sizes: Sequence[Index],
    strides: Sequence[Index] | None = None,
    dropped: Sequence[int] = (),
) -> Value:
    """`dropped` lists the dimensions of size 1 that the result lacks."""
    fields = views.slice_fields(offsets, sizes, strides)
    shape = tuple(views.without(fields["static_sizes"], dropped))
    return b(ExtractSlice, source, type=source.type.replace(shape=shape), **fields)


def insert_slice(
    b: Builder,
    source: Value,
    dest: Value,
    offsets: Sequence[Index],
    sizes: Sequence[Index] | None = None,
    strides: Sequence[Index] | None = None,
) -> Value:
    """The sizes are by default those of the source."""
    fields = views.slice_fields(offsets, views.sizes(b, source) if sizes is None else sizes, strides)
    if source.type.rank == dest.type.rank:
        source = views.cast(b, source, source.type.replace(shape=fields["static_sizes"]))
    return b(InsertSlice, source, dest, **fields)


def _with_element_body(b: Builder, op: Op, element: Callable[..., Any]) -> Value:
    type = op.result.type
    block = op.regions[0].add_block([index] * type.rank)
    with b.at_end(block):
        b.op(Yield, as_value(b, element(*block.arguments), type.element))
    return op.result


def generate(b: Builder, sizes: Sequence[Index], element: Type, body: Callable[..., Value]) -> Value:
    """`body(*indices)` builds one element."""
    shape, dynamic = views.split_as_given(sizes)
    return _with_element_body(b, b.op(Generate, dynamic, type=TensorType(shape, element)), body)


def pad(b: Builder, source: Value, low: Sequence[Index], high: Sequence[Index], value: Value | float) -> Value:
    fields, padding = views.list_fields(low=low, high=high), as_value(b, value, source.type.element)
    shape = tuple(map(_static_sum, fields["static_low"], source.type.shape, fields["static_high"]))
    return _with_element_body(b, b.op(Pad, source, type=source.type.replace(shape=shape), **fields), lambda *_: padding)


def concat(b: Builder, inputs: Sequence[Value], axis: int) -> Value:
    columns = list(zip(*[each.type.shape for each in inputs], strict=True))
    shape = [next((size for size in sizes if size is not None), None) for sizes in columns]
    shape[axis] = _static_sum(*columns[axis])
    return b(Concat, inputs, dim=axis, type=inputs[0].type.replace(shape=tuple(shape)))


def expand_shape(b: Builder, source: Value, groups: views.Groups, sizes: Sequence[Index]) -> Value:
    """Splits dimension `i` of the source into the dimensions `groups[i]` of a result with these sizes."""
    fields = views.list_fields(output_shape=sizes)
    shape = fields["static_output_shape"]
    source = views.cast(b, source, source.type.replace(shape=views.collapsed_shape(shape, groups)))
    return b(ExpandShape, source, reassociation=groups, type=source.type.replace(shape=shape), **fields)


def collapse_shape(b: Builder, source: Value, groups: views.Groups) -> Value:
    type = source.type.replace(shape=views.collapsed_shape(source.type.shape, groups))
    return b(CollapseShape, source, reassociation=groups, type=type)
