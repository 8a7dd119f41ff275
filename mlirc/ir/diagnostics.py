"""Errors that name a place in the user's file."""

from bisect import bisect
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple, Protocol


class Source:
    def __init__(self, name: str, text: bytes, first_line: int = 1) -> None:
        self.name = name
        self.text = text
        self.first_line = first_line

    @cached_property
    def line_starts(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self.text.split(b"\n")), initial=0))


class Place(Protocol):
    def file_line_column(self) -> tuple[str, int, int] | None: ...

    def describe(self) -> str:
        """What a diagnostic starts with."""


class SourcePosition(NamedTuple):
    source: Source
    offset: int

    def file_line_column(self) -> tuple[str, int, int]:
        starts = self.source.line_starts
        line = bisect(starts, self.offset) - 1
        return self.source.name, self.source.first_line + line, self.offset - starts[line] + 1

    def describe(self) -> str:
        return "{}:{}:{}".format(*self.file_line_column())

    def excerpt(self) -> str:
        """The line, cut to a readable length, and a caret under the place."""
        text = self.source.text
        start = max(text.rfind(b"\n", 0, self.offset) + 1, self.offset - 200)
        before = text[start : self.offset].decode(errors="replace")
        after = text[self.offset : self.offset + 200].split(b"\n")[0].decode(errors="replace").rstrip()
        margin = "".join(character if character == "\t" else " " for character in before)
        return f"{before}{after}\n{margin}^"


class CompileError(Exception):
    """Input that is invalid or unsupported. `str` gives the whole diagnostic."""

    def __init__(self, message: str, place: Place | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.place = place
        self.notes: list[tuple[str, Place | None]] = []

    def with_note(self, message: str, place: Place | None = None) -> "CompileError":
        self.notes.append((message, place))
        return self

    def __str__(self) -> str:
        notes = (_render("note", message, place) for message, place in self.notes)
        return "\n".join([_render("error", self.message, self.place), *notes])


class InternalError(CompileError):
    """A pass met something that it neither handles nor refuses. The exception that it raised is the cause."""


class LimitError(ValueError):
    """Something is too large or too deep. Whoever knows the place makes it a CompileError."""


class StaleHandleError(ReferenceError):
    """A handle was used after what it stood for was erased."""


def _render(severity: str, message: str, place: Place | None) -> str:
    where = place.describe() if place else ""
    heading = f"{where}: {severity}: {message}" if where else f"{severity}: {message}"
    return f"{heading}\n{place.excerpt()}" if isinstance(place, SourcePosition) else heading


def suggestion(name: str, known: list[str]) -> str:
    """A clause to end a message about an unknown name."""
    from difflib import get_close_matches

    nearest = get_close_matches(name, known, n=1)
    return f"; did you mean '{nearest[0]}'?" if nearest else ""
