"""Which files there are to compile, and where each one's output goes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from mlirc.ir import CompileError

INPUT_SUFFIXES = (".mlir", ".onnx")


def _refuse_unreadable(problem: OSError) -> None:
    raise CompileError(f"cannot read '{problem.filename}': {problem.strerror}")


def _files_under(folder: str, skipped: str) -> Iterator[str]:
    for parent, folders, names in os.walk(folder, onerror=_refuse_unreadable):
        folders[:] = sorted(name for name in folders if os.path.realpath(os.path.join(parent, name)) != skipped)
        visible = (name for name in names if not name.startswith("."))
        yield from (os.path.join(parent, name) for name in sorted(visible) if name.lower().endswith(INPUT_SUFFIXES))


def plan(paths: Iterable[str], output: str, suffix: str) -> dict[str, str]:
    """The input of each output. A folder's tree is mirrored, and files keep their places in their common folder."""
    paths = list(paths)
    files = [os.path.abspath(path) for path in paths if not os.path.isdir(path)]
    shared = os.path.commonpath(list(map(os.path.dirname, files))) if files else ""
    inputs: dict[str, str] = {}
    for path in paths:
        is_folder = os.path.isdir(path)
        for file in _files_under(path, os.path.realpath(output)) if is_folder else [path]:
            stem = os.path.splitext(os.path.relpath(file, path if is_folder else shared))[0]
            other = inputs.setdefault(target := os.path.join(output, stem + suffix), file)
            if other is not file and os.path.realpath(other) != os.path.realpath(file):
                raise CompileError(f"'{other}' and '{file}' would both be compiled to '{target}'")
    if suffix in INPUT_SUFFIXES and (
        lost := set(map(os.path.realpath, inputs.values())).intersection(map(os.path.realpath, inputs))
    ):
        raise CompileError(f"an output would overwrite the input '{min(lost)}'")
    return inputs
