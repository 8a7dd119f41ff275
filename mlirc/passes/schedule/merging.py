"""Puts the loops of linalg ops in the order of their memory, and merges those that walk it as one loop would."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mlirc.dialects import linalg, memref
from mlirc.ir import Builder, Value
from mlirc.ir.affine import AffineExpr, AffineMap, as_expr, dim
from mlirc.ir.types import MemRefType
from mlirc.passes.schedule.kernel import can_reassociate, loop_strides


def _remade(
    b: Builder, op: linalg.Structured, operands: Sequence[Value], maps: Sequence[AffineMap], kinds: Sequence[str]
) -> linalg.Structured:
    inputs, outputs = operands[: len(op.inputs)], operands[len(op.inputs) :]
    with b.before(op):
        new = b.op(linalg.Generic, inputs, outputs, indexing_maps=maps, iterator_types=kinds, regions=[op.body])
    op.erase()
    return new


def _without_unit_loops(expr: AffineExpr, size: int | None, ranges: Sequence[int | None]) -> AffineExpr:
    """A 1x1 convolution's `i + k` is `i`. A plain subscript gives the loop its length, so that must agree."""
    simpler = as_expr(expr.evaluate([0 if each == 1 else dim(loop) for loop, each in enumerate(ranges)]))
    return (
        simpler if expr.right and simpler.kind == "dim" and size is not None and ranges[simpler.left] == size else expr
    )


def order_loops(b: Builder, op: linalg.Structured, leading: int = -1) -> linalg.Structured:
    """First the loops of the operand at `leading`, as its axes are; then the rest, longest stride first."""
    first, kinds, ranges = op.indexing_maps[leading].projection, op.iterator_types, op.static_ranges()
    if first is None or any(kinds[loop] == "reduction" for loop in first):
        return op
    rest = [loop for loop in range(len(kinds)) if loop not in first]
    if rest and can_reassociate(op) and isinstance(op.inputs[0].type if op.inputs else None, MemRefType):
        strides = loop_strides(op.inputs[0].type, op.indexing_maps[0])
        rest.sort(key=lambda loop: -abs(strides[loop] or 1 << 62))
    order = [*first, *rest]
    renamed = [dim(order.index(loop)) for loop in range(len(kinds))]
    maps = []
    for map, type in zip(op.indexing_maps, op.operand_types, strict=True):
        results = [_without_unit_loops(*each, ranges) for each in zip(map.results, linalg.shape_of(type), strict=True)]
        maps.append(AffineMap.of(len(kinds), [each.evaluate(renamed) for each in results]))
    if tuple(maps) == op.indexing_maps:
        return op
    for position in op.walk(linalg.Index):
        position.dim = order.index(position.dim) if position.enclosing(linalg.Structured) is op else position.dim
    return _remade(b, op, op.operands, maps, [kinds[loop] for loop in order])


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


def merge_loops(b: Builder, ops: Sequence[linalg.Structured]) -> list[linalg.Structured]:
    """The ops, or ones with fewer loops that replace them. They are neighbours, and share the loops that they have."""
    kinds = max((op.iterator_types for op in ops), key=len)
    accesses = [pair for op in ops for pair in zip(op.operands, op.indexing_maps, strict=True)]
    followers = {
        first + 1
        for first in range(len(kinds) - 1)
        if kinds[first] == kinds[first + 1] and all(_walks_as_one(*each, first) for each in accesses)
    }
    if not followers or any(op.walk(linalg.Index) for op in ops):
        return list(ops)
    leaders = [loop for loop in range(len(kinds)) if loop not in followers]
    renamed = [dim(leaders.index(loop)) if loop in leaders else None for loop in range(len(kinds))]
    views: dict[Any, Value] = {}
    plans = []
    b.before(ops[0])
    for op in ops:
        kept = [kinds[loop] for loop in leaders if loop < len(op.iterator_types)]
        operands, maps = [], []
        for value, old in zip(op.operands, op.indexing_maps, strict=True):
            groups: list[list[int]] = []
            for axis, result in enumerate(old.results):
                groups[-1].append(axis) if result.dims() & followers else groups.append([axis])
            key = value, str(groups)
            if key not in views:
                views[key] = memref.collapse_shape(b, value, groups) if len(groups) < len(old.results) else value
            operands.append(views[key])
            maps.append(AffineMap.of(len(kept), [old.results[group[0]].evaluate(renamed) for group in groups]))
        plans.append((op, operands, maps, kept))
    return [_remade(b, *plan) for plan in plans]
