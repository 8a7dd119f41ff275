"""A layer of a network as linalg ops, and a loop that is built in Python."""

import numpy as np

import mlirc
from mlirc.dialects import func
from mlirc.dialects.builtin import Module
from mlirc.ir import Builder
from mlirc.ir.types import MemRefType, f32

LAYER = """
func.func @layer(%x: tensor<?x64xf32>, %w: tensor<64x32xf32>, %bias: tensor<?x32xf32>) -> tensor<?x32xf32> {
  %sum = linalg.matmul ins(%x, %w : tensor<?x64xf32>, tensor<64x32xf32>) outs(%bias : tensor<?x32xf32>)
    -> tensor<?x32xf32>
  %y = math.tanh %sum : tensor<?x32xf32>
  return %y : tensor<?x32xf32>
}"""

rng = np.random.default_rng(0)
x, w, bias = (rng.standard_normal(shape, np.float32) for shape in ((100, 64), (64, 32), (100, 32)))
y = mlirc.compile(LAYER)["layer"](x, w, bias)
np.testing.assert_allclose(y, np.tanh(x @ w + bias), atol=1e-4)

module = Module.empty()
b = Builder(module)
with b.at_end(module.top), b.function("positive_sum", [MemRefType((None, 32), f32)], [f32]) as (rows,):
    total = b.variable(0.0, f32)
    with b.loop(rows.shape[0]) as i, b.loop(32) as j, b.when(rows[i, j] > 0.0):
        total.value += rows[i, j]
    b.op(func.Return, [total.value])

answer = mlirc.compile(module)["positive_sum"](y)
np.testing.assert_allclose(answer, y[y > 0].sum(), rtol=1e-4)
print(answer)
