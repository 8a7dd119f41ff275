"""Sparse kernels, called from Python, beside SciPy and NumPy."""

from functools import cache

import numpy as np
import pytest
import scipy.sparse

import mlirc

THREADS = {"mlirc": 1, "mlirc on two threads": 2}
PER_ROW = 10
COLUMNS = 32

pytestmark = [
    pytest.mark.parametrize("contestant", [*THREADS, "SciPy"]),
    pytest.mark.parametrize("pattern", ["uniform", "banded", "power-law"]),
    pytest.mark.parametrize("rows", [pytest.param(20_000, marks=pytest.mark.small), 1_000_000]),
]


@cache
def matrix(pattern, rows, seed=0):
    rng, count = np.random.default_rng(seed), PER_ROW * rows
    row = rng.integers(0, rows, count)
    column = rng.integers(0, rows, count)
    if pattern == "banded":
        column = (row + rng.integers(-2 * PER_ROW, 2 * PER_ROW + 1, count)) % rows
    elif pattern == "power-law":
        row = rng.permutation(rows)[(rows * rng.random(count) ** 3).astype(int)]
    return scipy.sparse.csr_array((rng.random(count), (row.astype(np.int32), column.astype(np.int32))), (rows, rows))


def dense(*shape, dtype=np.float64):
    return np.random.default_rng(1).random(shape, dtype)


@pytest.fixture
def race(contest, contestant, pattern, rows):
    """`race(name, ours, theirs)` times one of the two, and checks it against the other. `ours` takes the threads."""

    def run(name, ours, theirs):
        function = (lambda: ours(THREADS[contestant])) if contestant in THREADS else theirs
        result, expected = contest(f"{name} {pattern} {rows:,}", contestant, function), theirs()
        assert abs(result - expected).max() <= 1e-4 * abs(expected).max()

    return run


def einsum(subscripts, *operands):
    return lambda threads: mlirc.einsum(subscripts, *operands, threads=threads)


def test_spmv(race, pattern, rows):
    a, x = matrix(pattern, rows), dense(rows)
    race("SpMV", einsum("ij,j->i", a, x), lambda: a @ x)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_spmm(race, pattern, rows, dtype):
    a, x = matrix(pattern, rows).astype(dtype), dense(rows, COLUMNS, dtype=dtype)
    race(f"SpMM {dtype}", einsum("ij,jk->ik", a, x), lambda: a @ x)


@cache
def addition(threads):
    text = """!CSR = tensor<?x?xf64, #sparse_tensor.encoding<{
      map = (i, j) -> (i : dense, j : compressed), posWidth = 32, crdWidth = 32}>>
    func.func @add(%a: !CSR, %b: !CSR) -> !CSR {
      %sum = arith.addf %a, %b : !CSR
      return %sum : !CSR
    }"""
    return mlirc.compile(text, threads=threads)["add"]


def test_add(race, pattern, rows):
    a, b = matrix(pattern, rows), matrix(pattern, rows, 1)
    race("CSR + CSR", lambda threads: addition(threads)(a, b), lambda: a + b)


def test_product(race, pattern, rows):
    a, b = matrix(pattern, rows), matrix(pattern, rows, 1)
    a = a[:100_000]  # the whole product of the large ones would take gigabytes

    def sorted_product():
        product = a @ b
        product.sort_indices()
        return product

    race("CSR x CSR", einsum("ij,jk->ik", a, b), sorted_product)


def test_sddmm(race, pattern, rows):
    a = matrix(pattern, rows)[:100_000]  # NumPy gathers 32 numbers for each entry, twice
    left, right = dense(a.shape[0], COLUMNS), dense(rows, COLUMNS)
    row = a.tocoo().row

    def gathered():
        values = a.data * np.einsum("nk,nk->n", left[row], right[a.indices])
        return scipy.sparse.csr_array((values, a.indices, a.indptr), a.shape)

    race("SDDMM", einsum("ij,ik,jk->ij", a, left, right), gathered)
