"""Fourier transforms, and the windows and filters that go with them."""

from functools import partial
from math import pi
from typing import Any

from mlirc.dialects.arith.operators import Index, maximum, minimum, quotient
from mlirc.ir.types import f64
from mlirc.onnx.definitions import constants_in, onnx_op
from mlirc.onnx.elements import element_type, is_float
from mlirc.onnx.movement import concatenated, gathered, narrowed, padded, ranked, replaced, row_of
from mlirc.onnx.ops.shapes import checked_shape
from mlirc.onnx.scalars import cos, equal, expm1, floor, log1p, remainder, scalar, shift_left, shift_right, sin, where
from mlirc.onnx.scope import canonical, product, require, require_at_least, same
from mlirc.onnx.sequential import doublings, repeat
from mlirc.onnx.tensors import Tensor, arange, full, loops, positions, require_all

Complex = list[Any]
"""The real and the imaginary part. A signal runs down the first axis of a matrix, so that a batch fills vectors."""

LONGEST = 1 << 31  # so that the square of a position does not overflow


def _times(a: Complex, b: Complex) -> Complex:
    real = Tensor.elementwise(lambda p, q, r, s: p * r - q * s, *a, *b)
    return [real, Tensor.elementwise(lambda p, q, r, s: p * s + q * r, *a, *b)]


def _rotations(steps: Tensor, whole: Index) -> Complex:
    """Clockwise, by `steps` out of `whole` in a turn."""
    angles = steps.cast(f64) * (-2 * pi) / whole
    return [cos(angles), sin(angles)]


def _resized(x: Tensor, axis: int, size: Index) -> Tensor:
    """Cut, or filled up with zeros."""
    kept, none = minimum(x.shape[axis], size), [0] * x.rank
    longer = padded(narrowed(x, axis, 0, kept), none, replaced(none, axis, size - kept))
    return longer.reshape(replaced(x.shape, axis, size))


def _radix_two(z: Complex, levels: Index) -> Complex:
    """The transform of 2 ** `levels` points, in Stockham's order, which needs no reversal of bits."""
    size, at = z[0].shape[0], positions(z[0].shape)
    cosines, sines = (each.stored() for each in _rotations(arange(size), size))

    def butterflies(level: Index, real: Tensor, imaginary: Tensor) -> list[Tensor]:
        half, rest = shift_left(1, scalar(level)), scalar(levels - level - 1)

        def element(own: Tensor, other: Tensor, sign: int, i: Any, column: Any) -> Any:
            first = shift_right(i, scalar(level) + 1) * half + (i & (half - 1))
            second, turn = first + quotient(size, 2), shift_left(i & (half * 2 - 1), rest)
            turned = (
                own.read(second, column) * cosines.read(turn) + other.read(second, column) * sines.read(turn) * sign
            )
            return own.read(first, column) + turned

        return [loops(partial(element, real, imaginary, -1), at), loops(partial(element, imaginary, real, 1), at)]

    return repeat(levels, z, butterflies)


def _fourier(z: Complex) -> Complex:
    """Any other length than a power of two is a convolution with a chirp (Bluestein), done at a power of two."""
    size = z[0].shape[0]
    if isinstance(size, int) and not size & (size - 1):
        return _radix_two(z, size.bit_length() - 1)
    levels = doublings(2 * size - 1)
    wide = canonical(shift_left(1, scalar(levels)).index)
    distances = arange(wide).map(lambda i: where(i < size, i, 0 - i + wide)).unsqueeze([1])
    cosines, sines = _rotations(distances.map(lambda i: remainder(i * i, 2 * size)), 2 * size)
    chirp = [narrowed(each, 0, 0, size) for each in (cosines, sines)]
    signal = _radix_two([_resized(each, 0, wide) for each in _times(z, chirp)], levels)
    spectrum = _times(signal, _radix_two([cosines, -sines], levels))
    convolved = _radix_two(spectrum[::-1], levels)[::-1]  # Swapping the parts before and after inverts it.
    return _times([narrowed(each, 0, 0, size) / wide for each in convolved], chirp)


def _parts(x: Tensor) -> Complex:
    require(is_float(x.dtype), f"does not take elements of type {x.dtype}")
    count, wide = x.shape[-1], x.cast(f64)
    require(((scalar(count) >= 1) & (scalar(count) <= 2)).condition, "needs a last dimension of size 1 or 2")
    return [row_of(_resized(wide, x.rank - 1, 2), x.rank - 1, part) for part in range(2)]


def _transformed(x: Tensor, axis: int, length: Index | None, inverse: int, onesided: int) -> Tensor:
    require(x.axis(axis) < x.rank - 1, "cannot transform along the last axis, which holds the parts of a number")
    axis, is_real = x.axis(axis), inverse and onesided
    size = canonical((2 * (x.shape[axis] - 1) if is_real else x.shape[axis]) if length is None else length)
    require(((scalar(size) > 0) & (scalar(size) < LONGEST)).condition, "has a length that is out of range")
    if onesided:
        same(x.shape[-1], 2 if inverse else 1, "numbers of parts given and expected for a one-sided transform")
    order = [axis, *(each for each in range(x.rank - 1) if each != axis)]
    batch, bins = [x.shape[each] for each in order[1:]], canonical(quotient(size, 2) + 1)
    checked_shape([size, *batch])
    z = [each.transpose(order).reshape([x.shape[axis], product(batch)]) for each in _parts(x)]
    z = [_resized(each, 0, bins if is_real else size) for each in z]
    if is_real:  # The missing half of the spectrum is the conjugate of the given one, mirrored.
        i = arange(size)
        real, imaginary = (gathered(each, where(i < bins, i, 0 - i + size), 0) for each in z)
        z = [real, where((i < bins).unsqueeze([1]), imaginary, -imaginary)]
    z = [each / size for each in _fourier(z[::-1])[::-1]] if inverse else _fourier(z)
    z = z[:1] if is_real else [narrowed(each, 0, 0, bins) for each in z] if onesided else z
    back = [order.index(each) for each in range(len(order))]
    results = [each.cast(x.dtype).reshape([each.shape[0], *batch]).transpose(back).unsqueeze([-1]) for each in z]
    return concatenated(results, x.rank - 1)


@onnx_op("DFT", until=19)
def dft_v19(x: Tensor, length: Tensor | None = None, *, axis: int = 1, inverse: int = 0, onesided: int = 0) -> Tensor:
    return _transformed(x, axis, length.item().index if length else None, inverse, onesided)


@onnx_op("DFT", since=20)
def dft(
    x: Tensor, length: Tensor | None = None, axis: Tensor | None = None, *, inverse: int = 0, onesided: int = 0
) -> Tensor:
    axes = x.axes(constants_in(axis, "axis") if axis else -2)
    require(len(axes) == 1, f"needs one axis, but has {len(axes)}")
    return dft_v19(x, length, axis=axes[0], inverse=inverse, onesided=onesided)


@onnx_op("STFT")
def short_time_dft(
    signal: Tensor, step: Tensor, window: Tensor | None = None, length: Tensor | None = None, *, onesided: int = 1
) -> Tensor:
    signal = signal.unsqueeze([2]) if signal.rank == 2 else ranked(signal, 3)
    total, hop = signal.shape[1], step.item().index
    size = length.item().index if length else ranked(window, 1).shape[0] if window else total
    require_at_least(minimum(hop, size), 1, "needs a positive frame step and length")
    require_at_least(total, size, "has a frame that is longer than its signal")
    starts = arange(quotient(total - size, hop) + 1) * hop
    frames = gathered(signal, starts.unsqueeze([1]) + arange(size), 1)
    if window:
        same(ranked(window, 1).shape[0], size, "lengths of the window and the frame")
        frames *= window.placed(frames.shape, [2])
    return _transformed(frames, 2, None, 0, onesided)


def _cosine_sum(size: Tensor, weights: tuple[float, ...], periodic: int, output_datatype: int) -> Tensor:
    (count,) = checked_shape([size.item().index])
    angles = arange(count).cast(f64) * (2 * pi) / maximum(count if periodic else count - 1, 1)
    total = full([count], weights[0], f64)
    for harmonic, weight in enumerate(weights[1:], 1):
        total += cos(angles * harmonic) * weight
    return total.cast(element_type(output_datatype))


def _window(*weights: float) -> Any:
    def definition(size: Tensor, *, output_datatype: int = 1, periodic: int = 1) -> Tensor:
        return _cosine_sum(size, weights, periodic, output_datatype)

    return definition


onnx_op("HannWindow")(_window(0.5, -0.5))
onnx_op("BlackmanWindow")(_window(0.42, -0.5, 0.08))
onnx_op("HammingWindow", until=28)(_window(25 / 46, -21 / 46))


@onnx_op("HammingWindow", since=29)
def hamming_window(
    size: Tensor, *, alpha: float = 0.54, beta: float = 0.46, output_datatype: int = 1, periodic: int = 1
) -> Tensor:
    return _cosine_sum(size, (alpha, -beta), periodic, output_datatype)


@onnx_op("MelWeightMatrix")
def mel_weights(
    bands: Tensor, dft_length: Tensor, rate: Tensor, lowest: Tensor, highest: Tensor, *, output_datatype: int = 1
) -> Tensor:
    """Triangles whose corners are evenly spaced in log(1 + hertz / 700), each rounded down to a bin."""
    length, count = dft_length.item().index, bands.item().index
    require_at_least(length, 0, "has a negative length")
    bins, _ = checked_shape([quotient(length, 2) + 1, count])
    low, high = (log1p(each.item().cast(f64) / 700) for each in (lowest, highest))
    hertz = expm1(arange(count + 2).cast(f64) * ((high - low) / (count + 2)) + low) * 700
    corners = floor(hertz * (length + 1) / rate.item().cast(f64))
    require_all((corners >= 0) & (corners <= bins), "has an edge outside the spectrum")

    def weight(at: Any, left: Any, top: Any, right: Any) -> Any:
        slope = where(at < top, (at - left) / (top - left), (right - at) / (right - top))
        return where(equal(at, top), 1, where((at > left) & (at < right), slope, 0))

    triangles = [narrowed(corners, 0, first, count) for first in range(3)]
    return arange(bins).cast(f64).unsqueeze([1]).map(weight, *triangles).cast(element_type(output_datatype))
