"""Reduces vector code to what LLVM has: arithmetic, shuffles and accesses on rows, and scalar printing."""

from __future__ import annotations

from typing import Any

from mlirc.dialects import vector
from mlirc.dialects.arith.operators import select
from mlirc.ir import Builder, Op
from mlirc.passes.limits import check_limits
from mlirc.passes.loops.vector_to_scf import arithmetic, control, lanes, memory
from mlirc.rewrite import Lowering

straight_line = lanes.lowering + arithmetic.lowering + memory.lowering
"""The part that makes no scf op."""

_MASKED: dict[type[Op], Any] = {
    vector.Contraction: arithmetic.contract,
    vector.Gather: memory.gather,
    vector.MultiDimReduction: arithmetic.multi_reduction,
    vector.OuterProduct: arithmetic.outer_product,
    vector.Reduction: arithmetic.masked_reduction,
    vector.TransferRead: memory.transfer_read,
    vector.TransferWrite: memory.transfer_write,
}


@straight_line(vector.Mask)
def mask(op: vector.Mask, b: Builder) -> Any:
    masked = op.masked
    made = _MASKED[type(masked)](masked, b, op.mask) if masked else op.mask_region.entry.terminator.operands
    if made is NotImplemented or not op.passthru:
        return made
    return select(op.mask, made if masked else made[0], op.passthru)


lowering: Lowering = straight_line + control.lowering


def convert_vector_to_scf(root: Op, *, full_unroll: bool = True) -> None:
    """Break transfers, masks, reductions and other n-D vector ops into simple ops on 1-D vectors, always unrolled."""
    check_limits(root)
    lowering.apply(root)
