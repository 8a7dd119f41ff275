"""One self-contained page that shows what each pass did to a module."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator
from difflib import SequenceMatcher
from html import escape
from typing import NamedTuple

from mlirc.ir import Op
from mlirc.rewrite.passes import Pass
from mlirc.syntax.highlighting import LONGEST_LINE, STYLE, highlighted
from mlirc.syntax.printer import to_bytes

MOST_LINES = 10_000
MOST_LINES_MATCHED_EXACTLY = 1000  # which takes quadratic time
_NUMBERED = re.compile(r"[%^][\w$.#-]+|^ +")
_PAGE_STYLE = """
:root{color-scheme:light dark} body{font:15px system-ui;max-width:80em;margin:2em auto;padding:0 1em}
details{border-top:1px solid #8884} summary{display:flex;gap:1em;padding:.4em;cursor:pointer}
summary::before{content:"▸"} [open]>summary::before{content:"▾"} summary b{flex:1} .same{opacity:.5}
summary span{width:8em;text-align:right;font-variant-numeric:tabular-nums}
pre{font-size:13px;overflow:auto;margin:.3em 0 1em} ins,del{display:inline-block;min-width:100%;text-decoration:none}
ins{background:#2ea04326} del{background:#f8514926} .error{color:#d33}
"""


class _Step(NamedTuple):
    name: str
    seconds: float
    lines: list[str]


def _lines(text: bytes | bytearray) -> list[str]:
    lines = text.decode(errors="replace").splitlines()
    rest = [f"… and {len(lines) - MOST_LINES} more lines"] * (len(lines) > MOST_LINES)
    return [each[: LONGEST_LINE + 1] for each in lines[:MOST_LINES]] + rest


def _changes(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    """Each line with its mark. One whose values were only renumbered has not changed."""
    before, after = ([_NUMBERED.sub("", line) for line in lines] for lines in (old, new))
    matcher = SequenceMatcher(None, before, after, autojunk=len(after) > MOST_LINES_MATCHED_EXACTLY)
    for tag, old_start, old_end, start, end in matcher.get_opcodes():
        yield from (("-", line) for line in old[old_start:old_end] if tag != "equal")
        yield from ((" " if tag == "equal" else "+", line) for line in new[start:end])


def _marked(mark: str, line: str) -> str:
    tag, text = {"+": "ins", "-": "del"}.get(mark), f"{mark} {highlighted(line)}"
    return f"<{tag}>{text}</{tag}>" if tag else text


def _section(title: str, body: str, note: str = "", seconds: float | None = None) -> str:
    took = "" if seconds is None else f"{seconds * 1000:.1f} ms"
    summary = f"<b>{escape(title)}</b><span>{note}</span><span>{took}</span>"
    dimmed = ' class="same"' * (note == "no change")
    return f'<details><summary{dimmed}>{summary}</summary><pre class="mlirc">{body}</pre></details>\n'


class Explanation:
    """Observes the passes, and is then told of the assembly or of the error."""

    def __init__(self, title: str, module: Op) -> None:
        self.title = title
        self.steps = [_Step("input", 0, _lines(to_bytes(module, local_scope=True)))]
        self.assembly: _Step | None = None
        self.error = ""
        self._started = 0.0

    def observe(self, step: Pass, op: Op, is_done: bool) -> None:
        if is_done:
            seconds = time.perf_counter() - self._started
            self.steps.append(_Step(step.name, seconds, _lines(to_bytes(op, local_scope=True))))
        self._started = time.perf_counter()

    def add_assembly(self, text: bytes, seconds: float) -> None:
        self.assembly = _Step("assembly", seconds, _lines(text))

    def _sections(self) -> Iterator[str]:
        yield _section("input", "\n".join(map(highlighted, self.steps[0].lines)))
        for before, step in zip(self.steps, self.steps[1:], strict=False):
            changes = list(_changes(before.lines, step.lines))
            added, removed = (sum(mark == wanted for mark, _ in changes) for wanted in "+-")
            note = f"+{added} −{removed}" if added or removed else "no change"
            yield _section(step.name, "\n".join(_marked(*each) for each in changes), note, step.seconds)
        if self.assembly:
            yield _section("assembly", escape("\n".join(self.assembly.lines)), "by LLVM", self.assembly.seconds)

    def page(self) -> bytes:
        title, total = escape(self.title), sum(step.seconds for step in self.steps)
        error = f'<pre class="error">{escape(self.error)}</pre>' * bool(self.error)
        return (
            f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>'
            f"<style>{_PAGE_STYLE}{STYLE}</style><h1>{title}</h1>"
            f"<p>{len(self.steps) - 1} passes took {total * 1000:.1f} ms. Open one to see the IR after it.</p>"
            f"{error}{''.join(self._sections())}</html>\n"
        ).encode(errors="replace")
