"""Finds the sparse tensors that are open for insertions, and the uses that may change their buffers in place."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from mlirc.dialects import bufferization, sparse_tensor, tensor
from mlirc.ir import Block, Op, Value
from mlirc.passes.bufferize import flow

INSERTIONS = (tensor.Insert, sparse_tensor.Compress)
CASTS = (tensor.Cast, sparse_tensor.ReinterpretMap)
SIZE_QUERIES = (tensor.Dim, tensor.Rank, sparse_tensor.Lvl, sparse_tensor.Expand, bufferization.DeallocTensor)


def receivers(op: Op, number: int) -> Sequence[Value]:
    """The values that control flow or a cast makes of an operand."""
    if isinstance(op, CASTS):
        return op.results if sparse_tensor.encoding_of(op.result.type) else ()
    return flow.receivers(op, number)


def is_empty(op: Op | None) -> bool:
    return isinstance(op, tensor.Empty) or (isinstance(op, bufferization.AllocTensor) and not op.copy)


class Openness:
    """What an insertion gives is open, wherever control flow takes it. So is an empty tensor that goes to one."""

    def __init__(self, root: Op, tensors: Sequence[Value]) -> None:
        self.open: set[Value] = set()
        pending = [each for each in tensors if isinstance(each.op, INSERTIONS)]
        while pending:
            if (value := pending.pop()) not in self.open:
                self.open.add(value)
                pending += [each for use in value.uses for each in receivers(*use)]
        for value in reversed(tensors):
            if (is_empty(value.op) or _is_cast_of_empty(value)) and any(self.wants_open(*use) for use in value.uses):
                self._open_with_casts(value)
        self._order = flow.Order(root) if self.open else None

    def _open_with_casts(self, value: Value) -> None:
        self.open.add(value)
        for user in value.users:
            if isinstance(user, CASTS) and receivers(user, 0):
                self._open_with_casts(user.result)

    def wants_open(self, op: Op, number: int) -> bool:
        return isinstance(op, INSERTIONS) or any(each in self.open for each in receivers(op, number))

    def is_last_use(self, op: Op, number: int) -> bool:
        """Whether the elements of an open operand are never needed again."""
        value = op.operands[number]
        others = [user for user, n in value.uses if (user, n) != (op, number) and not isinstance(user, SIZE_QUERIES)]
        order: Any = self._order
        inner, following = op, None
        if op.successors and flow.passes_on(op):  # of its edges, only one is taken
            following = [receivers(op, number)[0].block]
            twins = [n for user, n in value.uses if user is op and receivers(op, n)[0].block in following]
            others = [user for user in others if user is not op or len(twins) > 1]
        while inner.block.region is not value.block.region:
            region, outer = inner.block.region, inner.block.parent
            if outer.name not in flow.CHOICES or region.entry.next:
                return False
            not_taken = range(order.end[region] + 1, order.end[outer] + 1)
            others = [user for user in others if order.start.get(user) not in not_taken]
            inner = outer
        end = order.end.get(inner.block.terminator, -1)
        if any(order.start.get(op, 0) <= order.start.get(user, 0) <= end for user in others):
            return False
        later = set(_reachable(following or inner.block.terminator.successors, value.block))
        return not any(_holds(block, user) for block in later for user in (op, *others))


def _is_cast_of_empty(value: Value) -> bool:
    while isinstance(value.op, CASTS):
        value = value.op.operands[0]
    return is_empty(value.op)


def _holds(block: Block, op: Op) -> bool:
    while op.block.region is not block.region:
        op = op.block.parent
    return op.block is block


def _reachable(starts: Sequence[Block], barrier: Block) -> Iterator[Block]:
    seen, pending = {barrier}, list(starts)
    while pending:
        if (block := pending.pop()) not in seen:
            seen.add(block)
            pending += block.terminator.successors
            yield block
