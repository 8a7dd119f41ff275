"""The expressions that declarative rules are written in: `AddI(x, 0) >> x`."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable
from typing import Any, NamedTuple


class _Arithmetic:
    def __add__(self, other: _Arithmetic | float) -> Formula:
        return Formula(operator.add, self, other)

    def __sub__(self, other: _Arithmetic | float) -> Formula:
        return Formula(operator.sub, self, other)

    def __mul__(self, other: _Arithmetic | float) -> Formula:
        return Formula(operator.mul, self, other)

    def __neg__(self) -> Formula:
        return Formula(operator.neg, self)


class Formula(_Arithmetic):
    """An attribute of a replacement that is computed from those of the pattern, as in `Shift(x, by=m + n)`."""

    def __init__(self, function: Callable[..., Any], *operands: Any) -> None:
        self.function = function
        self.operands = operands


class Variable(_Arithmetic):
    """Matches any value, or any attribute where it stands for one. Used twice, it matches equal things."""

    def __init__(self, name: str) -> None:
        self.name = name


class ConstantVariable(Variable):
    """Matches a value that a constant op defines."""


class Term:
    """An op with variables, numbers and other terms for its operands and attributes."""

    def __init__(self, cls: Any, operands: tuple[Any, ...], attributes: dict[str, Any]) -> None:
        fields = cls.info.by_name
        if len(operands) != len(cls.info.operands) and operands and not any(each.arity for each in cls.info.operands):
            raise TypeError(f"'{cls.info.name}' takes {len(cls.info.operands)} operands, not {len(operands)}")
        for each in operands:
            if isinstance(each, Formula):
                raise TypeError("a rule computes only attributes with operators; for values, name the op: AddI(x, y)")
            if not isinstance(each, Term | Variable | int | float):
                raise TypeError(
                    f"{each!r} cannot stand in a rule; to make an op, use a Builder: b({cls.__name__}, ...)"
                )
        for name in attributes:
            if name not in fields:
                raise TypeError(f"'{cls.info.name}' has no attribute '{name}'")
        self.cls = cls
        self.operands = operands
        self.attributes = attributes

    def __rshift__(self, replacement: Term | Variable | float) -> Rule:
        if unbound := variables_in(replacement) - variables_in(self):
            raise TypeError(f"'{min(each.name for each in unbound)}' is in the replacement, but not in the pattern")
        in_attributes = {each for each in _attributes_in(self) if isinstance(each, _Arithmetic)}
        formulas = [each for each in _attributes_in(replacement) if isinstance(each, Formula)]
        if isinstance(replacement, Formula) or any(isinstance(each, Formula) for each in in_attributes):
            raise TypeError("only an attribute of a rule's replacement can be computed with operators")
        if values := set().union(*map(variables_in, formulas)) - in_attributes:
            raise TypeError(
                f"'{min(each.name for each in values)}' is a value, so no attribute can be computed from it"
            )
        caller = sys._getframe(1)
        return Rule(self, replacement, None, f"{caller.f_code.co_filename}:{caller.f_lineno}")


def _attributes_in(term: object) -> list[Any]:
    if not isinstance(term, Term):
        return []
    return [*term.attributes.values(), *(each for operand in term.operands for each in _attributes_in(operand))]


def variables_in(term: object) -> set[Variable]:
    if isinstance(term, Formula):
        return set().union(*map(variables_in, term.operands))
    if isinstance(term, Term):
        return set().union(*map(variables_in, (*term.operands, *term.attributes.values())))
    return {term} if isinstance(term, Variable) else set()


class Rule(NamedTuple):
    pattern: Term
    replacement: Any
    guard: Callable[..., object] | None
    origin: str

    def when(self, guard: Callable[..., object]) -> Rule:
        """Apply only if `guard` holds. Its parameters name variables of the pattern, or `op` for the root."""
        known = {"op", *(each.name for each in variables_in(self.pattern))}
        if unknown := set(guard.__code__.co_varnames[: guard.__code__.co_argcount]) - known:
            raise TypeError(f"the guard's parameter '{min(unknown)}' is neither `op` nor a variable of the pattern")
        return self._replace(guard=guard)
