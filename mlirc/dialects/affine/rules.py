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

    def __init__(self, scope: Op | None) -> None:
        self.scope = scope
        self.leaves: dict[Value, AffineExpr] = {}
        self.counts = {"dim": 0, "symbol": 0}

    def expression(self, value: Value, is_symbol: bool) -> AffineExpr:
        op: Any = value.op
        if op and isinstance(number := known(value), int):
            return constant(number)
        if type(op) is Apply and _is_small(op.map) and (not is_symbol or is_valid_symbol(value, self.scope)):
            count = op.map.dimensions
            leaves = [self._leaf(each, is_symbol or n >= count) for n, each in enumerate(op.map_operands)]
            return _substituted(op.map, tuple(leaves))[0]
        return self._leaf(value, is_symbol)

    def _leaf(self, value: Value, is_symbol: bool) -> AffineExpr:
        if value not in self.leaves:
            if is_symbol:
                is_symbol = is_valid_symbol(value, self.scope) or not is_valid_dim(value, self.scope)
            elif not value.op or len(value.op.results) == 1:  # upstream cannot read `symbol(%0#1)`
                is_symbol = is_valid_symbol(value, self.scope)
            kind = "symbol" if is_symbol else "dim"
            self.leaves[value] = AffineExpr(kind, self.counts[kind], None)
            self.counts[kind] += 1
        return self.leaves[value]


@lru_cache(1024)
def _substituted(function: Any, operands: tuple[AffineExpr, ...]) -> list[AffineExpr]:
    dims, symbols = operands[: function.dimensions], operands[function.dimensions :]
    return [_collected(_evaluated(expr, dims, symbols)) for expr in expressions_of(function)]


@lru_cache(1024)
def _simplified(old: Any, operands: tuple[AffineExpr, ...], extreme: int) -> tuple[Any, list[AffineExpr]] | None:
    """A map or set for `old` of these expressions, and the leaves of theirs that are its operands.

    `extreme` is 1 if only the least result matters, and -1 if only the greatest.
    """
    results = _without_slack(_substituted(old, operands), extreme) if extreme else _substituted(old, operands)
    used = {leaf for expr in results for leaf in expr.leaves()}
    dims, symbols = (sorted(leaf.left for leaf in used if leaf.kind == kind) for kind in ("dim", "symbol"))
    new_dims: Any = {position: dim(n) for n, position in enumerate(dims)}
    new_symbols: Any = {position: symbol(n) for n, position in enumerate(symbols)}
    results = [_collected(_evaluated(expr, new_dims, new_symbols)) for expr in results]
    if not all(map(_is_writable, results)):
        return None
    leaves = [*map(dim, dims), *map(symbol, symbols)]
    if isinstance(old, IntegerSet):
        constraints = tuple(zip(results, (equal for _, equal in old.constraints), strict=True))
        return IntegerSet(len(dims), len(symbols), constraints), leaves
    return AffineMap(len(dims), len(symbols), tuple(results)), leaves


def _evaluated(expr: AffineExpr, dims: Sequence[AffineExpr], symbols: Sequence[AffineExpr]) -> AffineExpr:
    """Unlike `evaluate`, this keeps a division by a constant zero for the program to report."""
    if expr.right is None:
        return expr if expr.kind == "const" else (dims if expr.kind == "dim" else symbols)[expr.left]
    operands = [_evaluated(each, dims, symbols) for each in (expr.left, expr.right)]
    return AffineExpr(expr.kind, dim(0), dim(1)).evaluate(operands)


@lru_cache(1024)
def _is_small(map: AffineMap) -> bool:
    return next(islice(map.results[0].leaves(), MOST_COMPOSED_LEAVES, None), None) is None


def _is_writable(expr: AffineExpr) -> bool:
    """Whether it is still affine, and its constants fit an index."""
    if expr.right is None:
        return abs(expr.left) < 1 << 63
    return (expr.kind == "+" or not expr.right.dims()) and _is_writable(expr.left) and _is_writable(expr.right)


def _without_slack(results: list[AffineExpr], sign: int) -> list[AffineExpr]:
    """Of results that differ by a constant, keep the least (`sign` 1) or the greatest (-1)."""
    kept: dict[AffineExpr, int] = {}
    for expr in results:
        offset = (expr.right if expr.kind == "+" else expr).number or 0
        base = expr - offset
        kept[base] = sign * min(sign * offset, sign * kept.get(base, offset))
    return [base + offset for base, offset in kept.items()]


_EXTREMES = {(Min, "map"): 1, (Max, "map"): -1, (For, "upper_bound_map"): 1, (For, "lower_bound_map"): -1}


@canonical.on(Applying)
def simplify_maps(op: Applying, b: Builder) -> bool:
    changed, scope = False, op.enclosing(AFFINE_SCOPE)
    for field, operands_field in op.applied:
        old, operands, table = getattr(op, field), getattr(op, operands_field), _Operands(scope)
        given = [table.expression(value, n >= old.dimensions) for n, value in enumerate(operands)]
        if simplified := _simplified(old, tuple(given), _EXTREMES.get((type(op), field), 0)):
            new, leaves = simplified
            value_of = {leaf: value for value, leaf in table.leaves.items()}
            values = tuple([value_of[leaf] for leaf in leaves])
            if new is not old or values != operands:
                setattr(op, field, new)
                setattr(op, operands_field, values)
                changed = True
    return changed


@canonical.on(Apply, Min, Max)
def fold_trivial_map(op: Op, b: Builder) -> Value | None:
    expr, *others = op.map.results
    return None if others or expr.right else as_value(b, op.map.evaluate(op.map_operands)[0])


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
