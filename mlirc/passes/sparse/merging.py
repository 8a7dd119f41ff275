"""One loop over the coordinates of several levels at once, as their merge lattice says."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

from mlirc.dialects import arith
from mlirc.dialects.arith.operators import Index, all_of, compare, minimum
from mlirc.ir import Builder, Value
from mlirc.ir.types import index
from mlirc.passes.sparse.flow import Flag, State, either, repeat, repeat_briefly, repeat_while
from mlirc.passes.sparse.lattice import Lattice
from mlirc.passes.sparse.levels import Level, Node, Span


class Run(NamedTuple):
    """Positions of a level whose coordinates, less `offset`, are values of the loop."""

    level: Level
    span: Span
    offset: Index = 0

    def index_at(self, position: Index) -> Value:
        return self.level.coordinate(self.span, position) - self.offset


class Hit(NamedTuple):
    """Where a run is in one iteration."""

    node: Node
    is_present: Flag
    is_readable: bool
    """Whether the node exists, though it may be that of a later coordinate."""


Visit = Callable[[Value, dict[int, Hit], State], State]
"""Builds one iteration, given the loop's index and a hit for each run that is not known to be used up."""


class _Merge:
    def __init__(self, b: Builder, runs: Mapping[int, Run], extent: Index, visit: Visit) -> None:
        self.b = b
        self.runs = runs
        self.extent = extent
        self.visit = visit

    def step(
        self, at: Value, positions: Mapping[int, Value], flags: Sequence[Flag], is_readable: bool, state: State
    ) -> State:
        """Gives the next positions, then the state."""
        hits, following = {}, []
        for (key, position), flag in zip(positions.items(), flags, strict=True):
            level, span, offset = self.runs[key]
            node = level.node_at(span, position, at + offset)
            hits[key] = Hit(node, flag, is_readable)
            is_counted = node.stop is None and flag is not True
            following.append(position + self.b(arith.IndexCastUI, flag, type=index) if is_counted else node.end)
        return [*following, *self.visit(at, hits, state)]

    def sweep(self, state: State) -> State:
        """Every index, with the runs following along."""
        runs, count = self.runs, len(self.runs)

        def body(at: Value, carried: State) -> State:
            positions = dict(zip(runs, carried, strict=False))
            flags = [run.level.holds(run.span, positions[key], at + run.offset) for key, run in runs.items()]
            return self.step(at, positions, flags, False, carried[count:])

        return repeat(self.b, 0, self.extent, [*(run.span.start for run in runs.values()), *state], body)[count:]

    def while_all_last(self, starts: Mapping[int, Index], state: State) -> State:
        """One point of the lattice. It needs no branch, as all its runs can be read."""
        runs, count = [self.runs[key] for key in starts], len(starts)

        def body(*carried: Value) -> State:
            indices = [run.index_at(position) for run, position in zip(runs, carried, strict=False)]
            at = reduce(minimum, indices)
            # Two runs are compared directly, so that the next step does not wait for the minimum.
            limits = indices[::-1] if count == 2 else [at] * count
            flags = [compare(each, "<=", limit) for each, limit in zip(indices, limits, strict=True)]
            return self.step(at, dict(zip(starts, carried, strict=False)), flags, True, carried[count:])

        def all_last(*carried: Value) -> Flag:
            return all_of(*(compare(at, "<", run.span.stop) for run, at in zip(runs, carried, strict=False)))

        return repeat_while(self.b, [*starts.values(), *state], all_last, body)

    def alone(self, key: int, start: Index, state: State) -> State:
        run = self.runs[key]
        if not run.level.is_unique:
            return self.while_all_last({key: start}, state)[1:]

        def body(position: Value, carried: State) -> State:
            return self.visit(
                run.index_at(position), {key: Hit(Node(position, None, run.span.batch), True, True)}, carried
            )

        return repeat_briefly(self.b, start, run.span.stop, state, body)

    def guarded(self, lattice: Lattice, state: State) -> State:
        """All points in one loop, which keeps the code linear in the number of runs."""
        runs, count = self.runs, len(self.runs)

        def lasts(key: int, position: Value) -> Value:
            return compare(position, "<", runs[key].span.stop)

        def next_index(key: int, position: Value) -> Value:
            return either(self.b, lasts(key, position), lambda: [runs[key].index_at(position)], lambda: [self.extent])[
                0
            ]

        def any_point_lasts(*carried: Value) -> Flag:
            return lattice.holds({key: lasts(key, at) for key, at in zip(runs, carried, strict=False)})

        def body(*carried: Value) -> State:
            positions = dict(zip(runs, carried, strict=False))
            indices = [next_index(*each) for each in positions.items()]
            at = reduce(minimum, indices)
            return self.step(at, positions, [compare(each, "==", at) for each in indices], False, carried[count:])

        starts = [run.span.start for run in runs.values()]
        return repeat_while(self.b, [*starts, *state], any_point_lasts, body)[count:]


def merge(b: Builder, runs: Mapping[int, Run], lattice: Lattice, extent: Index, state: State, visit: Visit) -> State:
    """Visits, in order, at least the indices below `extent` at which `lattice` holds for the runs' keys."""
    loops, count = _Merge(b, runs, extent, visit), len(runs)
    starts = {key: run.span.start for key, run in runs.items()}
    if lattice.is_everywhere:
        return loops.sweep(state)
    if count > 2 and lattice.required != set(runs):
        return loops.guarded(lattice, state)
    if count > 1:
        carried = loops.while_all_last(starts, state)
        starts, state = dict(zip(runs, carried, strict=False)), carried[count:]
    for key, start in starts.items():
        if lattice.holds({key: True}):
            state = loops.alone(key, start, state)
    return state
