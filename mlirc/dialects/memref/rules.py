"""Canonical forms of memref ops."""

from __future__ import annotations

from mlirc.dialects import memref, views
from mlirc.dialects.memref import layouts
from mlirc.dialects.views.rules import bypass_cast, is_whole, more_static, shared, simplify_cast, static_window, uncast
from mlirc.ir import Builder, Value
from mlirc.ir.types import index
from mlirc.rewrite import Rules

canonical = shared + Rules()
canonical.on(memref.Cast)(simplify_cast)


@canonical.on(memref.Cast)
def _bypass(op: memref.Cast, b: Builder) -> bool | None:
    accesses = (memref.Load, memref.Store, memref.Prefetch, memref.AtomicRMW, memref.Dealloc)
    return bypass_cast(op, *accesses, memref.Rank, memref.ReinterpretCast, memref.ExtractAlignedPointerAsIndex)


@canonical.on(memref.Rank)
def _rank(op: memref.Rank, b: Builder) -> Value | None:
    return b.constant(op.memref.type.rank, index) if op.memref.type.is_ranked else None


@canonical.on(memref.Alloc, memref.Alloca)
def _static_allocation(op: memref.AllocLike, b: Builder) -> Value | None:
    sizes = op.dynamic_sizes and not op.memref.type.layout and more_static(op.mixed_sizes)
    if not sizes:
        return None
    shape, dynamic = views.split_as_given(sizes)
    buffer = b(type(op), dynamic, type=op.memref.type.replace(shape=shape), attributes=op.attributes)
    return views.cast(b, buffer, op.memref.type)


@canonical.on(memref.Dealloc)
def _never_read(op: memref.Dealloc, b: Builder) -> bool | None:
    if not isinstance(op.memref.op, memref.Alloc):
        return None
    uses = op.memref.uses
    if not all(isinstance(user, memref.Dealloc) or (isinstance(user, memref.Store) and n == 1) for user, n in uses):
        return None
    for user, _ in uses:
        user.erase()
    return True


@canonical.on(memref.Copy)
def _copy(op: memref.Copy, b: Builder) -> bool | None:
    if op.source is op.target or any(0 in getattr(type, "shape", ()) for type in op.operand_types):
        op.erase()
        return True
    source, target = (uncast(each) or each for each in op.operands)
    if (source, target) == op.operands or not views.shapes_agree(source.type, target.type):
        return None
    op.source, op.target = source, target
    return True


@canonical.on(memref.SubView)
def _subview(op: memref.SubView, b: Builder) -> Value | None:
    source, type = uncast(op.source) or op.source, op.result.type
    if is_whole(op) and layouts.can_cast(op.source.type, type):
        return views.cast(b, op.source, type)
    window = static_window(op, source)
    return views.cast(b, memref.subview(b, source, *window, dropped=op.dropped_dims), type) if window else None


@canonical.on(memref.CollapseShape)
def _collapse_cast(op: memref.CollapseShape, b: Builder) -> Value | None:
    source = uncast(op.src)
    type = source and layouts.collapsed_type(source.type, op.reassociation)
    if source and type and layouts.can_cast(type, op.result.type):
        return views.cast(b, memref.collapse_shape(b, source, op.reassociation), op.result.type)
    return None
