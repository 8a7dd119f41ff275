"""An n-D vector as its innermost rows, which are what the target computes on. A 0-D vector has one row of one lane."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import product
from typing import Any

from mlirc.dialects import ub, vector
from mlirc.dialects.vector.common import dims_of, vector_of
from mlirc.ir import Builder, Type, Value
from mlirc.ir.types import VectorType, element_of

Position = tuple[int, ...]
Lane = tuple[Value, int]
RowMaker = Callable[[Position], Value]


def positions(shape: Sequence[int]) -> Iterable[Position]:
    return product(*map(range, shape))


def require_fixed(type: VectorType) -> None:
    if type.scalable:
        raise NotImplementedError(f"the lanes of the scalable '{type}' are not known while compiling")


def row_type(type: VectorType) -> VectorType:
    if any(type.scalable[:-1]):
        raise NotImplementedError(f"only the last dimension of '{type}' may be scalable")
    return vector_of(dims_of(type)[-1:] or [(1, False)], type.element)


def row_positions(type: VectorType) -> Iterable[Position]:
    row_type(type)
    return positions(type.shape[:-1])


def reshape(b: Builder, value: Value, type: VectorType) -> Value:
    return value if value.type is type else b(vector.ShapeCast, value, type=type)


class Rows(dict[Position, Value]):
    """The rows of a vector, each extracted when it is first needed."""

    def __init__(self, b: Builder, value: Value) -> None:
        self.b = b
        self.value = value
        self.type = row_type(value.type)

    def __missing__(self, position: Position) -> Value:
        b, value = self.b, self.value
        row = self[position] = vector.extract(b, value, position) if position else reshape(b, value, self.type)
        return row

    def lane(self, position: Position) -> Lane:
        return self[position[:-1]], position[-1] if position else 0


def blank(b: Builder, type: Type) -> Value:
    """A scalar or vector that will be overwritten. There is no constant of pointers."""
    return b.constant(0, type) if hasattr(element_of(type), "width") else b(ub.Poison, type=type)


def assemble(b: Builder, type: VectorType, row_at: RowMaker) -> Value:
    if type.rank < 2:
        return reshape(b, row_at(()), type)
    whole = blank(b, type)
    for position in row_positions(type):
        whole = vector.insert(b, row_at(position), whole, position)
    return whole


def pick(b: Builder, type: VectorType, lanes: Iterable[Lane]) -> Value:
    """A row made of lanes of others."""
    sources: dict[Value, dict[int, int]] = {}
    for target, (row, lane) in enumerate(lanes):
        sources.setdefault(row, {})[target] = lane
    (result, held), *others = sources.items()
    if not others and result.type is type and all(target == lane for target, lane in held.items()):
        return result
    for row in sources:
        require_fixed(row.type)
    if not others and len(set(held.values())) == 1:
        return b(vector.Broadcast, vector.extract(b, result, [held[0]]), type=type)
    require_fixed(type)
    mask: Sequence[int] = [held.get(target, vector.POISON) for target in range(type.size)]
    if not others:
        return b(vector.Shuffle, result, result, mask=mask)
    for count, (row, moves) in enumerate(others):
        if count and len(moves) == 1:
            ((target, lane),) = moves.items()
            result = vector.insert(b, vector.extract(b, row, [lane]), result, [target])
        else:
            start = result.type.size
            mask = [start + moves[target] if target in moves else kept for target, kept in enumerate(mask)]
            result, mask = b(vector.Shuffle, result, row, mask=mask), range(type.size)
    return result


def rearrange(b: Builder, type: VectorType, lane_at: Callable[[Position], Lane]) -> Value:
    row = row_type(type)
    return assemble(b, type, lambda outer: pick(b, row, (lane_at((*outer, lane)) for lane in range(row.size))))


def spread(b: Builder, source: Value, axes: Sequence[int | None], type: VectorType) -> RowMaker:
    """The rows of `source`, transposed and broadcast to the shape of `type`.

    `axes` gives, for each dimension of the source, the one that it becomes, or None where its first entry is taken.
    """
    row, last = row_type(type).replace(element=getattr(source.type, "element", source.type)), type.rank - 1
    if not isinstance(source.type, VectorType):
        splat = b(vector.Broadcast, source, type=row)
        return lambda outer: splat
    rows = Rows(b, source)

    @cache
    def row_from(start: tuple[Any, ...]) -> Value:
        each = (tuple(lane if index is None else index for index in start) for lane in range(row.size))
        return pick(b, row, map(rows.lane, each))

    return lambda outer: row_from(tuple(0 if axis is None else None if axis == last else outer[axis] for axis in axes))
