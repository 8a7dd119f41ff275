"""Makes libraries and executables with the system's C compiler."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mlirc.backend.cache import stamp
from mlirc.ir import CompileError
from mlirc.ir.spelling import quoted

BLOB_ALIGNMENT = 64


def embedded_blobs(blobs: Mapping[str, Any], folder: Path) -> str:
    """LLVM IR that defines each blob as the contents of a file in `folder`: far faster than writing it as text."""
    lines = []
    for number, (name, data) in enumerate(blobs.items()):
        path = folder / f"{number}.bin"
        path.write_bytes(data)
        octal = "".join(f"\\{byte:03o}" for byte in bytes(path))
        lines += [
            ".pushsection .rodata",
            f".balign {BLOB_ALIGNMENT}",
            f'"{name}":',
            f'.incbin "{octal}"',
            ".popsection",
        ]
    return "".join(f"module asm {quoted(line)}\n" for line in lines)


def _compiler() -> list[str]:
    return shlex.split(os.environ.get("CC", "")) or ["cc"]


def linker_identity() -> Any:
    path = shutil.which(_compiler()[0])
    return _compiler(), path and stamp(path)


def link(inputs: Sequence[Path | str], output: Path, is_library: bool) -> None:
    compiler = _compiler()
    if not shutil.which(compiler[0]):
        raise CompileError(f"linking needs a C compiler, but there is no '{compiler[0]}'; set CC, or use --emit=obj")
    flags = ["-shared", "-Wl,-u,mlirc_last_error"] if is_library else []
    done = subprocess.run([*compiler, *flags, *inputs, "-lm", "-pthread", "-o", output], capture_output=True, text=True)
    if done.returncode:
        raise CompileError(f"linking failed:\n{done.stderr.rstrip()}")
