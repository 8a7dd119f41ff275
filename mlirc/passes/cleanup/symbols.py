"""Finds the uses of symbols, and removes the symbols that nothing reaches."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from mlirc.ir import Attribute, Op, Type
from mlirc.ir.attributes import SymbolRefAttr
from mlirc.ir.traits import SYMBOL, SYMBOL_TABLE


def visibility(symbol: Op) -> str:
    stated = symbol.attribute("sym_visibility")
    return stated.value if stated else "public"


def _references(held: Any) -> Iterator[SymbolRefAttr]:
    if isinstance(held, SymbolRefAttr):
        yield held
    elif isinstance(held, tuple | Attribute) and not isinstance(held, Type):
        for each in held if isinstance(held, tuple) else held.params:
            yield from _references(each)


class SymbolUses:
    """Remembers which attributes hold references."""

    def __init__(self) -> None:
        self.references: dict[Attribute, list[SymbolRefAttr]] = {}

    def of(self, op: Op) -> Iterator[Op]:
        """The symbols that the attributes of `op` name, with the tables on the way to them."""
        for attribute in op.attributes.values():
            if attribute not in self.references:
                self.references[attribute] = list(_references(attribute))
            for reference in self.references[attribute]:
                scope: Op | None = (op.has_trait(SYMBOL_TABLE) and op.parent) or op
                for name in (reference.root, *reference.nested):
                    if scope := scope and scope.lookup(name):
                        yield scope


def _discardable(table: Op, is_hidden: bool) -> Iterator[Op]:
    """The symbols in `table`, at any depth, that nothing outside the root can name."""
    for op in table.regions[0].entry.ops:
        is_symbol = op.has_trait(SYMBOL) and op.attribute("sym_name") is not None
        is_private = is_symbol and (
            is_hidden or visibility(op) == "private" or (visibility(op) == "nested" and not table.parent)
        )
        if is_private and not op.is_used:
            yield op
        if op.has_trait(SYMBOL_TABLE):
            yield from _discardable(op, is_private or not is_symbol and is_hidden)


def symbol_dce(root: Op) -> None:
    """Remove the private functions and globals that no public one reaches."""
    if not root.has_trait(SYMBOL_TABLE):
        raise root.error("has no symbol table for symbol-dce to run on")
    unreached = dict.fromkeys(_discardable(root, False))
    uses, pending = SymbolUses(), [root]
    while pending and unreached:
        op = pending.pop()
        is_table = op.has_trait(SYMBOL_TABLE)
        if is_table:
            pending += [each for each in op.regions[0].entry.ops if each not in unreached]
        for user in [op] if is_table else [op, *op.walk()]:
            for symbol in uses.of(user):
                if symbol in unreached:
                    del unreached[symbol]
                    pending.append(symbol)
    for symbol in reversed(unreached):
        symbol.erase()
