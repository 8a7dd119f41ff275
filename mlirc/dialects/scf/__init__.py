"""Structured control flow."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from mlirc.dialects.arith.operators import as_value
from mlirc.dialects.scf.parallel import Forall, InParallel, Parallel, Reduce, ReduceReturn
from mlirc.dialects.scf.sequential import Condition, ExecuteRegion, For, If, IndexSwitch, While, Yield
from mlirc.ir import Builder, Dialect, Value

__all__ = [
    "Condition",
    "ExecuteRegion",
    "For",
    "Forall",
    "If",
    "InParallel",
    "IndexSwitch",
    "Parallel",
    "Reduce",
    "ReduceReturn",
    "While",
    "Yield",
    "choose",
    "loop",
    "loop_while",
    "when",
]

Dialect("scf", rules="mlirc.dialects.scf.rules:canonical")


def loop(
    b: Builder, start: Any, stop: Any, step: Any, inits: Sequence[Value], body: Callable[..., Sequence[Value] | None]
) -> tuple[Value, ...]:
    """`body(i, *carried)` builds one iteration and returns the values for the next."""
    op = b.op(For, as_value(b, start), as_value(b, stop), as_value(b, step), inits)
    block = op.body.add_block([op.lower_bound.type, *op.result_types])
    with b.at_end(block):
        b.op(Yield, body(*block.arguments) or ())
    return op.results


def loop_while(
    b: Builder, inits: Sequence[Value], holds: Callable[..., Value], body: Callable[..., Sequence[Value]]
) -> tuple[Value, ...]:
    """As long as `holds(*carried)`, `body(*carried)` gives the next values."""
    op = b.op(While, inits, types=[each.type for each in inits])
    before, after = (region.add_block(op.result_types) for region in op.regions)
    with b.at_end(before):
        b.op(Condition, holds(*before.arguments), before.arguments)
    with b.at_end(after):
        b.op(Yield, body(*after.arguments))
    return op.results


def choose(
    b: Builder, condition: Value | bool, then: Callable[[], Sequence[Value]], otherwise: Callable[[], Sequence[Value]]
) -> Sequence[Value]:
    """The values that one of the two functions builds."""
    if not isinstance(condition, Value):
        return then() if condition else otherwise()
    draft = b.op(If, condition, types=[])
    for region, build in zip(draft.regions, (then, otherwise), strict=True):
        with b.at_end(region.add_block()):
            yielded = b.op(Yield, build())
    op = b.op(If, condition, types=yielded.operand_types, regions=draft.regions)
    draft.erase()
    return op.results


@contextmanager
def when(b: Builder, condition: Value) -> Iterator[None]:
    """What is built inside runs only if `condition` holds."""
    with b.at_end(b.op(If, condition, types=[]).then_region.add_block()):
        yield
        b.op(Yield)
