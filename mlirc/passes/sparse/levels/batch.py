"""Each coordinate has its own row of all the arrays."""

from mlirc.dialects.arith.operators import Index
from mlirc.passes.sparse.levels.interface import Level, Node


class Batch(Level):
    def child(self, parent: Node, coordinate: Index) -> Node:
        return Node(0, None, (*parent.batch, coordinate))
