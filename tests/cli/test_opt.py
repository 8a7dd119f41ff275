import pytest

from bench.modules import scalar_module
from tests.support import command, needs_upstream, upstream

ADD_ZERO = "func.func @f(%a: i8) -> i8 { %0 = arith.constant 0 : i8 %1 = arith.addi %a, %0 : i8 return %1 : i8 }"


@needs_upstream
@pytest.mark.parametrize("flags", [[], ["--mlir-print-op-generic"], ["--cse"]])
def test_a_large_module_prints_as_upstream_prints_it(flags):
    text = scalar_module(5000)
    assert command("opt", *flags, stdin=text).stdout == upstream("mlir-opt", *flags, stdin=text)


def test_a_failed_piece_prints_nothing_and_the_others_go_on():
    done = command("opt", "-split-input-file", stdin="module @a {}\n// -----\nnonsense\n// -----\nmodule @b {}")
    assert done.returncode == 1
    assert done.stdout == "module @a {\n}\n\n// -----\n// -----\nmodule @b {\n}\n\n"
    assert done.stderr.startswith("<stdin>:3:1: error")


def test_output_goes_to_a_file_and_dumps_to_standard_error(tmp_path):
    done = command("opt", "-", "--canonicalize", "--mlir-print-ir-before-all", "-o", tmp_path / "out", stdin=ADD_ZERO)
    assert (done.returncode, done.stdout) == (0, "")
    assert "arith.addi" in done.stderr
    assert "return %arg0" in (tmp_path / "out").read_text()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["opt", "--canonicalise"], 2, "did you mean 'canonicalize'"),
        (["opt", "-o"], 2, "needs a value"),
        (["opt", "missing.mlir"], 1, "cannot read 'missing.mlir'"),
        (["optimise"], 2, "unknown command"),
    ],
)
def test_exit_status(arguments, status, message):
    done = command(*arguments)
    assert done.returncode == status
    assert message in done.stderr


def test_an_expectation_that_is_not_met_fails():
    done = command("opt", "--verify-diagnostics", stdin="// expected-error @+1 {{oops}}\nmodule {}")
    assert done.returncode == 1
    assert 'expected error "oops" was not produced' in done.stderr


def test_help_describes_every_pass():
    assert "--lower-krnl" in command("opt", "--help").stdout
