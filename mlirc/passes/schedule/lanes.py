"""A scalar op, done for several iterations at once.

A value over the lanes is a scalar if it is the same in all, a `Ramp` if it grows evenly, and otherwise a vector.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from mlirc.dialects import arith, builtin, cf, memref, vector
from mlirc.dialects.arith.operators import Index, as_value, known
from mlirc.ir import Builder, Op, Type, Value
from mlirc.ir.elements import DenseAttr
from mlirc.ir.traits import ELEMENTWISE, MAY_TRAP
from mlirc.ir.types import FloatType, IndexType, IntegerType, VectorType, byte_size, i1, i32, index

WIDEST_SHUFFLED_STRIDE = 4  # up to this, loading the gaps too is faster than a gather


class Ramp(NamedTuple):
    start: Index
    stride: Index
    shift: int = 0
    """Is added last, so that the vectors of a row share one address and differ by a displacement."""

    def at(self, lane: int) -> Index:
        return (self.start + self.stride * lane if lane else self.start) + self.shift


Lanes = Value | Ramp


def is_scalar(type: Type) -> bool:
    return isinstance(type, IntegerType | IndexType | FloatType)


def fills_its_bytes(type: Type) -> bool:
    """Whether a vector of `type` lies in memory as an array of it does."""
    return is_scalar(type) and type.width == 8 * byte_size(type)


def can_load_lanes(type: Type) -> bool:
    """From a memref of that type. A vector of i1 is stored a byte a lane."""
    return getattr(type, "strided", None) is not None and (type.element is i1 or fills_its_bytes(type.element))


def can_widen(op: Op) -> bool:
    if isinstance(op, memref.Load | memref.Store):
        return can_load_lanes(op.memref.type)
    if isinstance(op, cf.Assert | memref.Prefetch):
        return True
    types = op.operand_types + op.result_types
    return (op.has_trait(ELEMENTWISE) or _changes_signedness(op)) and all(map(is_scalar, types))


def _changes_signedness(op: Op) -> bool:
    types = op.operand_types + op.result_types
    are_integers = len(types) == 2 and all(isinstance(each, IntegerType) for each in types)
    return isinstance(op, builtin.UnrealizedConversionCast) and are_integers and types[0].width == types[1].width


def _ramp(value: Lanes) -> Ramp | None:
    if isinstance(value, Ramp):
        return value
    return Ramp(value, 0) if value.type is index else None


class Widener:
    """Builds for `lanes` iterations, of which the first `active` exist."""

    def __init__(self, b: Builder, lanes: int, active: Index) -> None:
        self.b = b
        self.lanes = lanes
        self.active = known(active)
        self.is_full = isinstance(self.active, int) and self.active >= lanes
        self._mask: Value | None = None

    def type(self, element: Type) -> VectorType:
        return VectorType((self.lanes,), element)

    def _mask_of(self, lanes: int, active: Index) -> Value:
        type = VectorType((lanes,), i1)
        if isinstance(active, int):
            return self.b.constant(DenseAttr.of(type, [lane < active for lane in range(lanes)]), type)
        return self.b(vector.CreateMask, [active], type=type)

    @property
    def mask(self) -> Value:
        self._mask = self._mask or self._mask_of(self.lanes, self.active)
        return self._mask

    def vector(self, value: Lanes) -> Value:
        if isinstance(value, Ramp):
            steps = self.b.constant(DenseAttr.of(self.type(index), range(self.lanes)), self.type(index))
            start, stride = (self.vector(as_value(self.b, each)) for each in (value.at(0), value.stride))
            return start + steps * stride
        if isinstance(value.type, VectorType):
            return value
        if value.constant is not None and value.constant.number is not None:
            bits = value.constant.params[0]
            return self.b.constant(DenseAttr.of_bits(self.type(value.type), [bits]), self.type(value.type))
        return self.b(vector.Broadcast, value, type=self.type(value.type))

    def where_active(self, value: Value, otherwise: Value) -> Value:
        return value if self.is_full else self.b(arith.Select, self.mask, value, otherwise)

    def widen(self, op: Op, operands: Sequence[Lanes]) -> Sequence[Lanes]:
        if isinstance(op, memref.Load):
            return [self.load(operands[0], operands[1:])]  # type: ignore[arg-type]
        if isinstance(op, memref.Store):
            self.store(operands[0], operands[1], operands[2:])  # type: ignore[arg-type]
            return []
        if isinstance(op, memref.Prefetch):  # for the first lane
            firsts = [as_value(self.b, ramp.at(0) if ramp else 0) for ramp in map(_ramp, operands[1:])]
            self.b.op(memref.Prefetch, operands[0], firsts, attributes=op.attributes)
            return []
        if isinstance(op, cf.Assert):
            holds = self.where_active(self.vector(operands[0]), self.b.constant(1, self.type(i1)))
            self.b.clone(op, {op.operands[0]: self.b(vector.Reduction, holds, kind="and")})
            return []
        if ramp := self._as_ramp(op, operands):
            return [ramp]
        vectors = list(map(self.vector, operands))
        if op.has_trait(MAY_TRAP):  # the lanes that do not exist must not divide by zero
            vectors[-1] = self.where_active(vectors[-1], self.b.constant(1, vectors[-1].type))
        wide = self.b.clone(op, dict(zip(op.operands, vectors, strict=True)))
        for result in wide.results:
            result.type = self.type(result.type)
        return wide.results

    def _as_ramp(self, op: Op, operands: Sequence[Lanes]) -> Ramp | None:
        if not isinstance(op, arith.AddI | arith.SubI | arith.MulI):
            return None
        left, right = map(_ramp, operands)
        if not (left and right):
            return None
        if isinstance(op, arith.AddI):
            return Ramp(left.start + right.start, left.stride + right.stride, left.shift + right.shift)
        if isinstance(op, arith.SubI):
            return Ramp(left.start - right.start, left.stride - right.stride, left.shift - right.shift)
        ramp, factor = (left, right) if right.stride == 0 else (right, left)
        return Ramp(ramp.at(0) * factor.at(0), ramp.stride * known(factor.at(0))) if factor.stride == 0 else None

    def _address(self, base: Value, indices: Sequence[Lanes]) -> tuple[list[Value], Any]:
        """The indices of one element, and from it each lane's offset: a stride, or a vector."""
        strides = list(base.type.strided.strides)
        ramps = list(map(_ramp, indices))
        if any(stride is None and (not ramp or ramp.stride != 0) for stride, ramp in zip(strides, ramps, strict=True)):
            strides = self.b.op(memref.ExtractStridedMetadata, base).strides  # type: ignore[assignment]
        moving = [(ramp, stride) for ramp, stride in zip(ramps, strides, strict=True) if ramp and ramp.stride != 0]
        offsets = known(sum(known(ramp.stride) * stride for ramp, stride in moving))
        for position, ramp, stride in zip(indices, ramps, strides, strict=True):
            if ramp is None:
                offsets = self._offsets(offsets, index) + self.vector(position) * self.vector(as_value(self.b, stride))
        return [as_value(self.b, ramp.at(0) if ramp else 0) for ramp in ramps], offsets

    def _offsets(self, offsets: Any, narrowest: Type = i32) -> Value:
        if isinstance(offsets, int):
            type = self.type(narrowest if abs(offsets) * self.lanes < 1 << 31 else index)
            return self.b.constant(DenseAttr.of(type, [lane * offsets for lane in range(self.lanes)]), type)
        return self.vector(Ramp(0, offsets)) if offsets.type is index else offsets

    def _zeros(self, type: VectorType) -> Value:
        if not getattr(type.element, "signedness", None):
            return self.b.constant(0, type)
        signless = self.b.constant(0, type.replace(element=IntegerType(type.element.width)))
        return self.b(builtin.UnrealizedConversionCast, [signless], type=type)

    def load(self, base: Value, indices: Sequence[Lanes]) -> Value:
        b, type = self.b, self.type(base.type.element)
        first, stride = self._address(base, indices)
        if not (isinstance(stride, int) and 0 < stride <= WIDEST_SHUFFLED_STRIDE and has_unit_rows(base)):
            return b(vector.Gather, base, first, self._offsets(stride), self.mask, self._zeros(type), type=type)
        if stride == 1 and self.is_full:
            return b(vector.Load, base, first, type=type)
        wide = VectorType((self.lanes * stride,), type.element)
        reach = ((self.lanes if self.is_full else self.active) - 1) * stride + 1
        mask = self.mask if stride == 1 else self._mask_of(wide.size, reach)
        loaded = b(vector.MaskedLoad, base, first, mask, self._zeros(wide), type=wide)
        return loaded if stride == 1 else b(vector.Shuffle, loaded, loaded, mask=range(0, wide.size, stride), type=type)

    def store(self, value: Lanes, base: Value, indices: Sequence[Lanes]) -> None:
        first, stride = self._address(base, indices)
        if stride != 1 or not has_unit_rows(base):
            self.b.op(vector.Scatter, base, first, self._offsets(stride), self.mask, self.vector(value))
        elif self.is_full:
            self.b.op(vector.Store, self.vector(value), base, first)
        else:
            self.b.op(vector.MaskedStore, base, first, self.mask, self.vector(value))


def has_unit_rows(base: Value) -> bool:
    return base.type.strided.strides[-1:] == (1,)
