"""How a sparse tensor is stored: a map from its dimensions to levels, and a format for each level."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from mlirc.ir import Attribute, Show, Type
from mlirc.ir.affine import AffineExpr, AffineMap, dim, symbol
from mlirc.ir.types import IntegerType, Size, TensorType, index, spell_size
from mlirc.syntax.affine import parse_expression

if TYPE_CHECKING:
    from mlirc.syntax.parser import Parser

_WITH_POSITIONS = ("compressed", "loose_compressed")
_FORMATS = ("dense", "batch", *_WITH_POSITIONS, "singleton", "structured")
_PROPERTIES = ("nonunique", "nonordered", "soa")
_KEYS = {
    "posWidth": "position_width",
    "crdWidth": "coordinate_width",
    "explicitVal": "explicit_value",
    "implicitVal": "implicit_value",
}
# The spelling of 2022.
_OLD_KEYS = {"pointerBitWidth": "position_width", "indexBitWidth": "coordinate_width"}
_OLD_SUFFIXES = {"": (), "-nu": ("nonunique",), "-no": ("nonordered",), "-nu-no": ("nonunique", "nonordered")}


class Level(Attribute):
    format: str
    properties: tuple[str, ...] = ()
    structure: tuple[int, ...] = ()  # n and m, where n of every m elements are stored

    @property
    def has_positions(self) -> bool:
        return self.format in _WITH_POSITIONS

    @property
    def has_coordinates(self) -> bool:
        return self.format not in ("dense", "batch")

    def spell(self, show: Show) -> str:
        properties = f"({', '.join(self.properties)})" if self.properties else ""
        return f"{self.format}{list(self.structure) or ''}{properties}"

    @classmethod
    def parse_body(cls, p: Parser) -> Level:
        format = p.keyword(_FORMATS)
        structure = p.list_of(p.integer, "[", "]") if format == "structured" else []
        if format == "structured" and not (len(structure) == 2 and 0 <= structure[0] <= structure[1]):
            raise ValueError("expected structured[n, m] with 0 <= n <= m")
        given = p.list_of(lambda: p.keyword(_PROPERTIES), "(", ")") if p.peek("(") else []
        return cls(format, tuple(each for each in _PROPERTIES if each in given), tuple(structure))


class SliceAttr(Attribute, name="sparse_tensor.slice"):
    offset: Size = 0
    size: Size = None
    stride: Size = 1

    def canonical(self) -> Attribute:
        if any(value is not None and value < least for value, least in zip(self.params, (0, 1, 1), strict=True)):
            raise ValueError("expected a slice's offset not to be negative, and its size and stride to be positive")
        return self

    def spell(self, show: Show) -> str:
        return f"#sparse_tensor<slice({', '.join(map(spell_size, self.params))})>"

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        values = p.list_of(lambda: None if p.accept("?") else p.integer(), "(", ")")
        if len(values) != 3:
            raise ValueError("expected an offset, a size and a stride")
        return cls(*values)


def inverse_of(map: AffineMap) -> Any:
    """Of a map in which each dimension is one level, or is split into a `floordiv` and then its `mod`; else None."""
    uses: list[list[tuple[int, AffineExpr]]] = [[] for _ in range(map.dimensions)]
    for level, expression in enumerate(map.results):
        if len(expression.dims()) != 1:
            return None
        uses[min(expression.dims())].append((level, expression))
    results = []
    for position, pairs in enumerate(uses):
        levels, expressions = [dim(level) for level, _ in pairs], [expression for _, expression in pairs]
        block = pairs and pairs[0][1].right and pairs[0][1].right.number
        if expressions == [dim(position)]:
            results.append(levels[0])
        elif block and block > 0 and expressions == [dim(position) // block, dim(position) % block]:
            results.append(levels[0] * block + levels[1])
        else:
            return None
    return AffineMap.of(len(map.results), results)


class EncodingAttr(Attribute, name="sparse_tensor.encoding"):
    levels: tuple[Level, ...]
    dim_to_level: AffineMap
    position_width: int = 0  # 0 is `index`
    coordinate_width: int = 0
    explicit_value: Attribute | None = None
    implicit_value: Attribute | None = None
    slices: tuple[SliceAttr, ...] = ()

    @property
    def level_to_dim(self) -> AffineMap | None:
        return None if self.dim_to_level.symbols else inverse_of(self.dim_to_level)

    @property
    def position_type(self) -> Type:
        return IntegerType(self.position_width) if self.position_width else index

    @property
    def coordinate_type(self) -> Type:
        return IntegerType(self.coordinate_width) if self.coordinate_width else index

    @property
    def is_ordered(self) -> bool:
        return not any("nonordered" in level.properties for level in self.levels)

    @property
    def interleaved_levels(self) -> range:
        """The levels whose coordinates share one array, an entry at a time. If none do, it starts past the last."""
        count = len(self.levels)
        first = next((n for n, level in enumerate(self.levels) if level.format == "singleton"), None)
        if first is None or "soa" in self.levels[first].properties:
            return range(count, count)
        return range(first - 1, next((n for n in range(first, count) if self.levels[n].format != "singleton"), count))

    def level_array_types(self) -> list[Type]:
        """The element type of each array of positions or coordinates, in storage order."""
        sharing, types = self.interleaved_levels[1:], []
        for number, level in enumerate(self.levels):
            types += [self.position_type] * level.has_positions
            types += [self.coordinate_type] * (level.has_coordinates and number not in sharing)
        return types

    def level_shape(self, shape: tuple[Size, ...]) -> tuple[Size, ...]:
        def size(level: AffineExpr) -> Size:
            if level.kind == "mod":
                return level.right.number
            if None in [shape[each] for each in level.dims()] or self.dim_to_level.symbols:
                return None
            return level.evaluate([(each or 0) - 1 for each in shape]) + 1

        return tuple(map(size, self.dim_to_level.results))

    def canonical(self) -> Attribute:
        if not {self.position_width, self.coordinate_width} <= {0, 8, 16, 32, 64}:
            raise ValueError("expected the position and coordinate widths to be 0, 8, 16, 32 or 64")
        if not self.levels or self.dim_to_level.dimensions > len(self.levels):
            raise ValueError("expected at least one level, and no fewer levels than dimensions")
        if not (self.dim_to_level.symbols or self.level_to_dim):
            raise ValueError("cannot invert the map from dimensions to levels")
        if self.slices and len(self.slices) != len(self.levels):
            raise ValueError("a slice must have as many levels as dimensions")
        self._check_formats()
        return self

    def _check_formats(self) -> None:
        for before, level in pairwise((Level("batch"), *self.levels)):
            if level.format == "batch" and before.format != "batch":
                raise ValueError("batch levels must come first")
            if level.format != "singleton":
                if "soa" in level.properties:
                    raise ValueError("soa applies only to singleton levels")
            elif before.format != "singleton":
                if not before.has_positions:
                    raise ValueError("expected a compressed or loose_compressed level before a singleton level")
            elif ("soa" in before.properties) != ("soa" in level.properties):
                raise ValueError("expected all singleton levels in a row to be soa, or none")
        *outer, last = self.levels
        if any(level.structure for level in self.levels):
            if any(level.format != "dense" for level in outer):
                raise ValueError("expected a structured level to be the last, after dense levels only")
            blocks = [level.right.number for level in self.dim_to_level.results if level.kind == "mod"]
            if blocks not in ([], [last.structure[1]]):
                raise ValueError("expected structured[n, m] to have blocks of 1 by m")

    def check_tensor(self, type: TensorType) -> None:
        if type.rank != self.dim_to_level.dimensions:
            raise ValueError(f"the encoding has {self.dim_to_level.dimensions} dimensions, the tensor {type.rank}")
        for value in (self.explicit_value, self.implicit_value):
            if value and value.type is not type.element:
                raise ValueError(f"the encoding's value {value} does not have the tensor's element type")
        if self.implicit_value and any(each for each in _numbers(self.implicit_value)):
            raise ValueError("implicit value must be zero")

    def alias(self) -> str:
        return "sparse"

    def spell_body(self, show: Show) -> str:
        map = self.dim_to_level
        symbols = f"[{', '.join(f's{n}' for n in range(map.symbols))}]" if map.symbols else ""
        dims = [f"d{n} : {show(self.slices[n])}" if self.slices else f"d{n}" for n in range(map.dimensions)]
        levels = [f"{result} : {level}" for result, level in zip(map.results, self.levels, strict=True)]
        others = [(key, getattr(self, name)) for key, name in _KEYS.items()]
        rest = "".join(f", {key} = {v if isinstance(v, int) else show(v)}" for key, v in others if v)
        return f"<{{ map = {symbols}({', '.join(dims)}) -> ({', '.join(levels)}){rest} }}>"

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        fields: dict[str, Any] = {"levels": ()}
        p.expect("<")
        p.expect("{")
        while not p.peek("}"):
            key = p.keyword(("map", *_KEYS, "dimLevelType", "dimOrdering", *_OLD_KEYS))
            p.expect("=")
            if key == "map":
                fields |= _MapParser(p).fields()
            elif key == "dimLevelType":
                fields["levels"] = tuple(p.list_of(lambda: _old_level(p.string()), "[", "]"))
            elif key == "dimOrdering":
                fields["dim_to_level"] = order = p.attribute()
                if not (isinstance(order, AffineMap) and order.is_permutation):
                    raise ValueError("expected dimOrdering to be a permutation")
            elif key.endswith("Width"):
                fields[(_KEYS | _OLD_KEYS)[key]] = p.scalar_bits(index)
                if p.accept(":"):
                    p.type()
            else:
                fields[_KEYS[key]] = value = p.attribute()
                if not _numbers(value):
                    raise ValueError(f"expected a numeric value for {key}")
            if not p.accept(","):
                break
        p.expect("}")
        p.expect(">")
        count = len(fields["levels"])
        if len(fields.setdefault("dim_to_level", AffineMap.identity(count)).results) != count:
            raise ValueError("expected dimOrdering to have a result for each level")
        return cls(**fields)


def _old_level(text: str) -> Level:
    format = text.partition("-")[0]
    properties = _OLD_SUFFIXES.get(text.removeprefix(format))
    if properties is None or not (text == "dense" or format in ("compressed", "singleton")):
        raise ValueError(f"unknown level type '{text}'")
    return Level(format, properties)


def _numbers(value: Attribute) -> tuple[Any, ...]:
    """The number in a scalar, or the two in a complex one; none in any other attribute."""
    parts = value.params[:2] if value.full_name == "#complex.number" else (value,) if hasattr(value, "value") else ()
    numbers = tuple(part.number if isinstance(part, Attribute) else part for part in parts)
    return () if None in numbers else numbers


class _MapParser:
    """`[symbols] {levels} (dimension = inverse : slice, ...) -> (level = expression : format, ...)`, much optional."""

    def __init__(self, p: Parser) -> None:
        self.p = p
        self.declared: set[str] = set()

    def declare(self) -> str:
        name = self.p.keyword()
        if name in self.declared:
            raise ValueError(f"redefinition of identifier '{name}'")
        self.declared.add(name)
        return name

    def names(self, opening: str, closing: str, make: Callable[[int], AffineExpr]) -> dict[str, AffineExpr]:
        names = self.p.list_of(self.declare, opening, closing) if self.p.peek(opening) else []
        return {name: make(position) for position, name in enumerate(names)}

    def expression(self, variables: dict[str, AffineExpr]) -> AffineExpr:
        return parse_expression(self.p, lambda: variables[self.p.keyword(variables)])

    def fields(self) -> dict[str, Any]:
        p = self.p
        symbols, named_levels = self.names("[", "]", symbol), self.names("{", "}", dim)
        dims: dict[str, AffineExpr] = {}
        inverse: list[AffineExpr] = []
        results: list[AffineExpr] = []
        slices: list[Any] = []

        def dimension() -> None:
            dims[self.declare()] = dim(len(slices))
            if p.accept("="):
                inverse.append(self.expression(named_levels | symbols))
            slices.append(p.attribute() if p.accept(":") else None)
            if not isinstance(slices[-1], SliceAttr | None):
                raise ValueError("expected a slice")

        def level() -> Level:
            if named_levels:
                if named_levels[p.keyword(named_levels)] is not dim(len(results)):
                    raise ValueError("expected the levels in the order of their declaration")
                p.expect("=")
            results.append(self.expression(dims | symbols))
            p.expect(":")
            return Level.parse_body(p)

        p.list_of(dimension, "(", ")")
        p.expect("->")
        levels = tuple(p.list_of(level, "(", ")"))
        map = AffineMap.of(len(dims), results, len(symbols))
        if named_levels and len(named_levels) != len(levels):
            raise ValueError(f"declared {len(named_levels)} levels, but specified {len(levels)}")
        if inverse and AffineMap.of(len(levels), inverse, len(symbols)) is not inverse_of(map):
            raise ValueError("expected the dimensions' expressions to be the inverse of the levels'")
        sliced = tuple(each or SliceAttr() for each in slices) if any(slices) else ()
        return {"levels": levels, "dim_to_level": map, "slices": sliced}


def encoding_of(type: Type) -> Any:
    """The sparse encoding of a tensor type, or None."""
    encoding = type.encoding if isinstance(type, TensorType) else None
    return encoding if isinstance(encoding, EncodingAttr) else None


def parse_encoding(p: Parser) -> Any:
    encoding = p.attribute() if p.peek("#") else EncodingAttr.parse_body(p)
    if not isinstance(encoding, EncodingAttr):
        raise ValueError("expected a sparse tensor encoding")
    return encoding
