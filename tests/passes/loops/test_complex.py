"""Complex ops agree with NumPy, also where a textbook formula would overflow or lose its digits."""

import numpy as np
import pytest

import mlirc

PLAIN = [1.5 - 2j, -3 + 0.25j, -0.5 - 0.75j, 2j, -4 + 0j, 1e-9 + 2e-9j]
HUGE = [1e300 + 2e300j, -1e-300 + 3e-300j]
UNARY = {
    "neg": (np.negative, HUGE),
    "conj": (np.conj, HUGE),
    "sign": (lambda z: z / abs(z), HUGE),
    "sqrt": (np.sqrt, [*HUGE, 0j, complex(-np.inf, 1), complex(1, np.inf)]),
    "rsqrt": (lambda z: 1 / np.sqrt(z), HUGE),
    "exp": (np.exp, [709.9 + 0.8j]),
    "expm1": (np.expm1, []),
    "log": (np.log, HUGE),
    "log1p": (lambda z: z - z * z / 2 if abs(z) < 1e-8 else np.log(1 + z), [HUGE[0]]),
    "sin": (np.sin, []),
    "cos": (np.cos, []),
    "tan": (np.tan, [1 + 800j]),
    "tanh": (np.tanh, [-800 + 1j]),
}
BINARY = {
    "add": (np.add, []),
    "sub": (np.subtract, []),
    "mul": (np.multiply, []),
    "div": (np.divide, [(HUGE[0], 3e300 - 1e300j), (1 + 1j, complex(np.inf, 1))]),
    "pow": (np.power, [(0j, 2 + 0j), (0j, 0j)]),
}


def compiled(name, operands):
    function = mlirc.compile(
        mlirc.parse(f"""
        func.func @f(%a: f64, %b: f64, %c: f64, %d: f64) -> (f64, f64) {{
          %z = complex.create %a, %b : complex<f64>
          %w = complex.create %c, %d : complex<f64>
          %r = complex.{name} {operands} : complex<f64>
          %re = complex.re %r : complex<f64>
          %im = complex.im %r : complex<f64>
          return %re, %im : f64, f64
        }}""")
    )["f"]
    return lambda z, w=0j: complex(*function(z.real, z.imag, w.real, w.imag))


def assert_close(got, expected):
    for part in (np.real, np.imag):
        np.testing.assert_allclose(part(got), part(expected), rtol=1e-12)


@pytest.mark.parametrize("name", UNARY)
def test_unary(name):
    reference, edges = UNARY[name]
    assert_close(list(map(compiled(name, "%z"), PLAIN + edges)), list(map(reference, PLAIN + edges)))


@pytest.mark.parametrize("name", BINARY)
def test_binary(name):
    reference, edges = BINARY[name]
    function, pairs = compiled(name, "%z, %w"), [(z, w) for z in PLAIN[:3] for w in PLAIN[:3] if z != w] + edges
    assert_close([function(*pair) for pair in pairs], [reference(*pair) for pair in pairs])


def test_zero_to_a_negative_power_is_nan():
    assert np.isnan(compiled("pow", "%z, %w")(0j, -1 + 0j))


def test_division_by_zero_is_infinite():
    assert compiled("div", "%z, %w")(1 - 2j, 0j) == complex(np.inf, -np.inf)
