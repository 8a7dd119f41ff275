"""What `--lower-frontend` makes of ops written by hand computes the right values and frees what it should."""

import numpy as np
import pytest

import mlirc
from mlirc.runtime import ExecutionError, live_allocations, total_allocations
from tests.onnx.graphs import random


def lowered(text):
    module = mlirc.parse(text)
    module.run_passes("shape-inference,lower-frontend")
    assert "krnl" in module.dialects() and module.dialects().isdisjoint({"onnx", "linalg", "tensor"})
    return mlirc.compile(module, opt_level=0)["f"]


FLOAT_OPS = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide}
INTEGER_OPS = {"And": np.bitwise_and, "Or": np.bitwise_or, "Xor": np.bitwise_xor}


@pytest.mark.parametrize(("op", "expected"), (FLOAT_OPS | INTEGER_OPS).items())
def test_two_elementwise_ops(op, expected):
    element, dtype = ("f32", "float32") if op in FLOAT_OPS else ("i32", "int32")
    ranked, unranked = f"tensor<?x6x{element}>", f"tensor<*x{element}>"
    f = lowered(f"""func.func @f(%a: {ranked}, %b: {ranked}) -> {unranked} {{
        %0 = "onnx.{op}"(%a, %b) : ({ranked}, {ranked}) -> {unranked}
        %1 = "onnx.{op}"(%0, %b) : ({unranked}, {ranked}) -> {unranked}
        return %1 : {unranked} }}""")
    a, b = random(2, 3, 6, dtype=dtype)
    live, total = live_allocations(), total_allocations()
    np.testing.assert_array_equal(f(a, b), expected(expected(a, b), b))
    assert (live_allocations(), total_allocations()) == (live, total + 2)
    with pytest.raises(ExecutionError, match="needs equal sizes"):
        f(a, b[:1])


@pytest.mark.parametrize("width", [32, 64])
def test_reshape_with_a_run_time_shape(width):
    f = lowered(f"""func.func @f(%x: tensor<?x6xf32>, %shape: tensor<3xi{width}>) -> tensor<*xf32> {{
        %0 = "onnx.Reshape"(%x, %shape) : (tensor<?x6xf32>, tensor<3xi{width}>) -> tensor<*xf32>
        return %0 : tensor<*xf32> }}""")
    x, live = random(4, 6), live_allocations()
    np.testing.assert_array_equal(f(x, np.array([0, -1, 2], f"int{width}")), x.reshape(4, 3, 2), strict=True)
    with pytest.raises(ExecutionError, match="cannot reshape"):
        f(x, np.array([5, 5, 1], f"int{width}"))
    assert live_allocations() == live
