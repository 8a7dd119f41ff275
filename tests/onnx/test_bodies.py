"""Ops that are inlined from the standard's function bodies."""

import sys

import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator

from mlirc import CompileError
from mlirc.onnx import InferenceSession
from tests.onnx.graphs import graph, model, node, random


def test_bodies_take_the_types_of_computed_operands_with_dynamic_sizes():
    attend = [node("FlexAttention", f"{x} {x} {x}", y, domain="ai.onnx.preview") for x, y in ("ab", "cy")]
    nodes = [node("Tanh", "x", "a"), attend[0], node("Neg", "b", "c"), attend[1]]
    proto = model(nodes, {"x": random(1, 2, 3, 4)}, dynamic=True, opset=26)
    proto.opset_import.add(domain="ai.onnx.preview", version=1)
    session = InferenceSession(proto)
    for feed in {"x": random(1, 2, 3, 4)}, {"x": random(2, 1, 5, 3)}:
        np.testing.assert_allclose(session.run(None, feed), ReferenceEvaluator(proto).run(None, feed), atol=1e-5)


def test_an_op_whose_body_cannot_be_used_is_refused_under_its_own_name():
    body = graph([node("Relu", "x")], {"x": random(2)})
    with pytest.raises(CompileError, match="y: error: 'SequenceMap'"):
        InferenceSession(model([node("SequenceMap", "x", body=body)], {"x": random(2)}))


@pytest.mark.parametrize(
    ("dtype", "attributes"), [("uint8", {"bits": 99}), ("float32", {"bits": 2}), ("uint8", {"bits": 2, "unknown": 1})]
)
def test_an_invalid_node_is_refused(dtype, attributes):
    with pytest.raises(CompileError, match="'Pack' is not valid"):
        InferenceSession(model([node("Pack", "x", **attributes)], {"x": np.ones(2, dtype)}, opset=29))


def test_without_the_onnx_package_the_error_names_the_extra(monkeypatch):
    data = model([node("Pack", "x", bits=4)], {"x": np.uint8([1, 2])}, opset=29).SerializeToString()
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(CompileError, match=r"Pack.*mlirc\[onnx\]"):
        InferenceSession(data)
