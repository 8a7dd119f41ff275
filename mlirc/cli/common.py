"""The flags that are taken out of the command line before a command sees it."""

from __future__ import annotations

from mlirc import plugins
from mlirc.cli import UsageError
from mlirc.ir.diagnostics import CompileError, Source, SourcePosition


def _load(path: str) -> None:
    try:
        plugins.load_plugin(path)
    except Exception as problem:
        import os
        import traceback

        folder = os.path.dirname(os.path.abspath(path))
        frames = [
            (frame.filename, frame.lineno)
            for frame in traceback.extract_tb(problem.__traceback__)
            if os.path.dirname(os.path.abspath(frame.filename)) == folder
        ]
        if isinstance(problem, SyntaxError):
            frames.append((problem.filename or path, problem.lineno))
        elif not frames:
            raise
        with open(frames[-1][0], "rb") as file:
            source = Source(file.name, file.read())
        place = SourcePosition(source, source.line_starts[(frames[-1][1] or 1) - 1])
        raise CompileError(f"{type(problem).__name__}: {getattr(problem, 'msg', problem)}", place) from None


def without_common_flags(command: str, arguments: list[str]) -> list[str]:
    """Acts on them, too."""
    rest, remaining = [], iter(arguments)
    for argument in remaining:
        flag, has_value, value = argument.partition("=")
        if flag == "--load":
            if not (path := value if has_value else next(remaining, "")):
                raise UsageError("--load needs a file")
            _load(path)
        elif flag == "--trace-rewrites" and command in ("opt", "run", "compile"):
            from mlirc.rewrite.tracing import Tracer, current_tracer

            current_tracer.set(Tracer(value))
            rest += ["--no-cache"] * (command != "opt")
        else:
            rest += [argument, *(remaining if argument == "--" else ())]
    return rest
