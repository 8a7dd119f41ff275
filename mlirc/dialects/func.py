"""Functions and calls."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mlirc.dialects.functions import FunctionLike
from mlirc.ir import Attr, Body, Builder, Derived, Dialect, Op, Operand, Operands, Result, Results, Type
from mlirc.ir.constraints import instance_of
from mlirc.ir.kinds import ArrayOf, Dictionary, Signature, Symbol, Unit
from mlirc.ir.traits import CONSTANT, PURE, TERMINATOR
from mlirc.ir.types import FunctionType

Dialect("func")


def _inputs(signature: FunctionType) -> tuple[Type, ...]:
    return signature.inputs


def _results(signature: FunctionType) -> tuple[Type, ...]:
    return signature.results


class Func(FunctionLike, name="func.func"):
    """A function, or with no body the declaration of one that is defined elsewhere."""

    function_type = Attr(Signature)
    no_inline = Attr(Unit)
    body = Body(
        arguments=(Derived(_inputs, "function_type"),),
        terminator="func.return",
        yields=Derived(_results, "function_type"),
        any_blocks=True,
        optional=True,
    )
    default_dialect = "func"
    syntax = """($sym_visibility^)? $sym_name `` signature($function_type, $arg_attrs, $res_attrs, $body)
        attr-dict-with-keyword ($body^)?"""

    def verify(self) -> None:
        if self.body.is_empty and self.is_public:
            raise self.error("symbol declaration cannot have public visibility")


class Return(Op, name="func.return", traits=PURE | TERMINATOR):
    operands = Operands()
    syntax = "attr-dict ($operands^ `:` type($operands))?"
    parents = ("func.func",)


def _signature(user: Op, name: str, function: Op | None) -> FunctionType:
    if not isinstance(function, Func):
        raise user.error(f"'{name}' does not reference a valid function")
    return function.function_type


class _Calling(Op):
    arg_attrs = Attr(ArrayOf(Dictionary), optional=True)
    res_attrs = Attr(ArrayOf(Dictionary), optional=True)


class Call(_Calling, name="func.call"):
    callee = Attr(Symbol)
    no_inline = Attr(Unit)
    operands = Operands()
    results = Results()
    syntax = "$callee `(` $operands `)` attr-dict `:` functional-type($operands, $results)"
    refers_to = "callee"

    def verify_target(self, target: Op | None) -> None:
        signature = _signature(self, self.callee, target)
        if signature.inputs != self.operand_types or signature.results != self.result_types:
            raise self.error(f"does not match the type of '{self.callee}', which is {signature}")


class CallIndirect(_Calling, name="func.call_indirect"):
    callee = Operand(instance_of("function", FunctionType))
    callee_operands = Operands(like=Derived(_inputs, "callee"))
    results = Results(like=Derived(_results, "callee"))
    syntax = "$callee `(` $callee_operands `)` attr-dict `:` type($callee)"


class Constant(Op, name="func.constant", traits=PURE | CONSTANT):
    """A function as a value."""

    value = Attr(Symbol)
    result = Result()
    syntax = "attr-dict $value `:` type($result)"
    result_names = "f"
    refers_to = "value"

    def verify_target(self, target: Op | None) -> None:
        if _signature(self, self.value, target) is not self.result.type:
            raise self.error("reference to function with mismatched type")


def define(b: Builder, name: str, inputs: Sequence[Type], results: Sequence[Type], **fields: Any) -> Func:
    """A function with an entry block that is still empty."""
    function = b.op(Func, sym_name=name, function_type=FunctionType(tuple(inputs), tuple(results)), **fields)
    function.body.add_block(inputs)
    return function


def call(b: Builder, function: Func, operands: Sequence[Any]) -> Call:
    return b.op(Call, operands, callee=function.sym_name, types=function.function_type.results)
