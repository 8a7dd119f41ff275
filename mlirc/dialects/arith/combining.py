"""The ops that reductions combine values with."""

from __future__ import annotations

import math

from mlirc.dialects import arith
from mlirc.ir import Op, Type
from mlirc.ir.types import FloatType

# For each op, the vector dialect's name for it, and the operand that changes nothing.
COMBINERS: dict[type[Op], tuple[str, float | str]] = {
    arith.AddF: ("add", 0.0),
    arith.MulF: ("mul", 1.0),
    arith.MinNumF: ("minnumf", math.nan),
    arith.MaxNumF: ("maxnumf", math.nan),
    arith.MinimumF: ("minimumf", math.inf),
    arith.MaximumF: ("maximumf", -math.inf),
    arith.AddI: ("add", 0),
    arith.MulI: ("mul", 1),
    arith.MinUI: ("minui", -1),
    arith.MaxUI: ("maxui", 0),
    arith.MinSI: ("minsi", "greatest"),
    arith.MaxSI: ("maxsi", "least"),
    arith.AndI: ("and", -1),
    arith.OrI: ("or", 0),
    arith.XOrI: ("xor", 0),
}
_BY_KIND = {(kind, isinstance(neutral, float)): op for op, (kind, neutral) in COMBINERS.items()}


def combiner(kind: str, element: Type) -> type[Op]:
    return _BY_KIND[kind, isinstance(element, FloatType)]


def neutral_of(op: type[Op], element: Type) -> float:
    neutral, least = COMBINERS[op][1], -1 << element.width - 1
    return neutral if not isinstance(neutral, str) else least if neutral == "least" else ~least
