"""Canonical forms. LLVM does the arithmetic; these only clear away what lowering leaves."""

from __future__ import annotations

from mlirc.dialects.llvm.arithmetic import AddrSpaceCast, Bitcast
from mlirc.dialects.llvm.memory import GEP
from mlirc.dialects.llvm.values import ExtractValue, InsertValue, Placeholder
from mlirc.ir import Builder, Op, Value
from mlirc.rewrite.rules import Rules

canonical = Rules()


@canonical.on(ExtractValue)
def _forward_member(op: ExtractValue, b: Builder) -> Value | None:
    container, position = op.container, op.position
    while position and isinstance(source := container.op, InsertValue):
        inserted = source.position
        if position[: len(inserted)] == inserted:
            container, position = source.value, position[len(inserted) :]
        elif inserted[: len(position)] != position:
            container = source.container
        else:
            break
    if not position:
        return container
    if isinstance(container.op, Placeholder):
        return b(type(container.op), type=op.res.type)
    return None if container is op.container else b(ExtractValue, container, position=position)


@canonical.on(Bitcast, AddrSpaceCast)
def _shorten_casts(op: Op, b: Builder) -> Value | None:
    source = op.arg.op
    if op.arg.type is op.res.type:
        return op.arg
    return b(type(op), source.arg, type=op.res.type) if isinstance(source, type(op)) else None


@canonical.on(GEP)
def _drop_zero_offset(op: GEP, b: Builder) -> Value | None:
    offsets = [each if isinstance(each, int) else each.constant and each.constant.number for each in op.indices]
    return op.base if op.base.type is op.res.type and all(each == 0 for each in offsets) else None
