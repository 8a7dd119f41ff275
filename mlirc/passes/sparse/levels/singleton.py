"""One child for each position of the parent."""

from mlirc.passes.sparse.levels.interface import Level, Node, Span


class Singleton(Level):
    def children(self, parent: Node) -> Span:
        return Span(parent.start, parent.end, parent.batch)
