"""One model with every kind of kernel, compiled for other processors and run under qemu."""

import platform
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

from tests.onnx.graphs import model, node, random
from tests.support import command

HERE = Path(__file__).parent
SHAPE = (2, 3, 29, 30)
SAME = {"pads": [1] * 4}
NODES = [
    node("Conv", "x first", "a", **SAME),
    node("Gelu", "a", "b"),
    node("Conv", "b wide", "c", **SAME),
    node("Conv", "c depthwise", "d", group=40, strides=[2, 2]),
    node("MaxPool", "d", "e", kernel_shape=[3, 3]),
    node("Softplus", "e", "f"),
    node("Reshape", "f rows", "g"),
    node("Transpose", "g", "h", perm=[0, 2, 1]),
    node("MatMul", "g h", "i"),
    node("Mul", "i scale", "j"),
    node("Softmax", "j", "k"),
    node("Flatten", "k", "l"),
    node("MatMul", "l last", "m"),
    node("QuantizeLinear", "x step", "bytes"),
    node("MatMulInteger", "bytes factors", "sums"),
    node("Cast", "sums", "numbers", to=1),
    node("Sin", "numbers", "waves"),
    node("TopK", "waves three", "best places"),
    node("ReduceMean", "best", "mean", keepdims=0),
    node("Add", "m mean"),
]
WEIGHTS = {
    "first": random(35, 3, 3, 3) / 32,
    "wide": random(40, 35, 3, 3) / 64,
    "depthwise": random(40, 1, 3, 3) / 8,
    "rows": np.array([2, 40, -1]),
    "step": np.float32(0.125),
    "factors": (8 * random(30, 20)).clip(-60, 60).astype("i1"),
    "three": np.array([3]),
    "scale": np.float32(0.002),
    "last": random(1600, 21),
}


def built(folder, architecture, cpu):
    """The program, and the scores that it should give."""
    compiler = "cc" if architecture == platform.machine() else f"{architecture}-linux-gnu-gcc"
    if not (shutil.which(compiler) and shutil.which(f"qemu-{architecture}")):
        pytest.skip(f"needs qemu-user and {compiler}")
    proto = model(NODES, {"x": random(*SHAPE)}, WEIGHTS)
    (folder / "model.onnx").write_bytes(proto.SerializeToString())
    done = command("compile", folder / "model.onnx", "-o", folder / "model.o", "--target", architecture, "--cpu", cpu)
    assert done.returncode == 0, done.stderr
    sources = [HERE / "image_caller.c", folder / "model.o", *(HERE.parents[1] / "csrc").glob("*.c")]
    subprocess.run([compiler, "-static", "-I", folder, *sources, "-lm", "-pthread", "-o", folder / "run"], check=True)
    return folder / "run", onnxruntime.InferenceSession(proto.SerializeToString()).run(None, {"x": random(*SHAPE)})[0]


def emulated(program, architecture, processor):
    line = [f"qemu-{architecture}", "-cpu", processor, program, *map(str, SHAPE)]
    return subprocess.run(line, input=random(*SHAPE).tobytes(), capture_output=True)


@pytest.mark.parametrize(
    ("architecture", "cpu", "processor"),
    [("aarch64", "neoverse-n1", "neoverse-n1"), ("x86_64", "x86-64-v3", "max"), ("x86_64", "x86-64-v2", "Nehalem")],
)
def test_a_model_runs(tmp_path, architecture, cpu, processor):
    program, expected = built(tmp_path, architecture, cpu)
    done = emulated(program, architecture, processor)
    assert done.returncode == 0, done.stderr
    assert np.abs(np.frombuffer(done.stdout, "f4") - expected.ravel()).max() <= 1e-4 * np.abs(expected).max()


def test_code_for_a_newer_processor_says_what_is_missing(tmp_path):
    done = emulated(built(tmp_path, "x86_64", "x86-64-v3")[0], "x86_64", "Nehalem")
    assert done.returncode == 1 and b"avx" in done.stderr


@pytest.mark.parametrize(("cpu", "has_quads"), [("znver4", True), ("alderlake", True), ("skylake-avx512", False)])
def test_bytes_are_multiplied_in_fours_where_the_processor_can(tmp_path, cpu, has_quads):
    weights = {"b": np.arange(64 * 64).reshape(64, 64).astype("i1")}
    proto = model([node("MatMulInteger", "a b")], {"a": np.zeros((12, 64), "u1")}, weights)
    (path := tmp_path / "m.onnx").write_bytes(proto.SerializeToString())
    done = command("compile", path, "--emit=asm", "--target=x86_64", f"--cpu={cpu}", "-o", "-")
    assert done.returncode == 0 and ("vpdpbusd" in done.stdout) == has_quads
