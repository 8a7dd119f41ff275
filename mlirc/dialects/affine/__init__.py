"""Loops, conditions and memory accesses whose indices are affine functions of dimensions and symbols."""

from __future__ import annotations

from mlirc.dialects.affine.access import DmaStart, DmaWait, Load, Prefetch, Store, VectorLoad, VectorStore
from mlirc.dialects.affine.indices import Apply, DelinearizeIndex, LinearizeIndex, Max, Min
from mlirc.dialects.affine.regions import For, If, Parallel, Yield
from mlirc.dialects.affine.scopes import Applying, is_valid_dim, is_valid_symbol
from mlirc.ir import Builder, Dialect, Value
from mlirc.ir.affine import AffineMap, dim, symbol
from mlirc.ir.types import index

__all__ = [
    "Apply",
    "Applying",
    "DelinearizeIndex",
    "DmaStart",
    "DmaWait",
    "For",
    "If",
    "LinearizeIndex",
    "Load",
    "Max",
    "Min",
    "Parallel",
    "Prefetch",
    "Store",
    "VectorLoad",
    "VectorStore",
    "Yield",
    "for_loop",
    "is_valid_dim",
    "is_valid_symbol",
]

Dialect("affine", rules="mlirc.dialects.affine.rules:canonical")


def _bound(bound: Value | int) -> tuple[AffineMap, list[Value]]:
    if not isinstance(bound, Value):
        return AffineMap.of(0, [bound]), []
    return AffineMap.of(0, [symbol(0)], 1) if is_valid_symbol(bound) else AffineMap.of(1, [dim(0)]), [bound]


def for_loop(b: Builder, lower: Value | int, upper: Value | int, step: int = 1) -> For:
    """A loop whose body has only its terminator."""
    (lower_map, lowers), (upper_map, uppers) = _bound(lower), _bound(upper)
    op = b.op(For, lowers, uppers, lower_bound_map=lower_map, upper_bound_map=upper_map, step=step)
    with b.at_end(op.body.add_block([index])):
        b.op(Yield)
    return op
