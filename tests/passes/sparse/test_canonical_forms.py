"""Canonicalizing leaves reshapes of sparse tensors for the sparsifier."""

import numpy as np
import pytest

import mlirc

SPARSE = "#sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>"
RESULT = f"tensor<2x3xf64, {SPARSE}>"
RESHAPES = {
    "a dense constant": f"""%flat = arith.constant dense<[1.0, 0.0, 2.0, 0.0, 0.0, 3.0]> : tensor<6xf64>
      %result = tensor.expand_shape %flat [[0, 1]] output_shape [2, 3] : tensor<6xf64> into {RESULT}""",
    "a sparse matrix": f"""%tall = arith.constant dense<[[1.0, 0.0], [2.0, 0.0], [0.0, 3.0]]> : tensor<3x2xf64>
      %sparse = sparse_tensor.convert %tall : tensor<3x2xf64> to tensor<3x2xf64, {SPARSE}>
      %shape = arith.constant dense<[2, 3]> : tensor<2xi32>
      %result = tensor.reshape %sparse(%shape) : (tensor<3x2xf64, {SPARSE}>, tensor<2xi32>) -> {RESULT}""",
}


@pytest.mark.parametrize("source", RESHAPES)
def test_reshape(source):
    module = mlirc.parse(f"func.func @f() -> {RESULT} {{ {RESHAPES[source]}\nreturn %result : {RESULT} }}")
    module.run_passes("canonicalize")
    assert np.array_equal(mlirc.compile(str(module))["f"]().toarray(), [[1, 0, 2], [0, 0, 3]])
