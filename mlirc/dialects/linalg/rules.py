"""Canonical forms of linalg ops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mlirc.dialects import linalg, tensor, views
from mlirc.ir import Builder, Value
from mlirc.ir.types import TensorType
from mlirc.rewrite import Rules

canonical = Rules()


@canonical.on(linalg.Generic, linalg.Copy, linalg.Map, linalg.Transpose, linalg.Broadcast)
def _forward_copied_inputs(op: linalg.Structured, b: Builder) -> Any:
    yielded, operands = op.body.entry.first, op.operands
    if not isinstance(yielded, linalg.Yield):
        return None
    sources, maps, inputs = [], op.indexing_maps, len(op.inputs)
    for output, value in enumerate(yielded.operands, inputs):
        if value.block is not yielded.block or maps[value.index] is not maps[output] or not maps[output].is_permutation:
            return None
        source, written = operands[value.index], operands[output]
        if source is not written and not (_is_dense_tensor(source.type) and _is_dense_tensor(written.type)):
            return None
        if not views.shapes_agree(source.type, written.type):
            return None
        sources.append(source)
    if not op.results:
        op.erase()
        return True
    return [views.cast(b, source, type) for source, type in zip(sources, op.result_types, strict=True)]


def _is_dense_tensor(type: Any) -> bool:
    return isinstance(type, TensorType) and type.encoding is None


@canonical.on(linalg.Transpose)
def _compose_transposes(op: linalg.Transpose, b: Builder) -> Any:
    first = op.input.op
    if not isinstance(first, linalg.Transpose):
        return None
    permutation = [first.permutation[axis] for axis in op.permutation]
    return linalg.named(b, linalg.Transpose, first.input, op.init, permutation=permutation)


@canonical.on(linalg.Generic)
def _drop_idle_operands(op: linalg.Generic, b: Builder) -> Any:
    """Repeated inputs, unread inputs and dead results go, while other operands still give each loop's length."""
    block, operands, maps, inputs = op.body.entry, op.operands, op.indexing_maps, len(op.inputs)
    arguments = block.arguments
    first_reads: dict[Any, Value] = {}
    for value, map, argument in zip(op.inputs, maps, arguments, strict=False):
        first = first_reads.setdefault((value, map), argument)
        if first is not argument:
            argument.replace_uses(first)
    dead = [inputs + result.index for result in op.results if not result.is_used]
    idle = [number for number in (*range(inputs), *dead) if not arguments[number].is_used]
    if not idle:
        return None
    kept, sources = set(range(len(operands))), op.loop_sources()
    for number in idle:
        others = kept - {number}
        has_output = number < inputs or max(others, default=-1) >= inputs
        if has_output and all(any(source in others for source, _ in each) for each in sources):
            kept = others
    if len(kept) == len(operands):
        return None
    read, written = sorted(n for n in kept if n < inputs), sorted(n for n in kept if n >= inputs)
    yielded: Any = block.terminator
    yielded.values = [yielded.values[number - inputs] for number in written]
    for number in sorted(set(idle) - kept, reverse=True):
        block.erase_argument(number)
    new = b.op(
        linalg.Generic,
        [operands[number] for number in read],
        [operands[number] for number in written],
        indexing_maps=[maps[number] for number in read + written],
        regions=op.regions,
        attributes=op.attributes,
    )
    results = dict(zip(written, new.results, strict=False))
    op.replace([results.get(inputs + result.index) for result in op.results])
    return True


def _before_cast(value: Value) -> Value:
    """The source of a cast that only hides sizes; otherwise the value itself."""
    source = value.op.source if isinstance(value.op, tensor.Cast) else value
    if source is value or not (_is_dense_tensor(source.type) and _is_dense_tensor(value.type)):
        return value
    pairs = zip(source.type.shape, value.type.shape, strict=True)
    return source if all(seen in (None, size) for size, seen in pairs) else value


def _refined(op: linalg.Structured, types: Sequence[Any]) -> list[Any] | None:
    """The types with each loop's static length wherever that loop is a subscript; None if two lengths differ."""
    types = list(types)
    for sources in op.loop_sources():
        sizes = {types[number].shape[axis] for number, axis in sources} - {None}
        if len(sizes) > 1:
            return None
        for number, axis in sources if sizes else ():
            shape = types[number].shape
            if shape[axis] is None:
                types[number] = types[number].replace(shape=(*shape[:axis], *sizes, *shape[axis + 1 :]))
    return types


@canonical.on(linalg.Structured)
def _use_static_sizes(op: linalg.Structured, b: Builder) -> Any:
    arrays = [type for type in op.operand_types if linalg.is_array(type)]
    if all(type.is_static for type in arrays) or not all(map(_is_dense_tensor, arrays)):
        return None
    sources = [_before_cast(value) for value in op.operands]
    types = _refined(op, [source.type for source in sources])
    if types is None or tuple(types) == op.operand_types or op.bounds_problem(types):
        return None
    new = op.rebuilt(b, [views.cast(b, source, type) for source, type in zip(sources, types, strict=True)])
    return [views.cast(b, result, type) for result, type in zip(new.results, op.result_types, strict=True)]
