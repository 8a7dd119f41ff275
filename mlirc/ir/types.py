"""The builtin types. A size, stride or offset that is known only at run time is None."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, ClassVar

from mlirc.ir.affine import AffineMap
from mlirc.ir.attribute import Attribute, Show, Type
from mlirc.ir.floats import FORMATS, FloatFormat

Size = int | None
MAX_INTEGER_WIDTH = (1 << 24) - 1


def spell_size(size: Size) -> str:
    return "?" if size is None else str(size)


class IntegerType(Type):
    width: int
    signedness: str = ""  # or "s" or "u"

    def canonical(self) -> Attribute:
        if not 0 <= self.width <= MAX_INTEGER_WIDTH:
            raise ValueError(f"integer bitwidth is limited to {MAX_INTEGER_WIDTH} bits")
        return self

    def spell(self, show: Show) -> str:
        return f"{self.signedness}i{self.width}"


class IndexType(Type):
    width: ClassVar[int] = 64
    signedness: ClassVar[str] = ""

    def spell(self, show: Show) -> str:
        return "index"


class FloatType(Type):
    name: str

    @cached_property
    def format(self) -> FloatFormat:
        return FORMATS[self.name]

    @property
    def width(self) -> int:
        return FORMATS[self.name].width

    def spell(self, show: Show) -> str:
        return self.name


class NoneType(Type):
    def spell(self, show: Show) -> str:
        return "none"


class ComplexType(Type):
    part: Type

    def canonical(self) -> Attribute:
        if not isinstance(self.part, IntegerType | FloatType):
            raise ValueError("invalid element type for complex")
        return self

    def spell(self, show: Show) -> str:
        return f"complex<{show(self.part)}>"


class TupleType(Type):
    members: tuple[Type, ...]

    def spell(self, show: Show) -> str:
        return f"tuple<{', '.join(map(show, self.members))}>"


class FunctionType(Type):
    inputs: tuple[Type, ...]
    results: tuple[Type, ...]

    def spell(self, show: Show) -> str:
        return f"({', '.join(map(show, self.inputs))}) -> {spell_results(self.results, show)}"


def spell_results(results: Sequence[Type], show: Show) -> str:
    text = ", ".join(map(show, results))
    return text if len(results) == 1 and not isinstance(results[0], FunctionType) else f"({text})"


class OpaqueType(Type):
    """A type of an unknown dialect."""

    text: str

    def spell(self, show: Show) -> str:
        return self.text


class ShapedType(Type):
    """Has an `element` type and, unless it is unranked, a `shape`."""

    is_ranked: ClassVar[bool] = False

    @property
    def is_static(self) -> bool:
        return False


class RankedType(ShapedType):
    is_ranked: ClassVar[bool] = True
    shape: tuple[Any, ...]
    element: Type

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def is_static(self) -> bool:
        return None not in self.shape

    @property
    def size(self) -> int:
        """The number of elements of a static shape."""
        return int(math.prod(self.shape))

    def _check(self, kind: str, elements: Any, least: int = 0) -> None:
        if any(size is not None and not least <= size < 1 << 63 for size in self.shape):
            raise ValueError(f"invalid {kind} size")
        _check_element(kind, self.element, elements)

    def _spell(self, keyword: str, show: Show, *extras: str) -> str:
        sizes = "".join([f"{spell_size(size)}x" for size in self.shape])
        return f"{keyword}<{', '.join([sizes + show(self.element), *extras])}>"


def _check_element(kind: str, element: Type, allowed: Any) -> None:
    if not (isinstance(element, allowed) or element.full_name):
        raise ValueError(f"invalid {kind} element type '{element}'")


class VectorType(RankedType):
    scalable: tuple[bool, ...] = ()  # for each dimension; empty if none is

    def canonical(self) -> Attribute:
        if None in self.shape:
            raise ValueError("vector types must have positive constant sizes")
        self._check("vector", (IntegerType, IndexType, FloatType), least=1)
        return self if any(self.scalable) or not self.scalable else VectorType(self.shape, self.element)

    def spell(self, show: Show) -> str:
        scalable = self.scalable or (False,) * self.rank
        sizes = "".join(f"[{n}]x" if scales else f"{n}x" for n, scales in zip(self.shape, scalable, strict=True))
        return f"vector<{sizes}{show(self.element)}>"


_TENSOR_ELEMENTS = (IntegerType, IndexType, FloatType, ComplexType, VectorType, OpaqueType)


class TensorType(RankedType):
    encoding: Attribute | None = None

    def canonical(self) -> Attribute:
        self._check("tensor", _TENSOR_ELEMENTS)
        return self

    def spell(self, show: Show) -> str:
        return self._spell("tensor", show, *([show(self.encoding)] if self.encoding else []))


class UnrankedTensorType(ShapedType):
    element: Type

    def canonical(self) -> Attribute:
        _check_element("tensor", self.element, _TENSOR_ELEMENTS)
        return self

    def spell(self, show: Show) -> str:
        return f"tensor<*x{show(self.element)}>"


class StridedLayout(Attribute):
    strides: tuple[Size, ...]
    offset: Size = 0

    def spell(self, show: Show) -> str:
        offset = "" if self.offset == 0 else f", offset: {spell_size(self.offset)}"
        return f"strided<[{', '.join(map(spell_size, self.strides))}]{offset}>"


def _spell_memory_space(space: Attribute | None, show: Show) -> list[str]:
    return [show(space).removesuffix(" : i64")] if space else []


def signless(type: Type) -> Type:
    """The type that holds the bits while they are computed on."""
    return IntegerType(type.width) if isinstance(type, IntegerType) else type


def row_major_strides(shape: Sequence[Size]) -> tuple[Size, ...]:
    strides: list[Size] = []
    stride: Size = 1
    for size in reversed(shape):
        strides.append(stride)
        stride = None if stride is None or size is None else stride * size
    return tuple(reversed(strides))


class MemRefType(RankedType):
    is_memory: ClassVar[bool] = True
    layout: StridedLayout | AffineMap | None = None
    memory_space: Attribute | None = None

    def canonical(self) -> Attribute:
        self._check("memref", _MEMREF_ELEMENTS)
        layout = self.layout
        if layout and self.rank != (layout.dimensions if isinstance(layout, AffineMap) else len(layout.strides)):
            raise ValueError("memref layout mismatch between rank and layout")
        if isinstance(layout, AffineMap) and layout.is_identity:
            return MemRefType(self.shape, self.element, None, self.memory_space)
        if self.memory_space and self.memory_space.number == 0:
            return MemRefType(self.shape, self.element, layout)
        return self

    @property
    def strided(self) -> StridedLayout | None:
        """The layout as strides and an offset, if it has that form."""
        if self.layout is None:
            return StridedLayout(row_major_strides(self.shape))
        if isinstance(self.layout, StridedLayout):
            return self.layout
        form = self.layout.results[0].strides(self.rank) if len(self.layout.results) == 1 else None
        return StridedLayout(*form) if form else None

    def spell(self, show: Show) -> str:
        layout = [show(self.layout)] if self.layout else []
        return self._spell("memref", show, *layout, *_spell_memory_space(self.memory_space, show))


class UnrankedMemRefType(ShapedType):
    is_memory: ClassVar[bool] = True
    element: Type
    memory_space: Attribute | None = None

    def canonical(self) -> Attribute:
        _check_element("memref", self.element, _MEMREF_ELEMENTS)
        return UnrankedMemRefType(self.element) if self.memory_space and self.memory_space.number == 0 else self

    def spell(self, show: Show) -> str:
        return f"memref<*x{', '.join([show(self.element), *_spell_memory_space(self.memory_space, show)])}>"


_MEMREF_ELEMENTS = (IntegerType, IndexType, FloatType, ComplexType, VectorType, MemRefType, UnrankedMemRefType)

i1, i8, i16, i32, i64 = (IntegerType(width) for width in (1, 8, 16, 32, 64))
f16, bf16, f32, f64 = (FloatType(name) for name in ("f16", "bf16", "f32", "f64"))
index = IndexType()
none = NoneType()


def element_of(type: Type) -> Any:
    """The element type of a shaped type; any other type itself."""
    return type.element if isinstance(type, ShapedType) else type


def with_element(type: Type, element: Type) -> Any:
    return type.replace(element=element) if isinstance(type, ShapedType) else element


def sizes_agree(first: Iterable[Size], second: Iterable[Size]) -> bool:
    """Whether two lists of sizes can be equal at run time."""
    first, second = tuple(first), tuple(second)
    return len(first) == len(second) and all(a == b or None in (a, b) for a, b in zip(first, second, strict=True))


def bit_width(scalar: Type) -> int:
    return 64 if scalar.full_name == "!llvm.ptr" else scalar.width


def byte_size(type: Type) -> int:
    """The bytes that one scalar or vector takes in memory."""
    if isinstance(type, ComplexType):
        return 2 * byte_size(type.part)
    if isinstance(type, VectorType):
        *rows, lanes = type.shape or (1,)
        return int(math.prod(rows)) * _power_of_two_bytes(lanes * bit_width(type.element))
    return _power_of_two_bytes(bit_width(type))


def _power_of_two_bytes(bits: int) -> int:
    return 1 << max((bits + 7) // 8 - 1, 0).bit_length()
