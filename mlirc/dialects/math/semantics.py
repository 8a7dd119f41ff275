"""What each op computes on one element. Where Python raises, the op is left for run time."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from mlirc.dialects.arith.semantics import SEMANTICS, Integer, fold_elementwise
from mlirc.ir import Attribute, Op


def _rounding(to_integer: Callable[[float], int]) -> Callable[[float], float]:
    return lambda a: math.copysign(to_integer(a), a) if math.isfinite(a) else a


def _half_away(a: float) -> int:
    fraction, whole = math.modf(abs(a))
    return int(whole) + (fraction >= 0.5)


def _integer_power(a: Integer, b: Integer) -> int | None:
    if b.s >= 0 or abs(a.s) == 1:
        return pow(a.u, abs(b.s), 1 << a.width)
    return 0 if a.s else None


_AS_IN_PYTHON = """sqrt cbrt erf erfc exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh
    asinh acosh atanh atan2 copysign isfinite isinf isnan"""

SEMANTICS.update({f"math.{name}": getattr(math, name) for name in _AS_IN_PYTHON.split()})
SEMANTICS.update(
    {
        "math.absf": abs,
        "math.ceil": _rounding(math.ceil),
        "math.floor": _rounding(math.floor),
        "math.trunc": _rounding(math.trunc),
        "math.round": _rounding(_half_away),
        "math.roundeven": _rounding(round),
        "math.powf": math.pow,
        "math.sincos": lambda a: (math.sin(a), math.cos(a)),
        "math.absi": lambda a: abs(a.s),
        "math.ctpop": lambda a: a.u.bit_count(),
        "math.ctlz": lambda a: a.width - a.u.bit_length(),
        "math.cttz": lambda a: (a.u & -a.u).bit_length() - 1 if a.u else a.width,
        "math.ipowi": _integer_power,
    }
)


def fold_function(op: Op, constants: Sequence[Attribute]) -> Any:
    try:
        return fold_elementwise(op, constants)
    except (ValueError, OverflowError):
        return None
