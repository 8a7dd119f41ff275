"""Affine ops as arith, scf, memref and vector ops."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

from mlirc.dialects import affine, arith, memref, scf
from mlirc.dialects.affine.scopes import expressions_of
from mlirc.dialects.arith.combining import COMBINERS, neutral_of
from mlirc.dialects.arith.operators import Index, all_of, as_condition, as_value, compare, known, maximum, minimum
from mlirc.ir import Builder, Op, Type, Value
from mlirc.ir.affine import AffineExpr
from mlirc.ir.types import index
from mlirc.passes.loops.arith_expand import rounded_quotient
from mlirc.rewrite import Lowering

lowering = Lowering()


def _floor_remainder(b: Builder, left: Value, right: Value) -> Value:
    modulus = known(right)
    if isinstance(modulus, int) and modulus > 0 and modulus.bit_count() == 1:
        return b(arith.AndI, left, modulus - 1)
    rest = b(arith.RemSI, left, right)
    return b(arith.Select, b(arith.CmpI, rest, 0, predicate="slt"), b(arith.AddI, rest, right), rest)


def _divide(b: Builder, kind: str, left: Index, right: Index) -> Value:
    dividend, divisor = as_value(b, left), as_value(b, right)
    if kind == "mod":
        return _floor_remainder(b, dividend, divisor)
    return rounded_quotient(b, dividend, divisor, kind == "floordiv")


def expand(b: Builder, expr: AffineExpr, dimensions: int, operands: Sequence[Value]) -> Index:
    """`operands` are the dimensions, then the symbols."""
    kind, left, right = expr.params
    if right is None:
        return left if kind == "const" else operands[left if kind == "dim" else dimensions + left]
    left, right = expand(b, left, dimensions, operands), expand(b, right, dimensions, operands)
    return left + right if kind == "+" else left * right if kind == "*" else _divide(b, kind, left, right)


def _results(b: Builder, function: Any, operands: Sequence[Value]) -> list[Value]:
    return [as_value(b, expand(b, expr, function.dimensions, operands)) for expr in expressions_of(function)]


@lowering(affine.Apply, affine.Min, affine.Max)
def _function(op: Op, b: Builder) -> Any:
    return reduce(maximum if isinstance(op, affine.Max) else minimum, _results(b, op.map, op.map_operands))


@lowering(affine.LinearizeIndex)
def _linearize(op: affine.LinearizeIndex, b: Builder) -> Any:
    return op.combined(op.multi_index)


@lowering(affine.DelinearizeIndex)
def _delinearize(op: affine.DelinearizeIndex, b: Builder) -> list[Value]:
    whole, digits = op.linear_index, []
    for radix in reversed(op.radices):
        outer = _divide(b, "floordiv", whole, radix)
        digits.append(whole - outer * radix)
        whole = outer
    return [whole, *reversed(digits)]


@lowering(affine.Load)
def _load(op: affine.Load, b: Builder) -> Value:
    return b(memref.Load, op.memref, _results(b, op.map, op.indices))


@lowering(affine.Store)
def _store(op: affine.Store, b: Builder) -> None:
    b.op(memref.Store, op.value, op.memref, _results(b, op.map, op.indices), attributes=op.discardable_attributes)


@lowering(affine.Prefetch)
def _prefetch(op: affine.Prefetch, b: Builder) -> None:
    hints = {name: getattr(op, name) for name in ("is_write", "locality_hint", "is_data_cache")}
    b.op(memref.Prefetch, op.memref, _results(b, op.map, op.indices), **hints)


@lowering(affine.VectorLoad, affine.VectorStore)
def _vector_access(op: Op, b: Builder) -> Op:
    from mlirc.dialects import vector

    indices = _results(b, op.map, op.indices)
    if isinstance(op, affine.VectorLoad):
        return b.op(vector.Load, op.memref, indices, type=op.result.type)
    return b.op(vector.Store, op.value, op.memref, indices)


@lowering(affine.DmaStart, affine.DmaWait)
def _dma(op: Op, b: Builder) -> None:
    places, (count, *stride) = op.places()
    *ends, tag = ([buffer, *_results(b, map, operands)] for buffer, map, operands in places)
    if ends:
        b.op(memref.DmaStart, [*ends[0], *ends[1], count, *tag, *stride])
    else:
        b.op(memref.DmaWait, tag[0], tag[1:], count)


@lowering(affine.Yield)
def _yield(op: affine.Yield, b: Builder) -> None:
    b.op(scf.Yield, op.operands)


@lowering(affine.For)
def _for(op: affine.For, b: Builder) -> Op:
    lowers, uppers = (_results(b, *each) for each in op.applications())
    bounds = reduce(maximum, lowers), reduce(minimum, uppers), op.step
    return b.op(scf.For, *bounds, op.inits, regions=op.regions, attributes=op.discardable_attributes)


@lowering(affine.If)
def _if(op: affine.If, b: Builder) -> Op:
    if op.results and op.else_region.is_empty:
        raise NotImplementedError("it has results but no else region")
    sides = zip(_results(b, op.condition, op.operands), op.condition.constraints, strict=True)
    condition = all_of(*[compare(value, "==" if equal else ">=", 0) for value, (_, equal) in sides])
    return b.op(scf.If, as_condition(b, condition), types=op.result_types, regions=op.regions)


_REDUCTIONS = {op.info.name.removeprefix("arith."): op for op in COMBINERS}


def _reduction(kind: str, type: Type) -> tuple[type[Op], float]:
    """The op that combines two values, and the value that it leaves others unchanged with."""
    if kind not in _REDUCTIONS or getattr(type, "signedness", None):
        raise NotImplementedError(f"arith has no '{kind}' reduction of '{type}'")
    return _REDUCTIONS[kind], neutral_of(_REDUCTIONS[kind], type)


@lowering(affine.Parallel)
def _parallel(op: affine.Parallel, b: Builder) -> Op:
    lowers, uppers = (_results(b, *each) for each in op.applications())
    lower = [reduce(maximum, group) for group in op.grouped("lower", lowers)] or [0]
    upper = [reduce(minimum, group) for group in op.grouped("upper", uppers)] or [1]
    reductions = list(map(_reduction, op.reductions, op.result_types))
    inits = [b.constant(neutral, type) for (_, neutral), type in zip(reductions, op.result_types, strict=True)]
    ending = op.body.entry.terminator
    if not op.steps:
        op.body.entry.add_argument(index)
    with b.before(ending):
        regions = b.op(scf.Reduce, ending.operands, regions=[None] * len(inits)).regions
        for region, (combine, _), init in zip(regions, reductions, inits, strict=True):
            with b.at_end(block := region.add_block([init.type] * 2)):
                b.op(scf.ReduceReturn, b(combine, *block.arguments))
    ending.erase()
    return b.op(scf.Parallel, lower, upper, op.steps or [1], inits, regions=op.regions)


def lower_affine(root: Op) -> None:
    """Turn affine loops, conditions, accesses and maps into scf, memref, vector and arith ops."""
    lowering.apply(root)
