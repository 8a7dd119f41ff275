"""Arguments and results between Python and compiled code."""

import gc
import tracemalloc

import numpy as np
import pytest

import mlirc
from mlirc.runtime import live_allocations, total_allocations

SOURCE = """
func.func @double(%a: tensor<?x3xf32>) -> tensor<?x3xf32> {
  %r = arith.addf %a, %a : tensor<?x3xf32>
  return %r : tensor<?x3xf32>
}
func.func @same(%a: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>) { return %a, %a : tensor<?xf32>, tensor<?xf32> }
func.func @with_first(%a: tensor<?xf32>, %x: f32) -> tensor<?xf32> {
  %0 = arith.constant 0 : index
  %r = tensor.insert %x into %a[%0] : tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @constant() -> tensor<2xi32> {
  %r = arith.constant dense<[1, 2]> : tensor<2xi32>
  return %r : tensor<2xi32>
}
func.func @size(%a: tensor<?xf32>) -> index {
  %0 = arith.constant 0 : index
  %r = tensor.dim %a, %0 : tensor<?xf32>
  return %r : index
}
"""
MEMORY = """
!any = memref<?x?xi32, strided<[?, ?], offset: ?>>
!tail = memref<2xi32, strided<[1], offset: 2>>
memref.global "private" constant @table : memref<2xi32> = dense<[5, 6]>
func.func @fill(%m: memref<?x?xi32>, %x: i32) {
  linalg.fill ins(%x : i32) outs(%m : memref<?x?xi32>)
  return
}
func.func @fill_strided(%m: !any, %x: i32) {
  linalg.fill ins(%x : i32) outs(%m : !any)
  return
}
func.func @tail(%m: memref<4xi32>) -> !tail {
  %r = memref.subview %m[2] [2] [1] : memref<4xi32> to !tail
  return %r : !tail
}
func.func @first_of_tail(%m: !tail) -> i32 {
  %0 = arith.constant 0 : index
  %r = memref.load %m[%0] : !tail
  return %r : i32
}
func.func @global() -> memref<2xi32> {
  %r = memref.get_global @table : memref<2xi32>
  return %r : memref<2xi32>
}
func.func @twice() -> (memref<4xi32>, !tail) {
  %m = memref.alloc() : memref<4xi32>
  %x = arith.constant 7 : i32
  linalg.fill ins(%x : i32) outs(%m : memref<4xi32>)
  %r = memref.subview %m[2] [2] [1] : memref<4xi32> to !tail
  return %m, %r : memref<4xi32>, !tail
}
func.func @release(%m: memref<4xi32>) {
  memref.dealloc %m : memref<4xi32>
  return
}
func.func @unranked(%m: memref<*xi32>) -> (index, memref<*xi32>) {
  %rank = memref.rank %m : memref<*xi32>
  return %rank, %m : index, memref<*xi32>
}
"""


@pytest.fixture(scope="module")
def tensors():
    return mlirc.compile(SOURCE)


@pytest.fixture(scope="module")
def memory():
    return mlirc.compile(MEMORY)


def misaligned(array):
    return np.frombuffer(bytearray(b"\0" + array.tobytes()), array.dtype, offset=1).reshape(array.shape)


LAYOUTS = {
    "contiguous": lambda a: a,
    "column-major": np.asfortranarray,
    "reversed": lambda a: a[::-1, ::-1],
    "gaps": lambda a: a[::2],
    "broadcast": lambda a: np.broadcast_to(a[0], a.shape),
    "empty": lambda a: a[:0],
    "byte-swapped": lambda a: a.astype(">f4"),
    "misaligned": misaligned,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_tensor_may_have_any_layout(tensors, layout):
    a = LAYOUTS[layout](np.arange(12, dtype=np.float32).reshape(4, 3))
    np.testing.assert_array_equal(tensors["double"](a), a + a, strict=True)


def test_a_contiguous_tensor_is_not_copied(tensors):
    a, before = np.ones(1 << 20, np.float32), total_allocations()
    a.flags.writeable = False
    tracemalloc.start()
    size, (_, peak) = tensors["size"](a), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert size == a.size and peak < a.size and total_allocations() == before


def test_a_tensor_is_neither_written_nor_aliased(tensors):
    a = np.ones(2, np.float32)
    assert tensors["with_first"](a, 5).tolist() == [5, 1]
    first, second = tensors["same"](a)
    first[:], second[:] = 2, 3
    assert (a.tolist(), first.tolist()) == ([1, 1], [2, 2])


def test_a_constant_result_is_fresh(tensors):
    tensors["constant"]()[:] = 0
    assert tensors["constant"]().tolist() == [1, 2]


def test_results_outlive_their_library():
    before = live_allocations()
    results = mlirc.compile(SOURCE)["constant"](), mlirc.compile(MEMORY)["global"]()
    gc.collect()
    assert [each.tolist() for each in results] == [[1, 2], [5, 6]]
    assert live_allocations() == before + 1


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        ((), TypeError, r"takes 1 argument \(an array of float32 that fits tensor<\?x3xf32>\), but got 0"),
        ((np.ones((2, 3)),), TypeError, "must be an array of float32 .* but got dtype float64"),
        ((np.ones((2, 4), np.float32),), ValueError, r"tensor<\?x3xf32>, but got shape \(2, 4\)"),
        ((np.ones(3, np.float32),), ValueError, r"but got shape \(3,\)"),
        ((None,), TypeError, "argument 1 of 'double'"),
    ],
)
def test_a_wrong_argument_says_what_was_expected(tensors, arguments, kind, message):
    with pytest.raises(kind, match=message):
        tensors["double"](*arguments)


def test_a_memref_is_used_in_place(memory):
    a = np.zeros((3, 4), np.int32)
    assert memory["fill"](a[:1], 1) is None
    memory["fill_strided"](a[:0:-1, ::2], 2)
    assert a.tolist() == [[1, 1, 1, 1], [2, 0, 2, 0], [2, 0, 2, 0]]
    assert memory["first_of_tail"](np.array([8, 9], np.int32)) == 8


@pytest.mark.parametrize(
    ("change", "kind", "message"),
    [
        (np.transpose, ValueError, "byte strides"),
        (lambda a: np.broadcast_to(a, a.shape), ValueError, "read-only"),
        (misaligned, ValueError, "not aligned"),
        (lambda a: a.astype(">i4"), TypeError, "dtype >i4"),
        (np.ndarray.tolist, TypeError, "got list"),
    ],
)
def test_a_memref_must_fit(memory, change, kind, message):
    with pytest.raises(kind, match=message):
        memory["fill"](change(np.zeros((2, 3), np.int32)), 1)


def test_a_view_keeps_what_it_aliases(memory):
    a = np.arange(4, dtype=np.int32)
    view, twin = memory["tail"](a), memory["twice"]()[1]
    assert np.shares_memory(a, view)
    del a
    gc.collect()
    assert (view.tolist(), twin.tolist()) == ([2, 3], [7, 7])


def test_a_function_cannot_free_an_array(memory):
    a = np.arange(4, dtype=np.int32)
    memory["release"](a)
    assert a.tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("shape", [(), (3,), (2, 1, 3)])
def test_unranked(memory, shape):
    a = np.arange(np.prod(shape), dtype=np.int32).reshape(shape).T
    rank, same = memory["unranked"](a)
    assert rank == len(shape) and np.shares_memory(a, same)
    np.testing.assert_array_equal(same, a, strict=True)


SCALARS = {
    "i1": True,
    "i7": -64,
    "i8": -3,
    "ui8": 255,
    "i64": -(2**63),
    "ui64": 2**64 - 1,
    "index": 2**40,
    "f16": 0.25,
    "bf16": -3.0,
    "f32": 1.5,
    "f64": 0.1,
    "complex<f32>": 1 - 2j,
    "complex<f64>": 0.1 + 3j,
}


def identity(types):
    names, listed = [f"%a{n}" for n in range(len(types))], ", ".join(types)
    parameters = ", ".join(f"{name}: {type}" for name, type in zip(names, types, strict=True))
    return mlirc.compile(f"func.func @f({parameters}) -> ({listed}) {{ return {', '.join(names)} : {listed} }}")["f"]


def test_scalars():
    values = tuple(SCALARS.values()) * 8  # more than a frame on the stack holds
    results = identity(list(SCALARS) * 8)(*values)
    assert results == values and list(map(type, results)) == list(map(type, values))


def test_a_scalar_must_fit():
    function = identity(["i8"])
    assert function(np.uint8(255)) == -1
    with pytest.raises(OverflowError, match="i8, but got 256"):
        function(256)
    with pytest.raises(TypeError, match="i8, but got float"):
        function(1.5)


def test_element_types():
    dtypes = {"i1": bool, "ui16": np.uint16, "index": np.longlong, "f16": np.float16, "complex<f32>": np.complex64}
    arrays = [np.array([0, 1], dtype) for dtype in dtypes.values()]
    for result, array in zip(identity([f"tensor<2x{name}>" for name in dtypes])(*arrays), arrays, strict=True):
        np.testing.assert_array_equal(result, array, strict=True)


def test_a_type_that_python_lacks_is_located():
    with pytest.raises(mlirc.CompileError, match="1:1: error: 'f' cannot be called from Python: .* 'i3'"):
        identity(["memref<2xi3>"])
