import math
import struct

import numpy as np
import pytest

from mlirc.ir import affine
from mlirc.ir.attributes import FloatAttr, IntegerAttr
from mlirc.ir.elements import DenseAttr
from mlirc.ir.floats import FORMATS
from mlirc.ir.types import FloatType, MemRefType, TensorType, f32, i1, i8
from tests.support import command, needs_upstream, upstream


def test_equal_parameters_give_one_object():
    assert TensorType([2, None], f32) is TensorType(shape=(2, None), element=f32, encoding=None)
    assert MemRefType((4,), f32, affine.AffineMap.identity(1)) is MemRefType((4,), f32)
    assert IntegerAttr(255, i8) is IntegerAttr(-1, i8)
    with pytest.raises(AttributeError):
        f32.name = "f64"


def test_unused_attributes_are_swept_and_held_ones_survive():
    held = IntegerAttr(-123456789)
    for value in range(300_000):
        IntegerAttr(value)
    assert IntegerAttr(-123456789) is held


def test_equal_elements_become_a_splat():
    type = TensorType((2, 2), f32)
    assert DenseAttr.of(type, [1.5] * 4) is DenseAttr.of(type, [1.5])
    assert DenseAttr.of(TensorType((3,), i1), [1, 0, 1]).values() == [1, 0, 1]


@pytest.mark.parametrize("name", [name for name, format in FORMATS.items() if format.width <= 16])
def test_every_small_float_survives_a_round_trip(name):
    format = FORMATS[name]
    for bits in range(1 << format.width):
        value = format.from_bits(bits)
        assert math.isnan(value) or format.to_bits(value) == bits


def test_rounding_agrees_with_numpy():
    values = np.random.default_rng(0).standard_normal(2000) * np.exp2(np.linspace(-160, 140, 2000))
    with np.errstate(over="ignore"):
        assert [FloatAttr.of(float(each), f32).bits for each in values] == values.astype("f4").view("u4").tolist()


def test_an_integer_is_rounded_once():
    assert FloatAttr.of(2**53 + 2**29 + 1, f32).value == 2.0**53 + 2**30


@needs_upstream
@pytest.mark.parametrize("name", FORMATS)
def test_floats_print_as_upstream_prints_them(name):
    type, rng = FloatType(name), np.random.default_rng(1)
    values = [*rng.standard_normal(60) * 10.0 ** rng.integers(-9, 9, 60), 0.0, 1.0, 0.1, 0.7, 1e10, 123456789.0]
    if type.width in (32, 64):
        values += [each for each in struct.unpack("200d", rng.bytes(1600)) if math.isfinite(each)]
    literals = ", ".join(f"0x{type.format.to_bits(float(each)):X} : {name}" for each in values)
    text = f"module attributes {{a.values = [{literals}]}} {{}}"
    assert command("opt", stdin=text).stdout == upstream("mlir-opt", stdin=text)


def test_affine_simplification_keeps_the_value():
    rng = np.random.default_rng(2)

    def expression(depth):
        """Built twice: as an affine expression, and as a plain function."""
        if not depth:
            position = int(rng.integers(2))
            return affine.dim(position), lambda point: point[position]
        (left, first), (right, second), k = expression(depth - 1), expression(depth - 1), int(rng.integers(1, 9))
        return [
            (left + right, lambda point: first(point) + second(point)),
            (left - right * k, lambda point: first(point) - second(point) * k),
            (left * k + (k - 4), lambda point: first(point) * k + (k - 4)),
            (left // k, lambda point: first(point) // k),
            (affine.ceildiv(left, k), lambda point: -(-first(point) // k)),
            (left % k, lambda point: first(point) % k),
        ][rng.integers(6)]

    for _ in range(500):
        simplified, plain = expression(3)
        point = rng.integers(-50, 50, 2).tolist()
        assert simplified.evaluate(point) == plain(point)
