"""What onnx-mlir's users call: its C entry, and its names for passes."""

import json
import platform
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from mlirc.onnx import import_model
from mlirc.runtime import RUNTIME_LIBRARY
from tests.onnx.graphs import model, node, random
from tests.support import command

CPU = "x86-64-v2" if platform.machine() == "x86_64" else "generic"  # valgrind lacks the newest instructions
VALGRIND = ["valgrind", "-q", "--error-exitcode=9", "--leak-check=full", "--errors-for-leak-kinds=all"]


@pytest.mark.parametrize("name", ["model.so", "model.o"])
def test_run_main_graph_from_c(tmp_path, name):
    nodes = [node("Gather", "x i", "row"), node("Greater", "x limits", "above")]
    proto = model(nodes, {"x": random(3, 2), "i": np.array(0)}, {"limits": np.float32([2, 5])}, "row above x limits")
    proto.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "rows"
    (tmp_path / "model.onnx").write_bytes(proto.SerializeToString())
    done = command("compile", tmp_path / "model.onnx", "-o", tmp_path / name, "--cpu", CPU)
    assert done.returncode == 0, done.stderr
    inputs = [Path(__file__).with_name("om_caller.c"), tmp_path / name, *[RUNTIME_LIBRARY] * name.endswith(".o")]
    flags = ["-Wall", "-Wextra", "-Werror", f"-I{tmp_path}", "-lm", "-pthread"]
    subprocess.run(["cc", *inputs, *flags, "-o", tmp_path / "caller"], check=True)
    printed = subprocess.check_output([*(VALGRIND if shutil.which("valgrind") else []), tmp_path / "caller"])
    inputs, outputs = map(json.loads, printed.splitlines())
    assert inputs == [{"type": "f32", "dims": [-1, 2], "name": "x"}, {"type": "i64", "dims": [], "name": "i"}]
    assert outputs[1] == {"type": "i1", "dims": [-1, 2], "name": "above"}


def test_the_names_of_onnx_mlirs_passes():
    source = str(import_model(model([node("Relu", "x")], {"x": random(3, 2)})))
    theirs = command(
        "opt", "--convert-onnx-to-krnl", "--convert-krnl-to-affine", "--convert-krnl-to-llvm", stdin=source
    )
    ours = command("opt", "--lower-frontend", "--lower-krnl", "--lower-all-llvm", stdin=source)
    assert "llvm.func @main_graph" in theirs.stdout and theirs.stdout == ours.stdout
