"""Sets of patterns that each replace an op with simpler ones."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from mlirc.ir import Op, Type
from mlirc.ir.schema import OpInfo
from mlirc.rewrite.conversion import Rename, TypeConverter, convert
from mlirc.rewrite.rules import Function


class Lowering:
    """Ops are lowered once each, in order, and so are the ops that a pattern makes or moves. Sets add up."""

    def __init__(self, *entries: tuple[type[Op], Any]) -> None:
        self.entries = list(entries)
        self.type_rules: dict[type[Type], Callable[[Any], Type]] = {}

    def __add__(self, other: Lowering) -> Lowering:
        both = Lowering(*self.entries, *other.entries)
        both.type_rules = self.type_rules | other.type_rules
        return both

    def __call__(self, *classes: type[Op]) -> Callable[[Function], Function]:
        """Add `function(op, builder)` for these op classes.

        The builder is just before the op, whose operands still have their old types. The function returns the
        replacement (a value, an op or a sequence of values, of any types), None if no result is used, or the
        op itself to keep it. NotImplemented passes the op to the next pattern; raising NotImplementedError
        reports, at the op, why it cannot be lowered.
        """

        def add(function: Function) -> Function:
            self.entries += [(cls, function) for cls in classes]
            return function

        return add

    def on_type(self, cls: type[Type]) -> Callable[[Function], Function]:
        """In a dialect's own lowering: add `function(type)`, which gives what a type of this class becomes.

        There a pattern may also take, after the builder, each operand in its new type: a list for a variadic one.
        """

        def add(function: Function) -> Function:
            self.type_rules[cls] = function
            return function

        return add

    def rename(
        self, source: type[Op], target: type[Op], attributes: Callable[[Any], dict[str, Any] | None] | None = None
    ) -> None:
        """Lower to an op with the same operands, results and successors, converted, and like-named attributes.

        `attributes(op)` gives other attributes, or None to decline. It may look only at types and attributes.
        """
        self.entries.append((source, Rename(target, attributes)))

    def patterns_for(self, info: OpInfo) -> list[Any]:
        bases = set(info.cls.__mro__)
        return [pattern for cls, pattern in self.entries if cls in bases]

    def apply(self, root: Op, converter: TypeConverter | None = None, *, backward: bool = False) -> None:
        """`backward` takes the last and innermost ops first, which keeps the splitting of long blocks linear."""
        convert(root, self.patterns_for, converter or TypeConverter(), backward)
