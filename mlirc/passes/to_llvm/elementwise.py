"""Lowering the ops that do the same to each element of a scalar or a vector of any rank."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from mlirc.dialects import llvm
from mlirc.ir import Builder, Op, Type, Value
from mlirc.ir.registry import op_class
from mlirc.ir.types import FloatType, TensorType, UnrankedTensorType, VectorType, element_of, i32
from mlirc.passes.to_llvm.converter import LLVM_FLOATS
from mlirc.rewrite import Lowering


def _types(op: Op) -> tuple[Any, ...]:
    return (*op.operand_types, *op.result_types)


def is_on_tensors(op: Op) -> bool:
    return any(isinstance(each, TensorType | UnrankedTensorType) for each in _types(op))


def foreign_float(op: Op) -> Type | None:
    """A float type of the op that LLVM holds only as bits."""
    elements = map(element_of, _types(op))
    return next((each for each in elements if isinstance(each, FloatType) and each.name not in LLVM_FLOATS), None)


def flags(op: Op, target: type[Op] = llvm.FAdd) -> dict[str, Any]:
    """The flags of `op`, under the names that the llvm op has for them."""
    names = {"fastmath": "fastmath_flags", "overflow_flags": "overflow_flags", "is_exact": "is_exact"}
    return {new: getattr(op, old, None) or () for old, new in names.items() if new in target.info.by_name}


class ElementwiseLowering(Lowering):
    """Ops on tensors are left as they are."""

    def rows(self, *classes: type[Op], computes: bool = True) -> Callable[[Any], Any]:
        """Add `function(op, builder, *operands, *result_types)`, which sees converted scalars or 1-D vectors.

        An op that `computes` cannot be lowered on a `foreign_float`.
        """

        def add(function: Any) -> Any:
            @self(*classes)
            def pattern(op: Op, b: Builder) -> Any:
                if is_on_tensors(op):
                    return NotImplemented
                if computes and (foreign := foreign_float(op)):
                    raise NotImplementedError(f"LLVM has no arithmetic on '{foreign}'")
                converter = b.converter
                operands, types = converter.values(op.operands), converter.types(op.result_types)
                return converter.map_rows(lambda *row: function(op, b, *row), operands, *types)

            return function

        return add

    def same(self, source: type[Op], target: type[Op], extra: Callable[[Any], dict[str, Any]] = lambda op: {}) -> None:
        """Lower to one llvm op a row, with the flags of the source and the `extra` attributes."""

        def attributes(op: Op) -> dict[str, Any]:
            return flags(op, target) | extra(op)

        def if_one_row(op: Op) -> dict[str, Any] | None:
            has_rows = any(isinstance(each, VectorType) and each.rank > 1 for each in _types(op))
            return None if has_rows or is_on_tensors(op) or foreign_float(op) else attributes(op)

        self.rename(source, target, if_one_row)
        self.rows(source)(lambda op, b, *row: b(target, *row[:-1], type=row[-1], **attributes(op)))

    def table(self, dialect: str, pairs: str) -> None:
        """`same` for each word `source:target`, or `name` where the two are called alike."""
        for pair in pairs.split():
            source, _, target = pair.partition(":")
            name = (target or source).removeprefix("intr.")
            self.same(
                op_class(f"{dialect}.{source}"), llvm.intrinsic(name) if "." in target else op_class(f"llvm.{name}")
            )


def resize(b: Builder, value: Value, type: Type, extend: type[Op]) -> Value:
    """Integers in another width."""
    growth = element_of(type).width - element_of(value.type).width
    return b(extend if growth > 0 else llvm.Trunc, value, type=type) if growth else value


def map_lanes(b: Builder, function: Callable[..., Value], *operands: Value) -> Value:
    """A function of scalars, on each lane of 1-D vectors. The result has the type of the first operand."""
    type = operands[0].type
    if not isinstance(type, VectorType):
        return function(*operands)
    if type.scalable:
        raise NotImplementedError("it needs a call for each lane, and a scalable vector has no fixed number of them")
    result = b(llvm.Poison, type=type)
    for lane in range(type.size):
        position = b.constant(lane, i32, "llvm")
        scalar = function(*(b(llvm.ExtractElement, each, position) for each in operands))
        result = b(llvm.InsertElement, result, scalar, position)
    return result
