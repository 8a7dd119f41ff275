"""What each op computes on one element. Where Python raises, the op is left for run time."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from mlirc.dialects.arith.semantics import SEMANTICS, Integer, fold_elementwise
from mlirc.ir import Attribute, Op
from mlirc.ir.types import element_of


def _rounding(to_integer: Callable[[float], int]) -> Callable[[float], float]:
    return lambda a: math.copysign(to_integer(a), a) if math.isfinite(a) else a


def _half_away(a: float) -> int:
    fraction, whole = math.modf(abs(a))
    return int(whole) + (fraction >= 0.5)


def _integer_power(a: Integer, b: Integer) -> int | None:
    if b.s >= 0 or abs(a.s) == 1:
        return pow(a.u, abs(b.s), 1 << a.width)
    return 0 if a.s else None


_INEXACT = """cbrt erf erfc exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh
    atanh atan2 powf""".split()
_AS_IN_PYTHON = [*_INEXACT[:-1], "sqrt", "copysign", "isfinite", "isinf", "isnan"]

SEMANTICS.update({f"math.{name}": getattr(math, name) for name in _AS_IN_PYTHON})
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


@cache
def _in_single_precision(name: str) -> Callable[..., Any] | None:
    """libm's own function, which is what runs. Rounding the double would sometimes differ from it in the last bit."""
    if name == "sincos":
        return lambda a: tuple(_in_single_precision(each)(a) for each in ("sin", "cos"))  # type: ignore[misc]
    if name not in _INEXACT:
        return None
    import ctypes

    signature = ctypes.CFUNCTYPE(*[ctypes.c_float] * (3 if name in ("atan2", "powf") else 2))
    return signature((f"{name.replace('powf', 'pow')}f", ctypes.CDLL(None)))


def fold_function(op: Op, constants: Sequence[Attribute]) -> Any:
    is_narrow = element_of(op.operand_types[0]).width <= 32
    try:
        return fold_elementwise(
            op, constants, _in_single_precision(op.name.removeprefix("math.")) if is_narrow else None
        )
    except (ValueError, OverflowError):
        return None
