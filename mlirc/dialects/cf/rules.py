"""Canonical forms of branches. Most branches have none, so each op has one pattern, which declines early."""

from __future__ import annotations

from operator import attrgetter
from typing import Any

from mlirc.dialects import ub
from mlirc.dialects.arith import Select, XOrI
from mlirc.dialects.cf import Assert, Branch, Branching, CondBranch, Edge, Switch, jump, switch
from mlirc.ir import Block, Builder, Op, Value
from mlirc.rewrite import Rules

canonical = Rules()
_is_used = attrgetter("is_used")


def taken_successor(op: Op, number: int) -> int:
    """The position of the successor that a `cond_br` or `switch` goes to when its first operand is `number`."""
    if isinstance(op, CondBranch):
        return 0 if number else 1
    cases = op.cases
    return cases.index(number) + 1 if number in cases else 0


def _edges(op: Op) -> list[Edge]:
    return list(zip(op.successors, op.passed, strict=True))


def _cut_off_with(block: Block, live: Block) -> list[Block]:
    """The blocks that lead to `block`, itself included, if the entry is not one of them. `live` is reachable."""
    found, seen, dominators, entry = [block], {block}, {live}, live.region.entry
    for each in found:
        if each in dominators or each is entry or any(branch.block in dominators for branch in each.first_branches):
            return []
        if len(above := live.first_branches) == 1:  # lets the search end near by, and not at the entry
            dominators.add(live := above[0].block)
        for branch in each.branches:
            if branch.block not in seen:
                seen.add(branch.block)
                found.append(branch.block)
    return found


def _stop_branching(ending: Op, b: Builder) -> None:
    with b.before(ending):
        b.op(ub.Unreachable)
    ending.erase()


def _erase_branch(op: Op, b: Builder) -> bool:
    """Blocks that only `op` led to stop branching at once.

    Those after them can then merge, and no rule meets a dead loop, in which a value could come to be its own operand.
    """
    live, abandoned = op.block, list(op.successors)
    op.erase()
    while abandoned:
        block = abandoned.pop()
        for ending in [each.terminator for each in _cut_off_with(block, live)]:
            if ending.successors and not ending.is_used:
                abandoned += ending.successors
                _stop_branching(ending, b)
        if len(branches := block.first_branches) == 1:
            branches[0].set_successor(branches[0].successors.index(block), block)  # to have it visited again
    return True


def _become_jump(op: Op, b: Builder, edge: Edge) -> bool:
    jump(b, *edge)
    return _erase_branch(op, b)


def _take_known_edge(op: Op, b: Builder) -> bool:
    number = op.operands[0].constant.number
    return number is not None and _become_jump(op, b, _edges(op)[taken_successor(op, number)])


@canonical.on(Assert(1))
def drop_true_assertion(op: Assert, b: Builder) -> bool:
    op.erase()
    return True


@canonical.on(Branch)
def simplify_jump(op: Branch, b: Builder) -> bool:
    block, dest = op.block, op.dest
    if dest is not block:
        if len(dest.first_branches) == 1:
            return _merge(op, block, dest)
        if block.first is op and _bypass(op, block, b):
            return True
    return bool(op.operands) and _drop_needless_arguments(op, dest)


@canonical.on(CondBranch)
def simplify_choice(op: CondBranch, b: Builder) -> bool:
    condition, (then, otherwise) = op.condition, op.successors
    if condition.constant:
        return _take_known_edge(op, b)
    if then is otherwise:
        values = [x if x is y else b(Select, condition, x, y) for x, y in zip(*op.passed, strict=True)]
        return _become_jump(op, b, (then, values))
    negation: Any = condition.op
    if type(negation) is XOrI and negation.rhs.constant and negation.rhs.constant.number:
        weights = op.branch_weights and op.branch_weights[::-1]
        b.op(CondBranch, negation.lhs, *op.passed[::-1], successors=[otherwise, then], branch_weights=weights)
        op.erase()
        return True
    return len(op.operands) > 1 and (_drop_needless_arguments(op, then) or _drop_needless_arguments(op, otherwise))


@canonical.on(Switch)
def simplify_switch(op: Switch, b: Builder) -> bool:
    if op.flag.constant:
        return _take_known_edge(op, b)
    default, *edges = _edges(op)
    firsts: dict[int, Edge] = {}
    for case, edge in zip(op.cases, edges, strict=True):
        firsts.setdefault(case, edge)
    kept = {case: edge for case, edge in firsts.items() if edge != default}
    if not kept:
        return _become_jump(op, b, default)
    if len(kept) == len(edges):
        return any(_drop_needless_arguments(op, block) for block in dict.fromkeys(op.successors))
    switch(b, op.flag, list(kept), [default, *kept.values()])
    return _erase_branch(op, b)


def _merge(op: Branch, block: Block, dest: Block) -> bool:
    """Moves the shorter of the two blocks where it can, so that merging a long chain is not quadratic."""
    values = op.dest_operands
    if any(value.block is dest for value in values):
        return False
    op.erase()
    one, other = block.first, dest.first
    while one and other:
        one, other = one.next, other.next
    if not other or block.arguments or block is block.region.entry:
        dest.inline_at_end(block, values)
        return True
    for argument in reversed(dest.arguments):
        argument.replace_uses(values[argument.index])
        dest.erase_argument(argument.index)
    for branch in block.branches:
        branch.set_successor(branch.successors.index(block), dest)
    block.inline_before(dest.first or dest.terminator)
    return True


def _bypass(op: Branch, block: Block, b: Builder) -> bool:
    """Send the edges into a block that only jumps straight to where it goes."""
    branches: dict[Any, None] = dict.fromkeys(block.branches)
    arguments = block.arguments
    if not branches or not all(isinstance(each, Branching) for each in branches):
        return False
    if any(user is not op for argument in arguments for user in argument.users):
        return False
    for branch in branches:
        groups = list(branch.passed)
        for position, dest in enumerate(branch.successors):
            if dest is block:
                given = dict(zip(arguments, groups[position], strict=True))
                groups[position] = [given.get(value, value) for value in op.dest_operands]
                branch.set_successor(position, op.dest)
        branch.passed = groups
    _stop_branching(op, b)
    return True


def _drop_needless_arguments(op: Op, block: Block) -> bool:
    """An argument is needless if it is unused, or if every edge passes it one value or itself."""
    arguments = block.arguments
    if not arguments:
        return False
    sample = block.first_branches
    if op not in sample:
        return False  # or each of many branches would look at all the others
    seen = sample[0].operands + sample[-1].operands + arguments
    if len(set(seen)) == len(seen) and all(map(_is_used, arguments)):
        return False  # the usual case: two edges have nothing in common
    branches: list[Any] = block.branches
    if not all(isinstance(each, Branching) for each in branches):
        return False
    rows = [values for each in dict.fromkeys(branches) for dest, values in _edges(each) if dest is block]
    dropped = {each.index for each, *sources in zip(arguments, *rows, strict=True) if _dissolve(each, set(sources))}
    if not dropped:
        return False
    for each in dict.fromkeys(branches):
        each.passed = [
            [value for n, value in enumerate(values) if dest is not block or n not in dropped]
            for dest, values in _edges(each)
        ]
    for position in sorted(dropped, reverse=True):
        block.erase_argument(position)
    return True


def _dissolve(argument: Value, sources: set[Value]) -> bool:
    """Whether the argument is now unused."""
    sources.discard(argument)
    if len(sources) == 1 and (source := sources.pop()).block is not argument.block:
        argument.replace_uses(source)
    return not argument.is_used
