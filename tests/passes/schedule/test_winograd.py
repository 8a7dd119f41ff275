"""Convolutions with constant filters, at sizes that leave every kind of overhang."""

import numpy as np
import onnxruntime
import pytest

from mlirc.api import program_from
from mlirc.compiler.library import load_library
from mlirc.passes.pipeline import Options, lower
from tests.onnx.graphs import model, node, random
from tests.passes.schedule.kernels import MACHINES


def convolution(shape, filters, kernel, dynamic=False):
    """With a bias before it, and after it a sum with a tensor whose buffer it takes over."""
    weights = {"w": random(filters, shape[1], *kernel) / 16, "b": random(filters), "p": random(filters, shape[1])}
    weights["p"] = weights["p"].reshape(filters, shape[1], *[1] * len(kernel)) / 16
    nodes = [
        node("Conv", "x p", "skip"),
        node("Conv", "x w b", "c", auto_pad="SAME_UPPER"),
        node("Add", "c skip", "s"),
        node("Relu", "s"),
    ]
    return model(nodes, {"x": random(*shape)}, weights, dynamic=dynamic)


@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
@pytest.mark.parametrize(
    ("shape", "filters", "kernel"),
    [
        ((1, 32, 12, 16), 64, (3, 3)),
        ((2, 35, 13, 18), 83, (3, 3)),
        ((1, 48, 7, 7), 48, (3, 3)),
        ((1, 64, 23, 1), 40, (3, 1)),
        ((3, 64, 101), 70, (3,)),
        ((1, 32, 15, 17), 32, (5, 2)),
    ],
    ids=str,
)
def test_convolution(shape, filters, kernel, dynamic):
    proto, x = convolution(shape, filters, kernel, dynamic), random(*shape)
    (expected,) = onnxruntime.InferenceSession(proto.SerializeToString()).run(None, {"x": x})
    for machine in MACHINES[: 1 if dynamic else None]:
        got = load_library(program_from(proto), threads=2, machine=machine)["main_graph"](x)
        assert np.abs(got - expected).max() <= 2e-5 * np.abs(expected).max()


@pytest.mark.parametrize(("channels", "points"), [(64, 36), (2, None)])
def test_it_is_used_only_where_it_pays(channels, points):
    module = program_from(convolution((1, channels, 32, 32), 64, (3, 3))).module()
    lower(module, Options(machine=MACHINES[0]), stop_after="krnl")
    assert ("memref<1x36x" in str(module)) == bool(points)
