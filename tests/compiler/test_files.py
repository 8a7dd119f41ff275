"""Objects, libraries and executables, used from C."""

import ctypes
import platform
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from mlirc.runtime import RUNTIME_LIBRARY
from tests.support import command

HERE = Path(__file__).parent
IS_X86 = platform.machine() == "x86_64"
PORTABLE = ["--cpu", "x86-64-v2" if IS_X86 else "generic"]  # valgrind lacks the newest instructions
WEIGHTS = np.arange(4096, dtype=np.float32)

KERNELS = f"""
func.func @divide(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {{
  %r = arith.divsi %a, %b : tensor<?xi32>
  return %r : tensor<?xi32>
}}
func.func @weigh(%a: tensor<2x2048xf32>) -> tensor<2x2048xf32> {{
  %weights = arith.constant dense<"0x{WEIGHTS.tobytes().hex()}"> : tensor<2x2048xf32>
  %r = arith.mulf %a, %weights : tensor<2x2048xf32>
  return %r : tensor<2x2048xf32>
}}
func.func private @helper(%a: i32, %b: i32) -> i32 {{
  %r = arith.divsi %a, %b : i32
  return %r : i32
}}
func.func @quotient(%a: i32, %b: i32) -> i32 {{
  %r = call @helper(%a, %b) : (i32, i32) -> i32
  return %r : i32
}}
"""
VIEWS = """
memref.global "private" constant @table : memref<2xi32> = dense<[5, 6]>
func.func @aliases(%m: memref<2xi32>) -> (memref<2xi32>, memref<2xi32>, memref<2xi32>, memref<*xi32>) {
  %global = memref.get_global @table : memref<2xi32>
  %new = memref.alloc() : memref<2xi32>
  memref.copy %m, %new : memref<2xi32> to memref<2xi32>
  %again = memref.cast %new : memref<2xi32> to memref<*xi32>
  return %m, %global, %new, %again : memref<2xi32>, memref<2xi32>, memref<2xi32>, memref<*xi32>
}
func.func @element(%m: memref<?xi32>, %i: index) -> i32 {
  %r = memref.load %m[%i] : memref<?xi32>
  return %r : i32
}
"""


def made(path, source, *flags):
    done = command("compile", "-", "-o", path, *flags, stdin=source)
    assert done.returncode == 0, done.stderr
    return path


def caller(folder, *inputs):
    flags = ["-Wall", "-Wextra", "-Werror", f"-I{folder}", "-lm", "-pthread"]
    subprocess.run(["cc", HERE / "caller.c", *inputs, *flags, "-o", folder / "caller"], check=True)
    return folder / "caller"


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("libraries")
    return made(folder / "kernels.so", KERNELS, "--threads=3", *PORTABLE), made(folder / "views.so", VIEWS, *PORTABLE)


def test_two_libraries_from_c(libraries):
    assert subprocess.check_output([caller(libraries[0].parent, *libraries)], env={}) == b"ok\n"


@pytest.mark.skipif(not shutil.which("valgrind"), reason="needs valgrind")
def test_nothing_leaks_under_valgrind(libraries):
    flags = ["-q", "--error-exitcode=9", "--leak-check=full", "--errors-for-leak-kinds=all", "--show-leak-kinds=all"]
    assert subprocess.check_output(["valgrind", *flags, caller(libraries[0].parent, *libraries)]) == b"ok\n"


def test_two_objects_link_with_the_runtime(tmp_path):
    objects = made(tmp_path / "kernels.o", KERNELS), made(tmp_path / "views.o", VIEWS)
    assert subprocess.check_output([caller(tmp_path, *objects, RUNTIME_LIBRARY)]) == b"ok\n"


def test_a_library_hides_private_functions_and_needs_no_python(libraries):
    library = ctypes.CDLL(libraries[0])
    assert library.quotient(9, 3) == 3 and not hasattr(library, "helper")
    assert b"libpython" not in libraries[0].read_bytes()


def test_a_module_that_is_already_lowered_still_reports_errors(tmp_path):
    source = "func.func @quotient(%a: i32, %b: i32) -> i32 attributes {llvm.emit_c_interface} {"
    lowered = made(tmp_path / "lowered.mlir", source + "%r = arith.divsi %a, %b : i32 return %r : i32 }")
    library = ctypes.CDLL(made(tmp_path / "lowered.so", lowered.read_text()))
    library.mlirc_last_error.restype = ctypes.c_char_p
    assert library._mlir_ciface_quotient(9, 0) == 0 and b"division by zero" in library.mlirc_last_error()


@pytest.mark.parametrize(("flag", "status", "errors"), [("true", 3, ""), ("false", 1, "it is false")])
def test_an_executable(tmp_path, flag, status, errors):
    source = f"""func.func @main() -> i32 {{
      %flag = arith.constant {flag}
      %status = arith.constant 3 : i32
      vector.print %status : i32
      cf.assert %flag, "it is false"
      return %status : i32
    }}"""
    done = subprocess.run([made(tmp_path / "program", source)], capture_output=True, text=True, env={})
    assert (done.returncode, done.stdout) == (status, "3\n") and errors in done.stderr


def test_only_linking_needs_a_c_compiler(tmp_path, monkeypatch):
    monkeypatch.setenv("CC", str(tmp_path / "absent"))
    assert made(tmp_path / "views.o", VIEWS).read_bytes().startswith(b"\x7fELF")
    done = command("compile", "-", "-o", tmp_path / "views.so", stdin=VIEWS)
    assert done.returncode == 1 and "linking needs a C compiler" in done.stderr


def test_an_aarch64_object(tmp_path):
    code = made(tmp_path / "kernels.o", KERNELS, "--target=aarch64-linux-gnu", "--cpu=neoverse-n1").read_bytes()
    assert int.from_bytes(code[18:20], "little") == 183  # ELF's number for AArch64
    assert WEIGHTS.tobytes() in code


@pytest.mark.parametrize(
    ("target", "cpu", "registers"),
    [("aarch64", "generic", ".4s"), ("x86_64", "haswell", "ymm"), ("x86_64", "znver4", "zmm")],
)
def test_vectors_are_as_wide_as_the_processor_has(tmp_path, target, cpu, registers):
    lines = made(tmp_path / "kernels.s", KERNELS, "--target", target, "--cpu", cpu).read_text().splitlines()
    assert any("mul" in line and registers in line for line in lines)
