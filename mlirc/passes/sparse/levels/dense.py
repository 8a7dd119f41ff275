"""Every coordinate is there, so a position is computed."""

from mlirc.dialects.arith.operators import Index
from mlirc.passes.sparse.levels.interface import Level, Node


class Dense(Level):
    def child(self, parent: Node, coordinate: Index) -> Node:
        return Node(parent.start * self.size + coordinate, None, parent.batch)
