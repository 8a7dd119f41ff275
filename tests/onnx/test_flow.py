"""Subgraphs and recurrent layers, against onnxruntime."""

import numpy as np
import pytest

from mlirc.onnx import InferenceSession
from mlirc.runtime import ExecutionError, live_allocations
from tests.onnx.graphs import assert_matches, graph, model, node, random

COUNTER = {"i": np.array(0), "on": np.array(True)}


def branch(op_type, inputs, **attributes):
    name = f"{op_type}({inputs})".replace(" ", ",")
    return graph([node(op_type, inputs, name, **attributes)], {}, outputs=name)


def test_a_loop_with_an_if_an_early_exit_and_a_scan_output():
    body = [
        node("Mod", "i two", "parity"),
        node("Cast", "parity", "is_odd", to=9),
        node("If", "is_odd", "next", then_branch=branch("Add", "state x"), else_branch=branch("Mul", "state half")),
        node("Concat", "history next", "longer", axis=0),
        node("Less", "i last", "goes_on"),
        node("Neg", "state", "row"),
    ]
    arguments = COUNTER | {"state": random(1), "history": random(1)}
    loop = node("Loop", "n c x x", "y all rows", body=graph(body, arguments, {}, "goes_on next longer row", True))
    feeds = [
        {"x": random(size), "n": np.array(n), "c": np.array(True), "last": np.array(last)}
        for size, n, last in [(3, 9, 99), (5, 40, 4), (1, 1, 0)]
    ]
    assert_matches(model([loop], feeds[0], {"two": 2, "half": np.float32(0.5)}, "y all rows", True), *feeds)


def test_nested_loops_that_may_not_run():
    inner = graph(
        [node("Identity", "on2", "c2"), node("Add", "b x", "sum")],
        {"j": np.array(0), "on2": np.array(True), "b": random(2)},
        {},
        "c2 sum",
    )
    outer = graph(
        [node("Identity", "on", "c"), node("Loop", "i _ a", "z", body=inner)], COUNTER | {"a": random(2)}, {}, "c z"
    )
    feeds = [{"x": random(2), "n": np.array(n)} for n in (0, 1, 5)]
    assert_matches(model([node("Loop", "n _ x", body=outer)], feeds[0]), *feeds)


def test_a_failure_in_a_loop_leaks_nothing():
    body = graph([node("Identity", "on", "c"), node("Gather", "x i", "row")], COUNTER, {}, "c row")
    feed = {"x": random(3, 2), "n": np.array(4)}
    session, before = InferenceSession(model([node("Loop", "n _", body=body)], feed)), live_allocations()
    with pytest.raises(ExecutionError, match="out of range"):
        session.run(None, feed)
    assert live_allocations() == before


def test_branches_of_different_ranks():
    choice = node("If", "c", then_branch=branch("Neg", "x"), else_branch=branch("Flatten", "x"))
    feeds = [{"x": random(2, 3, 4), "c": np.array(c)} for c in (True, False)]
    assert_matches(model([choice], feeds[0]), *feeds)


def running_sum():
    nodes = [node("Add", "total item", "sum"), node("Neg", "sum", "row")]
    return graph(nodes, {"total": random(2), "item": random(2)}, {}, "sum row")


def test_scan_along_other_axes_and_backward():
    layout = dict.fromkeys(
        ["scan_input_axes", "scan_input_directions", "scan_output_axes", "scan_output_directions"], [1]
    )
    scan = node("Scan", "s x", "y rows", body=running_sum(), num_scan_inputs=1, **layout)
    feeds = [{"s": random(2), "x": random(2, n)} for n in (1, 6)]
    assert_matches(model([scan], feeds[0], {}, "y rows", True), *feeds)


@pytest.mark.parametrize("direction", [0, 1])
def test_scan_of_opset_8_has_a_batch_and_lengths(direction):
    scan = node("Scan", "lengths s x", "y rows", body=running_sum(), num_scan_inputs=1, directions=[direction])
    feed = {"lengths": np.array([4, 1, 3]), "s": random(3, 2), "x": random(3, 4, 2)}
    assert_matches(model([scan], feed, {}, "y rows", True, opset=8), feed)


LAYERS = [
    ("LSTM", 4, {"direction": "bidirectional"}),
    ("LSTM", 4, {"direction": "reverse", "clip": 0.5}),
    ("LSTM", 4, {"input_forget": 1}),
    ("GRU", 3, {"direction": "bidirectional", "linear_before_reset": 1}),
    (
        "GRU",
        3,
        {"clip": 0.5, "activations": ["HardSigmoid", "Softsign"], "activation_alpha": [0.3], "activation_beta": [0.4]},
    ),
    ("RNN", 1, {"activations": ["ScaledTanh"], "activation_alpha": [0.7], "activation_beta": [1.5]}),
    (
        "RNN",
        1,
        {
            "direction": "bidirectional",
            "activations": ["Affine", "ThresholdedRelu"],
            "activation_alpha": [0.5, 0.1],
            "activation_beta": [0.2],
        },
    ),
]


@pytest.mark.parametrize(("op_type", "gates", "attributes"), LAYERS)
def test_a_recurrent_layer_serves_every_length_and_batch(op_type, gates, attributes):
    sides, hidden, is_lstm = 1 + (attributes.get("direction") == "bidirectional"), 5, op_type == "LSTM"
    shapes = {"w": (gates * hidden, 3), "r": (gates * hidden, hidden), "b": (2 * gates * hidden,), "p": (3 * hidden,)}
    weights = {name: random(sides, *shape) / 9 for name, shape in shapes.items()}
    outputs = "y last" + " cell" * is_lstm
    layer = node(op_type, "x w r b lengths h" + " h p" * is_lstm, outputs, hidden_size=hidden, **attributes)
    feeds = [
        {
            "x": random(max(lengths), len(lengths), 3),
            "lengths": np.int32(lengths),
            "h": random(sides, len(lengths), hidden) / 3,
        }
        for lengths in ([1], [7, 2, 5], [3, 0])
    ]
    assert_matches(model([layer], feeds[0], weights, outputs, True), *feeds)


def test_a_model_of_many_different_kernels_and_a_loop():
    """Its kernels become functions, which LLVM's optimiser skips on its way to the loop."""
    sizes = range(20, 60)
    weights = {f"w{n}": random(n, n + 1) / 20 for n in sizes} | {"axis": np.int64(1)}
    nodes = [*(node("MatMul", f"x{n} w{n}", f"x{n + 1}") for n in sizes), node("CumSum", "x60 axis")]
    feed = {"x20": random(1000, 20)}
    assert_matches(model(nodes, feed, weights), feed)
