"""Runs every iteration of an op in turn, for the ops whose outputs are updated in no plain way.

Inputs are searched and sparse outputs are hashed, so the time follows the iterations but the memory does not.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from mlirc.dialects import linalg, tensor, views
from mlirc.dialects.arith.operators import as_value
from mlirc.dialects.sparse_tensor import encoding_of
from mlirc.ir import Builder, Value
from mlirc.passes.sparse.entries import build, entries_of, may_repeat, total
from mlirc.passes.sparse.expression import SEMIRING
from mlirc.passes.sparse.flow import State, repeat
from mlirc.passes.sparse.outputs.table import Table


class _DenseOutput:
    def __init__(self, b: Builder, old: Value) -> None:
        self.b = b
        self.start: State = [old]

    def read(self, state: State, at: Sequence[Value]) -> Value:
        return self.b(tensor.Extract, state[0], at)

    def write(self, at: Sequence[Value], value: Value, state: State) -> State:
        return [self.b(tensor.Insert, value, state[0], at)]

    def result(self, state: State) -> Value:
        return state[0]


class _SparseOutput(Table):
    def __init__(self, b: Builder, old: Value) -> None:
        super().__init__(b, old.type)
        self.sizes = views.sizes(b, old)

        def add(at: Sequence[Value], value: Value, state: State) -> State:
            at = [as_value(b, each) for each in at]
            return self.write(at, total(b, self.read(state, at), value) if may_repeat(old.type) else value, state)

        self.start = entries_of(b, old)(add, self.empty())

    def result(self, state: State) -> Value:
        built = build(self.b, self.type, self.sizes, partial(self.visit_entries, state), None, False)
        self.free(state)
        return built


def run_in_turn(b: Builder, op: linalg.Structured) -> list[Value]:
    if op.walk(SEMIRING):
        raise NotImplementedError("it tells present entries from absent ones, and updates its outputs in no plain way")
    ranges, count = op.loop_ranges(b), len(op.inputs)
    outputs: list[_SparseOutput | _DenseOutput]
    outputs = [_SparseOutput(b, each) if encoding_of(each.type) else _DenseOutput(b, each) for each in op.outputs]

    def split(state: State) -> list[State]:
        values = iter(state)
        return [[next(values) for _ in output.start] for output in outputs]

    def iteration(indices: Sequence[Value], states: list[State]) -> State:
        places = [[as_value(b, each) for each in map.evaluate(indices)] for map in op.indexing_maps]
        updates = list(zip(outputs, states, places[count:], strict=True))

        def load(number: int) -> Value:
            if number < count:
                return b(tensor.Extract, op.inputs[number], places[number])
            return outputs[number - count].read(states[number - count], places[number])

        values = op.inline_body(b, indices, load)
        pairs = zip(updates, values, strict=True)
        return [each for (output, state, at), value in pairs for each in output.write(at, value, state)]

    def descend(indices: Sequence[Value], state: State) -> State:
        if len(indices) == len(ranges):
            return iteration(indices, split(state))
        return repeat(b, 0, ranges[len(indices)], state, lambda at, carried: descend([*indices, at], carried))

    finals = split(descend([], [each for output in outputs for each in output.start]))
    return [output.result(state) for output, state in zip(outputs, finals, strict=True)]
