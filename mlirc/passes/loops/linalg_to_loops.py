"""Structured linalg ops on memrefs to plain loop nests."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from mlirc.dialects import linalg, memref, scf
from mlirc.dialects.arith.operators import Index, as_value
from mlirc.ir import Builder, Op, Value
from mlirc.rewrite import Lowering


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

    for number, value in enumerate(op.inline_body(b, indices, lambda n: b(memref.Load, *place(n))), len(op.inputs)):
        b.op(memref.Store, value, *place(number))


_to_scf, _to_affine = Lowering(), Lowering()


def _emit_scf_nest(b: Builder, op: linalg.Structured, ranges: Sequence[Index], *indices: Value) -> None:
    if len(indices) == len(ranges):
        emit_point(b, op, indices)
    else:
        scf.loop(b, 0, ranges[len(indices)], 1, (), lambda i: _emit_scf_nest(b, op, ranges, *indices, i))


@_to_scf(linalg.Structured)
def _scf_loops(op: linalg.Structured, b: Builder) -> Op | None:
    if op.results:
        return op
    _emit_scf_nest(b, op, op.loop_ranges(b))
    return None


@_to_affine(linalg.Structured)
def _affine_loops(op: linalg.Structured, b: Builder) -> Op | None:
    from mlirc.dialects import affine

    if op.results:
        return op
    ranges, operands, maps, indices = op.loop_ranges(b), op.operands, op.indexing_maps, []
    if not all(isinstance(size, int) or affine.is_valid_symbol(size) for size in ranges):
        _emit_scf_nest(b, op, ranges)
        return None
    for size in ranges:
        body = affine.for_loop(b, 0, size).body.entry
        indices.append(body.arguments[0])
        b.before(body.terminator)
    values = op.inline_body(b, indices, lambda n: b(affine.Load, operands[n], indices, map=maps[n]))
    for number, value in enumerate(values, len(op.inputs)):
        b.op(affine.Store, value, operands[number], indices, map=maps[number])
    return None


def convert_linalg_to_loops(root: Op) -> None:
    """Lower linalg ops on memrefs to scf.for loops."""
    _to_scf.apply(root)


def convert_linalg_to_affine_loops(root: Op) -> None:
    """Lower linalg ops on memrefs to affine.for loops, or to scf.for where a size is not an affine symbol."""
    _to_affine.apply(root)
