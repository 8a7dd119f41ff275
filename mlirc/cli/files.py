"""Where a command's output goes."""

import sys

from mlirc.ir.diagnostics import CompileError


def write_output(path: str, data: bytes | bytearray) -> None:
    """`-` is standard output."""
    if path == "-":
        sys.stdout.buffer.write(data)
        return
    try:
        with open(path, "wb") as file:
            file.write(data)
    except OSError as problem:
        raise CompileError(f"cannot write '{path}': {problem.strerror}") from None
