"""Structured control flow."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from mlirc.dialects.arith.operators import as_value
from mlirc.ir import Attr, Body, Builder, Dialect, Op, Operand, Operands, Results, Value
from mlirc.ir.constraints import IntegerOrIndex
from mlirc.ir.kinds import Unit
from mlirc.ir.traits import ALLOCATION_SCOPE, PURE, RECURSIVE_EFFECTS, TERMINATOR
from mlirc.ir.types import i1, index

Dialect("scf")


class Yield(Op, name="scf.yield", traits=PURE | TERMINATOR):
    values = Operands()
    syntax = "attr-dict ($values^ `:` type($values))?"
    parents = ("scf.execute_region", "scf.for", "scf.if", "scf.index_switch", "scf.while")


class For(Op, name="scf.for", traits=RECURSIVE_EFFECTS | ALLOCATION_SCOPE):
    lower_bound = Operand(IntegerOrIndex, default_type=index)
    upper_bound = Operand(like="lower_bound")
    step = Operand(like="lower_bound")
    init_args = Operands()
    results = Results(like="init_args")
    unsigned_cmp = Attr(Unit, name="unsignedCmp")
    body = Body(arguments=("lower_bound", "init_args"), terminator="scf.yield", yields="results", implicit=True)
    syntax = """(`unsigned` $unsigned_cmp^)? arg($body) `=` $lower_bound `to` $upper_bound `step` $step
        (`iter_args` `(` bind($body, $init_args)^ `)` `->` result-list($results))?
        (` ` ` ` `:` type($lower_bound)^)? $body attr-dict"""

    @property
    def induction_variable(self) -> Value:
        return self.body.entry.arguments[0]


class If(Op, name="scf.if", traits=RECURSIVE_EFFECTS):
    condition = Operand(i1)
    results = Results()
    then_region = Body(arguments=(), terminator="scf.yield", yields="results", implicit=True)
    else_region = Body(arguments=(), terminator="scf.yield", yields="results", implicit=True, optional=True)
    syntax = "$condition (`->` result-list($results)^)? $then_region (`else` $else_region^)? attr-dict"

    def verify(self) -> None:
        if self.else_region.is_empty and self.results:
            raise self.error("must have an else block if defining values")


def loop(
    b: Builder, start: Any, stop: Any, step: Any, inits: Sequence[Value], body: Callable[..., Sequence[Value] | None]
) -> tuple[Value, ...]:
    """`body(i, *carried)` builds one iteration and returns the values for the next."""
    op = b.op(For, as_value(b, start), as_value(b, stop), as_value(b, step), inits)
    block = op.body.add_block([op.lower_bound.type, *op.result_types])
    with b.at_end(block):
        b.op(Yield, body(*block.arguments) or ())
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
