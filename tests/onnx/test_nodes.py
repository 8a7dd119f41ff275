"""The standard's own node tests, through `Backend`: those on tensors of the types that NumPy has."""

import re
import warnings

import numpy as np
import pytest
from onnx import TensorProto, numpy_helper
from onnx.backend.test.loader import load_model_tests

from mlirc import CompileError
from mlirc.onnx import Backend
from mlirc.onnx.dialect import DEFINITIONS
from mlirc.runtime import live_allocations
from tests.onnx.graphs import node

DOMAINS = ("", "ai.onnx", "ai.onnx.preview")
PLAIN_TYPES = {*range(TensorProto.FLOAT, TensorProto.UINT64 + 1)} - {TensorProto.STRING}

# Tests of supported ops that do not pass, by cause.
DIFFERENT = {
    "it expects NumPy's random numbers": r"training_dropout(_default)?(_mask)?|bernoulli.*",
    "it expects rounding errors where the exact result is 0": r"dft_inverse(_opset19)?",
    "its graph cannot reach the precision that it asks for": r"logsoftmax_small_log_probability_.*_expanded(_ver18)?",
    "f16 sums are rounded once, not at each step": r"attention_4d_causal_fp16_expanded",
    "it counts what lies beyond the padding, which onnxruntime does not": r"averagepool_3d_.*_is_1_ceil_mode_is_True",
}


def is_plain(model):
    types = [each.type.tensor_type.elem_type for each in (*model.graph.input, *model.graph.output)]
    return PLAIN_TYPES.issuperset(types) and all(each.domain in DOMAINS for each in model.graph.node)


def op_types(graph):
    inner = (op_types(attribute.g) for each in graph.node for attribute in each.attribute)
    return {each.op_type for each in graph.node}.union(*inner)


def cause_in(causes, case):
    return next((cause for cause, names in causes.items() if re.fullmatch(f"test_(?:{names})", case.name)), None)


with warnings.catch_warnings(action="ignore"):
    CASES = [case for case in load_model_tests(kind="node") if is_plain(case.model)]
KNOWN = {*DEFINITIONS, "Pack", "Unpack", "FlexAttention"}  # the last three by their function bodies
SUPPORTED = [case for case in CASES if op_types(case.model.graph) <= KNOWN]


def arrays(values):
    return [numpy_helper.to_array(each) if isinstance(each, TensorProto) else np.asarray(each) for each in values]


def check(case):
    prepared = Backend.prepare(case.model, threads=1)
    for inputs, outputs in case.data_sets:
        before = live_allocations()
        results = [each.copy() for each in prepared.run(arrays(inputs))]
        assert live_allocations() == before
        for result, expected in zip(results, arrays(outputs), strict=True):
            np.testing.assert_allclose(result, expected, case.rtol, case.atol, strict=True)


@pytest.mark.parametrize("case", SUPPORTED, ids=lambda case: case.name.removeprefix("test_"))
def test_node(case):
    if cause := cause_in(DIFFERENT, case):
        pytest.skip(cause)
    check(case)


def test_nine_in_ten_are_checked_and_the_other_ops_are_refused():
    assert sum(not cause_in(DIFFERENT, case) for case in SUPPORTED) > 0.9 * len(CASES)
    for case in CASES:
        if missing := op_types(case.model.graph) - KNOWN:
            with pytest.raises(CompileError, match=f"unsupported ops.*{min(missing)}"):
                Backend.prepare(case.model)


def test_run_node():
    assert Backend.run_node(node("Sub", "a b"), [np.int32(5), np.int32(7)]).y == -2
