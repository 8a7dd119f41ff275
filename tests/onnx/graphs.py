"""Small models, and comparing what they compute with onnxruntime."""

import numpy as np
import onnxruntime
from onnx import helper, numpy_helper

from mlirc.onnx import InferenceSession
from mlirc.runtime import live_allocations


def random(*shape, dtype="float32"):
    return (np.random.default_rng(sum(shape)).standard_normal(shape) * 3).astype(dtype)


def node(op_type, inputs, outputs="y", **attributes):
    """Names are separated by spaces; `_` is an operand that is left out."""
    return helper.make_node(op_type, [name.strip("_") for name in inputs.split()], outputs.split(), **attributes)


def graph(nodes, feed, weights=None, outputs="y", dynamic=False):
    inputs = [
        helper.make_tensor_value_info(
            name, helper.np_dtype_to_tensor_dtype(x.dtype), [None] * x.ndim if dynamic else x.shape
        )
        for name, x in feed.items()
    ]
    initializers = [numpy_helper.from_array(np.asarray(x), name) for name, x in (weights or {}).items()]
    results = list(map(helper.make_empty_tensor_value_info, outputs.split()))
    return helper.make_graph(nodes, "test", inputs, results, initializers)


def model(*arguments, opset=21, **options):
    return helper.make_model(
        graph(*arguments, **options), opset_imports=[helper.make_opsetid("", opset)], ir_version=10
    )


def assert_matches(proto, *feeds):
    """One session gives what onnxruntime does for each feed, and frees all that it allocates."""
    ours, theirs = InferenceSession(proto), onnxruntime.InferenceSession(proto.SerializeToString())
    for feed in feeds:
        before = live_allocations()
        results = [each.copy() for each in ours.run(None, feed)]
        assert live_allocations() == before
        for result, expected in zip(results, theirs.run(None, feed), strict=True):
            np.testing.assert_allclose(result, expected, rtol=1e-4, atol=1e-4, strict=True)
