"""Scalar ops that are applied to whole tensors, to `linalg.generic`."""

from __future__ import annotations

from typing import Any

from mlirc.dialects import linalg, tensor, views
from mlirc.ir import Builder, Op, Value
from mlirc.ir.affine import AffineMap
from mlirc.ir.schema import OpInfo
from mlirc.ir.traits import ELEMENTWISE
from mlirc.ir.types import TensorType
from mlirc.rewrite import Lowering


class _OfElementwiseOps(Lowering):
    def patterns_for(self, info: OpInfo) -> list[Any]:
        return [_to_generic] if info.traits & ELEMENTWISE else []


def _to_generic(op: Op, b: Builder) -> Op:
    types = op.result_types
    if not (types and isinstance(types[0], TensorType)):
        return op
    sizes = views.sizes(b, next(each for each in op.operands if isinstance(each.type, TensorType)))
    outputs = [tensor.empty_of(b, type, sizes) for type in types]
    rank, operands = len(sizes), op.operands
    maps = [
        AffineMap.identity(rank) if linalg.is_array(t) else AffineMap(rank, 0, ()) for t in op.operand_types + types
    ]

    def body(*elements: Value) -> Any:
        scalar = b.clone(op, dict(zip(operands, elements, strict=False)))
        for result in scalar.results:
            result.type = result.type.element
        return scalar.results

    return linalg.generic(b, operands, outputs, maps, [linalg.PARALLEL] * rank, body)


def convert_elementwise_to_linalg(root: Op) -> None:
    """Rewrite arith, math and other elementwise ops on ranked tensors as linalg.generic."""
    _OfElementwiseOps().apply(root)
