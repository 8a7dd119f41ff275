"""Turns each krnl nest into the loops that its schedule describes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from math import prod

from mlirc.dialects import affine, krnl, scf
from mlirc.dialects.arith.operators import (
    Index,
    as_value,
    known,
    maximum,
    minimum,
    quotient,
    remainder,
    tiles,
)
from mlirc.ir import Builder, Op, Value
from mlirc.passes.schedule.hints import hint_last_loop
from mlirc.passes.schedule.instructions import instructions
from mlirc.passes.schedule.outlining import run_on_threads
from mlirc.passes.schedule.plan import PARALLEL, Loop, read_plan
from mlirc.passes.schedule.tile import Partials, Span, Tile, TiledBody

Range = tuple[Index, Index]


def _static_extent(start: Index, stop: Index) -> int | None:
    return max(stop - start, 0) if isinstance(start, int) and isinstance(stop, int) else None


class _Place:
    """How far into the nest the builder is: what is left of each dimension, and the spans that are settled."""

    def __init__(self, ranges: dict[int, Range], lengths: dict[int, int | None], spans: dict[int, Span]) -> None:
        self.ranges = ranges
        self.lengths = lengths
        self.spans = spans

    def narrowed(self, loop: Loop, start: Index) -> _Place:
        """Inside the iteration of `loop` that begins at `start`."""
        length, (_, stop) = self.lengths[loop.dim], self.ranges[loop.dim]
        if length is not None and (length <= loop.step or length % loop.step == 0):
            length = min(length, loop.step)
            stop = start + length
        else:
            length, stop = None, start + 1 if loop.step == 1 else minimum(start + loop.step, stop)
        spans = self.spans | {loop.dim: Span(start)} if loop.step == 1 else self.spans
        return _Place(self.ranges | {loop.dim: (start, stop)}, self.lengths | {loop.dim: length}, spans)

    def with_span(self, dim: int, span: Span) -> _Place:
        return _Place(self.ranges, self.lengths, self.spans | {dim: span})


class _NestLowering:
    def __init__(self, b: Builder, op: krnl.Iterate) -> None:
        self.b = b
        self.op = op
        bounds = [map.evaluate([known(each) for each in operands]) for map, operands in op.applied_bounds()]
        pairs = zip(bounds[::2], bounds[1::2], strict=True)
        self.ranges = [(known(reduce(maximum, lower)), known(reduce(minimum, upper))) for lower, upper in pairs]
        self.extents = [_static_extent(*each) for each in self.ranges]
        self.plan = read_plan(op, self.extents)
        has_sections = any(isinstance(inner, krnl.Section) for inner in op.body.entry.ops)
        self.body = TiledBody(op, self.plan) if self.plan.tile or has_sections else None

    def lower(self) -> None:
        place = _Place(dict(enumerate(self.ranges)), dict(enumerate(self.extents)), {})
        shared = [loop for loop in self.plan.loops if loop.role == PARALLEL]
        bounds = [bound for each in self.ranges for bound in each if isinstance(bound, Value)]
        if shared:
            self._in_parallel(shared, place)
        elif len(self.plan.loops) == len(self.ranges) and not self.body and all(map(affine.is_valid_symbol, bounds)):
            self._as_affine_loops(0, {})
        else:
            self._from_level(0, place, None)

    def _as_affine_loops(self, level: int, spans: dict[int, Span]) -> None:
        if level == len(self.plan.loops):
            self._move_body(spans)
            return
        dim = self.plan.loops[level].dim
        block = affine.for_loop(self.b, *self.ranges[dim]).regions[0].entry
        with self.b.at_start(block):
            self._as_affine_loops(level + 1, spans | {dim: Span(block.arguments[0])})

    def _move_body(self, spans: dict[int, Span]) -> None:
        block = self.op.body.entry
        indices = [as_value(self.b, spans[dim].start) for dim in range(len(self.ranges))]
        block.terminator.erase()
        anchor = self.b.next_op
        block.inline_before(anchor, indices) if anchor else block.inline_at_end(self.b.block, indices)

    def _in_parallel(self, loops: list[Loop], outside: _Place) -> None:
        trips = [tiles(maximum(self.ranges[loop.dim][1] - self.ranges[loop.dim][0], 0), loop.step) for loop in loops]

        def task(number: Value) -> None:
            place = outside
            for position in reversed(range(len(loops))):
                loop, count = loops[position], known(trips[position])
                digit = 0 if count == 1 else remainder(number, count) if position else number
                number = quotient(number, count) if position else number
                place = place.narrowed(loop, self.ranges[loop.dim][0] + digit * loop.step)
            self._from_level(len(loops), place, None)

        assert self.plan.grain
        if 0 not in map(known, trips):
            run_on_threads(self.b, prod(trips), self.plan.grain, task)

    def _from_level(self, level: int, place: _Place, partials: Partials | None) -> Partials | None:
        """`partials` is None outside the loops across which the accumulators stay in registers."""
        body = self.body
        if body and partials is None and level == body.first_accumulating:
            tile = Tile(self.b, body, place.spans)
            tile.store_accumulators(self._from_level(level, place, tile.load_accumulators()) or {})
            return None
        if level < len(self.plan.loops):
            loop = self.plan.loops[level]
            if loop.step == self.plan.tile.get(loop.dim):
                return self._over_tiles(level, loop, place, partials)
            return self._repeat(
                *place.ranges[loop.dim],
                loop.step,
                place.lengths[loop.dim],
                partials,
                lambda start, carried: self._from_level(level + 1, place.narrowed(loop, start), carried),
            )
        if body:
            return Tile(self.b, body, place.spans).run(partials or {})
        self._move_body(place.spans)
        return None

    def _repeat(
        self,
        start: Index,
        stop: Index,
        step: int,
        length: int | None,
        partials: Partials | None,
        iteration: Callable[[Index, Partials | None], Partials | None],
    ) -> Partials | None:
        if length is not None and length <= step:
            return iteration(start, partials) if length else partials

        def named(values: Sequence[Value]) -> Partials | None:
            return None if partials is None else dict(zip(partials, values, strict=True))

        def body(position: Value, *carried: Value) -> list[Value]:
            return list((iteration(position, named(carried)) or {}).values())

        results = scf.loop(self.b, start, stop, step, list((partials or {}).values()), body)
        if self.plan.tile:  # the schedule has unrolled all that pays
            hint_last_loop(self.b, "unroll = <disable = true>")
        return named(results)

    def _over_tiles(self, level: int, loop: Loop, place: _Place, partials: Partials | None) -> Partials | None:
        """Whole tiles, then what is left: one smaller tile if its size is known, else the smallest that will do."""
        dim, size, length = loop.dim, loop.step, place.lengths[loop.dim]
        start, stop = place.ranges[dim]

        def tiles_of(width: int, active: Callable[[Index], Index]) -> Callable[..., Partials | None]:
            def iteration(first: Index, carried: Partials | None) -> Partials | None:
                return self._from_level(level + 1, place.with_span(dim, Span(first, width, active(first))), carried)

            return iteration

        whole = None if length is None else length - length % size
        middle = start + whole if whole is not None else stop - remainder(maximum(stop - start, 0), size)
        partials = self._repeat(start, middle, size, whole, partials, tiles_of(size, lambda first: size))
        rest = self._known_rest(loop) if length is None else length % size
        if rest is None:
            width = self.plan.lanes if dim == self.plan.vector_dim else 1
            if dim != self.plan.vector_dim and size > 3 and self.body and self.body.accumulators:
                pairs, middle = middle, stop - remainder(maximum(stop - middle, 0), 2)  # one row has too few sums
                partials = self._repeat(pairs, middle, 2, None, partials, tiles_of(2, lambda first: 2))
            edge = tiles_of(width, lambda first: stop - first if width > 1 else 1)
            return self._repeat(middle, stop, width, None, partials, edge) if size > 1 else partials
        if rest == 0:
            return partials
        return self._repeat(middle, stop, rest, length and rest, partials, tiles_of(rest, lambda first: rest))

    def _known_rest(self, loop: Loop) -> int | None:
        """Where every block is whole tiles, only the last has anything left over."""
        extent = self.extents[loop.dim]
        blocks = [each.step for each in self.plan.loops if each.dim == loop.dim]
        return extent % loop.step if extent is not None and not any(step % loop.step for step in blocks) else None


def lower_krnl(root: Op) -> None:
    """Turn krnl nests into loops, vectors and calls of the thread pool, as their schedules say."""
    b = Builder(root)
    for op in reversed(root.walk(krnl.Iterate)):
        with b.before(op):
            _NestLowering(b, op).lower()
        op.erase()
    for handles in reversed(root.walk((krnl.DefineLoops, krnl.OptimizeLoops))):
        if handles.is_used:
            raise handles.error("has a loop that is used by something other than a krnl op")
        handles.erase()
    instructions.apply(root)
