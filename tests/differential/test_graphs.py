"""Random ONNX graphs compute what onnxruntime does."""

import numpy as np
import onnx
import onnxruntime
import pytest

from mlirc.onnx import InferenceSession
from tests.differential.graphs import Graph
from tests.onnx.graphs import assert_matches, model, node
from tests.support import batches


def reference(proto, feed):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    return onnxruntime.InferenceSession(proto.SerializeToString(), options).run(None, feed)


def fault(graph, nodes, feed, outputs):
    proto = model(nodes, feed, graph.weights, " ".join(outputs), dynamic=graph.is_dynamic)
    expected = reference(proto, feed)
    try:
        for ours, theirs in zip(InferenceSession(proto).run(None, feed), expected, strict=True):
            tolerance = 2e-4 * max(1, abs(theirs.astype(float)).max(initial=0))
            np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance, strict=True)
    except Exception as problem:
        return f"{onnx.printer.to_text(proto.graph)[:300]}\n{[*map(onnx.printer.to_text, nodes)]}\n{problem}"
    return None


def shrunk(graph):
    """The fault of the shortest run of nodes that has one, fed with what onnxruntime computes before it."""
    names = [each.output[-1] for each in graph.nodes]
    computed = reference(model(graph.nodes, graph.feed, graph.weights, " ".join(names)), graph.feed)
    values = graph.feed | dict(zip(names, computed, strict=True))
    for length in range(1, len(names) + 1):
        for end in range(length, len(names) + 1):
            nodes = graph.nodes[end - length : end]
            needed = {name for each in nodes for name in each.input} - set(names[end - length : end])
            feed = {name: values[name] for name in values if name in needed}
            if found := fault(graph, nodes, feed, names[end - 1 : end]):
                return found
    return None


@pytest.mark.parametrize("seeds", batches("GRAPHS", quick=60, size=10), ids=str)
def test_graphs_agree_with_onnxruntime(seeds):
    for seed, graph in zip(seeds, map(Graph, seeds), strict=True):
        if found := fault(graph, graph.nodes, graph.feed, graph.outputs):
            pytest.fail(f"seed {seed}, on {[x.shape for x in graph.feed.values()]}\n{shrunk(graph) or found}", False)


def test_a_window_tile_of_one_place_is_shared_among_threads():
    x, weights = np.ones((3, 8, 4, 1), "f4"), {"w": np.ones((8, 1, 5, 2), "f4")}
    proto = model([node("Conv", "x w", group=8, pads=[2, 1, 2, 1], strides=[2, 2])], {"x": x}, weights)
    proto.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch"
    assert_matches(proto, {"x": x})
