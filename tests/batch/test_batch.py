"""Many files at once, and the faults that must stay small."""

import os
import pty
import signal
import subprocess
import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import onnx
import pytest

import mlirc
from mlirc.batch.running import Batch
from mlirc.batch.supervising import LocalWorkers
from mlirc.compiler.outputs import settings_for
from tests.batch.processes import SLOW, any_alive, children_of, files_in, report, started, wait_for
from tests.onnx.graphs import model, node, random
from tests.support import command


def statuses():
    return {each["input"]: each["status"] for each in report()}


def test_outputs_mirror_the_inputs_and_are_those_of_compile(tree):
    tree(3)
    dense = model([node("MatMul", "x w")], {"x": random(2, 40)}, {"w": random(40, 50)})
    onnx.save(dense, "in/m.onnx", save_as_external_data=True, location="m.bin")
    done = command("batch", "in", "-o", "out", "--report", "report")
    assert (done.returncode, done.stdout) == (0, "") and done.stderr.startswith("4 compiled in ")
    assert set(files_in("out")) == {stem + end for stem in ("a/k0", "b/k1", "a/k2", "m") for end in (".o", ".h")}
    assert list(report()[0]) == ["input", "output", "status", "seconds", "diagnostics"]
    for name in ("b/k1.mlir", "m.onnx"):
        command("compile", f"in/{name}", "-o", "one.o")
        assert Path("one.o").read_bytes() == Path("out", name).with_suffix(".o").read_bytes()


def test_files_and_lists_keep_their_places_below_the_folder_that_they_share(tree):
    tree(3)
    Path("list").write_bytes(b"\xef\xbb\xbfin/b/k1.mlir\r\n\r\nin/a/k0.mlir\r\n")
    assert command("batch", "in/a/k0.mlir", "--list", "list", "-o", "out", "--emit", "ll").returncode == 0
    assert set(files_in("out")) == {"a/k0.ll", "b/k1.ll"}


def test_a_pipeline_gives_what_opt_does_and_its_outputs_are_not_inputs(tree):
    tree(2)
    for _ in range(2):
        assert command("batch", "in", "-o", "in/out", "-p", "canonicalize,cse").returncode == 0
    assert set(files_in("in/out")) == {"a/k0.mlir", "b/k1.mlir"}
    assert Path("in/out/a/k0.mlir").read_text() == command("opt", "in/a/k0.mlir", "--canonicalize", "--cse").stdout


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("in other -o out", 1, "'in/a/k0.mlir' and 'other/a/k0.onnx' would both be compiled to 'out/a/k0.o'"),
        ("in -o in --emit llvm", 1, "would overwrite the input"),
        ("in -o out -p cze", 2, "did you mean 'cse'"),
        ("-o out", 2, "give files or folders"),
        ("empty -o out", 1, "no .mlir or .onnx file"),
        ("in -o out --report absent/report", 1, "absent/report: No such file"),
    ],
)
def test_refusals(tree, line, status, message):
    tree(1)
    os.makedirs("other/a"), os.mkdir("empty"), Path("other/a/k0.onnx").touch()
    done = command("batch", *line.split())
    assert done.returncode == status and message in done.stderr and not Path("out").exists()


def test_bad_and_slow_files_fail_alone(tree):
    tree(4)
    Path("in/a/bad.mlir").write_text("func.func @f() {\n  oops\n}")
    Path("in/a/cut.onnx").write_bytes(b"\x3a\x7f")
    Path("in/a/slow.mlir").write_text(SLOW)
    os.makedirs("out/b"), Path("out/b/k1.o").mkdir()
    done = command("batch", "in", "absent.mlir", "-o", "out", "-j1", "--timeout", "1.5", "--report", "report")
    failed = dict.fromkeys(["in/a/bad.mlir", "in/a/cut.onnx", "absent.mlir", "in/b/k1.mlir"], "failed")
    assert {name: each for name, each in statuses().items() if each != "compiled"} == failed | {
        "in/a/slow.mlir": "timed out"
    }
    assert done.returncode == 1 and "in/a/bad.mlir:2:3: error:" in done.stderr
    assert "3 compiled, 4 failed, 1 timed out" in done.stderr


def test_a_worker_that_dies_fails_its_file_alone(tree):
    tree(4)
    Path("in/a/k1.mlir").write_text(SLOW)
    batch = started("in", "-o", "out", "-j1", "--report", "report", stderr=subprocess.PIPE)
    wait_for(report)
    os.kill(wait_for(lambda: children_of(batch.pid, least_ticks=100))[0], signal.SIGKILL)
    assert b"in/a/k1.mlir: error: the process that compiled it ended (Killed)" in batch.communicate()[1]
    assert batch.returncode == 1 and sorted(statuses().values()) == ["compiled"] * 4 + ["crashed"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "kill -9"])
def test_an_interrupted_batch_leaves_no_worker_and_goes_on(tree, cache, number):
    tree(40)
    Path("in/a/a.mlir").write_text(SLOW)
    batch = started("in", "-o", "out", "-j2", "--report", "report", stderr=subprocess.PIPE)
    wait_for(lambda: len(report()) >= 5)
    workers = children_of(batch.pid)
    batch.send_signal(number)
    assert batch.communicate()[1] == b"" and len(workers) == 2
    wait_for(lambda: not any_alive(workers))
    os.remove("in/a/a.mlir")
    assert command("batch", "in", "-o", "out", "--report", "report").returncode == 0
    assert 5 <= list(statuses().values()).count("cached") < 40
    assert command("batch", "in", "-o", "clean", "-j1", "--no-cache").returncode == 0
    assert files_in("out") == files_in("clean")


@pytest.mark.parametrize("kind", [ThreadPoolExecutor, lambda count: ProcessPoolExecutor(count, get_context("spawn"))])
def test_any_executor_will_do(tree, kind):
    tree(5)
    Path("in/bad.mlir").write_text("}")
    with kind(2) as executor:
        results = mlirc.compile_many("in", "out", emit="lib", executor=executor)
    assert [each.ok for each in results] == [False] + [True] * 5
    assert all(each.ok for each in mlirc.compile_many(["in/a", "in/b"], "flat", emit="lib", jobs=1))
    assert {Path(name).name: data for name, data in files_in("out").items()} == files_in("flat")
    assert "the executor lost it" in mlirc.compile_many("in/a", "late", executor=executor)[0].diagnostics


def test_memory_does_not_grow_with_the_files(tree):
    Path("k.mlir").write_text("// " + "x" * 20_000)
    inputs, peaks = {f"out/{number}.mlir": "k.mlir" for number in range(1500)}, []
    tracemalloc.start()
    with LocalWorkers(2) as workers:
        for number, result in enumerate(Batch(settings_for("linalg"), {}, None, False).run(inputs, workers, 2)):
            assert result.ok
            peaks += [tracemalloc.get_traced_memory()[1]] * (number % 500 == 499)
    tracemalloc.stop()
    assert peaks[-1] < peaks[0] + 200_000


def test_a_terminal_gets_a_progress_bar(tree):
    tree(3)
    ours, theirs = pty.openpty()
    assert started("in", "-o", "out", stderr=theirs).wait() == 0
    shown = os.read(ours, 1 << 16).decode()
    assert "] 0/3" in shown and shown.rpartition("\x1b[K")[2].startswith("3 compiled")
