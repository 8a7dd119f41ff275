"""From onnx ops to linalg on tensors, and on to krnl."""

from __future__ import annotations

from functools import partial

from mlirc import catalog
from mlirc.ir import Block, Op
from mlirc.ir.access import is_pure
from mlirc.ir.traits import TERMINATOR
from mlirc.onnx.dialect import Node, NoValue
from mlirc.onnx.evaluation import Evaluation, for_each_block, is_read_by_onnx, refine, with_bits_as
from mlirc.onnx.scope import scope


def _lower(block: Block, keeps_sizes: bool) -> None:
    others = {op for op in block.ops if not isinstance(op, Node | NoValue)}
    evaluation, b = Evaluation(keeps_sizes), scope().b
    for op in block.ops:
        if isinstance(op, Node):
            with b.before(op):
                for value, result in zip(op.outputs, evaluation.run(op), strict=True):
                    if not all(is_read_by_onnx(user) and _outermost(user).block is block for user in value.users):
                        refine(value, result.type)
                        lowered = with_bits_as(result.value, result.dtype)
                        value.replace_uses(lowered)
                        evaluation.tensors[lowered] = result
    others |= {op for op in block.ops if op.has_trait(TERMINATOR)}
    for op in reversed(block.ops):
        if op not in others and not op.is_used and (isinstance(op, Node) or is_pure(op)):
            op.erase()


def _outermost(op: Op) -> Op:
    while isinstance(parent := op.parent, Node):
        op = parent
    return op


def convert_onnx_to_linalg(root: Op, *, broadcast: bool = True) -> None:
    """Lower onnx ops to linalg and tensor ops. With `broadcast`, a dynamic size that is 1 at run time broadcasts."""
    for_each_block(root, partial(_lower, keeps_sizes=broadcast), broadcast)


def lower_frontend(root: Op) -> None:
    """Lower onnx ops to krnl loops on memrefs, with no optimisation. Dynamic sizes must be equal."""
    convert_onnx_to_linalg(root, broadcast=False)
    catalog.pass_function("tensor-decompose")(root)
    catalog.load("mlirc.passes.bufferize:bufferize_and_free")(root, copy_reshapes=True)
    if "sparse_tensor" in root.dialects():
        catalog.pass_function("sparse-buffer-rewrite")(root)
    catalog.pass_function("convert-linalg-to-krnl")(root, optimize=False)
