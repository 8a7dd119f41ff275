"""Products with a dense operand, whose rows are prefetched up to the last entry."""

import numpy as np
import pytest
import scipy.sparse

import mlirc


@pytest.mark.parametrize("entries", [0, 1, 300])
@pytest.mark.parametrize("columns", [3, 100])
def test_dense_operand(columns, entries):
    rng = np.random.default_rng(0)
    rows = 1000
    left, right = rng.random((20, columns)), rng.random((rows, columns))
    i, j = rng.integers(0, 20, entries), rows - 1 - rng.permutation(rows)[:entries]
    sparse = scipy.sparse.csr_array((np.ones(entries), (i, j)), (20, rows))
    np.testing.assert_allclose(mlirc.einsum("ij,jk->ik", sparse, right), sparse @ right)
    sampled = mlirc.einsum("ij,ik,jk->ij", sparse, left, right).tocoo()
    assert sampled.nnz == entries
    np.testing.assert_allclose(sampled.data, (left[sampled.row] * right[sampled.col]).sum(1))
