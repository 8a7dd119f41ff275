"""Sets of rewrites that are applied until none matches."""

from __future__ import annotations

from collections.abc import Callable
from itertools import product
from typing import Any, TypeVar

from mlirc.ir import Op
from mlirc.ir.schema import OpInfo
from mlirc.ir.terms import Rule, Term
from mlirc.ir.traits import COMMUTATIVE
from mlirc.rewrite.greedy import rewrite_greedily
from mlirc.rewrite.matching import Pattern

Function = TypeVar("Function", bound=Callable[..., Any])


def _operand_orders(term: Any) -> list[Any]:
    if not isinstance(term, Term):
        return [term]
    choices = list(product(*map(_operand_orders, term.operands)))
    if term.cls.traits & COMMUTATIVE and term.operands[0] is not term.operands[-1]:
        choices += [operands[::-1] for operands in choices]
    return [Term(term.cls, operands, term.attributes) for operands in choices]


class Rules:
    """Declarative rules and Python patterns, tried in the order given. Sets add up with `+`."""

    def __init__(self, *rules: Rule) -> None:
        for each in rules:
            if not isinstance(each, Rule):
                raise TypeError(f"a rule is written `pattern >> replacement`, which {each!r} is not")
        self.rules: list[Any] = list(rules)

    def __add__(self, other: Rules) -> Rules:
        return Rules(*self.rules, *other.rules)

    def on(self, *roots: Any) -> Callable[[Function], Function]:
        """Add `function(op, builder)` for these op classes, or for these terms, which the core matches first.

        The builder is just before the op. The function returns the replacement (a value, an op or a sequence
        of values), True if it changed or erased the op itself, or None if it did nothing.
        """

        def add(function: Function) -> Function:
            origin = f"{function.__code__.co_filename}:{function.__code__.co_firstlineno}"
            self.rules += [Rule(root, function, None, origin) for root in roots]
            return function

        return add

    def patterns_for(self, info: OpInfo) -> list[Pattern]:
        patterns = []
        for root, replacement, guard, origin in self.rules:
            if isinstance(root, Term):
                if root.cls is info.cls:
                    patterns += [Pattern(each, replacement, guard, origin) for each in _operand_orders(root)]
            elif issubclass(info.cls, root):
                patterns.append(Pattern(None, replacement, None, origin))
        return patterns

    def apply(self, root: Op, *, folds: bool = True) -> None:
        """Rewrite all inside `root` and remove dead code. With `folds`, also fold and share constants."""
        rewrite_greedily(root, self.patterns_for, folds)
