"""ONNX models on one thread, called from Python, beside onnxruntime."""

import numpy as np
import onnxruntime
import pytest

import mlirc
from bench import models


def peer_session(path):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


SMALL = ("mlp", "lenet", "elementwise")
NAMES = [pytest.param(name, marks=[pytest.mark.small] if name in SMALL else []) for name in models.NAMES]


@pytest.mark.parametrize("contestant", ["mlirc", "onnxruntime"])
@pytest.mark.parametrize("name", NAMES)
def test_model(contest, contestant, name):
    path, feeds = models.get(name)
    peer = peer_session(path)
    session = mlirc.onnx.InferenceSession(path, threads=1) if contestant == "mlirc" else peer
    (got,), (expected,) = contest(name, contestant, lambda: session.run(None, feeds)), peer.run(None, feeds)
    assert np.abs(got - expected).max() <= 1e-4 * np.abs(expected).max()


@pytest.mark.parametrize("name", NAMES)
def test_compile(contest, name):
    path, _ = models.get(name)
    session = contest(f"compile {name}", "mlirc", lambda: mlirc.onnx.InferenceSession(path, threads=1))
    assert session.get_outputs()
