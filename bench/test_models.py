"""ONNX models called from Python, beside onnxruntime."""

from functools import partial

import numpy as np
import onnxruntime
import pytest

import mlirc
from bench import models


def peer_session(path, threads=1):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def assert_close(session, path, feeds):
    (got,), (expected,) = session.run(None, feeds), peer_session(path).run(None, feeds)
    assert np.abs(got - expected).max() <= 1e-4 * np.abs(expected).max()


SMALL = ("mlp", "lenet", "elementwise")
NAMES = [
    pytest.param(name, marks=[pytest.mark.small] if name in SMALL else []) for name in models.NAMES + models.OTHER_NAMES
]


@pytest.mark.parametrize("contestant", ["mlirc", "onnxruntime"])
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("threads", [1, 2])
def test_model(contest, contestant, name, threads):
    path, feeds = models.get(name)
    session = (
        mlirc.onnx.InferenceSession(path, threads=threads) if contestant == "mlirc" else peer_session(path, threads)
    )
    contest(name + " on two threads" * (threads == 2), contestant, lambda: session.run(None, feeds))
    assert_close(session, path, feeds)


@pytest.mark.parametrize("name", NAMES)
def test_compile(contest, name):
    path, _ = models.get(name)
    session = contest(f"compile {name}", "mlirc", lambda: mlirc.onnx.InferenceSession(path, threads=1))
    assert session.get_outputs()


@pytest.mark.parametrize("contestant", ["mlirc", "onnxruntime"])
@pytest.mark.parametrize("name", [NAMES[0], "resnet18", "minilm"])
def test_open_from_the_cache(contest, contestant, name, tmp_path, monkeypatch):
    monkeypatch.setenv("MLIRC_CACHE_DIR", str(tmp_path))
    monkeypatch.delenv("MLIRC_CACHE_SIZE")
    path, feeds = models.get(name)
    make = partial(mlirc.onnx.InferenceSession, threads=1) if contestant == "mlirc" else peer_session
    session = contest(f"open {name}", contestant, lambda: make(path))
    assert_close(session, path, feeds)
