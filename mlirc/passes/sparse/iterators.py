"""The iterator ops, as loops over positions. An iterator becomes a cast of the node that it is at."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mlirc.dialects import builtin, sparse_tensor
from mlirc.dialects.arith.operators import all_of
from mlirc.ir import Builder, Op, Region, Value
from mlirc.passes.sparse.flow import State, as_values, either
from mlirc.passes.sparse.lattice import Lattice
from mlirc.passes.sparse.levels import Level, Node, Stored
from mlirc.passes.sparse.merging import Hit, Run, merge
from mlirc.rewrite import Lowering

iterators = Lowering()


def inlined(b: Builder, region: Region, arguments: Sequence[Any]) -> State:
    """Builds a copy of the region's one block, and gives what that yields."""
    *ops, end = region.entry.ops
    mapping = dict(zip(region.entry.arguments, as_values(b, arguments), strict=True))
    for op in ops:
        b.clone(op, mapping)
    return [mapping.get(each, each) for each in end.operands]


def _iterator(b: Builder, node: Node, space: Value) -> Value:
    parts = as_values(b, [node.start, node.end, *node.batch])
    return b(builtin.UnrealizedConversionCast, parts, type=space.type.iterator)


def _node(iterator: Value | None) -> Node:
    if iterator is None:
        return Node()
    if not isinstance(iterator.op, builtin.UnrealizedConversionCast) or len(iterator.op.operands) < 2:
        raise NotImplementedError("an iterator must be used directly in the loop that defines it")
    start, stop, *batch = iterator.op.operands
    return Node(start, stop, tuple(batch))


def _levels_of(b: Builder, space: Value) -> tuple[list[Level], Node]:
    """And the node that they hang from."""
    if not isinstance(op := space.op, sparse_tensor.ExtractIterSpace):
        raise NotImplementedError("an iteration space must come directly from extract_iteration_space")
    return Stored(b, op.tensor).levels[op.lo_lvl : op.hi_lvl], _node(op.parent_iter)


def _loops(b: Builder, op: Op, spaces: Sequence[Value], cases: Sequence[tuple[set[int], Region]]) -> State:
    """Runs, at each coordinate, the largest case whose spaces all have an entry there."""
    levels, roots = zip(*(_levels_of(b, space) for space in spaces), strict=True)
    if len(spaces) > 1 and any(len(each) > 1 or "nonordered" in each[0].format.properties for each in levels):
        raise NotImplementedError("spaces that are iterated together must each have one level, which is ordered")
    cases = sorted(cases, key=lambda case: -len(case[0]))

    def choose(remaining: Sequence[Any], hits: dict[int, Hit], path: Sequence[Value], state: State) -> State:
        if not remaining:
            return state
        members, region = remaining[0]

        def run() -> State:
            used = [each for number, each in enumerate(path) if op.crd_used_lvls >> number & 1]
            return inlined(
                b, region, [*state, *used, *(_iterator(b, hits[n].node, spaces[n]) for n in sorted(members))]
            )

        applies = all_of(*(number in hits and hits[number].is_present for number in members))
        return either(b, applies, run, lambda: choose(remaining[1:], hits, path, state))

    def descend(parents: Sequence[Node], path: Sequence[Value], state: State) -> State:
        here = {number: each[len(path)] for number, each in enumerate(levels)}
        runs = {n: Run(level, level.children(parents[n])) for n, level in here.items() if level.format.has_coordinates}
        full = [number for number in here if number not in runs]

        def visit(at: Value, hits: dict[int, Hit], state: State) -> State:
            hits = hits | {number: Hit(here[number].child(parents[number], at), True, True) for number in full}
            if len(path) + 1 < len(levels[0]):
                return descend([hits[0].node], [*path, at], state)
            return choose(cases, hits, [*path, at], state)

        return merge(b, runs, Lattice(members for members, _ in cases).given(full), here[0].size, state, visit)

    return descend(roots, [], op.init_args)


@iterators(sparse_tensor.Iterate, sparse_tensor.CoIterate, sparse_tensor.ExtractVal)
def _wait_for_outer_loop(op: Op, b: Builder) -> Any:
    """Lowering that loop copies this op, with iterators that are known."""
    return op if op.enclosing((sparse_tensor.Iterate, sparse_tensor.CoIterate)) else NotImplemented


@iterators(sparse_tensor.Iterate)
def _iterate(op: sparse_tensor.Iterate, b: Builder) -> State:
    return _loops(b, op, [op.iter_space], [({0}, op.region)])


@iterators(sparse_tensor.CoIterate)
def _coiterate(op: sparse_tensor.CoIterate, b: Builder) -> State:
    members = [{number for number in range(len(op.iter_spaces)) if case >> number & 1} for case in op.cases]
    return _loops(b, op, op.iter_spaces, list(zip(members, op.case_regions, strict=True)))


@iterators(sparse_tensor.ExtractVal)
def _extract_value(op: sparse_tensor.ExtractVal, b: Builder) -> Value:
    return Stored(b, op.tensor).value(_node(op.iterator))
