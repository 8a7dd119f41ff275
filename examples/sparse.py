"""Multiplies SciPy matrices with einsum, and with a kernel that is written in MLIR."""

import numpy as np
import scipy.sparse

import mlirc

SPMV = """
#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed), posWidth = 32, crdWidth = 32 }>

func.func @spmv(%A: tensor<?x?xf64, #CSR>, %x: tensor<?xf64>, %y: tensor<?xf64>) -> tensor<?xf64> {
  %sum = linalg.matvec ins(%A, %x : tensor<?x?xf64, #CSR>, tensor<?xf64>) outs(%y : tensor<?xf64>) -> tensor<?xf64>
  return %sum : tensor<?xf64>
}
"""

rng = np.random.default_rng(0)
size = 20_000
matrix = scipy.sparse.random_array((size, size), density=10 / size, format="csr", rng=rng)
x, y, factors = rng.random(size), rng.random(size), rng.random((size, 32))

np.testing.assert_allclose(mlirc.compile(SPMV)["spmv"](matrix, x, y), matrix @ x + y)

square = mlirc.einsum("ij,jk->ik", matrix, matrix)
np.testing.assert_allclose(square @ x, matrix @ (matrix @ x))
print(f"the square has {square.nnz:,} entries, as a {type(square).__name__}")

# Computes only the entries of `factors @ factors.T` where the matrix has one.
sampled = mlirc.einsum("ij,ik,jk->ij", matrix, factors, factors)
print(f"the sampled product has {sampled.nnz:,} entries of {size * size:,}")
