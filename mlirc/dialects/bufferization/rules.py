"""Canonical forms at the border between tensors and buffers."""

from __future__ import annotations

from mlirc.dialects import bufferization, views
from mlirc.dialects.memref import layouts
from mlirc.ir import Builder, Value
from mlirc.rewrite import Rules, Variable

canonical = Rules()


@canonical.on(bufferization.ToBuffer(bufferization.ToTensor(Variable("buffer"))))
def _round_trip(op: bufferization.ToBuffer, b: Builder) -> Value | None:
    buffer, type = op.tensor.op.buffer, op.buffer.type  # type: ignore[union-attr]
    fits = buffer.type is type or (layouts.can_cast(buffer.type, type) and layouts.surely_has_layout(buffer.type, type))
    return views.cast(b, buffer, type) if fits else None
