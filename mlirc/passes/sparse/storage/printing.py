"""Prints the arrays of a sparse tensor, in the format of upstream's `sparse_tensor.print`."""

from __future__ import annotations

from collections.abc import Sequence

from mlirc.dialects import complex, memref, scf, vector, views
from mlirc.dialects.arith.operators import Index, as_value, compare
from mlirc.ir import Builder, Value
from mlirc.ir.types import ComplexType
from mlirc.passes.sparse.storage.layout import Stored


def _text(b: Builder, text: str) -> None:
    b.op(vector.Print, string_literal=text)


def _number(b: Builder, number: Index) -> None:
    b.op(vector.Print, as_value(b, number), punctuation="no_punctuation")


def _tuple(b: Builder, before: str, numbers: Sequence[Index], after: str = "") -> None:
    for position, number in enumerate(numbers):
        _text(b, ", " if position else f"{before}( ")
        _number(b, number)
    _text(b, f" ){after}")


def _array(b: Builder, array: Value, indices: Sequence[Value] = ()) -> None:
    def item(at: Value) -> None:
        if len(indices) + 1 < array.type.rank:
            _array(b, array, [*indices, at])
            return
        with scf.when(b, compare(at, ">", 0)):
            _text(b, ", ")
        element = b(memref.Load, array, [*indices, at])
        if isinstance(element.type, ComplexType):
            _tuple(b, "", [b(complex.Re, element), b(complex.Im, element)])
        else:
            _number(b, element)

    _text(b, "( ")
    scf.loop(b, 0, views.dim(b, array, len(indices)), 1, [], item)
    _text(b, " )")


def print_tensor(tensor: Stored) -> None:
    b = tensor.b
    _text(b, "---- Sparse Tensor ----\nnse = ")
    _number(b, tensor.length(-1))
    _tuple(b, "\ndim = ", [tensor.dimension_size(axis) for axis in range(tensor.type.rank)])
    _tuple(b, "\nlvl = ", [tensor.level_size(level) for level in range(len(tensor.levels))])
    labels = [
        f"{name}[{level}]"
        for level, place in enumerate(tensor.places)
        for name, array in (("pos", place.positions), ("crd", place.coordinates))
        if array is not None and not place.column
    ]
    for label, array in zip((*labels, "values"), tensor.arrays, strict=True):
        _text(b, f"\n{label} : ")
        _array(b, array)
    _text(b, "\n----\n")
