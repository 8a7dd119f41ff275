"""The grammar of the builtin types, and the way to a dialect's own types and attributes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from mlirc.ir import registry, types
from mlirc.ir.affine import AffineMap
from mlirc.ir.attribute import Attribute, Type
from mlirc.ir.attributes import OpaqueAttr
from mlirc.ir.floats import FORMATS
from mlirc.syntax.spellings import all_spellings

if TYPE_CHECKING:
    from mlirc.syntax.attribute_parser import AttributeParser

_PLAIN: dict[str, Type] = {"index": types.index, "none": types.none} | {name: types.FloatType(name) for name in FORMATS}


def _integer_type(word: str) -> Type | None:
    signedness, _, width = word.partition("i")
    return types.IntegerType(int(width), signedness) if signedness in ("", "s", "u") and width.isdigit() else None


def is_type_keyword(word: str) -> bool:
    return word in _PLAIN or word in _BRACKETED or (word.lstrip("su")[:1] == "i" and word.lstrip("sui").isdigit())


def parse_type(p: AttributeParser) -> Attribute:
    if p.peek("!"):
        return parse_named(p)
    start = p.position
    word = p.optional_keyword() or ""
    if word in _BRACKETED:
        p.expect("<")
        parsed = _BRACKETED[word](p)
        p.expect(">")
        return parsed
    plain = _PLAIN.get(word) or _integer_type(word)
    if not plain:
        raise p.error("expected a type", start)
    return plain


def parse_named(p: AttributeParser, type: Type | None = None) -> Attribute:
    """`#alias`, `#dialect.name<...>` or `#dialect<name ...>`, and the same with `!`."""
    start = p.position
    name = p.prefixed_name()
    has_body = p.peek("<") and p.position == start + len(name)
    if "." not in name and not has_body:
        if name not in p.aliases:
            raise p.error(f"undefined symbol alias id '{name[1:]}'", start)
        return p.aliases[name]
    dialect = name[1:].partition(".")[0]
    if not registry.find_dialect(dialect):
        if not p.allow_unregistered:
            raise p.error(f"'{name}' is of an unknown dialect; --allow-unregistered-dialect lets it through", start)
        return _parse_opaque(p, name + (p.group() if has_body else ""), type)
    if cls := registry.find_attribute(name):
        return cls.parse_body(p)
    after_name = p.position
    if "." not in name and p.accept("<") and (cls := registry.find_attribute(f"{name}.{p.optional_keyword()}")):
        parsed = cls.parse_body(p)
        p.expect(">")
        return parsed
    for spelling in all_spellings():
        p.position = after_name
        if other := spelling.parse_attribute(name, p):
            return other
    raise p.error(f"unknown {'type' if name[0] == '!' else 'attribute'} '{name}'", start)


def _parse_opaque(p: AttributeParser, text: str, type: Type | None) -> Attribute:
    dialect, _, body = text.partition("<")
    stem = body[:-1].partition("<")[0]
    # Upstream prints the short form wherever the body allows it.
    if "." not in dialect and stem[:1].isalpha() and stem.replace(".", "_").isidentifier():
        if stem == body[:-1] or body.endswith(">>"):
            text = f"{dialect}.{body[:-1]}"
    if text[0] == "!":
        return types.OpaqueType(text)
    return OpaqueAttr(text, p.type() if type is None and p.accept(":") else None)


def _shape(p: AttributeParser) -> list[int | None] | None:
    if not p.accept("*"):
        return p.dimensions()
    _expect_x(p)
    return None


def _expect_x(p: AttributeParser) -> None:
    if not p.accept_character("x"):
        raise p.error("expected 'x' in dimension list")


def _tensor(p: AttributeParser) -> Type:
    shape, element = _shape(p), p.type()
    if shape is None:
        return types.UnrankedTensorType(element)
    tensor = types.TensorType(tuple(shape), element, p.attribute() if p.accept(",") else None)
    if check := getattr(tensor.encoding, "check_tensor", None):
        check(tensor)
    return tensor


def _memref(p: AttributeParser) -> Type:
    shape, element = _shape(p), p.type()
    layout = memory_space = None
    while p.accept(","):
        start, extra = p.position, p.attribute()
        if memory_space:
            raise p.error("expected memory space to be last in memref type", start)
        if not isinstance(extra, AffineMap | types.StridedLayout):
            memory_space = extra
        elif shape is None:
            raise p.error("an unranked memref cannot have a layout", start)
        else:
            layout = extra
    if shape is None:
        return types.UnrankedMemRefType(element, memory_space)
    return types.MemRefType(tuple(shape), element, layout, memory_space)


def _vector(p: AttributeParser) -> Type:
    shape = p.dimensions()
    scalable = [False] * len(shape)
    while p.accept("["):
        shape.append(p.integer())
        p.expect("]")
        _expect_x(p)
        fixed = p.dimensions()
        shape += fixed
        scalable += [True] + [False] * len(fixed)
    return types.VectorType(tuple(shape), p.type(), tuple(scalable))


_BRACKETED: dict[str, Any] = {
    "tensor": _tensor,
    "memref": _memref,
    "vector": _vector,
    "complex": lambda p: types.ComplexType(p.type()),
    "tuple": lambda p: types.TupleType(() if p.peek(">") else p.types()),
}
