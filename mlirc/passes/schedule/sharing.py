"""Makes one function of nests that differ only in the buffers and sizes they use, as a model's layers do."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from mlirc.dialects import func, krnl
from mlirc.ir import Builder, Op, Value
from mlirc.passes.schedule.outlining import define_beside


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


def _is_worth_a_call(op: krnl.Iterate) -> bool:
    if op.enclosing(krnl.Iterate) or not op.enclosing(func.Func) or any(each.successors for each in op.walk()):
        return False
    schedules = (each.op for nest in (op, *op.walk(krnl.Iterate)) for each in nest.schedule[:1])
    return any(schedule and schedule.walk(krnl.Vectorize) for schedule in schedules)


def krnl_share_nests(root: Op) -> None:
    """Compile equal krnl nests once, as a function that each of them calls."""
    equal = defaultdict(list)
    for op in filter(_is_worth_a_call, root.walk(krnl.Iterate)):
        description, nest = _describe(op)
        equal[op.enclosing(func.Func), description].append(nest)
    b = Builder(root)
    for (owner, _), nests in equal.items():
        if len(nests) == 1:
            continue
        assert owner
        first = nests[0]
        function = define_beside(b, owner, "kernel", [each.type for each in first.inputs])
        with b.at_end(function.body.entry):
            mapping = dict(zip(first.inputs, function.body.entry.arguments, strict=True))
            for each in first.ops:
                b.clone(each, mapping)
            b.op(func.Return)
        for nest in nests:
            with b.before(nest.ops[-1]):
                func.call(b, function, nest.inputs)
            nest.ops[-1].erase()
