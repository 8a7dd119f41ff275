"""Locations that the text or a model states, as opposed to a position in the file being read."""

from __future__ import annotations

from mlirc.ir.attribute import Attribute, Show
from mlirc.ir.spelling import quoted


class Location(Attribute):
    """Unknown, unless it is a subclass."""

    def children(self) -> tuple[Location, ...]:
        return ()

    def file_line_column(self) -> tuple[str, int, int] | None:
        return next(filter(None, (child.file_line_column() for child in self.children())), None)

    def describe(self) -> str:
        return next(filter(None, (child.describe() for child in self.children())), "")

    def alias(self) -> str:
        return "loc"

    def spell(self, show: Show) -> str:
        return f"loc({self.spell_body(show)})"

    def spell_body(self, show: Show) -> str:
        return "unknown"


def _nested(location: Location, show: Show) -> str:
    text = show(location)
    return text[4:-1] if text.startswith("loc(") else text


class FileLocation(Location):
    file: str
    line: int
    column: int
    end: tuple[int, int] | None = None

    def file_line_column(self) -> tuple[str, int, int]:
        return self.file, self.line, self.column

    def describe(self) -> str:
        return f"{self.file}:{self.line}:{self.column}" if self.line else self.file

    def spell_body(self, show: Show) -> str:
        start = f"{quoted(self.file)}:{self.line}:{self.column}"
        if self.end in (None, (self.line, self.column)):
            return start
        assert self.end
        return f"{start} to {'' if self.end[0] == self.line else self.end[0]}:{self.end[1]}"


class NamedLocation(Location):
    name: str
    child: Location = Location()

    def children(self) -> tuple[Location, ...]:
        return (self.child,)

    def describe(self) -> str:
        return ": ".join(filter(None, (self.child.describe(), self.name)))

    def spell_body(self, show: Show) -> str:
        return quoted(self.name) + ("" if self.child is Location() else f"({_nested(self.child, show)})")


class CallSiteLocation(Location):
    callee: Location
    caller: Location

    def children(self) -> tuple[Location, ...]:
        return self.callee, self.caller

    def spell_body(self, show: Show) -> str:
        return f"callsite({_nested(self.callee, show)} at {_nested(self.caller, show)})"


class FusedLocation(Location):
    parts: tuple[Location, ...]
    metadata: Attribute | None = None

    def children(self) -> tuple[Location, ...]:
        return self.parts

    def spell_body(self, show: Show) -> str:
        metadata = f"<{show(self.metadata)}>" if self.metadata else ""
        return f"fused{metadata}[{', '.join(_nested(part, show) for part in self.parts)}]"


def fuse(locations: list[Location], metadata: Attribute | None = None) -> Location:
    """One location for all of them, with no repeats and no needless nesting."""
    parts: list[Location] = []
    for each in locations:
        parts += each.parts if isinstance(each, FusedLocation) and each.metadata is metadata else [each]
    known = tuple(dict.fromkeys(part for part in parts if part is not Location())) or (Location(),)
    return known[0] if len(known) == 1 and metadata is None else FusedLocation(known, metadata)
