"""Reading model files, and the session's interface."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

from mlirc import CompileError, parse
from mlirc.onnx import InferenceSession, import_model
from tests.onnx.graphs import assert_matches, model, node, random

FEED = {"x": random(2, 40)}
WEIGHTS = {"w": random(40, 30)}


def dense():
    return model([node("MatMul", "x w", name="layer")], FEED, WEIGHTS)


def test_the_imported_text_reads_back():
    text = str(import_model(dense()))
    assert '{onnx.name = "x"}) -> (tensor<2x30xf32> {onnx.name = "y"})' in text
    assert str(parse(text)) == text


def test_shapes_pin_sizes():
    proto = model([node("Relu", "x")], FEED, dynamic=True)
    assert "-> tensor<5x?xf32>" in str(import_model(proto, {"x": (5, None)}))
    with pytest.raises(CompileError, match="cannot have shape"):
        import_model(proto, {"x": (5,)})


def test_outputs_that_are_inputs_constants_and_repeats():
    feed = {'a/b:0"é': random(3)}
    nodes = [node("Neg", *feed), node("Identity", "y", "z")]
    assert_matches(model(nodes, feed, WEIGHTS, outputs=f"y {next(iter(feed))} w z"), feed)


def test_typed_fields_and_initializers_listed_as_inputs():
    proto = model([node("Cast", "w", "t", to=TensorProto.FLOAT), node("Sum", "x t v")], FEED)
    proto.graph.initializer.append(helper.make_tensor("w", TensorProto.INT8, [2, 1], [-3, 4]))
    proto.graph.initializer.append(helper.make_tensor("v", TensorProto.FLOAT, [2, 1], [0.5, 2]))
    proto.graph.input.append(helper.make_tensor_value_info("v", TensorProto.FLOAT, [2, 1]))
    assert_matches(proto, FEED)


@pytest.mark.parametrize("dtype", ["float16", "float32", "int64"])
def test_weights_at_every_alignment(dtype):
    weights = {"w" * length: random(600 + length, dtype=dtype) for length in range(1, 17)}
    nodes = [node("Identity", name, f"{name}.out") for name in weights]
    session = InferenceSession(model(nodes, {}, weights, " ".join(each.output[0] for each in nodes)))
    for result, expected in zip(session.run(None, {}), weights.values(), strict=True):
        np.testing.assert_array_equal(result, expected, strict=True)


def test_bfloat16():
    bfloat16 = helper.tensor_dtype_to_np_dtype(TensorProto.BFLOAT16)
    x, w = FEED["x"].astype(bfloat16), WEIGHTS["w"].astype(bfloat16)
    nodes = [node("Neg", "w", "negated"), node("MatMul", "x negated")]
    (y,) = InferenceSession(model(nodes, {"x": x}, {"w": w})).run(None, {"x": x})
    assert y.dtype == bfloat16
    np.testing.assert_allclose(y.astype("float32"), x.astype("float32") @ -w.astype("float32"), rtol=2**-7)


def test_a_models_own_function_is_inlined():
    body = node("LeakyRelu", "a", "b")
    body.attribute.append(helper.make_attribute_ref("alpha", onnx.AttributeProto.FLOAT))
    body.attribute[0].ref_attr_name = "slope"
    proto = model([node("Leak", "x", domain="own", slope=0.25)], FEED)
    proto.functions.append(helper.make_function("own", "Leak", ["a"], ["b"], [body], proto.opset_import, ["slope"]))
    proto.opset_import.append(helper.make_opsetid("own", 1))
    assert_matches(proto, FEED)


def test_external_data(tmp_path):
    path = tmp_path / "inner/model.onnx"
    path.parent.mkdir()
    onnx.save(dense(), path, save_as_external_data=True, location="weights")
    np.testing.assert_allclose(InferenceSession(path).run(None, FEED)[0], FEED["x"] @ WEIGHTS["w"], atol=1e-4)
    (path.parent / "weights").rename(tmp_path / "weights")
    with pytest.raises(CompileError, match="model.onnx: w: error: cannot read external data 'weights'"):
        import_model(path)
    proto = onnx.load(path, load_external_data=False)
    proto.graph.initializer[0].external_data[0].value = "../weights"
    path.write_bytes(proto.SerializeToString())
    with pytest.raises(CompileError, match="outside the model's folder"):
        import_model(path)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (b"", "it has no graph"),
        (dense().SerializeToString()[:900], "cut short"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        ("absent.onnx", "absent.onnx: error: cannot read the model"),
        (model([node("Foo", "x", "t", name="first"), node("Bar", "t")], FEED), r"opset 21: Foo \('first'\); Bar"),
        (model([node("Gelu", "x", name="n", approximate="no")], FEED), "n: error: .* 'no' for attribute 'approximate'"),
        (model([node("Add", "x w")], FEED, WEIGHTS), "y: error: 'onnx.Add' op cannot broadcast sizes 2 and 40"),
        (model([node("Add", "x z")], FEED), "'z' is not an input"),
        (model([node("Identity", "x")], {"x": np.array(["text"], object)}), "type string is not supported"),
    ],
    ids=range(9),
)
def test_a_bad_model_is_refused(source, message):
    with pytest.raises(CompileError, match=message):
        import_model(source)


def test_any_damaged_byte_is_read_or_refused():
    nodes = [node("Conv", "x w", "t", pads=[1, 1], group=1), node("Reshape", "t s")]
    data = model(nodes, {"x": random(1, 1, 4)}, {"w": random(1, 1, 2), "s": [-1]}).SerializeToString()
    refused = 0
    for at in range(len(data)):
        for flip in (1, 8, 0x80):
            try:
                import_model(data[:at] + bytes([data[at] ^ flip]) + data[at + 1 :])
            except CompileError:
                refused += 1
    assert refused > len(data)


def test_the_session_describes_itself_and_says_what_it_expects():
    session = InferenceSession(dense())
    assert session.get_inputs() == [("x", "tensor(float)", [2, 40])]
    assert session.get_outputs() == [("y", "tensor(float)", [2, 30])]
    np.testing.assert_array_equal(*session.run(["y"], {"x": FEED["x"].tolist()}), *session.run(None, FEED))
    for names, feed, error, message in [
        (None, {}, ValueError, r"\['x'\] are missing"),
        (None, {"z": FEED["x"]}, ValueError, r"no input 'z'; its inputs are \['x'\]"),
        (["z"], FEED, ValueError, "no output 'z'"),
        (None, {"x": FEED["x"].astype("float64")}, TypeError, "'x' must have type float32, not float64"),
        (None, {"x": random(3, 40)}, ValueError, r"'x' must have shape \[2, 40\], not \[3, 40\]"),
    ]:
        with pytest.raises(error, match=message):
            session.run(names, feed)


def test_a_session_specialises_on_axes_that_are_an_input():
    feeds = [FEED | {"axes": np.array(axes)} for axes in ([0], [1], [0, 1], [0])]
    assert_matches(model([node("ReduceSum", "x axes", keepdims=0)], feeds[0], dynamic=True), *feeds)
