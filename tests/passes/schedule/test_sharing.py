"""Equal nests become one function, and nests that differ in anything else stay apart."""

import numpy as np
import pytest

import mlirc
from mlirc.dialects import func
from mlirc.passes.pipeline import Options, lower

TYPE = "memref<?xf32>"


def scaling(source, other, target, factor, op="addf"):
    return f"""linalg.map ins(%{source}, %{other} : {TYPE}, {TYPE}) outs(%{target} : {TYPE})
      (%x: f32, %y: f32, %out: f32) {{
        %factor = arith.constant {factor} : f32
        %scaled = arith.mulf %x, %factor : f32
        %result = arith.{op} %scaled, %y : f32
        linalg.yield %result : f32
      }}"""


@pytest.mark.parametrize(
    ("second", "expected", "calls"),
    [
        (scaling("c", "a", "d", 2.0), lambda a, c: 2 * c + a, 2),
        (scaling("c", "a", "d", 3.0), lambda a, c: 3 * c + a, 0),
        (scaling("c", "a", "d", 2.0, "subf"), lambda a, c: 2 * c - a, 0),
        (scaling("c", "c", "d", 2.0), lambda a, c: 3 * c, 0),
    ],
    ids=["other buffers", "other constant", "other op", "one buffer twice"],
)
def test_two_nests(second, expected, calls):
    text = f"""func.func @f(%a: {TYPE}, %b: {TYPE}, %c: {TYPE}, %d: {TYPE}) {{
      {scaling("a", "b", "c", 2.0)}
      {second}
      return
    }}"""
    module = mlirc.parse(text)
    lower(module, Options(threads=1), stop_after="krnl")
    assert len(module.walk(func.Call)) == calls
    a, b, c, d = np.arange(400, dtype="f4").reshape(4, 100)
    mlirc.compile(text)["f"](a, b, c, d)
    assert np.array_equal(c, 2 * a + b)
    assert np.array_equal(d, expected(a, c))
