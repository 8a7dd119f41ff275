"""A product of complex tensors as four products of real ones, which can be tiled and vectorised."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from math import prod

from mlirc.dialects import complex, linalg, scf, tensor
from mlirc.dialects.arith.operators import all_of, compare, known
from mlirc.ir import Builder, Op, Type, Value
from mlirc.passes.tensor.orders import is_dense

LEAST_USES = 6  # of each element, to pay for the passes that split and join the parts


def _is_complex_product(op: linalg.Structured) -> bool:
    return (
        all(map(is_dense, op.operands))
        and "reduction" in op.iterator_types
        and op.sums_products(complex.Mul, complex.Add)
    )


def _mapped(b: Builder, inputs: Sequence[Value], element: Type, body: Callable[..., Value]) -> Value:
    return linalg.elementwise(b, inputs, tensor.empty_like(b, inputs[0], element), body).result


def _in_parts(b: Builder, op: linalg.Structured) -> list[Value]:
    element = op.outputs[0].type.element

    def parts(value: Value) -> list[Value]:
        return [_mapped(b, [value], element.part, partial(b, cls)) for cls in (complex.Re, complex.Im)]

    def add_product(left: Value, right: Value, total: Value) -> Value:
        maps, kinds = op.indexing_maps, op.iterator_types
        return linalg.generic(b, [left, right], [total], maps, kinds, lambda x, y, old: old + x * y).result

    (a, ai), (c, ci), (re, im) = map(parts, op.operands)
    negated = _mapped(b, op.inputs[:1], element.part, lambda z: -b(complex.Im, z))
    re, im = add_product(negated, ci, add_product(a, c, re)), add_product(ai, c, add_product(a, ci, im))
    return [_mapped(b, [re, im], element, partial(b, complex.Create))]


def _split(b: Builder, op: linalg.Structured) -> None:
    ranges = list(map(known, op.loop_ranges(b)))
    walked = [{loop for each in map.results for loop in each.dims()} for map in op.indexing_maps]
    uses = [prod(size for loop, size in enumerate(ranges) if loop not in loops) for loops in walked]
    if (pays := all_of(*(compare(each, ">=", LEAST_USES) for each in uses))) is not False:
        op.replace(scf.choose(b, pays, lambda: _in_parts(b, op), lambda: b.clone(op).results))


def linalg_split_complex_products(root: Op) -> None:
    """Compute a product of complex tensors from their real and imaginary parts, where its sizes make that faster."""
    b = Builder(root)
    for op in filter(_is_complex_product, root.walk(linalg.Structured)):
        with b.before(op):
            _split(b, op)
