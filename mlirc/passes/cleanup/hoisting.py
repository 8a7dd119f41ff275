"""Moves what does not change from one iteration to the next out of loops."""

from __future__ import annotations

from typing import Any

from mlirc import catalog
from mlirc.ir import Op
from mlirc.ir.traits import MAY_TRAP, PURE, TERMINATOR

_LOOPS = {"scf": ("For", "While", "Parallel", "Forall"), "affine": ("For", "Parallel")}
_CONDITIONALS = ("scf.if", "affine.if")


def _is_harmless(op: Op) -> bool:
    """Whether it may run where the program would not have run it, its regions aside."""
    kind = type(op)
    if kind.traits & (PURE | MAY_TRAP) != PURE and op.name not in _CONDITIONALS:
        return False
    return not (hasattr(kind, "may_trap") and op.may_trap)


def _is_invariant(op: Op, loop: Op) -> bool:
    if any(map(loop.contains, op.operands)) or not _is_harmless(op) or op.has_trait(TERMINATOR):
        return False
    return not op.regions or all(
        _is_harmless(inner) and all(op.contains(value) or not loop.contains(value) for value in inner.operands)
        for inner in op.walk()
    )


def loop_invariant_code_motion(root: Op) -> None:
    """Hoist out of loops the invariant ops that touch no memory and cannot trap."""
    loops: list[Any] = []
    for name in root.dialects().intersection(_LOOPS):
        loops += [getattr(catalog.module(catalog.DIALECTS[name]), each) for each in _LOOPS[name]]
    for loop in reversed(root.walk(tuple(loops))):
        for region in loop.regions:
            for op in region.entry.ops:
                if _is_invariant(op, loop):
                    op.move_before(loop)
