"""One file to compile, with all that a worker on another machine needs for it."""

from __future__ import annotations

from typing import Any, NamedTuple

from mlirc.compiler.outputs import Output, Settings
from mlirc.compiler.programs import Program, program_of_text
from mlirc.ir.diagnostics import Source
from mlirc.plugins import PluginFile


class Job(NamedTuple):
    name: str
    data: bytes
    external: dict[str, bytes] | None
    """For a model, the files that its weights are in."""
    shapes: dict[str, Any]
    settings: Settings
    versions: tuple[str, ...]
    timeout: float | None
    plugins: tuple[PluginFile, ...]


class Outcome(NamedTuple):
    status: str
    seconds: float
    output: Output | None = None
    diagnostics: str = ""


def versions() -> tuple[str, ...]:
    import llvmlite

    from mlirc.version import VERSION

    return f"mlirc {VERSION}", f"llvmlite {llvmlite.__version__}"


def program_of_job(job: Job) -> Program:
    if job.external is None:
        return program_of_text(Source(job.name, job.data))
    from mlirc.onnx.model import Model
    from mlirc.onnx.programs import program_of_model

    return program_of_model(Model(job.data, job.name, job.external), job.shapes)
