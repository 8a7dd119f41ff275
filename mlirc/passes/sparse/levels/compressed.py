"""The children of one parent end where those of the next begin."""

from mlirc.passes.sparse.levels.interface import Level, Node, Span
from mlirc.passes.sparse.storage.layout import load_index


class Compressed(Level):
    def children(self, parent: Node) -> Span:
        start, stop = (load_index(self.b, self.positions, *parent.batch, at) for at in (parent.start, parent.end))
        return Span(start, stop, parent.batch)
