"""What to make of a program, and the files that come of it."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any, NamedTuple

from mlirc.backend.cache import Cache, Entry
from mlirc.backend.target import Target, find_target
from mlirc.ir import CompileError
from mlirc.output import write_output
from mlirc.passes.machine import Machine
from mlirc.passes.pipeline import STAGES, Options

SUFFIXES = dict.fromkeys(STAGES, ".mlir") | {"ll": ".ll", "asm": ".s", "obj": ".o", "lib": ".so", "exe": ""}
LINKED = ("lib", "exe")


class Settings(NamedTuple):
    """All but the program that decides an output."""

    kind: str
    """A key of `SUFFIXES`, or `passes`."""
    target: Target
    options: Options
    entry: str = "main"
    shared_libs: tuple[str, ...] = ()
    passes: str = ""

    @property
    def suffix(self) -> str:
        return SUFFIXES.get(self.kind, ".mlir")

    def for_cache(self, cache: Cache) -> Any:
        if self.kind not in LINKED:
            return self
        from mlirc.backend.linking import linker_identity

        return self, linker_identity(), [cache.file_digest(each) for each in self.shared_libs if os.path.isfile(each)]


def options_for(machine: Machine, level: int, threads: int | None) -> Options:
    if threads is not None and threads < 1:
        raise ValueError("threads must be at least 1")
    if level not in range(4):
        raise ValueError("the optimisation level must be from 0 to 3")
    return Options(level, machine, threads)


def settings_for(
    kind: str,
    *,
    target: str | None = None,
    cpu: str | None = None,
    level: int = 3,
    threads: int | None = None,
    entry: str = "main",
    shared_libs: Iterable[str | os.PathLike[str]] = (),
    passes: str = "",
) -> Settings:
    """For this machine, unless another is named; with `passes`, the output is what they leave."""
    if passes:
        from mlirc.rewrite.passes import parse_pipeline

        parse_pipeline(passes)
    elif kind not in SUFFIXES:
        raise CompileError(f"cannot emit '{kind}'; the kinds are {', '.join(SUFFIXES)}")
    found = find_target(target, cpu)
    options, libraries = options_for(found.machine(), level, threads), tuple(map(os.fsdecode, shared_libs))
    return Settings("passes" if passes else kind, found, options, entry, libraries, passes)


class Output(NamedTuple):
    data: Any
    header: str | None = None


def save_output(output: Output) -> Entry:
    return Entry(output.header, [output.data])


def load_output(entry: Entry) -> Output:
    return Output(entry.parts[0], entry.facts)


def write_files(path: str, output: Output, kind: str) -> None:
    """The header comes first, so that an output that exists has one."""
    stem, suffix = os.path.splitext(path)
    if output.header and path != "-" and suffix != ".h" and (os.path.isfile(path) or not os.path.exists(path)):
        write_output(f"{stem}.h", output.header.encode())
    write_output(path, output.data, is_program=kind in LINKED)
