"""Calls around each kernel, through which a profile learns when it runs and how much it computes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import prod
from typing import Any

from mlirc.dialects import func, krnl, linalg
from mlirc.dialects.arith.operators import as_value
from mlirc.ir import Builder, Op
from mlirc.ir.attributes import ArrayAttr, StringAttr
from mlirc.ir.types import FunctionType, index

ENTER, LEAVE = "mlirc.enter_kernel", "mlirc.leave_kernel"
_LABELS = "mlirc.kernels"


def request_timing(module: Op) -> None:
    """Kernels are timed in a module that declares these two."""
    b = Builder(module)
    b.at_start(module.regions[0].entry)
    for name, inputs in ((ENTER, (index, index)), (LEAVE, ())):
        b.op(func.Func, sym_name=name, function_type=FunctionType(inputs, ()), sym_visibility="private")


def kernel_labels(module: Op) -> list[str]:
    """By the number that `ENTER` is given."""
    labels = module.attribute(_LABELS)
    return [each.value for each in labels.items] if labels else []


def _label(ops: Sequence[linalg.Structured]) -> str:
    """The loops of the longest op, then where each part of the bodies came from."""
    sizes = max((op.static_ranges() for op in ops), key=len)
    places = [each.location for op in ops for each in (*op.walk(), op)]
    names = dict.fromkeys(getattr(place, "name", None) or place.describe() for place in places if place)
    loops = "x".join("?" if size is None else str(size) for size in sizes) or "1"
    return f"{loops} {', '.join(each if each.isprintable() else repr(each) for each in names)}"


def _operations(b: Builder, op: linalg.Structured) -> Any:
    return prod(op.loop_ranges(b)) * sum(bool(each.operands) for each in op.body.entry.ops[:-1])


@contextmanager
def timed(b: Builder, ops: Sequence[linalg.Structured], counts_operations: bool = True) -> Iterator[None]:
    """What is built inside is the kernel of `ops`."""
    enter: Any = ops[0].lookup(ENTER)
    if enter is None or ops[0].enclosing((linalg.Structured, krnl.Iterate)):
        yield
        return
    module = enter.parent
    labels = [*kernel_labels(module), _label(ops)]
    module.set_attribute(_LABELS, ArrayAttr(tuple(map(StringAttr, labels))))
    operations = sum(_operations(b, op) for op in ops) if counts_operations else 0
    func.call(b, enter, [as_value(b, len(labels) - 1), as_value(b, operations)])
    yield
    func.call(b, module.lookup(LEAVE), [])
