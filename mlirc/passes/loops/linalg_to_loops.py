"""Structured linalg ops on memrefs to plain loop nests."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from mlirc.dialects import linalg, memref, scf
from mlirc.dialects.arith.operators import Index, as_value
from mlirc.ir import Builder, Op, Value
from mlirc.rewrite import Lowering


def _inline_body(
    b: Builder, op: linalg.Structured, indices: Sequence[Index], load: Callable[[int], Value]
) -> list[tuple[int, Value]]:
    """`load` reads an operand by its position. Gives the position and the new element of each output."""
    block = op.body.entry
    mapping = {
        argument: load(number) if linalg.is_array(operand.type) else operand
        for number, (operand, argument) in enumerate(zip(op.operands, block.arguments, strict=True))
        if argument.is_used
    }
    *inner_ops, yielded = block.ops
    for inner in inner_ops:
        if isinstance(inner, linalg.Index):
            mapping[inner.result] = as_value(b, indices[inner.dim])
        else:
            b.clone(inner, mapping)
    return list(enumerate((mapping.get(value, value) for value in yielded.operands), len(op.inputs)))


def emit_point(
    b: Builder,
    op: linalg.Structured,
    indices: Sequence[Index],
    moved: Mapping[int, tuple[Value, Sequence[Index]]] | None = None,
) -> None:
    """Build the loads, body and stores of one iteration of `op`.

    `moved` gives, by position, a memref and subscripts to use in place of an operand. An output's load and store
    share their subscript values.
    """
    operands, maps = op.operands, op.indexing_maps
    places: dict[int, tuple[Value, list[Value]]] = {}

    def place(number: int) -> tuple[Value, list[Value]]:
        if number not in places:
            array, subscripts = (moved or {}).get(number) or (operands[number], maps[number].evaluate(indices))
            places[number] = array, [as_value(b, each) for each in subscripts]
        return places[number]

    for number, value in _inline_body(b, op, indices, lambda number: b(memref.Load, *place(number))):
        b.op(memref.Store, value, *place(number))


def _emit_affine_point(b: Builder, op: linalg.Structured, indices: Sequence[Value]) -> None:
    from mlirc.dialects import affine

    operands, maps = op.operands, op.indexing_maps
    for number, value in _inline_body(b, op, indices, lambda n: b(affine.Load, operands[n], indices, map=maps[n])):
        b.op(affine.Store, value, operands[number], indices, map=maps[number])


def _to_loops(root: Op, loop: Callable[..., object], point: Callable[..., None]) -> None:
    lowering = Lowering()

    @lowering(linalg.Structured)
    def lower(op: linalg.Structured, b: Builder) -> Any:
        if op.results:
            return op
        ranges = op.loop_ranges(b)

        def nest(*indices: Value) -> None:
            if len(indices) == len(ranges):
                point(b, op, indices)
            else:
                loop(b, 0, ranges[len(indices)], 1, (), lambda i: nest(*indices, i))

        return nest()

    lowering.apply(root)


def convert_linalg_to_loops(root: Op) -> None:
    """Lower linalg ops on memrefs to scf.for loops."""
    _to_loops(root, scf.loop, emit_point)


def convert_linalg_to_affine_loops(root: Op) -> None:
    """Lower linalg ops on memrefs to affine.for loops."""
    from mlirc.dialects import affine

    _to_loops(root, affine.loop, _emit_affine_point)
