"""Gives the buffers that a function allocates and frees their places in one allocation."""

from __future__ import annotations

from bisect import insort
from collections.abc import Iterator
from typing import Any

from mlirc.dialects import func, memref, scf
from mlirc.dialects.arith.operators import as_value, tiles
from mlirc.ir import Block, Builder, Op
from mlirc.ir.types import MemRefType, byte_size, i8
from mlirc.passes.schedule.lanes import fills_its_bytes

ALIGNMENT = 64
MOST_BYTES = 1 << 40  # a larger buffer is left to fail where it stands
MOST_NESTED_BYTES = 16 << 20  # as its branch or loop may never run


def _in_order(block: Block) -> Iterator[Op]:
    for op in block.ops:
        yield op
        for region in op.regions if isinstance(op, scf.For | scf.If | scf.While) or op.name == "affine.for" else ():
            for inner in region.blocks:
                yield from _in_order(inner)


def _planned_bytes(op: memref.Alloc, top: Block) -> int | None:
    type = op.memref.type
    if not type.is_static or type is not MemRefType(type.shape, type.element) or not fills_its_bytes(type.element):
        return None
    frees = [user for user in op.memref.users if isinstance(user, memref.Dealloc)]
    size = max(tiles(type.size * byte_size(type.element), ALIGNMENT), 1) * ALIGNMENT
    is_plain = len(frees) == 1 and frees[0].block is op.block and (op.alignment or 1) <= ALIGNMENT
    return size if is_plain and size <= (MOST_BYTES if op.block is top else MOST_NESTED_BYTES) else None


def _plan(b: Builder, block: Block) -> None:
    """Each buffer takes the lowest gap that is free and wide enough, which keeps the cache warm too."""
    spans: dict[Op | None, tuple[int, int]] = {}
    live: list[tuple[int, int]] = []
    frees = []
    for op in _in_order(block):
        if isinstance(op, memref.Alloc) and (size := _planned_bytes(op, block)):
            start = 0
            for begin, end in live:
                if begin - start >= size:
                    break
                start = end
            spans[op] = start, start + size
            insort(live, spans[op])
        elif isinstance(op, memref.Dealloc) and op.memref.op in spans:
            live.remove(spans[op.memref.op])
            frees.append(op)
    if all(op.block is block for op in frees) and len(frees) < 2:
        return

    def at_top(op: Op | None) -> Op:
        assert op
        return op if op.block is block else at_top(op.parent)

    b.before(at_top(next(iter(spans))))
    arena = b(memref.Alloc, type=MemRefType((max(end for _, end in spans.values()),), i8), alignment=ALIGNMENT)
    b.after(at_top(frees[-1]))
    b.op(memref.Dealloc, arena)
    for free in frees:
        alloc: Any = free.memref.op
        free.erase()
        b.before(alloc)
        alloc.replace(b(memref.View, arena, as_value(b, spans[alloc][0]), [], type=alloc.memref.type))


def memref_plan_arena(root: Op) -> None:
    """Place the buffers of static size that a function allocates and frees in one arena for each call."""
    b = Builder(root)
    for function in [root] if isinstance(root, func.Func) else root.walk(func.Func):
        for block in function.body.blocks:
            _plan(b, block)
