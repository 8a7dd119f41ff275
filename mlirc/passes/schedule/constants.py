"""Lays out constant operands at compile time."""

from __future__ import annotations

from typing import Any

from mlirc.dialects import memref
from mlirc.ir import Builder, Type, Value
from mlirc.ir.elements import Blob, DenseAttr, ResourceAttr
from mlirc.ir.traits import SYMBOL
from mlirc.ir.types import MemRefType, TensorType, byte_size
from mlirc.passes.schedule.outlining import unused_name

CACHE_LINE = 64


def constant_array(value: Value) -> Any:
    """The elements' bits as a NumPy view, if `value` is a constant global or a reshape of one; else None."""
    type, source = value.type, value.op
    while isinstance(source, memref.CollapseShape | memref.ExpandShape | memref.Cast):
        source = source.operands[0].op
    if not isinstance(source, memref.GetGlobal) or type.layout or not type.is_static or byte_size(type.element) > 8:
        return None
    held: Any = source.lookup(source.symbol)
    contents = held.initial_value if held.constant else None
    if not isinstance(contents, DenseAttr | ResourceAttr) or contents.data is None:
        return None
    import numpy

    bits = numpy.frombuffer(contents.data, f"u{byte_size(type.element)}")
    return numpy.broadcast_to(bits, type.size).reshape(type.shape)


def packed_global(
    b: Builder, array: Any, element: Type, outer: list[int], columns: int, inner: list[int], width: int
) -> Value:
    """`array` with its axes as (outer..., panel, inner..., column in the panel); the last panel is padded."""
    import numpy

    ordered = array.transpose([*outer, *inner, columns])
    starts = range(0, ordered.shape[-1], width)
    shape = (*ordered.shape[: len(outer)], len(starts), *ordered.shape[len(outer) : -1], width)
    size = MemRefType(shape, element).size * array.itemsize
    storage = numpy.zeros(size + CACHE_LINE, numpy.uint8)
    data = storage[-storage.ctypes.data % CACHE_LINE :][:size]
    panels = numpy.moveaxis(data.view(array.dtype).reshape(shape), len(outer), 0)
    for panel, start in zip(panels, starts, strict=True):
        part = ordered[..., start : start + width]
        panel[..., : part.shape[-1]] = part

    function: Any = b.block.parent if b.block.parent.has_trait(SYMBOL) else b.block.parent.enclosing(SYMBOL)
    name, type = unused_name(function, f"{function.sym_name}.packed"), MemRefType(shape, element)
    with b.before(function):
        contents = ResourceAttr(TensorType(shape, element), Blob(name, data))
        fields = {"sym_visibility": "private", "constant": True, "alignment": CACHE_LINE}
        b.op(memref.Global, sym_name=name, memref_type=type, initial_value=contents, **fields)
    return b(memref.GetGlobal, symbol=name, type=type)
