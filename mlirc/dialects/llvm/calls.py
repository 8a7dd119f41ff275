"""Calls, and what they share with invokes and calls of intrinsics by name."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from mlirc.dialects.llvm.attributes import (
    CONVENTION,
    CONVENTIONS,
    DICTIONARIES,
    FASTMATH,
    Accessing,
    Rare,
    Signature,
    TailCallKindAttr,
)
from mlirc.dialects.llvm.branches import check_sizes, joined, parse_typed_operands, print_typed_operands
from mlirc.dialects.llvm.functions import Func, signature_of
from mlirc.dialects.llvm.types import AnyLLVM, FunctionType, Pointer
from mlirc.ir import Attr, Builder, Op, Operands, OptionalResult, Type, Value
from mlirc.ir.attributes import DictionaryAttr, SymbolRefAttr
from mlirc.ir.fields import grouped
from mlirc.ir.kinds import ArrayOf, DialectKind, I32Array, Symbol, Text, Unit
from mlirc.ir.spelling import quoted
from mlirc.syntax.formats import Directive

if TYPE_CHECKING:
    from mlirc.syntax.parser import Parser
    from mlirc.syntax.printer import Printer

BUNDLE_FIELDS = ("op_bundle_sizes", "op_bundle_tags")
SIGNATURE_FIELDS = ("segment_sizes", "arg_attrs", "res_attrs", *BUNDLE_FIELDS)


def _parse_bundles(p: Parser) -> tuple[Any, ...] | None:
    """`["tag"(%a : i32), ...]`: the names, types, sizes and tags."""
    if not p.peek("["):
        return None
    bundles = p.list_of(lambda: (p.string(), parse_typed_operands(p)), "[", "]")
    return *joined([operands for _, operands in bundles]), [tag for tag, _ in bundles] or None


def _print_bundles(p: Printer, operands: Sequence[Value], types: Any, sizes: Sequence[int], tags: Any) -> None:
    for position, (tag, values) in enumerate(zip(tags or (), grouped(operands, sizes), strict=True)):
        p.write(", " if position else "[", quoted(tag))
        print_typed_operands(p, values)
    p.write("]" if tags else "")


Directive("OpBundles", _parse_bundles, _print_bundles)


class Bundled(Op):
    """A subclass adds `op_bundle_operands` after its other operands: groups of values that each have a tag."""

    op_bundle_sizes = Attr(I32Array, default=())
    op_bundle_tags = Attr(ArrayOf(Text), optional=True)

    @property
    def bundles(self) -> list[tuple[str, Sequence[Value]]]:
        return list(zip(self.op_bundle_tags or (), grouped(self.op_bundle_operands, self.op_bundle_sizes), strict=True))

    def verify_signature(self) -> None:
        check_sizes(self, self.op_bundle_operands, self.op_bundle_sizes, len(self.op_bundle_tags or ()))


def _parse_parameters(p: Parser) -> tuple[list[Type], list[DictionaryAttr] | None]:
    parameters = p.list_of(lambda: (p.type(), p.attributes()), "(", ")")
    has_attributes = any(entries for _, entries in parameters)
    dictionaries = [DictionaryAttr.of(entries) for _, entries in parameters] if has_attributes else None
    return [type for type, _ in parameters], dictionaries


def _print_parameters(p: Printer, types: Sequence[Type], dictionaries: Sequence[DictionaryAttr] | None) -> None:
    p.write("(")
    for position, type in enumerate(types):
        p.write(", " if position else "", type)
        p.dictionary(dict(dictionaries[position].entries) if dictionaries else {})
    p.write(")")


class CallLike(Bundled):
    arg_attrs = DICTIONARIES
    res_attrs = DICTIONARIES

    @staticmethod
    def parse_ending(p: Parser, names: list[Any], is_indirect: bool = False) -> tuple[list[Value], dict[str, Any]]:
        """From the bundles on: the values of `names`, and the other arguments for `create`."""
        bundled, bundled_types, sizes, tags = _parse_bundles(p) or ([], [], [], None)
        fields = {"attributes": p.attributes()}
        p.expect(":")
        types = [p.type()] if is_indirect else []
        if is_indirect:
            p.expect(",")
        inputs, arg_attrs = _parse_parameters(p)
        p.expect("->")
        results, res_attrs = _parse_parameters(p) if p.peek("(") else ([p.type()], None)
        if len(results) > 1 or (results and results[0].full_name == "!llvm.void"):
            raise ValueError("a call has one result that is not void, or none")
        return p.resolve_all(names, types + inputs), fields | {
            "op_bundle_operands": p.resolve_all(bundled, bundled_types),
            "op_bundle_sizes": sizes,
            "op_bundle_tags": tags,
            "arg_attrs": arg_attrs,
            "res_attrs": res_attrs,
            "types": results,
        }

    def print_ending(self, p: Printer, arguments: Sequence[Value], elide: Sequence[str], *callee_type: Type) -> None:
        if self.op_bundle_tags:
            p.write(" ")
            _print_bundles(p, self.op_bundle_operands, None, self.op_bundle_sizes, self.op_bundle_tags)
        p.attributes(self, (*SIGNATURE_FIELDS, *elide))
        p.write(" : ", callee_type, ", " if callee_type else "")
        _print_parameters(p, [each.type for each in arguments], self.arg_attrs)
        p.write(" -> ")
        if self.result_types and not any(each.entries for each in self.res_attrs or ()):
            p.write(self.result_types)
        else:
            _print_parameters(p, self.result_types, self.res_attrs)

    def verify_signature(self) -> None:
        super().verify_signature()
        for dictionaries, values in ((self.arg_attrs, self.arguments), (self.res_attrs, self.results)):
            if dictionaries and len(dictionaries) != len(values):
                raise self.error(f"has attributes for {len(dictionaries)} values, but {len(values)} values")


class Calling(CallLike):
    """Calls `callee`, or without one its first operand. `var_callee_type` is the type of a variadic function."""

    var_callee_type = Attr(Signature, optional=True)
    callee = Attr(Symbol, optional=True)
    c_conv = CONVENTION
    callee_operands = Operands(AnyLLVM)
    result = OptionalResult(AnyLLVM)

    @property
    def arguments(self) -> tuple[Value, ...]:
        return self.callee_operands[self.callee is None :]

    @staticmethod
    def parse_target(p: Parser) -> tuple[str | None, list[Any]]:
        callee, names = (None, [p.operand()]) if p.peek("%") else (p.symbol(), [])
        return callee, names + p.operands("(", ")")

    @classmethod
    def parse_rest(cls, p: Parser, callee: str | None, names: list[Any], **fields: Any) -> Op:
        if p.accept("vararg"):
            p.expect("(")
            fields["var_callee_type"] = p.type()
            p.expect(")")
        operands, ending = cls.parse_ending(p, names, callee is None)
        return p.create(cls, operands, callee=callee, **fields, **ending)

    def print_target(self, p: Printer, *keywords: str) -> None:
        p.write(*[f" {word}" for word in (self.c_conv, *keywords) if word not in ("ccc", "none")], " ")
        p.write(self.callee_operands[0] if self.callee is None else SymbolRefAttr(self.callee))
        p.write("(", self.arguments, ")")

    def print_rest(self, p: Printer, *elide: str) -> None:
        if self.var_callee_type:
            p.write(" vararg(", self.var_callee_type, ")")
        callee_type = self.operand_types[: self.callee is None]
        self.print_ending(p, self.arguments, ("callee", "var_callee_type", "c_conv", *elide), *callee_type)

    def check_against(self, signature: FunctionType) -> None:
        given = tuple([each.type for each in self.arguments])
        fixed = given[: len(signature.inputs)] if signature.is_variadic else given
        if fixed != signature.inputs or self.result_types != signature.results:
            raise self.error(f"has the type {signature_of(given, self.result_types)}, but its callee has {signature}")

    def verify_signature(self) -> None:
        if self.callee is None and not (self.callee_operands and Pointer.accepts(self.callee_operands[0].type)):
            raise self.error("needs a callee, or a pointer as its first operand")
        super().verify_signature()
        if self.var_callee_type:
            if not self.var_callee_type.is_variadic:
                raise self.error("var_callee_type must be variadic")
            self.check_against(self.var_callee_type)


class Call(Calling, Accessing, name="llvm.call"):
    op_bundle_operands = Operands(AnyLLVM)
    fastmath_flags = FASTMATH
    tail_call_kind = Attr(DialectKind(TailCallKindAttr), name="TailCallKind", default="none")
    memory_effects = Attr(Rare("memory_effects"), optional=True)
    convergent = no_unwind = will_return = no_inline = always_inline = inline_hint = Attr(Unit)
    refers_to = "callee"

    @classmethod
    def parse(cls, p: Parser) -> Op:
        c_conv, tail_call_kind = p.optional_keyword(CONVENTIONS), p.optional_keyword(TailCallKindAttr.cases)
        return cls.parse_rest(p, *cls.parse_target(p), c_conv=c_conv, tail_call_kind=tail_call_kind)

    def print(self, p: Printer) -> None:
        self.print_target(p, self.tail_call_kind)
        self.print_rest(p, "tail_call_kind")

    def verify_target(self, target: Op | None) -> None:
        if self.callee is None:
            return
        signature = getattr(target, "function_type", None)
        if not isinstance(signature, FunctionType):
            raise self.error(f"'{self.callee}' is not an LLVM function")
        if signature.is_variadic and not self.var_callee_type:
            raise self.error("calls a variadic function, so it needs vararg(...)")
        self.check_against(signature)


def call(b: Builder, function: Func, arguments: Sequence[Value | float]) -> Call:
    """A Python number becomes a constant of its parameter's type."""
    signature = function.function_type
    values = [
        each if isinstance(each, Value) else b.constant(each, signature.inputs[position], "llvm")
        for position, each in enumerate(arguments)
    ]
    variadic_type = signature if signature.is_variadic else None
    return b.op(Call, values, callee=function.sym_name, var_callee_type=variadic_type, types=signature.results)
