"""The ways in which a map and its operands are written together."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from mlirc.ir import Value
from mlirc.ir.affine import AffineExpr, AffineMap, IntegerSet, dim, symbol
from mlirc.ir.types import index
from mlirc.syntax.affine import parse_expression
from mlirc.syntax.formats import Directive

if TYPE_CHECKING:
    from mlirc.syntax.parser import Parser
    from mlirc.syntax.printer import Printer
    from mlirc.syntax.scopes import Name


class Variables:
    """Reads expressions over `%name` and `symbol(%name)`, and numbers the names as they come."""

    def __init__(self, p: Parser) -> None:
        self.p = p
        self.dims: list[Name] = []
        self.symbols: list[Name] = []
        self.known: dict[tuple[int, int], AffineExpr] = {}

    def _variable(self) -> AffineExpr:
        is_symbol = self.p.accept("symbol")
        if is_symbol:
            self.p.expect("(")
        name = self.p.operand()
        if is_symbol:
            self.p.expect(")")
        if name.key not in self.known:
            names = self.symbols if is_symbol else self.dims
            self.known[name.key] = (symbol if is_symbol else dim)(len(names))
            names.append(name)
        return self.known[name.key]

    def expression(self) -> AffineExpr:
        return parse_expression(self.p, self._variable)

    def applied(self, results: Sequence[AffineExpr]) -> tuple[AffineMap, list[Name]]:
        return AffineMap(len(self.dims), len(self.symbols), tuple(results)), self.dims + self.symbols


def spell_inline(p: Printer, map: AffineMap, results: Sequence[AffineExpr], operands: Sequence[Value]) -> str:
    names = [p.show(value) for value in operands]
    dims, symbols = names[: map.dimensions], [f"symbol({name})" for name in names[map.dimensions :]]
    return ", ".join(each.spell_with(dims, symbols) for each in results)


def parse_subscripts(p: Parser) -> tuple[AffineMap, list[Name]]:
    """`[%i + 1, symbol(%n)]`."""
    variables = Variables(p)
    return variables.applied(p.list_of(variables.expression, "[", "]"))


def print_subscripts(p: Printer, map: AffineMap, operands: Sequence[Value]) -> None:
    p.write("[", spell_inline(p, map, map.results, operands), "]")


def _parse_applied(p: Parser, wanted: type = AffineMap) -> tuple[Any, list[Name]]:
    """`#map(%i)[%n]`."""
    function = p.attribute()
    if not isinstance(function, wanted):
        raise p.error(f"expected an affine {'map' if wanted is AffineMap else 'set'}")
    assert isinstance(function, AffineMap | IntegerSet)
    dims, symbols = p.operands("(", ")"), p.operands("[", "]") if p.peek("[") else []
    if (len(dims), len(symbols)) != (function.dimensions, function.symbols):
        raise p.error(f"expected {function.dimensions} dimension and {function.symbols} symbol operands")
    return function, dims + symbols


def _print_applied(p: Printer, function: AffineMap | IntegerSet, operands: Sequence[Value]) -> None:
    p.write(function, "(", operands[: function.dimensions], ")")
    if function.symbols:
        p.write("[", operands[function.dimensions :], "]")


_ONE_SYMBOL = AffineMap.of(0, [symbol(0)], 1)


def _bound_directive(name: str, extreme: str) -> None:
    """A number, a symbol, or an applied map, which has the word `extreme` before it if it has several results."""

    def parse(p: Parser) -> tuple[AffineMap, list[Name]]:
        is_marked = p.accept(extreme)
        if p.peek("%"):
            return _ONE_SYMBOL, [p.operand()]
        if p.at_number():
            return AffineMap.of(0, [p.scalar_bits(index)]), []
        map, names = _parse_applied(p)
        if len(map.results) > 1 and not is_marked:
            raise p.error(f"a loop bound with multiple results requires the '{extreme}' prefix")
        return map, names

    def print(p: Printer, map: AffineMap, operands: Sequence[Value]) -> None:
        first, *others = map.results
        if map is _ONE_SYMBOL or not (others or operands or first.number is None):
            p.write(operands or str(first))
        else:
            p.write(f"{extreme} " if others else "")
            _print_applied(p, map, operands)

    Directive(name, parse, print, remembered=True)


Directive("Subscripts", parse_subscripts, print_subscripts, remembered=True)
Directive("AppliedMap", _parse_applied, _print_applied, remembered=True)
Directive("AppliedSet", lambda p: _parse_applied(p, IntegerSet), _print_applied, remembered=True)
_bound_directive("LowerBound", "max")
_bound_directive("UpperBound", "min")
