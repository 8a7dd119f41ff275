"""What loops need to know of a level, whatever its format."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from mlirc.dialects import scf, sparse_tensor
from mlirc.dialects.arith.operators import Index, as_value, compare, quotient, select
from mlirc.ir import Builder, Value
from mlirc.ir.types import i1
from mlirc.passes.sparse.flow import repeat_while
from mlirc.passes.sparse.storage.layout import load_index


class Node(NamedTuple):
    """The positions of one level that hold one coordinate. The default is the root, above the first level."""

    start: Index = 0
    stop: Index | None = None
    """None where there is only one."""
    batch: tuple[Index, ...] = ()

    @property
    def end(self) -> Index:
        return self.start + 1 if self.stop is None else self.stop


class Span(NamedTuple):
    """The positions of a node's children."""

    start: Index
    stop: Index
    batch: tuple[Index, ...] = ()


def search(b: Builder, start: Index, stop: Index, is_before: Callable[[Value], Value]) -> Value:
    """The first position that `is_before` does not hold for, or `stop`."""

    def halve(low: Value, high: Value) -> list[Value]:
        middle = quotient(low + high, 2)
        goes_up = is_before(middle)
        return [select(goes_up, middle + 1, low), select(goes_up, high, middle)]

    return repeat_while(b, [start, stop], lambda low, high: compare(low, "<", high), halve)[0]


class Level:
    """One level of one tensor. Its arrays are taken at the insertion point where it is made."""

    def __init__(self, b: Builder, tensor: Value, number: int, size: Index) -> None:
        self.b = b
        self.size = size
        self.format = format = tensor.type.encoding.levels[number]
        self.is_unique = "nonunique" not in format.properties
        if format.has_positions:
            self.positions = b(sparse_tensor.ToPositions, tensor, level=number)
        if format.has_coordinates:
            self.coordinates = b(sparse_tensor.ToCoordinates, tensor, level=number)

    def children(self, parent: Node) -> Span:
        """For a level that stores coordinates."""
        raise NotImplementedError

    def child(self, parent: Node, coordinate: Index) -> Node:
        """For a level that does not."""
        raise NotImplementedError

    def coordinate(self, span: Span, position: Index) -> Value:
        return load_index(self.b, self.coordinates, *span.batch, position)

    def first_from(self, span: Span, coordinate: Index) -> Value:
        """The first position of an ordered span whose coordinate is not less than this one."""
        return search(self.b, span.start, span.stop, lambda at: compare(self.coordinate(span, at), "<", coordinate))

    def holds(self, span: Span, position: Index, coordinate: Index) -> Value:
        """`position` may be the end of the span."""
        b = self.b
        return scf.choose(
            b,
            as_value(b, compare(position, "<", span.stop), i1),
            lambda: [compare(self.coordinate(span, position), "==", coordinate)],
            lambda: [b.constant(0, i1)],
        )[0]

    def node_at(self, span: Span, position: Index, coordinate: Index) -> Node:
        """With the positions after it that repeat the coordinate."""
        if self.is_unique:
            return Node(position, None, span.batch)
        (stop,) = repeat_while(self.b, [position], lambda at: self.holds(span, at, coordinate), lambda at: [at + 1])
        return Node(position, stop, span.batch)
