"""What the functions of every dialect share: their fields, the syntax of their signature, and their checks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from mlirc.ir import Attr, Op, Type
from mlirc.ir.kinds import ArrayOf, Dictionary, Text
from mlirc.ir.traits import AFFINE_SCOPE, ALLOCATION_SCOPE, ISOLATED, SYMBOL
from mlirc.ir.types import FunctionType

if TYPE_CHECKING:
    from mlirc.syntax.parser import Parser
    from mlirc.syntax.printer import Printer
    from mlirc.syntax.scopes import Name

VISIBILITIES = ("public", "private", "nested")


class ParsedSignature(NamedTuple):
    names: list[Name]
    inputs: list[Type]
    results: list[Type]
    is_variadic: bool
    attribute_fields: dict[str, Any]
    """`arg_attrs` and `res_attrs`, for `create`."""


class FunctionLike(Op, traits=SYMBOL | ISOLATED | AFFINE_SCOPE | ALLOCATION_SCOPE):
    """A subclass adds `function_type`, whose value has `inputs` and `results`, and the region `body`."""

    sym_name = Attr(Text)
    sym_visibility = Attr(Text, optional=True)
    arg_attrs = Attr(ArrayOf(Dictionary), optional=True)
    res_attrs = Attr(ArrayOf(Dictionary), optional=True)

    @property
    def is_external(self) -> bool:
        return self.body.is_empty

    @property
    def is_public(self) -> bool:
        return self.sym_visibility in (None, "public")

    def verify_signature(self) -> None:
        if self.sym_visibility not in (None, *VISIBILITIES):
            raise self.error(f"visibility expected to be one of {', '.join(VISIBILITIES)}")
        signature = self.function_type
        for what, given, types in (
            ("argument", self.arg_attrs, signature.inputs),
            ("result", self.res_attrs, signature.results),
        ):
            if given is not None and len(given) != len(types):
                raise self.error(f"has attributes for {len(given)} {what}s, but {len(types)} {what}s")
            if any("." not in name for each in given or () for name, _ in each.entries):
                raise self.error(f"{what}s may only have dialect attributes")


def parse_signature(p: Parser, allow_variadic: bool = False) -> ParsedSignature:
    """`(%a: i32 {attrs}, ...) -> (f32 {attrs})`."""
    p.expect("(")
    names, inputs, input_attributes = p.parameters()
    is_variadic = allow_variadic and (p.accept(",") or not inputs) and not p.peek(")")
    if is_variadic:
        p.expect("...")
    p.expect(")")
    results: list[Type] = []
    result_attributes = None
    if p.accept("->"):
        if p.accept("("):
            named, results, result_attributes = p.parameters()
            if named:
                raise p.error("a result has no name", named[0].position)
            p.expect(")")
        else:
            results = [p.type()]
    fields = {"arg_attrs": input_attributes, "res_attrs": result_attributes}
    return ParsedSignature(names, inputs, results, is_variadic, fields)


def parse_body(p: Parser, signature: ParsedSignature) -> Any:
    """The region, or None for a declaration."""
    if not p.peek("{"):
        return None
    start, body = p.position, p.region(signature.names)
    if body.is_empty:
        raise p.error("expected non-empty function body", start)
    return body


def print_signature(p: Printer, function: FunctionLike, is_variadic: bool = False) -> None:
    signature, body, result_attributes = function.function_type, function.body, function.res_attrs
    inputs, results = signature.inputs, signature.results
    p.write("(")
    p.parameters(inputs if body.is_empty else body.entry.arguments, function.arg_attrs)
    p.write((", ...)" if inputs else "...)") if is_variadic else ")")
    if (
        len(results) == 1
        and not isinstance(results[0], FunctionType)
        and not (result_attributes and result_attributes[0].entries)
    ):
        p.write(" -> ", results)
    elif results:
        p.write(" -> (")
        p.parameters(results, result_attributes)
        p.write(")")


def print_body(p: Printer, function: FunctionLike, elide: Sequence[str] = ()) -> None:
    """The attributes that the signature did not show, then the region."""
    p.attributes(function, ("sym_name", "function_type", "arg_attrs", "res_attrs", *elide), keyword=True)
    if not function.is_external:
        p.write(" ")
        p.region(function.body, arguments=False)
