"""Accesses of any shape become accesses of rows. Bounds become masks, so none needs a branch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mlirc.dialects import memref, vector, views
from mlirc.dialects.arith.operators import Index, all_of, compare, known, select
from mlirc.dialects.vector.common import dims_of, vector_of
from mlirc.ir import Builder, Op, Value
from mlirc.ir.types import VectorType, i1, index, with_element
from mlirc.passes.loops.vector_to_scf.lanes import lanes_below
from mlirc.passes.loops.vector_to_scf.rows import (
    Position,
    Rows,
    assemble,
    blank,
    reshape,
    row_positions,
    row_type,
    spread,
)
from mlirc.rewrite import Lowering

lowering = Lowering()


def _is_single(row: VectorType) -> bool:
    return row.size == 1 and not row.scalable


def _static_stride(base: Value, axis: int) -> int | None:
    if base.type.strided is None:
        raise NotImplementedError(f"the layout of '{base.type}' is not strided")
    stride: int | None = base.type.strided.strides[axis]
    return stride


def _is_contiguous(base: Value, axis: int, row: VectorType) -> bool:
    return _is_single(row) or axis < 0 or (axis == base.type.rank - 1 and _static_stride(base, axis) == 1)


class Window:
    """The elements of `base` from `start` on, as a vector whose dimensions run along `axes`.

    Lanes are left out where `mask` is off, and where they pass the end of one of the `checked` axes.
    """

    def __init__(
        self,
        b: Builder,
        base: Value,
        start: Sequence[Value],
        axes: Sequence[int],
        type: VectorType,
        mask: Value | None,
        checked: Sequence[int] = (),
    ) -> None:
        self.b, self.base, self.start, self.axes, self.type = b, base, start, axes, type
        self.row = row_type(type)
        self.masks = None if mask is None else Rows(b, mask)
        self.room = {axis: known(views.dim(b, base, axis) - known(start[axis])) for axis in checked}
        self.lane_axis = axes[-1] if axes else -1
        self.mask_type = with_element(self.row, i1)
        lanes = self.room.pop(self.lane_axis, None)
        is_whole = lanes is None or (not self.row.scalable and compare(lanes, ">=", self.row.size) is True)
        self.lanes_inside = None if is_whole else lanes_below(b, self.mask_type, lanes)
        self.offsets = None if _is_contiguous(base, self.lane_axis, self.row) else self._lane_offsets()

    def _lane_offsets(self) -> Value:
        b, type = self.b, with_element(self.row, index)
        stride: Any = _static_stride(self.base, self.lane_axis)
        if stride is None:
            stride = b.op(memref.ExtractStridedMetadata, self.base).strides[self.lane_axis]
            stride = b(vector.Broadcast, stride, type=type)
        return b(vector.Step, type=type) * stride

    def _indices(self, outer: Position) -> list[Value]:
        steps = dict(zip(self.axes, outer, strict=False))
        return [start + steps.get(axis, 0) for axis, start in enumerate(self.start)]

    def _mask(self, outer: Position) -> Value | None:
        """None where all lanes are active and adjacent."""
        b, pairs = self.b, zip(self.axes, outer, strict=False)
        mask = self.lanes_inside
        if self.masks is not None:
            mask = self.masks[outer] & mask if mask else self.masks[outer]
        inside = all_of(*(compare(n, "<", self.room[axis]) for axis, n in pairs if axis in self.room))
        if inside is not True:
            mask = select(inside, mask or b.constant(1, self.mask_type), b.constant(0, self.mask_type))
        return mask or (self.offsets and b.constant(1, self.mask_type))

    def read(self, fill: Value | None) -> Value:
        """`fill` is a scalar or a whole vector."""
        b, base = self.b, self.base
        fills = spread(b, fill or blank(b, self.row.element), range(self.type.rank), self.type)

        def row_at(outer: Position) -> Value:
            indices, mask = self._indices(outer), self._mask(outer)
            if self.offsets:
                return b(vector.Gather, base, indices, self.offsets, mask, fills(outer))
            if mask:
                return b(vector.MaskedLoad, base, indices, mask, fills(outer))
            if _is_single(self.row):
                return b(vector.Broadcast, b(memref.Load, base, indices), type=self.row)
            return b(vector.Load, base, indices, type=self.row)

        return assemble(b, self.type, row_at)

    def write(self, value: Value) -> None:
        b, base, rows = self.b, self.base, Rows(self.b, value)
        for outer in row_positions(self.type):
            indices, mask = self._indices(outer), self._mask(outer)
            if self.offsets:
                b.op(vector.Scatter, base, indices, self.offsets, mask, rows[outer])
            elif mask:
                b.op(vector.MaskedStore, base, indices, mask, rows[outer])
            elif _is_single(self.row):
                b.op(memref.Store, vector.extract(b, rows[outer], [0]), base, indices)
            else:
                b.op(vector.Store, rows[outer], base, indices)


def _trailing_window(op: Op, b: Builder, type: VectorType, mask: Value | None) -> Window | None:
    """None for an access that is a row already."""
    base, rank = op.base, op.base.type.rank
    if type.rank == 1 and _is_contiguous(base, rank - 1, type):
        return None
    if rank < type.rank:
        raise NotImplementedError("the memref has fewer dimensions than the vector")
    return Window(b, base, op.indices, range(rank - type.rank, rank), type, mask)


@lowering(vector.Load, vector.MaskedLoad)
def load(op: vector.Load | vector.MaskedLoad, b: Builder) -> Any:
    if op.base.type.element is op.result.type:
        return b(memref.Load, op.base, op.indices)
    window = _trailing_window(op, b, op.result.type, getattr(op, "mask", None))
    return window.read(getattr(op, "pass_thru", None)) if window else NotImplemented


@lowering(vector.Store, vector.MaskedStore)
def store(op: vector.Store | vector.MaskedStore, b: Builder) -> Any:
    value = op.value_to_store
    if op.base.type.element is value.type:
        return b.op(memref.Store, value, op.base, op.indices)
    window = _trailing_window(op, b, value.type, getattr(op, "mask", None))
    return window.write(value) if window else NotImplemented


def _both(first: Value | None, second: Value | None) -> Value | None:
    return first & second if first and second else first or second


def _is_row_transfer(op: Op) -> bool:
    return bool(op.base.type.is_memory and not isinstance(op.base.type.element, VectorType))


def _transfer_window(op: Op, b: Builder, mask: Value | None) -> tuple[Window, list[int]]:
    """The window, in the memref's order of dimensions, and which dimension of the op's vector each of its is."""
    type = op.vector_type
    if type.element is not op.base.type.element:
        raise NotImplementedError("the memref and the vector have different element types")
    moving = sorted((each.left, n) for n, each in enumerate(op.permutation_map.results) if each.kind == "dim")
    axes, order = [axis for axis, _ in moving], [n for _, n in moving]
    plain = vector_of([dims_of(type)[n] for n in order], type.element)
    checked = [axis for axis, n in moving if not op.in_bounds[n]]
    return Window(b, op.base, op.indices, axes, plain, _both(op.mask, mask), checked), order


@lowering(vector.TransferRead)
def transfer_read(op: vector.TransferRead, b: Builder, mask: Value | None = None) -> Any:
    if not _is_row_transfer(op):
        return NotImplemented
    window, order = _transfer_window(op, b, mask)
    plain, type = window.read(op.padding), op.vector.type
    return plain if order == list(range(type.rank)) else assemble(b, type, spread(b, plain, order, type))


@lowering(vector.TransferWrite)
def transfer_write(op: vector.TransferWrite, b: Builder, mask: Value | None = None) -> Any:
    if not _is_row_transfer(op):
        return NotImplemented
    window, order = _transfer_window(op, b, mask)
    value = op.value_to_store
    return window.write(value if order == sorted(order) else b(vector.Transpose, value, permutation=order))


@lowering(vector.Gather)
def gather(op: vector.Gather, b: Builder, mask: Value | None = None) -> Any:
    type = op.result.type
    if not op.base.type.is_memory or (type.rank == 1 and not mask):
        return NotImplemented
    rows = [Rows(b, each) for each in (op.indices, op.mask & mask if mask else op.mask, op.pass_thru)]

    def row_at(outer: Position) -> Value:
        return b(vector.Gather, op.base, op.offsets, *(each[outer] for each in rows), alignment=op.alignment)

    return assemble(b, type, row_at)


@lowering(vector.Scatter)
def scatter(op: vector.Scatter, b: Builder) -> Any:
    type = op.value_to_store.type
    if not op.base.type.is_memory or type.rank == 1:
        return NotImplemented
    rows = [Rows(b, each) for each in (op.indices, op.mask, op.value_to_store)]
    for outer in row_positions(type):
        b.op(vector.Scatter, op.base, op.offsets, *(each[outer] for each in rows), alignment=op.alignment)
    return None


@lowering(vector.ExpandLoad, vector.CompressStore)
def flatten_packed_access(op: vector.ExpandLoad | vector.CompressStore, b: Builder) -> Any:
    value = op.operands[-1]
    if not _is_contiguous(op.base, op.base.type.rank - 1, value.type):
        raise NotImplementedError("the last dimension of the memref must have unit stride")
    if value.type.rank == 1:
        return NotImplemented
    rows = [reshape(b, each, VectorType((each.type.size,), each.type.element)) for each in (op.mask, value)]
    flat = b.op(type(op), op.base, op.indices, *rows, alignment=op.alignment)
    return [reshape(b, each, value.type) for each in flat.results]


@lowering(vector.TypeCast)
def type_cast(op: vector.TypeCast, b: Builder) -> Any:
    """A vector in memory may be padded and over-aligned, so loads and stores go to the elements themselves."""
    source, type = op.memref, op.result.type.element
    if isinstance(type, VectorType) and not isinstance(source.type.element, VectorType):
        for user in op.result.users:
            if isinstance(user, memref.Load | memref.Store | vector.Load | vector.Store):
                with b.before(user):
                    indices: list[Index] = [*user.indices, *[0] * type.rank]
                    if user.results:
                        user.replace(b(vector.Load, source, indices, type=type))
                    else:
                        user.replace(b.op(vector.Store, user.operands[0], source, indices))
    return NotImplemented if op.result.is_used else None
