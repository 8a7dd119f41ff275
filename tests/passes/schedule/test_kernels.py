"""Scheduled linalg kernels against NumPy, for several machines, with sizes that leave every kind of remainder."""

import itertools

import numpy as np
import pytest
import scipy.special

from bench.test_kernels import DTYPES, matmul
from tests.passes.schedule.kernels import MACHINES, compile_for, generic, tensor_type

rng = np.random.default_rng(0)
MULTIPLY_ADD = "%0 = arith.mul{f} %a, %b : {t}\n%r = arith.add{f} %out, %0 : {t}"


def sample(shape, dtype="f4"):
    return rng.integers(-9, 10, shape).astype(dtype)  # small integers, so that every order of summing is exact


def shapes_of(subscripts, sizes):
    return [tuple(sizes[letter] for letter in each) for each in subscripts.replace("->", ",").split(",")]


CONTRACTIONS = [
    ("ik,kj->ij", {"i": 1, "j": 1, "k": 1}),
    ("ik,kj->ij", {"i": 6, "j": 64, "k": 8}),
    ("ik,kj->ij", {"i": 37, "j": 83, "k": 19}),
    ("ik,kj->ij", {"i": 131, "j": 610, "k": 1030}),
    ("ik,kj->ij", {"i": 700, "j": 20, "k": 300}),
    ("ik,kj->ij", {"i": 1, "j": 301, "k": 77}),
    ("ik,kj->ij", {"i": 5, "j": 0, "k": 3}),
    ("ik,kj->ij", {"i": 5, "j": 3, "k": 0}),
    ("ik,jk->ij", {"i": 29, "j": 70, "k": 33}),
    ("ki,kj->ji", {"i": 45, "j": 13, "k": 21}),
    ("ik,k->i", {"i": 43, "k": 150}),
    ("k,k->", {"k": 1001}),
    ("bik,bkj->bij", {"b": 9, "i": 30, "j": 41, "k": 50}),
    ("bik,kj->bij", {"b": 3, "i": 11, "j": 35, "k": 6}),
    ("ikl,lkj->ij", {"i": 26, "j": 18, "k": 7, "l": 5}),
]


@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
@pytest.mark.parametrize(("subscripts", "sizes"), CONTRACTIONS, ids=str)
def test_contraction(subscripts, sizes, dynamic):
    a, b, c = map(sample, shapes_of(subscripts, sizes))
    text = generic(subscripts, [a, b, c], MULTIPLY_ADD, dynamic)
    for machine in MACHINES:
        assert np.array_equal(compile_for(text, machine)(a, b, c), c + np.einsum(subscripts, a, b, optimize=True))


@pytest.mark.parametrize("dtype", ["f8", "i4", "i8", "i2"])
def test_contraction_of_other_types(dtype):
    a, b, c = sample((27, 40), dtype), sample((40, 75), dtype), sample((27, 75), dtype)
    assert np.array_equal(compile_for(generic("ik,kj->ij", [a, b, c], MULTIPLY_ADD))(a, b, c), c + a @ b)


@pytest.mark.parametrize("rows", [1, 50])
@pytest.mark.parametrize("subscripts", ["ik,kj->ij", "ik,jk->ij"])
def test_a_constant_operand_is_packed_while_compiling(subscripts, rows):
    a, b, c = map(sample, shapes_of(subscripts, {"i": rows, "j": 203, "k": 600}))
    text = generic(subscripts, [a, b, c], MULTIPLY_ADD, constant=b)
    for machine in MACHINES:
        assert np.array_equal(compile_for(text, machine)(a, c), c + np.einsum(subscripts, a, b))


@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
@pytest.mark.parametrize("stride", [1, 2, 5])
def test_convolution(stride, dynamic):
    image, weights = sample((2, 3, 11, 100)), sample((13, 3, 2, 3))
    windows = np.lib.stride_tricks.sliding_window_view(image, (2, 3), (2, 3))[:, :, ::stride, ::stride]
    expected = np.einsum("nchwyx,fcyx->nfhw", windows, weights)
    types = [tensor_type(each, dynamic) for each in (image, weights, expected)]
    text = f"""func.func @f(%a: {types[0]}, %b: {types[1]}, %c: {types[2]}) -> {types[2]} {{
      %r = linalg.conv_2d_nchw_fchw {{strides = dense<{stride}> : tensor<2xi64>}}
        ins(%a, %b : {types[0]}, {types[1]}) outs(%c : {types[2]}) -> {types[2]}
      return %r : {types[2]}
    }}"""
    for machine in MACHINES:
        assert np.array_equal(compile_for(text, machine)(image, weights, np.zeros_like(expected)), expected)


@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
@pytest.mark.parametrize(
    ("subscripts", "sizes"),
    [
        ("i,i->i", {"i": 300_007}),
        ("ijk,ijk->ijk", {"i": 3, "j": 5, "k": 7}),
        ("ijk,j->ijk", {"i": 2, "j": 70, "k": 900}),
        ("ji,j->ij", {"i": 37, "j": 50}),
        (",->", {}),
        ("ij,ij->ij", {"i": 0, "j": 4}),
    ],
    ids=str,
)
def test_elementwise(subscripts, sizes, dynamic):
    a, b, c = map(sample, shapes_of(subscripts, sizes))
    text = generic(subscripts, [a, b, c], "%r = arith.mul{f} %a, %b : {t}", dynamic)
    for machine in MACHINES:
        assert np.array_equal(compile_for(text, machine)(a, b, c), np.einsum(subscripts, a, b))


@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
@pytest.mark.parametrize(("subscripts", "axis"), [("ij->i", 1), ("ij->j", 0), ("ij->", None)])
@pytest.mark.parametrize(("op", "ufunc"), [("addf", np.add), ("maximumf", np.maximum), ("subf", np.subtract)])
def test_reduction(subscripts, axis, op, ufunc, dynamic):
    a, initial = map(sample, shapes_of(subscripts, {"i": 203, "j": 1085}))
    a -= 10  # all negative, so that a lane past the end would win a maximum
    a[3, 70] = np.nan if axis is not None else a[3, 70]
    expected = ufunc(initial - 20, (np.add if op == "subf" else ufunc).reduce(a, axis))
    text = generic(subscripts, [a, initial], f"%r = arith.{op} %out, %a : f32", dynamic)
    for machine in MACHINES:
        assert np.array_equal(compile_for(text, machine)(a, np.asarray(initial - 20)), expected, equal_nan=True)


def test_indices_and_division_in_a_partly_filled_vector():
    a = rng.integers(1, 9, (3, 21))
    body = "%j = linalg.index 1 : index\n%k = arith.index_cast %j : index to i64\n%r = arith.divsi %k, %a : i64"
    function = compile_for(generic("ij->ij", [a, a], body, dynamic=True))
    assert np.array_equal(function(a, a), np.arange(21) // a)
    a[2, 20] = 0
    with pytest.raises(Exception, match="zero"):
        function(a, a)


@pytest.mark.parametrize("view", [np.s_[:, :40], np.s_[::-1, ::2], np.s_[:, 79::-2]])
def test_strides_known_only_at_run_time(view):
    type = "memref<?x?xf32, strided<[?, ?], offset: ?>>"
    text = (
        f"func.func @f(%a: {type}, %b: {type}) {{ linalg.add ins(%a, %a : {type}, {type}) outs(%b : {type}) return }}"
    )
    source, target = sample((7, 80)), sample((7, 80))
    expected = target.copy()
    expected[view] = 2 * source[view]
    compile_for(text)(source[view], target[view])
    assert np.array_equal(target, expected)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(
    ("name", "machine"),
    [
        *((name, None) for name in "exp expm1 log log1p tanh erf sin cos atan asin acos".split()),
        *(("exp", MACHINES[1]._replace(scales=scales)) for scales in (False, True)),
    ],
)
def test_polynomials_are_good_to_four_ulp_everywhere(name, machine, dtype):
    every_exponent = np.frombuffer(rng.bytes(1 << 20), dtype)
    limit = np.log(np.finfo(dtype).max) * 1.25
    edges = [0.0, -0.0, 1.0, -1.0, np.inf, -np.inf, np.nan, np.finfo(dtype).tiny, np.pi, 16367173 * 2.0**72]
    x = np.concatenate(
        [every_exponent, np.linspace(-limit, limit, 200_001), np.linspace(-3, 3, 200_001), edges], dtype=dtype
    )
    got = compile_for(generic("i->i", [x, x], f"%r = math.{name} %a : {{t}}"), machine)(x, x)
    with np.errstate(all="ignore"):
        exact = scipy.special.erf(x.astype("f8")) if name == "erf" else getattr(np, name)(x.astype(np.longdouble))
        expected = exact.astype(dtype)
        finite = np.isfinite(expected)
        assert np.array_equal(got[~finite], expected[~finite], equal_nan=True)
        assert np.array_equal(np.signbit(got[finite]), np.signbit(expected[finite]))
        assert np.max(np.abs(got - exact)[finite] / np.spacing(np.abs(expected[finite]))) <= 4


@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
@pytest.mark.parametrize("dtype", ["f4", "f8", "i1"])
@pytest.mark.parametrize("shape", [(2, 16, 16), (1, 37, 83), (3, 70, 5), (2, 6, 131)], ids=str)
def test_transpose(shape, dtype, dynamic):
    a = np.arange(np.prod(shape)).astype(dtype).reshape(shape)
    expected = 2 * a.transpose(0, 2, 1)
    text = generic("bij->bji", [a, expected], "%r = arith.add{f} %a, %a : {t}", dynamic)
    for machine in MACHINES:
        assert np.array_equal(compile_for(text, machine)(a, expected * 0), expected)


@pytest.mark.parametrize("element", ["f32", "f64"])
def test_one_product_serves_every_size(element):
    """It packs or not, streams or not, and has one column or more, as the sizes turn out."""
    function = compile_for(matmul((1, 1, 1), element, is_dynamic=True))
    for m, k, n in itertools.product((0, 1, 5, 29), (0, 3, 700), (0, 1, 20, 1100)):
        a, b = sample((m, k), DTYPES[element]), sample((k, n), DTYPES[element])
        assert np.array_equal(function(a, b), a @ b)


@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
@pytest.mark.parametrize("sizes", [(9, 1, 9), (30, 77, 50), (4, 6, 8, 70)], ids=str)
@pytest.mark.parametrize("dtype", ["i1", "i2"])
def test_product_of_narrow_integers(sizes, dtype, dynamic):
    limits = np.iinfo(dtype)
    a, b = (
        rng.choice([limits.min, limits.max, -1, 7], each).astype(dtype)
        for each in (sizes[:-1], (*sizes[:-3], *sizes[-2:]))
    )
    text = matmul(sizes, "i32", dynamic, f"i{limits.bits}")
    for machine in (MACHINES[0]._replace(multiplies_pairs=True), MACHINES[2]):
        assert np.array_equal(compile_for(text, machine)(a, b), a.astype("i4") @ b)


@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
@pytest.mark.parametrize(("shape", "axis"), [((1009, 130), 1), ((3, 50, 900), 2), ((7, 40, 500), 1), ((2, 70001), 1)])
def test_softmax_in_blocks_of_rows(shape, axis, dynamic):
    x = rng.standard_normal(shape, np.float32)
    type = tensor_type(x, dynamic)
    text = f"""func.func @f(%x: {type}) -> {type} {{
      %y = linalg.softmax dimension({axis}) ins(%x : {type}) outs(%x : {type}) -> {type}
      return %y : {type}
    }}"""
    for machine in MACHINES:
        np.testing.assert_allclose(compile_for(text, machine)(x), scipy.special.softmax(x.astype("f8"), axis), 1e-5)


@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
@pytest.mark.parametrize("amounts", [[(0, 0), (1, 2), (3, 0)], [(2, 1), (0, 0), (0, 0)], [(1, 0), (0, 5), (0, 0)]])
def test_only_the_border_of_padding_is_filled(amounts, dynamic):
    x = sample((5, 30, 41))
    expected = np.pad(x, amounts, constant_values=42)
    source, result = tensor_type(x, dynamic), tensor_type(expected, dynamic)
    text = f"""func.func @f(%x: {source}) -> {result} {{
      %y = tensor.pad %x low{[low for low, _ in amounts]} high{[high for _, high in amounts]} {{
        ^bb0(%i: index, %j: index, %k: index):
          %c = arith.constant 42.0 : f32
          tensor.yield %c : f32
      }} : {source} to {result}
      return %y : {result}
    }}"""
    assert np.array_equal(compile_for(text)(x), expected)


@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
@pytest.mark.parametrize("subscripts", ["ik,kj->ij", "ik,jk->ij", "ij,j->i", "ji,j->i", "ji,ij->ij"])
def test_booleans(subscripts, dynamic):
    a, b, c = (rng.random(shape) < 0.1 for shape in shapes_of(subscripts, {"i": 37, "j": 150, "k": 70}))
    text = generic(subscripts, [a, b, c], "%p = arith.andi %a, %b : i1 %r = arith.ori %out, %p : i1", dynamic)
    for machine in MACHINES:
        assert np.array_equal(compile_for(text, machine)(a, b, c), c | np.einsum(subscripts, a, b))
