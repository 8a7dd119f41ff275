"""A real scheduler and two workers, on loopback."""

import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import onnx
import pytest

from tests.batch.processes import files_in, report, started, wait_for
from tests.onnx.graphs import model, node, random
from tests.support import command

pytest.importorskip("distributed")


def _stop(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@pytest.fixture
def cluster(tmp_path):
    """Its address and its workers. They run in another folder, where the client's relative paths mean nothing."""
    folder = tmp_path / "elsewhere"
    folder.mkdir()
    with ExitStack() as stack:

        def dask(*arguments):
            line = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
            line += ["--dashboard-address", "127.0.0.1:0"]
            process = subprocess.Popen(line, cwd=folder, stderr=subprocess.DEVNULL, start_new_session=True)
            stack.callback(_stop, process)
            return process

        def address():
            with suppress(OSError, ValueError):
                return json.loads((folder / "scheduler").read_text())["address"]

        dask("scheduler", "--port", "0", "--scheduler-file", "scheduler")
        yield wait_for(address), [dask("worker", address(), "--nthreads", "1", "--no-nanny") for _ in range(2)]


def test_a_cluster_that_loses_a_worker_compiles_for_the_clients_target(tree, cluster):
    address, workers = cluster
    tree(60)
    dense = model([node("MatMul", "x w")], {"x": random(2, 40)}, {"w": random(40, 50)})
    onnx.save(dense, "in/m.onnx", save_as_external_data=True, location="m.bin")
    flags = ["--target", "aarch64", "--cpu", "neoverse-n1"]
    batch = started("in", "-o", "out", "--scheduler", address, "--report", "report", *flags)
    wait_for(lambda: len(report()) >= 15)
    workers[0].kill()
    assert len(report()) < 61 and batch.wait(120) == 0
    assert command("batch", "in", "-o", "local", *flags).returncode == 0
    assert files_in("out") == files_in("local") and len(files_in("out")) == 122
    assert int.from_bytes(Path("out/m.o").read_bytes()[18:20], "little") == 183  # EM_AARCH64
