"""Decides where each tensor.empty is. It has no elements to share, so it can be anywhere of the right size."""

from __future__ import annotations

from mlirc.dialects import linalg, tensor, views
from mlirc.dialects.arith.operators import as_value, known
from mlirc.ir import Builder, Op
from mlirc.ir.access import is_pure
from mlirc.passes.bufferize import flow


def separate(root: Op) -> None:
    """Each use gets its own, made as late as can be."""
    b = Builder(root)
    for empty in root.walk(tensor.Empty):
        for user, number in reversed(empty.result.uses):
            with b.before(flow.anchor(user)):
                if isinstance(user, tensor.Dim) and known(user.index) in range(empty.result.type.rank):
                    user.replace(as_value(b, empty.mixed_sizes[known(user.index)]))
                else:
                    user.set_operand(number, b.clone(empty).result)
        empty.erase()


def _producers(insertion: tensor.InsertSlice) -> list[linalg.Structured]:
    """The ops that compute the source, and nothing else, starting from an empty tensor; or none."""
    chain, value = [], insertion.source
    while value.has_one_use and isinstance(op := value.op, linalg.Structured):
        if op.block is not insertion.block or len(op.results) > 1 or not is_pure(op):
            break
        chain.append(op)
        value = op.outputs[0]
    return chain[::-1] if isinstance(value.op, tensor.Empty) else []


def place_in_destinations(root: Op) -> None:
    """A tensor that is computed only to be inserted is computed in its slice, so the insertion copies nothing."""
    b = Builder(root)
    for insertion in root.walk(tensor.InsertSlice):
        producers = _producers(insertion) if set(insertion.static_strides) == {1} else []
        if producers:
            first, empty = producers[0], producers[0].outputs[0].op
            with b.before(insertion):
                fields = views.slice_fields(*insertion.window)
                part = b(tensor.ExtractSlice, insertion.dest, type=insertion.source.type, **fields)
            first.set_operand(len(first.inputs), part)
            for op in producers:
                op.move_before(insertion)
            empty.erase()
