"""A user's dialect on each command, from a file and from an installed package."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.support import ENVIRONMENT, ROOT, command, python

PLUGIN = ROOT / "examples" / "custom_dialect.py"
PROGRAM = """func.func private @square(%x: !dual.number<f32>) -> !dual.number<f32> {
  %y = dual.mul %x, %x : !dual.number<f32>
  return %y : !dual.number<f32>
}
func.func @main() -> f32 {
  %three = arith.constant 3.0 : f32
  %x = dual.make %three, %three : f32
  %y = call @square(%x) : (!dual.number<f32>) -> !dual.number<f32>
  %r = dual.slope %y : !dual.number<f32>
  return %r : f32
}"""
HEAD = """from mlirc.ir import *
from mlirc.ir.types import i32
from mlirc.rewrite import *
mine, x, y = Dialect("mine"), Variable("x"), Variable("y")
class Neg(Op, name="mine.neg"): operand, result = Operand(i32), Result(i32)
"""


def test_each_command_loads_a_file(tmp_path):
    assert "dual.mul %arg0, %arg0 : !dual.number<f32>" in command("opt", f"--load={PLUGIN}", stdin=PROGRAM).stdout
    assert command("run", "-", "--load", PLUGIN, stdin=PROGRAM).stdout == "1.800000e+01\n"
    assert "fmul" in command("compile", "-", "--load", PLUGIN, "-O0", "--emit=ll", "-o", "-", stdin=PROGRAM).stdout


def test_a_batch_takes_the_plugin_along_and_the_cache_sees_it_change(tmp_path):
    (tmp_path / "a.mlir").write_text(PROGRAM)
    shutil.copy(PLUGIN, tmp_path / "dual.py")
    cached = ENVIRONMENT | {"MLIRC_CACHE_DIR": str(tmp_path / "cache"), "MLIRC_CACHE_SIZE": "100"}

    def status():
        done = command("batch", "a.mlir", "-o", "out", "--load", "dual.py", "--report=-", cwd=tmp_path, env=cached)
        return json.loads(done.stdout)["status"]

    assert [status(), status()] == ["compiled", "cached"]
    (tmp_path / "dual.py").write_text(PLUGIN.read_text().replace("u * v,", "u + v,"))
    assert status() == "compiled"


def test_an_installed_package_needs_no_flag(tmp_path):
    shutil.copy(PLUGIN, tmp_path / "duals.py")
    (folder := tmp_path / "duals-1.dist-info").mkdir()
    (folder / "METADATA").write_text("Name: duals\nVersion: 1\n")
    (folder / "entry_points.txt").write_text("[mlirc.plugins]\ndual = duals\n")
    installed = ENVIRONMENT | {"PYTHONPATH": f"{tmp_path}:{ROOT}"}
    assert command("run", "-", stdin=PROGRAM, env=installed).stdout == "1.800000e+01\n"
    assert ",dual," in command("opt", "--show-dialects", env=installed).stdout


def test_a_pass_becomes_a_flag(tmp_path):
    (tmp_path / "p.py").write_text(
        f"{HEAD}@register_pass\ndef count_ops(root, *, times=1): print(len(root.walk()) * times)"
    )
    assert command(
        "opt", "--load", tmp_path / "p.py", "--count-ops=times=3", stdin="module { module {} }"
    ).stdout.count("3\n")
    assert "--count-ops" in command("opt", "--load", tmp_path / "p.py", "--help").stdout


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ('class A(Op, name="mine.a"): syntax = "$nothing attr-dict"', "nothing"),
        ('class A(Op, name="other.a"): ...', "after a Dialect of your own"),
        ('class A(Op, name="mine.a"): result = Result(like="lhs")', "not a field"),
        ('class A(Op, name="mine.a"): lhs = Operand(int)', "a field allows"),
        ('class T(Type, name="mine.t"): size: list', "'size' must be"),
        ("Neg(x) >> y", "not in the pattern"),
        ("Neg(x, y) >> x", "takes 1 operands"),
        ("Neg(x) >> Neg(x + 1)", "name the op"),
        ("Neg(x) >> -x", "only an attribute"),
        ("Rules(Neg(x))", "pattern >> replacement"),
        ("class A(:", "SyntaxError"),
    ],
)
def test_a_mistake_is_reported_where_it_is_written(tmp_path, mistake, message):
    (tmp_path / "p.py").write_text(HEAD + mistake)
    done = command("opt", "--load", "p.py", cwd=tmp_path)
    assert done.returncode == 1 and done.stderr.startswith("p.py:6:") and message in done.stderr


def test_a_pattern_that_raises_is_named_with_the_op(tmp_path):
    (tmp_path / "p.py").write_text(HEAD + "mine.lowering = Lowering((Neg, lambda op, b: op.missing))")
    text = 'func.func @main(%x: i32) -> i32 {\n  %y = "mine.neg"(%x) : (i32) -> i32\n  return %y : i32\n}'
    done = command("run", "-", "--load", "p.py", stdin=text, cwd=tmp_path)
    assert done.stderr.startswith("<stdin>:2:8: error: 'mine.neg'") and "p.py:6 raised AttributeError" in done.stderr


def test_a_dialect_on_tensors_whose_rule_computes_an_attribute():
    assert (
        python("""
import numpy as np, mlirc
from mlirc.dialects import tensor
from mlirc.ir import *
from mlirc.ir.kinds import I64
from mlirc.ir.traits import PURE
from mlirc.rewrite import *
wave, x, m, n = Dialect("wave"), Variable("x"), Variable("m"), Variable("n")
class Fade(Op, name="wave.fade", traits=PURE):
    source, by, result = Operand(), Attr(I64), Result(like="source")
    syntax = "$source `by` $by attr-dict `:` type($source)"
wave.rules, wave.lowering = Rules(Fade(Fade(x, by=m), by=n) >> Fade(x, by=m + n)), Lowering()
@wave.lowering(Fade)
def fade(op, b):
    return tensor.extract_slice(b, tensor.pad(b, op.source, [op.by], [0], 0.0), [0], op.source.shape) * 0.5**op.by
module = mlirc.parse('''func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> {
  %a = wave.fade %x by 1 : tensor<?xf32>
  %b = wave.fade %a by 2 : tensor<?xf32>
  return %b : tensor<?xf32> }''')
module.run_passes("canonicalize")
print([op.by for op in module.walk(Fade)], mlirc.compile(module)["f"](np.float32([8, 16, 24, 32, 40])))
""")
        == "[3] [0. 0. 0. 1. 2.]\n"
    )


def test_an_op_with_no_lowering_is_named_at_its_place(tmp_path):
    (tmp_path / "p.py").write_text(HEAD)
    text = 'func.func @main(%x: i32) -> i32 {\n  %y = "mine.neg"(%x) : (i32) -> i32\n  return %y : i32\n}'
    assert command("run", "-", "--load", tmp_path / "p.py", stdin=text).stderr.startswith(
        "<stdin>:2:8: error: 'mine.neg'"
    )


def test_mypy_checks_a_users_code(tmp_path):
    wrong = tmp_path / "wrong.py"
    wrong.write_text(
        PLUGIN.read_text() + "\n\ndef wrong(op: Add, b: Builder) -> int:\n    b.loop('n')\n    return op.lhs\n"
    )
    done = subprocess.run([sys.executable, "-m", "mypy", wrong], cwd=ROOT, capture_output=True, text=True)
    assert "Found 2 errors" in done.stdout and "[arg-type]" in done.stdout and "[return-value]" in done.stdout


@pytest.mark.parametrize("name", sorted(each.name for each in (ROOT / "examples").glob("*.py")))
def test_an_example_runs(name):
    assert python("import runpy, sys; runpy.run_path(sys.argv[1], run_name='__main__')", ROOT / "examples" / name)


@pytest.mark.native
def test_the_c_example_runs(tmp_path):
    for name in ("demo.onnx", "model.c"):
        shutil.copy(ROOT / "examples" / name, tmp_path)
    line = (tmp_path / "model.c").read_text().splitlines()[1].removeprefix("//")
    printed = subprocess.check_output(line, shell=True, cwd=tmp_path, env=ENVIRONMENT, text=True).split()
    assert max(printed) == printed[3] == "0.86"
