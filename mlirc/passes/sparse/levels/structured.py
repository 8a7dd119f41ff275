"""The same number of children for each parent."""

from mlirc.passes.sparse.levels.interface import Level, Node, Span


class Structured(Level):
    def children(self, parent: Node) -> Span:
        count = self.format.structure[0]
        return Span(parent.start * count, parent.end * count, parent.batch)
