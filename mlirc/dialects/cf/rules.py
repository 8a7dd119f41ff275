"""Canonical forms of branches."""

from __future__ import annotations

from mlirc.dialects.arith import Select, XOrI
from mlirc.dialects.cf import Assert, Branch, Branching, CondBranch, Edge, Switch, jump, switch
from mlirc.ir import Block, Builder, Op, Value
from mlirc.rewrite import Rules

canonical = Rules()


def _number(value: Value) -> int | None:
    return value.constant.number if value.constant else None


def _edges(op: Op) -> list[Edge]:
    return list(zip(op.successors, op.passed, strict=True))


def taken_successor(op: Op, number: int) -> int:
    """The position of the successor that a `cond_br` or `switch` goes to when its first operand is `number`."""
    if isinstance(op, CondBranch):
        return 0 if number else 1
    return op.cases.index(number) + 1 if number in op.cases else 0


def _become_jump(op: Op, b: Builder, edge: Edge) -> bool:
    jump(b, *edge)
    op.erase()
    return True


@canonical.on(Assert(1))
def drop_true_assertion(op: Assert, b: Builder) -> bool:
    op.erase()
    return True


@canonical.on(CondBranch, Switch)
def take_known_edge(op: Op, b: Builder) -> bool:
    number = _number(op.operands[0])
    return number is not None and _become_jump(op, b, _edges(op)[taken_successor(op, number)])


@canonical.on(CondBranch)
def select_between_edges(op: CondBranch, b: Builder) -> bool:
    if op.true_dest is not op.false_dest:
        return False
    values = [x if x is y else b(Select, op.condition, x, y) for x, y in zip(*op.passed, strict=True)]
    return _become_jump(op, b, (op.true_dest, values))


@canonical.on(CondBranch)
def swap_negated_edges(op: CondBranch, b: Builder) -> bool:
    negation = op.condition.op
    if not isinstance(negation, XOrI) or not _number(negation.rhs):
        return False
    weights = op.branch_weights and op.branch_weights[::-1]
    b.op(CondBranch, negation.lhs, *op.passed[::-1], successors=op.successors[::-1], branch_weights=weights)
    op.erase()
    return True


@canonical.on(Switch)
def drop_default_cases(op: Switch, b: Builder) -> bool:
    default, *edges = _edges(op)
    firsts = dict(reversed(list(zip(op.cases, edges, strict=True))))
    kept = {case: edge for case, edge in reversed(firsts.items()) if edge != default}
    if not kept:
        return _become_jump(op, b, default)
    if len(kept) == len(edges):
        return False
    switch(b, op.flag, list(kept), [default, *kept.values()])
    op.erase()
    return True


@canonical.on(Branch)
def merge_blocks(op: Branch, b: Builder) -> bool:
    block, dest, values = op.block, op.dest, op.dest_operands
    if dest is block or len(dest.branches) != 1 or any(value.block is dest for value in values):
        return False
    if block is not block.region.entry and _has_fewer_ops(block, dest) and not block.arguments:
        return _merge_into_successor(op)
    op.erase()
    dest.inline_at_end(block, values)
    return True


def _has_fewer_ops(first: Block, second: Block) -> bool:
    """Moving the shorter of two blocks keeps the merging of a long chain from being quadratic."""
    one, other = first.first, second.first
    while one and other:
        one, other = one.next, other.next
    return other is not None


def _merge_into_successor(op: Branch) -> bool:
    block, dest = op.block, op.dest
    for argument, value in reversed(list(zip(dest.arguments, op.dest_operands, strict=True))):
        argument.replace_uses(value)
        dest.erase_argument(argument.index)
    op.erase()
    for branch in block.branches:
        branch.set_successor(branch.successors.index(block), dest)
    assert dest.first
    block.inline_before(dest.first)
    return True


def _only_jumps(block: Block) -> bool:
    first = block.first
    return isinstance(first, Branch) and all(user is first for each in block.arguments for user in each.users)


@canonical.on(Branching)
def skip_empty_blocks(op: Op, b: Builder) -> bool:
    changed = False
    for position, block in enumerate(op.successors):
        if not _only_jumps(block):
            continue
        groups, seen = list(op.passed), set()
        while block not in seen and _only_jumps(block):
            seen.add(block)
            given = dict(zip(block.arguments, groups[position], strict=True))
            groups[position] = [given.get(value, value) for value in block.terminator.dest_operands]
            block = block.terminator.dest
        if block not in seen:
            op.set_successor(position, block)
            op.passed, changed = groups, True
    return changed


@canonical.on(Branching)
def drop_needless_arguments(op: Op, b: Builder) -> bool:
    """An argument is needless if it is unused, or if every edge passes it one value or itself."""
    for block in op.successors:
        if not block.arguments:
            continue
        branches = block.branches
        if op not in (branches[0], branches[-1]) or not all(isinstance(each, Branching) for each in branches):
            continue
        branches = list(dict.fromkeys(branches))
        incoming = [values for each in branches for dest, values in _edges(each) if dest is block]
        dropped = {each.index for each in block.arguments if _dissolve(each, {row[each.index] for row in incoming})}
        if dropped:
            for each in branches:
                each.passed = [
                    [value for n, value in enumerate(values) if dest is not block or n not in dropped]
                    for dest, values in _edges(each)
                ]
            for position in sorted(dropped, reverse=True):
                block.erase_argument(position)
            return True
    return False


def _dissolve(argument: Value, sources: set[Value]) -> bool:
    """Whether the argument is now unused."""
    sources.discard(argument)
    if len(sources) == 1 and (source := sources.pop()).block is not argument.block:
        argument.replace_uses(source)
    return not argument.is_used
