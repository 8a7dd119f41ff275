"""Canonical forms of affine ops: maps absorb constants and `affine.apply`, and keep only the operands that they use."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

from mlirc.dialects import views
from mlirc.dialects.affine import Apply, Applying, DelinearizeIndex, For, If, LinearizeIndex, Max, Min
from mlirc.dialects.affine.access import Access
from mlirc.dialects.affine.scopes import expressions_of, is_valid_dim, is_valid_symbol
from mlirc.dialects.arith.operators import as_value, known
from mlirc.dialects.structured import drop_unused_results, inline_arm, simplify_carried, unroll_short_loop
from mlirc.ir import Builder, Op, Value
from mlirc.ir.affine import AffineExpr, AffineMap, IntegerSet, constant, dim, symbol
from mlirc.ir.traits import AFFINE_SCOPE
from mlirc.ir.types import index
from mlirc.rewrite import Rules

canonical = Rules()

MOST_COMPOSED_LEAVES = 24  # composing a chain of maps that each use their operand twice would double the size each time


@lru_cache(1024)
def _collected(expr: AffineExpr) -> AffineExpr:
    """With products multiplied out and like terms added up."""
    factors: dict[AffineExpr, int] = {}
    pending, offset = [(expr, 1)], 0
    while pending:
        term, factor = pending.pop()
        if term.kind == "+":
            pending += [(term.right, factor), (term.left, factor)]
        elif term.kind == "*" and term.right.number is not None:
            pending.append((term.left, factor * term.right.number))
        elif term.number is not None:
            offset += factor * term.number
        else:
            factors[term] = factors.get(term, 0) + factor
    order = sorted(factors, key=lambda term: (0, term.kind, term.left) if term.right is None else (1, "", 0))
    return sum((term * factors[term] for term in order), constant(0)) + offset


class _Operands:
    """Numbers the dimensions and symbols of a map that is being made."""

    def __init__(self, user: Op) -> None:
        self.scope = user.enclosing(AFFINE_SCOPE)
        self.dims: dict[Value, int] = {}
        self.symbols: dict[Value, int] = {}

    def substitute(self, function: Any, operands: Sequence[Value], as_symbols: bool = False) -> list[AffineExpr]:
        count = function.dimensions
        leaves = [self._expression(value, as_symbols or n >= count) for n, value in enumerate(operands)]
        return [_evaluated(expr, leaves[:count], leaves[count:]) for expr in expressions_of(function)]

    def _expression(self, value: Value, is_symbol: bool) -> AffineExpr:
        if isinstance(number := known(value), int):
            return constant(number)
        op, is_valid = value.op, is_valid_symbol(value, self.scope)
        if isinstance(op, Apply) and (is_valid or not is_symbol) and _is_small(op.map.results[0]):
            count, operands = op.map.dimensions, op.map_operands
            leaves = [self._leaf(each, is_symbol or n >= count) for n, each in enumerate(operands)]
            return _evaluated(op.map.results[0], leaves[:count], leaves[count:])
        return self._leaf(value, is_symbol)

    def _leaf(self, value: Value, is_symbol: bool) -> AffineExpr:
        if is_valid_symbol(value, self.scope) or (is_symbol and not is_valid_dim(value, self.scope)):
            return symbol(self.symbols.setdefault(value, len(self.symbols)))
        return dim(self.dims.setdefault(value, len(self.dims)))

    def finish(self, old: Any, results: list[AffineExpr]) -> tuple[Any, list[Value]]:
        """A map or set like `old` with these expressions, and the operands that they use."""
        leaves = {leaf for expr in results for leaf in expr.leaves()}
        dims = [value for value, n in self.dims.items() if dim(n) in leaves]
        symbols = [value for value, n in self.symbols.items() if symbol(n) in leaves]
        new_dims: Any = {self.dims[value]: dim(n) for n, value in enumerate(dims)}
        new_symbols: Any = {self.symbols[value]: symbol(n) for n, value in enumerate(symbols)}
        results = [_collected(_evaluated(expr, new_dims, new_symbols)) for expr in results]
        if isinstance(old, IntegerSet):
            constraints = tuple(zip(results, (equal for _, equal in old.constraints), strict=True))
            return IntegerSet(len(dims), len(symbols), constraints), dims + symbols
        return AffineMap(len(dims), len(symbols), tuple(results)), dims + symbols


def _evaluated(expr: AffineExpr, dims: Sequence[AffineExpr], symbols: Sequence[AffineExpr]) -> AffineExpr:
    """Unlike `evaluate`, this keeps a division by a constant zero for the program to report."""
    if expr.right is None:
        return expr if expr.kind == "const" else (dims if expr.kind == "dim" else symbols)[expr.left]
    operands = [_evaluated(each, dims, symbols) for each in (expr.left, expr.right)]
    return AffineExpr(expr.kind, dim(0), dim(1)).evaluate(operands)


def _is_small(expr: AffineExpr) -> bool:
    return next(islice(expr.leaves(), MOST_COMPOSED_LEAVES, None), None) is None


def _is_writable(expr: AffineExpr) -> bool:
    """Whether it is still affine, and its constants fit an index."""
    if expr.right is None:
        return abs(expr.left) < 1 << 63
    return (expr.kind == "+" or not expr.right.dims()) and _is_writable(expr.left) and _is_writable(expr.right)


def _without_slack(map: AffineMap, sign: int) -> AffineMap:
    """Of results that differ by a constant, keep the least (`sign` 1) or the greatest (-1)."""
    kept: dict[AffineExpr, int] = {}
    for expr in map.results:
        offset = (expr.right if expr.kind == "+" else expr).number or 0
        base = expr - offset
        kept[base] = sign * min(sign * offset, sign * kept.get(base, offset))
    return map.replace(results=tuple(base + offset for base, offset in kept.items()))


@canonical.on(Applying)
def simplify_maps(op: Applying, b: Builder) -> bool:
    changed = False
    for (field, operands_field), (old, operands) in zip(op.applied, op.applications(), strict=False):
        table = _Operands(op)
        new, values = table.finish(old, [_collected(expr) for expr in table.substitute(old, operands)])
        if isinstance(op, Min | Max | For):
            new = _without_slack(new, -1 if isinstance(op, Max) or field == "lower_bound_map" else 1)
        if (new is not old or values != list(operands)) and all(map(_is_writable, expressions_of(new))):
            setattr(op, field, new)
            setattr(op, operands_field, values)
            changed = True
    return changed


@canonical.on(Apply, Min, Max)
def fold_trivial_map(op: Op, b: Builder) -> Value | None:
    expr, *others = op.map.results
    if others:
        return None
    if expr.right is None:
        return as_value(b, op.map.evaluate(op.map_operands)[0])
    return None


@canonical.on(Access)
def access_before_cast(op: Access, b: Builder) -> bool:
    cast = op.memref.op
    if not cast or cast.name != "memref.cast" or not cast.source.type.is_ranked:
        return False
    op.memref = cast.source
    return True


@canonical.on(For)
def simplify_loop(op: For, b: Builder) -> Any:
    (lower, *lowers), (upper, *uppers) = op.lower_bound_map.results, op.upper_bound_map.results
    if not (lowers or uppers or lower.number is None or upper.number is None):
        trips = -((lower.number - upper.number) // op.step)
        if trips <= 1:
            return unroll_short_loop(op, trips, b.constant(lower.number, index), op.inits)
    return simplify_carried(op, b, "inits")


@canonical.on(If)
def take_known_arm(op: If, b: Builder) -> Any:
    verdicts = [
        None if expr.number is None else expr.number == 0 if equal else expr.number >= 0
        for expr, equal in op.condition.constraints
    ]
    if False in verdicts or None not in verdicts:
        arm = op.else_region if False in verdicts else op.then_region
        return None if arm.is_empty and op.results else inline_arm(op, arm)
    return drop_unused_results(op, b)


@canonical.on(DelinearizeIndex, LinearizeIndex)
def make_basis_static(op: DelinearizeIndex | LinearizeIndex, b: Builder) -> bool:
    statics, values = views.split(views.mixed(op.static_basis, op.dynamic_basis))
    if statics == op.static_basis or any(size is not None and size <= 0 for size in statics):
        return False
    op.static_basis, op.dynamic_basis = statics, values
    return True


@canonical.on(DelinearizeIndex)
def fold_delinearization(op: DelinearizeIndex, b: Builder) -> Any:
    whole, radices, source = known(op.linear_index), op.radices, op.linear_index.op
    if isinstance(source, LinearizeIndex) and source.disjoint and source.radices == radices:
        return source.multi_index
    if radices and not all(isinstance(each, int) for each in (whole, *radices)):
        return None
    digits = []
    for radix in reversed(radices):
        whole, digit = divmod(whole, radix)
        digits.append(digit)
    return [as_value(b, each) for each in (whole, *reversed(digits))]


@canonical.on(LinearizeIndex)
def fold_linearization(op: LinearizeIndex, b: Builder) -> Value | None:
    digits, radices, source = op.multi_index, op.radices, op.multi_index[0].op
    if isinstance(source, DelinearizeIndex) and source.multi_index == digits and source.radices == radices:
        return source.linear_index
    if radices and not all(isinstance(known(each), int) for each in (*digits, *radices)):
        return None
    return as_value(b, op.combined(list(map(known, digits))))
