"""Sampling, unpooling, regions, selection, quantisation and signals, against onnxruntime or NumPy."""

import numpy as np
import pytest

from mlirc.onnx import InferenceSession
from mlirc.runtime import ExecutionError, live_allocations
from tests.onnx.graphs import assert_matches, model, node, random


def floats(*values):
    return np.array(values, "float32")


def codes(*shape, dtype="uint8"):
    return np.random.default_rng(sum(shape)).integers(0, 256, shape).astype(dtype)


def single(op, inputs, weights=(), attributes=None, outputs="y", **options):
    """A model of one node, and its feed. A weight that is None is left out."""
    feed = {f"x{n}": np.asarray(x) for n, x in enumerate(inputs)}
    constants = {f"w{n}": w for n, w in enumerate(weights) if w is not None}
    names = [*feed, *("_" if w is None else f"w{n}" for n, w in enumerate(weights))]
    nodes = [node(op, " ".join(names), outputs, **(attributes or {}))]
    return model(nodes, feed, constants, outputs, **options), feed


def run(*arguments, **options):
    proto, feed = single(*arguments, **options)
    return InferenceSession(proto).run(None, feed)


IMAGE = random(2, 4, 7, 6)
BOXES = floats([0.5, 1, 4, 5.5], [-3, -2, 9, 12], [2, 2, 2, 2])
HOW = "coordinate_transformation_mode"
SCALE, ZERO = np.float32(0.03), np.uint8(120)

# An op, its inputs, its weights and its attributes.
CASES = [
    ("Resize", [IMAGE], [None, floats(1, 1, 2, 3)], {HOW: "asymmetric", "nearest_mode": "floor"}),
    ("Resize", [IMAGE], [None, floats(1, 1, 4, 2)], {}),
    ("Resize", [IMAGE[:0]], [None, floats(1, 1, 1.5, 0.5)], {}),
    ("Resize", [IMAGE], [None, floats(1, 1, 0.6, 1.7)], {"mode": "linear", HOW: "align_corners"}),
    ("Resize", [IMAGE], [None, None, [3, 4]], {"mode": "cubic", "antialias": 1, "axes": [2, 3]}),
    ("ConvTranspose", [IMAGE], [random(4, 3, 2, 2), random(3)], {"strides": [2, 2]}),
    ("ConvTranspose", [IMAGE], [random(4, 3, 3, 2)], {"group": 2, "dilations": [1, 2], "pads": [3, 0, 1, 1]}),
    ("ConvTranspose", [IMAGE], [random(4, 1, 3, 4)], {"strides": [2, 3], "group": 4, "auto_pad": "SAME_UPPER"}),
    ("ConvTranspose", [random(1, 2, 5)], [random(2, 3, 2), random(3)], {"strides": [3], "output_padding": [2]}),
    ("ConvTranspose", [IMAGE[None]], [random(2, 1, 2, 3, 3)], {"strides": [1, 2, 2], "output_shape": [5, 14, 12]}),
    ("Col2Im", [random(2, 12, 15)], [[6, 7], [2, 3]], {"strides": [2, 1], "pads": [1, 0, 0, 0]}),
    (
        "MaxUnpool",
        [random(1, 1, 2, 2), np.array([[[[5, 2], [9, 15]]]])],
        [],
        {"kernel_shape": [2, 2], "strides": [2, 2]},
    ),
    ("GridSample", [IMAGE, random(2, 3, 5, 2)], [], {"mode": "cubic", "padding_mode": "reflection"}),
    ("AffineGrid", [random(2, 2, 3)], [[2, 1, 3, 4]], {}),
    ("DeformConv", [IMAGE, random(2, 2, 2, 3), random(2, 24, 6, 4)], [], {"group": 2, "offset_group": 2}),
    ("RoiAlign", [IMAGE, BOXES, np.array([1, 0, 1])], [], {"output_height": 2, "output_width": 3}),
    ("RoiAlign", [IMAGE, BOXES[:0], np.zeros(0, "int64")], [], {"mode": "max"}),
    ("MaxRoiPool", [IMAGE, np.c_[floats(1, 0, 1), BOXES]], [], {"pooled_shape": [2, 3], "spatial_scale": 0.5}),
    ("NonMaxSuppression", [random(2, 40, 4), random(2, 3, 40)], [[6], floats(0.1), floats(0.5)], {}),
    ("NonMaxSuppression", [random(1, 0, 4), random(1, 2, 0)], [[6]], {}),
    ("NonZero", [IMAGE > 4], [], {}),
    ("Compress", [IMAGE, random(6) > 0], [], {"axis": 2}),
    ("QuantizeLinear", [random(3, 5)], [abs(random(3, 3)), codes(3, 3, dtype="int8")], {"block_size": 2}),
    ("DequantizeLinear", [codes(3, 5)], [random(3), codes(3)], {"axis": 0}),
    ("MatMulInteger", [codes(2, 3, 5)], [codes(5, 19), ZERO, codes(19)], {}),
    (
        "QLinearConv",
        [codes(1, 2, 5, 6)],
        [SCALE, ZERO, codes(3, 2, 3, 2), SCALE, ZERO, SCALE * 9, ZERO],
        {"pads": [1] * 4},
    ),
    ("Det", [np.stack([random(4, 4), np.eye(4, dtype="f")[::-1], np.ones((4, 4), "f")])], [], {}),
    ("STFT", [random(2, 30, 1)], [np.int64(3), random(8)], {}),
    ("MelWeightMatrix", [np.int64(12), np.int64(64), np.int64(16000)], [np.float32(125), np.float32(7600)], {}),
    ("BlackmanWindow", [np.int64(9)], [], {"periodic": 0}),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_dynamic_sizes(case):
    assert_matches(*single(*case, dynamic=True))


@pytest.mark.parametrize("case", [case for case in CASES if case[0] in ("Resize", "ConvTranspose")])
def test_static_sizes(case):
    assert_matches(*single(*case))


@pytest.mark.parametrize(
    ("opset", "case"),
    [
        (7, ("Upsample", [IMAGE], [], {"scales": [1.0, 1, 2, 1.5], "mode": "linear"})),
        (10, ("Resize", [IMAGE], [floats(1, 1, 0.6, 0.6)], {})),
        (10, ("RoiAlign", [IMAGE, BOXES, np.array([1, 0, 1])], [], {"output_height": 2})),
        (9, ("TopK", [IMAGE], [], {"k": 2, "axis": 1}, "y z")),
    ],
)
def test_earlier_opsets(opset, case):
    assert_matches(*single(*case, opset=opset))


def test_a_detector_serves_every_size():
    nodes = [
        node("Conv", "x w1", "fine", strides=[2, 2], pads=[1] * 4),
        node("Conv", "fine w2", "deep", strides=[2, 2], pads=[1] * 4),
        node("Tanh", "deep", "coarse"),
        node("Resize", "coarse _ twice", "near", nearest_mode="floor", **{HOW: "asymmetric"}),
        node("Resize", "coarse _ twice", "smooth", mode="linear"),
        node("ConvTranspose", "coarse w3", "learnt", strides=[2, 2], pads=[1] * 4),
        node("Concat", "fine near smooth learnt", "joined", axis=1),
        node("Conv", "joined w4", "head"),
        node("Reshape", "head flat", "rows"),
        node("Split", "rows parts", "corners scores", axis=1),
        node("Transpose", "corners", "boxes", perm=[0, 2, 1]),
        node("NonMaxSuppression", "boxes scores most overlap", "y"),
    ]
    shapes = {"w1": (8, 3, 3, 3), "w2": (8, 8, 3, 3), "w3": (8, 4, 4, 4), "w4": (6, 28, 1, 1)}
    weights = {name: random(*shape) / 20 for name, shape in shapes.items()}
    weights |= {"twice": floats(1, 1, 2, 2), "flat": [0, 6, -1], "parts": [4, 2], "most": [5], "overlap": floats(0.3)}
    feeds = [{"x": random(*shape)} for shape in ((1, 3, 16, 24), (2, 3, 32, 12))]
    assert_matches(model(nodes, feeds[0], weights, "head y", dynamic=True), *feeds)


@pytest.mark.parametrize("largest", [0, 1])
def test_top_k_is_stable_for_every_size_and_k(largest):
    proto, _ = single("TopK", [random(2, 3), [1]], [], {"largest": largest}, "y z", dynamic=True)
    session = InferenceSession(proto)
    for size, k in [*((n, k) for n in range(19) for k in range(n + 1)), (200_000, 3), (200_000, 200_000)]:
        x = random(2, size).round()
        order = np.argsort(-x if largest else x, kind="stable")[:, :k]
        values, indices = session.run(None, {"x0": x, "x1": np.array([k])})
        np.testing.assert_array_equal(indices, order)
        np.testing.assert_array_equal(values, np.take_along_axis(x, order, 1))


def test_nan_sorts_as_the_largest():
    assert run("TopK", [floats(1, np.nan, np.inf, np.nan)], [[3]], {}, "y z")[1].tolist() == [1, 3, 2]


def test_unique_rows_in_order_of_arrival():
    rows = codes(30, 2, dtype="int64") % 3
    assert_matches(*single("Unique", [rows], [], {"axis": 0, "sorted": 0}, "y a b c", dynamic=True))


@pytest.mark.parametrize(("inverse", "onesided"), [(1, 0), (0, 1), (1, 1)])
def test_dft_of_every_length(inverse, onesided):
    transform = [[np.fft.fft, np.fft.rfft], [np.fft.ifft, np.fft.irfft]][inverse][onesided]
    x = random(3, 11, 1 if onesided and not inverse else 2, dtype="float64")
    signal = x[..., 0] if x.shape[2] == 1 else x[..., 0] + 1j * x[..., 1]
    proto, _ = single("DFT", [x, np.int64(1)], [], {"inverse": inverse, "onesided": onesided}, dynamic=True)
    session = InferenceSession(proto)
    for length in (1, 2, 7, 8, 11, 30, 10_007):
        (y,), expected = session.run(None, {"x0": x, "x1": np.array(length)}), transform(signal, length)
        np.testing.assert_allclose(y, np.stack([expected.real, expected.imag][: 2 - inverse * onesided], 2), atol=1e-9)


def test_points_that_are_not_finite_read_nothing_outside_the_image():
    grid = floats(np.nan, 0, np.inf, -np.inf, 1e30, 0, -1, -1).reshape(1, 1, 4, 2)
    (y,) = run("GridSample", [IMAGE[:1], grid], [], {"align_corners": 1})
    np.testing.assert_array_equal(y[0, 0, 0], [0, 0, 0, IMAGE[0, 0, 0, 0]])


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (("Resize", [IMAGE, floats(), floats(1, 1, np.nan, 1)]), "scale that is out of range"),
        (("Resize", [IMAGE[:, :, :0]], [None, None, [2, 4, 3, 3]]), "empty axis"),
        (("RoiAlign", [IMAGE, BOXES, [0, 1, 2]]), "batch index"),
        (("RoiAlign", [IMAGE, BOXES * np.float32("nan"), [0, 1, 1]]), "box that is out of range"),
        (("MaxUnpool", [random(1, 1, 2), [[[0, 3]]]], [], {"kernel_shape": [2]}), "index that is out of range"),
        (("Col2Im", [random(1, 4, 5)], [[3, 3], [2, 2]]), "numbers of columns and blocks"),
        (("TopK", [random(3), [4]], [], {}, "y z"), "larger than its axis"),
        (("STFT", [random(1, 4, 1), np.int64(0)]), "positive frame step"),
    ],
)
def test_bad_data_raises_and_leaks_nothing(case, message):
    proto, feed = single(*case, dynamic=True)
    session, before = InferenceSession(proto), live_allocations()
    with pytest.raises(ExecutionError, match=message):
        session.run(None, feed)
    assert live_allocations() == before


@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
@pytest.mark.parametrize("types", ["uint8 int8", "int8 int8", "uint8 uint8", "int8 uint8"])
@pytest.mark.parametrize(("shapes", "is_constant"), [(((9, 77), (77, 50)), True), (((2, 1, 30, 8), (3, 8, 5)), False)])
def test_integer_products_with_a_zero_point_for_each_row_and_column(shapes, is_constant, types, dynamic):
    a, b = (codes(*shape, dtype=dtype) for shape, dtype in zip(shapes, types.split(), strict=True))
    rows, columns = codes(a.shape[-2], dtype=a.dtype), codes(b.shape[-1], dtype=b.dtype)
    weights = {"b": b, "columns": columns}
    feed = {"a": a, "rows": rows} | ({} if is_constant else weights)
    proto = model([node("MatMulInteger", "a b rows columns")], feed, weights if is_constant else {}, dynamic=dynamic)
    expected = (a.astype("i4") - rows[:, None]) @ (b.astype("i4") - columns)
    assert np.array_equal(InferenceSession(proto).run(None, feed)[0], expected)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int8", "int64"])
def test_unique_elements_of_either_sign(dtype):
    x = (random(3000) * 9).round().astype(dtype)
    for result, expected in zip(run("Unique", [x], [], {}, "y a b c"), np.unique(x, True, True, True), strict=True):
        np.testing.assert_array_equal(result, expected)


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("mode", ["reflect", "edge", "wrap"])
@pytest.mark.parametrize("pads", [[1, 3, 2, 5], [0, 0, 0, 2], [1, 0, 0, 0]])
def test_padding_long_rows(pads, mode, dynamic):
    (y,) = run("Pad", [x := random(4, 37)], [pads], {"mode": mode}, dynamic=dynamic)
    np.testing.assert_array_equal(y, np.pad(x, np.reshape(pads, (2, 2)).T, mode))


@pytest.mark.parametrize(("dtype", "middle"), [("int8", 0), ("uint8", 128)])
@pytest.mark.parametrize("group", [1, 2, 6])
def test_symmetric_integer_weights(group, dtype, middle):
    x, w = codes(2, 6, 9, 7, dtype=dtype), codes(18, 6 // group, 3, 2, dtype=dtype)
    attributes = {"pads": [1, 2, 0, 1], "strides": [2, 1], "group": group}
    (y,) = run("ConvInteger", [x], [w, np.array(37, dtype), np.array(middle, dtype)], attributes)
    (expected,) = run("Conv", [x.astype("d") - 37], [w.astype("d") - middle], attributes)
    np.testing.assert_array_equal(y, expected)
