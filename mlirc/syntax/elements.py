"""The text of constant tensors: `dense<...>`, `dense_resource<...>` and the blobs at the end of a file."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from mlirc.ir.attribute import Attribute, Type
from mlirc.ir.elements import Blob, DenseAttr, ResourceAttr, scalar_type_of
from mlirc.ir.spelling import keyword_or_quoted
from mlirc.ir.types import ComplexType, FloatType, IndexType, IntegerType, RankedType, byte_size, i1

if TYPE_CHECKING:
    from mlirc.syntax.attribute_parser import AttributeParser

BLOB_ALIGNMENT = 64


def _static_type(p: AttributeParser, type: Type | None) -> RankedType:
    start = p.position
    if type is None:
        p.expect(":")
        type = p.type()
    if not isinstance(type, RankedType) or not type.is_static:
        raise p.error("elements literal type must be a shaped type with a static shape", start)
    return type


def parse_dense(p: AttributeParser, given: Type | None) -> Attribute:
    """The type comes last but says how to read the elements, so it is read first."""
    start = p.position
    if not p.peek("<"):
        raise p.error("expected '<' after 'dense'")
    p.group()
    type = _static_type(p, given)
    if not isinstance(scalar_type_of(type.element), IntegerType | IndexType | FloatType):
        raise p.error(f"dense elements of type '{type.element}' are not supported", start)
    end, p.position = p.position, start + 1
    if p.peek('"'):
        parsed = DenseAttr(type, _unpacked(_hex_bytes(p), type))
    else:
        scalars: list[int] = []
        if p.peek("["):
            _nested_elements(p, type, 0, scalars)
        elif not p.peek(">") or type.size:
            _element(p, type.element, scalars)
        parsed = DenseAttr.of_bits(type, scalars)
    p.expect(">")
    p.position = end
    return parsed


def _element(p: AttributeParser, element: Type, scalars: list[int]) -> None:
    if not isinstance(element, ComplexType):
        scalars.append(p.scalar_bits(element))
        return
    start, parts = p.position, p.list_of(lambda: p.scalar_bits(element.part), "(", ")")
    if len(parts) != 2:
        raise p.error("expected a real and an imaginary part", start)
    scalars += parts


def _nested_elements(p: AttributeParser, type: RankedType, axis: int, scalars: list[int]) -> None:
    start = p.position
    if axis + 1 < type.rank:
        count = len(p.list_of(lambda: _nested_elements(p, type, axis + 1, scalars), "[", "]"))
    else:
        count = len(p.list_of(lambda: _element(p, type.element, scalars), "[", "]"))
    if axis >= type.rank or count != type.shape[axis]:
        raise p.error(f"the shape of the elements does not match '{type}'", start)


def _hex_bytes(p: AttributeParser) -> bytes:
    start, text = p.position, p.string()
    try:
        if text.startswith("0x"):
            return bytes.fromhex(text[2:])
    except ValueError:
        pass
    raise p.error("expected a string of hex digits that starts with 0x", start)


def _unpacked(data: bytes, type: RankedType) -> bytes:
    """The inverse of `DenseAttr._packed`."""
    scalar = scalar_type_of(type.element)
    if scalar is i1 and data in (b"\0", b"\xff"):
        return bytes([data[0] & 1])
    if scalar is i1 and len(data) == (type.size + 7) // 8:
        return bytes(data[at // 8] >> at % 8 & 1 for at in range(type.size))
    used, size = (scalar.width + 7) // 8, byte_size(scalar)
    if used in (0, size):
        return data
    return b"".join(data[at : at + used].ljust(size, b"\0") for at in range(0, len(data), used))


def _blob(p: AttributeParser) -> Blob:
    name = p.keyword_or_string()
    return p.blobs.setdefault(name, Blob(name))


def parse_resource(p: AttributeParser, given: Type | None) -> Attribute:
    p.expect("<")
    blob = _blob(p)
    p.expect(">")
    return ResourceAttr(_static_type(p, given), blob)


def parse_file_metadata(p: AttributeParser) -> None:
    """`{-# ... #-}`. Only the builtin dialect's resources mean anything here."""

    def key() -> str:
        name = p.keyword()
        p.expect(":")
        return name

    def resource() -> None:
        blob = _blob(p)
        p.expect(":")
        blob.data = _hex_bytes(p)[4:]  # after the alignment

    def owner() -> object:
        return p.list_of(resource, "{", "}") if key() == "builtin" else p.group()

    def section() -> object:
        return p.list_of(owner, "{", "}") if key() == "dialect_resources" else p.group()

    p.list_of(section, "{-#", "#-}")


def spell_file_metadata(blobs: Iterable[Blob]) -> str:
    alignment = BLOB_ALIGNMENT.to_bytes(4, "little").hex()
    entries = ",\n".join(
        f'      {keyword_or_quoted(blob.name)}: "0x{alignment}{memoryview(blob.data).hex().upper()}"'
        for blob in blobs
        if blob.data is not None
    )
    return entries and f"\n{{-#\n  dialect_resources: {{\n    builtin: {{\n{entries}\n    }}\n  }}\n#-}}\n"
