"""Convolutions among their neighbours, where layouts change and fills and epilogues join the kernel."""

import pytest

from tests.onnx.graphs import assert_matches, model, node, random

SAME = {"pads": [1] * 4}
CHAINS = {
    "residual of its own input": ([node("Conv", "x w b", "c", **SAME), node("Add", "c x")], "y"),
    "pointwise residual": ([node("Conv", "x p", "c"), node("Add", "c x", "s"), node("Relu", "s")], "y"),
    "result used before the epilogue": ([node("Conv", "x w b", "c", **SAME), node("Relu", "c")], "c y"),
    "two epilogues": ([node("Conv", "x p b", "c"), node("Relu", "c"), node("Tanh", "c", "z")], "y z"),
    "epilogue across elements": (
        [node("Conv", "x p", "c"), node("Transpose", "c", "t", perm=[0, 1, 3, 2]), node("Sub", "c t")],
        "y",
    ),
    "depthwise between pointwise": (
        [node("Conv", "x p", "c"), node("Conv", "c d b", "e", group=24, **SAME), node("Conv", "e p")],
        "y",
    ),
    "branches joined": (
        [node("Conv", "x p", "c"), node("Conv", "x w", "e", **SAME), node("Concat", "c e x", axis=1)],
        "y",
    ),
    "pooled and flattened": (
        [node("Conv", "x w b", "c"), node("MaxPool", "c", "m", kernel_shape=[2, 2]), node("Flatten", "m")],
        "y",
    ),
}
WEIGHTS = {"w": random(24, 24, 3, 3), "p": random(24, 24, 1, 1), "d": random(24, 1, 3, 3), "b": random(24)}


@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
@pytest.mark.parametrize("name", CHAINS)
def test_chain(name, dynamic):
    nodes, outputs = CHAINS[name]
    feed = {"x": random(2, 24, 9, 9)}
    weights = {key: each / 32 for key, each in WEIGHTS.items()}
    assert_matches(model(nodes, feed, weights, outputs, dynamic), feed)
