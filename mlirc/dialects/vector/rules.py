"""Canonical forms of vector ops."""

from __future__ import annotations

from typing import Any

from mlirc.dialects import vector
from mlirc.dialects.arith.operators import known, row_major
from mlirc.dialects.vector import BitCast, Broadcast, Extract, FromElements, Insert, ShapeCast, Transpose
from mlirc.dialects.vector.common import dims_of
from mlirc.dialects.vector.lanes import regular_extract
from mlirc.dialects.vector.memory import has_unit_stride
from mlirc.ir import Builder, Op, Value
from mlirc.ir.attributes import FloatAttr, IntegerAttr
from mlirc.ir.elements import DenseAttr
from mlirc.ir.types import VectorType, byte_size
from mlirc.rewrite import ConstantVariable, Rules, Variable

x, c = Variable("x"), ConstantVariable("c")

# A rule whose replacement has another type than the root does not apply.
canonical = Rules(
    *[cast(x) >> x for cast in (BitCast, Broadcast, ShapeCast)],
    *[cast(cast(x)) >> cast(x) for cast in (BitCast, Broadcast, ShapeCast)],
    vector.ExtractStridedSlice(x) >> x,
)


def _constant(b: Builder, type: Any, data: bytes) -> Value:
    dense = DenseAttr(type if isinstance(type, VectorType) else VectorType((), type), data)
    return b.constant(dense if dense.type is type else dense.splat, type)  # type: ignore[arg-type]


@canonical.on(Broadcast(c), ShapeCast(c), Transpose(c), vector.ExtractStridedSlice(c))
def rearranged_constant(op: Op, b: Builder) -> Value | None:
    constant, type = op.operands[0].constant, op.result.type
    if isinstance(constant, IntegerAttr | FloatAttr):
        return b.constant(DenseAttr.of_bits(type, constant.params[:1]), type)
    if isinstance(constant, DenseAttr) and (constant.is_splat or isinstance(op, ShapeCast)):
        return _constant(b, type, constant.data)
    return None


@canonical.on(ShapeCast(Broadcast(x)), Transpose(Broadcast(x)), vector.ExtractStridedSlice(Broadcast(x)))
def rearranged_splat(op: Op, b: Builder) -> Value | None:
    scalar = op.operands[0].op.source
    return None if isinstance(scalar.type, VectorType) else b(Broadcast, scalar, type=op.result.type)


@canonical.on(Transpose)
def transpose(op: Transpose, b: Builder) -> Value | None:
    order, inner = op.permutation, op.vector.op
    if order == tuple(sorted(order)):
        return op.vector
    if isinstance(inner, Transpose):
        return b(Transpose, inner.vector, permutation=[inner.permutation[axis] for axis in order])
    return None


@canonical.on(vector.Shuffle)
def identity_shuffle(op: vector.Shuffle, b: Builder) -> Value | None:
    for source, start in ((op.v1, 0), (op.v2, sum(op.v1.type.shape[:1]))):
        if source.type is op.vector.type and op.mask == tuple(range(start, start + len(op.mask))):
            return source
    return None


canonical.on(Extract)(regular_extract)


@canonical.on(Extract, Insert)
def static_position(op: Extract | Insert, b: Builder) -> Any:
    whole, position = op.whole, list(map(known, op.position))
    if not position and op.operands[0].type is op.result.type:
        return op.operands[0]
    if sum(isinstance(each, Value) for each in position) == len(op.dynamic_position):
        return None
    if not all(isinstance(n, Value) or 0 <= n < size for n, size in zip(position, whole.type.shape, strict=False)):
        return None
    if isinstance(op, Extract):
        return vector.extract(b, whole, position)
    return vector.insert(b, op.value_to_store, whole, position)


def _is_exact(op: Op) -> bool:
    return not op.dynamic_position and vector.POISON not in op.static_position


def _row_major_index(op: Extract) -> int:
    """Of the part that is extracted, among its like."""
    return int(row_major(op.static_position, op.source.type.shape[: len(op.static_position)]))


@canonical.on(Extract)
def extract(op: Extract, b: Builder) -> Any:
    source, type, position = op.source, op.result.type, op.static_position
    maker, constant = source.op, source.constant
    if isinstance(maker, Broadcast) and not isinstance(maker.source.type, VectorType):
        return maker.source if maker.source.type is type else b(Broadcast, maker.source, type=type)
    if isinstance(constant, DenseAttr) and constant.is_splat:
        return _constant(b, type, constant.data)
    if not _is_exact(op):
        return None
    if isinstance(constant, DenseAttr):
        size = byte_size(source.type.element) * getattr(type, "size", 1)
        start = _row_major_index(op) * size
        return _constant(b, type, constant.data[start : start + size])
    if isinstance(maker, FromElements) and not isinstance(type, VectorType):
        return maker.elements[_row_major_index(op)]
    if isinstance(maker, Extract) and _is_exact(maker):
        return vector.extract(b, maker.source, maker.static_position + position)
    if isinstance(maker, Insert) and _is_exact(maker) and position[: len(maker.position)] == maker.static_position:
        stored = maker.value_to_store
        return stored if stored.type is type else vector.extract(b, stored, position[len(maker.position) :])
    return None


@canonical.on(FromElements)
def splat_of_elements(op: FromElements, b: Builder) -> Value | None:
    return b(Broadcast, op.elements[0], type=op.dest.type) if len(set(op.elements)) == 1 else None


@canonical.on(vector.ToElements)
def elements_again(op: vector.ToElements, b: Builder) -> Any:
    return op.source.op.elements if isinstance(op.source.op, FromElements) else None


@canonical.on(vector.CreateMask)
def constant_mask(op: vector.CreateMask, b: Builder) -> Value | None:
    type, bounds = op.result.type, list(map(known, op.operands))
    if any(isinstance(bound, int) and bound <= 0 for bound in bounds):
        bounds = [0] * len(bounds)
    elif type.scalable or any(isinstance(bound, Value) for bound in bounds):
        return None
    return b(vector.ConstantMask, mask_dim_sizes=list(map(min, bounds, type.shape or (1,))), type=type)


def _uniform(mask: Value) -> bool | None:
    """What all lanes of a mask are known to be."""
    if isinstance(mask.op, vector.ConstantMask):
        bounds = mask.op.mask_dim_sizes
        return True if bounds == mask.type.shape else None if any(bounds) else False
    number = mask.constant and mask.constant.number
    return None if number is None else bool(number)


@canonical.on(
    vector.MaskedLoad, vector.MaskedStore, vector.ExpandLoad, vector.CompressStore, vector.Gather, vector.Scatter
)
def uniformly_masked_access(op: Op, b: Builder) -> Any:
    active, value, base = _uniform(op.mask), op.operands[-1], op.base
    if active is False:
        return [base if isinstance(op, vector.Scatter) else value][: len(op.results)]
    if not active or isinstance(op, vector.Gather | vector.Scatter):
        return None
    if not (value.type.rank == 1 <= base.type.rank and has_unit_stride(base.type)):
        return None
    if op.results:
        return b(vector.Load, base, op.indices, alignment=op.alignment, type=value.type)
    return b.op(vector.Store, value, base, op.indices, alignment=op.alignment)


@canonical.on(vector.Mask)
def needless_mask(op: vector.Mask, b: Builder) -> Any:
    masked = op.masked
    if masked is None:
        return None if op.passthru else op.mask_region.entry.terminator.operands
    return b.clone(masked) if _uniform(op.mask) else None


@canonical.on(vector.TransferRead, vector.TransferWrite)
def known_bounds(op: vector.TransferRead | vector.TransferWrite, b: Builder) -> bool | None:
    def fits(axis: int, lanes: int, is_scalable: bool) -> bool:
        start, size = known(op.indices[axis]), op.base.type.shape[axis]
        return not is_scalable and isinstance(start, int) and size is not None and start + lanes <= size

    triples = zip(op.in_bounds, op.permutation_map.results, dims_of(op.vector_type), strict=False)
    in_bounds = tuple(stated or (each.kind == "dim" and fits(each.left, *dim)) for stated, each, dim in triples)
    if in_bounds == op.in_bounds:
        return None
    op.in_bounds = in_bounds
    return True


@canonical.on(vector.TransferRead)
def read_of_write(op: vector.TransferRead, b: Builder) -> Value | None:
    write = op.base.op
    if not isinstance(write, vector.TransferWrite) or isinstance(op.parent, vector.Mask):
        return None
    if any(each.mask or not all(each.in_bounds) for each in (op, write)):
        return None
    is_same = all(getattr(op, name) == getattr(write, name) for name in ("indices", "permutation_map", "vector_type"))
    return write.value_to_store if is_same else None
