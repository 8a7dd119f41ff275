"""Choosing the first few by a binary heap, and sorting by the runtime."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from mlirc.dialects import arith
from mlirc.dialects.arith.operators import Index, as_value
from mlirc.ir.affine import AffineMap
from mlirc.ir.types import IntegerType, i1, i64, signless
from mlirc.onnx.elements import is_float, is_unsigned, limits
from mlirc.onnx.movement import replaced
from mlirc.onnx.scalars import Scalar, equal, pointwise, scalar, where
from mlirc.onnx.scope import product, scope
from mlirc.onnx.sequential import repeat, repeat_while, unset, with_element
from mlirc.onnx.tensors import Tensor, computed, full


@pointwise
def sort_key(x: Scalar, descending: bool) -> Scalar:
    """An integer that grows in the order wanted. NaN is the largest number, and the two zeros are equal."""
    if is_float(x.dtype):
        integer = IntegerType(x.dtype.width)
        bits, most = Scalar(scope().b(arith.Bitcast, x.value, type=integer), integer), limits(integer)[1]
        x = where(equal(x, x), where(bits < 0, -(bits & most), bits), most)
    return ~x if descending else x


Entry = tuple[Scalar, Scalar]
"""A key, and the position that decides between equal keys."""


def _precedes(first: Entry, second: Entry) -> Scalar:
    return (first[0] < second[0]) | (equal(first[0], second[0]) & (first[1] < second[1]))


class Heap(NamedTuple):
    """The entry that comes last is at the root, which is place 1."""

    keys: Tensor
    positions: Tensor

    @staticmethod
    def with_room(size: Index, keys: Tensor) -> Heap:
        """Twice the room, so that a leaf's children can be read before it is known that there are none."""
        return Heap(*(full([2 * size + 2], 0, dtype) for dtype in (keys.dtype, i64)))

    def entry(self, place: Any) -> Entry:
        return self.keys.read(place), self.positions.read(place)

    def sifted(self, entry: Entry, place: Any, size: Any, is_wanted: Any = True) -> Heap:
        """With `entry` at `place`, or as far below it as it must sink."""

        def sink(place: Scalar, *arrays: Tensor) -> list[Any]:
            heap, left = Heap(*arrays), place * 2
            child = left + ((left < size) & _precedes(heap.entry(left), heap.entry(left + 1))).cast(i64)
            sinks = (left <= size) & _precedes(entry, heap.entry(child))
            moves = zip(heap, heap.entry(child), entry, strict=True)
            return [sinks, child, *(with_element(x, [place], where(sinks, up, own)) for x, up, own in moves)]

        return Heap(*repeat_while(scalar(is_wanted, i1), [scalar(place), *self], sink)[1:])

    def filled(self, size: Index, entry_at: Callable[[Scalar], Entry]) -> Heap:
        def add(i: Index, *arrays: Tensor) -> Heap:
            return Heap(*arrays).sifted(entry_at(scalar(size - 1 - i)), size - i, size)

        return Heap(*repeat(size, self, add))

    def without_root(self, size: Any) -> Heap:
        return self.sifted(self.entry(size), 1, size - 1)


def sorted_order(x: Tensor, axis: int, descending: bool, kept: Index) -> Tensor:
    """The first `kept` of the indices that sort `x` along `axis`, in size * log(kept). It is stable."""
    size, others = x.shape[axis], replaced(x.shape, axis)
    keys = sort_key(x, descending).transpose([*replaced(range(x.rank), axis), axis]).reshape([product(others), size])

    def sort_row(row: Index, order: Tensor, *arrays: Tensor) -> list[Tensor]:
        def offer(i: Index, *arrays: Tensor) -> Heap:
            heap, key = Heap(*arrays), keys.read(row, kept + i)
            return heap.sifted((key, scalar(kept + i)), 1, kept, key < heap.keys.read(1))

        def take_last(i: Index, order: Tensor, *arrays: Tensor) -> list[Tensor]:
            heap = Heap(*arrays)
            return [with_element(order, [row, kept - 1 - i], heap.positions.read(1)), *heap.without_root(kept - i)]

        heap = Heap(*arrays).filled(kept, lambda i: (keys.read(row, i), i))
        return repeat(kept, [order, *repeat(size - kept, heap, offer)], take_last)

    room = Heap.with_room(kept + 1, keys)  # an empty heap is still offered entries
    order, *_ = repeat(keys.shape[0], [unset([keys.shape[0], kept], i64), *room], sort_row)
    last = x.rank - 1
    return order.reshape([*others, kept]).transpose([*range(axis), last, *range(axis, last)])


def reordered(order: Tensor, x: Tensor) -> Tensor:
    """The vector `order` of positions in the vector `x`, stably sorted by their elements, in linear time."""
    from mlirc.dialects import bufferization, memref, sparse_tensor

    b, keys = scope().b, sort_key(x.take(order), False)
    keys = keys if is_unsigned(keys.dtype) else keys ^ limits(keys.dtype)[0]  # the runtime sorts them as unsigned
    buffers = [memref.alloc(b, order.shape, signless(each.dtype)) for each in (keys, order)]
    for each, buffer in zip((keys, order), buffers, strict=True):
        b.op(bufferization.MaterializeInDestination, each.value, buffer, writable=True, types=[])
    count, identity = as_value(b, order.shape[0]), AffineMap.identity(1)
    b.op(sparse_tensor.Sort, count, buffers[0], buffers[1:], perm_map=identity, algorithm="hybrid_quick_sort")
    result = b(bufferization.ToTensor, buffers[1], type=order.value.type)
    for buffer in buffers:
        b.op(memref.Dealloc, buffer)
    return computed(result, order.shape, order.dtype)
