"""Reading a sparse tensor, level by level. Each format has a file, behind the interface of `Level`."""

from __future__ import annotations

from mlirc.dialects import memref, sparse_tensor, views
from mlirc.dialects.arith.operators import as_value
from mlirc.ir import Builder, Value
from mlirc.passes.sparse.levels.batch import Batch
from mlirc.passes.sparse.levels.compressed import Compressed
from mlirc.passes.sparse.levels.dense import Dense
from mlirc.passes.sparse.levels.interface import Level, Node, Span
from mlirc.passes.sparse.levels.loose_compressed import LooseCompressed
from mlirc.passes.sparse.levels.singleton import Singleton
from mlirc.passes.sparse.levels.structured import Structured
from mlirc.passes.sparse.storage.layout import sizes_of_levels

__all__ = ["Level", "Node", "Span", "Stored"]

_FORMATS: dict[str, type[Level]] = {
    "dense": Dense,
    "batch": Batch,
    "compressed": Compressed,
    "loose_compressed": LooseCompressed,
    "singleton": Singleton,
    "structured": Structured,
}


class Stored:
    """The levels and values of a sparse tensor."""

    def __init__(self, b: Builder, tensor: Value) -> None:
        encoding = tensor.type.encoding
        sizes = sizes_of_levels(encoding.dim_to_level, views.sizes(b, tensor))
        self.b = b
        self.levels = [
            _FORMATS[level.format](b, tensor, number, sizes[number]) for number, level in enumerate(encoding.levels)
        ]
        self.values = b(sparse_tensor.ToValues, tensor)

    def value(self, leaf: Node) -> Value:
        return self.b(memref.Load, self.values, [as_value(self.b, each) for each in (*leaf.batch, leaf.start)])
