"""The vector ops that need loops or branches."""

from __future__ import annotations

from functools import reduce
from typing import Any

from mlirc.dialects import memref, scf, vector, views
from mlirc.dialects.arith.operators import all_of, compare
from mlirc.ir import Builder, Op, Value
from mlirc.ir.types import VectorType
from mlirc.passes.loops.vector_to_scf.rows import Position, blank, positions, reshape, row_type
from mlirc.rewrite import Lowering

lowering = Lowering()

MOST_UNROLLED_LANES = 8


def _print_items(b: Builder, value: Value) -> None:
    type = value.type
    if not isinstance(type, VectorType):
        b.op(vector.Print, value, punctuation="no_punctuation")
        return

    def print_item(n: Any) -> None:
        b.op(vector.Print, punctuation="comma")
        _print_items(b, vector.extract(b, value, [n]))

    b.op(vector.Print, punctuation="open")
    _print_items(b, vector.extract(b, value, [0]))
    if type.scalable and type.rank == 1:
        scf.loop(b, 1, b(vector.VectorScale) * type.size, 1, [], print_item)
    elif type.rank == 1 and type.size > MOST_UNROLLED_LANES:
        scf.loop(b, 1, type.size, 1, [], print_item)
    else:
        for n in range(1, type.shape[0]):
            print_item(n)
    b.op(vector.Print, punctuation="close")


@lowering(vector.Print)
def print_vector(op: vector.Print, b: Builder) -> Any:
    source = op.source
    if source is None or not isinstance(source.type, VectorType):
        return NotImplemented
    row = row_type(source.type)
    _print_items(b, source if source.type.rank else reshape(b, source, row))
    return b.op(vector.Print, punctuation=op.punctuation)


def _element_at(op: Op, b: Builder, position: Position) -> tuple[list[Value], Value | bool]:
    """The indices of one element of a transfer, and whether it is inside the memref."""
    indices, inside = list(op.indices), True
    for each, n, in_bounds in zip(op.permutation_map.results, position, op.in_bounds, strict=True):
        if each.kind == "dim":
            indices[each.left] += n
            if not in_bounds:
                inside = all_of(inside, compare(indices[each.left], "<", views.dim(b, op.base, each.left)))
    return indices, inside


@lowering(vector.TransferRead, vector.TransferWrite)
def transfer_of_vectors(op: vector.TransferRead | vector.TransferWrite, b: Builder) -> Any:
    """Where the memref holds vectors, each is accessed whole."""
    base, type, rank = op.base, op.vector_type, len(op.in_bounds)
    if not (base.type.is_memory and isinstance(base.type.element, VectorType)):
        return NotImplemented
    if isinstance(op.parent, vector.Mask):
        raise NotImplementedError("a transfer on a memref of vectors cannot be masked")
    if base.type.element.replace(shape=type.shape[:rank] + base.type.element.shape) is not type:
        raise NotImplementedError(f"'{type}' does not consist of the memref's elements")

    def read(whole: Value, position: Position) -> Value:
        indices, inside = _element_at(op, b, position)
        (element,) = scf.choose(b, inside, lambda: [b(memref.Load, base, indices)], lambda: [op.padding])
        return vector.insert(b, element if element.type.rank else vector.extract(b, element, []), whole, position)

    def write(position: Position) -> None:
        indices, inside = _element_at(op, b, position)
        part = b(vector.Broadcast, vector.extract(b, op.value_to_store, position), type=base.type.element)
        scf.choose(b, inside, lambda: b.op(memref.Store, part, base, indices).results, tuple)

    if isinstance(op, vector.TransferRead):
        return reduce(read, positions(type.shape[:rank]), blank(b, type))
    for position in positions(type.shape[:rank]):
        write(position)
    return None
