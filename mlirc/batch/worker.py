"""The process that compiles. It takes jobs from the socket that is its standard input, until that closes."""

from __future__ import annotations

import ctypes
import gc
import os
import signal
import time
import traceback
from multiprocessing.connection import Connection

from mlirc import plugins
from mlirc.batch.jobs import Job, Outcome, program_of_job, versions
from mlirc.compiler.files import compile_to
from mlirc.ir import CompileError

PR_SET_PDEATHSIG = 1


def outcome_of(job: Job) -> Outcome:
    start = time.perf_counter()
    try:
        if job.versions != versions():
            raise CompileError(f"the worker has {' and '.join(versions())}, not {' and '.join(job.versions)}")
        for each in job.plugins:
            plugins.run_file(each)
        output = compile_to(program_of_job(job).module(), job.settings)
        return Outcome("compiled", time.perf_counter() - start, output)
    except CompileError as problem:
        return Outcome("failed", time.perf_counter() - start, None, str(problem))
    except Exception:
        message = f"{job.name}: error: the compiler failed\n{traceback.format_exc().rstrip()}"
        return Outcome("crashed", time.perf_counter() - start, None, message)


def main() -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)  # even in the middle of a job
    gc.set_threshold(100_000)
    connection = Connection(os.dup(0))
    try:
        connection.send(None)
        while True:
            connection.send(outcome_of(connection.recv()))
    except (EOFError, ConnectionError):
        os._exit(0)


if __name__ == "__main__":
    main()
