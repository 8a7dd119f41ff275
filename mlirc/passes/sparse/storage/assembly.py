"""Sparse tensors from arrays and back, and from one order of their entries to another."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from mlirc.dialects import bufferization, cf, memref, scf, sparse_tensor, tensor, views
from mlirc.dialects.arith.operators import Index, as_value, compare, maximum
from mlirc.ir import Builder, Type, Value
from mlirc.ir.affine import AffineMap
from mlirc.ir.types import TensorType, element_of
from mlirc.passes.bufferize.aliases import Tracer
from mlirc.passes.sparse.storage.insertion import resized
from mlirc.passes.sparse.storage.layout import (
    Stored,
    allocate,
    level_sizes,
    load_index,
    narrowed,
    positions_per_parent,
    read_only,
    sizes_buffer,
    store_index,
    view,
)


def _element_count(b: Builder, buffer: Value) -> Index:
    return math.prod(views.sizes(b, buffer))


def from_buffers(b: Builder, type: Any, dynamic_sizes: Sequence[Value], buffers: Sequence[Value]) -> Stored:
    """Cuts each buffer to the length that the positions imply. Batches keep theirs, as they may differ."""
    sizes = level_sizes(b, type, dynamic_sizes)
    stored = Stored(b, type, sizes_buffer(b, sizes), buffers)
    if stored.batch_rank:
        types = sparse_tensor.buffer_types(type)
        if not all(views.shapes_agree(each.type, wanted) for each, wanted in zip(buffers, types, strict=True)):
            raise NotImplementedError("each array must have the sizes of the batch levels, and then one more")
        stored.arrays = [views.cast(b, each, wanted) for each, wanted in zip(buffers, types, strict=True)]
        return stored

    def cut(array: int, length: Index) -> Value:
        fits = compare(length, "<=", _element_count(b, buffers[array]))
        cf.check(b, fits, "an array is too short for the sparse tensor that it stores")
        stored.arrays[array] = view(b, buffers[array], length)
        return stored.arrays[array]

    count: Any = 1
    for level, place, size in zip(stored.levels, stored.places, sizes, strict=True):
        if level.format == "compressed":
            count = load_index(b, cut(place.positions, count + 1), count)
        elif level.has_positions:
            count = _largest_end(b, cut(place.positions, count * 2))
        elif level.format != "singleton":
            count = count * (level.structure[0] if level.structure else size)
        if level.has_coordinates and not place.column:
            cut(place.coordinates, count * place.columns)
    cut(-1, count)
    return stored


def _largest_end(b: Builder, positions: Value) -> Value:
    length, first = views.dim(b, positions, 0), as_value(b, 0)
    return scf.loop(b, 1, length, 2, [first], lambda at, end: [maximum(end, load_index(b, positions, at))])[0]


def adopt_allocation(b: Builder, dense: Value) -> None:
    """Of a tensor that is a view of a buffer which the program allocates, and neither frees nor passes on."""
    if not (isinstance(source := dense.op, bufferization.ToTensor) and source.restrict):
        return
    buffer = memref.buffer_of(source.buffer)
    if isinstance(buffer.op, memref.Alloc) and Tracer().stays(buffer):
        b.after(buffer.op)
        adopted = b(sparse_tensor.Adopt, buffer)
        buffer.replace_uses(adopted, adopted.op)


def _length_as(b: Builder, length: Index, type: Type) -> Value:
    number = narrowed(b, length, element_of(type))
    return b(tensor.FromElements, [number], type=type) if isinstance(type, TensorType) else number


def disassemble(stored: Stored, outs: Sequence[Value], length_types: Sequence[Type]) -> list[Value]:
    """Each of `outs` with an array at its start, and then the length of each array."""
    b, results = stored.b, []
    for array, out in zip(stored.arrays, outs, strict=True):
        buffer, sizes = allocate(b, views.sizes(b, out), out.type.element), views.sizes(b, array)
        b.op(memref.Copy, read_only(b, out), buffer)
        room = buffer if stored.batch_rank else view(b, buffer, _element_count(b, buffer))
        if room.type.rank != len(sizes):
            raise NotImplementedError("each array must have the sizes of the batch levels, and then one more")
        for size, limit in zip(sizes, views.sizes(b, room), strict=True):
            cf.check(b, compare(size, "<=", limit), "an array is too short for the sparse tensor that it is to hold")
        b.op(memref.Copy, array, memref.subview(b, room, [0] * len(sizes), sizes))
        results.append(b(bufferization.ToTensor, buffer, restrict=True, writable=True, type=out.type))
    return [*results, *(_length_as(b, stored.length(array), type) for array, type in enumerate(length_types))]


def coordinates_of(stored: Stored, level: int) -> Value:
    b, place = stored.b, stored.places[level]
    if place.coordinates is None:
        raise NotImplementedError(f"level {level} stores no coordinates")
    array = stored.arrays[place.coordinates]
    if level < stored.encoding.interleaved_levels.start:
        return array
    if stored.batch_rank:
        raise NotImplementedError("the coordinates of batches must not be interleaved")
    return view(b, array, stored.length(place.coordinates) // place.columns, place.column, place.columns)


def reorder_coo(source: Stored, type: Any, algorithm: str) -> Stored:
    b, count, rank = source.b, source.length(-1), len(source.levels)
    element, levels = source.encoding.coordinate_type, range(rank)

    def copy(sources: Sequence[Value], targets: Sequence[Value]) -> None:
        def copy_entry(at: Value) -> None:
            for source, target in zip(sources, targets, strict=True):
                b.op(memref.Store, b(memref.Load, source, [at]), target, [at])

        scf.loop(b, 0, count, 1, [], copy_entry)

    rows, values = allocate(b, [count * rank], element), resized(b, source.arrays[-1], count, count)
    columns = [view(b, rows, count, level, rank) for level in levels]
    copy([coordinates_of(source, level) for level in levels], columns)
    b.op(sparse_tensor.Sort, count, rows, [values], perm_map=AffineMap.identity(rank), algorithm=algorithm)
    coordinates = [rows]
    if rank > 1 and not type.encoding.interleaved_levels:
        coordinates = [allocate(b, [count], element) for _ in levels]
        copy(columns, coordinates)
    ends = [0, *[count] * positions_per_parent(type.encoding.levels[0])]
    positions = allocate(b, [as_value(b, len(ends))], type.encoding.position_type)
    for at, end in enumerate(ends):
        store_index(b, end, positions, at)
    return Stored(b, type, source.sizes, [positions, *coordinates, values])
