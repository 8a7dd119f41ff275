"""Ops on rows that touch no memory."""

from __future__ import annotations

from typing import Any

from mlirc.dialects import llvm, vector
from mlirc.ir import Builder, Type, Value
from mlirc.ir.elements import DenseAttr
from mlirc.ir.types import FloatType, VectorType, i32, i64, with_element
from mlirc.passes.to_llvm.addresses import as_i64, known
from mlirc.rewrite import Lowering

lowering = Lowering()

_MOST_LANES = (1 << 31) - 1

# For each kind: the name of the reduction, and the op or intrinsic that folds in the accumulator.
_INTEGER_REDUCTIONS = {
    "add": ("add", llvm.Add),
    "mul": ("mul", llvm.Mul),
    "and": ("and", llvm.And),
    "or": ("or", llvm.Or),
    "xor": ("xor", llvm.XOr),
    "minsi": ("smin", "smin"),
    "maxsi": ("smax", "smax"),
    "minui": ("umin", "umin"),
    "maxui": ("umax", "umax"),
}
_FLOAT_REDUCTIONS = {
    "minnumf": ("fmin", "minnum"),
    "maxnumf": ("fmax", "maxnum"),
    "minimumf": ("fminimum", "minimum"),
    "maximumf": ("fmaximum", "maximum"),
}


def _splat(b: Builder, scalar: Value, type: VectorType) -> Value:
    poison = b(llvm.Poison, type=type)
    first = b(llvm.InsertElement, poison, scalar, llvm.constant(b, 0, i32))
    return b(llvm.ShuffleVector, first, poison, mask=[0] * type.size)


def _steps(b: Builder, type: VectorType) -> Value:
    if type.scalable:
        return b(llvm.intrinsic("stepvector"), type=type)
    return llvm.constant(b, DenseAttr.of_bits(type, range(type.size)), type)


def _require_arithmetic(b: Builder, element: Type) -> None:
    if isinstance(element, FloatType) and b.converter.type(element) is not element:
        raise NotImplementedError(f"LLVM has no arithmetic on '{element}'")


@lowering(vector.Broadcast)
def broadcast(op: vector.Broadcast, b: Builder) -> Value:
    return _splat(b, b.converter.value(op.source), b.converter.type(op.vector.type))


@lowering(vector.Step)
def step(op: vector.Step, b: Builder) -> Value:
    return _steps(b, b.converter.type(op.result.type))


@lowering(vector.VectorScale)
def vscale(op: vector.VectorScale, b: Builder) -> Value:
    return b(llvm.intrinsic("vscale"), type=i64)


@lowering(vector.CreateMask)
def create_mask(op: vector.CreateMask, b: Builder) -> Value:
    """Once the count is clamped, 32-bit lanes are enough, and a row of them is as wide as one of floats."""
    lanes = with_element(b.converter.type(op.result.type), i32)
    count = b(llvm.intrinsic("smax"), b.converter.value(op.operands[0]), as_i64(b, 0))
    count = b(llvm.intrinsic("smin"), count, as_i64(b, _MOST_LANES if lanes.scalable else lanes.size))
    return b(llvm.ICmp, _splat(b, b(llvm.Trunc, count, type=i32), lanes), _steps(b, lanes), predicate="sgt")


@lowering(vector.ShapeCast)
def shape_cast(op: vector.ShapeCast, b: Builder) -> Any:
    return b.converter.value(op.source)


@lowering(vector.BitCast)
def bitcast(op: vector.BitCast, b: Builder) -> Value:
    if op.source.type.scalable != op.result.type.scalable:
        raise NotImplementedError("only one of the vectors is scalable")
    return b(llvm.Bitcast, b.converter.value(op.source), type=b.converter.type(op.result.type))


def _split_position(op: vector.Extract | vector.Insert, b: Builder) -> tuple[Any, Value | None]:
    """The position in the arrays, and the lane if the op addresses a scalar."""
    whole = op.whole.type
    outer = op.static_position[: max(whole.rank - 1, 0)]
    if len(op.static_position) < whole.rank:
        return outer, None
    return outer, as_i64(b, known(b, op.position[-1]) if whole.rank else 0)


@lowering(vector.Extract)
def extract(op: vector.Extract, b: Builder) -> Value:
    if vector.POISON in op.static_position:
        return b(llvm.Poison, type=b.converter.type(op.result.type))
    whole = b.converter.value(op.source)
    outer, lane = _split_position(op, b)
    part = b(llvm.ExtractValue, whole, position=outer) if outer else whole
    return b(llvm.ExtractElement, part, lane) if lane else part


@lowering(vector.Insert)
def insert(op: vector.Insert, b: Builder) -> Value:
    part, whole = b.converter.values([op.value_to_store, op.dest])
    if vector.POISON in op.static_position:
        return b(llvm.Poison, type=whole.type)
    outer, lane = _split_position(op, b)
    if lane:
        part = b(llvm.InsertElement, b(llvm.ExtractValue, whole, position=outer) if outer else whole, part, lane)
    return b(llvm.InsertValue, whole, part, position=outer) if outer else part


@lowering(vector.ScalableExtract)
def scalable_extract(op: vector.ScalableExtract, b: Builder) -> Value:
    type = b.converter.type(op.result.type)
    return b(llvm.intrinsic("vector.extract"), b.converter.value(op.source), pos=op.pos, type=type)


@lowering(vector.ScalableInsert)
def scalable_insert(op: vector.ScalableInsert, b: Builder) -> Value:
    return b(llvm.intrinsic("vector.insert"), *b.converter.values([op.dest, op.value_to_store]), pos=op.pos)


@lowering(vector.Interleave)
def scalable_interleave(op: vector.Interleave, b: Builder) -> Value:
    return b(llvm.intrinsic("vector.interleave2"), *b.converter.values(op.operands))


@lowering(vector.Deinterleave)
def scalable_deinterleave(op: vector.Deinterleave, b: Builder) -> list[Value]:
    type = llvm.StructType(tuple(b.converter.types(op.result_types)))
    halves = b(llvm.intrinsic("vector.deinterleave2"), b.converter.value(op.source), type=type)
    return [b(llvm.ExtractValue, halves, position=[n]) for n in range(2)]


@lowering(vector.Shuffle)
def shuffle(op: vector.Shuffle, b: Builder) -> Value:
    """LLVM shuffles rows of one length, so the shorter is padded."""
    rows = b.converter.values(op.operands)
    first, longest = rows[0].type.size, max(row.type.size for row in rows)

    def padded(row: Value) -> Value:
        count = row.type.size
        mask = [*range(count), *[vector.POISON] * (longest - count)]
        return row if count == longest else b(llvm.ShuffleVector, row, row, mask=mask)

    mask = [lane if lane < first else lane - first + longest for lane in op.mask]
    return b(llvm.ShuffleVector, *map(padded, rows), mask=mask)


@lowering(vector.FMA)
def fma(op: vector.FMA, b: Builder) -> Any:
    _require_arithmetic(b, op.result.type.element)
    operands = b.converter.values(op.operands)
    return b.converter.map_rows(lambda x, y, z, _: b(llvm.intrinsic("fmuladd"), x, y, z), operands, operands[0].type)


@lowering(vector.Reduction)
def reduction(op: vector.Reduction, b: Builder) -> Value:
    _require_arithmetic(b, op.dest.type)
    row, *acc = b.converter.values(op.operands)
    kind, element = op.kind, row.type.element
    is_float = isinstance(element, FloatType)
    flags = {"fastmath_flags": op.fastmath} if is_float else {}
    if is_float and kind in ("add", "mul"):
        # With reassoc LLVM reduces as a tree, and need not add a start of -0.0.
        start = 1.0 if kind == "mul" else -0.0 if "reassoc" in op.fastmath else 0.0
        return b(llvm.intrinsic(f"vector.reduce.f{kind}"), *acc or [llvm.constant(b, start, element)], row, **flags)
    name, combine = (_FLOAT_REDUCTIONS if is_float else _INTEGER_REDUCTIONS)[kind]
    total = b(llvm.intrinsic(f"vector.reduce.{name}"), row, **flags)
    return b(llvm.intrinsic(combine) if isinstance(combine, str) else combine, *acc, total, **flags) if acc else total
