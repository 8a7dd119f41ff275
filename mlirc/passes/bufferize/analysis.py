"""Decides, in one walk, which tensors can be updated in their own buffers and which must be copied first.

A write is in place if the buffer belongs to the current iteration of the innermost loop, and no tensor that is already
in the buffer is read later. So loops need no fixed point: each iteration owns the tensors that it is passed.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from heapq import heappop, heappush
from itertools import count
from typing import Any, NamedTuple

from mlirc.dialects import arith, bufferization, func, tensor, views
from mlirc.dialects.arith.operators import known
from mlirc.ir import Block, Op, Region, Value
from mlirc.ir.traits import ISOLATED
from mlirc.passes.bufferize import flow
from mlirc.passes.bufferize.buffers import TENSORS, Buffers
from mlirc.passes.bufferize.models import Model, model_for


class _Place:
    """A view of memory. Tensors with the same place have each element at the same address."""

    def __init__(self, within: _Place | None = None, is_whole: bool = True) -> None:
        self.within = within
        self.is_whole = is_whole
        self.windows: dict[Any, _Place] = {}

    def window(self, op: views.Slice) -> _Place:
        key = (op.dropped_dims, *(tuple(map(known, indices)) for indices in op.window))
        return self.windows.setdefault(key, _Place(self, is_whole=False))

    def is_inside(self, other: _Place | None) -> bool:
        place = self if other else None
        while place and place is not other:
            place = place.within
        return place is not None


class _Storage:
    """The reads to come of all tensors that may share memory: a heap of (position, tie-break, window not read)."""

    def __init__(self) -> None:
        self.reads: list[tuple[float, int, _Place | None]] = []
        self.weight = 1  # the lighter of two is merged into the heavier, which keeps merging cheap
        self.merged_into: _Storage | None = None

    def find(self) -> _Storage:
        return self.merged_into.find() if self.merged_into else self


class _Alias(NamedTuple):
    storage: _Storage
    place: _Place
    scope: object
    """The loop body or block in which its memory may be written, or None."""
    is_owned: bool
    """Its memory is sure to have been allocated for a tensor of this function."""


def _merge(storages: Iterable[_Storage]) -> _Storage:
    *others, largest = sorted({each.find(): None for each in storages}, key=lambda each: each.weight)
    for other in others:
        other.merged_into = largest
        largest.weight += other.weight
        for read in other.reads:
            heappush(largest.reads, read)
    return largest


class Plan:
    """What the analysis of `root` found."""

    def __init__(self, root: Op, buffers: Buffers, reuse_inputs: bool) -> None:
        self.tensor_operands: dict[Op, list[int]] = {}
        """For each op that takes or gives a tensor."""
        self.copies: dict[Op, dict[int, bool]] = defaultdict(dict)
        """The operands that need a new buffer, and whether it needs their elements."""
        self.in_position: set[Op] = set()
        """The insertions whose source is already where they would put it."""
        self.stationary: set[Value] = set()
        """The arguments of loop bodies that stay in the buffer of their first value."""
        self._buffers = buffers
        self._reuse_inputs = reuse_inputs
        self._order = flow.Order(root)
        self._aliases: dict[Value, _Alias] = {}
        self._ignored: dict[Op, Collection[int]] = {}
        self._scope = object()
        self._not_taken: list[range] = []  # the positions of the other branches of the choices around this point
        self._ticket = count()
        self._visit_regions(root)

    def _fresh(self) -> _Alias:
        return _Alias(_Storage(), _Place(), self._scope, is_owned=True)

    def _read_only(self) -> _Alias:
        return _Alias(_Storage(), _Place(), None, is_owned=False)

    def _ignores(self, op: Op) -> Collection[int]:
        if op not in self._ignored:
            model = model_for(type(op))
            self._ignored[op] = model.ignores(op) if model else ()
        return self._ignored[op]

    def _note_read(self, alias: _Alias, position: float, unread: _Place | None = None) -> None:
        storage = alias.storage.find()
        storage.weight += 1
        heappush(storage.reads, (position, next(self._ticket), unread))

    def _define(self, value: Value, alias: _Alias) -> None:
        self._aliases[value] = alias
        for user, number in value.uses:
            if number not in self._ignores(user):
                is_dest = number == 1 and isinstance(user, tensor.InsertSliceLike)
                self._note_read(alias, self._order.start[user], alias.place.window(user) if is_dest else None)  # type: ignore[arg-type]

    def _may_overwrite(self, alias: _Alias, op: Op) -> bool:
        """Leaving aside the other operands of `op`."""
        if alias.scope is not self._scope:
            return False
        reads, now = alias.storage.find().reads, self._order.start[op]
        while reads and reads[0][0] <= now:
            heappop(reads)
        return all(
            alias.place.is_inside(unread) or any(span.start <= position < span.stop for span in self._not_taken)
            for position, _, unread in reads
        )

    def _copy(self, op: Op, number: int) -> _Alias:
        self.copies[op][number] = number not in self._ignores(op)
        return self._fresh()

    def _held(self, op: Op) -> dict[int, _Alias]:
        operands = op.operands
        return {number: self._aliases[operands[number]] for number in self.tensor_operands.get(op, ())}

    def _claim(self, op: Op, written: Sequence[int], model: Model | None = None) -> list[_Alias]:
        """Where each of these operands is when the op writes it."""
        held, ignored, sharing = self._held(op), self._ignores(op), defaultdict(list)
        for number, alias in held.items():
            if number not in ignored or number in written:
                sharing[alias.storage.find()].append(number)

        def is_safe(number: int, target: int) -> bool:
            alias = held[number]
            return self._may_overwrite(alias, op) and all(
                other == target
                or (
                    other not in written
                    and held[other].place is alias.place
                    and model
                    and model.in_step(op, other, target)
                )
                for other in sharing[alias.storage.find()]
            )

        def dying_input(target: int) -> int | None:
            wanted = op.operands[target].type
            for number, alias in held.items():
                if number not in written and number not in ignored and op.operands[number].type is wanted:
                    if alias.is_owned and alias.place.is_whole and is_safe(number, target):
                        return number
            return None

        for target in written:
            sharing_target, source = sharing[held[target].storage.find()], op.operands[target]
            is_in_place = is_safe(target, target)
            would_allocate = not is_in_place or isinstance(source.op, tensor.Empty)
            spare = dying_input(target) if self._reuse_inputs and would_allocate and target in ignored else None
            if spare is not None:
                sharing_target.remove(target)
                op.set_operand(target, op.operands[spare])
                held[target] = held[spare]
                sharing[held[spare].storage.find()].append(target)
            elif not is_in_place:
                sharing_target.remove(target)
                held[target] = self._copy(op, target)
        return [held[target] for target in written]

    def _hand_over(self, op: Op, kept: Collection[int] = (), *, to_write: bool) -> None:
        """Gives each tensor that a terminator passes on, but for those `kept`, memory that nothing else refers to."""
        held = self._held(op)
        taken = {held[number].storage.find() for number in kept}
        for number, alias in held.items():
            if number not in kept:
                if alias.storage.find() in taken or not alias.is_owned or (to_write and alias.scope is not self._scope):
                    self._copy(op, number)
                else:
                    taken.add(alias.storage.find())

    def _either(self, aliases: Sequence[_Alias]) -> _Alias:
        place = aliases[0].place
        if any(alias.place is not place for alias in aliases):
            place = _Place(is_whole=all(alias.place.is_whole for alias in aliases))
        scope = self._scope if all(alias.scope is self._scope for alias in aliases) else None
        return _Alias(_merge(alias.storage for alias in aliases), place, scope, all(each.is_owned for each in aliases))

    def _visit_block(self, block: Block) -> None:
        for argument in _tensors(block.arguments):
            self._define(argument, self._aliases.setdefault(argument, self._read_only()))
        for op in block.ops:
            numbers = [number for number, type in enumerate(op.operand_types) if isinstance(type, TENSORS)]
            results = _tensors(op.results)
            if numbers or results:
                self.tensor_operands[op] = numbers
                for result, alias in zip(results, self._visit(op, len(results)), strict=False):
                    self._define(result, alias)
            elif op.regions and (not op.has_trait(ISOLATED) or has_tensors(op)):
                self._visit_regions(op)

    def _visit_region(self, region: Region, scope: object) -> None:
        outer = self._scope
        for block in flow.blocks_of(region):
            self._scope, scope = scope, object()
            self._visit_block(block)
        self._scope = outer

    def _visit_regions(self, op: Op) -> None:
        end = self._order.end
        for region in op.regions:
            if op.name in flow.CHOICES:
                self._not_taken.append(range(end[region] + 1, end[op] + 1))
                self._visit_region(region, self._scope)
                self._not_taken.pop()
            else:
                self._visit_region(region, object())

    def _visit(self, op: Op, result_count: int) -> Sequence[_Alias]:
        """Where each of its tensor results is."""
        held, model = self._held(op), model_for(type(op))
        if op.name in flow.LOOPS:
            return self._visit_loop(op, result_count)
        if op.name == "scf.forall":
            return self._visit_forall(op)
        if op.name in flow.CHOICES:
            self._visit_regions(op)
            return [
                self._either(each) for each in zip(*(self._held(end).values() for end in flow.exits(op)), strict=True)
            ]
        if isinstance(op, tensor.InsertSliceLike | bufferization.MaterializeInDestination) and 1 in held:
            return [self._visit_insertion(op, held[0], held[1])]
        if isinstance(op, arith.Select):
            return [self._either([held[1], held[2]])]
        if isinstance(op, bufferization.ToTensor) and op.restrict:
            if op.writable and _is_adopted(op.buffer):
                return [self._fresh()]
            return [_Alias(_Storage(), _Place(is_whole=False), self._scope if op.writable else None, is_owned=False)]
        if isinstance(op, arith.Constant):
            return [self._read_only()]
        if model and model.is_view and not self._buffers.copies_instead_of_viewing(op):
            return [_view(op, held[0])]
        if isinstance(op, func.Return):
            self._hand_over(op, to_write=False)
        elif op.successors:
            for block, values in zip(op.successors, getattr(op, "passed", ()), strict=False):
                for argument, value in zip(_tensors(block.arguments), _tensors(values), strict=True):
                    _merge(
                        [self._aliases.setdefault(argument, self._read_only()).storage, self._aliases[value].storage]
                    )
        updated = self._claim(op, model.updates(op), model) if model else []
        self._visit_regions(op)
        if isinstance(op, bufferization.ToBuffer) or not (model or flow.passes_on(op)):
            for alias in updated or held.values():
                self._note_read(alias, math.inf)
        return updated or [self._fresh() if model else self._read_only() for _ in range(result_count)]

    def _visit_insertion(self, op: Op, source: _Alias, dest: _Alias) -> _Alias:
        if source.place is (dest.place.window(op) if isinstance(op, views.Slice) else dest.place):
            self.in_position.add(op)
            return dest
        if op.results and not self._may_overwrite(dest, op):
            return self._copy(op, 1)
        if source.storage.find() is dest.storage.find():
            self._copy(op, 0)
        return dest

    def _visit_loop(self, op: Op, result_count: int) -> list[_Alias]:
        numbers = self.tensor_operands[op]
        starts, outer = self._claim(op, numbers), self._scope
        for region in op.regions:
            self._scope, arguments, end = object(), _tensors(flow.carried(region)), region.entry.terminator
            self._aliases.update((argument, self._fresh()) for argument in arguments)
            self._visit_block(region.entry)
            ends = zip(arguments, self._held(end).items(), strict=True) if op.name in flow.COUNTED_LOOPS else ()
            kept = {number: each for each, (number, alias) in ends if alias.place is self._aliases[each].place}
            self.stationary.update(kept.values())
            self._hand_over(end, kept, to_write=True)
        self._scope = outer
        results = [self._fresh() for _ in range(result_count)]
        for position, argument in enumerate(_tensors(flow.carried(op.regions[0]))):
            start = starts[position]
            if argument in self.stationary:
                results[position] = start
            elif start.is_owned and start.place.is_whole:
                self._note_read(start, math.inf)  # the loop takes the buffer for good
            else:
                self._copy(op, numbers[position])
        return results

    def _visit_forall(self, op: Op) -> list[_Alias]:
        outputs, scope = self._claim(op, self.tensor_operands[op]), object()
        for shared in op.shared_outputs:
            if any(isinstance(user, tensor.ParallelInsertSlice) and user.dest is shared for user in shared.users):
                self._aliases[shared] = _Alias(_Storage(), _Place(is_whole=False), scope, is_owned=False)
        self._visit_region(op.body, scope)
        return outputs


def _view(op: Op, source: _Alias) -> _Alias:
    if isinstance(op, tensor.ExtractSlice):
        may_repeat = any(stride == 0 or isinstance(stride, Value) for stride in map(known, op.mixed_strides))
        return source._replace(place=source.place.window(op), scope=None if may_repeat else source.scope)
    if isinstance(op, tensor.Cast) and op.source.type.is_ranked and op.dest.type.is_ranked:
        return source
    return source._replace(place=_Place(source.place, source.place.is_whole))


def _is_adopted(buffer: Value) -> bool:
    """Whether the program has handed all of it to the compiler."""
    while buffer.op and buffer.op.name == "memref.cast":
        buffer = buffer.op.operands[0]
    return bool(buffer.op and buffer.op.name == "sparse_tensor.adopt" and not buffer.type.layout)


def _tensors(values: Iterable[Value]) -> list[Value]:
    return [value for value in values if isinstance(value.type, TENSORS)]


def has_tensors(op: Op) -> bool:
    return any(isinstance(type, TENSORS) for type in op.value_types())
