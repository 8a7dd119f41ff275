"""Rewrites that the loops and conditionals of every dialect share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mlirc.ir import Block, Builder, Op, Region, Value
from mlirc.ir.access import may_write


def inline_block(block: Block, before: Op, arguments: Sequence[Value] = ()) -> tuple[Value, ...]:
    """Move a block's ops to before an op. Its terminator is erased, and gives the result."""
    terminator = block.terminator
    block.inline_before(before, arguments)
    values: tuple[Value, ...] = terminator.operands
    terminator.erase()
    return values


def inline_arm(op: Op, region: Region) -> tuple[Value, ...]:
    """The replacement for a conditional that always runs `region`."""
    return () if region.is_empty else inline_block(region.entry, op)


def unroll_short_loop(op: Op, trips: int, first: Value, inits: Sequence[Value]) -> Sequence[Value]:
    """The replacement for a loop that runs at most once."""
    return inline_block(op.body.entry, op, [first, *inits]) if trips > 0 else inits


def keep_operands(terminator: Op, kept: Sequence[int], skipped: int = 0) -> None:
    """Of the last operand group of a terminator, which follows `skipped` other operands."""
    values = terminator.operands[skipped:]
    setattr(terminator, terminator.info.operands[-1].name, [values[n] for n in kept])


def keep_results(op: Op, b: Builder, kept: Sequence[int]) -> bool:
    """Replace `op`, whose operands and regions are already right, by one that has only those results."""
    old = op.results
    operands = {field.name: getattr(op, field.name) for field in op.info.operands}
    new = b.op(type(op), types=[old[n].type for n in kept], regions=op.regions, attributes=op.attributes, **operands)
    replacements = dict(zip(kept, new.results, strict=True))
    op.replace([replacements.get(n) for n in range(len(old))])
    return True


def drop_unused_results(op: Op, b: Builder) -> bool:
    """Of an op that runs one of its regions. A result that they all give the same outside value becomes that value."""
    results = op.results
    if not results:
        return False
    endings = [region.entry.terminator for region in op.regions if not region.is_empty]
    for result, first, *others in zip(results, *(each.operands for each in endings), strict=True):
        if all(each is first for each in others) and not op.contains(first):
            result.replace_uses(first)
    kept = [result.index for result in results if result.is_used]
    if len(kept) == len(results):
        return False
    for ending in endings:
        keep_operands(ending, kept)
    return keep_results(op, b, kept)


def simplify_carried(op: Op, b: Builder, inits_field: str) -> bool:
    """Drop what a loop carries but never changes, or carries only to compute its next value."""
    results, body, inits = op.results, op.body.entry, getattr(op, inits_field)
    ending, arguments = body.terminator, body.arguments[1:]
    kept, dead = [], []
    for init, argument, following, result in zip(inits, arguments, ending.operands, results, strict=True):
        if following is argument or following is init:
            argument.replace_uses(init)
            result.replace_uses(init)
        elif result.is_used or not _feeds_only_itself(argument, ending, result.index):
            kept.append(result.index)
            continue
        dead.append((argument, init))
    if not dead:
        return False
    keep_operands(ending, kept)
    for argument, init in reversed(dead):
        argument.replace_uses(init)
        body.erase_argument(argument.index)
    setattr(op, inits_field, [inits[n] for n in kept])
    return keep_results(op, b, kept)


def _feeds_only_itself(argument: Value, ending: Op, position: int) -> bool:
    pending, seen = [argument], set[Any]()
    while pending:
        for user, operand in pending.pop().uses:
            if user in seen or (user is ending and operand == position):
                continue
            if user.regions or not user.results or may_write(user):
                return False
            seen.add(user)
            pending += user.results
    return True
