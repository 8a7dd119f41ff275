"""Decides in which order to store the axes of each tensor.

A contraction with a constant operand is fastest when its output is contiguous along a loop of that constant, which
can then be packed while compiling: for a convolution, channels last. The order spreads to the tensors around it.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from mlirc.dialects import linalg, tensor
from mlirc.ir import Op, Value
from mlirc.ir.affine import AffineMap
from mlirc.ir.types import TensorType

Order = tuple[int, ...]
"""The axis that is stored at each position."""
Transfer = Callable[[Order], Order | None]

LEAST_CHANNELS = 16  # fewer would leave lanes empty
LEAST_TOLERATED_CHANNELS = 8  # where the alternative is to transpose
REORDERABLE = (
    linalg.Structured,
    tensor.ExtractSlice,
    tensor.InsertSlice,
    tensor.ExpandShape,
    tensor.CollapseShape,
    tensor.Cast,
)


def is_dense(value: Value) -> bool:
    return isinstance(value.type, TensorType) and not value.type.encoding


def can_reorder(op: Op | None) -> bool:
    if isinstance(op, linalg.Structured):
        return bool(op.results) and all(is_dense(each) for each in op.operands if linalg.is_array(each.type))
    if not isinstance(op, REORDERABLE) or getattr(op, "dropped_dims", None):
        return False
    return (
        is_dense(op.operands[0]) and is_dense(op.results[0]) and op.results[0].type.rank * op.operands[0].type.rank > 0
    )


def _expanded(groups: Sequence[Sequence[int]], order: Order) -> Order:
    return tuple(axis for group in order for axis in groups[group])


def _collapsed(groups: Sequence[Sequence[int]], order: Order) -> Order | None:
    """None if the order tears a group apart."""
    whole = tuple(sorted(range(len(groups)), key=lambda group: order.index(groups[group][0])))
    return whole if _expanded(groups, whole) == order else None


def _transfers(op: Any) -> tuple[Transfer, Transfer]:
    """From the order of the source to that of the result, and back."""
    if not isinstance(op, tensor.ExpandShape | tensor.CollapseShape):
        return _same, _same
    expand, collapse = partial(_expanded, op.reassociation), partial(_collapsed, op.reassociation)
    return (expand, collapse) if isinstance(op, tensor.ExpandShape) else (collapse, expand)


def source_order(op: Op, order: Order) -> Order | None:
    return _transfers(op)[1](order)


def _same(order: Order) -> Order:
    return order


def _constant_loops(op: Op | None) -> tuple[int, ...] | None:
    """Those of the constant operand of a contraction."""
    if not isinstance(op, linalg.Structured) or "reduction" not in op.iterator_types or len(op.results) != 1:
        return None
    constants = [map for value, map in zip(op.inputs, op.indexing_maps, strict=False) if value.constant]
    if len(constants) != 1 or len(op.inputs) != 2:
        return None
    return tuple(each.left for each in constants[0].results if each.kind == "dim")


def _with_last(value: Value, map: AffineMap, loops: Sequence[int]) -> Order | None:
    """The order that ends in the axes which those loops walk, if that is worth having."""
    shape = value.type.shape
    own = [axis for axis, each in enumerate(map.results) if each.kind == "dim" and each.left in loops]
    if not own or (shape[own[-1]] or 0) < LEAST_CHANNELS:
        return None
    return (*(axis for axis in range(len(shape)) if axis not in own), *own)


def _runs_along(source: AffineMap, result: AffineMap) -> bool:
    """Whether each axis of one is walked by the loop of that axis of the other, as in a pointwise op or a pool."""
    pairs = list(zip(source.results, result.results, strict=False))
    return len(source.results) == len(result.results) and all(b.dims() <= a.dims() or not a.dims() for a, b in pairs)


def _is_gathered_along(read: tensor.Extract, result: AffineMap) -> bool:
    """The same for a tensor that the body reads at computed places, in some axes, as when resizing."""
    loops = [each.op.dim if isinstance(each.op, linalg.Index) else None for each in read.indices]
    pairs = [(loop, own) for loop, own in zip(loops, result.projection or (), strict=False) if loop is not None]
    return len(loops) == len(result.results) and bool(pairs) and all(loop == own for loop, own in pairs)


def _sources(op: Any) -> Iterator[tuple[Value, Value]]:
    """Each result, with each tensor that is best stored like it."""
    if not isinstance(op, linalg.Structured):
        yield from ((op.results[0], operand) for operand in op.operands if is_dense(operand))
        return
    maps = op.indexing_maps
    for result, output, map in zip(op.results, op.outputs, maps[len(op.inputs) :], strict=True):
        yield result, output
        pairs = zip(op.inputs, maps, strict=False)
        yield from ((result, value) for value, source in pairs if is_dense(value) and _runs_along(source, map))
        yield from ((result, read.tensor) for read in op.walk(tensor.Extract) if _is_gathered_along(read, map))


def _suits(value: Value, order: Order) -> bool:
    op: Any = value.op
    if (loops := _constant_loops(op)) and op.indexing_maps[-1].results[order[-1]].dims() <= {*loops}:
        return (value.type.shape[order[-1]] or 0) >= LEAST_TOLERATED_CHANNELS
    return source_order(op, order) is not None


def choose_orders(ops: Sequence[Any]) -> dict[Value, Order]:
    """For the results of `ops` that are better not row-major. The outputs of contractions choose before the inputs."""
    outputs: dict[Value, Order] = {}
    inputs: dict[Value, Order] = {}
    for op in ops:
        if (loops := _constant_loops(op)) and (order := _with_last(op.results[0], op.indexing_maps[-1], loops)):
            if order != tuple(sorted(order)):
                outputs[op.results[0]] = order
                for value, map in zip(op.inputs, op.indexing_maps, strict=False):
                    if can_reorder(value.op) and (order := _with_last(value, map, loops)):
                        inputs[value] = order
    neighbours: dict[Value, list[tuple[Value, Transfer]]] = defaultdict(list)
    for op in ops if outputs else ():
        forward, backward = _transfers(op)
        for result, source in _sources(op):
            if can_reorder(source.op):
                neighbours[source].append((result, forward))
                neighbours[result].append((source, backward))
    chosen: dict[Value, Order] = {}
    for wishes in (outputs, inputs):
        pending: deque[tuple[Value, Order | None]] = deque(wishes.items())
        while pending:
            value, order = pending.popleft()
            if order and value not in chosen and _suits(value, order):
                chosen[value] = order
                pending += [(other, transfer(order)) for other, transfer in neighbours[value]]
    return {value: order for value, order in chosen.items() if order != tuple(sorted(order))}
