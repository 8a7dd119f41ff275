"""The text of constant tensors: `dense<...>`, `dense_resource<...>` and the blobs at the end of a file."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from mlirc.ir.attribute import Attribute, Type
from mlirc.ir.elements import Blob, DenseAttr, ResourceAttr, SparseAttr, StringsAttr, scalar_type_of
from mlirc.ir.spelling import keyword_or_quoted
from mlirc.ir.types import ComplexType, FloatType, IndexType, IntegerType, RankedType, TensorType, byte_size, i1, i64

if TYPE_CHECKING:
    from mlirc.syntax.attribute_parser import AttributeParser


def _static_type(p: AttributeParser, type: Type | None) -> RankedType:
    start = p.position
    if type is None:
        p.expect(":")
        type = p.type()
    if not isinstance(type, RankedType) or not type.is_static:
        raise p.error("elements literal type must be a shaped type with a static shape", start)
    return type


def _type_after_elements(p: AttributeParser, given: Type | None) -> tuple[RankedType, int]:
    """The type comes last but says how to read the elements, so it is read first. Also gives where it ends."""
    start = p.position
    if not p.peek("<"):
        raise p.error("expected '<'")
    p.group()
    type, end = _static_type(p, given), p.position
    p.position = start + 1
    return type, end


def parse_dense(p: AttributeParser, given: Type | None) -> Attribute:
    type, end = _type_after_elements(p, given)
    parsed = _literal(p, type)
    p.expect(">")
    p.position = end
    return parsed


def parse_sparse(p: AttributeParser, given: Type | None) -> Attribute:
    type, end = _type_after_elements(p, given)
    is_empty = p.peek(">")
    indices = _literal(p, TensorType(_shape_ahead(p) or (int(not is_empty), type.rank), i64))
    if not is_empty:
        p.expect(",")
    values = _literal(p, TensorType(_shape_ahead(p) or indices.type.shape[:1], type.element))
    p.expect(">")
    p.position = end
    return SparseAttr(type, indices, values)


def _shape_ahead(p: AttributeParser) -> tuple[int, ...]:
    def shape() -> tuple[int, ...]:
        if p.peek("["):
            rows = p.list_of(shape, "[", "]")
            return (len(rows), *(rows[0] if rows else ()))
        p.group() if p.peek("(") else p.attribute()
        return ()

    start, found = p.position, shape() if p.peek("[") else ()
    p.position = start
    return found


def _literal(p: AttributeParser, type: RankedType) -> Any:
    is_numeric = isinstance(scalar_type_of(type.element), IntegerType | IndexType | FloatType)
    if is_numeric and p.peek('"'):
        return DenseAttr(type, _unpacked(_hex_bytes(p), type))
    scalars: list[Any] = []

    def element() -> None:
        _element(p, type.element, scalars) if is_numeric else scalars.append(p.string())

    if p.peek("["):
        _nested_elements(p, type, 0, element)
    elif not p.peek(">") or type.size:
        element()
    return DenseAttr.of_bits(type, scalars) if is_numeric else StringsAttr(type, tuple(scalars))


def _element(p: AttributeParser, element: Type, scalars: list[int]) -> None:
    if not isinstance(element, ComplexType):
        scalars.append(p.scalar_bits(element))
        return
    start, parts = p.position, p.list_of(lambda: p.scalar_bits(element.part), "(", ")")
    if len(parts) != 2:
        raise p.error("expected a real and an imaginary part", start)
    scalars += parts


def _nested_elements(p: AttributeParser, type: RankedType, axis: int, element: Callable[[], None]) -> None:
    start = p.position
    item = element if axis + 1 >= type.rank else lambda: _nested_elements(p, type, axis + 1, element)
    count = len(p.list_of(item, "[", "]"))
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
        start, data = p.position, _hex_bytes(p)
        blob.alignment, blob.data = int.from_bytes(data[:4], "little"), data[4:]
        if len(data) < 4 or blob.alignment.bit_count() > 1:
            raise p.error("expected a power of two, the alignment, in the first four bytes", start)

    def skipped() -> object:
        p.keyword_or_string()
        p.expect(":")
        return p.list_of(skipped, "{", "}") if p.peek("{") else p.attribute()

    def owner(section: str) -> object:
        start, name = p.position, key()
        if section == "dialect_resources" and name != "builtin":
            raise p.error(f"dialect '{name}' has no resources that mlirc can keep", start)
        return p.list_of(resource if section == "dialect_resources" else skipped, "{", "}")

    def section() -> object:
        name = p.keyword(("dialect_resources", "external_resources"))
        p.expect(":")
        return p.list_of(lambda: owner(name), "{", "}")

    p.list_of(section, "{-#", "#-}")


def spell_file_metadata(blobs: Iterable[Blob]) -> str:
    contents = {
        blob: blob.alignment.to_bytes(4, "little") + bytes(blob.data) for blob in blobs if blob.data is not None
    }
    entries = ",\n".join(
        f'      {keyword_or_quoted(blob.name)}: "0x{data.hex().upper()}"' for blob, data in contents.items()
    )
    return entries and f"\n{{-#\n  dialect_resources: {{\n    builtin: {{\n{entries}\n    }}\n  }}\n#-}}\n"
