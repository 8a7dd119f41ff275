"""The order in which ops run, and how values pass into and out of their regions."""

from __future__ import annotations

from collections.abc import Sequence

from mlirc.ir import Block, Builder, Op, Region, Type, Value
from mlirc.ir.dominance import reachable_blocks
from mlirc.rewrite import Rules

CHOICES = {"scf.if", "scf.index_switch", "scf.execute_region", "affine.if", "memref.alloca_scope", "vector.mask"}
"""Each runs one of its regions once, and gives what that yields."""
COUNTED_LOOPS = {"scf.for", "affine.for"}
LOOPS = {*COUNTED_LOOPS, "scf.while"}
"""Each passes values to its first region, and each region passes values to the next, in a cycle."""
_YIELDS = {"scf.yield", "scf.condition", "affine.yield", "vector.yield", "memref.alloca_scope.return"}


def remove_dead_code(root: Op) -> None:
    Rules().apply(root, folds=False)


def blocks_of(region: Region) -> list[Block]:
    """Each after those that dominate it."""
    blocks = region.blocks
    return blocks if len(blocks) < 2 else reachable_blocks(region)


def values_in(root: Op) -> list[Value]:
    """The results and block arguments of `root` and of the ops inside it."""
    values: list[Value] = []
    for op in (root, *root.walk()):
        values += op.results
        values += [each for region in op.regions for block in region.blocks for each in block.arguments]
    return values


class Order:
    """Numbers the ops of `root` so that a definition comes before its uses, and an op before those inside it."""

    def __init__(self, root: Op) -> None:
        self.start: dict[Op, int] = {}
        self.end: dict[Op | Region, int] = {}
        self._number(root)

    def _number(self, op: Op) -> None:
        start = self.start
        start[op] = len(start)
        for region in op.regions:
            for block in blocks_of(region):
                for inner in block.ops:
                    self._number(inner)
            self.end[region] = len(start) - 1
        self.end[op] = len(start) - 1


def passed_by(op: Op) -> tuple[Value, ...]:
    """What a loop passes to its first region, or a region's terminator passes on: its last group of operands."""
    values: tuple[Value, ...] = getattr(op, op.info.operands[-1].name)
    return values


def set_passed(op: Op, values: Sequence[Value]) -> None:
    setattr(op, op.info.operands[-1].name, values)


def carried(region: Region) -> tuple[Value, ...]:
    """The arguments in which a region of a loop receives what is passed."""
    return region.entry.arguments[region.parent.name in COUNTED_LOOPS :]


def exits(op: Op) -> list[Op]:
    """The terminators that give the results of one of the `CHOICES`."""
    ends = [block.terminator for region in op.regions for block in region.blocks]
    return [end for end in ends if end.name in _YIELDS]


def passes_on(op: Op) -> bool:
    """Whether this is a terminator for which it is known where its operands go."""
    if op.successors:
        return op.name in ("cf.br", "cf.cond_br", "cf.switch")
    return op.name == "func.return" or (op.name in _YIELDS and op.block.parent.name in CHOICES | LOOPS)


def receivers(op: Op, number: int) -> list[Value]:
    """What an operand of a loop or a terminator becomes; nothing if that is not known."""
    if op.name not in LOOPS and (not passes_on(op) or op.name == "func.return"):
        return []
    if op.successors:
        return [[each for block in op.successors for each in block.arguments][number - len(op.operands)]]
    position = number - len(op.operands) + len(passed_by(op))
    owner = op if op.name in LOOPS else op.block.parent
    if owner.name in CHOICES:
        return [owner.results[position]]
    if owner.name in COUNTED_LOOPS:
        return [carried(owner.regions[0])[position], owner.results[position]]
    if op.name == "scf.condition":
        return [carried(owner.regions[1])[position], owner.results[position]]
    return [carried(owner.regions[0])[position]]


def anchor(op: Op) -> Op:
    """The op before which to build what `op` needs, as some regions allow nothing else inside."""
    parent = op.parent
    return parent if parent and parent.name in ("vector.mask", "scf.forall.in_parallel") else op


def with_results(b: Builder, op: Op, types: Sequence[Type]) -> Op:
    """An op like `op` just before it, with its operands and regions but other results."""
    groups = [getattr(op, field.name) for field in op.info.operands]
    with b.before(op):
        return b.op(type(op), *groups, types=types, regions=op.regions, attributes=op.attributes)
