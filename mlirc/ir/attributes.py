"""The builtin attributes, but for tensors of constants (elements.py), maps (affine.py) and locations."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

from mlirc.ir.attribute import Attribute, Show, Type
from mlirc.ir.spelling import keyword_or_quoted, quoted
from mlirc.ir.types import FloatType, f64, i1, i64


def wrap(value: int, type: Type) -> int:
    """`value` as `type` holds it: signed, unless the type is unsigned or i1."""
    width = type.width
    value &= (1 << width) - 1
    is_signed = type.signedness != "u" and type is not i1 and width
    return value - (value >> width - 1 << width) if is_signed else value


class UnitAttr(Attribute):
    def spell(self, show: Show) -> str:
        return "unit"


class IntegerAttr(Attribute):
    value: int
    type: Type = i64

    def canonical(self) -> Attribute:
        held = wrap(self.value, self.type)
        return self if held == self.value and not isinstance(self.value, bool) else IntegerAttr(held, self.type)

    @property
    def number(self) -> int:
        return self.value

    def spell(self, show: Show) -> str:
        return spell_scalar(self.value, i1) if self.type is i1 else f"{self.value} : {show(self.type)}"


class FloatAttr(Attribute):
    bits: int
    type: FloatType

    @staticmethod
    def of(value: float, type: Any = f64) -> FloatAttr:
        return FloatAttr(type.format.to_bits(value), type)

    @property
    def value(self) -> float:
        return self.type.format.from_bits(self.bits)

    number = value

    def spell(self, show: Show) -> str:
        return f"{self.type.format.spell(self.bits)} : {show(self.type)}"


def spell_scalar(bits: int, type: Type) -> str:
    """An integer, or the bits of a float, with no type after it."""
    if isinstance(type, FloatType):
        return type.format.spell(bits)
    return ("false", "true")[bits & 1] if type is i1 else str(bits)


def scalar_attribute(value: Any, type: Type) -> IntegerAttr | FloatAttr:
    if isinstance(type, FloatType):
        return FloatAttr.of(value, type)
    if not hasattr(type, "signedness") or value != int(value):
        raise TypeError(f"{value} is not a value of type {type}")
    return IntegerAttr(int(value), type)


class StringAttr(Attribute):
    value: str
    type: Type | None = None

    def spell(self, show: Show) -> str:
        return quoted(self.value) + (f" : {show(self.type)}" if self.type else "")


class SymbolRefAttr(Attribute):
    root: str
    nested: tuple[str, ...] = ()

    def spell(self, show: Show) -> str:
        return "::".join("@" + keyword_or_quoted(name) for name in (self.root, *self.nested))


def spell_nested(attribute: Attribute, show: Show) -> str:
    """Inside an array, i64 and f64 are left for the reader to assume."""
    text = show(attribute)
    if isinstance(attribute, IntegerAttr) and attribute.type is i64:
        return text.partition(" ")[0]
    if isinstance(attribute, FloatAttr) and attribute.type is f64 and not text.startswith("0x"):
        return text.partition(" ")[0]
    return text


class ArrayAttr(Attribute):
    items: tuple[Any, ...]

    def spell(self, show: Show) -> str:
        return f"[{', '.join(spell_nested(item, show) for item in self.items)}]"


class DenseArrayAttr(Attribute):
    element: Type
    values: tuple[int, ...]  # floats as their bits

    def spell(self, show: Show) -> str:
        values = ", ".join(spell_scalar(value, self.element) for value in self.values)
        return f"array<{show(self.element)}{values and ': '}{values}>"


class DictionaryAttr(Attribute):
    entries: tuple[tuple[str, Attribute], ...]  # sorted by name

    @staticmethod
    def of(entries: Mapping[str, Attribute]) -> DictionaryAttr:
        return DictionaryAttr(tuple(sorted(entries.items())))

    def get(self, name: str) -> Any:
        return next((value for key, value in self.entries if key == name), None)

    def spell(self, show: Show) -> str:
        entries = (
            keyword_or_quoted(key) + ("" if value is unit else f" = {show(value)}") for key, value in self.entries
        )
        return f"{{{', '.join(entries)}}}"


class DistinctAttr(Attribute):
    """Equal only to itself. Each file numbers them in the order of their first use."""

    is_distinct: ClassVar[bool] = True
    referenced: Attribute

    def alias(self) -> str | None:
        return None if self.referenced is unit else "distinct"

    def spell(self, show: Show, number: int = 0) -> str:
        return f"distinct[{number}]<{'' if self.referenced is unit else show(self.referenced)}>"


class OpaqueAttr(Attribute):
    """An attribute of an unknown dialect."""

    text: str
    type: Type | None = None

    def spell(self, show: Show) -> str:
        return self.text + (f" : {show(self.type)}" if self.type else "")


unit = UnitAttr()
false, true = IntegerAttr(0, i1), IntegerAttr(1, i1)
