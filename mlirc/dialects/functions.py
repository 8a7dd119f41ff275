"""What the functions of every dialect share: their fields, the syntax of their signature, and their checks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from mlirc.ir import Attr, Op, Type
from mlirc.ir.attributes import DictionaryAttr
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


def _dictionaries(entries: list[dict[str, Any]]) -> list[DictionaryAttr] | None:
    return list(map(DictionaryAttr.of, entries)) if any(entries) else None


def parse_signature(p: Parser, allow_variadic: bool = False) -> ParsedSignature:
    """`(%a: i32 {attrs}, ...) -> (f32 {attrs})`, with names for all the arguments or for none."""
    names: list[Name] = []
    inputs: list[Type] = []
    input_attributes = []
    is_variadic = False
    p.expect("(")
    while not is_variadic and (p.accept(",") if inputs else not p.peek(")")):
        if allow_variadic and p.accept("..."):
            is_variadic = True
        elif names or (not inputs and p.peek("%")):
            names.append(p.argument(attributes=True))
            inputs.append(names[-1].type)
            input_attributes.append(names[-1].attributes)
        else:
            inputs.append(p.type())
            input_attributes.append(p.attributes())
            p.optional_location()
    p.expect(")")
    results = []
    if p.accept("->"):
        results = p.list_of(lambda: (p.type(), p.attributes()), "(", ")") if p.peek("(") else [(p.type(), {})]
    fields = {"arg_attrs": _dictionaries(input_attributes), "res_attrs": _dictionaries([each for _, each in results])}
    return ParsedSignature(names, inputs, [type for type, _ in results], is_variadic, fields)


def parse_body(p: Parser, signature: ParsedSignature) -> Any:
    """The region, or None for a declaration."""
    if not p.peek("{"):
        return None
    start, body = p.position, p.region(signature.names)
    if body.is_empty:
        raise p.error("expected non-empty function body", start)
    return body


def _entries(dictionaries: Sequence[DictionaryAttr] | None, position: int) -> dict[str, Any]:
    return dict(dictionaries[position].entries) if dictionaries else {}


def print_signature(p: Printer, function: FunctionLike, is_variadic: bool = False) -> None:
    inputs, results = function.function_type.inputs, function.function_type.results
    arguments = () if function.is_external else function.body.entry.arguments
    input_attributes, result_attributes = function.arg_attrs, function.res_attrs
    p.write("(")
    for position, type in enumerate(inputs):
        p.write(", " if position else "")
        if arguments:
            p.argument(arguments[position], _entries(input_attributes, position))
        else:
            p.write(type)
            p.dictionary(_entries(input_attributes, position))
    p.write((", ...)" if inputs else "...)") if is_variadic else ")")
    if results:
        enclosed = len(results) > 1 or isinstance(results[0], FunctionType) or _entries(result_attributes, 0)
        p.write(" -> (" if enclosed else " -> ")
        for position, type in enumerate(results):
            p.write(", " if position else "", type)
            p.dictionary(_entries(result_attributes, position))
        p.write(")" if enclosed else "")


def print_body(p: Printer, function: FunctionLike, elide: Sequence[str] = ()) -> None:
    """The attributes that the signature did not show, then the region."""
    p.attributes(function, ("sym_name", "function_type", "arg_attrs", "res_attrs", *elide), keyword=True)
    if not function.is_external:
        p.write(" ")
        p.region(function.body, arguments=False)
