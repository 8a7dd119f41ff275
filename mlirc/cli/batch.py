"""`mlirc batch`: many files in, a tree of files out."""

from __future__ import annotations

import argparse
import json
import os
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from typing import Any

from mlirc.batch.planning import plan
from mlirc.batch.running import Batch
from mlirc.batch.supervising import LocalWorkers
from mlirc.cli import UsageError, report
from mlirc.cli.arguments import add_compiler_flags, add_output_flags, positive_count, settings_from
from mlirc.cli.progress import Progress
from mlirc.ir import CompileError
from mlirc.rewrite.passes import PipelineError

CONNECTING_SECONDS = 10


def _seconds(text: str) -> float:
    if not 0 < float(text) < 1e6:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive number of seconds")
    return float(text)


def _parser() -> argparse.ArgumentParser:
    description = "Compile many files, each on its own. The outputs mirror the inputs: in/a/k.mlir gives DIR/a/k.o."
    parser = argparse.ArgumentParser(prog="mlirc batch", description=description)
    parser.add_argument("paths", nargs="*", metavar="PATH", help="a .mlir or .onnx file, or a folder to search")
    parser.add_argument("--list", metavar="FILE", help="more paths, one a line; - is standard input")
    parser.add_argument("-o", dest="output", required=True, metavar="DIR", help="the folder for the outputs")
    add_output_flags(parser, "obj")
    parser.add_argument("-p", "--pass-pipeline", default="", metavar="PASSES", help="run these instead, and write MLIR")
    parser.add_argument("-j", dest="jobs", type=positive_count, metavar="N", help="workers (default: all processors)")
    parser.add_argument("--timeout", type=_seconds, metavar="SECONDS", help="fail a file that takes longer")
    parser.add_argument("--report", metavar="FILE", help="write a line of JSON for each file; - is standard output")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="compile on this Dask cluster: tcp://host:8786")
    add_compiler_flags(parser)
    return parser


def _listed(name: str) -> list[str]:
    try:
        with open(0 if name == "-" else name, encoding="utf-8-sig", errors="surrogateescape") as file:
            lines = [line.removesuffix("\n") for line in file if line.strip()]
    except OSError as problem:
        raise CompileError(f"cannot read '{name}': {problem.strerror}") from None
    if any("\0" in line for line in lines):
        raise CompileError(f"'{name}' is not a list of paths in UTF-8")
    return lines


@contextmanager
def _workers(options: argparse.Namespace) -> Iterator[tuple[Executor, int]]:
    if not options.scheduler:
        count = options.jobs or len(os.sched_getaffinity(0))
        with LocalWorkers(count) as executor:
            yield executor, count
        return
    try:
        from distributed import Client
    except ImportError:
        raise CompileError("--scheduler needs Dask; install mlirc[dask]") from None
    try:
        client: Any = Client(options.scheduler, timeout=CONNECTING_SECONDS)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as problem:
        raise CompileError(f"cannot reach the scheduler at '{options.scheduler}': {problem}") from None
    with client:
        threads = sum(client.nthreads().values())
        if not threads:
            print(f"waiting for a worker to join '{options.scheduler}'", file=sys.stderr, flush=True)
        yield client.get_executor(pure=False), options.jobs or max(threads, 4)


def main(arguments: list[str]) -> int:
    options, start = _parser().parse_intermixed_args(arguments), time.perf_counter()
    if not (options.paths or options.list):
        raise UsageError("give files or folders, or --list")
    if options.emit and options.pass_pipeline:
        raise UsageError("--emit cannot be combined with --pass-pipeline")
    try:
        settings = settings_from(options, options.emit or "obj", options.pass_pipeline)
    except PipelineError as problem:
        raise UsageError(problem) from None
    inputs = plan(options.paths + (_listed(options.list) if options.list else []), options.output, settings.suffix)
    if not inputs:
        raise CompileError("there is no .mlir or .onnx file to compile")
    batch, counts = Batch(settings, dict(options.shape), options.timeout, options.cache), Counter[str]()
    with ExitStack() as stack:
        lines = (
            stack.enter_context(open(1 if options.report == "-" else options.report, "w", 1))
            if options.report
            else None
        )
        progress = stack.enter_context(Progress(len(inputs)))
        for result in batch.run(inputs, *stack.enter_context(_workers(options))):
            counts[result.status] += 1
            if result.diagnostics:
                progress.clear()
                report(result.diagnostics)
            progress.advance()
            if lines:
                print(json.dumps(result._asdict()), file=lines)
    summary = ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))
    print(f"{summary} in {time.perf_counter() - start:.1f} s", file=sys.stderr)
    return int(counts["compiled"] + counts["cached"] < len(inputs))
