"""Integers that stand for real numbers, by a scale and a zero point."""

from typing import Any

from mlirc.dialects.arith.operators import tiles
from mlirc.ir import Type
from mlirc.ir.types import f32, f64, i8, i16, i32
from mlirc.onnx.definitions import onnx_op
from mlirc.onnx.elements import element_type, is_float, limits, u8
from mlirc.onnx.movement import gathered, ranked, replaced
from mlirc.onnx.ops.products import matrix_product
from mlirc.onnx.ops.windows import conv, convolve, window_of
from mlirc.onnx.scalars import Scalar, clamp, equal, maximum, minimum, rint, where
from mlirc.onnx.scope import require, same_shape
from mlirc.onnx.tensors import Tensor, arange, full


def _spread(parameter: Tensor | None, x: Tensor, axis: int, block_size: int = 0) -> Tensor:
    """A scale or zero point for the whole of `x`, for each position along `axis`, or for each block along it."""
    if not parameter or parameter.size == 1:
        return parameter.reshape([]) if parameter else full([], 0, x.dtype)
    axis = x.axis(axis)
    if block_size > 0:
        same_shape(parameter.shape, replaced(x.shape, axis, tiles(x.shape[axis], block_size)), "numbers of blocks")
        return gathered(parameter, arange(x.shape[axis]) / block_size, axis)
    return ranked(parameter, 1).broadcast_to([x.shape[axis]]).unsqueeze(range(1, x.rank - axis))


def _saturated(scaled: Tensor, zero: Tensor, dtype: Type) -> Tensor:
    require(not is_float(dtype) and dtype.width <= 16, f"cannot quantise to {dtype}")

    def element(each: Scalar, offset: Scalar) -> Scalar:
        total = rint(each.widen()) + offset.cast(each.widen().dtype)
        return clamp(where(equal(total, total), total, 0), *limits(dtype)).cast(dtype)

    return scaled.map(element, zero)


@onnx_op("QuantizeLinear")
def quantize(
    x: Tensor,
    scale: Tensor,
    zero: Tensor | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
    precision: int = 0,
    saturate: int = 1,
) -> Tensor:
    exact = element_type(precision) if precision else scale.dtype if is_float(scale.dtype) else f64
    dtype = zero.dtype if zero else element_type(output_dtype) if output_dtype else u8
    scale, zero = (_spread(each, x, axis, block_size) for each in (scale, zero))
    return _saturated(x.cast(exact) / scale.cast(exact), zero, dtype)


def _centred(x: Tensor, zero: Tensor | None, dtype: Type = i16) -> Tensor:
    """Differences of bytes fit 16 bits, which multiply faster than 32."""
    require(not is_float(x.dtype) and (dtype is i32 or x.dtype.width == 8), f"does not take elements of type {x.dtype}")
    return x.cast(dtype) - zero.cast(dtype).broadcast_to(x.shape) if zero else x.cast(dtype)


@onnx_op("DequantizeLinear")
def dequantize(
    x: Tensor, scale: Tensor, zero: Tensor | None = None, *, axis: int = 1, block_size: int = 0, output_dtype: int = 0
) -> Tensor:
    real = _centred(x, zero and _spread(zero, x, axis, block_size), i32).cast(f32) * _spread(
        scale, x, axis, block_size
    ).cast(f32)
    return real.cast(element_type(output_dtype) if output_dtype else scale.dtype)


@onnx_op("DynamicQuantizeLinear")
def dynamic_quantize(x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    least, most = minimum(x.min(), 0), maximum(x.max(), 0)
    scale = where(equal(least, most), 1, (most - least) / 255)
    zero = _saturated(-least / scale, full([], 0, u8), u8)
    return _saturated(x / scale, zero, u8), scale, zero


def _by_row(parameter: Tensor) -> Tensor:
    return parameter.unsqueeze([1]) if parameter.rank == 1 and parameter.size != 1 else parameter


def _as_bytes(x: Tensor, zero: Tensor | None, dtype: Type) -> tuple[Tensor, Tensor]:
    """The same numbers in bytes of that signedness, and their zero point in i32."""
    require(x.dtype in (i8, u8), f"does not take elements of type {x.dtype}")
    shift = limits(dtype)[0] - limits(x.dtype)[0]
    zero = zero.reshape([]) if zero and zero.size == 1 else zero or full([], 0, x.dtype)
    return x.map(lambda each: (each.cast(i32) + shift).cast(dtype)) if shift else x, zero.cast(i32) + shift


@onnx_op("MatMulInteger")
def matmul_integer(a: Tensor, b: Tensor, a_zero: Tensor | None = None, b_zero: Tensor | None = None) -> Tensor:
    """Unsigned by signed bytes multiply fastest, so the zero points go into the sums' initial values."""
    a_zero = a_zero and _by_row(a_zero)
    if min(a.rank, b.rank) < 2:
        return matrix_product(_centred(a, a_zero), _centred(b, b_zero), full([], 0, i32))
    (a, a_zero), (b, b_zero) = _as_bytes(a, a_zero, u8), _as_bytes(b, b_zero, i8)
    initial = -a_zero * b.cast(i32).sum(-2, keepdims=True)
    if not b_zero.is_known or b_zero.array.any():
        initial -= b_zero * (a.cast(i32) - a_zero).sum(-1, keepdims=True)
    return matrix_product(a, b, initial)


@onnx_op("QLinearMatMul")
def quantized_matmul(
    a: Tensor, a_scale: Tensor, a_zero: Tensor, b: Tensor, b_scale: Tensor, b_zero: Tensor, scale: Tensor, zero: Tensor
) -> Tensor:
    total = matmul_integer(a, b, a_zero, b_zero)
    factor = _by_row(a_scale).cast(f32) * b_scale.cast(f32) / _by_row(scale).cast(f32)
    factor, zero = (
        each.reshape([]) if each.size == 1 else each.broadcast_to(total.shape) for each in (factor, _by_row(zero))
    )
    return _saturated(total.cast(f32) * factor, zero, zero.dtype)


def _convolved(x: Tensor, x_zero: Any, w: Tensor, w_zero: Any, bias: Tensor | None, settings: Any) -> Tensor:
    """As `matmul_integer` where the weights' zero point vanishes, as it does with symmetric quantisation."""
    bias, (signed, offset) = bias or full(w.shape[:1], 0, i32), _as_bytes(w, w_zero, i8)
    if not (offset.is_known and offset.source.is_constant) or offset.array.any() or (x_zero and x_zero.size != 1):
        x, w = _centred(x, x_zero and _spread(x_zero, x, 1)), _centred(w, w_zero and _spread(w_zero, w, 0))
        return conv(x, w, bias, **settings)
    (x, zero), window = _as_bytes(x, x_zero, u8), window_of(x, w, **settings)
    same_shape(bias.shape, w.shape[:1], "numbers of biases and filters")
    bias -= zero * signed.cast(i32).sum(range(1, w.rank))
    return convolve(x, signed, bias, window, settings.get("group", 1), zero.item().cast(u8))


@onnx_op("ConvInteger", like=window_of)
def conv_integer(
    x: Tensor, w: Tensor, x_zero: Tensor | None = None, w_zero: Tensor | None = None, **window: Any
) -> Tensor:
    return _convolved(x, x_zero, w, w_zero, None, window)


@onnx_op("QLinearConv", like=window_of)
def quantized_conv(
    x: Tensor,
    x_scale: Tensor,
    x_zero: Tensor,
    w: Tensor,
    w_scale: Tensor,
    w_zero: Tensor,
    scale: Tensor,
    zero: Tensor,
    bias: Tensor | None = None,
    **window: Any,
) -> Tensor:
    total = _convolved(x, x_zero, w, w_zero, bias, window)
    factor = _spread(w_scale, total, 1) * x_scale.item() / scale.item()
    return _saturated(total.cast(f32) * factor, _spread(zero, total, 1), zero.dtype)
