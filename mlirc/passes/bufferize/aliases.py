"""Follows a buffer through the views, control flow and calls of a program."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from mlirc.dialects import bufferization, builtin, func, memref
from mlirc.ir import Op, Value
from mlirc.ir.access import is_pure
from mlirc.ir.traits import SYMBOL_TABLE, TERMINATOR
from mlirc.passes.bufferize import flow

CALLS = (func.Call, func.CallIndirect)
ADDRESS_TAKERS = (memref.ExtractAlignedPointerAsIndex, builtin.UnrealizedConversionCast)
"""What these give is good until the end of their block."""
STORES = ("memref.store", "affine.store", "llvm.store")
_TAKERS = (memref.Dealloc, memref.Realloc, bufferization.Dealloc)
_SPARSE_TAKERS = ("sparse_tensor.adopt", "sparse_tensor.push_back")


class Reach:
    """Where some buffers of one function may go within it."""

    def __init__(self, buffers: Iterable[Value]) -> None:
        self.aliases = set(buffers)
        self.carriers: set[Value] = set()
        """The aliases that are block arguments, or results of loops and choices."""
        self.parameters: set[Value] = set()
        """The arguments of other functions that they are passed to."""
        self.returned: set[int] = set()
        self.is_taken = False
        """Whether the function itself may free one, or put it where it cannot be followed."""


class Tracer:
    """Good for as long as the IR does not change."""

    def __init__(self) -> None:
        self._reaches: dict[Value, Reach | None] = {}
        self._symbols: dict[Op | None, list[func.Func]] = {}

    def callees(self, call: Any) -> list[func.Func]:
        """For an indirect call, each function of its type whose address is taken."""
        if isinstance(call, func.Call):
            return [call.lookup(call.callee)]  # type: ignore[list-item]
        if (table := call.enclosing(SYMBOL_TABLE)) not in self._symbols:
            self._symbols[table] = [each.lookup(each.value) for each in table.walk(func.Constant)]
        return [each for each in self._symbols[table] if each.function_type is call.callee.type]

    def follow(self, buffers: Iterable[Value]) -> Reach:
        reach = Reach(buffers)
        pending = list(reach.aliases)
        while pending:
            for user, number in pending.pop().uses:
                for alias in self._next(user, number, reach):
                    if alias not in reach.aliases:
                        reach.aliases.add(alias)
                        pending.append(alias)
        return reach

    def is_taken(self, buffer: Value) -> bool:
        """Whether its function, or one that it is passed to, may free it or put it where it cannot be followed."""
        pending, seen = [buffer], {buffer}
        while pending:
            reach = self._reach_of(pending.pop())
            if not reach or reach.is_taken:
                return True
            pending += reach.parameters - seen
            seen |= reach.parameters
        return False

    def stays(self, buffer: Value) -> bool:
        """Whether it is only viewed, read and written, and so is done with when its block ends."""
        reach = self.follow([buffer])
        return not (reach.carriers or reach.returned or self.is_taken(buffer))

    def _reach_of(self, buffer: Value) -> Reach | None:
        """None while it is being found, as in a recursive function."""
        if buffer not in self._reaches:
            self._reaches[buffer] = None
            self._reaches[buffer] = self.follow([buffer])
        return self._reaches[buffer]

    def _next(self, user: Op, number: int, reach: Reach) -> Iterable[Value]:
        if isinstance(user, CALLS):
            return self._through_call(user, number - isinstance(user, func.CallIndirect), reach)
        if isinstance(user, memref.DistinctObjects):
            return [user.results[number]]
        if isinstance(user, func.Return):
            reach.returned.add(number)
        elif user.name in flow.LOOPS or user.has_trait(TERMINATOR):
            receivers = flow.receivers(user, number)
            reach.carriers.update(receivers)
            reach.is_taken |= not receivers
            return receivers
        elif isinstance(user, ADDRESS_TAKERS):
            reach.is_taken |= _address_escapes(user)
        elif isinstance(user, _TAKERS) or user.name in _SPARSE_TAKERS or (user.name in STORES and number == 0):
            reach.is_taken = True
        return [result for result in user.results if result.type.is_memory]

    def _through_call(self, call: Op, number: int, reach: Reach) -> Iterator[Value]:
        results = [result for result in call.results if result.type.is_memory]
        callees = self.callees(call)
        reach.is_taken |= not callees
        for callee in callees:
            passed = None
            if not callee.is_external:
                parameter = callee.body.entry.arguments[number]
                reach.parameters.add(parameter)
                passed = self._reach_of(parameter) if results else None
            yield from (result for result in results if not passed or result.index in passed.returned)


def _address_escapes(taker: Op) -> bool:
    """Whether an address, or one computed from it, may be freed or outlive its block."""
    pending, seen = list(taker.results), set()
    while pending:
        for user, number in pending.pop().uses:
            inside: Op | None = user
            while inside and inside.block is not taker.block:
                inside = inside.parent
            if not inside or user.has_trait(TERMINATOR) or user.name in flow.LOOPS:
                return True
            if (user.name in STORES and number == 0) or _may_keep(user):
                return True
            if is_pure(user) and user.name not in ("arith.cmpi", "llvm.icmp") and user not in seen:
                seen.add(user)
                pending += user.results
    return False


def _may_keep(op: Op) -> bool:
    """A function from outside only borrows an address, unless it is the heap's."""
    if not (isinstance(op, CALLS) or op.name == "llvm.call"):
        return isinstance(op, _TAKERS)
    name = op.callee
    callee = op.lookup(name) if isinstance(name, str) else None
    return not callee or not callee.regions[0].is_empty or name in ("free", "realloc")
