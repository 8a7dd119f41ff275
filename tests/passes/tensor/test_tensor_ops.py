"""The tensor ops that are decomposed compute what NumPy does, and sizes that do not fit raise."""

import numpy as np
import pytest

import mlirc
from mlirc.runtime import ExecutionError, live_allocations

MATRIX = np.arange(12).reshape(3, 4)
T, ROW = "tensor<?x?xi64>", "tensor<?xi64>"


def compiled(arguments, result, body):
    text = f"func.func @f({arguments}) -> {result} {{ {body}\n return %r : {result} }}"
    return mlirc.compile(mlirc.parse(text), threads=1)["f"]


def test_pad_with_a_value_and_with_a_formula():
    body = f"""
      %inner = tensor.pad %t low[%n, 0] high[0, 1] {{
      ^bb0(%i: index, %j: index):
        %nine = arith.constant 9 : i64
        tensor.yield %nine : i64
      }} : {T} to {T}
      %r = tensor.pad %inner low[0, 0] high[1, 0] {{
      ^bb0(%i: index, %j: index):
        %column = arith.index_cast %j : index to i64
        tensor.yield %column : i64
      }} : {T} to {T}"""
    f = compiled(f"%t: {T}, %n: index", T, body)
    expected = np.vstack([np.pad(MATRIX, [(2, 0), (0, 1)], constant_values=9), np.arange(5)])
    np.testing.assert_array_equal(f(MATRIX, 2), expected)
    with pytest.raises(ExecutionError, match="negative"):
        f(MATRIX, -1)


def test_generate_splat_and_concat():
    body = f"""
      %same = tensor.splat %x[%n] : {ROW}
      %counting = tensor.generate %n {{
      ^bb0(%i: index):
        %v = arith.index_cast %i : index to i64
        tensor.yield %v : i64
      }} : {ROW}
      %r = tensor.concat dim(0) %same, %counting, %same : ({ROW}, {ROW}, {ROW}) -> {ROW}"""
    assert compiled("%x: i64, %n: index", ROW, body)(7, 2).tolist() == [7, 7, 0, 1, 7, 7]


def test_gather_and_scatter():
    at = "tensor<2x1xi32>"
    body = f"""
      %columns = tensor.gather %t[%from] gather_dims([1]) : ({T}, {at}) -> tensor<2x?xi64>
      %r = tensor.scatter %columns into %t[%to] scatter_dims([1]) unique : (tensor<2x?xi64>, {T}, {at}) -> {T}"""
    f = compiled(f"%t: {T}, %from: {at}, %to: {at}", T, body)
    np.testing.assert_array_equal(f(MATRIX, np.int32([[3], [0]]), np.int32([[0], [1]])), MATRIX[:, [3, 0, 2, 3]])


def test_bitcast():
    f = compiled("%t: tensor<?xf32>", "tensor<?xui32>", "%r = tensor.bitcast %t : tensor<?xf32> to tensor<?xui32>")
    floats = np.float32([1.5, -2.0])
    np.testing.assert_array_equal(f(floats), floats.view(np.uint32))


@pytest.mark.parametrize(
    ("body", "good", "bad"),
    [
        (f"%r = tensor.extract_slice %t[%n, 0] [%n, %n] [1, 2] : {T} to {T}", 1, 2),
        (f"%r = tensor.extract_slice %t[0, %n] [%n, %n] [1, -1] : {T} to {T}", 3, -1),
        (f"%r = tensor.insert_slice %t into %t[0, 0] [%n, %four] [1, 1] : {T} into {T}", 3, 2),
        (
            f"""%flat = tensor.collapse_shape %t [[0, 1]] : {T} into {ROW}
            %r = tensor.expand_shape %flat [[0, 1]] output_shape [%four, %n] : {ROW} into {T}""",
            3,
            4,
        ),
        (
            f"""%shape = tensor.from_elements %four, %n : tensor<2xindex>
            %r = tensor.reshape %t(%shape) : ({T}, tensor<2xindex>) -> {T}""",
            3,
            5,
        ),
        (
            f"""%part = tensor.extract_slice %t[0, 0] [%n, %n] [1, 1] : {T} to {T}
            %static = tensor.cast %part : {T} to tensor<2x2xi64>
            %r = tensor.cast %static : tensor<2x2xi64> to {T}""",
            2,
            3,
        ),
        (
            f"""%part = tensor.extract_slice %t[0, 0] [%n, %n] [1, 1] : {T} to {T}
            %r = tensor.concat dim(1) %t, %part : ({T}, {T}) -> {T}""",
            3,
            2,
        ),
    ],
    ids=["slice", "backwards", "insert", "expand", "reshape", "cast", "concat"],
)
def test_sizes_that_do_not_fit_raise(body, good, bad):
    f = compiled(f"%t: {T}, %n: index", T, f"%four = arith.constant 4 : index\n{body}")
    before = live_allocations()
    assert f(MATRIX, good).size
    with pytest.raises(ExecutionError, match="tensor."):
        f(MATRIX, bad)
    assert live_allocations() == before
