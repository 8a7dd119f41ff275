"""exp, log, tanh, erf, sin and their kin as arithmetic that vectorises, good to a few ulp over the whole range."""

from __future__ import annotations

import math as scalar
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from mlirc.dialects import arith, krnl, linalg, math
from mlirc.dialects.arith.operators import compare, select
from mlirc.ir import Builder, Op, Value
from mlirc.ir.types import IntegerType, element_of, f32, f64, with_element
from mlirc.rewrite import Lowering

_CONTRACT = ("contract",)


class _Precision(NamedTuple):
    series: tuple[float, ...]
    """(e^r - 1 - r) / r^2 for |r| <= ln(2) / 2, interpolated at Chebyshev nodes; lowest power first."""
    ln2: tuple[float, float]
    """Short enough that its product with any exponent is exact, and the rest."""
    exp_range: tuple[float, float]
    """Beyond these, exp is 0 and infinity."""
    tanh_limit: float
    """Beyond this, tanh is 1."""


_PRECISIONS = {
    f32: _Precision(
        (0.5, 0.16666577, 0.0416665546, 0.00836317905, 0.00139261836),
        (0.693115234375, 3.1946184945309415e-05),
        (-105.0, 89.0),
        10.0,
    ),
    f64: _Precision(
        (
            *(0.5, 0.1666666666666667, 0.04166666666666667, 0.008333333333326136, 0.0013888888888883748),
            *(0.00019841269874820627, 2.4801587325547743e-05, 2.7557255400206422e-06, 2.75572736431103e-07),
            *(2.5105217004720745e-08, 2.0914686968086876e-09),
        ),
        (0.6931471806019545, -4.2009150726810846e-11),
        (-746.0, 710.0),
        20.0,
    ),
}

# Least-squares fits for f32: erf(x) / x - 1 in x^2 up to 1, and log(1 - erf(x)) in x - 1 from there to 4.
_ERF_NEAR = (0.128379166, -0.376126269, 0.112835975, -0.0268543288, 0.00518931194, -0.000801885499, 7.88249711e-05)
_ERF_FAR = (-1.84960561, -2.63895871, -0.843224846, -0.0410336494, 0.00903638132, -0.0011548763)
# Likewise (f(x) / x - 1) / x^2 in x^2, up to pi / 2, 1 and 1 / 2.
_SIN = (-0.166666667, 0.00833333277, -0.000198410868, 2.75364776e-06, -2.40804751e-08)
_ATAN = (
    *(-0.33333332, 0.19999766, -0.142791109, 0.110379942, -0.0867317051),
    *(0.0628436024, -0.036270167, 0.01375028, -0.00244703022),
)
_ASIN = (0.166666728, 0.0749880916, 0.0450107024, 0.0264942641, 0.0382064746)

# 1 / (2 pi), in five parts whose products with an f32 are exact in f64, and the rest.
_TURN_BITS = 0x28BE60DB9391054A7F09D5F47D4D377036D8A5664F10E4107F
_TURN_PARTS = (
    *((_TURN_BITS >> 200 - end & (1 << 28) - 1) / 2**end for end in range(28, 141, 28)),
    (_TURN_BITS & (1 << 60) - 1) / 2**200,
)


def _multiply_add(b: Builder, x: Value, y: Value | float, z: Value | float) -> Value:
    return b(arith.AddF, b(arith.MulF, x, y, fastmath=_CONTRACT), z, fastmath=_CONTRACT)


def _limited(x: Value, relation: str, limit: float) -> Value:
    """Unlike `maximumf` this is one instruction, and NaN still comes through."""
    return select(compare(x, relation, limit), limit, x)


def _series(b: Builder, r: Value, square: Value, coefficients: Sequence[float]) -> Any:
    """In pairs of terms, which halves the chain of dependent operations."""
    if len(coefficients) == 1:
        return coefficients[0]
    pair = _multiply_add(b, r, coefficients[1], coefficients[0])
    return _multiply_add(b, square, _series(b, r, square, coefficients[2:]), pair) if coefficients[2:] else pair


def _rounder(x: Value, biases: int) -> float:
    """A sum with it is rounded to an integer, which is then in the low bits with `biases` exponent biases added."""
    format = element_of(x.type).format
    return 1.5 * 2**format.fraction_bits + biases * format.bias


def _bits(b: Builder, x: Value) -> Value:
    return b(arith.Bitcast, x, type=with_element(x.type, IntegerType(element_of(x.type).width)))


def _reduced(b: Builder, x: Value, biases: int) -> tuple[Value, Value, Value]:
    """n, as `_rounder` leaves it and as a float, and q, with e^x = 2^n * (1 + q)."""
    precision = _PRECISIONS[element_of(x.type)]
    shifted = _multiply_add(b, x, 1 / scalar.log(2), _rounder(x, biases))
    n = shifted - _rounder(x, biases)
    if biases == 1:  # tanh and erf: the larger n is, the less its rounding counts
        r = _multiply_add(b, n, -scalar.log(2), x)
    else:
        r = _multiply_add(b, n, -precision.ln2[1], _multiply_add(b, n, -precision.ln2[0], x))
    square = r * r
    return _bits(b, shifted), n, _multiply_add(b, square, _series(b, r, square, precision.series), r)


def _power_of_two(b: Builder, biased: Value, like: Value) -> Value:
    return b(arith.Bitcast, b(arith.ShLI, biased, element_of(like.type).format.fraction_bits), type=like.type)


def _factors(b: Builder, n: Value, like: Value) -> tuple[Value, Value]:
    """Of 2^n. Each is a normal number, so that a product with both underflows and overflows where it should."""
    half = b(arith.ShRSI, n, 1)
    return _power_of_two(b, half, like), _power_of_two(b, n - half, like)


def scaled(b: Builder, x: Value, power: Value) -> Value:
    first, second = _factors(b, _bits(b, power + _rounder(x, 2)), x)
    return x * first * second


def _exp(b: Builder, x: Value, scales: bool = False) -> Value:
    least, most = _PRECISIONS[element_of(x.type)].exp_range
    n, power, q = _reduced(b, _limited(_limited(x, "<", least), ">", most), biases=2)
    if scales:
        return b(krnl.Scale, q + 1.0, power)
    first, second = _factors(b, n, x)
    return _multiply_add(b, q, first, first) * second


def _expm1(b: Builder, x: Value) -> Value:
    element = element_of(x.type)
    precision = _PRECISIONS[element]
    n, _, q = _reduced(b, _limited(_limited(x, "<", -2 * precision.tanh_limit), ">", precision.exp_range[1]), biases=2)
    half = b(arith.ShRSI, n, 1)
    first, inverse = _power_of_two(b, half, x), _power_of_two(b, 2 * element.format.bias - (n - half), x)
    return b(math.CopySign, _multiply_add(b, q, first, first - inverse) * _power_of_two(b, n - half, x), x)


def _log(b: Builder, x: Value) -> Value:
    """With x = 2^n * (1 + f) and s = f / (2 + f), it is n ln(2) + 2 atanh(s)."""
    element = element_of(x.type)
    precision, format = _PRECISIONS[element], element.format
    unit, root = 2.0**format.fraction_bits, format.to_bits(0.5**0.5)
    is_subnormal = compare(x, "<", 2.0 ** (1 - format.bias))
    bits = _bits(b, select(is_subnormal, x * unit, x))
    bits += format.to_bits(1.0) - root
    f = b(arith.Bitcast, (bits & (int(unit) - 1)) + root, type=x.type) - 1.0
    exponent = b(arith.Bitcast, b(arith.ShRUI, bits, format.fraction_bits) | format.to_bits(unit), type=x.type)
    n = exponent - select(is_subnormal, unit + format.bias + format.fraction_bits, unit + format.bias, x.type)
    s = f / (f + 2.0)
    square = s * s
    rest = square * _series(b, square, square * square, [2 / (2 * k + 3) for k in range(len(precision.series) - 1)])
    small = _multiply_add(b, n, precision.ln2[1], _multiply_add(b, s, rest - f, f))
    finite = select(compare(x, "<", scalar.inf), _multiply_add(b, n, precision.ln2[0], small), x)
    return select(compare(x, "<=", 0.0), select(compare(x, "==", 0.0), -scalar.inf, scalar.nan, x.type), finite)


def _log1p(b: Builder, x: Value) -> Value:
    """The last term makes up for the rounding of the sum."""
    whole = x + 1.0
    logarithm = _log(b, whole)
    is_ordinary = compare(b(math.AbsF, logarithm), "<", scalar.inf)
    return select(is_ordinary, b(math.CopySign, logarithm + (x - (whole - 1.0)) / whole, x), logarithm)


def _tanh(b: Builder, x: Value) -> Value:
    size = _limited(b(math.AbsF, x), ">", _PRECISIONS[element_of(x.type)].tanh_limit)
    n, _, q = _reduced(b, size + size, biases=1)
    scale = _power_of_two(b, n, x)
    excess = _multiply_add(b, q, scale, scale - 1.0)  # e^2x - 1, with no cancellation near 0
    return b(math.CopySign, excess / (excess + 2.0), x)


def _erf(b: Builder, x: Value) -> Value:
    size = _limited(b(math.AbsF, x), ">", 4.0)
    square, excess = size * size, size - 1.0
    near = _multiply_add(b, size, _series(b, square, square * square, _ERF_NEAR), size)
    n, _, q = _reduced(b, _series(b, excess, excess * excess, _ERF_FAR), biases=1)
    scale = _power_of_two(b, n, x)
    far = 1.0 - _multiply_add(b, q, scale, scale)
    return b(math.CopySign, select(compare(size, ">", 1.0), far, near), x)


def _odd(b: Builder, x: Value, coefficients: Sequence[float]) -> Value:
    square = x * x
    return _multiply_add(b, x * square, _series(b, square, square * square, coefficients), x)


def _turns(b: Builder, x: Value) -> Value:
    """In f64, what is left of |x| after the nearest whole turn. Any f32 takes the same steps, so there is no branch."""
    size = b(arith.ExtF, b(math.AbsF, x), type=with_element(x.type, f64))
    turns = size * _TURN_PARTS[0]
    for part in _TURN_PARTS[1:]:
        turns = _multiply_add(b, size, part, turns - b(math.RoundEven, turns))
    return turns


def _sine_of_turns(b: Builder, turns: Value, like: Value) -> Value:
    return _odd(b, b(arith.TruncF, turns * scalar.tau, type=like.type), _SIN)


def _sin(b: Builder, x: Value) -> Value:
    turns = _turns(b, x)
    mirrored = select(compare(b(math.AbsF, turns), ">", 0.25), b(math.CopySign, 0.5, turns) - turns, turns)
    return _sine_of_turns(b, mirrored, x) * b(math.CopySign, 1.0, x)


def _cos(b: Builder, x: Value) -> Value:
    return _sine_of_turns(b, 0.25 - b(math.AbsF, _turns(b, x)), x)


def _atan(b: Builder, x: Value) -> Value:
    size = b(math.AbsF, x)
    is_steep = compare(size, ">", 1.0)
    angle = _odd(b, select(is_steep, 1.0 / size, size), _ATAN)
    return b(math.CopySign, select(is_steep, scalar.pi / 2 - angle, angle), x)


def _small_arcsine(b: Builder, x: Value) -> tuple[Value, Value]:
    """Whether |x| is over 1 / 2; then half of acos |x|, and otherwise asin |x|."""
    size = b(math.AbsF, x)
    is_far = compare(size, ">", 0.5)
    return is_far, _odd(b, select(is_far, b(math.Sqrt, (1.0 - size) * 0.5), size), _ASIN)


def _asin(b: Builder, x: Value) -> Value:
    is_far, angle = _small_arcsine(b, x)
    return b(math.CopySign, select(is_far, scalar.pi / 2 - (angle + angle), angle), x)


def _acos(b: Builder, x: Value) -> Value:
    is_far, angle = _small_arcsine(b, x)
    far = select(compare(x, "<", 0.0), scalar.pi - (angle + angle), angle + angle)
    return select(is_far, far, scalar.pi / 2 - b(math.CopySign, angle, x))


# Each with the width of the widest float that it is good for.
_APPROXIMATIONS: dict[type[Op], tuple[Any, int]] = {
    math.Exp: (_exp, 64),
    math.ExpM1: (_expm1, 64),
    math.Log: (_log, 64),
    math.Log1p: (_log1p, 64),
    math.Tanh: (_tanh, 64),
    math.Erf: (_erf, 32),
    math.Sin: (_sin, 32),
    math.Cos: (_cos, 32),
    math.Atan: (_atan, 32),
    math.Asin: (_asin, 32),
    math.Acos: (_acos, 32),
}


def _lowering(only_in_linalg: bool, scales: bool) -> Lowering:
    lowering = Lowering()

    @lowering(*_APPROXIMATIONS)
    def approximate(op: Op, b: Builder) -> Value | Op:
        (x,), (approximation, widest) = op.operands, _APPROXIMATIONS[type(op)]
        element = element_of(x.type)
        if scales and approximation is _exp and x.type is element:
            approximation = partial(_exp, scales=True)
        if element.width > widest or (only_in_linalg and not op.enclosing(linalg.Structured)):
            return op
        if element in _PRECISIONS:
            return approximation(b, x)
        return b(arith.TruncF, approximation(b, b(arith.ExtF, x, type=with_element(x.type, f32))), type=x.type)

    return lowering


def math_polynomial_approximation(root: Op, *, only_in_linalg: bool = False, scales: bool = False) -> None:
    """Replace exp, log, tanh, erf, sin and their kin by polynomials. `scales` is for AVX-512."""
    _lowering(only_in_linalg, scales).apply(root)
