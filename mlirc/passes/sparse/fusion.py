"""Moves a sparse factor into the dense sum that it multiplies, so that only the sampled sums are computed."""

from __future__ import annotations

from typing import Any

from mlirc.dialects import bufferization, linalg, tensor
from mlirc.dialects.sparse_tensor import encoding_of
from mlirc.ir import Builder, Op, Value
from mlirc.ir.access import is_pure
from mlirc.ir.affine import AffineMap
from mlirc.passes.sparse.expression import SUMS
from mlirc.passes.sparse.flow import zero
from mlirc.passes.sparse.kernel import Statement, uniform_element

_DISTRIBUTING = ("arith.mulf", "arith.muli", "complex.mul")


def _is_simple(op: Op | None) -> bool:
    return isinstance(op, linalg.Structured) and len(op.results) == 1 and is_pure(op) and not op.walk(linalg.Index)


def _sum_from_zero(value: Value, user: Op) -> Statement | None:
    op: Any = value.op
    readers = [each for each in value.users if not isinstance(each, bufferization.DeallocTensor | tensor.Dim)]
    if not _is_simple(op) or readers != [user] or op.block is not user.block or uniform_element(op.outputs[0]) != 0:
        return None
    statement = Statement(op, len(op.inputs))
    adders = statement.expression.adders
    is_sum = statement.reduces and statement.is_projection and len(adders) == 1 and adders[0].name in SUMS
    return statement if is_sum and not statement.expression.has_semiring else None


def _fuse(b: Builder, op: linalg.Structured, number: int, summed: Statement) -> None:
    producer, body = summed.op, op.body.entry
    where, written = op.indexing_maps[number].projection, producer.indexing_maps[-1]
    loops = written.replace(results=tuple(written.results[where.index(loop)] for loop in range(len(where))))
    kept = [each for each in range(len(op.inputs)) if each != number]
    maps: list[AffineMap] = [
        *producer.indexing_maps[:-1],
        *(op.indexing_maps[each].compose(loops) for each in (*kept, -1)),
    ]

    def computed(*arguments: Value) -> Value:
        count, (adder,) = len(producer.inputs), summed.expression.adders
        mapping = dict(zip(summed.expression.block.arguments[:count], arguments, strict=False))
        for inner in summed.expression.ops[:-1]:
            b.clone(inner, mapping)
        (term,) = summed.expression.terms or []
        mapping |= {body.arguments[each]: argument for each, argument in zip(kept, arguments[count:], strict=False)}
        mapping[body.arguments[number]] = mapping.get(term, term)
        for inner in body.ops[:-1]:
            b.clone(inner, mapping)
        return b(type(adder), arguments[-1], mapping[body.terminator.operands[0]])

    old, total = op.outputs[0], op.inputs[number]
    output = tensor.empty_like(b, old)
    output = output if encoding_of(old.type) else linalg.fill(b, zero(b, old.type.element), output)
    inputs = [*producer.inputs, *(op.inputs[each] for each in kept)]
    op.replace(linalg.generic(b, inputs, [output], maps, producer.iterator_types, computed))
    producer.replace(producer.outputs if total.is_used else [None])


def fuse_sampling(b: Builder, op: linalg.Structured) -> None:
    if not (_is_simple(op) and op.indexing_maps[-1].is_permutation and not op.body.entry.arguments[-1].is_used):
        return
    product = op.body.entry.terminator.operands[0].op
    if product is None or product.name not in _DISTRIBUTING or not op.contains(product):
        return
    for factor in product.operands:
        if factor in op.body.entry.arguments and factor.has_one_use and op.indexing_maps[factor.index].is_permutation:
            summed = _sum_from_zero(op.operands[factor.index], op)
            if summed and Statement(op, len(op.inputs)).lattice.required - {factor.index}:
                with b.before(op):
                    _fuse(b, op, factor.index, summed)
                return
