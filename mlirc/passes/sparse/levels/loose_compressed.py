"""Each parent has a start and a stop of its own, so there may be gaps."""

from mlirc.passes.sparse.levels.interface import Level, Node, Span
from mlirc.passes.sparse.storage.layout import load_index


class LooseCompressed(Level):
    def children(self, parent: Node) -> Span:
        start, stop = (load_index(self.b, self.positions, *parent.batch, parent.start * 2 + end) for end in (0, 1))
        return Span(start, stop, parent.batch)
