"""Named linalg ops to `linalg.generic`."""

from __future__ import annotations

from mlirc.dialects import linalg
from mlirc.ir import Builder, Op
from mlirc.rewrite import Lowering

_lowering = Lowering()


@_lowering(linalg.Structured)
def generalized(op: linalg.Structured, b: Builder) -> linalg.Generic:
    """The generic op that does what `op` does. If that is a new one, it has taken the body of `op`."""
    if isinstance(op, linalg.Generic):
        return op
    maps, iterators = op.indexing_maps, op.iterator_types
    return b.op(linalg.Generic, op.inputs, op.outputs, indexing_maps=maps, iterator_types=iterators, regions=op.regions)


def linalg_generalize_named_ops(root: Op) -> None:
    """Rewrite named linalg ops as linalg.generic."""
    _lowering.apply(root)
