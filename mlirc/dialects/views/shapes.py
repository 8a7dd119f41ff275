"""Sizes and elements of tensors and memrefs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mlirc.dialects import arith
from mlirc.dialects.arith.operators import Index
from mlirc.ir import Builder, Op, Operand, Result, Value, registry
from mlirc.ir.traits import PURE
from mlirc.ir.types import index, sizes_agree

CAST_SYNTAX = "$source attr-dict `:` type($source) `to` type($dest)"


class DimLike(Op, traits=PURE):
    """The size of one dimension."""

    source = Operand()
    result = Result(index)
    index = Operand(index)
    syntax = "attr-dict $source `,` $index `:` type($source)"
    result_names = "dim"

    def verify_signature(self) -> None:
        if getattr(self.source.type, "shape", None) == ():
            raise self.error("needs a source with at least one dimension")


class ReshapeLike(Op):
    """The elements of `source` in row-major order, with the sizes that `shape` holds."""

    syntax = "$source `(` $shape `)` attr-dict `:` functional-type(operands, results)"
    result_names = "reshape"

    def verify_signature(self) -> None:
        source, result = self.source.type, self.result.type
        check_same_element(self, source, result)
        if result.is_ranked and self.shape.type.shape != (result.rank,):
            raise self.error("the length of the shape operand must be static, and the rank of the result")


def op_for(value: Value, name: str) -> Any:
    """The class of `memref.name` or `tensor.name`, whichever takes the value."""
    return registry.op_class(f"memref.{name}" if value.type.is_memory else f"tensor.{name}")


def dim(b: Builder, value: Value, axis: int) -> Index:
    """An integer if the size is static, else a new dim op."""
    size = value.type.shape[axis] if value.type.is_ranked else None
    return b(op_for(value, "dim"), value, axis) if size is None else size


def sizes(b: Builder, value: Value) -> list[Index]:
    return [dim(b, value, axis) for axis in range(value.type.rank)]


def dynamic_sizes(b: Builder, type: Any, all_sizes: Sequence[Index]) -> list[Value]:
    """A value for each `?` of `type`."""
    wanted = [size for size, static in zip(all_sizes, type.shape, strict=True) if static is None]
    return [size if isinstance(size, Value) else b.constant(size, index) for size in wanted]


def as_index(b: Builder, integer: Value) -> Value:
    return integer if integer.type is index else b(arith.IndexCast, integer, type=index)


def cast(b: Builder, value: Value, type: Any) -> Value:
    """`value` with more or less of its type static."""
    return value if value.type is type else b(op_for(value, "cast"), value, type=type)


def check_indices(op: Op, shaped: Value, indices: Sequence[Value]) -> None:
    if len(indices) != shaped.type.rank:
        raise op.error(f"has {len(indices)} indices for a rank of {shaped.type.rank}")


def check_dynamic_sizes(op: Op, type: Any, given: Sequence[Value]) -> None:
    if len(given) != type.shape.count(None):
        raise op.error(f"incorrect number of dynamic sizes, has {len(given)}, expected {type.shape.count(None)}")


def check_same_element(op: Op, first: Any, second: Any) -> None:
    if first.element is not second.element:
        raise op.error(f"requires the same element type in '{first}' and '{second}'")


def shapes_agree(first: Any, second: Any) -> bool:
    """Whether two shaped types can have the same shape at run time."""
    return not (first.is_ranked and second.is_ranked) or sizes_agree(first.shape, second.shape)
