"""The grammar of affine expressions, maps and sets."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from mlirc.ir.affine import AffineExpr, AffineMap, IntegerSet, ceildiv, constant, dim, symbol

if TYPE_CHECKING:
    from mlirc.syntax.scanner import Scanner

ParseVariable = Callable[[], AffineExpr]


def parse_expression(p: Scanner, variable: ParseVariable) -> AffineExpr:
    """`variable` reads whatever is not a number or an operator."""
    total = _product(p, variable)
    while True:
        if p.accept("+"):
            total += _product(p, variable)
        elif p.accept("-"):
            total -= _product(p, variable)
        else:
            return total


def _product(p: Scanner, variable: ParseVariable) -> AffineExpr:
    left = _operand(p, variable)
    while True:
        start = p.position
        operator = "*" if p.accept("*") else p.optional_keyword(("floordiv", "ceildiv", "mod"))
        if operator is None:
            return left
        right = _operand(p, variable)
        if right.dims() and (operator != "*" or left.dims()):
            raise p.error(f"non-affine expression: an operand of '{operator}' must be constant or symbolic", start)
        if operator == "*":
            left *= right
        else:
            left = (
                left % right if operator == "mod" else left // right if operator == "floordiv" else ceildiv(left, right)
            )


def _operand(p: Scanner, variable: ParseVariable, is_negated: bool = False) -> AffineExpr:
    if p.accept("-"):
        return -_operand(p, variable, True)
    if p.accept("("):
        inner = parse_expression(p, variable)
        p.expect(")")
        return inner
    if not p.at_number():
        return variable()
    start, value = p.position, p.integer()
    if value - is_negated >= 1 << 63:
        raise p.error("constant too large for index", start)
    return constant(value)


def parse_variables(p: Scanner) -> tuple[int, int, ParseVariable]:
    """`(i, j)[n]`: the counts of dimensions and symbols, and what reads their names."""
    names: dict[str, AffineExpr] = {}

    def declare(make: Callable[[int], AffineExpr], first: int) -> None:
        start, name = p.position, p.keyword()
        if name in names:
            raise p.error(f"redefinition of identifier '{name}'", start)
        names[name] = make(len(names) - first)

    def variable() -> AffineExpr:
        start, name = p.position, p.optional_keyword()
        if name is None or name not in names:
            raise p.error("use of undeclared identifier" if name else "expected an affine expression", start)
        return names[name]

    dimensions = len(p.list_of(lambda: declare(dim, 0), "(", ")"))
    symbols = len(p.list_of(lambda: declare(symbol, dimensions), "[", "]")) if p.peek("[") else 0
    return dimensions, symbols, variable


def _constraint(p: Scanner, variable: ParseVariable) -> tuple[AffineExpr, bool]:
    left = parse_expression(p, variable)
    relation = next((each for each in (">=", "<=", "==") if p.accept(each)), None)
    if relation is None:
        raise p.error("expected '==', '>=' or '<=' in an affine constraint")
    right = parse_expression(p, variable)
    return (right - left if relation == "<=" else left - right), relation == "=="


def parse_map_or_set(p: Scanner, is_set: bool) -> AffineMap | IntegerSet:
    p.expect("<")
    dimensions, symbols, variable = parse_variables(p)
    p.expect(":" if is_set else "->")
    parsed: AffineMap | IntegerSet
    if is_set:
        constraints = p.list_of(lambda: _constraint(p, variable), "(", ")") or [(constant(0), True)]
        parsed = IntegerSet(dimensions, symbols, tuple(constraints))
    else:
        parsed = AffineMap.of(dimensions, p.list_of(lambda: parse_expression(p, variable), "(", ")"), symbols)
    p.expect(">")
    return parsed
