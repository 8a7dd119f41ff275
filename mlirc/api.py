"""What `import mlirc` offers."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from functools import cache
from typing import TYPE_CHECKING, Any

from mlirc import catalog
from mlirc.dialects.builtin import Module
from mlirc.ir import CompileError, Op
from mlirc.syntax.reading import parse_source, read_source, source_of

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from mlirc.batch.running import FileResult
    from mlirc.compiler.library import Library
    from mlirc.compiler.programs import Program

Path = str | os.PathLike[str]
Shapes = Mapping[str, Sequence[int]]


def parse(text: str, *, name: str = "<string>", allow_unregistered_dialect: bool = False) -> Module:
    """Read and verify MLIR text. `name` is what diagnostics call it."""
    module = parse_source(source_of(text, name), allow_unregistered_dialect)
    assert isinstance(module, Module)
    return module


def program_from(source: Any, shapes: Shapes | None = None) -> Program:
    """A string with a brace or a line break is MLIR text, not a path."""
    from mlirc.compiler.programs import program_of_module, program_of_text

    is_text = isinstance(source, str) and ("\n" in source or "{" in source) and not os.path.exists(source)
    is_path = isinstance(source, str | os.PathLike) and not is_text
    if not (isinstance(source, Op) or is_text or is_path) or (is_path and str(source).lower().endswith(".onnx")):
        from mlirc.onnx.model import Model
        from mlirc.onnx.programs import program_of_model

        return program_of_model(Model(source), shapes)
    if shapes:
        raise CompileError("shapes can be given only for the inputs of an ONNX model")
    if isinstance(source, Op):
        return program_of_module(source)
    return program_of_text(source_of(source) if is_text else read_source(source))


def compile(
    source: Any,
    *,
    threads: int | None = None,
    opt_level: int = 3,
    shapes: Shapes | None = None,
    shared_libs: Iterable[Path] = (),
    profile: bool = False,
    cache: bool = True,
) -> Library:
    """Compile a module, MLIR text, the path of a .mlir or .onnx file, or an ONNX model, and give its functions by name.

    `threads` defaults to MLIRC_NUM_THREADS or the number of processors. `shapes` pins the sizes of a model's inputs.
    The functions that the module only declares are looked for in `shared_libs`, the runtime and libc.
    With `profile`, the library's `profile` adds up the time of each kernel.
    """
    with catalog.compiling:
        from mlirc.compiler.library import load_library

        program = program_from(source, shapes)
        return load_library(
            program, threads=threads, level=opt_level, shared_libs=shared_libs, profile=profile, cache=cache
        )


def compile_many(
    paths: Path | Iterable[Path],
    output: Path,
    *,
    emit: str = "obj",
    passes: str = "",
    executor: Executor | None = None,
    jobs: int | None = None,
    timeout: float | None = None,
    cache: bool = True,
    target: str | None = None,
    cpu: str | None = None,
    opt_level: int = 3,
    threads: int | None = None,
    entry: str = "main",
    shapes: Shapes | None = None,
    shared_libs: Iterable[Path] = (),
) -> list[FileResult]:
    """Compile files, and those under folders, into the folder `output`. Gives a result for each, in their order.

    A file that fails raises nothing. The work is done by `jobs` processes, or on `executor`, which has about as many
    workers. The other keywords are the flags of `mlirc batch`.
    """
    from mlirc.batch.planning import plan
    from mlirc.batch.running import Batch
    from mlirc.batch.supervising import LocalWorkers
    from mlirc.compiler.outputs import settings_for

    named: Any = {"target": target, "cpu": cpu, "threads": threads, "entry": entry, "shared_libs": shared_libs}
    settings = settings_for(emit, level=opt_level, passes=passes, **named)
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    inputs, count = (
        plan(map(os.fsdecode, given), os.fspath(output), settings.suffix),
        jobs or len(os.sched_getaffinity(0)),
    )
    with nullcontext(executor) if executor else LocalWorkers(count) as workers:
        results = {
            each.output: each for each in Batch(settings, shapes or {}, timeout, cache).run(inputs, workers, count)
        }
    return [results[each] for each in inputs]


def einsum(subscripts: str, *operands: Any, threads: int | None = None) -> Any:
    """Like `numpy.einsum`, of NumPy and scipy.sparse arrays.

    The result is sparse if it has two or more dimensions and a sparse operand has each of them. The code is compiled
    once for these subscripts, formats and dtypes, and serves all sizes.
    """
    return _contract()(subscripts, operands, threads)


@cache
def _contract() -> Any:
    """An import would be a third of a small call."""
    return catalog.load("mlirc.compiler.einsum:contract")
