"""The loops of a sparse kernel and their order. Any order gives the right result; a good one follows the storage."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from typing import Any

from mlirc.dialects import linalg
from mlirc.dialects.sparse_tensor import EncodingAttr, Level, encoding_of
from mlirc.ir.affine import AffineExpr, AffineMap, dim, dims

Edge = tuple[int, int]
Subscripts = tuple[AffineExpr, ...]


def plain_loops(subscripts: Subscripts) -> tuple[int, ...] | None:
    """The loop that each subscript is, if they are all different loops."""
    return AffineMap(0, 0, subscripts).projection


class Space:
    """The loops of an op, with each that a level cuts into blocks split in two. The part within a block is new."""

    def __init__(self, op: linalg.Structured, output: int, inputs: Iterable[int]) -> None:
        self.maps: Sequence[AffineMap] = op.indexing_maps
        self.ranges = op.static_ranges()
        self.count = len(self.ranges)
        self.originals = dims(self.count)
        self.blocks: dict[int, tuple[int, int]] = {}
        """For a loop over blocks: the loop within one, and its size."""
        settled: set[int] = set()
        for number in (output, *inputs):
            encoding = encoding_of(op.operands[number].type)
            for level in encoding.dim_to_level.results if encoding else ():
                subscript = self.maps[number].results[min(level.dims())]
                if level.kind == "mod" and subscript.kind == "dim" and subscript.left not in settled:
                    settled.add(subscript.left)
                    self.blocks[subscript.left] = self.count, level.right.number
                    self.originals[subscript.left] = subscript * level.right.number + dim(self.count)
                    self.count += 1
            if encoding and number == output:  # each of its levels must remain a loop
                settled.update(self.maps[output].projection or ())

    @property
    def is_ragged(self) -> bool:
        """Whether a last block is cut short. A dynamic size is always a whole number of blocks."""
        return any((self.ranges[loop] or 0) % size for loop, (_, size) in self.blocks.items())

    def subscripts(self, number: int, encoding: EncodingAttr | None) -> Subscripts:
        """For each level of an operand, or each dimension of a dense one."""
        map = self.maps[number]

        def subscript(level: AffineExpr) -> AffineExpr:
            whole = map.results[min(level.dims())]
            within, size = self.blocks.get(whole.left, (0, 0)) if whole.kind == "dim" else (0, 0)
            if level.right and level.right.number == size:
                return dim(within) if level.kind == "mod" else whole
            return AffineMap.of(0, [level.evaluate(map.results).evaluate(self.originals)]).results[0]

        return tuple(
            subscript(each) for each in (encoding.dim_to_level.results if encoding else dims(len(map.results)))
        )

    def encoding_for(self, number: int, encoding: EncodingAttr, order: Sequence[int]) -> EncodingAttr:
        """One that is ordered and unique, and if the subscripts allow it has a level for each loop, in order."""
        levels: dict[int, AffineExpr] = {}
        for axis, loop in enumerate(self.maps[number].projection or ()):
            within, size = self.blocks.get(loop, (0, 0))
            levels |= {loop: dim(axis) // size, within: dim(axis) % size} if size else {loop: dim(axis)}
        map = encoding.dim_to_level
        if levels:
            map = map.replace(results=tuple(levels[loop] for loop in order if loop in levels))
        formats = [Level("compressed")] * len(map.results)
        if len(formats) > 1 and not encoding.levels[0].has_coordinates:
            formats[0] = Level("dense")
        return EncodingAttr(tuple(formats), map)


class Ordering:
    """Takes wishes that one loop be outside another, as long as they do not contradict earlier ones."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.edges = {(loop, within) for loop, (within, _) in space.blocks.items()}
        self.ranks: dict[int, int] = {}
        """For each loop that addresses a sparse input, the first level at which it does."""
        self.last_axes: list[int] = []

    def _sorted(self, edges: Collection[Edge], key: Any = None) -> list[int]:
        """Leaves out the loops that a cycle holds up."""
        order: list[int] = []
        left = set(range(self.space.count))
        while ready := left - {inner for outer, inner in edges if outer in left}:
            order.append(min(sorted(ready), key=key))
            left.remove(order[-1])
        return order

    def wish(self, edges: Iterable[Edge]) -> bool:
        joined = self.edges | {(outer, inner) for outer, inner in edges if outer != inner}
        is_granted = len(self._sorted(joined)) == self.space.count
        self.edges = joined if is_granted else self.edges
        return is_granted

    def insert_into(self, loops: Sequence[int]) -> None:
        """Entries are made in order, but for those of the last level, which a workspace can gather."""
        others = set(range(self.space.count)) - set(loops)
        self.wish([*pairwise(loops), *((outer, inner) for outer in loops[:-1] for inner in others)])

    def follow(self, encoding: EncodingAttr, subscripts: Subscripts, parallel: Collection[int]) -> bool:
        """Asks that each level with coordinates be reached just as the loop that can run over it begins."""
        edges: list[Edge] = []
        above: set[int] = set()
        for rank, (level, subscript) in enumerate(zip(encoding.levels, subscripts, strict=True)):
            new, linear = subscript.dims() - above, subscript.strides(self.space.count)
            above |= new
            self.ranks |= {loop: rank for loop in new if loop not in self.ranks}
            runners = [loop for loop in sorted(new) if linear and linear[0][loop] == 1]
            if level.has_coordinates and runners:
                runner = max(runners, key=lambda loop: loop in parallel)
                edges += [(loop, runner) for loop in above]
        return self.wish(edges)

    def order(self, parallel: Collection[int]) -> list[int]:
        """Of the loops that no sparse input has, those along dense rows go inside, and other parallel ones outside."""

        def priority(loop: int) -> tuple[int, int, bool]:
            if loop in self.ranks:
                return 1, self.ranks[loop], loop not in parallel
            rows = self.last_axes.count(loop)
            return 0 if loop in parallel and not rows else 2, rows, loop not in parallel

        return self._sorted(self.edges, priority)
