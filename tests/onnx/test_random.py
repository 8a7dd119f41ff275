"""The random ops, by the statistics of what they draw."""

import numpy as np
import pytest
import scipy.stats

from mlirc.onnx import InferenceSession
from tests.onnx.graphs import model, node

COUNT = 50_000


def drawer(op, x, constants=None, outputs="y", **attributes):
    constants = constants or {}
    inputs = "" if "shape" in attributes else " ".join(["x", *constants])
    session = InferenceSession(
        model([node(op, inputs, outputs, **attributes)], {"x": x}, constants, outputs, dynamic=True)
    )
    return lambda: session.run(None, {"x": x})


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize(
    ("op", "attributes", "expected"),
    [
        ("RandomUniformLike", {"low": -1.0, "high": 3.0}, scipy.stats.uniform(-1, 4)),
        ("RandomNormalLike", {"mean": 2.0, "scale": 0.5}, scipy.stats.norm(2, 0.5)),
    ],
)
def test_distributions(op, attributes, expected, dtype):
    (drawn,) = drawer(op, np.zeros((2, COUNT), dtype), seed=1.0, **attributes)()
    assert drawn.dtype == dtype and scipy.stats.kstest(drawn.ravel().astype("d"), expected.cdf).statistic < 0.01
    assert abs(np.corrcoef(drawn[0, 1:], drawn[0, :-1])[0, 1]) < 0.02


@pytest.mark.parametrize("op", ["RandomUniform", "RandomNormal"])
@pytest.mark.parametrize("seed", [{}, {"seed": 0.0}])
def test_each_run_draws_anew_and_a_seed_repeats_the_runs(op, seed):
    first, second = (drawer(op, np.zeros(1, "f"), shape=[3, 5], **seed) for _ in range(2))
    runs = [[draw()[0].tobytes() for _ in range(3)] for draw in (first, second)]
    assert len({*runs[0], *runs[1]}) == (3 if seed else 6) and (runs[0] == runs[1]) == bool(seed)


def test_bernoulli():
    (drawn,) = drawer("Bernoulli", np.float32([0, 0.3, 1])[:, None].repeat(COUNT, 1), seed=2.0)()
    assert drawn.mean(1).tolist() == [0, pytest.approx(0.3, abs=0.01), 1]


def test_multinomial():
    logits = np.float32([[-np.inf, 100, 100 + np.log(3), -np.inf], [0, 0, 0, 0]])
    (drawn,) = drawer("Multinomial", logits, sample_size=COUNT, seed=3.0)()
    assert drawn.dtype == np.int32 and set(drawn[0]) == {1, 2}
    shares = [np.bincount(row, minlength=4) / COUNT for row in drawn]
    np.testing.assert_allclose(shares, [[0, 0.25, 0.75, 0], [0.25] * 4], atol=0.01)


def test_dropout_in_training():
    settings = {"ratio": np.float32(0.75), "training": np.array(True)}
    y, mask = drawer("Dropout", np.full(COUNT, 2, "f"), settings, "y mask", seed=4)()
    assert np.array_equal(y, mask * 8) and mask.mean() == pytest.approx(0.25, abs=0.01)
