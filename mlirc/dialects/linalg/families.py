"""The kinds of structured op whose name implies the body, and mostly the maps too."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from mlirc.dialects.linalg import scalars
from mlirc.dialects.linalg.structured import (
    PARALLEL,
    REDUCTION,
    Index,
    Maps,
    Segmented,
    build_body,
    is_array,
    parse_operands,
    parse_results,
    print_operands,
    print_results,
    shape_of,
)
from mlirc.ir import Attr, Builder, Op, Value
from mlirc.ir.affine import AffineMap, dim
from mlirc.ir.kinds import DialectKind, EnumAttr
from mlirc.ir.types import f64, i32, i64

if TYPE_CHECKING:
    from mlirc.syntax.parser import Parser
    from mlirc.syntax.printer import Printer

_Op = TypeVar("_Op", bound=Op)

# Upstream's generic form shows this cache of its own.
_CACHED_MAPS = "linalg.memoized_indexing_maps"


class TypeFnAttr(EnumAttr, name="linalg.type_fn"):
    cases: ClassVar[tuple[str, ...]] = ("cast_signed", "cast_unsigned")


class UnaryFnAttr(EnumAttr, name="linalg.unary_fn"):
    cases: ClassVar[tuple[str, ...]] = scalars.UNARY


class BinaryFnAttr(EnumAttr, name="linalg.binary_fn"):
    cases: ClassVar[tuple[str, ...]] = tuple(scalars.BINARY)


class TernaryFnAttr(EnumAttr, name="linalg.ternary_fn"):
    cases: ClassVar[tuple[str, ...]] = ("select",)


class ElementwiseKindAttr(EnumAttr, name="linalg.elementwise_kind"):
    cases: ClassVar[tuple[str, ...]] = tuple(scalars.ARITY)


_CAST = Attr(DialectKind(TypeFnAttr), optional=True)


class Named(Segmented):
    """Has `arity` inputs and one output. `compute` builds the body, and `implied_maps` are those that go unwritten."""

    hides_regions = True
    arity: Any = 2
    cast: Any = None
    """How inputs become the type of the output; None is `cast_signed`."""
    leading: ClassVar[tuple[str, ...]] = ()
    """The attributes that are written before the dictionary."""

    def compute(self, b: Builder, *elements: Value) -> Value:
        """By default, add the product of two inputs to the output."""
        left, right, total = elements
        unsigned = self.cast == "cast_unsigned"
        left, right = scalars.cast(b, left, total.type, unsigned), scalars.cast(b, right, total.type, unsigned)
        return scalars.apply(b, "add", total, scalars.apply(b, "mul", left, right))

    def complete(self, b: Builder) -> None:
        """Add what the name implies."""
        self._verify_counts()
        if "indexing_maps" in self.info.by_name and not self.attribute("indexing_maps"):
            self.indexing_maps = self.implied_maps
        build_body(b, self, partial(self.compute, b))

    def _verify_counts(self) -> None:
        if len(self.inputs) != self.arity or len(self.outputs) != 1:
            raise ValueError(f"expected {self.arity} inputs and 1 output")

    def verify_signature(self) -> None:
        try:
            self._verify_counts()
        except ValueError as problem:
            raise self.error(str(problem)) from None
        super().verify_signature()
        cached = self.attribute(_CACHED_MAPS)
        if cached and cached is not Maps.encode(self.indexing_maps):
            raise self.error(f"'{_CACHED_MAPS}' differs from the maps that the op implies")

    @classmethod
    def parse(cls, p: Parser) -> Op:
        attributes = {}
        for name in cls.leading:
            if p.accept(name):
                p.expect("=")
                attributes[name] = p.attribute()
        attributes |= p.attributes()
        operands = parse_operands(p, "ins"), parse_operands(p, "outs")
        attributes |= p.attributes()
        for field in cls.info.attributes if attributes else ():
            if field.name in attributes and not field.attribute_kind.accepts(attributes[field.name]):
                raise ValueError(f"expected '{field.name}' to be {field.attribute_kind.description}")
        op = p.create(cls, *operands, types=parse_results(p), attributes=attributes)
        op.complete(Builder(op))
        return op

    def print(self, p: Printer) -> None:
        attributes = self.attributes
        del attributes["operandSegmentSizes"]
        if attributes:
            attributes.pop(_CACHED_MAPS, None)
            if "kind" in self.leading:
                p.write(" kind=", attributes.pop("kind"))
            maps = attributes.pop("indexing_maps", None) if self.leading else None
            if maps and maps.items != self.implied_maps:
                p.write(" indexing_maps = ", maps)
            p.dictionary(attributes)
        print_operands(p, self)
        print_results(p, self)


def named(b: Builder, cls: type[_Op], inputs: Any, outputs: Any, **attributes: Any) -> _Op:
    """Make an op whose body is implied. `Builder.op` alone would leave the body out."""
    op = b.op(cls, inputs, outputs, **attributes)
    op.complete(b)
    return op


@lru_cache(256)
def _identity(rank: int) -> AffineMap:
    return AffineMap.identity(rank)


class Pointwise(Named):
    """Applies a scalar `function` to the elements at each position."""

    @property
    def arity(self) -> int:
        return scalars.ARITY[self.function]

    @property
    def iterator_types(self) -> tuple[str, ...]:
        return (PARALLEL,) * len(shape_of(self.operand_types[-1]))

    @property
    def implied_maps(self) -> tuple[AffineMap, ...]:
        types = self.operand_types
        rank = len(shape_of(types[-1]))
        return tuple(_identity(rank) if is_array(type) else AffineMap(rank, 0, ()) for type in types)

    indexing_maps = implied_maps

    def compute(self, b: Builder, *elements: Value) -> Value:
        return scalars.apply(b, self.function, *elements[:-1])


class Copy(Pointwise, name="linalg.copy"):
    cast = _CAST
    arity = 1

    def compute(self, b: Builder, *elements: Value) -> Value:
        return scalars.cast(b, elements[0], elements[1].type, self.cast == "cast_unsigned")


class Fill(Pointwise, name="linalg.fill"):
    arity = 1

    def compute(self, b: Builder, *elements: Value) -> Value:
        return elements[0]

    def verify_signature(self) -> None:
        super().verify_signature()
        value, output = self.operand_types
        if value is not output.element:
            raise self.error(f"expected a scalar of the output's element type '{output.element}', not '{value}'")


def fill(b: Builder, value: Value | float, output: Value) -> Value:
    """The filled tensor, or the memref `output` itself. A Python number becomes a constant."""
    scalar = value if isinstance(value, Value) else b.constant(value, output.type.element)
    return (*named(b, Fill, [scalar], [output]).results, output)[0]


class Elementwise(Pointwise, name="linalg.elementwise"):
    kind = Attr(DialectKind(ElementwiseKindAttr))
    indexing_maps = Attr(Maps, default=(), optional=True)
    leading = ("kind", "indexing_maps")

    @property
    def function(self) -> str:
        if not self.attribute("kind"):
            raise ValueError("expected 'kind'")
        return self.kind

    @property
    def implied_maps(self) -> tuple[AffineMap, ...]:
        return (_identity(len(self.iterator_types)),) * len(self.operands)


@lru_cache(256)
def _maps(formula: str, loops: str, strides: Sequence[int], dilations: Sequence[int]) -> tuple[AffineMap, ...]:
    terms = formula.replace("->", ",").split(",")
    subscripts = [[dim(loops.index(letter)) for letter in term] for term in terms]
    windowed = [(axis, letter) for axis, letter in enumerate(terms[0]) if letter.upper() in loops]
    for (axis, letter), stride, dilation in zip(windowed, strides, dilations, strict=False):
        subscripts[0][axis] = subscripts[0][axis] * stride + dim(loops.index(letter.upper())) * dilation
    return tuple(AffineMap.of(len(loops), each) for each in subscripts)


class Formulaic(Named):
    """Its maps are given by a `formula` such as `ik,kj->ij`, over `loops` with a letter each.

    A capital is a position in a window: with a loop `W`, the first input's `w` means `w * stride + W * dilation`.
    """

    formula: ClassVar[str]
    loops: ClassVar[str]
    strides: Any = None
    dilations: Any = None

    @property
    def arity(self) -> int:
        return self.formula.count(",") + 1

    @property
    def iterator_types(self) -> tuple[str, ...]:
        kept = self.formula.partition("->")[2]
        return tuple(PARALLEL if letter in kept else REDUCTION for letter in self.loops)

    @property
    def implied_maps(self) -> tuple[AffineMap, ...]:
        return _maps(self.formula, self.loops, self.strides or (1, 1, 1), self.dilations or (1, 1, 1))

    indexing_maps = implied_maps


class Quantized(Formulaic):
    """Subtracts a zero point from each factor."""

    def compute(self, b: Builder, *elements: Value) -> Value:
        left, right, left_zero, right_zero, total = elements
        factors = [
            scalars.apply(b, "sub", scalars.cast(b, value, total.type), scalars.cast(b, zero, total.type))
            for value, zero in ((left, left_zero), (right, right_zero))
        ]
        return scalars.apply(b, "add", total, scalars.apply(b, "mul", *factors))


class Pooling(Formulaic):
    """Combines each window with `function`. The second input gives only the window's shape."""

    def compute(self, b: Builder, *elements: Value) -> Value:
        value, _, total = elements
        return scalars.apply(b, self.function, total, scalars.cast(b, value, total.type, "unsigned" in self.function))


class FillRng2D(Formulaic, name="linalg.fill_rng_2d"):
    """Fills a matrix with numbers between two bounds, from a linear congruential generator with a seed."""

    formula, loops = ",,->ij", "ij"

    def compute(self, b: Builder, *elements: Value) -> Value:
        low, high, state, output = elements
        low, high = scalars.cast(b, low, f64), scalars.cast(b, high, f64)
        middle = scalars.cast(b, b.constant(2**31 - 1, i64), f64)
        for position in reversed([scalars.cast(b, b(Index, dim=loop), i32) for loop in (1, 0)]):
            state = (position + state) * scalars.cast(b, b.constant(1103515245, i64), i32)
            state += scalars.cast(b, b.constant(12345, i64), i32)
        return scalars.cast(
            b, (middle + scalars.cast(b, state, f64)) * ((high - low) * 2.3283064e-10) + low, output.type
        )


class MatmulLike(Formulaic):
    """Its `indexing_maps` may transpose or broadcast the inputs of its formula."""

    indexing_maps = Attr(Maps, default=(), optional=True)
    cast = _CAST
    leading = ("indexing_maps",)

    def verify_signature(self) -> None:
        super().verify_signature()
        for number, (map, implied) in enumerate(zip(self.indexing_maps, self.implied_maps, strict=True)):
            given, usual = map.projection, implied.projection or ()
            if given is None:
                fits = False
            elif number == 2:
                fits = given == usual or len(self.loops) == 3
            elif len(given) == len(usual):
                fits = set(given) == set(usual) and ("b" not in self.loops or given[0] == usual[0])
            else:
                fits = self.loops.index("k") in given and given == tuple(loop for loop in usual if loop in given)
            if not fits:
                raise self.error(f"indexing map #{number} is not a valid transpose or broadcast of {implied}")


class Contract(Named, name="linalg.contract"):
    """Sums the products of two inputs over the loops that the output does not have."""

    indexing_maps = Attr(Maps)
    cast = _CAST
    leading = ("indexing_maps",)
    implied_maps = ()

    @property
    def iterator_types(self) -> tuple[str, ...]:
        output = self.indexing_maps[-1]
        return tuple(PARALLEL if dim(loop) in output.results else REDUCTION for loop in range(output.dimensions))

    def verify_signature(self) -> None:
        loops = [map.projection for map in self.indexing_maps]
        if len(loops) != 3 or None in loops:
            raise self.error("expected three indexing maps that are projected permutations")
        super().verify_signature()
        left, right, kept = map(set, loops)
        if stray := (left ^ right) - kept:
            raise self.error(f"loop d{min(stray)} is neither contracted nor parallel")
        if not left - kept:
            raise self.error("expected at least one contracted loop")
