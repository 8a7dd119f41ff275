"""What `import mlirc` offers."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from mlirc.dialects.builtin import Module
from mlirc.ir import CompileError, Op, verify
from mlirc.ir.builder import copy_root
from mlirc.syntax.reading import parse_source, read_source, source_of

if TYPE_CHECKING:
    from mlirc.compiler.library import Library

Shapes = Mapping[str, Sequence[int]]


def parse(text: str, *, name: str = "<string>", allow_unregistered_dialect: bool = False) -> Module:
    """Read and verify MLIR text. `name` is what diagnostics call it."""
    module = parse_source(source_of(text, name), allow_unregistered_dialect)
    assert isinstance(module, Module)
    return module


def module_from(source: Any, shapes: Shapes | None = None) -> Op:
    """A module that nothing else refers to. A string with a brace or a line break is MLIR text, not a path."""
    is_text = isinstance(source, str) and ("\n" in source or ("{" in source and not os.path.exists(source)))
    is_path = isinstance(source, str | os.PathLike) and not is_text
    if not (isinstance(source, Op) or is_text or is_path) or (is_path and str(source).lower().endswith(".onnx")):
        from mlirc.onnx.importer import import_model

        return import_model(source, shapes)
    if shapes:
        raise CompileError("shapes can be given only for the inputs of an ONNX model")
    if isinstance(source, Op):
        verify(source)
        return copy_root(source)
    return parse_source(source_of(source) if is_text else read_source(source))


def compile(
    source: Any,
    *,
    threads: int | None = None,
    opt_level: int = 3,
    shapes: Shapes | None = None,
    shared_libs: Iterable[str | os.PathLike[str]] = (),
    profile: bool = False,
) -> Library:
    """Compile a module, MLIR text, the path of a .mlir or .onnx file, or an ONNX model, and give its functions by name.

    `threads` defaults to MLIRC_NUM_THREADS or the number of processors. `shapes` pins the sizes of a model's inputs.
    The functions that the module only declares are looked for in `shared_libs`, the runtime and libc.
    With `profile`, the library's `profile` adds up the time of each kernel.
    """
    from mlirc.compiler.library import load_library

    return load_library(
        module_from(source, shapes), threads=threads, level=opt_level, shared_libs=shared_libs, profile=profile
    )


def einsum(subscripts: str, *operands: Any, threads: int | None = None) -> Any:
    """Like `numpy.einsum`, of NumPy and scipy.sparse arrays.

    The result is sparse if it has two or more dimensions and a sparse operand has each of them. The code is compiled
    once for these subscripts, formats and dtypes, and serves all sizes.
    """
    from mlirc.compiler.einsum import contract

    return contract(subscripts, operands, threads)
