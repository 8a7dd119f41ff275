"""`mlirc opt` beside mlir-opt, each as a whole process that verifies its input and each pass's output."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from bench.modules import scalar_module, structured_module, tensor_module, vector_module

COMMANDS = {
    "mlirc": [Path(sys.executable).with_name("mlirc"), "opt"],
    "mlir-opt": ["mlir-opt-22", "--mlir-disable-threading"],
}
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
MODULES = {
    "100 lines": lambda: scalar_module(90),
    "arith, scf, memref": lambda: scalar_module(300_000),
    "mixed": lambda: scalar_module(300_000, with_calls=True),
    "one function": lambda: scalar_module(300_000, 300_000, with_calls=True),
    "structured": lambda: structured_module(200_000),
    "60,000 ops": lambda: scalar_module(60_000, with_calls=True),
    "40,000 structured ops": lambda: structured_module(40_000),
    "12,000 ops on tensors": lambda: tensor_module(400),
    "4,000 transfers": lambda: vector_module(400),
}
PASSES = {
    "sccp": "60,000 ops",
    "symbol-dce": "60,000 ops",
    "loop-invariant-code-motion": "60,000 ops",
    "inline": "40,000 structured ops",
    "lower-affine": "40,000 structured ops",
    "linalg-generalize-named-ops": "12,000 ops on tensors",
    "one-shot-bufferize=bufferize-function-boundaries": "12,000 ops on tensors",
    "convert-vector-to-scf": "4,000 transfers",
    "convert-vector-to-scf=full-unroll": "4,000 transfers",
}
JOBS = {
    "round trip": [],
    "canonicalize, cse": ["--canonicalize", "--cse"],
    "to llvm": ["--convert-scf-to-cf", "--convert-to-llvm", "--reconcile-unrealized-casts"],
}

pytestmark = pytest.mark.skipif(not shutil.which("mlir-opt-22"), reason="needs mlir-22-tools")


@pytest.fixture(scope="module")
def source_of(tmp_path_factory):
    @cache
    def write(name):
        path = tmp_path_factory.mktemp("opt") / "in.mlir"
        path.write_text(MODULES[name]())
        return path

    return write


def run(contestant, source, flags, output):
    """Gives the peak memory, in KiB."""
    process = subprocess.Popen([*COMMANDS[contestant], source, *flags, "-o", output], env=ENVIRONMENT)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    assert status == 0
    return usage.ru_maxrss


def count_ops(path):
    return sum(not line.lstrip().startswith(("^", "}")) for line in path.read_text().splitlines())


@pytest.mark.parametrize("contestant", COMMANDS)
@pytest.mark.parametrize(
    ("module", "job"),
    [
        *[pytest.param("100 lines", job, marks=pytest.mark.small) for job in JOBS],
        *[(module, job) for module in ("mixed", "one function") for job in JOBS],
        *[(module, "round trip") for module in ("arith, scf, memref", "structured")],
    ],
)
def test_opt(contest, contestant, module, job, source_of, tmp_path):
    def run_as(name):
        return run(name, source_of(module), JOBS[job], tmp_path / name)

    contest(f"{job}: {module}", contestant, lambda: run_as(contestant))
    if contestant != "mlirc":
        return
    ours, theirs = tmp_path / "mlirc", tmp_path / "mlir-opt"
    our_memory, their_memory = map(run_as, COMMANDS)
    is_same = ours.read_bytes() == theirs.read_bytes()
    assert is_same or JOBS[job]
    assert count_ops(ours) <= 1.05 * count_ops(theirs) + 5
    assert our_memory <= their_memory
    run("mlir-opt", ours, [], os.devnull)


@pytest.mark.parametrize("contestant", COMMANDS)
@pytest.mark.parametrize("name", PASSES)
def test_pass(contest, contestant, name, source_of, tmp_path):
    source, output = source_of(PASSES[name]), tmp_path / "out.mlir"
    contest(f"pass `{name}` on {PASSES[name]}", contestant, lambda: run(contestant, source, [f"--{name}"], output))
    run("mlir-opt", output, [], os.devnull)
