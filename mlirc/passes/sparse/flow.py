"""Control flow over conditions and carried values that may be known while building."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from mlirc.dialects import scf
from mlirc.dialects.arith.operators import Index, as_value
from mlirc.ir import Builder, Type, Value
from mlirc.ir.types import ComplexType, i1, index
from mlirc.passes.schedule.hints import hint_last_loop

Flag = Value | bool
State = Sequence[Any]
"""What loops carry: values, or Python integers and bools where they are known."""


def zero(b: Builder, type: Type) -> Value:
    return b.constant(0, type, "complex" if isinstance(type, ComplexType) else "arith")


def as_values(b: Builder, state: State) -> list[Value]:
    return [as_value(b, each, i1 if isinstance(each, bool) else index) for each in state]


def repeat(b: Builder, start: Index, stop: Index, state: State, body: Callable[[Value, State], State]) -> State:
    return scf.loop(b, start, stop, 1, as_values(b, state), lambda at, *carried: as_values(b, body(at, carried)))


def repeat_briefly(b: Builder, start: Index, stop: Index, state: State, body: Callable[[Value, State], State]) -> State:
    """For few and unforeseeable iterations. Unrolled, the loop would have two exits to mispredict, and not one."""
    results = repeat(b, start, stop, state, body)
    hint_last_loop(b, "unroll = <runtimeDisable = true>")
    return results


def repeat_while(b: Builder, state: State, holds: Callable[..., Flag], body: Callable[..., State]) -> State:
    return scf.loop_while(
        b, as_values(b, state), lambda *now: as_value(b, holds(*now), i1), lambda *now: as_values(b, body(*now))
    )


def either(b: Builder, condition: Flag, then: Callable[[], State], otherwise: Callable[[], State]) -> State:
    if not isinstance(condition, Value):
        return then() if condition else otherwise()
    return scf.choose(b, condition, lambda: as_values(b, then()), lambda: as_values(b, otherwise()))
