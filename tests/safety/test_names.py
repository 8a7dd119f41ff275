"""No name changes the LLVM IR, the header, the linker's command, a report, or where an output goes."""

import ctypes
import json
import subprocess

import numpy as np
import pytest

import mlirc
from mlirc.ir.spelling import quoted
from tests.onnx.graphs import model, node, random
from tests.support import command

NAMES = ['a"b', "a\nb", "*/ #error x /*", "-o", "../up", "a\\", "a b; c", "é??/", "%s{0}"]


def program(name):
    table = list(range(2000))
    return f"""memref.global "private" constant @{quoted(name + "!")} : memref<2000xi32> = dense<{table}>
    func.func @{quoted(name)}(%i: index) -> i32 {{
      %true = arith.constant true
      cf.assert %true, {quoted(name)}
      %table = memref.get_global @{quoted(name + "!")} : memref<2000xi32>
      %r = memref.load %table[%i] : memref<2000xi32>
      return %r : i32
    }}"""


@pytest.mark.native
@pytest.mark.parametrize("name", NAMES)
def test_a_symbol(tmp_path, name):
    assert mlirc.compile(program(name))[name](5) == 5
    done = command("compile", "-", "-o", tmp_path / "a.so", stdin=program(name))
    assert done.returncode == 0, done.stderr
    assert ctypes.CDLL(tmp_path / "a.so")[name](ctypes.c_long(5)) == 5
    subprocess.run(["cc", "-fsyntax-only", "-trigraphs", "-include", tmp_path / "a.h", "-xc", "/dev/null"], check=True)


@pytest.mark.parametrize("name", NAMES)
def test_a_tensor(tmp_path, name):
    proto = model([node("Neg", "x")], {"x": random(3)})
    proto.graph.input[0].name = proto.graph.node[0].input[0] = name + "in"
    proto.graph.output[0].name = proto.graph.node[0].output[0] = proto.graph.node[0].name = name
    (tmp_path / "m.onnx").write_bytes(proto.SerializeToString())
    np.save(tmp_path / "x.npy", random(3))
    command("run", "m.onnx", "--input", "x.npy", "--output", "out", cwd=tmp_path)
    (saved,) = (tmp_path / "out").iterdir()
    assert np.array_equal(np.load(saved), -random(3))
    command("compile", "m.onnx", "-o", "m.o", "--explain", "m.html", cwd=tmp_path)
    subprocess.run(["cc", "-fsyntax-only", "-trigraphs", "-include", tmp_path / "m.h", "-xc", "/dev/null"], check=True)
    assert {each.name for each in tmp_path.iterdir()} == {"m.onnx", "x.npy", "out", "m.o", "m.h", "m.html"}


@pytest.mark.native
def test_files(tmp_path):
    stems = [name.replace("/", "").lstrip(".") for name in NAMES]  # hidden files are not searched
    for stem in stems:
        (tmp_path / f"{stem}.mlir").write_text(program("f"))
    done = command("batch", ".", "--emit=lib", "-o=-out", "--report", "-", cwd=tmp_path)
    assert [json.loads(line)["status"] for line in done.stdout.splitlines()] == ["compiled"] * len(stems)
    assert {each.stem for each in (tmp_path / "-out").glob("*.so")} == set(stems)
