"""Finds the program's own memrefs that may be the buffer of a tensor, so that such a buffer is freed after them."""

from __future__ import annotations

from collections import defaultdict

from mlirc.dialects import arith, func, memref
from mlirc.ir import Op, Value
from mlirc.passes.bufferize import flow
from mlirc.passes.bufferize.aliases import CALLS, Reach, Tracer
from mlirc.passes.bufferize.buffers import Buffers

_PASSING = (memref.ViewLike, memref.DistinctObjects, arith.Select)


class Exposure:
    """Memory is *foreign* to a function if it is neither the compiler's nor an argument: a memref.alloc, a global."""

    def __init__(self, functions: list[func.Func], buffers: Buffers) -> None:
        self.buffers = buffers
        self.reaches: dict[Op, Reach] = {}
        """For each function that has the compiler's buffers, where those may go."""
        self.handed_over: set[Value] = set()
        """The memref results of calls that the compiler frees, unless they are memory that the caller has already."""
        self._tracer = Tracer()
        self._exposed: dict[Op, set[int]] = defaultdict(set)
        """For each function, the memref results that may be the compiler's."""
        self._foreign: dict[Op, set[int]] = defaultdict(set)
        self._callers: dict[Op, dict[func.Func, None]] = defaultdict(dict)
        buffers.made.update(each for each in buffers.given if not self._tracer.is_taken(each))
        pending = dict.fromkeys(reversed(functions))
        while pending:
            function, _ = pending.popitem()
            if self._visit(function):
                pending |= self._callers[function]

    def _visit(self, function: func.Func) -> bool:
        """Whether more is now known of its results."""
        made, tensors = self.buffers.made, self.buffers.tensor_results.get(function)
        own = {n for n, type in enumerate(function.function_type.results) if type.is_memory} - {*(tensors or ())}
        sources = set() if tensors is None else made.intersection(flow.values_in(function))
        foreign = []
        for op in function.walk() if own else function.walk(CALLS):
            if isinstance(op, _PASSING) or op.name in flow.LOOPS | flow.CHOICES:
                continue
            for result in (each for each in op.results if each.type.is_memory and each not in made):
                self.handed_over.discard(result)
                if not isinstance(op, CALLS) or self._is_foreign(op, result, function):
                    foreign.append(result)
                elif result in self.handed_over:
                    sources.add(result)
        reach = self._tracer.follow(sources)
        if sources or tensors is not None:
            self.reaches[function] = reach
        known = (self._exposed[function], self._foreign[function])
        before = sum(map(len, known))
        known[0].update(own & reach.returned)
        known[1].update(own & self._tracer.follow(foreign).returned)
        return sum(map(len, known)) > before

    def _is_foreign(self, call: Op, result: Value, caller: func.Func) -> bool:
        """Notes too whether it is handed over."""
        callees = self._tracer.callees(call)
        for callee in callees:
            self._callers[callee][caller] = None
        if not callees or any(each.is_external or result.index in self._foreign[each] for each in callees):
            return True
        if any(result.index in self._exposed[each] for each in callees):
            if self._tracer.is_taken(result):
                return True
            self.handed_over.add(result)
        return False
