"""Frees each buffer after its last use, by following who owns it.

A *holder* is a value that may own its allocation, and its *flag* says whether it does: a Python bool where that is
known, else an i1. An allocation has one owner at a time. Ownership moves with a value that is passed on when its holder
has no later use; otherwise the receiver only borrows, and keeps the holder alive.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from heapq import heappop, heappush
from itertools import count
from typing import Any

from mlirc.dialects import bufferization, cf, func, memref, scf
from mlirc.dialects.arith.operators import all_of, any_of, as_condition, compare
from mlirc.ir import Block, Builder, Op, Region, Value
from mlirc.ir.types import i1
from mlirc.passes.bufferize import flow
from mlirc.passes.bufferize.aliases import ADDRESS_TAKERS, CALLS, STORES
from mlirc.passes.bufferize.buffers import Buffers
from mlirc.passes.bufferize.exposure import Exposure

Flag = Value | bool
Owned = dict[Value, Flag]
_ALLOCATING = (memref.Alloc, bufferization.Clone, *CALLS)
_MANUAL = "bufferization.manual_deallocation"


def negated(flag: Flag) -> Flag:
    return flag ^ 1 if isinstance(flag, Value) else not flag


def same_allocation(b: Builder, first: Value, second: Value) -> Flag:
    if first is second:
        return True
    first, second = (b(memref.ExtractAlignedPointerAsIndex, each) for each in (first, second))
    same: Flag = compare(first, "==", second)
    return same


def free(b: Builder, buffer: Value, flag: Flag) -> None:
    if isinstance(flag, Value):
        with scf.when(b, flag):
            b.op(memref.Dealloc, buffer)
    elif flag:
        b.op(memref.Dealloc, buffer)


def _block_in(region: Region, op: Op) -> Block:
    while op.block.region is not region:
        op = op.block.parent
    return op.block


def _pass_explicitly(value: Value) -> list[Value]:
    """Makes the other blocks that need `value` take it as an argument, and returns those arguments."""
    home = value.block
    uses = [(user, number, _block_in(home.region, user)) for user, number in value.uses]
    versions, pending = {home: value}, [block for *_, block in uses]
    while pending:
        if (block := pending.pop()) not in versions:
            versions[block] = block.add_argument(value.type)
            pending += [branch.block for branch in block.branches]
    for user, number, block in uses:
        user.set_operand(number, versions[block])
    takers = list(versions)[1:]
    branch: Any
    for branch in {branch: None for block in takers for branch in block.branches}:
        extra = [[versions[branch.block]] * (to in versions and to is not home) for to in branch.successors]
        branch.passed = [[*values, *more] for values, more in zip(branch.passed, extra, strict=True)]
    return [versions[block] for block in takers]


class Ownership:
    """Inserts the deallocations of one function. With an `exposure`, only of what bufferization made."""

    def __init__(self, function: func.Func, exposure: Exposure | None) -> None:
        self.b = Builder(function)
        self.made: set[Value] | None = None
        self.shared: set[Value] = set()
        """The program's own block arguments and region results that may hold what was made."""
        self.taken: Collection[Value] = ()
        self.handed_over: Collection[Value] = ()
        self.aliases: Collection[Value] | None = None
        self.returned: Collection[int] = [n for n, type in enumerate(function.function_type.results) if type.is_memory]
        if exposure:
            buffers, reach = exposure.buffers, exposure.reaches[function]
            self.made, self.taken, self.handed_over = buffers.made, buffers.taken, exposure.handed_over
            self.shared, self.aliases = reach.carriers - buffers.made, reach.aliases
            self.returned = buffers.tensor_results.get(function, ())
        for op in (function, *function.walk()):
            for region in op.regions:
                if not region.is_empty and region.entry.next:
                    self._localize(region)
        self.order = flow.Order(function)
        self.lenders: dict[Value, dict[Value, None]] = {}
        """For each memref, the holders that may own its memory."""
        self.base: dict[Value, Value] = {}
        """The holder that a memref is sure to be a view of."""
        self.last_use: dict[Value, int] = {}
        self.expiries: dict[Block, list[tuple[int, int, Value]]] = {}
        self.given_away: set[Value] = set()
        self.lent: dict[Op, dict[Value, None]] = {}
        """For an op with regions, the holders outside whose memory its results may borrow."""
        self.yielded: dict[Op, list[Flag]] = {}
        self.ticket = count()
        self._region(function.body, {})

    def _localize(self, region: Region) -> None:
        """Afterwards only the entry block has memrefs that other blocks use."""
        blocks = flow.blocks_of(region)[1:]
        values = [each for block in blocks for each in (*block.arguments, *(r for op in block.ops for r in op.results))]
        followed = list(filter(self._is_followed, values))
        for branch in (branch for block in blocks for branch in block.branches):
            if followed and not flow.passes_on(branch):
                raise branch.error("is a branch through which buffers cannot be followed")
        for value in followed:
            self.shared.update(_pass_explicitly(value))

    def _is_followed(self, value: Value) -> bool:
        return value.type.is_memory if self.aliases is None else value in self.aliases

    def _is_managed(self, value: Value) -> bool:
        return value.type.is_memory if self.made is None else value in self.made or value in self.shared

    def _always_owns(self, carried: Value) -> bool:
        """Bufferization leaves each tensor of a loop its own buffer, so that needs no flag."""
        return self.made is not None and carried in self.made

    def _lenders_of(self, values: Iterable[Value]) -> dict[Value, None]:
        return {holder: None for value in values for holder in self.lenders.get(value, ())}

    def _borrow(self, value: Value, lenders: dict[Value, None], defined: Op) -> None:
        """Keeps the lenders alive while `value` is. The sizes of a ranked memref outlive its memory."""
        self.lenders[value], start = lenders, self.order.start
        users = [user for user in value.users if not (isinstance(user, memref.Dim) and value.type.is_ranked)]
        users = [
            user.block.terminator if isinstance(user, ADDRESS_TAKERS) and user in start else user for user in users
        ]
        last = max([start[defined], *(start.get(user, 0) for user in users)])
        for holder in lenders:
            if last > self.last_use.get(holder, -1):
                self.last_use[holder] = last
                heappush(self.expiries.setdefault(holder.block, []), (last, next(self.ticket), holder))

    def _hold(
        self, values: Sequence[Value], flags: Sequence[Flag], owned: Owned, defined: Op, lent: Iterable[Value] = ()
    ) -> None:
        """Those of the values that may not own their memory may borrow it from each other, or from `lent`."""
        holders = {value: flag for value, flag in zip(values, flags, strict=True) if flag is not False}
        owned |= holders
        everyone = dict.fromkeys((*holders, *lent))
        for value, flag in zip(values, flags, strict=True):
            if value in holders:
                self.base[value] = value
            if self._is_managed(value) or value in self.handed_over:
                self._borrow(value, {value: None} if flag is True else everyone, defined)

    def _free(self, holder: Value, flag: Flag) -> None:
        free(self.b, holder, holder not in self.given_away and flag)

    def _region(self, region: Region, owned: Owned) -> None:
        entry, *others = flow.blocks_of(region)
        flags = {
            block: [self._is_managed(each) and block.add_argument(i1) for each in block.arguments] for block in others
        }
        self._block(entry, owned)
        lasting = {}
        if others:
            end = self.order.start[entry.terminator]
            lasting = {holder: owned.pop(holder) for holder in list(owned) if self.last_use[holder] > end}
        self._leave(entry.terminator, owned)
        for block in others:
            own: Owned = {}
            self._hold(block.arguments[: len(flags[block])], flags[block], own, block.ops[0], lasting)
            self._block(block, own)
            self._leave(block.terminator, own if block.terminator.successors else own | lasting)

    def _block(self, block: Block, owned: Owned) -> None:
        """All but the terminator. What is left in `owned` is needed by that, or by later blocks."""
        expiries, now = self.expiries.setdefault(block, []), self.order.start[block.ops[0]] - 1
        for op in block.ops:
            while expiries and expiries[0][0] <= now:
                holder = heappop(expiries)[2]
                if self.last_use[holder] <= now and holder in owned:
                    self.b.before(op)
                    self._free(holder, owned.pop(holder))
            now = self.order.end[op]
            self._op(op, owned)

    def _op(self, op: Op, owned: Owned) -> None:
        if op.name in flow.LOOPS:
            return self._loop(op, owned)
        if op.name in flow.CHOICES:
            return self._choice(op, owned)
        for region in op.regions:
            if not region.is_empty and region.entry.first and not isinstance(op, func.Func):
                self._region(region, {})
        if isinstance(op, memref.Dealloc | bufferization.Dealloc):
            self.given_away.update(self._lenders_of(op.operands))
        elif op.name in STORES:
            self.given_away.update(self._lenders_of(op.operands[:1]))
        for result in op.results:
            if not self._is_followed(result) or result in self.handed_over:
                continue
            is_new = isinstance(op, _ALLOCATING) or result in self.taken
            if is_new and self._is_managed(result) and not op.attribute(_MANUAL):
                self._hold([result], [True], owned, op)
                continue
            sources = op.operands[:1] if isinstance(op, memref.ViewLike) else op.operands
            if isinstance(op, memref.ViewLike) and sources[0] in self.base:
                self.base[result] = self.base[sources[0]]
            self._borrow(result, self._lenders_of(sources), op)
        if self.handed_over and isinstance(op, CALLS):
            self._take_results(op, owned)
        return None

    def _take_results(self, call: Op, owned: Owned) -> None:
        """Each that is handed over owns its memory, unless an operand or another result has the same."""
        results = [result for result in call.results if result in self.handed_over]
        others = [each for each in (*call.operands, *call.results) if each.type.is_memory and each not in results]
        self.b.after(call)
        flags = [
            negated(any_of(*(same_allocation(self.b, result, other) for other in (*others, *results[:position]))))
            for position, result in enumerate(results)
        ]
        self._hold(results, flags, owned, call, self._lenders_of(others))

    def _hand_over(
        self, values: Sequence[Value], dying: Owned, wanted: Sequence[bool | None]
    ) -> tuple[list[Value], list[Flag]]:
        """Builds the moves of the `dying` holders' memory to the values, and frees the rest.

        A value must own its memory if it is `wanted` True, and is copied otherwise; it may if False; and if None its
        memory is the program's from here on.
        """
        b, values = self.b, list(values)
        self.given_away.update(self._lenders_of(v for v, want in zip(values, wanted, strict=True) if want is None))
        left = {holder: flag for holder, flag in dying.items() if holder not in self.given_away}
        flags: list[Flag] = [left.pop(self.base.get(value, value), False) for value in values]
        for position, value in enumerate(values):
            for holder in self.lenders.get(value, ()) if flags[position] is not True else ():
                if holder in left:
                    same = same_allocation(b, holder, value)
                    flags[position] = any_of(flags[position], all_of(left[holder], same))
                    left[holder] = all_of(left[holder], negated(same))
        for position, value in enumerate(values):
            if wanted[position] and flags[position] is not True:
                values[position], flags[position] = self._owning(value, flags[position]), True
        for holder, flag in left.items():
            self._free(holder, flag)
        return values, flags

    def _owning(self, value: Value, flag: Flag) -> Value:
        try:
            return scf.choose(
                self.b, flag, lambda: [value], lambda: [Buffers(self.b.block.parent).copy(value, value.type)]
            )[0]
        except NotImplementedError as problem:
            raise self.b.block.terminator.error(f"needs a copy of a buffer, but {problem}") from None

    def _send(self, op: Op, dying: Owned, receivers: Sequence[Value], owner: Op) -> list[Flag]:
        """Hands over what `op` passes to `receivers`, which belong to `owner`, and gives the flag of each."""
        self.b.before(op)
        values, is_loop = flow.passed_by(op), owner.name in flow.LOOPS and not op.successors
        wanted = [is_loop and self._always_owns(each) if self._is_managed(each) else None for each in receivers]
        sent, flags = self._hand_over(values, dying, wanted)
        borrowed = self._lenders_of(value for value, flag in zip(values, flags, strict=True) if flag is not True)
        self.lent.setdefault(owner, {}).update(
            {each: None for each in borrowed if each not in dying and not owner.contains(each)}
        )
        flow.set_passed(op, sent)
        return flags

    def _send_with_flags(self, op: Op, dying: Owned, receivers: Sequence[Value], owner: Op) -> None:
        """To the arguments of a block."""
        receivers = receivers[: len(flow.passed_by(op))]
        flags = zip(self._send(op, dying, receivers, owner), receivers, strict=True)
        managed = [(flag, each) for flag, each in flags if self._is_managed(each)]
        self._append_flags(op, [flag for flag, each in managed if op.successors or not self._always_owns(each)])

    def _append_flags(self, op: Op, flags: Sequence[Flag]) -> None:
        self.b.before(op)
        flow.set_passed(op, [*flow.passed_by(op), *(as_condition(self.b, flag) for flag in flags)])

    def _leave(self, end: Op, owned: Owned) -> None:
        b, region = self.b, end.block.region
        parent = region.parent
        b.before(end)
        if not flow.passes_on(end):
            self.given_away.update(self._lenders_of(end.operands))
            for holder, flag in owned.items():
                self._free(holder, flag if not end.regions or self.last_use[holder] < self.order.start[end] else False)
        elif end.successors:
            for branch in self._split_edges(end):
                self._send_with_flags(branch, owned, branch.successors[0].arguments, parent)
        elif parent.name in flow.CHOICES:
            self.yielded[end] = self._send(end, owned, parent.results, parent)
        elif parent.name in flow.LOOPS:
            following = parent.regions[0] if region is parent.regions[-1] else parent.regions[1]
            self._send_with_flags(end, owned, flow.carried(following), parent)
        else:
            wanted = [number in self.returned for number in range(len(end.operands))]
            flow.set_passed(end, self._hand_over(end.operands, owned, wanted)[0])

    def _split_edges(self, end: Any) -> list[Op]:
        """A plain branch for each successor, in a block of its own where there are several."""
        if isinstance(end, cf.Branch):
            return [end]
        branches = []
        for position, (target, values) in enumerate(zip(end.successors, end.passed, strict=True)):
            edge = target.region.add_block(before=target)
            end.set_successor(position, edge)
            with self.b.at_end(edge):
                branches.append(cf.jump(self.b, target, values))
        end.passed = [()] * len(branches)
        return list(branches)

    def _take(self, holders: Iterable[Value], owned: Owned, deadline: int) -> Owned:
        return {each: owned.pop(each) for each in holders if each in owned and self.last_use[each] <= deadline}

    def _receive(self, op: Op, flags: Sequence[Flag | None], owned: Owned) -> None:
        """Makes holders of the results. For each flag that is None, the op has a new result."""
        count, new, lent = len(flags), op, self.lent.pop(op, {})
        if None in flags:
            new = flow.with_results(self.b, op, [*op.result_types, *[i1] * flags.count(None)])
            self.order.start[new] = self.order.start[op]
            self.shared.update(
                each for old, each in zip(op.results, new.results, strict=False) if self._is_managed(old)
            )
            op.replace(new.results[:count])
        added = iter(new.results[count:])
        self._hold(new.results[:count], [next(added) if flag is None else flag for flag in flags], owned, new, lent)

    def _loop(self, op: Op, owned: Owned) -> None:
        dying = self._take(self._lenders_of(op.operands), owned, self.order.start[op])
        self._send_with_flags(op, dying, flow.carried(op.regions[0]), op)
        for region in op.regions:
            own: Owned = {}
            arguments, block = flow.carried(region), region.entry
            flags = [
                self._is_managed(each) and (self._always_owns(each) or block.add_argument(i1)) for each in arguments
            ]
            self._hold(arguments, flags, own, op)
            self._region(region, own)
        self._receive(op, [self._is_managed(each) and (self._always_owns(each) or None) for each in op.results], owned)

    def _choice(self, op: Op, owned: Owned) -> None:
        """A holder that some branch yields, and that is not needed afterwards, moves into each branch."""
        ends = flow.exits(op) if any(map(self._is_managed, op.results)) else []
        moved = self._take(self._yielded_lenders(op, ends), owned, self.order.end[op])
        self.last_use.update(dict.fromkeys(moved, self.order.end[op]))
        for region in op.regions:
            if not region.is_empty:
                self._region(region, dict(moved))
        ends = flow.exits(op)
        columns = list(zip(*(self.yielded.pop(end) for end in ends), strict=True))
        flags = [each[0] if len(set(each)) == 1 and isinstance(each[0], bool) else None for each in columns]
        for row, end in enumerate(ends):
            self._append_flags(end, [each[row] for each, flag in zip(columns, flags, strict=True) if flag is None])
        for holder in moved:
            self.lent.get(op, {}).pop(holder, None)
        self._receive(op, flags, owned)

    def _yielded_lenders(self, op: Op, ends: Sequence[Op]) -> dict[Value, None]:
        """The holders outside `op` that its terminators may pass on, through views and nested control flow."""
        pending = [value for end in ends for value in end.operands]
        seen: dict[Value, None] = {}
        while pending:
            value = pending.pop()
            if value.type.is_memory and value not in seen:
                seen[value] = None
                if value.op and value not in self.lenders and op.contains(value):
                    inner = flow.exits(value.op) if value.op.name in flow.CHOICES else [value.op]
                    pending += [operand for each in inner for operand in each.operands]
        return self._lenders_of(seen)
