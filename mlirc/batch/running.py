"""The client's side of a batch: it alone reads the inputs, uses the cache and writes the outputs."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor, Future
from queue import SimpleQueue
from typing import Any, NamedTuple

from mlirc import plugins
from mlirc.backend.cache import Cache
from mlirc.batch.jobs import Job, Outcome, program_of_job, versions
from mlirc.batch.supervising import run_job
from mlirc.compiler.outputs import Settings, load_output, save_output, write_files
from mlirc.compiler.programs import is_usable, key_for
from mlirc.ir import CompileError
from mlirc.syntax.reading import read_source

JOBS_AHEAD = 4  # for each worker, so that none waits for the client
MOST_BYTES_AHEAD = 1 << 30


class FileResult(NamedTuple):
    """`status` is `compiled`, `cached`, `failed`, `crashed` or `timed out`."""

    input: str
    output: str
    status: str
    seconds: float
    diagnostics: str

    @property
    def ok(self) -> bool:
        return self.status in ("compiled", "cached")


class _Sent(NamedTuple):
    input: str
    output: str
    key: str | None
    size: int


class Batch:
    def __init__(self, settings: Settings, shapes: Mapping[str, Any], timeout: float | None, uses_cache: bool) -> None:
        self.settings = settings
        self.shapes = dict(shapes)
        self.timeout = timeout
        self.cache = Cache()
        self.cache_settings = settings.for_cache(self.cache) if uses_cache and is_usable(self.cache) else None

    def _job(self, path: str) -> Job:
        external = None
        if path.lower().endswith(".onnx"):
            from mlirc.onnx.model import read_whole

            data, external = read_whole(path)
        else:
            data = read_source(os.path.join(".", path) if path == "-" else path).text
        return Job(path, data, external, self.shapes, self.settings, versions(), self.timeout, plugins.loaded_files())

    def _finished(self, sent: _Sent, outcome: Outcome) -> FileResult:
        status, seconds, output, diagnostics = outcome
        if output and sent.key and status == "compiled":
            self.cache.put(sent.key, save_output(output))
        try:
            if output:
                os.makedirs(os.path.dirname(sent.output), exist_ok=True)
                write_files(sent.output, output, self.settings.kind)
        except OSError as problem:
            status, diagnostics = "failed", f"error: cannot make the folder of '{sent.output}': {problem.strerror}"
        except CompileError as problem:
            status, diagnostics = "failed", str(problem)
        return FileResult(sent.input, sent.output, status, seconds, diagnostics)

    def _start(self, executor: Executor, input: str, output: str) -> FileResult | tuple[Future[Outcome], _Sent]:
        start = time.perf_counter()
        try:
            job = self._job(input)
            key = key_for(self.cache, program_of_job(job), self.cache_settings) if self.cache_settings else None
        except CompileError as problem:
            return FileResult(input, output, "failed", time.perf_counter() - start, str(problem))
        sent = _Sent(input, output, key, len(job.data) + sum(map(len, (job.external or {}).values())))
        if key and (entry := self.cache.get(key)):
            return self._finished(sent, Outcome("cached", time.perf_counter() - start, load_output(entry)))
        try:
            return executor.submit(run_job, job), sent
        except RuntimeError as problem:  # it is broken, or has been shut down
            return self._finished(sent, _lost(input, problem))

    def run(self, inputs: Mapping[str, str], executor: Executor, workers: int) -> Iterator[FileResult]:
        """`inputs` are by their outputs. Results come as they are ready."""
        pending: dict[Future[Outcome], _Sent] = {}
        done: SimpleQueue[Future[Outcome]] = SimpleQueue()

        def next_result() -> FileResult:
            sent = pending.pop(future := done.get())
            try:
                outcome = future.result()
            except Exception as problem:
                outcome = _lost(sent.input, problem)
            return self._finished(sent, outcome)

        def is_full() -> bool:
            is_heavy = len(pending) > workers and sum(each.size for each in pending.values()) > MOST_BYTES_AHEAD
            return is_heavy or len(pending) >= JOBS_AHEAD * workers

        try:
            for output, input in inputs.items():
                started = self._start(executor, input, output)
                if isinstance(started, FileResult):
                    yield started
                else:
                    pending[started[0]] = started[1]
                    started[0].add_done_callback(done.put)
                while is_full() or not done.empty():
                    yield next_result()
            while pending:
                yield next_result()
        finally:
            for future in pending:
                future.cancel()


def _lost(name: str, problem: Exception) -> Outcome:
    return Outcome("crashed", 0.0, None, f"{name}: error: the executor lost it: {type(problem).__name__}: {problem}")
