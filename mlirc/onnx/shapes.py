"""Shape inference: an op's definition is run, its types are taken, and what it built is erased."""

from __future__ import annotations

from collections.abc import Callable

from mlirc.ir import Block, Op
from mlirc.ir.types import none
from mlirc.onnx.dialect import Node
from mlirc.onnx.evaluation import Evaluation, for_each_block, refine
from mlirc.onnx.scope import Scope, scope


def _infer(block: Block, is_wanted: Callable[[Node], bool] = lambda op: True) -> None:
    original, evaluation = set(block.ops), Evaluation()
    for op in block.ops:
        if isinstance(op, Node) and is_wanted(op):
            with scope().b.before(op):
                evaluation.run(op)
    for op in reversed(block.ops):
        if op not in original:
            op.erase()
    for value, result in evaluation.tensors.items():
        if value.block is block:
            refine(value, result.type)


def infer_new_ops(block: Block) -> None:
    """For a block that is still being built. Of the ops that have a type already, only constants are run again."""
    with Scope(block, True).entered():
        _infer(block, lambda op: not op.inputs or op.outputs[0].type is none)


def shape_inference(root: Op) -> None:
    """Give the results of onnx ops, and the functions that return them, the most precise types."""
    for_each_block(root, _infer)
