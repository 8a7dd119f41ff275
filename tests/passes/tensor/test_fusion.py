import numpy as np
import pytest

import mlirc
from mlirc.dialects import linalg

T = "tensor<6x6xf32>"
ROW = "tensor<6xf32>"
x = np.random.default_rng(0).standard_normal((6, 6), np.float32)


def unary(name, source):
    return f"linalg.{name} ins({source} : {T}) outs(%e : {T}) -> {T}"


def binary(name, left, right):
    return f"linalg.{name} ins({left}, {right} : {T}, {T}) outs(%e : {T}) -> {T}"


def transposed(source):
    return f"linalg.transpose ins({source} : {T}) outs(%e : {T}) permutation = [1, 0]"


COLUMN = f"""linalg.generic {{indexing_maps = [affine_map<(i, j) -> (i, j)>],
    iterator_types = ["parallel", "parallel"]}}
    outs(%e : {T}) {{ ^bb0(%out: f32):
      %j = linalg.index 1 : index
      %k = arith.index_cast %j : index to i32
      %f = arith.sitofp %k : i32 to f32
      linalg.yield %f : f32 }} -> {T}"""
ROW_SUMS = f"linalg.reduce {{ arith.addf }} ins(%0 : {T}) outs(%row : {ROW}) dimensions = [1]"
SPREAD = f"linalg.broadcast ins(%1 : {ROW}) outs(%e : {T}) dimensions = [0]"

CASES = {
    "a chain": ([unary("abs", "%x"), unary("sqrt", "%0"), binary("mul", "%1", "%x")], 1, np.sqrt(abs(x)) * x),
    "a diamond": ([unary("abs", "%x"), unary("negf", "%0"), binary("mul", "%0", "%1")], 1, -x * x),
    "through a transpose": ([unary("abs", "%x"), transposed("%0"), binary("add", "%1", "%x")], 1, abs(x).T + x),
    "an index, transposed": ([COLUMN, transposed("%0")], 1, np.arange(6.0)[:, None] + 0 * x),
    "read in two orders": ([unary("abs", "%x"), transposed("%0"), binary("add", "%0", "%1")], 2, abs(x) + abs(x).T),
    "into a reduction": ([unary("abs", "%x"), ROW_SUMS, SPREAD], 2, x[0] + abs(x).sum(1) + 0 * x),
    "not into a product": (
        [unary("abs", "%x"), f"linalg.matmul ins(%0, %x : {T}, {T}) outs(%x : {T}) -> {T}"],
        2,
        x + abs(x) @ x,
    ),
    "over its own result": (
        [unary("abs", "%x"), f"linalg.sqrt ins(%0 : {T}) outs(%0 : {T}) -> {T}"],
        1,
        np.sqrt(abs(x)),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_fusion(case):
    ops, kernels, expected = CASES[case]
    body = "\n".join(f"%{number} = {op}" for number, op in enumerate(ops))
    module = mlirc.parse(f"""func.func @f(%x: {T}, %row: {ROW}) -> {T} {{
        %e = tensor.empty() : {T}
        {body}
        return %{len(ops) - 1} : {T}
    }}""")
    module.run_passes("linalg-fuse-elementwise-ops")
    assert len(module.walk(linalg.Structured)) == kernels
    np.testing.assert_allclose(mlirc.compile(module, opt_level=0)["f"](x, x[0]), expected, rtol=1e-5, atol=1e-6)
