"""`--verify-diagnostics`: compares errors with comments such as `// expected-error @+1 {{text}}`."""

from __future__ import annotations

import re

from mlirc.ir.diagnostics import CompileError, Place, Source, SourcePosition

_COMMENT = re.compile(
    rb"expected-(?P<severity>error|note|warning|remark)(?P<regex>-re)? *"
    rb"(?:@(?P<where>[+-]\d+|above|below|unknown))? *\{\{(?P<text>.*)\}\}"
)


def _pattern(comment: re.Match[bytes]) -> str:
    text = comment["text"].decode(errors="replace")
    pieces = re.split(r"\{\{(.*?)\}\}", text) if comment["regex"] else [text]
    return "".join(piece if position % 2 else re.escape(piece) for position, piece in enumerate(pieces))


def _line_of(place: Place | None) -> int | None:
    where = place.file_line_column() if place else None
    return where[1] if where else None


def _expected_line(source: Source, comment: re.Match[bytes], commented: set[int | None]) -> int | None:
    line, where = SourcePosition(source, comment.start()).file_line_column()[1], comment["where"]
    if where not in (b"above", b"below"):
        return None if where == b"unknown" else line + int(where or 0)
    while line in commented:
        line += 1 if where == b"below" else -1
    return line


def surprises(source: Source, errors: list[CompileError]) -> list[CompileError]:
    """An error for each one that no comment expects, and for each comment that nothing answers."""
    comments = list(_COMMENT.finditer(source.text))
    commented = {_line_of(SourcePosition(source, comment.start())) for comment in comments}
    waiting = {comment: _expected_line(source, comment, commented) for comment in comments}

    def is_expected(severity: bytes, message: str, place: Place | None) -> bool:
        for comment, line in waiting.items():
            if (comment["severity"], line) == (severity, _line_of(place)) and re.search(_pattern(comment), message):
                del waiting[comment]
                return True
        return False

    found = []
    for error in errors:
        if not is_expected(b"error", error.message, error.place):
            found.append(CompileError(f"unexpected error: {error.message}", error.place))
        for message, place in error.notes:
            is_expected(b"note", message, place)
    for comment in waiting:
        message = (
            f'expected {comment["severity"].decode()} "{comment["text"].decode(errors="replace")}" was not produced'
        )
        found.append(CompileError(message, SourcePosition(source, comment.start())))
    return found
