"""The expressions that declarative rules are written in: `AddI(x, 0) >> x`."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any, NamedTuple


class Variable:
    """Matches any value, or any attribute where it stands for one. Used twice, it matches equal things."""

    def __init__(self, name: str) -> None:
        self.name = name


class ConstantVariable(Variable):
    """Matches a value that a constant op defines."""


class Term:
    """An op with variables, numbers and other terms for its operands and attributes."""

    def __init__(self, cls: Any, operands: tuple[Any, ...], attributes: dict[str, Any]) -> None:
        self.cls = cls
        self.operands = operands
        self.attributes = attributes

    def __rshift__(self, replacement: Term | Variable | float) -> Rule:
        caller = sys._getframe(1)
        return Rule(self, replacement, None, f"{caller.f_code.co_filename}:{caller.f_lineno}")


class Rule(NamedTuple):
    pattern: Term
    replacement: Any
    guard: Callable[..., object] | None
    origin: str

    def when(self, guard: Callable[..., object]) -> Rule:
        """Apply only if `guard` holds. Its parameters name variables of the pattern, or `op` for the root."""
        return self._replace(guard=guard)
