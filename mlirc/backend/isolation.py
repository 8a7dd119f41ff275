"""Runs LLVM in a child process, for input on which it may end the process instead of reporting an error."""

from __future__ import annotations

import pickle
import subprocess
import sys

from mlirc.backend.codegen import generate
from mlirc.backend.target import Target
from mlirc.ir import CompileError


def generate_apart(
    text: str, target: Target, level: int, needs_optimizer: bool, kind: str, strict: bool = False
) -> bytes:
    """As `generate`. With `strict`, a warning is an error too."""
    request = pickle.dumps((text, target, level, needs_optimizer, kind))
    done = subprocess.run([sys.executable, "-P", "-m", __name__], input=request, capture_output=True)
    if done.returncode or (strict and done.stderr):
        lines = done.stderr.decode(errors="replace").strip().splitlines()
        raise CompileError(lines[0].removeprefix("error: ") if lines else "LLVM crashed")
    return done.stdout


if __name__ == "__main__":
    try:
        sys.stdout.buffer.write(generate(*pickle.load(sys.stdin.buffer)))
    except CompileError as problem:
        sys.exit(problem.message)
