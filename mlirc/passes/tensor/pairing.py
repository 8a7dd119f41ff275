"""Shortens the depth of a product of narrow integers, for processors that multiply two or four in a 32-bit lane."""

from __future__ import annotations

from functools import reduce
from operator import or_
from typing import Any

from mlirc.dialects import arith, krnl, linalg, tensor, views
from mlirc.dialects.arith.operators import tiles
from mlirc.ir import Builder, Op, Value
from mlirc.ir.affine import AffineMap, dims
from mlirc.ir.elements import Blob, DenseAttr, ResourceAttr
from mlirc.ir.types import TensorType, byte_size, i8, i16, i32
from mlirc.passes.tensor.orders import can_reorder

LEAST_USES = 4  # of each element, to pay for the pass that pairs it


def _extensions(op: linalg.Structured) -> list[Any] | None:
    """The op that widens each input, if the body only adds their product, and they fit a signed 16 bits."""
    *inputs, old = op.body.entry.arguments
    *ops, end = op.body.entry.ops
    if len(op.inputs) != 2 or len(inputs) != 2 or len(ops) != 4 or old.type is not i32:
        return None
    (product, total), widened = ops[2:], [each.users[0] for each in inputs if each.has_one_use]
    fitting = {(arith.ExtSI, i8), (arith.ExtSI, i16), (arith.ExtUI, i8)}
    if {*widened} != {*ops[:2]} or any((type(each), each.operand_types[0]) not in fitting for each in widened):
        return None
    is_product = isinstance(product, arith.MulI) and {*product.operands} == {each.result for each in widened}
    is_sum = isinstance(total, arith.AddI) and {*total.operands} == {product.result, old}
    return widened if is_product and is_sum and end.operands == total.results else None


def _paired_loop(op: linalg.Structured) -> int | None:
    """The longest reduction that is a subscript of its own, once, in both inputs."""
    sizes = [1 << 30 if size is None else size for size in op.static_ranges()]
    used = [[loop for each in map.results for loop in each.dims()] for map in op.indexing_maps]
    for value, loops in zip(op.inputs, used, strict=False):
        if not value.constant and all(size < LEAST_USES for loop, size in enumerate(sizes) if loop not in loops):
            return None
    candidates = [
        loop
        for loop, sources in enumerate(op.loop_sources())
        if [number for number, _ in sources] == [0, 1] and [each.count(loop) for each in used] == [1, 1, 0]
    ]
    return max((loop for loop in candidates if sizes[loop] > 1), key=sizes.__getitem__, default=None)


def _grouped_constant(b: Builder, contents: Any, axis: int, is_signed: bool, count: int) -> Value:
    import numpy

    type = contents.type
    array = numpy.frombuffer(contents.data, f"{'i' if is_signed else 'u'}{byte_size(type.element)}")
    array = numpy.moveaxis(numpy.broadcast_to(array, type.size).reshape(type.shape), axis, -1)
    whole = numpy.zeros((*array.shape[:-1], tiles(array.shape[-1], count) * count), f"<i{4 // count}")
    whole[..., : array.shape[-1]] = array
    groups = numpy.ascontiguousarray(numpy.moveaxis(whole.view("<i4"), -1, axis))
    value = ResourceAttr(TensorType(groups.shape, i32), Blob("pairs", groups.reshape(-1).view("u1")))
    return b(arith.Constant, value=value)


def _grouped(b: Builder, value: Value, axis: int, extension: Op, count: int) -> Value:
    """With `count` neighbours along `axis` in each i32."""
    if isinstance(value.constant, DenseAttr | ResourceAttr) and value.constant.data is not None and value.type.size:
        return _grouped_constant(b, value.constant, axis, isinstance(extension, arith.ExtSI), count)
    sizes, rank, bits = views.sizes(b, value), value.type.rank, 32 // count
    groups = tiles(sizes[axis], count)
    if (missing := groups * count - sizes[axis]) != 0:
        value = tensor.pad(b, value, [0] * rank, [missing if n == axis else 0 for n in range(rank)], 0)
    sizes[axis] = groups
    parts = ([each * count + part if n == axis else each for n, each in enumerate(dims(rank))] for part in range(count))
    maps = [AffineMap.of(rank, each) for each in (*parts, dims(rank))]

    def join(*elements: Value) -> Value:
        fields = (b(type(extension), each, type=i32) & (1 << bits) - 1 for each in elements[:count])
        return reduce(or_, (b(arith.ShLI, each, n * bits) for n, each in enumerate(fields)))

    return linalg.generic(b, [value] * count, [tensor.empty(b, sizes, i32)], maps, ["parallel"] * rank, join).result


def _regroup(b: Builder, op: linalg.Structured, extensions: list[Op], loop: int, quad_lanes: int) -> None:
    kinds = [(type(each), each.operand_types[0]) for each in extensions]
    count = 4 if quad_lanes and {*kinds} == {(arith.ExtUI, i8), (arith.ExtSI, i8)} else 2

    def body(x: Value, y: Value, total: Value) -> Value:
        if count == 2:
            return total + b(krnl.DotPairs, x, y)
        return b(krnl.DotQuads, total, *((x, y) if kinds[0][0] is arith.ExtUI else (y, x)), lanes=quad_lanes)

    operands = zip(op.inputs, op.loop_sources()[loop], extensions, strict=True)
    inputs = [_grouped(b, value, axis, extension, count) for value, (_, axis), extension in operands]
    op.replace(linalg.generic(b, inputs, op.outputs, op.indexing_maps, op.iterator_types, body))


def linalg_pair_products(root: Op, *, quad_lanes: int = 0) -> None:
    """Multiply 8-bit and 16-bit factors a pair at a time. With `quad_lanes`, unsigned by signed bytes go in fours."""
    b = Builder(root)
    for op in filter(can_reorder, root.walk(linalg.Structured)):
        if (extensions := _extensions(op)) and (loop := _paired_loop(op)) is not None:
            b.before(op)
            _regroup(b, op, extensions, loop, quad_lanes)
