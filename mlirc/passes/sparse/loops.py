"""Builds the loops of a kernel, one inside another."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import reduce

from mlirc.dialects.arith.operators import Index, minimum
from mlirc.ir import Value
from mlirc.passes.sparse.cursors import run_of, runners, settle
from mlirc.passes.sparse.flow import State, either, repeat
from mlirc.passes.sparse.kernel import Cursor, Kernel, Place
from mlirc.passes.sparse.lattice import Lattice
from mlirc.passes.sparse.merging import Hit, Run, merge
from mlirc.passes.sparse.outputs.interface import Inner, Output
from mlirc.passes.sparse.prefetching import fetch_sparse_rows


def _with_flag(at: Place, flag: bool) -> set[int]:
    return {number for number, cursor in at.cursors.items() if cursor.is_present is flag}


def moved(at: Place, loop: int, index: Index, hits: Mapping[int, Hit], runs: Collection[int] = ()) -> Place:
    """Into one iteration. Those of the `runs` that have no hit are used up."""
    cursors = {number: Cursor(is_present=False) for number in runs}
    cursors |= {number: Cursor(at.cursors[number].level + 1, *hit) for number, hit in hits.items()}
    return at._replace(indices=at.indices | {loop: index}, cursors=at.cursors | cursors)


class Loops:
    looks_ahead = True

    def __init__(self, kernel: Kernel, output: Output) -> None:
        self.b = kernel.b
        self.kernel = kernel
        self.output = output

    def build(self, state: State) -> State:
        cursors = dict.fromkeys(self.kernel.stored, Cursor())
        return self.arrive(Place({}, cursors, {}, self.output.is_blank), state)

    def lattice(self, at: Place) -> Lattice:
        return self.kernel.statement.lattice.given(absent=_with_flag(at, False))

    def arrive(self, before: Place, state: State, one_of: Collection[int] = ()) -> State:
        """Goes on if the output may change here. One of the operands `one_of` is known to be present."""
        at = settle(self.kernel, before)
        lattice, flags = self.lattice(at), {number: cursor.is_present for number, cursor in at.cursors.items()}
        undecided = lattice.given(_with_flag(at, True))
        is_implied = one_of and all(
            flags[number] is before.cursors[number].is_present and undecided.given([number]).is_everywhere
            for number in one_of
        )
        is_needed = True if is_implied or undecided.is_everywhere else undecided.holds(flags)
        if is_needed is not True:
            at = self.output.initialised(at)
        inside = at.with_flags(dict.fromkeys(lattice.required, True))
        return either(self.b, is_needed, lambda: self.output.around(inside, state, self.descend), lambda: state)

    def descend(self, at: Place, state: State) -> State:
        kernel = self.kernel
        if at.depth == len(kernel.order):
            return self.output.write(at, state)
        loop = kernel.order[at.depth]
        lattice = self.lattice(at)
        running = runners(kernel, at, loop, lattice.required)
        others = at.cursors.keys() - running
        here = lattice.given(others)
        if running and here.is_everywhere and not lattice.given(_with_flag(at, True) & others).is_everywhere:
            # Only where some other operand is present must the loop visit every index.
            point = next(point for point in lattice.points if point <= others)
            number = min(point - _with_flag(at, True))
            return either(
                self.b,
                at.cursors[number].is_present,
                lambda: self.descend(at.with_flags({number: True}), state),
                lambda: self.arrive_again(at.with_flags({number: False}), state),
            )
        runs = {number: run_of(kernel, at, loop, number) for number in running}
        return self.loop(at, runs, here, state)

    def arrive_again(self, at: Place, state: State) -> State:
        """After an operand has turned out to be absent."""
        if not self.lattice(at).points:
            self.output.initialised(at)
            return state
        return self.descend(settle(self.kernel, at), state)

    def before_loop(self, at: Place, lattice: Lattice) -> Place:
        reaches_each_once = lattice.is_everywhere and self.kernel.order[at.depth] in self.kernel.output_loops
        return at if reaches_each_once else self.output.initialised(at)

    def loop(self, at: Place, runs: dict[int, Run], lattice: Lattice, state: State) -> State:
        loop, at = self.kernel.order[at.depth], self.before_loop(at, lattice)

        def visit(index: Value, hits: dict[int, Hit], carried: State) -> State:
            if self.looks_ahead and len(runs) == 1 and not lattice.is_everywhere:
                ((leader, hit),) = hits.items()
                fetch_sparse_rows(self.kernel, at, leader, runs[leader], hit.node.start)
            return self.arrive(moved(at, loop, index, hits, runs), carried, () if lattice.is_everywhere else hits)

        return merge(self.b, runs, lattice, self.kernel.extent(loop, at.indices), state, visit)

    def over(self, at: Place, start: Index, stop: Index, state: State) -> State:
        """Part of a loop that has no runs."""
        loop = self.kernel.order[at.depth]
        return repeat(
            self.b, start, stop, state, lambda index, carried: self.arrive(moved(at, loop, index, {}), carried)
        )


class _Tally(Output):
    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel

    def around(self, at: Place, state: State, inner: Inner) -> State:
        written = self.kernel.written
        if at.depth != len(written) - 1:
            return inner(at, state)
        return [state[0] + minimum(inner(at, [0])[0], self.kernel.extent(written[-1].left, {}))]


class _Bound(Loops):
    looks_ahead = False

    def loop(self, at: Place, runs: dict[int, Run], lattice: Lattice, state: State) -> State:
        loop = self.kernel.order[at.depth]
        if loop != self.kernel.written[-1].left:
            return super().loop(at, runs, lattice, state)
        if lattice.is_everywhere:
            return [state[0] + self.kernel.extent(loop, {})]
        lengths = {number: run.span.stop - run.span.start for number, run in runs.items()}
        return [sum((reduce(minimum, (lengths[each] for each in point)) for point in lattice.points), state[0])]


def most_entries(kernel: Kernel) -> Index:
    """A bound on the entries of a sparse output, from the lengths of the loops that would make them."""
    bound: Index = _Bound(kernel, _Tally(kernel)).build([0])[0]
    return bound
