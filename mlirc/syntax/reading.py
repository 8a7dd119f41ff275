"""From a file or a string to a verified module."""

from __future__ import annotations

import os
import sys

from mlirc.ir import CompileError, Op, verify
from mlirc.ir.diagnostics import Source
from mlirc.syntax.parser import Parser

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


def read_source(path: str | os.PathLike[str]) -> Source:
    """`-` is standard input."""
    name = os.fspath(path)
    if name == "-":
        return Source("<stdin>", sys.stdin.buffer.read().removeprefix(_BYTE_ORDER_MARK))
    try:
        with open(name, "rb") as file:
            return Source(name, file.read().removeprefix(_BYTE_ORDER_MARK))
    except OSError as problem:
        raise CompileError(f"cannot read '{name}': {problem.strerror}") from None


def source_of(text: str, name: str = "<string>") -> Source:
    return Source(name, text.encode("utf-8", "surrogateescape").removeprefix(_BYTE_ORDER_MARK))


def parse_source(source: Source, allow_unregistered: bool = False) -> Op:
    module = Parser(source, allow_unregistered).module()
    verify(module)
    return module
