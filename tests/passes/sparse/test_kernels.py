"""What dense NumPy cannot tell: which entries are stored, and that the cost follows them."""

import numpy as np
import pytest
import scipy.sparse

import mlirc

TYPES = """
#csr = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>
!CSR = tensor<?x?xf64, #csr>
!CSC = tensor<?x?xf64, #sparse_tensor.encoding<{map = (i, j) -> (j : dense, i : compressed)}>>
!DCSR = tensor<?x?xf64, #sparse_tensor.encoding<{map = (i, j) -> (i : compressed, j : compressed)}>>
!Matrix = tensor<?x?xf64>
!Vector = tensor<?xf64>
#ij = affine_map<(i, j) -> (i, j)>
#i = affine_map<(i, j) -> (i)>
#pointwise = {indexing_maps = [#ij, #ij, #ij], iterator_types = ["parallel", "parallel"]}
"""
LIKE_A = """
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %a, %c0 : !CSR
  %n = tensor.dim %a, %c1 : !CSR
  %empty = tensor.empty(%m, %n) : !CSR
"""


def compiled(text, **options):
    return mlirc.compile(mlirc.parse(TYPES + text), **options)["f"]


def matrix(rows, columns, entries, seed=0):
    rng = np.random.default_rng(seed)
    places = rng.integers(0, rows, entries), rng.integers(0, columns, entries)
    return scipy.sparse.csr_array((rng.integers(1, 9, entries).astype(float), places), (rows, columns))


def pointwise(body):
    return compiled(f"""func.func @f(%a: !CSR, %b: !CSR) -> !CSR {{ {LIKE_A}
      %r = linalg.generic #pointwise ins(%a, %b : !CSR, !CSR) outs(%empty : !CSR) {{
        ^bb0(%x: f64, %y: f64, %old: f64):
          {body}
          linalg.yield %new : f64
      }} -> !CSR
      return %r : !CSR
    }}""")


OVERLAP = "{ ^bb0(%p: f64, %q: f64): %s = arith.subf %p, %q : f64  sparse_tensor.yield %s : f64 }"
BINARY = "%new = sparse_tensor.binary %x, %y : f64, f64 to f64 overlap = "
PATTERNS = {
    "%new = arith.subf %x, %y : f64": lambda a, b: ((a != 0) | (b != 0), a - b),
    "%new = arith.mulf %x, %y : f64": lambda a, b: ((a != 0) & (b != 0), a * b),
    BINARY + OVERLAP + " left = identity right = {}": lambda a, b: (a != 0, a - b),
    BINARY + "{} left = identity right = identity": lambda a, b: ((a != 0) ^ (b != 0), a + b),
    """%one = arith.constant 1.0 : f64
    %new = sparse_tensor.unary %x : f64 to f64 present = {} absent = { sparse_tensor.yield %one : f64 }""": (
        lambda a, b: (a == 0, 1)
    ),
    """%four = arith.constant 4.0 : f64
    %kept = sparse_tensor.select %x : f64 {
      ^bb0(%p: f64): %c = arith.cmpf ogt, %p, %four : f64  sparse_tensor.yield %c : i1 }
    %new = arith.addf %kept, %y : f64""": lambda a, b: ((a > 4) | (b != 0), a * (a > 4) + b),
}


@pytest.mark.parametrize("body", PATTERNS, ids=range(len(PATTERNS)))
def test_stored_entries(body):
    a, b = matrix(9, 7, 30), matrix(9, 7, 30, seed=1)
    result = pointwise(body)(a, b).tocoo()
    is_stored, values = PATTERNS[body](a.toarray(), b.toarray())
    np.testing.assert_array_equal(result.coords, is_stored.nonzero())
    np.testing.assert_array_equal(result.toarray(), is_stored * values)


def test_an_absent_factor_hides_infinity():
    function = pointwise("%p = arith.mulf %x, %y : f64  %new = arith.addf %p, %y : f64")
    result = function(scipy.sparse.csr_array([[0.0, 2.0]]), scipy.sparse.csr_array([[np.inf, 3.0]]))
    np.testing.assert_array_equal(result.toarray(), [[np.inf, 9.0]])


@pytest.mark.parametrize(("left", "right"), [("!CSR", "!CSR"), ("!CSR", "!CSC"), ("!CSC", "!DCSR")])
def test_a_product_costs_what_its_entries_do(left, right):
    size = 400_000
    a, b = matrix(size, size, size), matrix(size, size, size, seed=1)
    result = compiled(f"""func.func @f(%a: !CSR, %b: !CSR) -> !CSR {{ {LIKE_A}
      %x = sparse_tensor.convert %a : !CSR to {left}
      %y = sparse_tensor.convert %b : !CSR to {right}
      %r = linalg.matmul ins(%x, %y : {left}, {right}) outs(%empty : !CSR) -> !CSR
      return %r : !CSR
    }}""")(a, b)
    assert (result != a @ b).nnz == 0
    assert scipy.sparse.csr_array((result.data, result.indices, result.indptr), result.shape).has_canonical_format


def test_a_sampled_product_is_never_dense():
    size = 400_000
    a, rng = matrix(size, size, 1000), np.random.default_rng(0)
    u, v = rng.random((size, 5)), rng.random((5, size))
    result = compiled(f"""func.func @f(%a: !CSR, %u: !Matrix, %v: !Matrix) -> !CSR {{ {LIKE_A}
      %zero = arith.constant 0.0 : f64
      %room = tensor.empty(%m, %n) : !Matrix
      %zeros = linalg.fill ins(%zero : f64) outs(%room : !Matrix) -> !Matrix
      %all = linalg.matmul ins(%u, %v : !Matrix, !Matrix) outs(%zeros : !Matrix) -> !Matrix
      %r = linalg.mul ins(%all, %a : !Matrix, !CSR) outs(%empty : !CSR) -> !CSR
      return %r : !CSR
    }}""")(a, u, v)
    row, column = a.tocoo().coords
    np.testing.assert_allclose(result.data, a.data * np.einsum("nk,kn->n", u[row], v[:, column]))


@pytest.mark.parametrize("format", ["!CSR", "!DCSR"])
def test_threads_share_uneven_rows(format):
    a = scipy.sparse.vstack([matrix(3, 5000, 20_000), matrix(5000, 5000, 0), matrix(20_000, 5000, 60_000)], "csr")
    x, start = np.random.default_rng(0).random((5000, 37)), np.ones((a.shape[0], 37))
    function = compiled(
        f"""func.func @f(%a: !CSR, %x: !Matrix, %start: !Matrix) -> !Matrix {{
      %s = sparse_tensor.convert %a : !CSR to {format}
      %r = linalg.matmul ins(%s, %x : {format}, !Matrix) outs(%start : !Matrix) -> !Matrix
      return %r : !Matrix
    }}""",
        threads=2,
    )
    np.testing.assert_allclose(function(a, x, start), a @ x + 1)
    assert (start == 1).all()


@pytest.mark.parametrize("second", ["%x", "%total"], ids=["independent", "dependent"])
def test_two_outputs(second):
    a = matrix(6, 8, 14)
    total, most = compiled(f"""func.func @f(%a: !CSR, %start: !Vector) -> (!Vector, !Vector) {{
      %r:2 = linalg.generic {{indexing_maps = [#ij, #i, #i], iterator_types = ["parallel", "reduction"]}}
          ins(%a : !CSR) outs(%start, %start : !Vector, !Vector) {{
        ^bb0(%x: f64, %sum: f64, %most: f64):
          %total = arith.addf %sum, %x : f64
          %larger = arith.maximumf %most, {second} : f64
          linalg.yield %total, %larger : f64, f64
      }} -> (!Vector, !Vector)
      return %r#0, %r#1 : !Vector, !Vector
    }}""")(a, np.zeros(6))
    np.testing.assert_array_equal(total, a.sum(1))
    np.testing.assert_array_equal(most, a.toarray().max(1) if second == "%x" else total)


def test_a_last_block_may_be_cut_short():
    levels = "i floordiv 2 : dense, j floordiv 4 : compressed, i mod 2 : dense, j mod 4 : dense"
    blocked = f"tensor<5x7xf64, #sparse_tensor.encoding<{{map = (i, j) -> ({levels})}}>>"
    a, x = matrix(5, 7, 20).toarray(), np.arange(7.0)
    result = compiled(f"""func.func @f(%a: tensor<5x7xf64>, %x: !Vector, %start: !Vector) -> !Vector {{
      %s = sparse_tensor.convert %a : tensor<5x7xf64> to {blocked}
      %r = linalg.matvec ins(%s, %x : {blocked}, !Vector) outs(%start : !Vector) -> !Vector
      return %r : !Vector
    }}""")(a, x, np.ones(5))
    np.testing.assert_array_equal(result, a @ x + 1)


def test_an_identity_that_varies_is_refused():
    with pytest.raises(mlirc.CompileError, match="identity of a reduction"):
        compiled("""func.func @f(%a: !CSR, %start: !Vector) -> !Vector {
          %r = linalg.generic {indexing_maps = [#ij, #i], iterator_types = ["parallel", "reduction"]}
              ins(%a : !CSR) outs(%start : !Vector) {
            ^bb0(%x: f64, %old: f64):
              %new = sparse_tensor.reduce %x, %old, %x : f64 { ^bb0(%p: f64, %q: f64): sparse_tensor.yield %p : f64 }
              linalg.yield %new : f64
          } -> !Vector
          return %r : !Vector
        }""")


@pytest.mark.parametrize("result", ["batches", "dense"])
@pytest.mark.parametrize(("element", "dtype"), [("i8", "i1"), ("i32", "i4"), ("f32", "f4"), ("complex<f64>", "c16")])
def test_batches_of_any_element(element, dtype, result):
    dense = f"tensor<2x3x40x{element}>"
    encoding = "#sparse_tensor.encoding<{map = (b, i, j) -> (b : batch, i : dense, j : compressed)}>"
    batches = f"tensor<2x3x40x{element}, {encoding}>"
    output = batches if result == "batches" else dense
    a, b = (matrix(6, 40, 50, seed).toarray().reshape(2, 3, 40).astype(dtype) for seed in (0, 1))
    function = compiled(f"""func.func @f(%a: {dense}, %b: {dense}) -> {dense} {{
      %s = sparse_tensor.convert %a : {dense} to {batches}
      %e = tensor.empty() : {output}
      %p = linalg.mul ins(%s, %b : {batches}, {dense}) outs(%e : {output}) -> {output}
      %r = linalg.add ins(%s, %p : {batches}, {output}) outs(%e : {output}) -> {output}
      %d = sparse_tensor.convert %r : {output} to {dense}
      return %d : {dense}
    }}""")
    np.testing.assert_array_equal(function(a, b), a * b + a)


HUGE = 1 << 20  # a dense matrix of this side would take 8 TiB


def test_a_diagonal_is_written_among_old_entries():
    f = compiled("""func.func @f(%v: !Vector, %a: !CSR) -> !CSR {
      %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>],
          iterator_types = ["parallel"]} ins(%v : !Vector) outs(%a : !CSR) {
        ^bb0(%x: f64, %old: f64):
          %new = arith.subf %x, %old : f64
          linalg.yield %new : f64
      } -> !CSR
      return %r : !CSR
    }""")
    v, a = np.arange(HUGE) % 3.0, matrix(HUGE, HUGE, 1000) + scipy.sparse.eye_array(HUGE, format="csr")
    expected = a + scipy.sparse.diags_array(v - 2 * a.diagonal())
    live = mlirc.runtime.live_allocations()
    assert (f(v, a) != expected).nnz == 0
    assert mlirc.runtime.live_allocations() == live


def test_reductions_may_read_each_other():
    f = compiled("""func.func @f(%a: !CSR, %most: !Vector, %where: tensor<?xindex>) -> (!Vector, tensor<?xindex>) {
      %r:2 = linalg.generic {indexing_maps = [#ij, #i, #i], iterator_types = ["parallel", "reduction"]}
          ins(%a : !CSR) outs(%most, %where : !Vector, tensor<?xindex>) {
        ^bb0(%x: f64, %best: f64, %at: index):
          %j = linalg.index 1 : index
          %wins = arith.cmpf ogt, %x, %best : f64
          %new = arith.select %wins, %x, %best : f64
          %there = arith.select %wins, %j, %at : index
          linalg.yield %new, %there : f64, index
      } -> (!Vector, tensor<?xindex>)
      return %r#0, %r#1 : !Vector, tensor<?xindex>
    }""")
    a = matrix(30, 40, 100)
    most, where = f(a, np.full(30, -np.inf), np.zeros(30, np.int64))
    assert (most == a.toarray().max(1)).all() and (where == a.toarray().argmax(1)).all()


def test_a_maximum_goes_on_from_old_entries():
    f = compiled("""func.func @f(%a: !CSR, %b: !CSR, %c: !CSR) -> !CSR {
      %r = linalg.generic {iterator_types = ["parallel", "parallel", "reduction"], indexing_maps = [
          affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>]}
          ins(%a, %b : !CSR, !CSR) outs(%c : !CSR) {
        ^bb0(%x: f64, %y: f64, %old: f64):
          %product = arith.mulf %x, %y : f64
          %new = arith.maximumf %old, %product : f64
          linalg.yield %new : f64
      } -> !CSR
      return %r : !CSR
    }""")
    a, b, c = matrix(20, 9, 30), matrix(9, 25, 30, 1), matrix(20, 25, 60, 2) - matrix(20, 25, 60, 3)
    expected = np.maximum(c.toarray(), (a.toarray()[:, :, None] * b.toarray()).max(1))
    result = f(a, b, c)
    assert (result.toarray() == expected).all() and result.nnz == np.count_nonzero(expected)


def test_padding_adds_only_the_border():
    f = compiled("""func.func @f(%a: !CSR) -> !CSR {
      %r = tensor.pad %a low[1, 0] high[0, 1] {
        ^bb0(%i: index, %j: index):
          %sum = arith.addi %i, %j : index
          %wide = arith.index_cast %sum : index to i64
          %x = arith.sitofp %wide : i64 to f64
          tensor.yield %x : f64
      } : !CSR to !CSR
      return %r : !CSR
    }""")
    a = matrix(HUGE, HUGE, 1000)
    result = f(a)
    assert result.nnz == a.nnz + 2 * HUGE and (result[1:, :-1] != a).nnz == 0
    assert (result[[0]].toarray() == np.arange(HUGE + 1)).all()
    assert (result[:, [HUGE]].toarray().T == np.arange(HUGE, 2 * HUGE + 1)).all()
