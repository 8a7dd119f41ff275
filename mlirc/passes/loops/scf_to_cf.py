"""Structured control flow as branches. Apply `lowering` with `backward=True`.

An op's regions may already be many blocks when its turn comes. The last of them holds the region's terminator.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from mlirc.dialects import arith, cf, scf
from mlirc.dialects.arith.operators import as_value
from mlirc.ir import Block, Builder, Op, Region, Value
from mlirc.ir.types import i64
from mlirc.rewrite import Lowering

lowering = Lowering()


def _split(op: Op, b: Builder) -> Block:
    """The block that continues after `op`. The builder goes to the end of what came before."""
    head = op.block
    tail = head.split_before(op)
    b.at_end(head)
    return tail


def _splice(region: Region, before: Block) -> tuple[Block, Op]:
    """Move the blocks out of `region`; gives its entry and its terminator."""
    blocks = region.blocks
    before.region.take_blocks(region, before)
    return blocks[0], blocks[-1].terminator


def _reopen(terminator: Op, b: Builder) -> tuple[Value, ...]:
    """Erase a terminator, put the builder in its place, and give its operands."""
    block, values = terminator.block, terminator.operands
    terminator.erase()
    b.at_end(block)
    return values


def _splice_arm(region: Region, b: Builder, tail: Block) -> Block:
    """The block that runs `region` and takes what it yields to `tail`."""
    blocks = region.blocks
    tail.region.take_blocks(region, tail)
    for block in blocks:
        if isinstance(block.terminator, scf.Yield):
            cf.jump(b, tail, _reopen(block.terminator, b))
    return blocks[0] if blocks else tail


@lowering(scf.If, scf.IndexSwitch, scf.ExecuteRegion)
def _arms(op: Op, b: Builder) -> list[Value]:
    head, tail = op.block, _split(op, b)
    results = [tail.add_argument(type) for type in op.result_types]
    arms = [_splice_arm(region, b, tail) for region in op.regions]
    b.at_end(head)
    if isinstance(op, scf.If):
        b.op(cf.CondBranch, op.condition, successors=arms)
    elif isinstance(op, scf.IndexSwitch):
        cf.switch(b, b(arith.IndexCast, op.arg, type=i64), op.cases, [(arm, ()) for arm in arms])
    else:
        cf.jump(b, arms[0])
    return results


def _loop_hints(op: Op) -> dict[str, Any]:
    return {name: each for name, each in op.discardable_attributes.items() if each.full_name.startswith("#llvm.")}


@lowering(scf.While)
def _while(op: scf.While, b: Builder) -> Sequence[Value]:
    tail = _split(op, b)
    (test, verdict), (body, ending) = _splice(op.before, tail), _splice(op.after, tail)
    cf.jump(b, test, op.inits)
    condition, *values = _reopen(verdict, b)
    b.op(cf.CondBranch, condition, values, successors=[body, tail])
    b.op(cf.Branch, _reopen(ending, b), successors=[test], attributes=_loop_hints(op))
    return values


Finish = Callable[[Op, Sequence[Value], Block], Sequence[Value]]


def _nest(
    op: Op, b: Builder, ranges: Sequence[Sequence[Value]], inits: Sequence[Value], finish: Finish, test: str = "slt"
) -> Sequence[Value]:
    """A loop for each range around the body of `op`.

    `finish(terminator, carried, following)` reopens the body's end and gives the values for the next iteration.
    """
    done = _split(op, b)
    region, types = done.region, [value.type for value in inits]
    entry, terminator = _splice(op.body, done)
    headers: list[Block] = []
    carried = inits

    def repeat(level: int, values: Sequence[Value]) -> None:
        following = b(arith.AddI, headers[level].arguments[0], ranges[level][2])
        b.op(cf.Branch, [following, *values], successors=[headers[level]], attributes=_loop_hints(op))

    for level, (lower, upper, _) in enumerate(ranges):
        header = region.add_block([lower.type, *types], entry)
        inside = entry if level == len(ranges) - 1 else region.add_block((), entry)
        cf.jump(b, header, [lower, *carried])
        headers.append(header)
        variable, *carried = header.arguments
        if level:
            done = region.add_block((), done)
            b.at_end(done)
            repeat(level - 1, carried)
        b.at_end(header)
        b.op(cf.CondBranch, b(arith.CmpI, variable, upper, predicate=test), successors=[inside, done])
        b.at_end(inside)
    sources = [*(header.arguments[0] for header in headers), *carried]
    for argument in reversed(entry.arguments):
        argument.replace_uses(sources[argument.index])
        entry.erase_argument(argument.index)
    repeat(-1, finish(terminator, carried, done))
    return headers[0].arguments[1:]


@lowering(scf.For)
def _for(op: scf.For, b: Builder) -> Sequence[Value]:
    ranges, test = [(op.lower_bound, op.upper_bound, op.step)], "ult" if op.unsigned_cmp else "slt"
    return _nest(op, b, ranges, op.init_args, lambda terminator, *_: _reopen(terminator, b), test)


@lowering(scf.Parallel)
def _parallel(op: scf.Parallel, b: Builder) -> Sequence[Value]:
    def reduce(terminator: Op, carried: Sequence[Value], following: Block) -> list[Value]:
        reductions = [_splice(region, following) for region in terminator.regions]
        totals: list[Value] = []
        for (entry, ending), total, value in zip(reductions, carried, _reopen(terminator, b), strict=True):
            cf.jump(b, entry, [total, value])
            totals += _reopen(ending, b)
        return totals

    return _nest(op, b, list(zip(op.lower_bound, op.upper_bound, op.step, strict=True)), op.init_vals, reduce)


@lowering(scf.Forall)
def _forall(op: scf.Forall, b: Builder) -> Sequence[Value]:
    if op.outputs:
        raise NotImplementedError("it has tensor outputs; run one-shot-bufferize first")
    ranges = [[as_value(b, each) for each in bounds] for bounds in op.ranges or [(0, 1, 1)]]
    return _nest(op, b, ranges, (), lambda terminator, *_: _reopen(terminator, b))


def convert_scf_to_cf(root: Op) -> None:
    """Turn structured loops and conditionals into branches. Parallel loops become sequential."""
    lowering.apply(root, backward=True)
