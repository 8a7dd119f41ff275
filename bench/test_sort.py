"""Sorting COO entries, beside NumPy's lexsort and upstream's quicksort."""

import numpy as np
import pytest

import mlirc
from bench.peer import upstream_function

SORT = """func.func @sort(%n: index, %xy: memref<?xi32>, %values: memref<?xf64>) {
  sparse_tensor.sort hybrid_quick_sort %n, %xy jointly %values {perm_map = affine_map<(i, j) -> (i, j)>}
    : memref<?xi32> jointly memref<?xf64>
  return
}"""


@pytest.mark.parametrize("contestant", ["mlirc", "lexsort", "upstream"])
@pytest.mark.parametrize("count", [pytest.param(10_000, marks=pytest.mark.small), 1_000_000, 5_000_000])
def test_sort_coo(contest, tmp_path, count, contestant):
    rng = np.random.default_rng(0)
    rows, values = rng.integers(0, 1_000_000, (count, 2), np.int32), rng.random(count)

    def with_lexsort():
        order = np.lexsort((rows[:, 1], rows[:, 0]))
        return rows.take(order, 0), values.take(order)

    def in_place():
        np.copyto(copies[0], rows)
        np.copyto(copies[1], values)
        sort(count, copies[0].reshape(-1), copies[1])
        return copies

    if contestant != "lexsort":
        sort = mlirc.compile(SORT)["sort"] if contestant == "mlirc" else upstream_function(SORT, "sort", tmp_path)
        copies = rows.copy(), values.copy()
    ordered, _ = contest(f"sort_coo {count:,}", contestant, with_lexsort if contestant == "lexsort" else in_place)
    assert np.array_equal(ordered, with_lexsort()[0])
