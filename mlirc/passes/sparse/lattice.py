"""Where an expression has a value, in terms of which operands store an entry there."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping

from mlirc.dialects.arith.operators import all_of, any_of
from mlirc.passes.sparse.flow import Flag

MOST_POINTS = 64


class Lattice:
    """The least points of a merge lattice: it holds where all the operands of any one point are present."""

    def __init__(self, points: Iterable[Collection[int]]) -> None:
        distinct = dict.fromkeys(map(frozenset, points))
        self.points = [point for point in distinct if not any(other < point for other in distinct)]

    def __or__(self, other: Lattice) -> Lattice:
        return Lattice(self.points + other.points)

    def __and__(self, other: Lattice) -> Lattice:
        """May hold in more places than both do, where the exact answer would be long."""
        if len(self.points) * len(other.points) > MOST_POINTS and 1 not in (len(self.points), len(other.points)):
            return self
        return Lattice(left | right for left in self.points for right in other.points)

    @property
    def is_everywhere(self) -> bool:
        return frozenset() in self.points

    @property
    def required(self) -> frozenset[int]:
        """The operands that are present wherever it holds."""
        return frozenset.intersection(*self.points) if self.points else frozenset()

    def given(self, present: Collection[int] = (), absent: Collection[int] = ()) -> Lattice:
        return Lattice(point.difference(present) for point in self.points if point.isdisjoint(absent))

    def holds(self, flags: Mapping[int, Flag]) -> Flag:
        """An operand with no flag is absent."""
        found: Flag = any_of(*(all_of(*(flags.get(each, False) for each in sorted(point))) for point in self.points))
        return found


NOWHERE, EVERYWHERE = Lattice([]), Lattice([()])
