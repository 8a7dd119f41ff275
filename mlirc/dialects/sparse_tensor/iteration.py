"""Ops with regions: what to compute where entries are present or absent, and loops over the stored entries."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from mlirc.dialects.sparse_tensor.encoding import EncodingAttr, encoding_of, parse_encoding
from mlirc.dialects.sparse_tensor.storage import SparseTensor
from mlirc.ir import (
    Attr,
    Attribute,
    Bodies,
    Body,
    Derived,
    Op,
    Operand,
    Operands,
    OptionalOperand,
    Region,
    Result,
    Results,
    Show,
    Type,
    Value,
)
from mlirc.ir.constraints import RankedTensor, instance_of
from mlirc.ir.kinds import I64, ArrayOf, IndexNumber, Map, Unit
from mlirc.ir.traits import PURE, RECURSIVE_EFFECTS, TERMINATOR
from mlirc.ir.types import element_of, i1, index, spell_results
from mlirc.syntax.formats import Directive

if TYPE_CHECKING:
    from mlirc.syntax.parser import Parser
    from mlirc.syntax.printer import Printer
    from mlirc.syntax.scopes import Name

_YIELD = "sparse_tensor.yield"


class Yield(Op, name=_YIELD, traits=PURE | TERMINATOR):
    values = Operands()
    syntax = "$values attr-dict `:` type($values)"
    parents = tuple(f"sparse_tensor.{name}" for name in "binary unary reduce select foreach iterate coiterate".split())


def _formula(*arguments: str, gives: str | Derived = "output", optional: bool = True) -> Body:
    return Body(arguments=arguments, terminator=_YIELD, yields=gives, optional=optional)


class Binary(Op, name="sparse_tensor.binary", traits=PURE):
    """A region for where both entries are stored, and one for each alone. An empty region stores nothing."""

    x = Operand()
    y = Operand()
    left_identity = Attr(Unit)
    right_identity = Attr(Unit)
    output = Result()
    overlap_region = _formula("x", "y")
    left_region = _formula("x")
    right_region = _formula("y")
    syntax = r"""$x `,` $y `:` attr-dict type($x) `,` type($y) `to` type($output) `\n` ` `
        `overlap` `=` $overlap_region `\n` ` `
        `left` `=` (`identity` $left_identity^):($left_region)? `\n` ` `
        `right` `=` (`identity` $right_identity^):($right_region)?"""

    def verify_signature(self) -> None:
        for value, is_identity in ((self.x, self.left_identity), (self.y, self.right_identity)):
            if is_identity and value.type is not self.output.type:
                raise self.error("'identity' requires that operand to have the type of the output")


class Unary(Op, name="sparse_tensor.unary", traits=PURE):
    x = Operand()
    output = Result()
    present_region = _formula("x")
    absent_region = _formula()
    syntax = r"""$x attr-dict `:` type($x) `to` type($output) `\n` ` `
        `present` `=` $present_region `\n` ` ` `absent` `=` $absent_region"""

    def verify(self) -> None:
        for block in self.absent_region.blocks:
            (value,) = block.terminator.operands
            if not value.constant and value.block in (block, self.block):
                raise self.error("the absent region must yield a constant, or a value from outside the loop")


class Reduce(Op, name="sparse_tensor.reduce", traits=PURE):
    x = Operand(like="output")
    y = Operand(like="output")
    identity = Operand(like="output")
    output = Result()
    region = _formula("x", "y", optional=False)
    syntax = "$x `,` $y `,` $identity attr-dict `:` type($output) $region"


class Select(Op, name="sparse_tensor.select", traits=PURE):
    """Keeps the entry where the region yields true."""

    x = Operand()
    output = Result(like="x")
    region = _formula("x", gives=Derived(lambda _: i1, "x"), optional=False)
    syntax = "$x attr-dict `:` type($x) $region"


class Foreach(Op, name="sparse_tensor.foreach"):
    tensor = Operand(RankedTensor)
    init_args = Operands()
    order = Attr(Map, optional=True)
    results = Results(like="init_args")
    region = Body(
        arguments=(Derived(lambda type: (*[index] * type.rank, type.element), "tensor"), "init_args"),
        terminator=_YIELD,
        yields="results",
        implicit=True,
    )
    syntax = """`in` $tensor (`init` `(` $init_args^ `)`)? attr-dict `:` type($tensor) (`,` type($init_args)^)?
        (`->` type($results)^)? `do` $region"""

    def verify_signature(self) -> None:
        type = self.tensor.type
        if self.order and self.order.dimensions != (len(type.encoding.levels) if encoding_of(type) else type.rank):
            raise self.error("the order must have a dimension for each level")


def _parse_levels(p: Parser) -> tuple[int, int]:
    first = p.integer()
    stop = p.integer() if p.accept("to") else first + 1
    if not 0 <= first < stop:
        raise p.error("expected a range of levels that is not empty")
    return first, stop


def _spell_levels(first: int, stop: int) -> str:
    return str(first) if stop == first + 1 else f"{first} to {stop}"


Directive("LevelRange", _parse_levels, lambda p, first, stop: p.write(_spell_levels(first, stop)))


class _OverLevels(Type):
    encoding: EncodingAttr
    first: int
    stop: int

    def spell_body(self, show: Show) -> str:
        return f"<{show(self.encoding)}, lvls = {_spell_levels(self.first, self.stop)}>"

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        p.expect("<")
        encoding = parse_encoding(p)
        for literal in (",", "lvls", "="):
            p.expect(literal)
        levels = _parse_levels(p)
        p.expect(">")
        return cls(encoding, *levels)


class IterSpaceType(_OverLevels, name="sparse_tensor.iter_space"):
    @property
    def iterator(self) -> IteratorType:
        return IteratorType(*self.params)


class IteratorType(_OverLevels, name="sparse_tensor.iterator"):
    pass


_Space, _Iterator = instance_of("iteration space", IterSpaceType), instance_of("sparse iterator", IteratorType)


def _check_reaches(op: Op, iterator: Value, level: int) -> None:
    if (iterator.type.encoding, iterator.type.stop) != (op.tensor.type.encoding, level):
        raise op.error(f"expected an iterator with the tensor's encoding that stops just before level {level}")


class ExtractIterSpace(Op, name="sparse_tensor.extract_iteration_space", traits=PURE):
    tensor = Operand(SparseTensor)
    parent_iter = OptionalOperand(_Iterator)
    lo_lvl = Attr(IndexNumber, name="loLvl")
    hi_lvl = Attr(IndexNumber, name="hiLvl")
    result = Result(like=Derived(lambda t, *levels: IterSpaceType(t.encoding, *levels), "tensor", "lo_lvl", "hi_lvl"))
    syntax = """$tensor (`at` $parent_iter^)? `lvls` `=` custom<LevelRange>($lo_lvl, $hi_lvl)
        attr-dict `:` type($tensor) (`,` type($parent_iter)^)? `->` type($result)"""

    def verify_signature(self) -> None:
        if self.lo_lvl >= self.hi_lvl:
            raise self.error("expected a range of levels that is not empty")
        if (self.parent_iter is None) != (self.lo_lvl == 0):
            raise self.error("expected a parent iterator if, and only if, the first level is not 0")
        if self.parent_iter:
            _check_reaches(self, self.parent_iter, self.lo_lvl)


class ExtractVal(Op, name="sparse_tensor.extract_value", traits=PURE):
    tensor = Operand(SparseTensor)
    iterator = Operand(_Iterator)
    result = Result(like=Derived(element_of, "tensor"))
    syntax = "$tensor `at` $iterator attr-dict `:` type($tensor) `,` type($iterator)"

    def verify_signature(self) -> None:
        _check_reaches(self, self.iterator, len(self.tensor.type.encoding.levels))


def _parse_some(p: Parser) -> tuple[dict[int, Name], int]:
    """`%a, _, %c`: the names by position, and those positions as a set of bits."""
    entries = p.list_of(lambda: None if p.accept("_") else p.argument(index))
    names = {position: name for position, name in enumerate(entries) if name}
    return names, sum(1 << position for position in names)


def _some(values: Sequence[Value], bits: int, count: int) -> list[Any]:
    remaining = iter(values)
    return [next(remaining) if bits >> position & 1 else "_" for position in range(count)]


class _Loop(Op, traits=RECURSIVE_EFFECTS):
    """A region takes the carried values, the coordinates of the levels in `crd_used_lvls`, and its iterators."""

    crd_used_lvls = Attr(I64, name="crdUsedLvls")
    results = Results(like="init_args")

    @staticmethod
    def parse_header(
        p: Parser, spaces: Sequence[Name], brackets: bool
    ) -> tuple[list[Value], list[Name], dict[str, Any]]:
        """From `at` to the result types: the spaces, the arguments before the iterators, and the op's other fields."""
        coordinates: dict[int, Name] = {}
        used = 0
        if p.accept("at"):
            p.expect("(")
            coordinates, used = _parse_some(p)
            p.expect(")")

        def binding() -> tuple[Name, Name]:
            argument = p.argument(typed=False)
            p.expect("=")
            return argument, p.operand()

        bindings = p.list_of(binding, "(", ")") if p.accept("iter_args") else []
        p.expect(":")
        space_types = p.parenthesized_types() if brackets else p.types()
        if not all(map(_Space.accepts, space_types)):
            raise ValueError("expected the types of iteration spaces")
        inits = p.resolve_all([value for _, value in bindings], p.result_types() if p.accept("->") else [])
        for (argument, _), init in zip(bindings, inits, strict=True):
            argument.type = init.type
        arguments = [*(argument for argument, _ in bindings), *coordinates.values()]
        return p.resolve_all(spaces, space_types), arguments, {"init_args": inits, "crd_used_lvls": used}

    def print_header(self, p: Printer, space: Any, *types: Any) -> None:
        arguments, inits = self.regions[0].entry.arguments, self.init_args
        if self.crd_used_lvls:
            p.write(" at(", _some(arguments[len(inits) :], self.crd_used_lvls, space.stop - space.first), ")")
        if inits:
            bindings = [
                f"{p.show(argument)} = {p.show(init)}" for argument, init in zip(arguments, inits, strict=False)
            ]
            p.write(" iter_args(", bindings, ")")
        p.write(" : ", *types)
        if inits:
            p.write(" -> ", spell_results(self.result_types, p.show))

    def print_region(self, p: Printer, region: Region) -> None:
        p.write(" ")
        p.region(region, arguments=False, terminator=bool(self.init_args))

    def check_region(self, region: Region, space: Any, iterated: Sequence[Any]) -> None:
        if self.crd_used_lvls >> space.stop - space.first:
            raise self.error("uses the coordinate of a level outside its space")
        coordinates = [index] * self.crd_used_lvls.bit_count()
        if region.entry.argument_types != (*self.result_types, *coordinates, *(each.iterator for each in iterated)):
            raise self.error("expected a region to take the carried values, the coordinates and the iterators")


class Iterate(_Loop, name="sparse_tensor.iterate"):
    iter_space = Operand(_Space)
    init_args = Operands()
    region = Body(terminator=_YIELD, yields="results", implicit=True)

    @classmethod
    def parse(cls, p: Parser) -> Op:
        iterator = p.argument(typed=False)
        p.expect("in")
        (space,), arguments, fields = cls.parse_header(p, [p.operand()], brackets=False)
        iterator.type = space.type.iterator
        return p.create(cls, space, **fields, regions=[p.region([*arguments, iterator])], attributes=p.attributes())

    def print(self, p: Printer) -> None:
        p.write(" ", self.region.entry.arguments[-1], " in ", self.iter_space)
        self.print_header(p, self.iter_space.type, self.iter_space.type, " ")
        self.print_region(p, self.region)

    def verify(self) -> None:
        self.check_region(self.region, self.iter_space.type, [self.iter_space.type])


class CoIterate(_Loop, name="sparse_tensor.coiterate"):
    """Each of the `cases` is the set of spaces that have an entry where its region runs."""

    iter_spaces = Operands(_Space)
    init_args = Operands()
    cases = Attr(ArrayOf(I64))
    case_regions = Bodies(terminator=_YIELD, yields="results", implicit=True)

    @classmethod
    def parse(cls, p: Parser) -> Op:
        spaces, arguments, fields = cls.parse_header(p, p.operands("(", ")"), brackets=True)
        cases, regions = [], []
        while p.accept("case"):
            iterators, case = _parse_some(p)
            if case >> len(spaces):
                raise ValueError("has a case with more iterators than there are spaces")
            for position, iterator in iterators.items():
                iterator.type = spaces[position].type.iterator
            cases.append(case)
            regions.append(p.region([*arguments, *iterators.values()]))
        return p.create(cls, spaces, **fields, cases=cases, regions=regions, attributes=p.attributes())

    def print(self, p: Printer) -> None:
        types = [space.type for space in self.iter_spaces]
        p.write(" (", self.iter_spaces, ")")
        self.print_header(p, types[0], "(", types, ")")
        for case, region in zip(self.cases, self.case_regions, strict=True):
            iterators = region.entry.arguments[len(self.results) + self.crd_used_lvls.bit_count() :]
            p.newline()
            p.write("case ", _some(iterators, case, len(types)))
            self.print_region(p, region)

    def verify(self) -> None:
        types, cases = [space.type for space in self.iter_spaces], self.cases
        if not (types and cases) or not len(set(cases)) == len(cases) == len(self.case_regions):
            raise self.error("expected at least one space and one case, and a different case for each region")
        for case, region in zip(cases, self.case_regions, strict=True):
            self.check_region(region, types[0], [type for position, type in enumerate(types) if case >> position & 1])
