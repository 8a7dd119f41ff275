"""Runs the vector ops that touch memory against plain loops."""

import numpy as np
import pytest

import mlirc

BASE = "memref<?x?x?xi32, strided<[?, ?, {}], offset: ?>>"
PADDING = -7


def compiled(text):
    return mlirc.compile(mlirc.parse(text))["f"]


def spelled(shape, element):
    return "".join(f"{size}x" for size in shape) + element


def transfer(axes, shape, stride, is_masked, is_write):
    """A function of the base, the vector and mask as memrefs, and the three indices."""
    base, data = BASE.format(stride), spelled(shape, "i32")
    mask_shape = [size for _, size in sorted(p for p in zip(axes, shape, strict=True) if p[0] is not None)] or [1]
    mask = spelled(mask_shape, "i1")
    results = ", ".join("0" if axis is None else f"d{axis}" for axis in axes)
    tail = f"{', %mask' * is_masked} {{permutation_map = affine_map<(d0, d1, d2) -> ({results})>}}"
    place = f"%data[{', '.join(['%o'] * len(shape))}] : memref<{data}>, vector<{data}>"
    write = f"%v = vector.load {place}\nvector.transfer_write %v, %base[%i, %j, %k]{tail} : vector<{data}>, {base}"
    read = f"%v = vector.transfer_read %base[%i, %j, %k], %pad{tail} : {base}, vector<{data}>\nvector.store %v, {place}"
    return mask_shape, compiled(f"""
        func.func @f(%base: {base}, %data: memref<{data}>, %m: memref<{mask}>, %i: index, %j: index, %k: index) {{
          %o = arith.constant 0 : index
          %pad = arith.constant {PADDING} : i32
          %mask = vector.load %m[{", ".join(["%o"] * len(mask_shape))}] : memref<{mask}>, vector<{mask}>
          {write if is_write else read}
          return
        }}""")


def active_lanes(axes, shape, start, base_shape, mask):
    """The position in the vector, and that in the base, of each element that is accessed."""
    for position in np.ndindex(*shape):
        steps = {axis: n for axis, n in zip(axes, position, strict=True) if axis is not None}
        place = tuple(first + steps.get(axis, 0) for axis, first in enumerate(start))
        if np.less(place, base_shape).all() and mask[tuple(n for _, n in sorted(steps.items()))].all():
            yield position, place


TRANSFERS = [
    ((2,), (8,), 1, False),
    ((2,), (5,), "?", True),
    ((1, 2), (3, 4), 1, True),
    ((2, 0), (4, 2), 1, True),
    ((1, 0), (2, 3), 1, False),
    ((1, 2, 0), (2, 3, 4), "?", False),
    ((), (), 1, False),
]
BROADCASTS = [((None, 2, None), (2, 4, 3), 1, True), ((None,), (4,), 1, True), ((1, None), (3, 2), "?", False)]


@pytest.mark.parametrize(
    ("axes", "shape", "stride", "is_masked", "is_write"),
    [(*each, False) for each in TRANSFERS + BROADCASTS] + [(*each, True) for each in TRANSFERS],
)
def test_transfer(axes, shape, stride, is_masked, is_write):
    mask_shape, function = transfer(axes, shape, stride, is_masked, is_write)
    generator = np.random.default_rng(0)
    for start in ((0, 0, 0), (1, 2, 3), (3, 4, 8), (2, 0, 6)):
        whole = generator.integers(100, size=(6, 7, 20), dtype=np.int32)
        expected_whole = whole.copy()
        window = np.s_[1:5, 1:6, 1:10] if stride == 1 else np.s_[1:5, 1:6, 1:19:2]
        data = generator.integers(100, size=shape, dtype=np.int32)
        expected_data = data.copy() if is_write else np.full(shape, PADDING)
        mask = generator.random(mask_shape) < (0.7 if is_masked else 1)
        for position, place in active_lanes(axes, shape, start, (4, 5, 9), mask):
            if is_write:
                expected_whole[window][place] = data[position]
            else:
                expected_data[position] = whole[window][place]
        function(whole[window], data, mask, *start)
        np.testing.assert_array_equal(data, expected_data)
        np.testing.assert_array_equal(whole, expected_whole)


def test_a_mask_takes_any_count():
    function = compiled("""
        func.func @f(%out: memref<8xf32>, %n: index) {
          %o = arith.constant 0 : index
          %ones = arith.constant dense<1.0> : vector<8xf32>
          %mask = vector.create_mask %n : vector<8xi1>
          vector.maskedstore %out[%o], %mask, %ones : memref<8xf32>, vector<8xi1>, vector<8xf32>
          return
        }""")
    for count in (-(1 << 32) + 3, -1, 0, 3, 8, 9, 1 << 31, (1 << 32) + 2):
        function(out := np.zeros(8, np.float32), count)
        np.testing.assert_array_equal(out, np.arange(8) < count)


def test_gather_and_scatter_count_from_the_addressed_element():
    function = compiled("""
        func.func @f(%m: memref<4x6xi32>, %i: index) {
          %from = arith.constant dense<[[-1, 6], [99999999, 0]]> : vector<2x2xi32>
          %to = arith.constant dense<[[7, 8], [9, -7]]> : vector<2x2xindex>
          %mask = arith.constant dense<[[true, true], [false, true]]> : vector<2x2xi1>
          %all = vector.constant_mask [2, 2] : vector<2x2xi1>
          %fill = arith.constant dense<-1> : vector<2x2xi32>
          %v = vector.gather %m[%i, %i] [%from], %mask, %fill
            : memref<4x6xi32>, vector<2x2xi32>, vector<2x2xi1>, vector<2x2xi32> into vector<2x2xi32>
          vector.scatter %m[%i, %i] [%to], %all, %v
            : memref<4x6xi32>, vector<2x2xindex>, vector<2x2xi1>, vector<2x2xi32>
          return
        }""")
    expected = np.arange(24)
    expected[[14, 15, 16, 0]] = 6, 13, -1, 7
    function(array := np.arange(24, dtype=np.int32).reshape(4, 6), 1)
    np.testing.assert_array_equal(array.ravel(), expected)
