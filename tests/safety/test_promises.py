"""A test for each promise of docs/guarantees.md. tests/compiler/test_files.py holds C to them too."""

import numpy as np
import pytest

import mlirc
from mlirc.runtime import live_allocations, total_allocations
from tests.onnx.graphs import model, node, random

T = "tensor<?xf32>"


def function(arguments, result, body):
    return mlirc.compile(f"func.func @f({arguments}) -> {result} {{ {body}\n return %r : {result} }}")["f"]


@pytest.mark.parametrize("body", ["%r = tensor.insert %s into %x[%i]", "%r = tensor.cast %x : tensor<?xf32> to"])
@pytest.mark.parametrize("view", [slice(None), slice(None, None, -2)])
def test_a_tensor_is_a_value_in_any_layout(body, view):
    x = np.arange(6, dtype="f4")
    result = function(f"%x: {T}, %s: f32, %i: index", T, f"{body} {': ' * ('insert' in body)}{T}")(x[view], 9, 0)
    assert x.tolist() == [0, 1, 2, 3, 4, 5] and not np.shares_memory(result, x)
    assert result[1:].tolist() == x[view][1:].tolist()


def test_a_memref_is_used_in_place_and_must_fit():
    f = function("%x: memref<?xf32>, %r: f32, %i: index", "f32", "memref.store %r, %x[%i] : memref<?xf32>")
    f(x := np.zeros(4, "f4"), 9, 1)
    assert x.tolist() == [0, 9, 0, 0]
    with pytest.raises((TypeError, ValueError)):
        f(x[::2], 9, 1)


def test_a_result_belongs_to_the_caller():
    before = live_allocations()
    result = function(f"%x: {T}", T, f"%r = math.exp %x : {T}")(np.zeros(9, "f4"))
    assert live_allocations() == before + 1 and result.flags.writeable
    del result
    assert live_allocations() == before


@pytest.mark.parametrize(
    "failing",
    [
        f"%u = arith.addf %t, %y : {T} %v = tensor.extract %u[%zero] : {T} vector.print %v : f32",
        "%u = arith.divsi %n, %zero : index vector.print %u : index",
        '%u = arith.cmpi eq, %n, %zero : index cf.assert %u, "no"',
        "%u = memref.alloc(%n) : memref<?xf32> %v = memref.extract_aligned_pointer_as_index %u : memref<?xf32> -> index"
        " vector.print %v : index",
    ],
)
def test_a_failure_raises_and_frees(failing):
    first = f"%t = math.exp %x : {T} %w = tensor.extract %t[%zero] : {T} vector.print %w : f32"
    f = function(f"%x: {T}, %y: {T}, %n: index, %zero: index", T, f"{first} {failing} %r = arith.negf %t : {T}")
    live, total = live_allocations(), total_allocations()
    with pytest.raises(mlirc.ExecutionError):
        f(random(3), random(4), 1 << 58, 0)
    assert live_allocations() == live and total_allocations() > total


def test_an_onnx_index_out_of_range_raises():
    feed = {"x": random(3), "i": np.array([3])}
    with pytest.raises(mlirc.ExecutionError):
        mlirc.onnx.InferenceSession(model([node("Gather", "x i")], feed)).run(None, feed)


def test_a_loop_is_neither_reassociated_nor_fused():
    f = function(
        "%x: memref<4096xf32>, %s: f32",
        "f32",
        """%r = affine.for %i = 0 to 4096 iter_args(%sum = %s) -> f32 {
          %a = affine.load %x[%i] : memref<4096xf32>
          %b = arith.mulf %a, %a : f32
          %c = arith.addf %sum, %b : f32
          affine.yield %c : f32 }""",
    )
    x = random(4096)
    assert f(x, 0) == np.cumsum(x * x, dtype="f4")[-1]


def test_nan_and_infinity_come_through_and_calls_repeat():
    x, weights = random(300, 300), {"w": abs(random(300, 200))}
    x[0, 0], x[1, 1] = np.nan, np.inf
    nodes = [node("MatMul", "x w", "a"), node("Relu", "a", "b"), node("ReduceSum", "b axes")]
    session = mlirc.onnx.InferenceSession(model(nodes, {"x": x}, weights | {"axes": [1]}))
    results = [session.run(None, {"x": x})[0] for _ in range(20)]
    assert np.isnan(results[0][0]) and results[0][1] == np.inf and np.isfinite(results[0][2:]).all()
    assert len({each.tobytes() for each in results}) == 1
