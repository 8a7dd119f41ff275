"""Makes one function of nests that differ only in the buffers and sizes they use, as a model's layers do."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from typing import Any, NamedTuple

from mlirc.dialects import func, krnl
from mlirc.ir import Builder, Op, Value
from mlirc.ir.attributes import ArrayAttr, StringAttr
from mlirc.passes.machine import SCHEDULED
from mlirc.passes.schedule.outlining import define_beside

MOST_NESTS_IN_A_FUNCTION = 32  # LLVM's time grows faster than a function's size


class _Nest(NamedTuple):
    ops: list[Op]
    """The constants and loop handles that the `iterate` uses, and then itself."""
    inputs: list[Value]


def _describe(iterate: krnl.Iterate) -> tuple[Hashable, _Nest]:
    """The first is equal for nests that compute the same from their inputs."""
    numbers: dict[Value, int] = {}
    nest = _Nest([], [])
    parts: list[Hashable] = []

    def add_outer(value: Value) -> None:
        if value.op and (value.constant or value.type is krnl.loop):
            add(value.op)
            nest.ops.append(value.op)
        else:
            numbers[value] = len(numbers)
            nest.inputs.append(value)
            parts.append(value.type)

    def add(op: Op) -> None:
        for operand in op.operands:
            if operand not in numbers:
                add_outer(operand)
        operands = tuple(numbers[each] for each in op.operands)
        parts.append((op.name, operands, tuple(op.attributes.items()), op.result_types))
        for region in op.regions:
            for block in region.blocks:
                parts.append(block.argument_types)
                for argument in block.arguments:
                    numbers[argument] = len(numbers)
                for inner in block.ops:
                    add(inner)
            parts.append(None)
        for result in op.results:
            numbers[result] = len(numbers)

    add(iterate)
    nest.ops.append(iterate)
    return tuple(parts), nest


def _can_be_called(op: krnl.Iterate) -> bool:
    return not (op.enclosing(krnl.Iterate) or any(each.successors for each in op.walk()))


def _is_vectorized(op: Any) -> bool:
    schedules = (each.op for nest in (op, *op.walk(krnl.Iterate)) for each in nest.schedule[:1])
    return any(schedule and schedule.walk(krnl.Vectorize) for schedule in schedules)


def krnl_share_nests(root: Op) -> None:
    """Compile equal krnl nests once, as a function. In a function of many nests, each becomes one."""
    by_function = defaultdict(list)
    for op in filter(_can_be_called, root.walk(krnl.Iterate)):
        by_function[op.enclosing(func.Func)].append(op)
    for owner, ops in by_function.items():
        if owner and len(ops) > 1:
            _share(Builder(root), owner, ops)


def _share(b: Builder, owner: func.Func, ops: list[krnl.Iterate]) -> None:
    equal = defaultdict(list)
    for description, nest in map(_describe, ops):
        equal[description].append(nest)
    is_crowded = len(equal) > MOST_NESTS_IN_A_FUNCTION
    for nests in equal.values():
        first = nests[0]
        is_vectorized = _is_vectorized(first.ops[-1])
        if not (is_crowded or (is_vectorized and len(nests) > 1)):
            continue
        function = define_beside(b, owner, "kernel", [each.type for each in first.inputs])
        function.no_inline = is_crowded
        if is_crowded and is_vectorized:
            function.set_attribute("passthrough", ArrayAttr((StringAttr(SCHEDULED),)))
        with b.at_end(function.body.entry):
            mapping = dict(zip(first.inputs, function.body.entry.arguments, strict=True))
            for each in first.ops:
                b.clone(each, mapping)
            b.op(func.Return)
        for nest in nests:
            with b.before(nest.ops[-1]):
                func.call(b, function, nest.inputs)
            nest.ops[-1].erase()
