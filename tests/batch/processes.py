"""Starting batches, and looking at what they leave."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

# LLVM takes minutes over this.
_LOOP = "scf.for %i = %start to %n step %n { memref.store %i, %a[%i] : memref<?xindex> }\n"
SLOW = f"func.func @f(%a: memref<?xindex>, %start: index, %n: index) {{ {_LOOP * 30_000} return }}"


def started(*arguments, **options):
    """With Ctrl-C enabled, which a background job that runs the tests would pass on as ignored."""
    line = [sys.executable, "-m", "mlirc", "batch", *arguments]
    return subprocess.Popen(line, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), **options)


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def report(path="report"):
    return [json.loads(line) for line in Path(path).read_text().splitlines()] if Path(path).exists() else []


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def _statuses():
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, parent, *rest = path.read_text().rpartition(") ")[2].split()
        except OSError:
            continue
        if state != "Z":
            yield int(path.parent.name), int(parent), int(rest[9])


def children_of(pid, least_ticks=0):
    return [child for child, parent, ticks in _statuses() if parent == pid and ticks >= least_ticks]


def any_alive(pids):
    return any(pid in pids for pid, *_ in _statuses())
