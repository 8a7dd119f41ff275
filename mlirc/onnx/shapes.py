"""Shape inference: an op's definition is run, its types are taken, and what it built is erased."""

from __future__ import annotations

from mlirc.ir import Block, Op
from mlirc.onnx.dialect import Node
from mlirc.onnx.evaluation import Evaluation, for_each_block, refine
from mlirc.onnx.scope import scope


def _infer(block: Block) -> None:
    original, evaluation = set(block.ops), Evaluation()
    for op in block.ops:
        if isinstance(op, Node):
            with scope().b.before(op):
                evaluation.run(op)
    for op in reversed(block.ops):
        if op not in original:
            op.erase()
    for value, result in evaluation.tensors.items():
        if value.block is block:
            refine(value, result.type)


def shape_inference(root: Op) -> None:
    """Give the results of onnx ops, and the functions that return them, the most precise types."""
    for_each_block(root, _infer)
