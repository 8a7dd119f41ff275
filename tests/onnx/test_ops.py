"""Ops against onnxruntime, with static and with dynamic sizes."""

import numpy as np
import pytest
import scipy.special

from mlirc.onnx import InferenceSession, import_model
from mlirc.runtime import ExecutionError, live_allocations
from tests.onnx.graphs import assert_matches, model, node, random

IMAGE = random(2, 4, 9, 8)

# An op, its inputs, its weights and its attributes.
CASES = [
    *[(op, [random(3, 1, 5), random(4, 5)], [], {}) for op in ("Add", "Sub", "Mul", "Div", "Max")],
    ("Div", [random(3, 5, dtype="int32")], [np.int32(-2)], {}),
    ("Div", [np.array([250, 3], "uint8")], [np.uint8(7)], {}),
    ("Less", [np.array([250, 3], "uint8")], [np.uint8(7)], {}),
    *[(op, [random(3, 5) > 0, random(5) > 0], [], {}) for op in ("And", "Or", "Xor")],
    *[(op, [random(7, 19)], [], {}) for op in ("Relu", "Sigmoid", "Tanh", "Exp", "Erf", "Softmax", "LogSoftmax")],
    ("Reshape", [IMAGE], [[0, -1, 4, 2]], {}),
    ("Flatten", [IMAGE], [], {"axis": -1}),
    ("Gemm", [random(5, 3), random(7, 5)], [random(7)], {"transA": 1, "transB": 1, "alpha": 0.5, "beta": 2.0}),
    ("Gemm", [random(3, 5), random(5, 7), random(3, 1)], [], {}),
    ("MatMul", [random(2, 1, 3, 5), random(4, 5, 6)], [], {}),
    ("MatMul", [random(5), random(2, 5, 6)], [], {}),
    ("MatMul", [random(5), random(5)], [], {}),
    ("Conv", [IMAGE], [random(6, 4, 3, 2), random(6)], {"pads": [1, 0, 2, 1], "strides": [2, 1], "dilations": [1, 2]}),
    ("Conv", [IMAGE], [random(6, 2, 3, 3), random(6)], {"group": 2, "auto_pad": "SAME_LOWER", "strides": [2, 2]}),
    ("Conv", [IMAGE, random(4, 1, 3, 3)], [], {"group": 4, "auto_pad": "SAME_UPPER"}),
    ("Conv", [random(1, 2, 9)], [random(3, 2, 4)], {}),
    ("Conv", [random(1, 2, 4, 5, 6)], [random(3, 2, 2, 2, 3)], {"auto_pad": "VALID"}),
    ("MaxPool", [IMAGE], [], {"kernel_shape": [2, 3], "strides": [2, 2], "ceil_mode": 1, "pads": [1, 0, 1, 0]}),
    ("MaxPool", [IMAGE], [], {"kernel_shape": [5, 7], "pads": [2, 3, 1, 3], "dilations": [2, 1]}),
    ("MaxPool", [IMAGE], [], {"kernel_shape": [9, 9], "pads": [4] * 4, "strides": [1, 2], "ceil_mode": 1}),
    ("MaxPool", [IMAGE], [], {"kernel_shape": [2, 2], "dilations": [2, 3]}),
    ("AveragePool", [IMAGE], [], {"kernel_shape": [3, 3], "strides": [2, 2], "ceil_mode": 1, "pads": [1] * 4}),
    ("BatchNormalization", [IMAGE], [random(4), random(4), random(4), abs(random(4))], {}),
    ("LayerNormalization", [IMAGE], [random(8), random(8)], {}),
    ("ReduceMean", [IMAGE], [[0, -1]], {"keepdims": 0}),
    ("ArgMax", [IMAGE], [], {"axis": 2}),
    ("Slice", [IMAGE], [[-2, 1], [-100, 100], [3, 2], [-2, 3]], {}),
    ("Pad", [IMAGE], [[0, 0, 2, -1, 0, 1, 1, 3]], {}),
    ("Pad", [IMAGE], [[0, 0, 2, 1, 0, 0, 1, 3]], {"mode": "reflect"}),
    ("Gather", [IMAGE, np.array([[1, -1], [0, 3]])], [], {"axis": 2}),
    ("Concat", [random(2, 3), random(2, 5)], [], {"axis": 1}),
    ("Expand", [random(3, 1)], [[2, 1, 4]], {}),
    ("Tile", [random(3, 2)], [[2, 3]], {}),
]


@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
@pytest.mark.parametrize(("op", "inputs", "weights", "attributes"), CASES, ids=[case[0] for case in CASES])
def test_op(op, inputs, weights, attributes, dynamic):
    feed, constants = ({f"{kind}{n}": x for n, x in enumerate(xs)} for kind, xs in (("x", inputs), ("w", weights)))
    nodes = [node(op, " ".join([*feed, *constants]), **attributes)]
    assert_matches(model(nodes, feed, constants, dynamic=dynamic), feed)


def test_softmax_before_opset_13_spans_the_trailing_axes():
    assert_matches(model([node("Softmax", "x", axis=2)], {"x": IMAGE}, opset=11, dynamic=True), {"x": IMAGE})


def test_a_dynamic_size_of_one_broadcasts():
    shapes = [((3, 4), (3, 4)), ((1, 4), (3, 1)), ((3, 4), (1, 1)), ((0, 4), (1, 4))]
    feeds = [{"a": random(*a), "b": random(*b)} for a, b in shapes]
    assert_matches(model([node("Add", "a b", "t"), node("Mul", "t b")], feeds[0], dynamic=True), *feeds)


def test_reshape_to_a_shape_that_is_an_input():
    feeds = [{"x": IMAGE, "shape": np.array(shape)} for shape in ([8, 9, 8], [0, -1, 3], [-1, 0, 0])]
    assert_matches(model([node("Reshape", "x shape")], feeds[0]), *feeds)


def test_shape_arithmetic_serves_every_size():
    nodes = [
        node("Shape", "x", "shape"),
        node("Slice", "shape zero two", "outer"),
        node("Concat", "outer rest", "target", axis=0),
        node("Reshape", "x target", "heads"),
        node("Transpose", "heads", "turned", perm=[0, 1, 3, 2]),
        node("MatMul", "heads turned"),
    ]
    feeds = [{"x": random(*shape)} for shape in ((1, 3, 8), (2, 5, 12))]
    assert_matches(model(nodes, feeds[0], {"zero": [0], "two": [2], "rest": [-1, 4]}, dynamic=True), *feeds)


def test_a_residual_network_at_several_batch_and_image_sizes():
    nodes = [
        node("Conv", "x w", "convolved", pads=[1] * 4),
        node("BatchNormalization", "convolved b b b variance", "normalised"),
        node("Add", "normalised x", "joined"),
        node("Relu", "joined", "active"),
        node("MaxPool", "active", "pooled", kernel_shape=[2, 2], strides=[2, 2]),
        node("GlobalAveragePool", "pooled", "features"),
        node("Flatten", "features", "flat"),
        node("Gemm", "flat dense", transB=1),
    ]
    weights = {"w": random(4, 4, 3, 3), "b": random(4), "variance": abs(random(4)) + 9, "dense": random(10, 4)}
    feeds = [{"x": random(*shape)} for shape in ((1, 4, 8, 8), (3, 4, 21, 2), (0, 4, 5, 5))]
    assert_matches(model(nodes, feeds[0], weights, dynamic=True), *feeds)


def test_nan_comes_through():
    feed = {"x": np.array([[[np.nan, 1, -1, -2]]], "float32")}
    nodes = [node("Relu", "x", "t"), node("MaxPool", "t", kernel_shape=[2], strides=[2])]
    np.testing.assert_array_equal(InferenceSession(model(nodes, feed)).run(None, feed)[0], [[[np.nan, 0]]])


@pytest.mark.parametrize(
    ("op", "a", "b", "message"),
    [
        ("Add", random(3), random(4), "cannot broadcast"),
        ("MatMul", random(2, 3), random(4, 2), "inner sizes"),
        ("Gather", random(3), np.array([3]), "out of range"),
        ("Reshape", random(6), np.array([4, -1]), "cannot reshape"),
        ("Reshape", random(6), np.array([-1, -1]), "cannot reshape"),
        ("Expand", random(1), np.array([1 << 32, 1 << 32]), "too many elements"),
        ("Div", np.array([1]), np.array([0]), "zero"),
    ],
)
def test_bad_data_raises_and_leaks_nothing(op, a, b, message):
    feed = {"a": a, "b": b}
    session = InferenceSession(model([node("Neg", "a", "t"), node(op, "t b")], feed, dynamic=True))
    before = live_allocations()
    with pytest.raises(ExecutionError, match=message):
        session.run(None, feed)
    assert live_allocations() == before


def test_sigmoid_is_good_to_four_ulp_everywhere():
    x = np.concatenate([np.linspace(-110, 110, 400_001), [np.inf, -np.inf]], dtype="f4")
    (got,) = InferenceSession(model([node("Sigmoid", "x")], {"x": x})).run(None, {"x": x})
    exact = scipy.special.expit(x.astype("f8"))
    assert np.max(np.abs(got - exact) / np.spacing(exact.astype("f4"))) <= 4


@pytest.mark.parametrize("shapes", [((2, 1, 30, 40), (3, 40, 5)), ((40,), (40, 7)), ((3, 1), (1, 7))], ids=str)
def test_a_product_of_constants_is_folded(shapes):
    weights, feed = {name: random(*shape) for name, shape in zip("ab", shapes, strict=True)}, {"x": random(1)}
    proto = model([node("MatMul", "a b", "c"), node("Add", "c x")], feed, weights)
    assert_matches(proto, feed)
    (module := import_model(proto)).run_passes("convert-onnx-to-linalg")
    assert "reduction" not in str(module)
