"""Tensors and vectors of constants, held as the bytes that they have in memory."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, ClassVar

from mlirc.ir.attribute import Attribute, Show, Type
from mlirc.ir.attributes import FloatAttr, IntegerAttr, scalar_attribute, spell_scalar, wrap
from mlirc.ir.spelling import keyword_or_quoted, quoted
from mlirc.ir.types import ComplexType, FloatType, RankedType, byte_size, i1

MOST_LISTED = 100  # more elements print in hexadecimal, as upstream's do


def scalar_type_of(element: Type) -> Type:
    return element.part if isinstance(element, ComplexType) else element


def _nested(texts: list[str], shape: tuple[int, ...]) -> str:
    for size in reversed(shape) if len(texts) > 1 else ():
        texts = [f"[{', '.join(texts[at : at + size])}]" for at in range(0, len(texts), size)]
    return "".join(texts)


class DenseAttr(Attribute):
    type: RankedType
    data: bytes  # little-endian, `byte_size` bytes an element; one element for a splat

    @staticmethod
    def of(type: Any, values: Iterable[Any]) -> DenseAttr:
        """From Python numbers in row-major order, or from one for a splat."""
        scalar = scalar_type_of(type.element)
        return DenseAttr.of_bits(type, map(scalar.format.to_bits, values) if isinstance(scalar, FloatType) else values)

    @staticmethod
    def of_bits(type: Any, scalars: Iterable[int]) -> DenseAttr:
        scalar = scalar_type_of(type.element)
        size, mask = byte_size(scalar), (1 << scalar.width) - 1
        return DenseAttr(type, b"".join([(bits & mask).to_bytes(size, "little") for bits in scalars]))

    def canonical(self) -> Attribute:
        size, count = byte_size(self.type.element), self.type.size
        if len(self.data) not in (size, size * count):
            raise ValueError(f"the data does not fit '{self.type}'")
        if len(self.data) > size and self.data[:size] == self.data[-size:] and self.data[size:] == self.data[:-size]:
            return DenseAttr(self.type, self.data[:size])
        return self

    @property
    def is_splat(self) -> bool:
        return len(self.data) == byte_size(self.type.element)

    def stored_bits(self) -> list[int]:
        """Each scalar in `data`: an integer's value, or a float's bits."""
        scalar = scalar_type_of(self.type.element)
        size = byte_size(scalar)
        raw = [int.from_bytes(self.data[at : at + size], "little") for at in range(0, len(self.data), size)]
        return raw if isinstance(scalar, FloatType) else [wrap(bits, scalar) for bits in raw]

    def values(self) -> list[Any]:
        """Every scalar as a Python number, in row-major order."""
        scalar, stored = scalar_type_of(self.type.element), self.stored_bits()
        numbers = list(map(scalar.format.from_bits, stored)) if isinstance(scalar, FloatType) else stored
        return numbers * self.type.size if self.is_splat else numbers

    @property
    def splat(self) -> IntegerAttr | FloatAttr | None:
        element = self.type.element
        if not self.is_splat or isinstance(element, ComplexType):
            return None
        (bits,) = self.stored_bits()
        return FloatAttr(bits, element) if isinstance(element, FloatType) else IntegerAttr(bits, element)

    @property
    def number(self) -> Any:
        splat = self.splat
        return splat and splat.number

    def spell(self, show: Show) -> str:
        return f"dense<{self.spell_elements()}> : {show(self.type)}"

    def spell_elements(self, most_listed: float = MOST_LISTED) -> str:
        element = self.type.element
        if not self.is_splat and self.type.size > most_listed:
            return f'"0x{self._packed().hex().upper()}"'
        texts = [spell_scalar(bits, scalar_type_of(element)) for bits in self.stored_bits()]
        if isinstance(element, ComplexType):
            texts = [f"({real},{imaginary})" for real, imaginary in zip(texts[::2], texts[1::2], strict=True)]
        return _nested(texts, self.type.shape)

    def _packed(self) -> bytes:
        """Hexadecimal text has a bit for an i1, and no padding after a wide odd integer."""
        scalar = scalar_type_of(self.type.element)
        if scalar is i1:
            bits = self.data.translate(bytes.maketrans(b"\0\1", b"01"))
            return int(bits[::-1], 2).to_bytes((len(bits) + 7) // 8, "little")
        used, size = (scalar.width + 7) // 8, byte_size(scalar)
        return (
            self.data if used == size else b"".join(self.data[at : at + used] for at in range(0, len(self.data), size))
        )


class StringsAttr(Attribute):
    """Dense elements of a type that is not a number."""

    type: RankedType
    strings: tuple[str, ...]  # one for a splat

    def canonical(self) -> Attribute:
        return StringsAttr(self.type, self.strings[:1]) if len(self.strings) > 1 == len({*self.strings}) else self

    def spell_elements(self) -> str:
        return _nested(list(map(quoted, self.strings)), self.type.shape)

    def spell(self, show: Show) -> str:
        return f"dense<{self.spell_elements()}> : {show(self.type)}"


class SparseAttr(Attribute):
    """Zero, but for `values` at `indices`."""

    type: RankedType
    indices: DenseAttr
    values: DenseAttr | StringsAttr

    def canonical(self) -> Attribute:
        (count, *rank), shape = self.indices.type.shape, self.type.shape
        if (rank or [1]) != [len(shape)] or self.values.type.shape != (count,):
            raise ValueError("expected an index of the type's rank for each value")
        if not all(0 <= at < size for at, size in zip(self.indices.values(), shape * count, strict=True)):
            raise ValueError("a sparse index is not contained within the value shape")
        return self

    def spell(self, show: Show) -> str:
        entries = f"{self.indices.spell_elements(math.inf)}, {self.values.spell_elements()}"
        return f"sparse<{entries if self.values.type.size else ''}> : {show(self.type)}"


class ResourceAttr(Attribute):
    """Constants held by reference, such as a model's weights. `data` is a contiguous buffer, or None if absent."""

    is_distinct: ClassVar[bool] = True
    type: RankedType
    blob: Blob

    @property
    def data(self) -> Any:
        return self.blob.data

    def spell(self, show: Show) -> str:
        return f"dense_resource<{keyword_or_quoted(self.blob.name)}> : {show(self.type)}"


class Blob:
    """Compared by identity, so that no weight is ever hashed."""

    def __init__(self, name: str, data: Any = None) -> None:
        self.name = name
        self.data = data
        self.alignment = 64


def constant_attribute(value: Any, type: Type) -> Attribute:
    """A Python number as a scalar or a splat of `type`."""
    if not isinstance(type, RankedType):
        return scalar_attribute(value, type)
    scalar = scalar_attribute(value, type.element)
    return DenseAttr.of_bits(type, [scalar.bits if isinstance(scalar, FloatAttr) else scalar.value])
