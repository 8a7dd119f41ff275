"""What each op computes on one element: exact fixed-width and IEEE arithmetic, or None where it is undefined."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from mlirc.ir import Attribute, Op, Type
from mlirc.ir.attributes import FloatAttr, IntegerAttr, scalar_attribute, wrap
from mlirc.ir.elements import DenseAttr
from mlirc.ir.types import FloatType, RankedType, element_of, f32, f64, i1, i32, i64, index

MOST_FOLDED_ELEMENTS = 1 << 16
_COMMON_SCALARS = {index, i1, i32, i64, f32, f64}


class Integer:
    """An operand of an integer op, read either way."""

    __slots__ = ("s", "u", "width")

    def __init__(self, value: int, width: int) -> None:
        self.width = width
        self.u = value & (1 << width) - 1
        self.s = self.u - (self.u >> width - 1 << width) if width else 0


def _signed_division(divide: Callable[[int, int], int]) -> Callable[[Integer, Integer], int | None]:
    return lambda a, b: None if b.s == 0 or (b.s == -1 and a.s == -1 << a.width - 1) else divide(a.s, b.s)


def _truncating(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def _remainder(a: float, b: float) -> float:
    return math.fmod(a, b) if b and math.isfinite(a) else math.nan


def _extreme(choose: Any, prefers_nan: bool) -> Callable[[float, float], float]:
    def extreme(a: float, b: float) -> float:
        if math.isnan(a) or math.isnan(b):
            return a if math.isnan(a) == prefers_nan else b
        return choose(a, b, key=lambda x: (x, math.copysign(1.0, x)))

    return extreme


SEMANTICS: dict[str, Callable[..., Any]] = {
    "arith.addi": lambda a, b: a.s + b.s,
    "arith.subi": lambda a, b: a.s - b.s,
    "arith.muli": lambda a, b: a.s * b.s,
    "arith.divsi": _signed_division(_truncating),
    "arith.ceildivsi": _signed_division(lambda a, b: -(-a // b)),
    "arith.floordivsi": _signed_division(operator.floordiv),
    "arith.remsi": lambda a, b: a.s - b.s * _truncating(a.s, b.s) if b.s else None,
    "arith.divui": lambda a, b: a.u // b.u if b.u else None,
    "arith.ceildivui": lambda a, b: -(-a.u // b.u) if b.u else None,
    "arith.remui": lambda a, b: a.u % b.u if b.u else None,
    "arith.shli": lambda a, b: a.u << b.u if b.u < a.width else None,
    "arith.shrsi": lambda a, b: a.s >> b.u if b.u < a.width else None,
    "arith.shrui": lambda a, b: a.u >> b.u if b.u < a.width else None,
    "arith.andi": lambda a, b: a.u & b.u,
    "arith.ori": lambda a, b: a.u | b.u,
    "arith.xori": lambda a, b: a.u ^ b.u,
    "arith.maxsi": lambda a, b: max(a.s, b.s),
    "arith.minsi": lambda a, b: min(a.s, b.s),
    "arith.maxui": lambda a, b: max(a.u, b.u),
    "arith.minui": lambda a, b: min(a.u, b.u),
    "arith.addui_extended": lambda a, b: (a.u + b.u, a.u + b.u >> a.width),
    "arith.mulsi_extended": lambda a, b: (a.s * b.s, a.s * b.s >> a.width),
    "arith.mului_extended": lambda a, b: (a.u * b.u, a.u * b.u >> a.width),
    "arith.negf": operator.neg,
    "arith.addf": operator.add,
    "arith.subf": operator.sub,
    "arith.mulf": operator.mul,
    "arith.divf": _divide,
    "arith.remf": _remainder,
    "arith.maximumf": _extreme(max, prefers_nan=True),
    "arith.minimumf": _extreme(min, prefers_nan=True),
    "arith.maxnumf": _extreme(max, prefers_nan=False),
    "arith.minnumf": _extreme(min, prefers_nan=False),
    "arith.extf": float,
    "arith.truncf": float,
    "arith.select": lambda condition, a, b: getattr(a if condition.u else b, "s", a if condition.u else b),
}
SEMANTICS |= {f"arith.{name}": lambda a: a.s for name in ("extsi", "trunci", "sitofp", "index_cast")}
SEMANTICS |= {f"arith.{name}": lambda a: a.u for name in ("extui", "uitofp", "index_castui")}

_RELATIONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}


@cache
def compare_integers(predicate: str) -> Callable[[Integer, Integer], bool]:
    relation = _RELATIONS[predicate[-2:]]
    return lambda a, b: relation(a.s, b.s) if predicate[0] == "s" else relation(a.u, b.u)


@cache
def _compare_floats(predicate: str) -> Callable[[float, float], bool]:
    def compare(a: float, b: float) -> bool:
        if predicate in ("false", "true"):
            return predicate == "true"
        if math.isnan(a) or math.isnan(b):
            return predicate[0] == "u"
        return _RELATIONS[predicate[1:]](a, b) if predicate[1:] in _RELATIONS else predicate == "ord"

    return compare


def _to_integer(least: int, width: int) -> Callable[[float], int | None]:
    return lambda a: int(a) if math.isfinite(a) and 0 <= int(a) - least < 1 << width else None


def _meaning(op: Op) -> Callable[..., Any] | None:
    name = op.name
    if name in ("arith.cmpi", "arith.cmpf"):
        return (compare_integers if name == "arith.cmpi" else _compare_floats)(op.predicate)
    if name in ("arith.fptosi", "arith.fptoui"):
        width = element_of(op.result.type).width
        return _to_integer(-1 << width - 1 if name == "arith.fptosi" else 0, width)
    if name == "arith.truncf" and op.roundingmode not in (None, "to_nearest_even"):
        return None
    return SEMANTICS.get(name)


def _elements(constant: Attribute, count: int) -> list[Any]:
    numbers = constant.values() if constant.number is None else [constant.number] * count
    type = element_of(constant.type)
    return numbers if isinstance(type, FloatType) else [Integer(number, type.width) for number in numbers]


def _bitcast(constant: Any, type: Type) -> Attribute:
    if isinstance(constant, DenseAttr):
        return DenseAttr(type, constant.data)  # type: ignore[arg-type]
    bits = constant.params[0] & (1 << type.width) - 1
    return FloatAttr(bits, type) if isinstance(type, FloatType) else IntegerAttr(bits, type)


def _fold_common_scalar(meaning: Callable[..., Any], constants: Sequence[Any], type: Any) -> Attribute | None:
    """A short cut for the ops that large files fold by the thousand."""
    operands: list[Any] = []
    for each in constants:
        if each.__class__ is IntegerAttr:
            operands.append(Integer(each.value, each.type.width))
        elif each.__class__ is FloatAttr:
            operands.append(each.value)
        else:
            return None
    outcome = meaning(*operands)
    if outcome is None:
        return None
    if type.__class__ is FloatType:
        return FloatAttr(type.format.to_bits(outcome), type)
    return IntegerAttr(wrap(int(outcome), type), type)


def fold_elementwise(
    op: Op, constants: Sequence[Attribute], meaning: Callable[..., Any] | None = None
) -> Attribute | tuple[Attribute, ...] | None:
    types, meaning = op.result_types, meaning or _meaning(op)
    if (
        types[0] in _COMMON_SCALARS
        and len(types) == 1
        and getattr(constants[-1], "type", None) in _COMMON_SCALARS
        and meaning
    ):
        return _fold_common_scalar(meaning, constants, types[0])
    if not all(isinstance(each, IntegerAttr | FloatAttr | DenseAttr) for each in constants):
        return None
    if not getattr(types[0], "is_static", True) or types[0].is_memory:
        return None
    if op.name == "arith.bitcast":
        return _bitcast(constants[0], types[0])
    # A double holds every value of the narrower formats, and rounding twice through it changes none of these ops.
    if any(getattr(element_of(each.type), "width", 99) > 64 for each in constants if not isinstance(each, IntegerAttr)):
        return None
    count = 1 if all(each.number is not None for each in constants) else types[0].size
    if meaning is None or not 0 < count <= MOST_FOLDED_ELEMENTS:
        return None
    outcomes = list(map(meaning, *[_elements(each, count) for each in constants]))
    if None in outcomes:
        return None
    columns = zip(*outcomes, strict=True) if len(types) > 1 else [outcomes]
    return tuple(
        DenseAttr.of(type, column) if isinstance(type, RankedType) else scalar_attribute(column[0], type)
        for type, column in zip(types, columns, strict=True)
    )
