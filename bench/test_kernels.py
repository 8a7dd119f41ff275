"""linalg on tensors, called from Python, beside NumPy."""

import numpy as np
import pytest

import mlirc

THREADS = {"mlirc": 1, "mlirc on two threads": 2}
CONTESTANTS = ["mlirc", "NumPy"]
DTYPES = {"f32": np.float32, "f64": np.float64}


def small(*values):
    return pytest.param(*values, marks=pytest.mark.small)


def spelled(sizes):
    return "x".join(map(str, sizes))


def tensor(shape, element="f32"):
    return f"tensor<{spelled(shape)}x{element}>"


def random(*shapes, element="f32"):
    rng = np.random.default_rng(0)
    return [rng.standard_normal(shape, DTYPES[element]) for shape in shapes]


def function_of(contestant, text, peer):
    return mlirc.compile(text, threads=THREADS[contestant])["f"] if contestant in THREADS else peer


def matmul(sizes, element, is_dynamic, inputs=None):
    """`sizes` are the batch if there is one, then the rows, the depth and the columns."""
    *batch, m, k, n = ["?"] * len(sizes) if is_dynamic else sizes
    a, b = (tensor((*batch, *shape), inputs or element) for shape in ((m, k), (k, n)))
    c = tensor((*batch, m, n), element)
    axes = [*(("a", a, axis) for axis in range(len(batch) + 1)), ("b", b, len(batch) + 1)]
    dims = (f"%c{n} = arith.constant {n} : index %d{n} = tensor.dim %{x}, %c{n} : {type}" for x, type, n in axes)
    return f"""func.func @f(%a: {a}, %b: {b}) -> {c} {{
      {" ".join(dims)}
      %zero = arith.constant {0 if inputs else 0.0} : {element}
      %empty = tensor.empty({", ".join(f"%d{n}" for *_, n in axes) * is_dynamic}) : {c}
      %zeros = linalg.fill ins(%zero : {element}) outs(%empty : {c}) -> {c}
      %product = linalg.{"batch_" * len(batch)}matmul ins(%a, %b : {a}, {b}) outs(%zeros : {c}) -> {c}
      return %product : {c}
    }}"""


SQUARE = [(n,) * 3 for n in (8, 32, 64, 256, 512, 1024, 2048)]
ODD_AND_SKINNY = [(333, 777, 555), (2048, 2048, 8), (8, 2048, 2048), (2048, 8, 2048), (1, 1024, 1024), (1024, 1024, 1)]
BATCHED = [(64, 64, 64, 64), (12, 128, 32, 128), (1000, 8, 8, 8)]


def race_matmul(contest, contestant, sizes, element, is_dynamic):
    a, b = random(sizes[:-1], (*sizes[:-3], *sizes[-2:]), element=element)
    function = function_of(contestant, matmul(sizes, element, is_dynamic), np.matmul)
    name = f"matmul {element} {spelled(sizes)}{' dynamic' * is_dynamic}"
    np.testing.assert_allclose(contest(name, contestant, lambda: function(a, b)), a @ b, atol=2e-3)


@pytest.mark.parametrize("contestant", CONTESTANTS)
@pytest.mark.parametrize("is_dynamic", [False, True], ids=["static", "dynamic"])
@pytest.mark.parametrize("element", DTYPES)
@pytest.mark.parametrize("sizes", [small(SQUARE[0]), *SQUARE[1:], *ODD_AND_SKINNY, *BATCHED], ids=spelled)
def test_matmul(contest, contestant, sizes, element, is_dynamic):
    race_matmul(contest, contestant, sizes, element, is_dynamic)


@pytest.mark.parametrize("sizes", SQUARE[2:6], ids=spelled)
def test_matmul_on_two_threads(contest, sizes):
    race_matmul(contest, "mlirc on two threads", sizes, "f32", False)


@pytest.mark.parametrize("contestant", CONTESTANTS)
@pytest.mark.parametrize("size", [small(64), 512])
def test_matmul_of_bytes(contest, contestant, size):
    """NumPy has no fast product of integers, so the peer is its product of as many floats."""
    a, b = np.random.default_rng(0).integers(-128, 128, (2, size, size), np.int8)
    left, right = (a, b) if contestant in THREADS else (a.astype(np.float32), b.astype(np.float32))
    function = function_of(contestant, matmul((size,) * 3, "i32", False, "i8"), np.matmul)
    product = contest(f"matmul i8 {size}", contestant, lambda: function(left, right))
    assert np.array_equal(product, a.astype(np.float64) @ b)


def chain(size):
    t = tensor((size, size))
    return f"""func.func @f(%a: {t}, %b: {t}) -> {t} {{
      %e = tensor.empty() : {t}
      %0 = linalg.mul ins(%a, %b : {t}, {t}) outs(%e : {t}) -> {t}
      %1 = linalg.tanh ins(%0 : {t}) outs(%e : {t}) -> {t}
      %2 = linalg.sub ins(%1, %b : {t}, {t}) outs(%e : {t}) -> {t}
      %3 = linalg.exp ins(%2 : {t}) outs(%e : {t}) -> {t}
      %4 = linalg.max ins(%3, %a : {t}, {t}) outs(%e : {t}) -> {t}
      return %4 : {t}
    }}"""


def numpy_chain(a, b):
    return np.maximum(np.exp(np.tanh(a * b) - b), a)


@pytest.mark.parametrize("contestant", [*THREADS, "NumPy"])
@pytest.mark.parametrize("size", [small(128), 512, 1024, 4096])
def test_elementwise_chain(contest, contestant, size):
    a, b = random((size, size), (size, size))
    function = function_of(contestant, chain(size), numpy_chain)
    result = contest(f"five elementwise ops {size}x{size}", contestant, lambda: function(a, b))
    np.testing.assert_allclose(result, numpy_chain(a.astype(np.float64), b), rtol=2e-6)


def numpy_softmax(x):
    powers = np.exp(x - x.max(1, keepdims=True))
    powers /= powers.sum(1, keepdims=True)
    return powers


@pytest.mark.parametrize("contestant", [*THREADS, "NumPy"])
@pytest.mark.parametrize("shape", [small((128, 128)), (1024, 1024), (4096, 4096), (16384, 21), (8, 50257)], ids=spelled)
def test_softmax(contest, contestant, shape):
    (x,), t = random(shape), tensor(shape)
    text = f"""func.func @f(%x: {t}) -> {t} {{
      %e = tensor.empty() : {t}
      %y = linalg.softmax dimension(1) ins(%x : {t}) outs(%e : {t}) -> {t}
      return %y : {t}
    }}"""
    function = function_of(contestant, text, numpy_softmax)
    result = contest(f"softmax {shape[0]}x{shape[1]}", contestant, lambda: function(x))
    np.testing.assert_allclose(result, numpy_softmax(x.astype(np.float64)), rtol=1e-5)


@pytest.mark.small
@pytest.mark.parametrize("contestant", CONTESTANTS)
def test_tiny_call(contest, contestant):
    (a, b), t = random(4, 4), tensor([4])
    text = f"func.func @f(%a: {t}, %b: {t}) -> {t} {{ %c = arith.addf %a, %b : {t} return %c : {t} }}"
    function = function_of(contestant, text, np.add)
    assert np.array_equal(contest("add 4 elements", contestant, lambda: function(a, b)), a + b)
