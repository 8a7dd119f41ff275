"""Files as people save them, and outputs that cannot be written."""

import subprocess

import numpy as np
import pytest

from tests.support import ENVIRONMENT, command

PROGRAM = """// größer — 大きい
func.func @main() -> i32 {
  vector.print str "naïve ✓"
  %c = arith.constant 7 : i32
  return %c : i32
}
"""
MATRIX = "%%MatrixMarket matrix coordinate real general\n% größer\n2 2 2\n1 1 1.5\n2 1 -2\n"
IDENTITY = "func.func @main(%a: tensor<2x2xf64>) -> tensor<2x2xf64> { return %a : tensor<2x2xf64> }"
SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "mark": lambda text: text.encode("utf-8-sig"),
    "tabs": lambda text: text.replace("\n  ", "\n\t").replace("1 1 1", "1\t1\t1").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_saved_file_reads_as_a_clean_one(tmp_path, way):
    program, matrix = tmp_path / "prögram 一.mlir", tmp_path / "mätrix.MTX"
    program.write_bytes(SAVED[way](PROGRAM))
    assert command("opt", program).stdout == command("opt", stdin=PROGRAM).stdout != ""
    done = command("run", program)
    assert (done.returncode, done.stdout) == (7, "naïve ✓")
    matrix.write_bytes(SAVED[way](MATRIX))
    command("run", "-", "--input", matrix, "--output", tmp_path, stdin=IDENTITY)
    assert np.load(tmp_path / "result0.npy").tolist() == [[1.5, 0], [-2, 0]]


@pytest.mark.parametrize(
    ("contents", "cause"),
    [(PROGRAM.encode("utf-16"), "UTF-16"), (b"ML\xefR\x0d\0\1", "bytecode"), (b"\x7fELF\2\1\1\0\0\0", "binary")],
)
def test_another_kind_of_file_is_named(tmp_path, contents, cause):
    (tmp_path / "a.mlir").write_bytes(contents)
    done = command("opt", tmp_path / "a.mlir")
    assert done.returncode == 1 and cause in done.stderr.replace(str(tmp_path), "")


@pytest.mark.parametrize("name", ["opt", "compile"])
def test_a_failed_command_leaves_the_output_alone(tmp_path, name):
    (tmp_path / "out.o").write_text("old")
    assert command(name, "-", "-o", tmp_path / "out.o", stdin="func.func @f() {}}").returncode == 1
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def shell(line):
    return subprocess.run(["bash", "-c", line], input=PROGRAM, env=ENVIRONMENT, capture_output=True, text=True)


def test_a_full_disk_is_a_plain_error(tmp_path):
    assert shell("mlirc opt > /dev/full").stderr.endswith("No space left on device\n")
    (tmp_path / "out.mlir").write_text("old")
    done = shell(f"trap '' XFSZ; ulimit -f 0; mlirc opt -o {tmp_path}/out.mlir")
    assert done.returncode == 1 and len(done.stderr.splitlines()) == 1
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_a_full_disk_leaves_an_old_result_alone(tmp_path):
    np.save(tmp_path / "x.npy", np.ones((2, 2)))
    (tmp_path / "f.mlir").write_text(IDENTITY)
    (tmp_path / "result0.npy").write_text("old")
    done = shell(f"cd {tmp_path}; trap '' XFSZ; ulimit -f 0; mlirc run f.mlir --input x.npy --output .")
    assert done.returncode == 1 and "cannot write 'result0.npy'" in done.stderr
    assert (tmp_path / "result0.npy").read_text() == "old"


def test_a_closed_pipe_is_quiet():
    assert shell("yes 'module {}' | head -100000 | mlirc opt | head -1").stderr == ""
