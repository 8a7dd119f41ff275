"""Where a command's output goes."""

import os
import sys

from mlirc.ir.diagnostics import CompileError


def write_output(path: str, data: bytes | bytearray, is_program: bool = False) -> None:
    """`-` is standard output."""
    if path == "-":
        sys.stdout.buffer.write(data)
        return
    try:
        if is_program and os.path.isfile(path):
            os.unlink(path)  # a process may be running the old one
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o777 if is_program else 0o666), "wb") as file:
            file.write(data)
    except OSError as problem:
        raise CompileError(f"cannot write '{path}': {problem.strerror}") from None
