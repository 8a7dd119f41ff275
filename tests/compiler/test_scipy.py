"""scipy.sparse arrays into and out of compiled functions, `mlirc.einsum`, and Matrix Market files."""

from functools import cache

import numpy as np
import pytest
import scipy.io
import scipy.sparse

import mlirc
from mlirc.runtime import live_allocations
from tests.support import command

CSR = "(i, j) -> (i: dense, j: compressed)"
CSR32 = f"{CSR}, posWidth = 32, crdWidth = 32"
BSR = "(i, j) -> (i floordiv 2: dense, j floordiv 3: compressed, i mod 2: dense, j mod 3: dense)"
RESULT_FORMATS = {
    CSR: "csr",
    CSR32: "csr",
    f"{CSR}, posWidth = 8, crdWidth = 8": "csr",
    "(i, j) -> (j: dense, i: compressed), crdWidth = 16": "csc",
    BSR: "bsr",
    "(i, j) -> (i: compressed(nonunique), j: singleton)": "coo",
    "(i, j) -> (j: compressed(nonunique), i: singleton(soa)), crdWidth = 32": "coo",
    "(i, j) -> (i: compressed, j: compressed)": "coo",
    "(i, j) -> (i: compressed, j: dense)": "coo",
    "(i, j) -> (i: dense, j: loose_compressed)": "coo",
    "(i, j) -> (j floordiv 3: dense, i floordiv 2: compressed, j mod 3: dense, i mod 2: dense)": "coo",
}


def sparse(map, shape="?x?"):
    return f"tensor<{shape}xf64, #sparse_tensor.encoding<{{map = {map}}}>>"


@cache
def identity(map, shape="?x?"):
    type = sparse(map, shape)
    return mlirc.compile(f"func.func @f(%t: {type}) -> {type} {{ return %t : {type} }}")["f"]


def random(shape, format="csr", seed=0, dtype=float):
    rng = np.random.default_rng(seed)
    dense = ((rng.random(shape) < 0.3) * rng.integers(1, 9, shape)).astype(dtype)
    return scipy.sparse.coo_array(dense).asformat(format) if format else dense


def dense_of(array):
    return array.toarray() if scipy.sparse.issparse(array) else array


@pytest.mark.parametrize("map", RESULT_FORMATS)
def test_any_format_goes_in(map):
    before = live_allocations()
    arrays = [random((8, 9), each) for each in (None, "csr", "csc", "coo", "bsr", "dok", "dia", "lil")]
    for array in [*arrays, scipy.sparse.csr_matrix(random((4, 6))), scipy.sparse.csr_array((2, 3))]:
        assert identity(map)(array).format == RESULT_FORMATS[map]
        assert np.array_equal(identity(map)(array).toarray(), dense_of(array))
    assert live_allocations() == before


@pytest.mark.parametrize("map", RESULT_FORMATS)
def test_unsorted_duplicates_are_summed_and_left_alone(map):
    values, columns = np.array([1.0, 2, 4, 8]), np.array([2, 0, 2, 1])
    for array in (
        scipy.sparse.csr_array((values.copy(), columns.copy(), [0, 3, 4]), (2, 3)),
        scipy.sparse.coo_array((values.copy(), ([0, 0, 0, 1], columns.copy())), (2, 3)),
    ):
        result = identity(map)(array).tocoo()
        assert result.toarray().tolist() == [[2, 0, 5], [0, 8, 0]]
        assert np.count_nonzero(result.data) == 3
        assert (array.data.tolist(), array.tocoo().col.tolist()) == (values.tolist(), columns.tolist())


def test_a_matching_format_is_not_copied():
    type = sparse(CSR32)
    function = mlirc.compile(f"""func.func @f(%t: {type}) -> (memref<?xi32>, memref<?xi32>, memref<?xf64>) {{
      %p = sparse_tensor.positions %t {{level = 1 : index}} : {type} to memref<?xi32>
      %c = sparse_tensor.coordinates %t {{level = 1 : index}} : {type} to memref<?xi32>
      %v = sparse_tensor.values %t : {type} to memref<?xf64>
      return %p, %c, %v : memref<?xi32>, memref<?xi32>, memref<?xf64>
    }}""")["f"]
    array = scipy.sparse.csr_array(random((5, 5), None))
    assert all(map(np.shares_memory, function(array), (array.indptr, array.indices, array.data)))
    assert not np.shares_memory(identity(CSR32)(array).data, array.data)


def test_narrow_coordinates_are_unsigned():
    function = identity(f"{CSR}, crdWidth = 8")
    assert function(scipy.sparse.eye_array(1, 300, k=255)).indices.tolist() == [255]
    with pytest.raises(OverflowError, match="coordinate 256 does not fit in 8 bits"):
        function(scipy.sparse.eye_array(1, 300, k=256))


@pytest.mark.parametrize(
    ("map", "shape"),
    [
        (BSR, (3, 4)),
        ("(i) -> (i: compressed)", (9,)),
        ("(i, j, k) -> (k: compressed, i: dense, j: compressed)", (3, 4, 5)),
    ],
)
def test_other_shapes(map, shape):
    array = random(shape, "coo")
    assert np.array_equal(identity(map, "x".join(str(size) for size in shape))(array).toarray(), array.toarray())


def test_misfits_raise():
    with pytest.raises(TypeError, match="argument 1 of 'f' must be an array of float64 .* got dtype float32"):
        identity(CSR)(random((2, 2), dtype=np.float32))
    with pytest.raises(ValueError, match=r"got shape \(2, 3\)"):
        identity(CSR, "2x2")(random((2, 3)))
    with pytest.raises(ValueError, match="whole number of blocks"):
        identity(BSR)(random((3, 3)))
    with pytest.raises(mlirc.CompileError, match="SciPy has no value"):
        identity("(i, j) -> (i: batch, j: compressed)")


EINSUMS = [
    ("ij,jk->ik", [None, None], None),
    ("...ij,...j", [None, None], None),
    ("ii", [None], None),
    ("ij,j->i", ["csr", None], None),
    ("ij,jk->ik", ["csc", None], None),
    ("ij,jk", [None, "coo"], None),
    ("ij,jk->ik", ["csr", "csr"], "csr"),
    ("ij,jk->ik", ["csc", "csc"], "csc"),
    ("ij,ij->ij", ["csr", "csc"], "csr"),
    ("ij,ik,kj->ij", ["csr", None, None], "csr"),
    ("ij->ji", ["csr"], "csr"),
    ("ij,ij->", ["csr", "csr"], None),
    ("i,i", ["coo", None], None),
    ("ijk,k->ij", ["coo", None], "csr"),
    ("ij,j->ji", ["csc", None], "csc"),
    ("ij,ji->ij", ["csr", "csr"], "csr"),
    ("ijk->kij", ["coo"], "coo"),
]


@pytest.mark.parametrize(("subscripts", "formats", "result_format"), EINSUMS)
def test_einsum(subscripts, formats, result_format):
    terms = subscripts.partition("->")[0].replace("...", "b").split(",")
    for sizes in ({"b": 2, "i": 7, "j": 5, "k": 6}, {"b": 1, "i": 1, "j": 9, "k": 3}):
        shapes = [tuple(sizes[letter] for letter in term) for term in terms]
        arrays = [random(*pair, seed) for seed, pair in enumerate(zip(shapes, formats, strict=True))]
        result = mlirc.einsum(subscripts, *arrays)
        assert getattr(result, "format", None) == result_format
        assert np.array_equal(dense_of(result), np.einsum(subscripts, *map(dense_of, arrays)))


@pytest.mark.parametrize(
    "dtypes", [(bool, bool), (np.uint8, np.uint8), (np.int32, np.float32), (np.complex64, np.int8)]
)
def test_einsum_promotes_as_numpy_does(dtypes):
    matrix, vector = random((4, 60), dtype=dtypes[0]), np.arange(60).astype(dtypes[1])
    result, expected = mlirc.einsum("ij,j", matrix, vector), np.einsum("ij,j", matrix.toarray(), vector)
    assert (result.dtype, result.tolist()) == (expected.dtype, expected.tolist())


def test_einsum_compiles_once(monkeypatch):
    mlirc.einsum("ab,b", np.eye(2), np.ones(2))
    monkeypatch.setattr("mlirc.compiler.einsum.load_library", None)
    assert mlirc.einsum("ab,b", np.eye(3), np.ones(3)).tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("subscripts", "message"),
    [
        ("ij,j-", "syntax error"),
        ("ij", "for 1 operands"),
        ("ijk,j", "operand 0 has 2 dimensions"),
        ("ij,j->k", "must appear"),
        ("ij,j->ii", "once in the result"),
        ("...j,j->", "ellipsis"),
        ("ij,i", "both 2 and 3"),
    ],
)
def test_bad_subscripts(subscripts, message):
    with pytest.raises(ValueError, match=message):
        mlirc.einsum(subscripts, np.ones((2, 3)), np.ones(3))


def test_run_reads_and_writes_matrix_market(tmp_path):
    type, array = sparse(CSR).replace("f64", "f32"), random((4, 5))
    signature = f"(%x: tensor<?x?xf64>, %A: {type}) -> ({type}, tensor<?x?xf64>)"
    program = f"func.func @main{signature} {{ return %A, %x : {type}, tensor<?x?xf64> }}"
    scipy.io.mmwrite(path := tmp_path / "m.mtx", array)
    done = command("run", "-", "--input", f"A={path}", path, "--output", tmp_path, stdin=program)
    assert done.returncode == 0, done.stderr
    assert np.array_equal(scipy.io.mmread(tmp_path / "result0.mtx").toarray(), array.toarray())
    assert np.array_equal(np.load(tmp_path / "result1.npy"), array.toarray())
    path.write_text("not a matrix")
    done = command("run", "-", "--input", path, path, stdin=program)
    assert (done.returncode, "cannot read" in done.stderr) == (1, True)


def test_einsum_broadcasts_a_size_of_one():
    a = scipy.sparse.csr_array(np.arange(12.0).reshape(3, 4) % 3)
    column, row = np.arange(3.0)[:, None], np.arange(4.0)[None]
    assert (mlirc.einsum("ij,ij,ij->ij", column, a, row).toarray() == column * a.toarray() * row).all()
    assert (mlirc.einsum("ij,ij->i", a[[1]], a) == np.einsum("ij,ij->i", a[[1]].toarray(), a.toarray())).all()


@pytest.mark.parametrize("formats", ["---", "s--", "-s-", "s-s", "sss", "ss-"])
def test_einsum_takes_a_chain_a_pair_at_a_time(formats):
    """In one nest, the dense chain would take 10^12 products."""
    rng = np.random.default_rng(0)
    dense = [(rng.random((1000, 1000)) < (0.004 if each == "s" else 0.5)).astype("f4") for each in formats]
    arrays = [scipy.sparse.csr_array(x) if each == "s" else x for x, each in zip(dense, formats, strict=True)]
    result = mlirc.einsum("ij,jk,kl->il", *arrays)
    assert scipy.sparse.issparse(result) == (formats[0] == formats[2] == "s")
    assert np.array_equal(dense_of(result), dense[0] @ dense[1] @ dense[2])


def with_repeats(shape, count=200):
    rng = np.random.default_rng(1)
    coordinates = tuple(rng.integers(0, size, count) for size in shape)
    return scipy.sparse.coo_array((rng.integers(-4, 5, count).astype(float), coordinates), shape)


@pytest.mark.parametrize("subscripts", ["ij,j->i", "ij,i", "ij,jk->ik", "ij,ki->kj", "ij->", "ijk,jl,kl->il", "i,i"])
def test_einsum_adds_up_entries_as_they_come(subscripts, monkeypatch):
    sizes = {"i": 7, "j": 5, "k": 37, "l": 3}
    first, *others = (tuple(map(sizes.get, term)) for term in subscripts.partition("->")[0].split(","))
    array, dense = with_repeats(first), [random(shape, None) for shape in others]
    expected = np.einsum(subscripts, array.toarray(), *dense)
    monkeypatch.setattr("mlirc.runtime.sparse.Format._from_entries", None)
    monkeypatch.setattr("mlirc.runtime.sparse.Format._from_compressed", None)
    assert np.array_equal(mlirc.einsum(subscripts, array, *dense, threads=2), expected)


@pytest.mark.parametrize("layout", ["", ", soa"])
@pytest.mark.parametrize(("other", "is_sorted"), [("%x", False), ("%a", True)])
def test_repeats_are_summed_first_unless_the_op_is_linear(layout, other, is_sorted):
    type = sparse(f"(i, j) -> (i: compressed(nonunique, nonordered), j: singleton(nonunique, nonordered{layout}))")
    module = mlirc.parse(f"""func.func @f(%A: {type}, %X: tensor<?xf64>, %Y: tensor<?xf64>) -> tensor<?xf64> {{
      %r = linalg.generic {{iterator_types = ["parallel", "reduction"],
          indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i)>]}}
          ins(%A, %X : {type}, tensor<?xf64>) outs(%Y : tensor<?xf64>) {{
        ^bb0(%a: f64, %x: f64, %y: f64):
          %product = arith.mulf %a, {other} : f64
          %sum = arith.addf %y, %product : f64
          linalg.yield %sum : f64
      }} -> tensor<?xf64>
      return %r : tensor<?xf64>
    }}""")
    array, x, y = with_repeats((7, 5)), np.arange(5.0), np.arange(7.0)
    expected = y + (array.toarray() * (array.toarray() if is_sorted else x)).sum(1)
    assert np.array_equal(mlirc.compile(module)["f"](array, x, y), expected)
    module.run_passes("sparsification")
    assert ("sparse_tensor.sort" in module.op_names()) == is_sorted


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
@pytest.mark.parametrize("sizes", [(2, 3, 4), (20, 33, 17), (9, 0, 9)])
def test_complex_products(sizes, dtype):
    a, b = ((random(shape, None) - 1j * random(shape, None, 1)).astype(dtype) for shape in (sizes[:2], sizes[1:]))
    assert np.array_equal(mlirc.einsum("ij,jk", a, b), a @ b)


@pytest.mark.parametrize("subscripts", ["ij,ki->kj", "ij,ik,kj->ij", "ij,kli->ljk", "ij,ki->"])
@pytest.mark.parametrize("count", [4, 200])
def test_einsum_with_dense_rows_across_the_sparse_ones(subscripts, count):
    sizes = {"i": 7, "j": 5, "k": 19, "l": 3}
    first, *others = (tuple(map(sizes.get, term)) for term in subscripts.partition("->")[0].split(","))
    array, dense = with_repeats(first, count).tocsr(), [random(shape, None) for shape in others]
    expected = np.einsum(subscripts, array.toarray(), *dense)
    assert np.array_equal(dense_of(mlirc.einsum(subscripts, array, *dense)), expected)
