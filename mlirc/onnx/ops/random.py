"""Random numbers. Each is a hash of a key and of its position, so they are drawn in any order and in vectors."""

import math
import struct
from typing import Any

from mlirc.dialects import krnl
from mlirc.ir import Type
from mlirc.ir.types import f32, f64, i1, i32, i64
from mlirc.onnx.definitions import Ints, onnx_op
from mlirc.onnx.elements import element_type, is_float, u64, widened
from mlirc.onnx.movement import narrowed, ranked
from mlirc.onnx.ops.shapes import checked_shape
from mlirc.onnx.scalars import Scalar, add, cos, exp, log, shift_right, sqrt, where
from mlirc.onnx.scope import Shape, product, require, require_at_least, scope
from mlirc.onnx.sequential import accumulated
from mlirc.onnx.tensors import Tensor, arange, full, loops


def _mixed(bits: Scalar) -> Scalar:
    """The output function of SplitMix64."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ shift_right(bits, shift)) * factor
    return bits ^ shift_right(bits, 31)


def _uniform(shape: Shape, dtype: Type, seed: float | None, stream: int = 0) -> Tensor:
    """In [0, 1), with as many bits as `dtype` holds, and widened."""
    require(is_float(dtype), f"cannot draw elements of type {dtype}")
    start = None if seed is None else struct.unpack("<i", struct.pack("<f", seed))[0] << 32 | stream << 31
    key, bits = _mixed(Scalar(scope().b(krnl.RandomKey, seed=start), u64)), dtype.format.fraction_bits + 1

    def draw(position: Scalar) -> Scalar:
        drawn = shift_right(_mixed(key + position.cast(u64) * 0x9E3779B97F4A7C15), 64 - bits)
        return drawn.cast(i64 if dtype is f64 else i32).cast(widened(dtype)) * 2.0**-bits

    return loops(draw, [arange(product(checked_shape(shape)))]).reshape(shape)


def _between(shape: Shape, dtype: Type, low: float, high: float, seed: float | None) -> Tensor:
    return (_uniform(shape, dtype, seed) * (high - low) + low).cast(dtype)


def _normal(shape: Shape, dtype: Type, mean: float, scale: float, seed: float | None) -> Tensor:
    """By the method of Box and Muller."""
    radius, angle = (_uniform(shape, widened(dtype), seed, stream) for stream in (0, 1))
    return radius.map(lambda u, v: (sqrt(log(1 - u) * -2) * cos(v * math.tau) * scale + mean).cast(dtype), angle)


def _type_like(x: Tensor, dtype: int) -> Type:
    return element_type(dtype) if dtype else x.dtype


@onnx_op("RandomUniform")
def uniform(*, shape: Ints, dtype: int = 1, low: float = 0.0, high: float = 1.0, seed: float | None = None) -> Tensor:
    return _between(shape, element_type(dtype), low, high, seed)


@onnx_op("RandomUniformLike")
def uniform_like(
    x: Tensor, *, dtype: int = 0, low: float = 0.0, high: float = 1.0, seed: float | None = None
) -> Tensor:
    return _between(x.shape, _type_like(x, dtype), low, high, seed)


@onnx_op("RandomNormal")
def normal(*, shape: Ints, dtype: int = 1, mean: float = 0.0, scale: float = 1.0, seed: float | None = None) -> Tensor:
    return _normal(shape, element_type(dtype), mean, scale, seed)


@onnx_op("RandomNormalLike")
def normal_like(
    x: Tensor, *, dtype: int = 0, mean: float = 0.0, scale: float = 1.0, seed: float | None = None
) -> Tensor:
    return _normal(x.shape, _type_like(x, dtype), mean, scale, seed)


@onnx_op("Bernoulli")
def bernoulli(chance: Tensor, *, dtype: int = 0, seed: float | None = None) -> Tensor:
    return (_uniform(chance.shape, widened(chance.dtype), seed) < chance.widen()).cast(_type_like(chance, dtype))


@onnx_op("Multinomial")
def multinomial(logits: Tensor, *, dtype: int = 6, sample_size: int = 1, seed: float | None = None) -> Tensor:
    batch, classes = ranked(logits, 2).shape
    require_at_least(classes, 1, "needs a class to draw")
    totals = accumulated(exp(logits.widen() - logits.widen().max(1, keepdims=True)).cast(f64), 1, add)
    marks = _uniform([batch, sample_size], f64, seed) * narrowed(totals, 1, classes - 1, 1)
    passed = narrowed(totals, 1, 0, classes - 1).unsqueeze([1]) <= marks.unsqueeze([2])
    return passed.cast(i32).sum(2).cast(element_type(dtype))


@onnx_op("Dropout", since=7)
def dropout(
    x: Tensor, ratio: Tensor | float = 0.5, training_mode: Tensor | None = None, *, seed: int | None = None
) -> Any:
    if not training_mode or (is_training := training_mode.item().cast(i1)).number is False:
        return x, full(x.shape, True, i1)
    share = where(is_training, ratio.item().cast(f32) if isinstance(ratio, Tensor) else Scalar(ratio, f32), 0)
    is_kept = _uniform(x.shape, f32, seed) >= share
    return where(is_kept, (x.widen() / (1 - share).cast(widened(x.dtype))).cast(x.dtype), 0), is_kept
