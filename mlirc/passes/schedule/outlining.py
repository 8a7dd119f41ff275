"""Moves a parallel loop into a function that the thread pool can call."""

from __future__ import annotations

from collections.abc import Callable
from itertools import count as numbers

from mlirc.dialects import func, krnl, memref, scf
from mlirc.dialects.arith.operators import Index, as_value
from mlirc.ir import Builder, Op, Type, Value
from mlirc.ir.traits import SYMBOL
from mlirc.ir.types import index


def unused_name(near: Op, stem: str) -> str:
    return next(name for number in numbers() if not near.lookup(name := f"{stem}.{number}"))


def define_beside(b: Builder, owner: Op, role: str, inputs: list[Type]) -> func.Func:
    with b.before(owner):
        return func.define(b, unused_name(owner, f"{owner.sym_name}.{role}"), inputs, [], sym_visibility="private")


def run_on_threads(b: Builder, count: Index, grain: Value, task: Callable[[Value], None]) -> None:
    """`task(i)` builds what is to run for each `i` below `count`."""
    loop = b.op(scf.For, as_value(b, 0), as_value(b, count), as_value(b, 1))
    with b.at_end(loop.body.add_block([index])):
        task(loop.induction_variable)
        b.op(scf.Yield)
    owner = loop.enclosing(SYMBOL)
    if owner is None or owner.parent is None:
        raise loop.error("must be in a function to run in parallel")
    used = dict.fromkeys([loop.step, *(each for op in loop.walk() for each in op.operands if not loop.contains(each))])
    repeated = [each.op for each in used if each.op and (each.constant or isinstance(each.op, memref.GetGlobal))]
    passed = [each for each in used if each.op not in repeated]
    function = define_beside(b, owner, "task", [index, index, *(each.type for each in passed)])
    function.no_inline = bool(owner.attribute("no_inline"))
    function.set_attribute("passthrough", owner.attribute("passthrough"))
    begin, end, *arguments = function.body.entry.arguments
    with b.at_end(function.body.entry):
        mapping = dict(zip(passed, arguments, strict=True))
        for op in repeated:
            b.clone(op, mapping)
        copy = b.clone(loop, mapping)
        copy.lower_bound, copy.upper_bound = begin, end
        b.op(func.Return)
    b.op(krnl.ParallelCall, loop.upper_bound, grain, passed, callee=function.sym_name)
    loop.erase()
