"""Canonical forms at the border between tensors and buffers."""

from __future__ import annotations

from typing import Any

from mlirc.dialects import bufferization, views
from mlirc.dialects.memref import layouts
from mlirc.ir import Builder, Value
from mlirc.rewrite import Rules, Variable

canonical = Rules()


@canonical.on(bufferization.ToBuffer(bufferization.ToTensor(Variable("buffer"))))
def _round_trip(op: bufferization.ToBuffer, b: Builder) -> Value | None:
    source: Any = op.tensor.op
    if not (source.restrict or op.previous is source):  # else the buffer may have changed since
        return None
    buffer, type = source.buffer, op.buffer.type
    fits = buffer.type is type or (layouts.can_cast(buffer.type, type) and layouts.surely_has_layout(buffer.type, type))
    return views.cast(b, buffer, type) if fits else None
