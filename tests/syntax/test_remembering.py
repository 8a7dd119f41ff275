"""What the parser and the printer remember of one op is never taken for another."""

from tests.support import python


def test_bounds_print_as_they_are():
    """In a new process, where the syntax's steps and the bounds lie close in memory, and their hashes once met."""
    program = """
import mlirc, re
bounds = [(str(n), str(m)) for n in range(3000) for m in (n, 2999 - n)]
text = "func.func @f() {" + "".join(f"affine.for %i = {n} to {m} {{ }}\\n" for n, m in bounds) + "return }"
print(re.findall(r"(\\d+) to (\\d+)", str(mlirc.parse(text))) == bounds)"""
    assert python(program) == "True\n"


def test_ops_whose_texts_differ_as_the_numbers_of_their_kinds_do():
    program = """
import mlirc
from mlirc.ir import Attr, Dialect, Op
from mlirc.ir.kinds import I64
Dialect("d")
for name in "abcd":
    class Each(Op, name=f"d.{name}"):
        number, syntax = Attr(I64), "$number attr-dict"
lines = [f"d.{name} {number}" for _ in range(3) for name in "abcd" for number in range(8)]
ops = mlirc.parse("\\n".join(lines)).walk()
print([f"{op.name} {op.number}" for op in ops] == lines)"""
    assert python(program) == "True\n"
