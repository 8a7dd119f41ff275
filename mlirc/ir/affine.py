"""Affine expressions, maps and sets. Operators simplify as upstream's do, which the printed text shows."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from mlirc.ir.attribute import Attribute, Show


class AffineExpr(Attribute):
    """`kind` is "const", "dim" or "symbol" with a number in `left`, or an operator with two expressions."""

    kind: str
    left: Any
    right: Any = None

    @property
    def number(self) -> int | None:
        return self.left if self.kind == "const" else None

    def leaves(self) -> Iterator[AffineExpr]:
        if self.right is None:
            yield self
        else:
            yield from self.left.leaves()
            yield from self.right.leaves()

    def dims(self) -> set[int]:
        return {leaf.left for leaf in self.leaves() if leaf.kind == "dim"}

    def evaluate(self, dims: Sequence[Any], symbols: Sequence[Any] = ()) -> Any:
        """With integers, index values (which builds ops) or other expressions for the dimensions and symbols."""
        if self.right is None:
            return self.left if self.kind == "const" else (dims if self.kind == "dim" else symbols)[self.left]
        return _OPERATORS[self.kind](self.left.evaluate(dims, symbols), self.right.evaluate(dims, symbols))

    def strides(self, rank: int) -> tuple[tuple[int | None, ...], int | None] | None:
        """The coefficient of each dimension and the constant, None where symbolic; None if not linear."""
        totals = [constant(0)] * (rank + 1)
        pending = [(self, constant(1))]
        while pending:
            expr, factor = pending.pop()
            if not expr.dims():
                totals[rank] += expr * factor
            elif expr.kind == "dim":
                totals[expr.left] += factor
            elif expr.kind == "+":
                pending += [(expr.left, factor), (expr.right, factor)]
            elif expr.kind == "*" and not expr.right.dims():
                pending.append((expr.left, factor * expr.right))
            else:
                return None
        return tuple(total.number for total in totals[:rank]), totals[rank].number

    def largest_divisor(self) -> int:
        if self.right is None:
            return abs(self.left) if self.kind == "const" else 1
        left, right = self.left.largest_divisor(), self.right.largest_divisor()
        if self.kind in ("floordiv", "ceildiv"):
            return left // right if self.right.number and left % right == 0 else 1
        return int(left * right if self.kind == "*" else math.gcd(left, right))

    def __add__(self, other: AffineExpr | int) -> AffineExpr:
        return _add(self, as_expr(other))

    def __radd__(self, other: int) -> AffineExpr:
        return _add(constant(other), self)

    def __mul__(self, other: AffineExpr | int) -> AffineExpr:
        return _multiply(self, as_expr(other))

    __rmul__ = __mul__

    def __neg__(self) -> AffineExpr:
        return self * -1

    def __sub__(self, other: AffineExpr | int) -> AffineExpr:
        return self + -other

    def __rsub__(self, other: int) -> AffineExpr:
        return other + -self

    def __floordiv__(self, other: AffineExpr | int) -> AffineExpr:
        return _divide("floordiv", self, as_expr(other))

    def __rfloordiv__(self, other: int) -> AffineExpr:
        return constant(other) // self

    def __mod__(self, other: AffineExpr | int) -> AffineExpr:
        return _modulo(self, as_expr(other))

    def __rmod__(self, other: int) -> AffineExpr:
        return constant(other) % self

    def spell(self, show: Show) -> str:
        return self.spell_with(None, None)

    def spell_with(self, dims: Sequence[str] | None, symbols: Sequence[str] | None, tight: bool = False) -> str:
        """With these names for the dimensions and symbols. `tight` is for the operand of a product."""
        kind, left, right = self.params
        if right is None:
            names = dims if kind == "dim" else symbols
            return str(left) if kind == "const" else f"{kind[0]}{left}" if names is None else names[left]

        def inner(expr: AffineExpr, tight: bool) -> str:
            return expr.spell_with(dims, symbols, tight)

        factor = right.right.number or 0 if right.kind == "*" else 0
        if kind == "*" and right.number == -1:
            text = f"-{inner(left, True)}"
        elif kind != "+":
            text = f"{inner(left, True)} {kind} {inner(right, True)}"
        elif factor == -1:
            text = f"{inner(left, False)} - {inner(right.left, right.left.kind == '+')}"
        elif -1 << 63 < factor < -1:
            text = f"{inner(left, False)} - {inner(right.left, True)} * {-factor}"
        elif -1 << 63 < (right.number or 0) < 0:
            text = f"{inner(left, False)} - {-right.number}"
        else:
            text = f"{inner(left, False)} + {inner(right, False)}"
        return f"({text})" if tight else text


def constant(value: int) -> AffineExpr:
    """It wraps around, as an index does."""
    return AffineExpr("const", (value + (1 << 63)) % (1 << 64) - (1 << 63), None)


def dim(position: int) -> AffineExpr:
    return AffineExpr("dim", position, None)


def symbol(position: int) -> AffineExpr:
    return AffineExpr("symbol", position, None)


def dims(count: int) -> list[AffineExpr]:
    return [dim(position) for position in range(count)]


def as_expr(value: AffineExpr | int) -> AffineExpr:
    return value if isinstance(value, AffineExpr) else constant(value)


def ceildiv(left: Any, right: Any) -> Any:
    if isinstance(left, AffineExpr) or isinstance(right, AffineExpr):
        return _divide("ceildiv", as_expr(left), as_expr(right))
    return -(-left // right)


_OPERATORS: dict[str, Any] = {
    "+": lambda a, b: a + b,
    "*": lambda a, b: a * b,
    "floordiv": lambda a, b: a // b,
    "ceildiv": ceildiv,
    "mod": lambda a, b: a % b,
}


def _constant_on_right(expr: AffineExpr, kind: str) -> int | None:
    return expr.right.number if expr.kind == kind else None


def _goes_second(left: AffineExpr, right: AffineExpr) -> bool:
    """Of the operands of a sum or product: constants go last, then symbols, and like leaves go in order."""
    if left.kind == "const" or (not left.dims() and right.dims()):
        return True
    if left.kind == right.kind and left.right is None:
        return bool(left.left > right.left)
    return False


def _scaled(expr: AffineExpr) -> tuple[AffineExpr, int]:
    factor = _constant_on_right(expr, "*")
    return (expr, 1) if factor is None else (expr.left, factor)


def _add(left: AffineExpr, right: AffineExpr) -> AffineExpr:
    if left.number is not None and right.number is not None:
        return constant(left.number + right.number)
    if _goes_second(left, right):
        left, right = right, left
    if right.number == 0:
        return left
    inner = _constant_on_right(left, "+")
    if inner is not None and right.number is not None:
        return _add(left.left, constant(inner + right.number))
    (first, first_factor), (second, second_factor) = _scaled(left), _scaled(right)
    if first is second:
        return first * (first_factor + second_factor)
    if inner is not None:
        return _add(_add(left.left, right), left.right)
    return _as_remainder(left, right) or AffineExpr("+", left, right)


def _as_remainder(left: AffineExpr, right: AffineExpr) -> AffineExpr | None:
    """`e - (e floordiv q) * q` is `e mod q`."""
    if right.kind != "*":
        return None
    quotient, factor = right.left, -right.right
    if factor.number == 1 and quotient.kind == "*":
        quotient, factor = quotient.left, quotient.right
    if quotient.kind == "floordiv" and quotient.left is left and quotient.right is factor:
        return left % factor
    return None


def _multiply(left: AffineExpr, right: AffineExpr) -> AffineExpr:
    if left.number is not None and right.number is not None:
        return constant(left.number * right.number)
    if _goes_second(left, right):
        left, right = right, left
    if right.number in (0, 1):
        return left if right.number else right
    inner = _constant_on_right(left, "*")
    if inner is None:
        return AffineExpr("*", left, right)
    if right.number is not None:
        return _multiply(left.left, constant(inner * right.number))
    return _multiply(_multiply(left.left, right), left.right)


def _divide(kind: str, left: AffineExpr, right: AffineExpr) -> AffineExpr:
    divisor = right.number
    if divisor:
        if left.number is not None:
            return constant(_OPERATORS[kind](left.number, divisor))
        if divisor == 1:
            return left
        factor = _constant_on_right(left, "*")
        if factor is not None and factor % divisor == 0:
            return _multiply(left.left, constant(factor // divisor))
        if kind == "floordiv" and left.kind == "+":
            if any(term.largest_divisor() % divisor == 0 for term in (left.left, left.right)):
                return _add(left.left // divisor, left.right // divisor)
    return AffineExpr(kind, left, right)


def _modulo(left: AffineExpr, right: AffineExpr) -> AffineExpr:
    modulus = right.number
    if modulus is not None and modulus >= 1:
        if left.number is not None:
            return constant(left.number % modulus)
        if left.largest_divisor() % modulus == 0:
            return constant(0)
        if left.kind == "+":
            for dropped, kept in ((left.left, left.right), (left.right, left.left)):
                if dropped.largest_divisor() % modulus == 0:
                    return _modulo(kept, right)
        inner = _constant_on_right(left, "mod")
        if inner is not None and inner >= 1 and inner % modulus == 0:
            return _modulo(left.left, right)
    return AffineExpr("mod", left, right)


def _spell_variables(dimensions: int, symbols: int) -> str:
    symbol_list = f"[{', '.join(f's{n}' for n in range(symbols))}]" if symbols else ""
    return f"({', '.join(f'd{n}' for n in range(dimensions))}){symbol_list}"


class AffineMap(Attribute):
    dimensions: int
    symbols: int
    results: tuple[AffineExpr, ...]

    @staticmethod
    def of(dimensions: int, results: Iterable[AffineExpr | int], symbols: int = 0) -> AffineMap:
        return AffineMap(dimensions, symbols, tuple(map(as_expr, results)))

    @staticmethod
    def identity(rank: int) -> AffineMap:
        return AffineMap.of(rank, dims(rank))

    @property
    def is_identity(self) -> bool:
        return self.results == tuple(dims(self.dimensions))

    @property
    def projection(self) -> tuple[int, ...] | None:
        """The dimension that each result is, if they are all different dimensions."""
        positions = tuple(result.left for result in self.results if result.kind == "dim")
        return positions if len(set(positions)) == len(self.results) else None

    @property
    def is_permutation(self) -> bool:
        return len(self.results) == self.dimensions and self.projection is not None

    def evaluate(self, operands: Sequence[Any]) -> list[Any]:
        """`operands` are the dimensions, then the symbols."""
        return [result.evaluate(operands[: self.dimensions], operands[self.dimensions :]) for result in self.results]

    def compose(self, inner: AffineMap) -> AffineMap:
        """This map, which has no symbols, of the results of `inner`."""
        return _composed(self, inner)

    def alias(self) -> str:
        return "map"

    def spell_bare(self) -> str:
        return f"{_spell_variables(self.dimensions, self.symbols)} -> ({', '.join(map(str, self.results))})"

    def spell(self, show: Show) -> str:
        return f"affine_map<{self.spell_bare()}>"


@lru_cache(1024)
def _composed(outer: AffineMap, inner: AffineMap) -> AffineMap:
    return AffineMap.of(inner.dimensions, outer.evaluate(inner.results), inner.symbols)


class IntegerSet(Attribute):
    dimensions: int
    symbols: int
    constraints: tuple[tuple[AffineExpr, bool], ...]  # an expression, and whether it is == 0 rather than >= 0

    def alias(self) -> str:
        return "set"

    def spell(self, show: Show) -> str:
        constraints = ", ".join(f"{expr} {'==' if equal else '>='} 0" for expr, equal in self.constraints)
        return f"affine_set<{_spell_variables(self.dimensions, self.symbols)} : ({constraints})>"
