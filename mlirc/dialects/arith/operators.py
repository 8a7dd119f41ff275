"""Arithmetic on values and Python numbers, mixed. What is known while building is computed, not built.

These are the operators of `Value`. Integers are signed, and division rounds down as Python's does.
"""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import Any

from mlirc.dialects import arith
from mlirc.ir import Builder, Op, Type, Value
from mlirc.ir.attributes import IntegerAttr
from mlirc.ir.types import FloatType, element_of, i1, index

Index = Value | int
"""A size or position, as a Python integer where it is known."""


def known(value: Any) -> Any:
    """The Python integer for an index constant; anything else unchanged. The least one stands for `?` in lists."""
    constant = value.constant if isinstance(value, Value) else None
    is_known = isinstance(constant, IntegerAttr) and constant.type is index and constant.value != -1 << 63
    return constant.value if is_known else value  # type: ignore[union-attr]


def as_value(b: Builder, value: Any, type: Type = index) -> Value:
    return value if isinstance(value, Value) else b.constant(value, type)


def _first_value(*candidates: Any) -> Value | None:
    for each in candidates:
        if isinstance(each, Value):
            return each
    return None


def _is_float(value: Value) -> bool:
    return isinstance(element_of(value.type), FloatType)


def _binary(
    integer: type[Op], floating: type[Op] | None, compute: Any, left: Any, right: Any, neutral: Any = None
) -> Any:
    value = _first_value(left, right)
    if value is None:
        return compute(left, right)
    b = Builder(value)
    if floating and _is_float(value):
        return b(floating, left, right)
    left, right = known(left), known(right)
    if not _first_value(left, right):
        return b.constant(compute(left, right), value.type)
    if right == neutral:
        return left
    return right if left == neutral and integer in (arith.AddI, arith.MulI) else b(integer, left, right)


def add(left: Any, right: Any) -> Any:
    return _binary(arith.AddI, arith.AddF, operator.add, left, right, neutral=0)


def subtract(left: Any, right: Any) -> Any:
    return _binary(arith.SubI, arith.SubF, operator.sub, left, right, neutral=0)


def multiply(left: Any, right: Any) -> Any:
    return _binary(arith.MulI, arith.MulF, operator.mul, left, right, neutral=1)


def divide(left: Any, right: Any) -> Any:
    value = _first_value(left, right)
    return Builder(value)(arith.DivF, left, right) if value else left / right


def floor_divide(left: Any, right: Any) -> Any:
    return _binary(arith.FloorDivSI, None, operator.floordiv, left, right, neutral=1)


def modulo(left: Any, right: Any) -> Any:
    return left - floor_divide(left, right) * right


def quotient(left: Any, right: Any) -> Any:
    """`//` for a size and a positive divisor, which is cheaper."""
    return _binary(arith.DivUI, None, operator.floordiv, left, right, neutral=1)


def remainder(left: Any, right: Any) -> Any:
    """`%` for a size and a positive divisor."""
    return _binary(arith.RemUI, None, operator.mod, left, right)


def tiles(size: Any, tile: Any) -> Any:
    """How many tiles cover a size."""
    return quotient(size + (tile - 1), tile)


def row_major(indices: Iterable[Any], sizes: Iterable[Any]) -> Any:
    """The position of an element in an array of these sizes."""
    position = 0
    for each, size in zip(indices, sizes, strict=True):
        position = position * size + each
    return position


def minimum(left: Any, right: Any) -> Any:
    return _binary(arith.MinSI, arith.MinimumF, min, left, right)


def maximum(left: Any, right: Any) -> Any:
    return _binary(arith.MaxSI, arith.MaximumF, max, left, right)


def bitwise_and(left: Any, right: Any) -> Any:
    return _binary(arith.AndI, None, operator.and_, left, right)


def bitwise_or(left: Any, right: Any) -> Any:
    return _binary(arith.OrI, None, operator.or_, left, right)


def bitwise_xor(left: Any, right: Any) -> Any:
    return _binary(arith.XOrI, None, operator.xor, left, right)


def negate(value: Value) -> Value:
    return Builder(value)(arith.NegF, value) if _is_float(value) else 0 - value


_PREDICATES = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}


def compare(left: Any, relation: str, right: Any) -> Any:
    """An i1 value, or a bool where it is known. As in Python, only `!=` holds for NaN."""
    name, left, right = _PREDICATES[relation], known(left), known(right)
    value = _first_value(left, right)
    if value is None:
        return getattr(operator, name)(left, right)
    if _is_float(value):
        return Builder(value)(arith.CmpF, left, right, predicate="une" if name == "ne" else "o" + name)
    if left is right and value.type is index:
        return name in ("eq", "le", "ge")
    return Builder(value)(arith.CmpI, left, right, predicate=name if name in ("eq", "ne") else "s" + name)


def select(condition: Value | bool, then: Any, otherwise: Any, type: Type = index) -> Any:
    """`type` is for when both choices are Python numbers."""
    if not isinstance(condition, Value):
        return then if condition else otherwise
    b, value = Builder(condition), _first_value(then, otherwise)
    return b(arith.Select, condition, *(as_value(b, each, value.type if value else type) for each in (then, otherwise)))


def all_of(*conditions: Value | bool) -> Any:
    total: Any = True
    for condition in conditions:
        if condition is False:
            return False
        total = total if condition is True else condition if total is True else total & condition
    return total


def any_of(*conditions: Value | bool) -> Any:
    total: Any = False
    for condition in conditions:
        if condition is True:
            return True
        total = total if condition is False else condition if total is False else total | condition
    return total


def as_condition(b: Builder, condition: Value | bool) -> Value:
    return as_value(b, condition, i1)
