"""Convolutions among their neighbours, where layouts change and fills and epilogues join the kernel."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from mlirc.onnx import InferenceSession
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
    "in groups": ([node("Conv", "x p", "c"), node("Conv", "c g b", "e", group=3, **SAME), node("Conv", "e p")], "y"),
    "enlarged": (
        [node("Conv", "x p", "c"), node("ConvTranspose", "c w b", "e", strides=[2, 3]), node("Conv", "e p")],
        "y",
    ),
    "pooled and flattened": (
        [node("Conv", "x w b", "c"), node("MaxPool", "c", "m", kernel_shape=[2, 2]), node("Flatten", "m")],
        "y",
    ),
}
WEIGHTS = {"w": random(24, 24, 3, 3), "p": random(24, 24, 1, 1), "d": random(24, 1, 3, 3), "b": random(24)}
WEIGHTS["g"] = random(24, 8, 3, 3)


@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
@pytest.mark.parametrize("name", CHAINS)
def test_chain(name, dynamic):
    nodes, outputs = CHAINS[name]
    feed = {"x": random(2, 24, 9, 9)}
    weights = {key: each / 32 for key, each in WEIGHTS.items()}
    assert_matches(model(nodes, feed, weights, outputs, dynamic), feed)


def test_concurrent_calls_have_their_own_intermediates():
    feeds = [{"x": random(2, 24, 30, 30) + number} for number in range(4)]
    session = InferenceSession(model(CHAINS["depthwise between pointwise"][0], feeds[0], WEIGHTS))
    expected = [session.run(None, feed)[0] for feed in feeds]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda feed: session.run(None, feed)[0], feeds * 50))
    assert all(map(np.array_equal, results, expected * 50))


@pytest.mark.parametrize("outputs", ["y", "y c"])
@pytest.mark.parametrize("first", ["w", "p"])
def test_a_sum_is_stored_if_more_than_its_epilogue_reads_it(first, outputs):
    nodes = [node("Conv", f"x {first} b", "c"), node("Relu", "c", "r"), node("Conv", "r w", pads=[1] * 4)]
    feed = {"x": random(1, 24, 12, 12) / 100}
    assert_matches(model(nodes, feed, {name: x / 16 for name, x in WEIGHTS.items()}, outputs), feed)
