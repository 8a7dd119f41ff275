"""Past each limit the refusal is quick and clear, under a cap on memory and on processor time."""

import resource

import pytest

from tests.support import command

pytestmark = pytest.mark.native
SPLAT = "tensor<100000x100000xf32>"
HUGE = 1 << 33
ARRAY = f"!llvm.array<{HUGE} x i8>"


def identity(type):
    return f"func.func @f(%x: {type}) -> {type} {{ %y = arith.addi %x, %x : {type} return %y : {type} }}"


def capped(*arguments, stdin):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    return command(*arguments, stdin=stdin, preexec_fn=cap)


CASES = {
    "regions": ("module {" * 100_000, "levels of nesting"),
    "types": ("func.func private @f(" + "tuple<" * 100_000, "levels of nesting"),
    "attributes": ("module attributes {a.b = " + "[" * 100_000, "levels of nesting"),
    "affine": ("#m = affine_map<(i) -> (" + "(" * 100_000, "nested too deeply"),
    "aliases": ("!t0 = i8\n" + "".join(f"!t{n + 1} = tuple<!t{n}, !t{n}>\n" for n in range(60)), "parts"),
    "rank": (identity(f"tensor<{'1x' * 65}i8>"), "the limit is 64"),
    "width": (identity("i4097"), "1 to 4096"),
    "aggregate": ("llvm.func @f(%x: !llvm.struct<(i8, array<300 x array<300 x i8>>)>) { llvm.return }", "is 65535"),
    "sparse": (f"llvm.mlir.global @g(sparse<0, 1> : tensor<{HUGE}xi8>) : {ARRAY}", "spell out"),
    "splat": (f"llvm.mlir.global @g(dense<1> : tensor<{HUGE}xi8>) : {ARRAY}", "spell out"),
    "converted splat": (f"llvm.mlir.global @g(dense<1> : tensor<{HUGE}xi16>) : {ARRAY}", "spell out"),
    "scalar": (f"llvm.mlir.global @g(1 : i8) : {ARRAY}", "spell out"),
    "list": (f"llvm.mlir.global @g([1 : i8]) : {ARRAY}", "cannot make"),
    "initializer": (
        f"llvm.mlir.global @g() : {ARRAY} {{ %0 = llvm.mlir.zero : {ARRAY} %1 = llvm.mlir.constant(1 : i8) : i8"
        f" %2 = llvm.insertvalue %1, %0[3] : {ARRAY} llvm.return %2 : {ARRAY} }}",
        "spell out",
    ),
    "vector": (identity("vector<1000000xi8>"), "the limit is 16384"),
}


@pytest.mark.parametrize("name", CASES)
def test_a_refusal_is_located(name):
    done = capped("compile", "-", "--emit=asm", "-o", "-", stdin=CASES[name][0])
    assert done.returncode == 1 and done.stderr.startswith("<stdin>:") and CASES[name][1] in done.stderr.splitlines()[0]


@pytest.mark.parametrize("type", [f"tensor<{'1x' * 64}i8>", "i4096", "vector<16384xi8>"])
def test_what_is_at_a_limit_compiles(type):
    assert "llvm.func @f" in capped("compile", "-", "--emit=llvm", "-o", "-", stdin=identity(type)).stdout


def test_a_global_may_be_larger_than_a_value():
    type = "!llvm.array<1000000 x i8>"
    text = f"llvm.mlir.global @g() : {type} {{ %0 = llvm.mlir.zero : {type} llvm.return %0 : {type} }}"
    assert "1000000" in capped("compile", "-", "--emit=asm", "-o", "-", stdin=text).stdout


def test_a_huge_splat_stays_a_splat():
    text = f"""func.func @f() -> {SPLAT} {{
      %one = arith.constant dense<1.0> : {SPLAT}
      %two = arith.addf %one, %one : {SPLAT}
      return %two : {SPLAT}
    }}"""
    assert "dense<2.000000e+00>" in capped("opt", "--canonicalize", stdin=text).stdout
    assert 0 < len(capped("compile", "-", "--emit=asm", "-o", "-", stdin=text).stdout) < 100_000


def test_a_large_constant_is_not_folded():
    type = "tensor<70000xi32>"
    text = f"%a = arith.constant dense<{list(range(70000))}> : {type} %b = arith.addi %a, %a : {type}"
    assert (
        "addi"
        in capped("opt", "--canonicalize", stdin=f"func.func @f() -> {type} {{ {text} return %b : {type} }}").stdout
    )
