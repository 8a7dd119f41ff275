"""What `mlirc.compile` takes, and what it refuses."""

import math
import platform
import subprocess

import pytest

import mlirc
from tests.support import command

INCREMENT = "func.func @f(%x: i32) -> i32 { %1 = arith.constant 1 : i32 %r = arith.addi %x, %1 : i32 return %r : i32 }"
EXTERNAL = """func.func private @cbrt(f64) -> f64
func.func @f(%x: f64) -> f64 { %r = call @cbrt(%x) : (f64) -> f64 return %r : f64 }"""


def test_text_a_path_or_a_module_which_stays_as_it_was(tmp_path):
    (tmp_path / "f.mlir").write_text(INCREMENT)
    module = mlirc.parse(INCREMENT)
    for source in (INCREMENT, tmp_path / "f.mlir", str(tmp_path / "f.mlir"), module):
        assert mlirc.compile(source)["f"](2) == 3
    assert str(module) == str(mlirc.parse(INCREMENT))


def test_only_public_functions_are_there():
    library = mlirc.compile(EXTERNAL)
    assert list(library) == ["f"]
    with pytest.raises(KeyError, match="no public function 'cbrt'"):
        library["cbrt"]


def test_shared_libraries_come_before_libm(tmp_path):
    line = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "own.so"]
    subprocess.run(line, input=b"double cbrt(double x) { return -x; }", check=True)
    assert mlirc.compile(EXTERNAL)["f"](8) == 2
    assert mlirc.compile(EXTERNAL, shared_libs=[tmp_path / "own.so"])["f"](8) == -8


@pytest.mark.parametrize("level", [0, 3])
def test_a_function_may_have_the_name_of_one_in_libm(level):
    source = "func.func @tanh(%x: f64) -> f64 { %r = math.tanh %x : f64 return %r : f64 }"
    assert mlirc.compile(source, opt_level=level)["tanh"](1) == pytest.approx(math.tanh(1))


def test_helpers_of_the_code_generator():
    library = mlirc.compile("""
      func.func @narrow(%x: f64) -> (f16, bf16) {
        %half = arith.truncf %x : f64 to f16
        %brain = arith.truncf %x : f64 to bf16
        return %half, %brain : f16, bf16
      }
      func.func @square_over(%x: i64, %y: i64) -> i64 {
        %a = arith.extsi %x : i64 to i128
        %b = arith.extsi %y : i64 to i128
        %square = arith.muli %a, %a : i128
        %wide = arith.divsi %square, %b : i128
        %r = arith.trunci %wide : i128 to i64
        return %r : i64
      }""")
    narrow = library["narrow"]
    assert narrow(1 + 2**-11) == (1, 1) and narrow(1 + 3 * 2**-11) == (1 + 2**-9, 1)  # ties go to even
    assert narrow(1 + 2**-8 + 2**-40) == (1 + 2**-8, 1 + 2**-7)  # rounded once, not through f32
    assert narrow(-65520) == (-math.inf, -65536) and narrow(2**-24) == (2**-24, 2**-24)
    assert narrow(2**-133) == (0, 2**-133) and all(map(math.isnan, narrow(math.nan)))
    assert library["square_over"](3 << 58, 9 << 58) == 1 << 58


def test_constructors_and_destructors_run_by_priority():
    functions = "".join(
        f"llvm.func @f{n}() {{ %n = llvm.mlir.constant({n}) : i64 llvm.call @printI64(%n) : (i64) -> () llvm.return }}"
        for n in range(5)
    )
    lists = """llvm.func @printI64(i64)
      llvm.mlir.global_ctors ctors = [@f1, @f0], priorities = [2 : i32, 1 : i32], data = [#llvm.zero, #llvm.zero]
      llvm.mlir.global_dtors dtors = [@f4, @f3], priorities = [1 : i32, 2 : i32], data = [#llvm.zero, #llvm.zero]"""
    assert command("run", "-", "-e", "f2", stdin=functions + lists).stdout == "01234"


REFUSED = {
    "nor a library": "func.func private @absent()\nfunc.func @f() { call @absent() : () -> () return }",
    "__atomic_load": "func.func @f(%a: i64) -> i64 { %p = llvm.inttoptr %a : i64 to !llvm.ptr "
    "%x = llvm.load %p atomic seq_cst {alignment = 1 : i64} : !llvm.ptr -> i64 return %x : i64 }",
    "thread-local": "llvm.mlir.global thread_local @g(3 : i32) : i32",
    "llvm.inline_asm": 'llvm.func @f() { llvm.inline_asm has_side_effects "nonsense", "" : () -> () llvm.return }',
    "amdgcn": "llvm.func @llvm.amdgcn.s.barrier()\n"
    "llvm.func @f() { llvm.call @llvm.amdgcn.s.barrier() : () -> () llvm.return }",
}
if platform.machine() == "x86_64":
    REFUSED["scalable"] = """llvm.func @f(%p: !llvm.ptr) { %v = llvm.load %p : !llvm.ptr -> vector<[4]xf32>
      llvm.store volatile %v, %p : vector<[4]xf32>, !llvm.ptr llvm.return }"""


@pytest.mark.parametrize("reason", REFUSED)
def test_what_cannot_run_is_a_located_error(reason):
    with pytest.raises(mlirc.CompileError, match=rf"<string>:1:\d+: error: .*{reason}"):
        mlirc.compile(REFUSED[reason] + "\n")
