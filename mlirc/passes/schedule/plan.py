"""Reads the schedule of a `krnl.iterate`: which loops there are, in what order, and what each is for."""

from __future__ import annotations

from typing import NamedTuple

from mlirc.dialects import krnl
from mlirc.ir import Value

SERIAL, PARALLEL, UNROLLED, VECTORIZED = range(4)
MOST_TILE_POINTS = 4096
_ROLES: dict[type, int] = {krnl.Parallel: PARALLEL, krnl.Unroll: UNROLLED, krnl.Vectorize: VECTORIZED}


class Loop(NamedTuple):
    dim: int
    """Which of the nest's original loops this is a part of."""
    step: int
    span: int | None
    """The iterations of the original loop that one run of this one covers; None for all."""
    role: int = SERIAL


class Plan(NamedTuple):
    loops: list[Loop]
    """Those outside the register tile, outermost first."""
    tile: dict[int, int]
    """The iterations of each dimension that the tile covers."""
    vector_dim: int | None
    lanes: int
    grain: Value | None


def _scheduled(handle: Value) -> Value:
    while isinstance(handle.op, krnl.OptimizeLoops):
        handle = handle.op.body.entry.terminator.operands[handle.index]
    return handle


def _loop_of(op: krnl.Iterate, handle: Value) -> Loop:
    if handle in op.loops:
        return Loop(op.loops.index(handle), 1, None)
    split = handle.op
    if not isinstance(split, krnl.Block):
        raise op.error("is scheduled over a loop to which it gives no bounds")
    whole = _loop_of(op, _scheduled(split.whole))
    block = whole.step * split.size
    return whole._replace(step=block) if handle is split.outer else whole._replace(span=block)


def _check_order(op: krnl.Iterate, loops: list[Loop]) -> None:
    for dim in range(len(op.loops)):
        parts = [loop for loop in loops if loop.dim == dim]
        if [loop.span for loop in parts] + [1] != [None] + [loop.step for loop in parts]:
            raise op.error(f"must run each part of loop {dim} once, the outer parts first")
    phases = [{PARALLEL: 0, SERIAL: 1}.get(loop.role, 2) for loop in loops]
    if phases != sorted(phases):
        raise op.error("must run its parallel loops first, and its unrolled and vectorized loops last")
    if any(loop.span if loop.role == PARALLEL else loop.role != SERIAL and loop.step != 1 for loop in loops):
        raise op.error("can run in parallel only the outermost part of a loop, and unroll only the innermost")
    if sum(loop.role == VECTORIZED for loop in loops) > 1:
        raise op.error("can vectorize only one loop")


def read_plan(op: krnl.Iterate, extents: list[int | None]) -> Plan:
    loops, lanes, grain = [], 1, None
    schedules = {handle.op for handle in op.schedule}
    for handle in map(_scheduled, op.schedule):
        loop = _loop_of(op, handle)
        for mark in handle.users:
            if type(mark) in _ROLES and mark.parent in schedules:
                loop = loop._replace(role=_ROLES[type(mark)])
                lanes = mark.lanes if isinstance(mark, krnl.Vectorize) else lanes
                grain = mark.grain if isinstance(mark, krnl.Parallel) else grain
        loops.append(loop)
    _check_order(op, loops)

    outside = [loop for loop in loops if loop.role in (SERIAL, PARALLEL)]
    tile, points = {}, 1
    for loop in loops[len(outside) :]:
        size = loop.span or (lanes if loop.role == VECTORIZED else extents[loop.dim])
        if size is None or (loop.role == VECTORIZED and size % lanes):
            raise op.error("can unroll only a known number of iterations, and vectorize only whole vectors")
        tile[loop.dim] = size = max(size, 1)
        points *= size
        if not any(each.dim == loop.dim and each.step == size and each.role == SERIAL for each in outside):
            outside.append(Loop(loop.dim, size, loop.span))
    if points > MOST_TILE_POINTS:
        raise op.error(f"has a register tile of more than {MOST_TILE_POINTS} iterations")
    return Plan(outside, tile, next((loop.dim for loop in loops if loop.role == VECTORIZED), None), lanes, grain)
