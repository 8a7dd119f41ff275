"""`mlirc run`: compile a file and call one of its functions."""

from __future__ import annotations

import io
import re
import sys
from pathlib import Path
from typing import Any

from mlirc.cli import UsageError, matrices, report
from mlirc.cli.arguments import one_file_parser, read_program
from mlirc.compiler.building import Signature, defined_functions
from mlirc.compiler.frames import is_array
from mlirc.compiler.library import load_library
from mlirc.ir import CompileError
from mlirc.ir.diagnostics import SourcePosition
from mlirc.ir.types import i32
from mlirc.output import write_output
from mlirc.runtime import ExecutionError


def _load(path: str, type: Any) -> Any:
    import numpy

    if path.lower().endswith(matrices.SUFFIXES):
        return matrices.load_matrix(path, type)
    try:
        with open(path, "rb") as file:
            array = numpy.lib.format.read_array(file)
    except (OSError, ValueError, EOFError) as problem:
        raise CompileError(f"cannot read '{path}' as a .npy file: {problem}") from None
    return array if is_array(type) or getattr(array, "shape", None) != () else array.item()


def _with_argument_names(signature: Signature) -> Signature:
    """An input with no other name has the one in the function's text, which the IR does not keep."""
    if all(signature.input_names) or not isinstance(place := signature.place, SourcePosition):
        return signature
    declarations = re.compile(rb'//.*|"[^"]*"|%([\w$.-]+)\s*:').finditer(place.source.text, place.offset)
    written = (each[1].decode() for each in declarations if each[1])
    names = tuple(name or other for name, other in zip(signature.input_names, written, strict=False))
    return signature._replace(input_names=names) if len(names) == len(signature.inputs) else signature


def _arguments(signature: Signature, given: list[str]) -> list[Any]:
    """Those that are given by name go to their places, and the others fill the rest in order."""
    named, unnamed = {}, []
    for text in given:
        name, _, path = text.rpartition("=")
        if name in signature.input_names:
            named[name] = path
        elif name and not Path(text).exists():
            known = ", ".join(filter(None, signature.input_names)) or "none has a name"
            raise UsageError(f"'{signature.name}' has no input '{name}' ({known})")
        else:
            unnamed.append(text)
    if len(named) + len(unnamed) != len(signature.inputs):
        expected = ", ".join(
            f"{name or 'unnamed'}: {type}" for name, type in zip(signature.input_names, signature.inputs, strict=True)
        )
        raise UsageError(
            f"'{signature.name}' takes {len(signature.inputs)} inputs ({expected}); give each with --input"
        )
    paths = [named[name] if name in named else unnamed.pop(0) for name in signature.input_names]
    return list(map(_load, paths, signature.inputs))


def _save(signature: Signature, results: tuple[Any, ...], folder: Path) -> None:
    import numpy

    stems = [re.sub(r"[^\w.-]", "_", name or f"result{n}") for n, name in enumerate(signature.result_names)]
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as problem:
        raise CompileError(f"cannot write to '{folder}': {problem.strerror}") from None
    for number, (stem, result) in enumerate(zip(stems, results, strict=True)):
        path, file = folder / (stem if stems.count(stem) == 1 else f"{stem}.{number}"), io.BytesIO()
        if hasattr(result, "tocoo"):
            suffix = matrices.write_matrix(file, result)
        else:
            numpy.save(file, result)
            suffix = ".npy"
        write_output(f"{path}{suffix}", file.getvalue())


def main(arguments: list[str]) -> int:
    parser = one_file_parser("run", "Compile MLIR or ONNX and run it. One i32 result of no inputs is the exit status.")
    parser.add_argument(
        "--input", nargs="+", action="extend", default=[], metavar="[NAME=]FILE", help="a .npy, .mtx or .npz for each"
    )
    parser.add_argument("--output", type=Path, metavar="DIR", help="save each result there, instead of printing it")
    parser.add_argument("--profile", action="store_true", help="print the time of each kernel to standard error")
    options = parser.parse_args(arguments)
    program, is_model = read_program(options), options.file.lower().endswith(".onnx")
    parsed = [] if is_model else [program.module()]
    places = {name: each.location for module in parsed for name, each in defined_functions(module).items()}
    entry = options.entry or ("main_graph" if is_model or ("main_graph" in places and "main" not in places) else "main")
    named = {name: getattr(options, name) for name in ("threads", "level", "shared_libs", "profile", "cache")}
    library = load_library(
        program._replace(module=lambda: parsed.pop() if parsed else program.module()), entries=[entry], **named
    )
    function, signature = library[entry], library.signatures[entry]
    values = _arguments(_with_argument_names(signature._replace(place=places.get(entry))), options.input)
    try:
        if library.profile and is_model:  # a model has no effects, so it can warm up
            function(*values)
            library.profile.clear()
        results = function(*values)
    except (ExecutionError, TypeError, ValueError, OverflowError) as problem:
        report(f"error: {problem}")
        return 1
    if library.profile:
        print(library.profile, file=sys.stderr)
    if not signature.inputs and signature.results == (i32,):
        return results & 0xFF
    results = (results,) if len(signature.results) == 1 else results or ()
    if options.output:
        _save(signature, results, options.output)
        return 0
    for name, result in zip(signature.result_names, results, strict=True):
        text = f"{result:e}" if isinstance(result, float) else str(result)
        print(f"{name} =\n{text}" if name else text)
    return 0
