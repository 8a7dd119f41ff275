"""MLIR text as coloured HTML."""

from __future__ import annotations

import re
from html import escape

LONGEST_LINE = 600

# Mid tones, which read on light and on dark backgrounds.
_COLOURS = {"string": "#2e8b57", "value": "#3b82c4", "name": "#b8701a", "op": "#a352cc", "type": "#168f8f"}
STYLE = "".join(f".mlirc .{kind}{{color:{colour}}}" for kind, colour in _COLOURS.items())
_TOKEN = re.compile(
    r'(?P<string>"(?:[^"\\]|\\.)*")|(?P<value>%[\w$.#-]+)|(?P<name>[@^#][\w$.-]+)'
    r"|(?P<type>![\w.]+|\b(?:tensor|memref|vector|complex|tuple)(?=<)|(?:\b|(?<=x))(?:[su]?i\d+|b?f\d+|index)\b(?!\.))"
    r"|(?P<op>\b[a-z_]+\.[\w.]+|\b(?:module|return|call)\b)|(?P<plain>[<>&])"
)


def _span(token: re.Match[str]) -> str:
    text = escape(token[0], quote=False)
    return text if token.lastgroup == "plain" else f'<span class="{token.lastgroup}">{text}</span>'


def highlighted(line: str) -> str:
    return _TOKEN.sub(_span, line[:LONGEST_LINE]) + "…" * (len(line) > LONGEST_LINE)


def notebook_html(text: str, most_lines: int = 2000) -> str:
    lines = text.splitlines()
    rest = [f"… and {len(lines) - most_lines} more lines"] * (len(lines) > most_lines)
    body = "\n".join([*map(highlighted, lines[:most_lines]), *rest])
    return f'<style>{STYLE}</style><pre class="mlirc">{body}</pre>'
