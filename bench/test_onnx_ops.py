"""Single ONNX ops, one or two of each family, beside onnxruntime."""

import numpy as np
import pytest

import mlirc
from bench.test_models import peer_session
from tests.onnx.graphs import model, node, random

IMAGE = (3, 70, 45, 52)


def floats(*shape):
    return random(*shape) / 3


def weights(*shape):
    return random(*shape) / 60


def integers(limit, *shape, dtype="int64"):
    return np.random.default_rng(0).integers(0, limit, shape).astype(dtype)


def boxes(count):
    corners = np.random.default_rng(0).random((2, 1, count, 2), "f")
    return np.concatenate([100 * corners[0], 100 * corners[0] + 20 * corners[1]], 2)


# For each: what is fed, the constants, and the attributes. The first word is the op.
SCALE = [np.float32(0.02), np.uint8(128)]
CASES = {
    "Exp": lambda: ([floats(*IMAGE)], [], {}),
    "Sin": lambda: ([floats(*IMAGE)], [], {}),
    "Pow": lambda: ([abs(floats(*IMAGE))], [np.float32(1.5)], {}),
    "Greater": lambda: ([floats(*IMAGE), floats(70, 1, 1)], [], {}),
    "ReduceMax of rows": lambda: ([floats(*IMAGE)], [[3]], {}),
    "ArgMax": lambda: ([floats(8, 50_000)], [], {"axis": 1}),
    "CumSum": lambda: ([floats(*IMAGE)], [np.int64(3)], {}),
    "LayerNormalization": lambda: ([floats(300, 700)], [weights(700)], {}),
    "TopK": lambda: ([floats(8, 50_000)], [[10]], {}),
    "Unique": lambda: ([integers(1000, 100_000)], [], {}),
    "NonMaxSuppression": lambda: ([boxes(5000), floats(1, 10, 5000)], [[100], np.float32([0.5])], {}),
    "Transpose": lambda: ([floats(*IMAGE)], [], {"perm": (0, 2, 3, 1)}),
    "Pad by reflection": lambda: ([floats(*IMAGE)], [[0, 0, 2, 2] * 2], {"mode": "reflect"}),
    "GatherElements": lambda: ([floats(500, 1000), integers(1000, 500, 700)], [], {"axis": 1}),
    "MaxPool 13x13": lambda: ([floats(1, 128, 20, 20)], [], {"kernel_shape": [13, 13], "pads": [6] * 4}),
    "ConvTranspose": lambda: ([floats(1, 64, 40, 40)], [weights(64, 32, 4, 4)], {"strides": [2, 2], "pads": [1] * 4}),
    "GridSample": lambda: ([floats(1, 32, 60, 60), np.tanh(floats(1, 60, 60, 2))], [], {}),
    "GRU": lambda: ([floats(100, 8, 64)], [weights(1, 384, 64), weights(1, 384, 128)], {"hidden_size": 128}),
    "MatMulInteger": lambda: ([integers(128, 128, 384, dtype="u1")], [integers(64, 384, 1536, dtype="i1")], {}),
    "QLinearConv": lambda: (
        [integers(128, 1, 64, 40, 40, dtype="u1")],
        [*SCALE, integers(64, 64, 64, 3, 3, dtype="i1") - 32, np.float32(0.01), np.int8(0), np.float32(0.2), SCALE[1]],
        {"pads": [1] * 4},
    ),
    "DFT": lambda: ([floats(50, 512, 1)], [], {"axis": 1}),
}


@pytest.mark.parametrize("contestant", ["mlirc", "onnxruntime"])
@pytest.mark.parametrize("name", [pytest.param(each, marks=[pytest.mark.small] * (each == "TopK")) for each in CASES])
def test_op(contest, contestant, name):
    op, (given, constants, attributes) = name.split()[0], CASES[name]()
    feed, held = ({f"{stem}{n}": x for n, x in enumerate(arrays)} for stem, arrays in (("x", given), ("w", constants)))
    outputs = "y z" if op == "TopK" else "y"
    nodes = [node(op, " ".join([*feed, *held]), outputs, **attributes)]
    data = model(nodes, feed, held, outputs, opset=19 if op == "DFT" else 21).SerializeToString()
    session = mlirc.onnx.InferenceSession(data, threads=1) if contestant == "mlirc" else peer_session(data)
    got = contest(f"op {name}", contestant, lambda: session.run(None, feed))[0].astype("d")
    expected = peer_session(data).run(None, feed)[0].astype("d")
    np.testing.assert_allclose(got, expected, atol=1 if op == "QLinearConv" else 1e-4 * abs(expected).max())
