"""Tells which rules fire, and why a chosen one does not."""

from __future__ import annotations

import sys
from contextvars import ContextVar

from mlirc.ir.diagnostics import Place
from mlirc.ir.terms import ConstantVariable, Term, Variable


def described_rule(origin: str) -> str:
    """Its file and line, and its source there."""
    import linecache

    path, _, number = origin.rpartition(":")
    lines = (linecache.getline(path, int(number) + skipped).strip() for skipped in range(4))
    return f"{origin}: {next((each for each in lines if not each.startswith('@')), '').rstrip(',:')}".rstrip(": ")


def _mismatch(term: object) -> str:
    if isinstance(term, Term):
        return f"an operand is not the result of '{term.cls.info.name}'"
    if isinstance(term, ConstantVariable):
        return f"'{term.name}' is not a constant, or not the same one twice"
    if isinstance(term, Variable):
        return f"'{term.name}' would stand for two different things"
    return f"an operand or attribute is not the constant {term!r}"


class Tracer:
    """`chosen` picks the rules whose failures are told too: those whose place or source contains it."""

    def __init__(self, chosen: str = "") -> None:
        self.chosen = chosen

    def _say(self, place: Place | None, message: str) -> None:
        print(f"{place.describe() if place else '?'}: {message}", file=sys.stderr)

    def fired(self, origin: str, name: str, place: Place | None) -> None:
        self._say(place, f"'{name}' rewritten by {described_rule(origin)}")

    def folded(self, name: str, place: Place | None) -> None:
        self._say(place, f"'{name}' folded")

    def mismatched(self, origin: str, term: object, name: str, place: Place | None) -> None:
        if self.chosen:
            self.declined(origin, _mismatch(term), name, place)

    def declined(self, origin: str, reason: str, name: str, place: Place | None) -> None:
        if self.chosen and self.chosen in (rule := described_rule(origin)):
            self._say(place, f"'{name}' not rewritten, as {reason}, by {rule}")


current_tracer: ContextVar[Tracer | None] = ContextVar("tracer", default=None)
