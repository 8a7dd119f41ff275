"""The grammar of the builtin attributes, but for numbers, strings and symbols, which the core reads."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from mlirc.ir import attributes, locations
from mlirc.ir.attribute import Attribute, Type
from mlirc.ir.types import FloatType, IntegerType, StridedLayout
from mlirc.syntax.affine import parse_map_or_set
from mlirc.syntax.builtin_types import parse_named
from mlirc.syntax.elements import parse_dense, parse_resource, parse_sparse

if TYPE_CHECKING:
    from mlirc.syntax.attribute_parser import AttributeParser


def parse_attribute(p: AttributeParser, type: Type | None = None) -> Attribute:
    if p.peek("#"):
        return parse_named(p, type)
    if p.peek("["):
        return attributes.ArrayAttr(tuple(p.list_of(p.attribute, "[", "]")))
    if p.peek("{"):
        return attributes.DictionaryAttr.of(p.attributes())
    if keyword := p.optional_keyword(ATTRIBUTE_KEYWORDS):
        return ATTRIBUTE_KEYWORDS[keyword](p, type)
    if not p.at_type():
        raise p.error("expected an attribute")
    return p.type()


def _dense_array(p: AttributeParser, _: Type | None) -> Attribute:
    p.expect("<")
    start, element = p.position, p.type()
    if not isinstance(element, IntegerType | FloatType) or (element.width % 8 and element.width != 1):
        raise p.error("expected an integer or float type of whole bytes", start)
    values = p.list_of(lambda: p.scalar_bits(element)) if p.accept(":") else []
    p.expect(">")
    if isinstance(element, IntegerType):
        values = [attributes.wrap(value, element) for value in values]
    return attributes.DenseArrayAttr(element, tuple(values))


def _strided(p: AttributeParser, _: Type | None) -> Attribute:
    def size() -> int | None:
        return None if p.accept("?") else p.integer()

    p.expect("<")
    strides, offset = p.list_of(size, "[", "]"), 0
    if p.accept(","):
        p.expect("offset")
        p.expect(":")
        offset = size()  # type: ignore[assignment]
    p.expect(">")
    return StridedLayout(tuple(strides), offset)


def _distinct(p: AttributeParser, _: Type | None) -> Attribute:
    start = p.position
    p.expect("[")
    name = f"distinct[{p.integer()}]"
    p.expect("]")
    p.expect("<")
    referenced = attributes.unit if p.peek(">") else p.attribute()
    p.expect(">")
    known = p.aliases.setdefault(name, attributes.DistinctAttr(referenced))
    if known.referenced is not referenced:
        raise p.error(f"referenced attribute does not match previous definition: {known.referenced}", start)
    return known


def _in_parentheses(p: AttributeParser) -> locations.Location:
    p.expect("(")
    location = parse_location(p)
    p.expect(")")
    return location


def parse_location(p: AttributeParser) -> locations.Location:
    """What stands inside `loc(...)`."""
    start = p.position
    if p.peek("#"):
        named = parse_named(p)
        if not isinstance(named, locations.Location):
            raise p.error("expected a location", start)
        return named
    if p.peek('"'):
        name = p.string()
        if p.accept(":"):
            return _file_location(p, name)
        return locations.NamedLocation(name, _in_parentheses(p) if p.peek("(") else locations.Location())
    kind = p.keyword(("unknown", "callsite", "fused"))
    if kind == "callsite":
        p.expect("(")
        callee = parse_location(p)
        p.expect("at")
        caller = parse_location(p)
        p.expect(")")
        return locations.CallSiteLocation(callee, caller)
    if kind == "fused":
        metadata = p.list_of(p.attribute, "<", ">")[0] if p.peek("<") else None
        return locations.fuse(p.list_of(lambda: parse_location(p), "[", "]"), metadata)
    return locations.Location()


def _file_location(p: AttributeParser, file: str) -> locations.Location:
    line = p.integer()
    column = p.integer() if p.accept(":") else 0
    if not p.accept("to"):
        return locations.FileLocation(file, line, column)
    end_line = line if p.peek(":") else p.integer()
    p.expect(":")
    return locations.FileLocation(file, line, column, (end_line, p.integer()))


ATTRIBUTE_KEYWORDS: dict[str, Any] = {
    "true": lambda p, _: attributes.true,
    "false": lambda p, _: attributes.false,
    "unit": lambda p, _: attributes.unit,
    "array": _dense_array,
    "strided": _strided,
    "dense": parse_dense,
    "sparse": parse_sparse,
    "distinct": _distinct,
    "dense_resource": parse_resource,
    "affine_map": lambda p, _: parse_map_or_set(p, is_set=False),
    "affine_set": lambda p, _: parse_map_or_set(p, is_set=True),
    "loc": lambda p, _: _in_parentheses(p),
}
