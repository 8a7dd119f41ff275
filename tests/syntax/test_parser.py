import pytest

import mlirc
from mlirc.ir import Attr, Body, CompileError, Dialect, Op, Operand, Operands, OptionalOperand, Result
from mlirc.ir.constraints import AnyFloat
from mlirc.ir.kinds import I64, Enumeration, Unit
from mlirc.ir.traits import NO_TERMINATOR
from mlirc.ir.types import index
from tests.support import command

Dialect("toy")


class Blend(Op, name="toy.blend"):
    mode = Attr(Enumeration("over under"))
    base = Operand(AnyFloat)
    layers = Operands(like="base")
    limit = OptionalOperand(index)
    passes = Attr(I64, default=1)
    exact = Attr(Unit)
    result = Result(like="base")
    syntax = """$mode $base `[` $layers `]` (`upto` $limit^)? oilist(`passes` $passes | `exact` $exact)
        attr-dict `:` type($result)"""


class Scope(Op, name="toy.scope", traits=NO_TERMINATOR):
    values = Operands()
    body = Body(arguments=("values",))
    syntax = "`(` bind($body, $values) `)` `:` type($values) $body attr-dict"


def test_a_format_reads_and_prints_a_new_dialect():
    module = mlirc.parse("""
        func.func @f(%x: f32, %n: index) {
          toy.scope(%y = %x) : f32 {
            %0 = toy.blend under %x[%y, %y] upto %n exact passes 3 {note} : f32
            %1 = toy.blend over %0[] passes 1 : f32
          }
          return
        }""")
    assert "toy.scope(%arg2 = %arg0) : f32 {" in str(module)
    assert "toy.blend under %arg0[%arg2, %arg2] upto %arg1 passes 3 exact {note} : f32" in str(module)
    assert "toy.blend over %0[] : f32" in str(module)
    first, second = module.walk(Blend)
    assert (first.mode, len(first.layers), first.passes, first.exact) == ("under", 2, 3, True)
    assert (second.limit, second.passes, second.exact) == (None, 1, False)


def test_a_mistake_in_a_format_names_the_op():
    with pytest.raises(TypeError, match="toy.misdeclared.*nothing"):

        class Misdeclared(Op, name="toy.misdeclared"):
            syntax = "$nothing attr-dict"


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        ("module { % }", "1:10", "expected an SSA value"),
        ("\n  %0 = arith.adddi", "2:8", "did you mean 'arith.addi'"),
        ("%0 = arith.addi %a, %a : i32", "1:17", "undeclared SSA value"),
        ("%0 = arith.constant 1 : i32\n%0 = arith.constant 1 : i32", "2:1", "redefinition"),
        ("%0 = arith.constant 1 : i32\n%1 = arith.negf %0 : f32", "2:17", "different type"),
        ("%0 = arith.constant 1 : f32", "1:21", "trailing dot"),
        ("%0 = arith.constant dense<[1, 2]> : tensor<3xi8>", "1:27", "does not match"),
        ("func.func private @f(vector<0xf32>)", "1:22", "invalid vector size"),
        ("func.func @f() {\n  cf.br ^gone\n}", "2:9", "undefined block"),
        ('"other.op"() : () -> ()', "1:1", "--allow-unregistered-dialect"),
        ('module attributes {a.b = "open} {}', "1:26", "end this string"),
        ("func.func private @f(" + "tuple<" * 500, "1:622", "levels of nesting"),
        ("module {" * 5000, "1:8001", "levels of nesting"),
    ],
)
def test_errors_are_located(text, place, message):
    with pytest.raises(CompileError) as caught:
        mlirc.parse(text, name="in.mlir")
    assert str(caught.value).startswith(f"in.mlir:{place}: error: ")
    assert message in caught.value.message


def test_a_diagnostic_shows_the_line_with_a_caret():
    done = command("opt", stdin="module {\n\t%0 = arith.constant x\n}")
    assert done.returncode == 1
    assert done.stderr.splitlines()[1:] == ["\t%0 = arith.constant x", "\t                    ^"]


def test_files_as_windows_saves_them(tmp_path):
    text = "// größe\nfunc.func private @f(i32)\n"
    path = tmp_path / "in.mlir"
    for encoding in ("utf-8-sig", "cp1252"):
        path.write_text(text, encoding, newline="\r\n")
        assert command("opt", path).stdout == command("opt", stdin=text).stdout != ""
    path.write_text(text, "utf-16")
    assert "UTF-8" in command("opt", path).stderr


def test_every_truncation_of_a_file_is_a_diagnostic_or_a_module(request):
    text = (request.path.parent / "builtin.mlir").read_text()
    text = "\n".join(line for line in text.splitlines() if not line.startswith("//"))
    refused = 0
    for length in range(len(text)):
        try:
            mlirc.parse(text[:length], allow_unregistered_dialect=True)
        except CompileError:
            refused += 1
    assert refused > len(text) // 2
