"""Merges neighbouring loops that walk all their operands as one loop would, so that short rows still fill vectors."""

from __future__ import annotations

from mlirc.dialects import linalg, memref
from mlirc.ir import Builder, Value
from mlirc.ir.affine import AffineMap, dim
from mlirc.ir.types import MemRefType


def _walks_as_one(value: Value, map: AffineMap, first: int) -> bool:
    axes = [axis for axis, result in enumerate(map.results) if result.dims() & {first, first + 1}]
    if not axes:
        return True
    axis, type = axes[0], value.type
    if axes != [axis, axis + 1] or map.results[axis : axis + 2] != (dim(first), dim(first + 1)):
        return False
    if type.layout is None:
        return True
    sizes = (*type.strided.strides[axis : axis + 2], type.shape[axis + 1]) if type.strided else (None,)
    return None not in sizes and sizes[0] == sizes[1] * sizes[2]


def merge_loops(b: Builder, op: linalg.Structured) -> linalg.Structured:
    """The op, or one with fewer loops that replaces it."""
    kinds, maps = op.iterator_types, op.indexing_maps
    followers = {
        first + 1
        for first in range(len(kinds) - 1)
        if kinds[first] == kinds[first + 1] and all(map(_walks_as_one, op.operands, maps, [first] * len(maps)))
    }
    if not followers or op.walk(linalg.Index):
        return op
    leaders = [loop for loop in range(len(kinds)) if loop not in followers]
    renamed = [dim(leaders.index(loop)) if loop in leaders else None for loop in range(len(kinds))]
    operands, new_maps = [], []
    for value, old in zip(op.operands, maps, strict=True):
        groups: list[list[int]] = []
        for axis, result in enumerate(old.results):
            groups[-1].append(axis) if result.dims() & followers else groups.append([axis])
        is_merged = isinstance(value.type, MemRefType) and len(groups) < len(old.results)
        operands.append(memref.collapse_shape(b, value, groups) if is_merged else value)
        new_maps.append(AffineMap.of(len(leaders), [old.results[group[0]].evaluate(renamed) for group in groups]))
    inputs, outputs = operands[: len(op.inputs)], operands[len(op.inputs) :]
    kept = [kinds[loop] for loop in leaders]
    merged = b.op(
        linalg.Generic, inputs, outputs, indexing_maps=new_maps, iterator_types=kept, types=[], regions=[op.body]
    )
    op.erase()
    return merged
