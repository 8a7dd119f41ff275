"""Complex arithmetic in terms of the parts. Only `create`, `re`, `im`, `bitcast` and `constant` are left."""

from __future__ import annotations

from collections.abc import Callable
from math import inf, nan
from typing import Any, NamedTuple

from mlirc.dialects import arith, complex, math
from mlirc.dialects.arith.operators import compare, select
from mlirc.ir import Builder, CompileError, Op, Value
from mlirc.ir.types import ComplexType
from mlirc.rewrite import Lowering


class Parts(NamedTuple):
    re: Any
    im: Any


def _call(function: type[Op], *operands: Any) -> Value:
    return Builder(next(each for each in operands if isinstance(each, Value)))(function, *operands)


def _abs(x: Value) -> Value:
    return _call(math.AbsF, x)


def _is(x: Value, number: Value | float) -> Any:
    return compare(x, "==", number)


def _is_nan(x: Value) -> Any:
    return compare(x, "!=", x)


def _is_finite(x: Value) -> Any:
    return compare(_abs(x), "<", inf)


def _is_zero(z: Parts) -> Any:
    return _is(z.re, 0.0) & _is(z.im, 0.0)


def _is_infinite(z: Parts) -> Any:
    return _is(_abs(z.re), inf) | _is(_abs(z.im), inf)


def _choose(condition: Value, then: Parts, otherwise: Parts) -> Parts:
    return Parts(select(condition, then.re, otherwise.re), select(condition, then.im, otherwise.im))


def _scaled(z: Parts) -> tuple[Value, Value]:
    """The larger magnitude of the parts, and the square of the smaller over it, so that nothing overflows."""
    re, im = _abs(z.re), _abs(z.im)
    larger, smaller = _call(arith.MaximumF, re, im), _call(arith.MinimumF, re, im)
    ratio = select(_is(larger, 0.0) | _is(larger, inf), 0.0, smaller / larger)
    return larger, ratio * ratio


def _modulus(z: Parts) -> Value:
    larger, excess = _scaled(z)
    return larger * _call(math.Sqrt, excess + 1.0)


def _angle(z: Parts) -> Value:
    return _call(math.Atan2, z.im, z.re)


def _polar(radius: Value, angle: Value) -> Parts:
    """On the real axis the imaginary part is zero even if the radius is infinite."""
    return Parts(radius * _call(math.Cos, angle), select(_is(angle, 0.0), angle, radius * _call(math.Sin, angle)))


def _multiply(z: Parts, w: Parts) -> Parts:
    return Parts(z.re * w.re - z.im * w.im, z.im * w.re + z.re * w.im)


def _times_conjugate(z: Parts, w: Parts) -> Parts:
    return Parts(z.re * w.re + z.im * w.im, z.im * w.re - z.re * w.im)


def _divide_directly(z: Parts, w: Parts) -> Parts:
    norm = w.re * w.re + w.im * w.im
    return Parts(*(part / norm for part in _times_conjugate(z, w)))


def _divide_scaled(z: Parts, w: Parts) -> Parts:
    """Smith's method: the divisor is first scaled so that its larger part is one."""
    is_steep = compare(_abs(w.re), "<", _abs(w.im))
    larger, smaller = _choose(is_steep, Parts(w.im, w.re), w)
    first, second = _choose(is_steep, Parts(z.im, z.re), z)
    ratio = smaller / larger
    norm, turned = larger + smaller * ratio, first * ratio
    return Parts((first + second * ratio) / norm, select(is_steep, turned - second, second - turned) / norm)


def _divide(z: Parts, w: Parts) -> Parts:
    """With the infinities and zeros that C recovers where the quotient would be NaN."""

    def direction(of: Parts) -> Parts:
        return Parts(*(_call(math.CopySign, select(_is(_abs(x), inf), 1.0, 0.0, x.type), x) for x in of))

    quotient, endless = _divide_scaled(z, w), _call(math.CopySign, inf, w.re)
    recovered = quotient
    for condition, factor, value in (
        (_is_finite(z.re) & _is_finite(z.im) & _is_infinite(w), 0.0, _times_conjugate(z, direction(w))),
        (_is_infinite(z) & _is_finite(w.re) & _is_finite(w.im), inf, _times_conjugate(direction(z), w)),
        (_is_zero(w), endless, z),
    ):
        recovered = _choose(condition, Parts(value.re * factor, value.im * factor), recovered)
    return _choose(_is_nan(quotient.re) & _is_nan(quotient.im), recovered, quotient)


def _sqrt(z: Parts) -> Parts:
    larger, excess = _scaled(z)
    half_sum = (_call(math.Sqrt, excess + 1.0) + select(_is(_abs(z.re), larger), 1.0, _abs(z.re) / larger)) * 0.5
    major = select(_is(_abs(z.im), inf), inf, _call(math.Sqrt, larger) * _call(math.Sqrt, half_sum))
    minor = select(_is(_abs(z.im), inf), inf, select(_is_zero(z), 0.0, _abs(z.im) / (major + major)))
    re, im = _choose(compare(z.re, "<", 0.0), Parts(minor, major), Parts(major, minor))
    return Parts(re, _call(math.CopySign, im, z.im))


def _rsqrt(z: Parts) -> Parts:
    root = _sqrt(z)
    size = _modulus(root)
    value = Parts(root.re / size / size, -root.im / size / size)
    vanishing = Parts(0.0, _call(math.CopySign, 0.0, -z.im))
    return _choose(_is_zero(z), Parts(inf, nan), _choose(_is_infinite(z), vanishing, value))


def _exp(z: Parts) -> Parts:
    size, half = _call(math.Exp, z.re), _call(math.Exp, z.re * 0.5)
    return _choose(_is(size, inf), Parts(*(part * half for part in _polar(half, z.im))), _polar(size, z.im))


def _expm1(z: Parts) -> Parts:
    growth, half_sine = _call(math.ExpM1, z.re), _call(math.Sin, z.im * 0.5)
    return Parts(growth * _call(math.Cos, z.im) - half_sine * half_sine * 2.0, _polar(growth + 1.0, z.im).im)


def _log(z: Parts) -> Parts:
    larger, excess = _scaled(z)
    return Parts(_call(math.Log, larger) + _call(math.Log1p, excess) * 0.5, _angle(z))


def _log1p(z: Parts) -> Parts:
    far = _log(Parts(z.re + 1.0, z.im))
    near = _call(math.Log1p, z.re * (z.re + 2.0) + z.im * z.im) * 0.5
    return Parts(select(compare(_abs(z.re) + _abs(z.im), "<", 0.5), near, far.re), far.im)


def _sin(z: Parts) -> Parts:
    return Parts(_call(math.Sin, z.re) * _call(math.Cosh, z.im), _call(math.Cos, z.re) * _call(math.Sinh, z.im))


def _cos(z: Parts) -> Parts:
    return Parts(_call(math.Cos, z.re) * _call(math.Cosh, z.im), -_call(math.Sin, z.re) * _call(math.Sinh, z.im))


def _tanh(z: Parts) -> Parts:
    """Both sides of the fraction are divided by cosh², which would overflow."""
    slope, inverse = _call(math.Tanh, z.re), 1.0 / _call(math.Cosh, z.re)
    cosine, sine = _call(math.Cos, z.im) * inverse, _call(math.Sin, z.im) * inverse
    norm = slope * slope + cosine * cosine
    value = Parts(slope / norm, select(_is(z.im, 0.0), z.im, sine * cosine / norm))
    return _choose(_is(_abs(z.re), inf), Parts(slope, _call(math.CopySign, 0.0, value.im)), value)


def _tan(z: Parts) -> Parts:
    turned = _tanh(Parts(-z.im, z.re))
    return Parts(turned.im, -turned.re)


def _pow(z: Parts, w: Parts) -> Parts:
    """As upstream, zero to a power that is negative or not real is NaN."""
    size, angle = _modulus(z), _angle(z)
    radius = _call(math.PowF, size, w.re) * _call(math.Exp, -w.im * angle)
    value = _polar(radius, w.re * angle + select(_is(w.im, 0.0), 0.0, w.im * _call(math.Log, size)))
    of_zero = select(compare(w.re, ">", 0.0) & _is(w.im, 0.0), 0.0, nan, size.type)
    value = _choose(_is_zero(z), Parts(of_zero, of_zero), value)
    return _choose(_is_zero(w) | (_is(z.re, 1.0) & _is(z.im, 0.0)), Parts(1.0, 0.0), value)


def _powi(z: Parts, exponent: Value) -> Parts:
    b = Builder(exponent)
    return _pow(z, Parts(b(arith.SIToFP, exponent, type=z.re.type), b.constant(0.0, z.re.type)))


def _atan2(z: Parts, w: Parts) -> Parts:
    """-i log((w + iz) / sqrt(w² + z²))."""
    first, second = _multiply(z, z), _multiply(w, w)
    root = _sqrt(Parts(first.re + second.re, first.im + second.im))
    logarithm = _log(_divide(Parts(w.re - z.im, w.im + z.re), root))
    return Parts(logarithm.im, -logarithm.re)


def _sign(z: Parts) -> Parts:
    size = _modulus(z)
    return _choose(_is_zero(z), z, Parts(z.re / size, z.im / size))


_FORMULAS: dict[type[Op], Callable[..., Any]] = {
    complex.Add: lambda z, w: Parts(z.re + w.re, z.im + w.im),
    complex.Sub: lambda z, w: Parts(z.re - w.re, z.im - w.im),
    complex.Neg: lambda z: Parts(-z.re, -z.im),
    complex.Conj: lambda z: Parts(z.re, -z.im),
    complex.Equal: lambda z, w: compare(z.re, "==", w.re) & compare(z.im, "==", w.im),
    complex.NotEqual: lambda z, w: compare(z.re, "!=", w.re) | compare(z.im, "!=", w.im),
    complex.Mul: _multiply,
    complex.Div: _divide,
    complex.Abs: _modulus,
    complex.Angle: _angle,
    complex.Sign: _sign,
    complex.Sqrt: _sqrt,
    complex.Rsqrt: _rsqrt,
    complex.Exp: _exp,
    complex.Expm1: _expm1,
    complex.Log: _log,
    complex.Log1p: _log1p,
    complex.Sin: _sin,
    complex.Cos: _cos,
    complex.Tan: _tan,
    complex.Tanh: _tanh,
    complex.Pow: _pow,
    complex.Powi: _powi,
    complex.Atan2: _atan2,
}
_DIVISIONS = {"improved": _divide, "basic": _divide_directly, "none": _divide_directly}


def _parts(b: Builder, value: Value) -> Any:
    if not isinstance(value.type, ComplexType):
        return value
    source = value.op
    return (
        Parts(*source.operands)
        if isinstance(source, complex.Create)
        else Parts(b(complex.Re, value), b(complex.Im, value))
    )


def _lowering(formulas: dict[type[Op], Callable[..., Any]]) -> Lowering:
    def lower(op: Op, b: Builder) -> Any:
        value = formulas[type(op)](*[_parts(b, each) for each in op.operands])
        return b(complex.Create, *value) if isinstance(value, Parts) else value

    return Lowering(*[(cls, lower) for cls in formulas])


lowering = _lowering(_FORMULAS)


def convert_complex_to_standard(root: Op, *, complex_range: str = "improved") -> None:
    """Compute complex ops on their parts. With `complex-range=basic`, division is faster but may overflow."""
    if complex_range not in _DIVISIONS:
        raise CompileError(f"'complex-range' must be one of {', '.join(_DIVISIONS)}", root.location)
    _lowering(_FORMULAS | {complex.Div: _DIVISIONS[complex_range]}).apply(root)
