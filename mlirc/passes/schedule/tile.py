"""The register tile: a loop body built for several iterations at once, with its sums kept in registers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any, NamedTuple

from mlirc.dialects import arith, krnl, memref, scf, vector
from mlirc.dialects.arith.combining import COMBINERS
from mlirc.dialects.arith.operators import Index, as_value, known
from mlirc.ir import Builder, Op, Value
from mlirc.ir.access import is_pure
from mlirc.ir.types import FloatType, index
from mlirc.passes.schedule.lanes import Lanes, Ramp, Widener, can_widen, has_unit_rows
from mlirc.passes.schedule.plan import Plan
from mlirc.passes.schedule.transposing import load_columns

# What each lane of a reduction starts from. For the other combiners, repeating the initial value does no harm.
_LANE_STARTS: dict[Any, float] = {arith.AddF: -0.0, arith.MulF: 1.0, arith.AddI: 0, arith.MulI: 1, arith.XOrI: 0}


def combines(old: Value, new: Value) -> bool:
    """Whether `new` is `old` and something else, joined by an op that may be reassociated, and used no further."""
    return type(new.op) in COMBINERS and old.users == [new.op] and new.has_one_use


class Span(NamedTuple):
    """The iterations of one dimension in a tile: room for `size` from `start`, of which `active` exist."""

    start: Index
    size: int = 1
    active: Index = 1


class Accumulator(NamedTuple):
    load: Op
    store: Op
    dims: frozenset[int]
    """Those that decide which element it is."""


Point = dict[int, int]
Partials = dict[tuple[Any, ...], Value]
"""What each accumulator holds so far, by its load and its place in the tile."""


def _accesses(op: Op, cls: type[Op], accumulator: Accumulator) -> bool:
    store = accumulator.store
    return (
        isinstance(op, cls) and op.memref is store.memref and [*map(known, op.indices)] == [*map(known, store.indices)]
    )


class TiledBody:
    """What holds for every tile of one nest."""

    def __init__(self, op: krnl.Iterate, plan: Plan) -> None:
        self.plan = plan
        self.block = op.body.entry
        self.ops = [inner for inner in self.block.ops[:-1] if not isinstance(inner, krnl.Section)]
        self.before, self.after = (
            [inner for section in op.walk(cls) for inner in section.body.entry.ops[:-1]]
            for cls in (krnl.Before, krnl.After)
        )
        self.is_first = next((section.condition for section in op.walk(krnl.Before)), None)
        self.is_last_use = any(section.last_use for section in op.walk(krnl.After))
        self.dims: dict[Any, frozenset[int]] = {each: frozenset([each.index]) for each in self.block.arguments}
        for inner in self.ops + self.before + self.after:
            if inner.regions:
                raise inner.error("cannot be in an unrolled or vectorized loop, as it has a region")
            self.dims[inner] = self.dims_of(inner.operands)
            self.dims |= dict.fromkeys(inner.results, self.dims[inner])
        self.effects = {inner for inner in self.ops if not is_pure(inner)}
        self.accumulators = [each for each in map(self._accumulator, self.ops) if each]
        kept = frozenset().union(*(each.dims for each in self.accumulators))
        self.first_accumulating = len(plan.loops)
        while self.accumulators and self.first_accumulating and plan.loops[self.first_accumulating - 1].dim not in kept:
            if plan.loops[self.first_accumulating - 1].role:
                break
            self.first_accumulating -= 1
        self._check_lanes()
        self.transposed = {load: dim for load in self.ops if (dim := self._unrolled_along_rows(load)) is not None}
        if self.before or self.after:
            self._check_sections(op, kept)

    def _check_sections(self, op: Op, kept: frozenset[int]) -> None:
        if len(self.accumulators) != 1 or any(
            loop.dim not in kept for loop in self.plan.loops[: self.first_accumulating]
        ):
            raise op.error("has a section, so it needs one accumulator, with the loops that add to it innermost")
        for inner in self.before + self.after:
            if not self.dims[inner] <= kept:
                raise inner.error("is in a section, so it may depend only on which element is accumulated")
            if self.plan.vector_dim in self.dims[inner] and not can_widen(inner):
                raise inner.error("cannot be vectorized")

    def _unrolled_along_rows(self, load: Op) -> int | None:
        """For a load whose lanes are in different rows: an unrolled dimension that walks along them."""
        lane, lanes = self.plan.vector_dim, self.plan.lanes
        if not isinstance(load, memref.Load) or lane not in self.dims[load] or load.memref in self.dims:
            return None
        if not has_unit_rows(load.memref):
            return None
        *outer, last = load.indices
        moving = self.dims_of([last]).intersection(self.plan.tile)
        if len(moving) != 1 or lane in moving or moving & self.dims_of(outer) or lanes & (lanes - 1):
            return None
        while isinstance(last.op, arith.AddI):
            last, other = sorted(last.op.operands, key=lambda each: not moving & self.dims_of([each]))
            if moving & self.dims_of([other]):
                return None
        is_plain = last.op is None and all(load is not a.load for a in self.accumulators)
        return min(moving) if is_plain else None

    def dims_of(self, values: Iterable[Value]) -> frozenset[int]:
        return frozenset().union(*(self.dims.get(value, ()) for value in values))

    def _accumulator(self, store: Op) -> Accumulator | None:
        if not isinstance(store, memref.Store) or store.memref in self.dims:
            return None
        others = [inner for inner in self.ops if inner is not store and store.memref in inner.operands]
        if len(others) != 1 or not isinstance(others[0], memref.Load) or others[0].indices != store.indices:
            return None
        load, dims = others[0], self.dims_of(store.indices)
        if len(dims) == len(self.block.arguments) or self.ops.index(load) > self.ops.index(store):
            return None
        # Each iteration sees what the one before it stored, so all that follows from the load varies with all.
        everything = frozenset(range(len(self.block.arguments)))
        self.dims[load] = self.dims[load.result] = everything
        for inner in self.ops[self.ops.index(load) + 1 :]:
            self.dims[inner] |= self.dims_of(inner.operands)
            self.dims |= dict.fromkeys(inner.results, self.dims[inner])
        return Accumulator(load, store, dims)

    def _check_lanes(self) -> None:
        lane = self.plan.vector_dim
        across = {each.store: each for each in self.accumulators if lane not in each.dims}
        for inner in self.ops if lane is not None else ():
            if lane in self.dims[inner] and not can_widen(inner):
                raise inner.error("cannot be vectorized")
            if inner in across and not combines(across[inner].load.result, inner.operands[0]):
                raise inner.error("cannot be vectorized, as its order of accumulation matters")
            if inner in self.effects and inner not in across and not _is_repeatable(self, inner):
                raise inner.error("cannot be vectorized, as each lane would do it to the same memory")


def _is_repeatable(body: TiledBody, op: Op) -> bool:
    if isinstance(op, memref.Store):
        return body.plan.vector_dim in body.dims_of(op.indices)
    return can_widen(op) or isinstance(op, memref.Load)


class Tile:
    """One tile. A value is built once for each place in the tile that it depends on, when it is first needed."""

    def __init__(self, b: Builder, body: TiledBody, spans: dict[int, Span]) -> None:
        self.b = b
        self.body = body
        self.spans = spans
        self.lane = body.plan.vector_dim
        self.built: dict[tuple[Any, ...], Any] = {}
        self.initials: Partials = {}
        self.wideners: dict[int, Widener] = {}

    def _offsets(self, dim: int) -> range:
        size = self.spans[dim].size if dim in self.spans else self.body.plan.tile[dim]
        return range(0, size, self.body.plan.lanes if dim == self.lane else 1)

    def _points(self, dims: Sequence[int]) -> list[Point]:
        return [dict(zip(dims, offsets, strict=True)) for offsets in product(*map(self._offsets, dims))]

    def _key(self, subject: Any, dims: Iterable[int | None], point: Point) -> tuple[Any, ...]:
        return subject, *[point[dim] for dim in self.body.plan.tile if dim in dims and dim in point]

    def _widener(self, point: Point) -> Widener:
        offset, lanes = point.get(self.lane, 0), self.body.plan.lanes  # type: ignore[arg-type]
        if offset not in self.wideners:
            active = self.spans[self.lane].active - offset if self.lane in self.spans else lanes
            self.wideners[offset] = Widener(self.b, lanes, active)
        return self.wideners[offset]

    def value(self, value: Value, point: Point) -> Lanes:
        if value not in self.body.dims:
            return value
        if value.op is not None:
            return self._build(value.op, point)[value.index]
        key = self._key(value, [value.index], point)
        if key not in self.built:
            start, offset = self.spans[value.index].start, point.get(value.index, 0)
            self.built[key] = Ramp(start, 1, offset) if value.index == self.lane else as_value(self.b, start + offset)
        return self.built[key]

    def _build(self, op: Op, point: Point, replacing: dict[Value, Lanes] | None = None) -> Sequence[Lanes]:
        dims = self.body.dims[op]
        key = self._key(op, dims, point)
        if key not in self.built and op in self.body.transposed:
            self._load_transposed(op, self.body.transposed[op], point)
        if key not in self.built:
            operands = [(replacing or {}).get(each) or self.value(each, point) for each in op.operands]
            with self.b.located(op):
                if any(
                    isinstance(new, Ramp) or new.type is not old.type
                    for old, new in zip(op.operands, operands, strict=True)
                ):
                    self.built[key] = self._widener(point).widen(op, operands)
                else:
                    self.built[key] = self.b.clone(op, dict(zip(op.operands, operands, strict=True))).results
        return self.built[key]

    def _load_transposed(self, op: Op, dim: int, point: Point) -> None:
        """Builds the load for each iteration of `dim`, if the tile's size is known."""
        widener, count = self._widener(point), len(self._offsets(dim))
        indices = [self.value(each, point | {dim: 0}) for each in op.indices]
        is_even = all(isinstance(each, Ramp) or each.type is index for each in indices)
        if is_even and isinstance(widener.active, int) and 1 < count <= widener.lanes:
            rows = [
                [each.at(lane) if isinstance(each, Ramp) else each for each in indices]
                for lane in range(min(widener.active, widener.lanes))
            ]
            for offset, column in enumerate(load_columns(self.b, op.memref, rows, count, widener.lanes)):
                self.built[self._key(op, self.body.dims[op], point | {dim: offset})] = [column]

    def _slot(self, accumulator: Accumulator, point: Point) -> tuple[Any, ...]:
        return self._key(accumulator.load, {*accumulator.dims, self.lane}, point)

    def _elements(self, accumulator: Accumulator) -> list[Point]:
        return self._points([dim for dim in self.body.plan.tile if dim in accumulator.dims])

    def _lane_points(self, point: Point) -> list[Point]:
        """For an accumulator that the lanes share: its element's place, with each vector of the tile."""
        assert self.lane is not None
        return [point | {self.lane: offset} for offset in self._offsets(self.lane)]

    def _is_shared(self, accumulator: Accumulator) -> bool:
        return self.lane is not None and self.lane not in accumulator.dims

    def _initial(self, accumulator: Accumulator, point: Point, is_first: bool) -> Value:
        """What the section before would store, which then need not be stored; or else what is in memory."""
        initial: Any = None
        for op in self.body.before if is_first else ():
            if op is self.body.before[-1] and _accesses(op, memref.Store, accumulator):
                initial = self.value(op.operands[0], point)
            else:
                self._build(op, point)
        initial = initial or self._build(accumulator.load, point)[0]
        return self._widener(point).vector(initial) if self.lane in accumulator.dims else initial

    def _has_no_use_for_memory(self, accumulator: Accumulator) -> bool:
        after = self.body.after
        reads = [op for op in after if accumulator.store.memref in op.operands]
        is_dead = self.body.is_last_use and all(_accesses(op, memref.Load, accumulator) for op in reads)
        return is_dead or _accesses(after[-1], memref.Store, accumulator)

    def _finish(self, accumulator: Accumulator, point: Point, total: Value) -> None:
        after = self.body.after
        if not (after and all(map(_is_plain, after[:-1])) and self._has_no_use_for_memory(accumulator)):
            self._build(accumulator.store, point, {accumulator.store.operands[0]: total})
        is_current = True
        for op in after:
            if is_current and _accesses(op, memref.Load, accumulator):
                self.built[self._key(op, self.body.dims[op], point)] = [total]
            self._build(op, point)
            is_current = is_current and _is_plain(op)

    def load_accumulators(self) -> Partials:
        elements = [(each, point) for each in self.body.accumulators for point in self._elements(each)]

        def initials(is_first: bool) -> list[Value]:
            tile = Tile(self.b, self.body, self.spans) if self.body.is_first else self
            return [tile._initial(accumulator, point, is_first) for accumulator, point in elements]

        firsts = scf.choose(self.b, self.body.is_first or True, lambda: initials(True), lambda: initials(False))
        partials: Partials = {}
        for (accumulator, point), initial in zip(elements, firsts, strict=True):
            self.initials[self._slot(accumulator, point)] = initial
            if not self._is_shared(accumulator):
                partials[self._slot(accumulator, point)] = initial
                continue
            neutral = _LANE_STARTS.get(type(accumulator.store.operands[0].op))
            start = self._widener(point).vector(initial if neutral is None else self.b.constant(neutral, initial.type))
            partials |= {self._slot(accumulator, each): start for each in self._lane_points(point)}
        return partials

    def store_accumulators(self, partials: Partials) -> None:
        for accumulator in self.body.accumulators:
            stored = accumulator.store.operands[0]
            for point in self._elements(accumulator):
                if self._is_shared(accumulator):
                    vectors = [partials[self._slot(accumulator, each)] for each in self._lane_points(point)]
                    total = self._across_lanes(stored.op, vectors, self.initials[self._slot(accumulator, point)])
                else:
                    total = partials[self._slot(accumulator, point)]
                self._finish(accumulator, point, total)

    def _across_lanes(self, combiner: Op, vectors: list[Value], initial: Any) -> Value:
        cls, is_float = type(combiner), isinstance(initial.type, FloatType)
        flags = {"fastmath": ("reassoc", *{"nsz"}.intersection(combiner.fastmath))} if is_float else {}
        while len(vectors) > 1:
            vectors = [*vectors[2:], self.b(cls, *vectors[:2], **flags)]
        return self.b(cls, initial, self.b(vector.Reduction, vectors[0], kind=COMBINERS[cls][0], **flags), **flags)

    def run(self, partials: Partials) -> Partials:
        """Unrolled iterations come one after another; vectors are interleaved, which hides the latency of each."""
        body, partials = self.body, dict(partials)
        accesses = {op: each for each in body.accumulators for op in (each.load, each.store)}
        needed = [op for op in body.ops if op in body.effects or not _is_address(op)]
        for row in self._points([dim for dim in body.plan.tile if dim != self.lane]):
            for op, point in product(needed, [row] if self.lane is None else self._lane_points(row)):
                if isinstance(op, memref.Prefetch) and any(row.values()):
                    continue
                if op not in accesses:
                    is_read = isinstance(op, memref.Load | memref.Prefetch)
                    if op in body.effects and not is_read and self.lane not in body.dims[op]:
                        self.built.pop(self._key(op, body.dims[op], point), None)  # it must happen each time
                    self._build(op, point)
                    continue
                accumulator = accesses[op]
                slot = self._slot(accumulator, point)
                if op is accumulator.load:
                    self.built[self._key(op, body.dims[op], point)] = [partials[slot]]
                    continue
                total: Any = self.value(op.operands[0], point)
                if self.lane is not None:
                    widener = self._widener(point)
                    total = widener.vector(total)
                    total = widener.where_active(total, partials[slot]) if self._is_shared(accumulator) else total
                partials[slot] = total
        return partials


def _is_address(op: Op) -> bool:
    return isinstance(op, arith.Constant) or all(type is index for type in op.result_types)


def _is_plain(op: Op) -> bool:
    return is_pure(op) or isinstance(op, memref.Load)
