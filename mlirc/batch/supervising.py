"""What an executor runs: it hands a job to a process of this thread's own, which may die or be killed.

So any executor will do, whether it has threads, processes or machines, and LLVM's one lock holds nobody up.
"""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import Pipe

from mlirc.batch.jobs import Job, Outcome

JOBS_A_WORKER = 2000  # LLVM keeps a little from each

_of_thread = threading.local()


def _end(process: subprocess.Popen[bytes], owner: int) -> None:
    if owner == os.getpid():
        process.kill()
        process.wait()


class _Worker:
    def __init__(self, plugins: object) -> None:
        self.plugins = plugins
        self.connection, theirs = Pipe()
        # A session of its own keeps Ctrl-C for the parent, and NumPy's threads would only cost time to start.
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
        with theirs:
            line = [sys.executable, "-P", "-m", "mlirc.batch.worker"]
            self.process = subprocess.Popen(line, stdin=theirs.fileno(), env=environment, start_new_session=True)
        self.owner, self.jobs = os.getpid(), 0
        self.end = weakref.finalize(self, _end, self.process, self.owner)

    def is_usable(self) -> bool:
        return self.owner == os.getpid() and self.jobs < JOBS_A_WORKER and self.process.poll() is None

    def run(self, job: Job) -> Outcome:
        start = time.perf_counter()
        try:
            if not self.jobs:
                self.connection.recv()  # starting does not count against the timeout
            self.jobs += 1
            self.connection.send(job)
            if self.connection.poll(job.timeout):
                return self.connection.recv()
            status, reason = "timed out", f"not compiled within {job.timeout:g} s"
        except (EOFError, OSError):
            code = self.process.wait()
            cause = signal.strsignal(-code) if code < 0 else f"status {code}"
            status, reason = "crashed", f"the process that compiled it ended ({cause})"
        self.end()
        return Outcome(status, time.perf_counter() - start, None, f"{job.name}: error: {reason}")


def run_job(job: Job) -> Outcome:
    worker = getattr(_of_thread, "worker", None)
    if worker is None or worker.plugins != job.plugins or not worker.is_usable():
        worker = _of_thread.worker = _Worker(job.plugins)
        if hasattr(_of_thread, "workers"):
            _of_thread.workers.add(worker)
    return worker.run(job)


class LocalWorkers(ThreadPoolExecutor):
    """On leaving its `with`, jobs that are still running are ended."""

    def __init__(self, count: int) -> None:
        self._workers: weakref.WeakSet[_Worker] = weakref.WeakSet()
        super().__init__(count, "mlirc", setattr, (_of_thread, "workers", self._workers))

    def __exit__(self, *problem: object) -> None:
        self.shutdown(wait=False, cancel_futures=True)
        for worker in list(self._workers):
            worker.end()
        self.shutdown()
