"""Who frees what, where tensors meet buffers and where buffers pass through control flow."""

import numpy as np
import pytest

import mlirc
from mlirc.ir import CompileError
from mlirc.passes.bufferize import bufferize_and_free
from mlirc.runtime import live_allocations, total_allocations


def compiled(text, passes=""):
    module = mlirc.parse(text)
    if passes:
        module.run_passes(passes)
    return mlirc.compile(module, threads=1)["f"]


def run(function, *arguments):
    """The result as Python numbers, once it is known that nothing leaked."""
    before = live_allocations()
    result = np.asarray(function(*arguments)).tolist()
    assert live_allocations() == before
    return result


def test_the_programs_own_buffers_are_left_alone():
    f = compiled("""
    func.func private @consume(%m: memref<2xi64>, %i: index) -> i64 {
      %v = memref.load %m[%i] : memref<2xi64>
      memref.dealloc %m : memref<2xi64>
      return %v : i64
    }
    func.func @f(%t: tensor<2xi64>, %i: index) -> i64 {
      %own = memref.alloc() : memref<2xi64>
      %twice = arith.addi %t, %t : tensor<2xi64>
      bufferization.materialize_in_destination %twice in writable %own : (tensor<2xi64>, memref<2xi64>) -> ()
      %snapshot = bufferization.to_tensor %own : memref<2xi64> to tensor<2xi64>
      memref.dealloc %own : memref<2xi64>
      %lent = bufferization.to_buffer %twice read_only : tensor<2xi64> to memref<2xi64>
      %given = bufferization.to_buffer %snapshot : tensor<2xi64> to memref<2xi64>
      %x = call @consume(%given, %i) : (memref<2xi64>, index) -> i64
      %y = memref.load %lent[%i] : memref<2xi64>
      %sum = arith.addi %x, %y : i64
      return %sum : i64
    }""")
    assert run(f, np.array([3, 5]), 1) == 20


def test_a_writable_buffer_is_updated_in_place():
    f = compiled("""
    func.func @f(%m: memref<4xf32>) {
      %t = bufferization.to_tensor %m restrict writable : memref<4xf32> to tensor<4xf32>
      %r = linalg.add ins(%t, %t : tensor<4xf32>, tensor<4xf32>) outs(%t : tensor<4xf32>) -> tensor<4xf32>
      bufferization.materialize_in_destination %r in writable %m : (tensor<4xf32>, memref<4xf32>) -> ()
      return
    }""")
    array, before = np.arange(4, dtype=np.float32), total_allocations()
    f(array)
    assert (array.tolist(), total_allocations()) == ([0, 2, 4, 6], before)


def test_a_slice_that_repeats_an_element_is_not_written():
    f = compiled("""
    func.func @f(%t: tensor<3xi64>, %stride: index) -> tensor<3xi64> {
      %own = arith.addi %t, %t : tensor<3xi64>
      %view = tensor.extract_slice %own[0] [3] [%stride] : tensor<3xi64> to tensor<3xi64>
      %r = linalg.add ins(%view, %t : tensor<3xi64>, tensor<3xi64>) outs(%view : tensor<3xi64>) -> tensor<3xi64>
      return %r : tensor<3xi64>
    }""")
    assert run(f, np.array([1, 2, 3]), 0) == [3, 4, 5]


def test_an_unranked_result_is_a_copy():
    f = compiled("""
    func.func private @same(%t: tensor<*xi64>) -> tensor<*xi64> { return %t : tensor<*xi64> }
    func.func @f(%t: tensor<2x3xi64>) -> tensor<2x2xi64> {
      %part = tensor.extract_slice %t[0, 1] [2, 2] [1, 1] : tensor<2x3xi64> to tensor<2x2xi64>
      %u = tensor.cast %part : tensor<2x2xi64> to tensor<*xi64>
      %function = func.constant @same : (tensor<*xi64>) -> tensor<*xi64>
      %v = func.call_indirect %function(%u) : (tensor<*xi64>) -> tensor<*xi64>
      %r = tensor.cast %v : tensor<*xi64> to tensor<2x2xi64>
      return %r : tensor<2x2xi64>
    }""")
    assert run(f, np.arange(6).reshape(2, 3)) == [[1, 2], [4, 5]]


@pytest.mark.parametrize("options", ["", "{copy-reshapes}"])
def test_reshaping_a_strided_slice(options):
    text = """
    func.func @f(%t: tensor<4x4xi64>, %shape: tensor<2xi64>) -> tensor<?x?xi64> {
      %part = tensor.extract_slice %t[0, 1] [3, 2] [1, 2] : tensor<4x4xi64> to tensor<3x2xi64>
      %r = tensor.reshape %part(%shape) : (tensor<3x2xi64>, tensor<2xi64>) -> tensor<?x?xi64>
      return %r : tensor<?x?xi64>
    }"""
    f = compiled(text, f"one-shot-bufferize{options},buffer-deallocation-pipeline")
    assert run(f, np.arange(16).reshape(4, 4), np.array([2, 3])) == [[1, 3, 5], [7, 9, 11]]


@pytest.mark.parametrize("flag", [False, True])
@pytest.mark.parametrize("count", [0, 1, 3])
def test_aliases_of_plain_buffers(count, flag):
    text = """
    func.func @f(%given: memref<i64>, %n: index, %flag: i1) -> memref<i64> {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %first = bufferization.clone %given : memref<i64> to memref<i64>
      %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %first, %b = %first) -> (memref<i64>, memref<i64>) {
        %new = memref.alloc() : memref<i64>
        %x = memref.load %a[] : memref<i64>
        %y = memref.load %b[] : memref<i64>
        %sum = arith.addi %x, %y : i64
        memref.store %sum, %new[] : memref<i64>
        %either = arith.select %flag, %a, %new : memref<i64>
        scf.yield %new, %either : memref<i64>, memref<i64>
      }
      cf.cond_br %flag, ^done(%r#1 : memref<i64>), ^other
    ^other:
      %empty = arith.cmpi eq, %n, %c0 : index
      cf.cond_br %empty, ^done(%given : memref<i64>), ^done(%r#0 : memref<i64>)
    ^done(%result: memref<i64>):
      return %result : memref<i64>
    }"""
    a = b = 1
    for _ in range(count):
        a, b = a + b, a if flag else a + b
    assert run(compiled(text, "buffer-deallocation-pipeline"), np.array(1), count, flag) == (b if flag else a)


@pytest.mark.parametrize("flag", [False, True])
def test_dealloc_frees_each_allocation_once(flag):
    f = compiled("""
    func.func @f(%flag: i1) -> i1 {
      %true = arith.constant true
      %a = memref.alloc() : memref<2xf32>
      %b = memref.alloc() : memref<2xf32>
      %kept = arith.select %flag, %a, %b : memref<2xf32>
      %owned = bufferization.dealloc (%a, %b, %a : memref<2xf32>, memref<2xf32>, memref<2xf32>)
        if (%true, %true, %true) retain (%kept : memref<2xf32>)
      bufferization.dealloc (%kept : memref<2xf32>) if (%owned)
      return %owned : i1
    }""")
    assert run(f, flag)


UNKNOWN = """func.func @f(%t: tensor<2xf32>) -> tensor<2xf32> {
  %r = "other.op"(%t) : (tensor<2xf32>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}"""


def test_an_unknown_op_is_an_error_or_keeps_its_tensors():
    with pytest.raises(CompileError, match="'other.op' op cannot be bufferized"):
        mlirc.parse(UNKNOWN, allow_unregistered_dialect=True).run_passes("one-shot-bufferize")
    module = mlirc.parse(UNKNOWN, allow_unregistered_dialect=True)
    module.run_passes("one-shot-bufferize{allow-unknown-ops}")
    names = [op.name for op in module.walk()]
    assert names[1:4] == ["bufferization.to_tensor", "other.op", "bufferization.to_buffer"]


def test_a_copied_reshape_is_returned_as_it_is():
    module = mlirc.parse("""
    func.func @f(%t: tensor<6xf32>, %shape: tensor<2xindex>) -> tensor<?x?xf32> {
      %r = tensor.reshape %t(%shape) : (tensor<6xf32>, tensor<2xindex>) -> tensor<?x?xf32>
      return %r : tensor<?x?xf32>
    }""")
    module.run_passes("one-shot-bufferize{copy-reshapes}")
    names = [op.name for op in module.walk()]
    assert (names.count("memref.alloc"), names.count("krnl.memcpy"), names.count("memref.copy")) == (1, 1, 0)


READ_BY_ADDRESS = """
  %address = memref.extract_aligned_pointer_as_index %m : memref<2xi64> -> index
  %other = arith.muli %t, %t : tensor<2xi64>
  %bits = arith.index_cast %address : index to i64
  %pointer = llvm.inttoptr %bits : i64 to !llvm.ptr
  %x = llvm.load %pointer : !llvm.ptr -> i64
"""
WAYS_OF_A_BUFFER = {
    "its address is read": READ_BY_ADDRESS,
    "a callee returns it": """
      %r = call @same(%m) : (memref<2xi64>) -> memref<2xi64>
      %x = memref.load %r[%i] : memref<2xi64>""",
    "a callee reads it and makes another": """
      %r = call @copied(%m) : (memref<2xi64>) -> memref<2xi64>
      %x = memref.load %r[%i] : memref<2xi64>
      memref.dealloc %r : memref<2xi64>""",
    "a callee makes one that is declared distinct": """
      %r = call @distinct(%twice) : (tensor<2xi64>) -> memref<2xi64>
      %x = memref.load %r[%i] : memref<2xi64>""",
    "a recursive callee reads it": """
      %x = call @descend(%m, %i) : (memref<2xi64>, index) -> i64""",
    "it is freed after a region": """
      %r = scf.execute_region -> memref<2xi64> { scf.yield %m : memref<2xi64> }
      %x = memref.load %r[%i] : memref<2xi64>
      memref.dealloc %r : memref<2xi64>""",
    "a callee makes one that is freed": """
      %r = call @exposed(%twice) : (tensor<2xi64>) -> memref<2xi64>
      %x = memref.load %r[%i] : memref<2xi64>
      memref.dealloc %r : memref<2xi64>""",
    "it outlives a view of the program's own": """
      %own = memref.alloc() : memref<2xi64>
      cf.br ^view
    ^view:
      %view = memref.cast %own : memref<2xi64> to memref<?xi64>
      cf.br ^free
    ^free:
      memref.dealloc %view : memref<?xi64>
      %x = memref.load %m[%i] : memref<2xi64>""",
}


@pytest.mark.parametrize("prepare", [bufferize_and_free, lambda module: None])
@pytest.mark.parametrize("way", WAYS_OF_A_BUFFER)
def test_the_buffer_of_a_tensor_is_freed_once(way, prepare):
    module = mlirc.parse(f"""
    func.func private @same(%m: memref<2xi64>) -> memref<2xi64> {{ return %m : memref<2xi64> }}
    func.func private @copied(%m: memref<2xi64>) -> memref<2xi64> {{
      %r = memref.alloc() : memref<2xi64>
      memref.copy %m, %r : memref<2xi64> to memref<2xi64>
      return %r : memref<2xi64>
    }}
    func.func private @exposed(%t: tensor<2xi64>) -> memref<2xi64> {{
      %m = bufferization.to_buffer %t : tensor<2xi64> to memref<2xi64>
      return %m : memref<2xi64>
    }}
    func.func private @distinct(%t: tensor<2xi64>) -> memref<2xi64> {{
      %own = memref.alloc() : memref<2xi64>
      %copy = arith.maxsi %t, %t : tensor<2xi64>
      %m = bufferization.to_buffer %copy : tensor<2xi64> to memref<2xi64>
      %both:2 = memref.distinct_objects %own, %m : memref<2xi64>, memref<2xi64>
      memref.dealloc %both#0 : memref<2xi64>
      return %both#1 : memref<2xi64>
    }}
    func.func private @descend(%m: memref<2xi64>, %i: index) -> i64 {{
      %c0 = arith.constant 0 : index
      %is_last = arith.cmpi eq, %i, %c0 : index
      %x = scf.if %is_last -> i64 {{
        %first = memref.load %m[%c0] : memref<2xi64>
        scf.yield %first : i64
      }} else {{
        %deeper = func.call @descend(%m, %c0) : (memref<2xi64>, index) -> i64
        scf.yield %deeper : i64
      }}
      return %x : i64
    }}
    func.func @f(%t: tensor<2xi64>, %i: index) -> i64 {{
      %twice = arith.addi %t, %t : tensor<2xi64>
      %m = bufferization.to_buffer %twice : tensor<2xi64> to memref<2xi64>
      {WAYS_OF_A_BUFFER[way]}
      return %x : i64
    }}""")
    module.run_passes("convert-elementwise-to-linalg")
    prepare(module)
    assert run(mlirc.compile(module, threads=1)["f"], np.array([3, 5]), 0) == 6


def test_an_address_keeps_its_buffer_to_the_end_of_the_block():
    module = mlirc.parse(f"""
    func.func @f(%t: tensor<2xi64>) -> i64 {{
      %m = memref.alloc() : memref<2xi64>
      {READ_BY_ADDRESS}
      return %x : i64
    }}""")
    module.run_passes("buffer-deallocation-pipeline")
    assert [op.name for op in module.walk()][-3:] == ["llvm.load", "memref.dealloc", "func.return"]


@pytest.mark.parametrize("flag", [False, True])
def test_the_values_of_a_sparse_tensor_outlive_a_call_and_a_region(flag):
    f = compiled("""
    #sparse = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>
    func.func private @values(%s: tensor<4xi64, #sparse>) -> memref<?xi64> {
      %v = sparse_tensor.values %s : tensor<4xi64, #sparse> to memref<?xi64>
      return %v : memref<?xi64>
    }
    func.func @f(%t: tensor<4xi64>, %flag: i1) -> i64 {
      %c0 = arith.constant 0 : index
      %r = scf.if %flag -> memref<?xi64> {
        %s = sparse_tensor.convert %t : tensor<4xi64> to tensor<4xi64, #sparse>
        %v = func.call @values(%s) : (tensor<4xi64, #sparse>) -> memref<?xi64>
        scf.yield %v : memref<?xi64>
      } else {
        %s = sparse_tensor.convert %t : tensor<4xi64> to tensor<4xi64, #sparse>
        %v = sparse_tensor.values %s : tensor<4xi64, #sparse> to memref<?xi64>
        scf.yield %v : memref<?xi64>
      }
      %x = memref.load %r[%c0] : memref<?xi64>
      return %x : i64
    }""")
    assert run(f, np.array([0, 0, 7, 8]), flag) == 7
