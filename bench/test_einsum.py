"""`mlirc.einsum` in forms that no kernel was made for, beside NumPy's einsum and SciPy's operators."""

from functools import partial

import numpy as np
import pytest
import scipy.sparse

import mlirc

ROWS = 50_000


def dense(*shape):
    return np.random.default_rng(0).standard_normal(shape)


def sparse(format):
    return scipy.sparse.random_array((ROWS, ROWS), density=12 / ROWS, rng=0, format=format)


# For each: the operands, and what the peer does if that is not NumPy's einsum. The first word is the subscripts.
CASES = {
    "ij,jk->ik 3x3": lambda: ([dense(3, 3)] * 2, partial(np.einsum, "ij,jk->ik")),
    "ij,jk->ik complex": lambda: ([dense(200, 200) + 1j] * 2, np.matmul),
    "ji,jk->ik": lambda: ([dense(300, 400), dense(300, 200)], None),
    "bij,bjk->bik 3x3": lambda: ([dense(5000, 3, 3)] * 2, np.matmul),
    "abcd,aecf->bedf": lambda: ([dense(14, 14, 14, 14)] * 2, None),
    "ij,j->i COO": lambda: ([sparse("coo"), dense(ROWS)], lambda a, x: a @ x),
    "ij,jk->ik COO by dense": lambda: ([sparse("coo"), dense(ROWS, 8)], lambda a, x: a @ x),
    "ki,ij->kj dense by CSR": lambda: ([dense(8, ROWS), sparse("csr")], lambda x, a: x @ a),
    "ij,j->ij CSR": lambda: ([sparse("csr"), dense(ROWS)], lambda a, x: a * x),
    "ij->ji CSR": lambda: ([sparse("csr")], lambda a: a.T.tocsr()),
}


@pytest.mark.parametrize("contestant", ["mlirc", "peer"])
@pytest.mark.parametrize("name", [pytest.param(each, marks=[pytest.mark.small] * ("3x3" in each)) for each in CASES])
def test_einsum(contest, contestant, name):
    subscripts, (operands, peer) = name.split()[0], CASES[name]()
    theirs = partial(peer or partial(np.einsum, subscripts, optimize=True), *operands)
    ours = partial(mlirc.einsum, subscripts, *operands, threads=1)
    result = contest(f"einsum {name}", contestant, ours if contestant == "mlirc" else theirs)
    assert abs(result - theirs()).max() <= 1e-12 * abs(result).max()
