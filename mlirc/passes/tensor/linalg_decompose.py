"""The linalg ops that are not structured, in terms of those that are."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from mlirc.dialects import arith, linalg, memref, scf, tensor, views
from mlirc.dialects.arith.operators import all_of, as_value, compare, quotient, remainder
from mlirc.dialects.linalg import scalars
from mlirc.ir import Builder, Op, Value
from mlirc.ir.affine import AffineMap, dims
from mlirc.ir.elements import DenseAttr
from mlirc.ir.types import FloatType, TensorType
from mlirc.passes.tensor.linalg_checks import check_structured
from mlirc.passes.tensor.toom_cook import Matrix, transforms
from mlirc.rewrite import Lowering

_decompositions = Lowering()


def _compute(b: Builder, rank: int, accesses: Sequence[tuple[Value, Sequence[Any]]], body: Callable[..., Any]) -> Op:
    """A generic op of `rank` loops over operands with their subscripts. The last is the output."""
    *inputs, output = (value for value, _ in accesses)
    maps = [AffineMap.of(rank, subscripts) for _, subscripts in accesses]
    kept = {loop for subscript in maps[-1].results for loop in subscript.dims()}
    iterators = [linalg.PARALLEL if loop in kept else linalg.REDUCTION for loop in range(rank)]
    return linalg.generic(b, inputs, [output], maps, iterators, body)


def _require_floats(op: Op) -> FloatType:
    element = op.input.type.element
    if not isinstance(element, FloatType):
        raise NotImplementedError(f"it needs floating-point elements, not '{element}'")
    return element


@_decompositions(linalg.Softmax)
def _softmax(op: linalg.Softmax, b: Builder) -> Any:
    element, every = _require_floats(op), dims(op.input.type.rank)
    row, sizes = views.without(every, [op.dimension]), views.without(views.sizes(b, op.input), [op.dimension])

    def step(body: Callable[..., Value], *accesses: tuple[Value, Sequence[Any]]) -> Value:
        return (*_compute(b, len(every), accesses, body).results, accesses[-1][0])[0]

    def for_each_row(start: float) -> Value:
        return linalg.fill(b, start, (tensor.empty if op.results else memref.alloc)(b, sizes, element))

    peak = step(lambda x, most: b(arith.MaxNumF, x, most), (op.input, every), (for_each_row(-math.inf), row))
    powers = step(
        lambda x, most, _: scalars.apply(b, "exp", x - most), (op.input, every), (peak, row), (op.output, every)
    )
    total = step(lambda power, partial: power + partial, (powers, every), (for_each_row(0.0), row))
    result = step(lambda whole, power: power / whole, (total, row), (powers, every))
    if op.results:
        return result
    b.op(memref.Dealloc, peak)
    b.op(memref.Dealloc, total)
    return None


def _rearrange(op: linalg.Relayout, b: Builder, subscripts: Callable[[Sequence[Any]], list[Any]], padding: Any) -> Op:
    """Fill the destination from the source, at `subscripts` of each position. `padding` is for those beyond it."""
    rank = op.dest.type.rank
    loops = dims(rank)
    if padding is None and all(isinstance(tile, int) for tile in op.tile_sizes.values()):
        return _compute(b, rank, [(op.source, subscripts(loops)), (op.dest, loops)], lambda element, _: element)
    limits = {} if padding is None else {axis: views.dim(b, op.source, axis) for axis in op.inner_dims_pos}

    def gather(_: Value) -> Sequence[Value]:
        place = [as_value(b, each) for each in subscripts([b(linalg.Index, dim=loop) for loop in range(rank)])]
        inside = all_of(*(compare(place[axis], "<", limit) for axis, limit in limits.items()))
        return scf.choose(b, inside, lambda: [b(tensor.Extract, op.source, place)], lambda: [padding])

    return _compute(b, rank, [(op.dest, loops)], gather)


@_decompositions(linalg.Pack)
def _pack(op: linalg.Pack, b: Builder) -> Op:
    tiles, shape = op.tile_sizes, op.source.type.shape

    def subscripts(position: Sequence[Any]) -> list[Any]:
        place = dict(zip(op.outer_order, position, strict=False))
        for (axis, tile), inner in zip(tiles.items(), position[len(shape) :], strict=True):
            place[axis] = place[axis] * tile + inner
        return [place[axis] for axis in range(len(shape))]

    is_exact = all(shape[axis] and isinstance(tile, int) and shape[axis] % tile == 0 for axis, tile in tiles.items())
    return _rearrange(op, b, subscripts, None if is_exact else op.padding_value)


@_decompositions(linalg.UnPack)
def _unpack(op: linalg.UnPack, b: Builder) -> Op:
    tiles = op.tile_sizes

    def subscripts(position: Sequence[Any]) -> list[Any]:
        outer = [quotient(position[axis], tiles.get(axis, 1)) for axis in op.outer_order]
        return outer + [remainder(position[axis], tile) for axis, tile in tiles.items()]

    return _rearrange(op, b, subscripts, None)


def _winograd_matrix(op: linalg.Winograd) -> Matrix:
    matrices = transforms(*op.m_r_tile[:2])
    if isinstance(op, linalg.WinogradFilterTransform):
        return matrices.filter
    return matrices.input if isinstance(op, linalg.WinogradInputTransform) else matrices.output


@_decompositions(linalg.Winograd)
def _winograd(op: linalg.Winograd, b: Builder) -> Op:
    """Each tile X becomes M X M^T. Only the last step adds to what its output holds."""
    element, is_last = _require_floats(op), isinstance(op, linalg.WinogradOutputTransform)
    window = (op.input if is_last else op.output).type.shape[:2]
    matrices = [[[1.0]] if size == 1 else _winograd_matrix(op) for size in window]
    left, right = (
        b(
            arith.Constant,
            value=DenseAttr.of(TensorType((len(m), len(m[0])), element), [float(x) for r in m for x in r]),
        )
        for m in matrices
    )
    down, across = (1 if size == 1 else op.m_r_tile[0] for size in window)
    rank = 6 if isinstance(op, linalg.WinogradFilterTransform) else 8
    i, j, k, m, batch, channel, y, x = dims(8)
    read: Sequence[Any]
    written: Sequence[Any]
    if rank == 6:
        read, written = (batch, k, m, channel), (i, j, channel, batch)
    elif is_last:
        read, written = (k, m, y, x, batch, channel), (batch, y * down + i, x * across + j, channel)
    else:
        read, written = (batch, y * down + k, x * across + m, channel), (i, j, y, x, batch, channel)
    output = op.output if is_last else linalg.fill(b, 0.0, op.output)
    accesses = [(left, (i, k)), (op.input, read), (right, (j, m)), (output, written)]
    product: Any = _compute(b, rank, accesses, lambda first, middle, last, total: total + first * middle * last)
    with b.before(product):
        return check_structured(product, b, op.name)


def linalg_decompose(root: Op) -> None:
    """Rewrite softmax, pack, unpack and the Winograd transforms as linalg.generic."""
    _decompositions.apply(root)
