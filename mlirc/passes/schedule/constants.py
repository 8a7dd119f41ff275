"""Lays out constant operands at compile time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import prod
from typing import Any, NamedTuple

from mlirc.dialects import memref
from mlirc.dialects.arith.operators import Index, compare, maximum, minimum, quotient, select, tiles
from mlirc.ir import Builder, Type, Value
from mlirc.ir.elements import Blob, DenseAttr, ResourceAttr
from mlirc.ir.traits import SYMBOL
from mlirc.ir.types import MemRefType, TensorType, byte_size
from mlirc.passes.schedule.kernel import Access, Kernel
from mlirc.passes.schedule.outlining import unused_name

CACHE_LINE = 64
MOST_ROWS_THAT_WAIT = 400  # with more, the wait is small beside the work


def _constant_array(value: Value) -> Any:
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


class Constant(NamedTuple):
    """An input that can be laid out anew while compiling."""

    array: Any
    loops: tuple[int, ...]
    """The one that walks each axis."""


def constant_of(kernel: Kernel, access: Access) -> Constant | None:
    map = kernel.op.indexing_maps[access.position]
    loops = map.replace(results=tuple(each for each in map.results if each.number is None)).projection
    array = None if access.is_output or loops is None else _constant_array(access.value)
    if array is None or not array.size:
        return None
    return Constant(array[*(slice(None) if each.number is None else each.number for each in map.results), ...], loops)


def aligned_zeros(shape: Sequence[int], dtype: Any) -> Any:
    import numpy

    size = prod(shape) * dtype.itemsize
    storage = numpy.zeros(size + CACHE_LINE, numpy.uint8)
    return storage[-storage.ctypes.data % CACHE_LINE :][:size].view(dtype).reshape(shape)


def define_global(b: Builder, array: Any, element: Type) -> Value:
    """A constant with the bytes of an array from `aligned_zeros`."""
    function: Any = b.block.parent if b.block.parent.has_trait(SYMBOL) else b.block.parent.enclosing(SYMBOL)
    name, type = unused_name(function, f"{function.sym_name}.packed"), MemRefType(array.shape, element)
    with b.before(function):
        contents = ResourceAttr(TensorType(array.shape, element), Blob(name, array.reshape(-1).view("u1")))
        fields = {"sym_visibility": "private", "constant": True, "alignment": CACHE_LINE}
        b.op(memref.Global, sym_name=name, memref_type=type, initial_value=contents, **fields)
    return b(memref.GetGlobal, symbol=name, type=type)


def packed_global(
    b: Builder, array: Any, element: Type, outer: list[int], columns: int, inner: list[int], width: int
) -> Value:
    """`array` with its axes as (outer..., panel, inner..., column in the panel); the last panel is padded."""
    ordered = array.transpose([*outer, *inner, columns])
    starts = range(0, ordered.shape[-1], width)
    packed = aligned_zeros(
        (*ordered.shape[: len(outer)], len(starts), *ordered.shape[len(outer) : -1], width), array.dtype
    )
    for number, start in enumerate(starts):
        part = ordered[..., start : start + width]
        packed[*[slice(None)] * len(outer), number, ..., : part.shape[-1]] = part
    return define_global(b, packed, element)


def look_ahead(
    b: Builder, kernel: Kernel, packed: Value, rows: Index, height: int, steps: int
) -> Callable[[Index, Index, Index], None]:
    """Gives `fetch(start, row, step)` for a register tile: it prefetches a share of the panel at element `start`.

    A large constant comes from memory, and only the first rows to use a panel would wait for it. So each tile of
    `height` of the `rows` asks for a part of the next panel, in the course of its `steps`.
    """
    type, size = packed.type, byte_size(packed.type.element)
    width, line = type.shape[-1], CACHE_LINE // size
    is_pointless = isinstance(rows, int) and not height < rows <= MOST_ROWS_THAT_WAIT
    if is_pointless or type.size * size < kernel.machine.l2_bytes // 4:
        return lambda start, row, step: None
    lines = tiles(width * height, rows * line) if isinstance(rows, int) else 1
    flat = memref.collapse_shape(b, packed, [list(range(type.rank))])
    share = minimum(tiles(width * height, maximum(rows, 1)), lines * line)
    each_step = select(compare(rows, ">", height), share, 0)
    each_row = quotient(each_step * steps, height)

    def fetch(start: Index, row: Index, step: Index) -> None:
        first = start + row * each_row + step * each_step
        for number in range(lines):
            b.op(memref.Prefetch, flat, [first + number * line], is_write=False, locality_hint=2, is_data_cache=True)

    return fetch
