"""From a file or a string to a verified module."""

from __future__ import annotations

import os
import sys

from mlirc.ir import CompileError, Op, verify
from mlirc.ir.diagnostics import Source
from mlirc.ir.locations import FileLocation
from mlirc.syntax.parser import Parser

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_UTF16 = "UTF-16 or binary; MLIR must be text in UTF-8"
_NOT_TEXT = {
    b"\xff\xfe": _UTF16,
    b"\xfe\xff": _UTF16,
    b"ML\xefR": "MLIR bytecode, which cannot be read; turn it into text with mlir-opt",
    b"BC\xc0\xde": "LLVM bitcode, not MLIR text",
    b"\x08": "binary, perhaps an ONNX model, whose name must end in .onnx",
}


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


def _kind_of_binary(text: bytes) -> str | None:
    start = text[:1024]
    named = (kind for magic, kind in _NOT_TEXT.items() if start.startswith(magic))
    return next(named, _UTF16 if b"\0" in start else None)


def parse_source(source: Source, allow_unregistered: bool = False) -> Op:
    try:
        module = Parser(source, allow_unregistered).module()
    except CompileError:
        if kind := _kind_of_binary(source.text):
            raise CompileError(f"this is {kind}", FileLocation(source.name, 0, 0)) from None
        raise
    verify(module)
    return module
