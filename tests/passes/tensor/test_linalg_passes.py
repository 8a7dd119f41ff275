"""The checks, decompositions and loops of linalg ops, by running what they make."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import mlirc
from mlirc.runtime import ExecutionError

RANDOM = np.random.default_rng(0)


def random(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


def compiled(text, passes=""):
    module = mlirc.parse(text)
    if passes:
        module.run_passes(passes)
        assert "linalg." not in str(module)
    return mlirc.compile(module)["f"]


def convolved(image, filter, stride=1, dilation=1):
    spans = [(size - 1) * dilation + 1 for size in filter.shape[1:3]]
    windows = sliding_window_view(image, spans, (1, 2))[:, ::stride, ::stride, :, ::dilation, ::dilation]
    return np.einsum("nyxchw,fhwc->nyxf", windows, filter)


CONVOLUTION = """
!array = memref<?x?x?x?xf32>
func.func @f(%image: !array, %filter: !array, %out: !array) {
  linalg.conv_2d_nhwc_fhwc {strides = dense<2> : tensor<2xi64>, dilations = dense<3> : tensor<2xi64>}
      ins(%image, %filter : !array, !array) outs(%out : !array)
  return
}"""


@pytest.mark.parametrize("passes", ["", "convert-linalg-to-loops", "convert-linalg-to-affine-loops"])
def test_convolution(passes):
    image, filter, out = random(2, 9, 10, 3), random(4, 2, 2, 3), np.ones((2, 3, 4, 4), np.float32)
    compiled(CONVOLUTION, passes)(image, filter, out)
    np.testing.assert_allclose(out, 1 + convolved(image, filter, 2, 3), atol=1e-4)


def test_sizes_are_checked_unless_there_is_no_work():
    convolve, filter = compiled(CONVOLUTION), random(4, 2, 2, 3)
    with pytest.raises(ExecutionError, match="dimension 3 of operand #1 must equal dimension 3 of operand #0"):
        convolve(random(2, 9, 10, 5), filter, random(2, 3, 4, 4))
    with pytest.raises(ExecutionError, match=r"conv_2d_nhwc_fhwc: .* out of bounds for dimension 2 of operand #0"):
        convolve(random(2, 9, 9, 3), filter, random(2, 3, 4, 4))
    convolve(random(2, 9, 1, 3), filter, random(2, 3, 0, 4))


def test_loops_give_indices_and_scalars_to_the_body():
    text = """
    func.func @f(%scale: index, %out: memref<2x3xindex>) {
      linalg.generic {indexing_maps = [affine_map<(i, j) -> ()>, affine_map<(i, j) -> (j, i)>],
                      iterator_types = ["parallel", "parallel"]} ins(%scale : index) outs(%out : memref<2x3xindex>) {
      ^bb0(%s: index, %old: index):
        %i = linalg.index 0 : index
        %new = arith.muli %i, %s : index
        linalg.yield %new : index
      }
      return
    }"""
    out = np.zeros((2, 3), np.int64)
    compiled(text, "convert-linalg-to-loops")(5, out)
    assert out.tolist() == [[0, 5, 10]] * 2


def test_elementwise_ops_on_tensors():
    text = """
    !t = tensor<?x3xf32>
    func.func @f(%a: !t, %b: !t, %flag: i1) -> (tensor<?x3xi1>, !t) {
      %square = arith.mulf %a, %a : !t
      %less = arith.cmpf olt, %square, %b : !t
      %chosen = arith.select %flag, %square, %b : !t
      return %less, %chosen : tensor<?x3xi1>, !t
    }"""
    function, a, b = compiled(text), random(5, 3), random(5, 3)
    less, chosen = function(a, b, True)
    np.testing.assert_array_equal(less, a * a < b)
    np.testing.assert_array_equal(chosen, a * a)
    with pytest.raises(ExecutionError, match="must equal"):
        function(a, b[1:], True)


def test_softmax_on_tensors_and_memrefs():
    text = """
    func.func @f(%t: tensor<?x5xf32>, %m: memref<?x5xf32>) -> tensor<?x5xf32> {
      linalg.softmax dimension(0) ins(%m : memref<?x5xf32>) outs(%m : memref<?x5xf32>)
      %0 = linalg.softmax dimension(1) ins(%t : tensor<?x5xf32>) outs(%t : tensor<?x5xf32>) -> tensor<?x5xf32>
      return %0 : tensor<?x5xf32>
    }"""
    x = random(3, 5) + 200
    by_column, powers = x.copy(), np.exp(x.astype(np.float64))
    np.testing.assert_allclose(compiled(text)(x, by_column), powers / powers.sum(1, keepdims=True), rtol=1e-5)
    np.testing.assert_allclose(by_column, powers / powers.sum(0), rtol=1e-5)


@pytest.mark.parametrize(
    ("plain", "packed", "tile", "padding"),
    [
        ("6x8", "2x3x4x2", "4", False),
        ("5x7", "2x3x4x2", "4", True),
        ("?x?", "?x?x?x2", "%n", True),
        ("?x?", "?x?x4x2", "4", False),
    ],
)
def test_pack_and_unpack(plain, packed, tile, padding):
    tiling = f"outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [{tile}, 2]"
    text = f"""
    !plain = tensor<{plain}xf32>
    !packed = tensor<{packed}xf32>
    func.func @f(%a: !plain, %b: !packed, %n: index, %pad: f32) -> (!packed, !plain) {{
      %0 = linalg.pack %a {"padding_value(%pad : f32)" * padding} {tiling} into %b : !plain -> !packed
      %1 = linalg.unpack %0 {tiling} into %a : !packed -> !plain
      return %0, %1 : !packed, !plain
    }}"""
    function, a = compiled(text), random(6 - padding, 8 - padding)
    tiled, back = function(a, random(2, 3, 4, 2), 4, 9.0)
    expected = np.pad(a, (0, padding), constant_values=9).reshape(3, 2, 2, 4).transpose(2, 0, 3, 1)
    np.testing.assert_array_equal(tiled, expected)
    np.testing.assert_array_equal(back, a)
    if "?" in plain:
        with pytest.raises(ExecutionError, match="dimension 1 of the packed tensor"):
            function(a, random(2, 2, 4, 2), 4, 9.0)


@pytest.mark.parametrize(("m", "r", "width"), [(2, 3, 3), (4, 3, 3), (2, 5, 5), (4, 3, 1)])
def test_winograd_steps_make_a_convolution(m, r, width):
    tile, across = m + r - 1, 1 if width == 1 else m
    window = f"{tile}x{across + width - 1}"
    image, filter = random(1, 2 * m + r - 1, 2 * across + width - 1, 3), random(4, r, width, 3)
    text = f"""
    !image = tensor<{"x".join(map(str, image.shape))}xf32>
    !filter = tensor<4x{r}x{width}x3xf32>
    !u = tensor<{window}x3x4xf32>
    !v = tensor<{window}x2x2x1x3xf32>
    !products = tensor<{window}x2x2x1x4xf32>
    !out = tensor<1x{2 * m}x{2 * across}x4xf32>
    func.func @f(%image: !image, %filter: !filter, %out: !out) -> !out {{
      %u0 = tensor.empty() : !u
      %v0 = tensor.empty() : !v
      %zeros = arith.constant dense<0.0> : !products
      %u = linalg.winograd_filter_transform fmr(F_{m}_{r}) ins(%filter : !filter) outs(%u0 : !u) -> !u
      %v = linalg.winograd_input_transform fmr(F_{m}_{r}) ins(%image : !image) outs(%v0 : !v) -> !v
      %p = linalg.contract indexing_maps = [affine_map<(i, j, y, x, n, f, c) -> (i, j, y, x, n, c)>,
          affine_map<(i, j, y, x, n, f, c) -> (i, j, c, f)>, affine_map<(i, j, y, x, n, f, c) -> (i, j, y, x, n, f)>]
          ins(%v, %u : !v, !u) outs(%zeros : !products) -> !products
      %0 = linalg.winograd_output_transform fmr(F_{m}_{r}) ins(%p : !products) outs(%out : !out) -> !out
      return %0 : !out
    }}"""
    expected = convolved(image, filter)
    np.testing.assert_allclose(compiled(text)(image, filter, np.ones_like(expected)), expected + 1, atol=1e-3)


@pytest.mark.parametrize(("size", "products"), [(2, 1), (16, 4)])
def test_a_large_complex_product_is_four_real_ones(size, products):
    type = f"tensor<{size}x{size}xcomplex<f32>>"
    module = mlirc.parse(f"""func.func @f(%a: {type}, %c: {type}) -> {type} {{
      %r = linalg.matmul ins(%a, %a : {type}, {type}) outs(%c : {type}) -> {type}
      return %r : {type}
    }}""")
    module.run_passes("linalg-split-complex-products")
    assert sum("reduction" in getattr(op, "iterator_types", ()) for op in module.walk()) == products
    a = (np.arange(size * size).reshape(size, size) % 7 + 1j * np.arange(size)).astype(np.complex64)
    assert np.array_equal(mlirc.compile(module)["f"](a, a.T), a @ a + a.T)
