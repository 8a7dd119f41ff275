"""Compiles a small ONNX classifier, runs it, and shows its result and its time beside NumPy's."""

import time
import timeit
from pathlib import Path

import numpy as np

import mlirc

rng = np.random.default_rng(0)
shapes = {"x": (256, 64), "w1": (64, 128), "b1": (128,), "w2": (128, 10)}
feeds = {name: rng.standard_normal(shape, np.float32) / 4 for name, shape in shapes.items()}

started = time.perf_counter()
session = mlirc.onnx.InferenceSession(Path(__file__).with_name("demo.onnx"))
print(f"compiled demo.onnx in {time.perf_counter() - started:.2f} s")


def with_mlirc():
    return session.run(None, feeds)[0]


def with_numpy():
    scores = np.tanh(feeds["x"] @ feeds["w1"] + feeds["b1"]) @ feeds["w2"]
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


np.testing.assert_allclose(with_mlirc(), with_numpy(), atol=1e-5)
for name, run in (("mlirc", with_mlirc), ("NumPy", with_numpy)):
    seconds = min(timeit.repeat(run, number=200, repeat=5)) / 200
    print(f"{name}: {seconds * 1e6:6.1f} µs a call, first row {np.array2string(run()[0], precision=3)}")
