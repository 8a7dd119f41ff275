"""linalg on tensors, called from Python, beside NumPy."""

import numpy as np
import pytest

import mlirc

THREADS = {"mlirc": 1, "mlirc on two threads": 2}
CONTESTANTS = [*THREADS, "NumPy"]


def small(*values):
    return pytest.param(*values, marks=pytest.mark.small)


def tensor(*sizes):
    return f"tensor<{'x'.join(map(str, sizes))}xf32>"


def random(*shapes):
    rng = np.random.default_rng(0)
    return [rng.standard_normal(shape, np.float32) for shape in shapes]


def matmul(m, k, n, is_dynamic):
    a, b, c = (tensor(*(["?", "?"] if is_dynamic else shape)) for shape in ((m, k), (k, n), (m, n)))
    return f"""func.func @f(%a: {a}, %b: {b}) -> {c} {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %m = tensor.dim %a, %c0 : {a}
      %n = tensor.dim %b, %c1 : {b}
      %zero = arith.constant 0.0 : f32
      %empty = tensor.empty({"%m, %n" * is_dynamic}) : {c}
      %zeros = linalg.fill ins(%zero : f32) outs(%empty : {c}) -> {c}
      %product = linalg.matmul ins(%a, %b : {a}, {b}) outs(%zeros : {c}) -> {c}
      return %product : {c}
    }}"""


@pytest.mark.parametrize("contestant", CONTESTANTS)
@pytest.mark.parametrize("is_dynamic", [False, True], ids=["static", "dynamic"])
@pytest.mark.parametrize(
    ("m", "k", "n"), [small(128, 128, 128), *[(n,) * 3 for n in (256, 512, 1024)], (333, 777, 555)]
)
def test_matmul(contest, contestant, m, k, n, is_dynamic):
    a, b = random((m, k), (k, n))
    function = np.matmul
    if contestant in THREADS:
        function = mlirc.compile(mlirc.parse(matmul(m, k, n, is_dynamic)), threads=THREADS[contestant])["f"]
    product = contest(f"matmul {m}x{k}x{n}{' dynamic' * is_dynamic}", contestant, lambda: function(a, b))
    np.testing.assert_allclose(product, a.astype(np.float64) @ b, atol=1e-3)


def chain(size):
    t = tensor(size, size)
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


@pytest.mark.parametrize("contestant", CONTESTANTS)
@pytest.mark.parametrize("size", [small(128), 256, 512, 1024])
def test_elementwise_chain(contest, contestant, size):
    a, b = random((size, size), (size, size))
    function = numpy_chain
    if contestant in THREADS:
        function = mlirc.compile(mlirc.parse(chain(size)), threads=THREADS[contestant])["f"]
    result = contest(f"five elementwise ops {size}x{size}", contestant, lambda: function(a, b))
    np.testing.assert_allclose(result, numpy_chain(a.astype(np.float64), b), rtol=2e-6)
