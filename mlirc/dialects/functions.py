"""What the functions of every dialect share: their fields, the syntax of their signature, and their checks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from mlirc.ir import Attr, Op, Type
from mlirc.ir.kinds import ArrayOf, Dictionary, SymbolName, Word
from mlirc.ir.traits import AFFINE_SCOPE, ALLOCATION_SCOPE, ISOLATED, SYMBOL

if TYPE_CHECKING:
    from mlirc.syntax.parser import Parser
    from mlirc.syntax.printer import Printer
    from mlirc.syntax.scopes import Name

VISIBILITIES = ("public", "private", "nested")
Visibility = Word(*VISIBILITIES)


class ParsedSignature(NamedTuple):
    names: list[Name]
    inputs: tuple[Type, ...]
    results: tuple[Type, ...]
    is_variadic: bool
    attribute_fields: dict[str, Any]
    """`arg_attrs` and `res_attrs`, for `create`."""


class FunctionLike(Op, traits=SYMBOL | ISOLATED | AFFINE_SCOPE | ALLOCATION_SCOPE):
    """A subclass adds `function_type`, whose value has `inputs` and `results`, and the region `body`."""

    sym_name = Attr(SymbolName)
    sym_visibility = Attr(Visibility, optional=True)
    arg_attrs = Attr(ArrayOf(Dictionary), optional=True)
    res_attrs = Attr(ArrayOf(Dictionary), optional=True)

    @property
    def is_external(self) -> bool:
        return self.body.is_empty

    @property
    def is_public(self) -> bool:
        return self.sym_visibility in (None, "public")

    def verify_signature(self) -> None:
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
    names, inputs, results, input_attributes, result_attributes, is_variadic = p.signature(allow_variadic)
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
    p.signature(function.function_type, function.body, function.arg_attrs, function.res_attrs, is_variadic)


def print_body(p: Printer, function: FunctionLike, elide: Sequence[str] = ()) -> None:
    """The attributes that the signature did not show, then the region."""
    p.attributes(function, ("sym_name", "function_type", "arg_attrs", "res_attrs", *elide), keyword=True)
    if not function.is_external:
        p.write(" ")
        p.region(function.body, arguments=False)
