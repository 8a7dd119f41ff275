"""Canonical forms of structured control flow."""

from __future__ import annotations

from typing import Any

from mlirc.dialects.arith import Select, XOrI
from mlirc.dialects.arith.operators import known
from mlirc.dialects.scf import ExecuteRegion, For, Forall, If, IndexSwitch, Parallel, While
from mlirc.dialects.structured import (
    drop_unused_results,
    inline_arm,
    inline_block,
    keep_operands,
    keep_results,
    simplify_carried,
    unroll_short_loop,
)
from mlirc.ir import Builder, Value
from mlirc.ir.types import i1
from mlirc.rewrite import Rules

canonical = Rules()


def _number(value: Value) -> Any:
    constant = value.constant
    return constant and constant.number


def _trips(lower: Value, upper: Value, step: Value, unsigned: bool = False) -> int | None:
    if lower is upper:
        return 0
    if not upper.constant:
        return None
    numbers = [_number(lower), _number(upper), _number(step)]
    if None in numbers or lower.type is i1:
        return None
    first, stop, stride = (each % (1 << lower.type.width) for each in numbers) if unsigned else numbers
    return 0 if stop <= first else -((first - stop) // stride) if stride > 0 else None


@canonical.on(For)
def simplify_loop(op: For, b: Builder) -> Any:
    trips = _trips(op.lower_bound, op.upper_bound, op.step, op.unsigned_cmp)
    if trips is None or trips > 1:
        return simplify_carried(op, b, "init_args")
    return unroll_short_loop(op, trips, op.lower_bound, op.init_args)


@canonical.on(If)
def simplify_conditional(op: If, b: Builder) -> Any:
    condition, (then, otherwise) = op.condition, op.regions
    if condition.constant:
        return inline_arm(op, op.arm_for(_number(condition)))
    if otherwise.is_empty:
        return None
    results, ending = op.results, otherwise.entry.terminator
    if not results and not ending.previous:
        otherwise.entry.erase()
        return True
    negation: Any = condition.op
    if type(negation) is XOrI and _number(negation.rhs):
        return b.op(If, negation.lhs, types=op.result_types, regions=[otherwise, then], attributes=op.attributes)
    has_unused = False
    for result, x, y in zip(results, then.entry.terminator.operands, ending.operands, strict=True):
        if result.is_used and not op.contains(x) and not op.contains(y):
            result.replace_uses(x if x is y else b(Select, condition, x, y))
        has_unused |= not result.is_used
    return has_unused and drop_unused_results(op, b)


@canonical.on(IndexSwitch)
def simplify_switch(op: IndexSwitch, b: Builder) -> Any:
    number = _number(op.arg)
    if number is None and op.cases:
        return drop_unused_results(op, b)
    return inline_arm(op, op.arm_for(number))


@canonical.on(ExecuteRegion)
def inline_single_block(op: ExecuteRegion, b: Builder) -> Any:
    entry = op.body.entry
    if op.no_inline or entry.next or entry.terminator.name != "scf.yield":
        return None
    return inline_arm(op, op.body)


@canonical.on(While)
def simplify_while(op: While, b: Builder) -> Any:
    before, after = op.before.entry, op.after.entry
    verdict, ending = before.terminator, after.terminator
    if _number(verdict.condition) == 0:
        return inline_block(before, op, op.inits)[1:]
    passed = dict(zip(after.arguments, verdict.args, strict=True))
    for init, argument, following in zip(op.inits, before.arguments, ending.operands, strict=True):
        if following is init or passed.get(following) is argument:
            argument.replace_uses(init)
    for value, argument, result in zip(verdict.args, after.arguments, op.results, strict=True):
        if not op.contains(value):
            argument.replace_uses(value)
            result.replace_uses(value)
    taken = [each.index for each in before.arguments if each.is_used]
    given = [each.index for each in after.arguments if each.is_used or op.results[each.index].is_used]
    if len(taken) == len(op.inits) and len(given) == len(op.results):
        return None
    op.inits = [op.inits[n] for n in taken]
    keep_operands(ending, taken)
    keep_operands(verdict, given, skipped=1)
    for block, kept in ((before, taken), (after, given)):
        for position in sorted(set(range(len(block.arguments))) - set(kept), reverse=True):
            block.erase_argument(position)
    return keep_results(op, b, given)


@canonical.on(Parallel)
def drop_short_dimensions(op: Parallel, b: Builder) -> Any:
    ranges = list(zip(op.lower_bound, op.upper_bound, op.step, strict=True))
    trips = [_trips(*each) for each in ranges]
    if 0 in trips:
        return op.init_vals
    if 1 not in trips:
        return None
    body = op.body.entry
    if set(trips) == {1}:
        reduce = body.terminator
        body.inline_before(op, op.lower_bound)
        pairs = zip(op.init_vals, reduce.operands, strict=True)
        totals = [inline_block(each.entry, op, pair)[0] for each, pair in zip(reduce.regions, pairs, strict=True)]
        reduce.erase()
        return totals
    position = trips.index(1)
    body.arguments[position].replace_uses(ranges.pop(position)[0])
    body.erase_argument(position)
    op.lower_bound, op.upper_bound, op.step = zip(*ranges, strict=True)
    return True


@canonical.on(Forall)
def make_bounds_static(op: Forall, b: Builder) -> Any:
    ranges = [tuple(map(known, each)) for each in op.ranges]
    if any(isinstance(lower, int) and isinstance(upper, int) and upper <= lower for lower, upper, _ in ranges):
        return op.outputs
    if ranges == op.ranges:
        return None
    for name, value in Forall.range_fields(*zip(*ranges, strict=True)).items():
        setattr(op, name, value)
    return True
