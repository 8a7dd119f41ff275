"""The command lines of `mlirc run` and `mlirc compile`."""

import subprocess
import sys

import numpy as np
import pytest

from tests.onnx.graphs import model, node, random
from tests.support import command

SUBTRACT = """
func.func @main(%a: tensor<?xf32> {onnx.name = "a"}, %b: tensor<?xf32> {onnx.name = "b"})
    -> (tensor<?xf32> {onnx.name = "out/0"}) {
  %r = arith.subf %a, %b : tensor<?xf32>
  return %r : tensor<?xf32>
}"""
STATUS = """func.func @main() -> i32 {
  %table = arith.constant dense<[%s]> : tensor<2000xi32>
  %at = arith.constant 7 : index
  %r = tensor.extract %table[%at] : tensor<2000xi32>
  return %r : i32
}""".replace("%s", ", ".join(map(str, range(2000))))


@pytest.fixture
def inputs(tmp_path):
    for name, values in (("a", [5, 7]), ("b", [1, 2]), ("long", [1, 2, 3])):
        np.save(tmp_path / f"{name}.npy", np.array(values, np.float32))
    return tmp_path


def test_one_i32_is_the_exit_status_and_numpy_is_not_needed():
    line = [sys.executable, "-X", "importtime", "-m", "mlirc", "run", "-", "-O0"]
    done = subprocess.run(line, input=STATUS, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (7, "") and "numpy" not in done.stderr


def test_results_are_printed_or_saved(inputs):
    done = command("run", "-", "--input", inputs / "a.npy", inputs / "b.npy", stdin=SUBTRACT)
    assert done.stdout == "out/0 =\n[4. 5.]\n"
    named = ["--input", f"b={inputs}/a.npy", "--input", inputs / "b.npy"]
    assert command("run", "-", *named, "--output", inputs / "results", stdin=SUBTRACT).stdout == ""
    assert np.load(inputs / "results" / "out_0.npy").tolist() == [-4, -5]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("run - -e mian", 1, "did you mean 'main'"),
        ("run -", 2, "takes 2 inputs"),
        ("run - --input a.npy c=b.npy", 2, "no input 'c'"),
        ("run - --input a.npy absent.npy", 1, "cannot read 'absent.npy'"),
        ("run - --input a.npy long.npy", 1, "error: "),
        ("run - --shared-libs absent.so", 1, "cannot load"),
        ("run absent.mlir", 1, "cannot read"),
        ("compile - -o out.what", 2, "give --emit"),
        ("compile - -o program", 1, "an executable starts at"),
        ("compile - -o out.o --cpu nonsense", 1, "no processor 'nonsense'"),
        ("compile - -o out.o --target nonsense", 1, "not supported"),
        ("compile - -o out.o --shape a=2", 1, "ONNX"),
    ],
)
def test_errors(inputs, monkeypatch, arguments, status, message):
    monkeypatch.chdir(inputs)
    done = command(*arguments.split(), stdin=SUBTRACT)
    assert done.returncode == status and message in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(("kind", "text"), [("linalg", "linalg."), ("llvm", "llvm.fsub"), ("ll", " fsub ")])
def test_text_outputs(kind, text):
    assert text in command("compile", "-", "-o", "-", "--emit", kind, stdin=SUBTRACT).stdout


@pytest.mark.parametrize("stage", ["linalg", "fused", "memref", "krnl", "loops"])
def test_the_output_of_a_stage_runs(inputs, stage):
    text = command("compile", "-", "-o", "-", "--emit", stage, stdin=SUBTRACT).stdout
    assert "[4. 5.]" in command("run", "-", "--input", inputs / "a.npy", inputs / "b.npy", stdin=text).stdout


def test_a_profile_names_the_ops_of_each_kernel(tmp_path):
    feed = {"x": random(64, 32)}
    nodes = [node("MatMul", "x w", "product"), node("Relu", "product", "positive"), node("Softmax", "positive")]
    (tmp_path / "m.onnx").write_bytes(model(nodes, feed, {"w": random(32, 48)}).SerializeToString())
    np.save(tmp_path / "x.npy", feed["x"])
    done = command("run", tmp_path / "m.onnx", "--input", tmp_path / "x.npy", "--output", tmp_path, "--profile")
    heading, *rows, total = (line.split() for line in done.stderr.splitlines())
    assert heading == ["ms", "share", "GFLOP/s", "calls", "loops", "source"]
    assert ["1", "64x48x32", "product,", "positive"] in [row[3:] for row in rows]
    assert sum(float(row[1].rstrip("%")) for row in rows) == pytest.approx(100, abs=0.5)
    assert total[1:] == ["in", str(len(rows)), "kernels"]
