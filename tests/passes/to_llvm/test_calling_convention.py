"""Calls lowered code through ctypes as C would, with a heap that counts."""

import ctypes
from ctypes import CFUNCTYPE, POINTER, Structure, byref, c_float, c_int64, c_size_t, c_void_p

import llvmlite.binding as llvmlite
import numpy as np
import pytest

from tests.support import command

SOURCE = """
func.func private @from_c(memref<?xf32>, f32) -> (memref<?xf32>, f32) attributes {llvm.emit_c_interface}

func.func @through_c(%m: memref<?xf32>, %x: f32) -> f32 attributes {llvm.emit_c_interface} {
  %c1 = arith.constant 1 : index
  %same, %y = call @from_c(%m, %x) : (memref<?xf32>, f32) -> (memref<?xf32>, f32)
  %z = memref.load %same[%c1] : memref<?xf32>
  %sum = arith.addf %y, %z : f32
  return %sum : f32
}

func.func @element(%m: memref<?xf32, strided<[?], offset: ?>>, %i: index) -> f32 {
  %x = memref.load %m[%i] : memref<?xf32, strided<[?], offset: ?>>
  return %x : f32
}

func.func @twice(%m: memref<?xf32>) -> (memref<*xf32>, memref<*xf32>) attributes {llvm.emit_c_interface} {
  %any = memref.cast %m : memref<?xf32> to memref<*xf32>
  return %any, %any : memref<*xf32>, memref<*xf32>
}

func.func @length(%m: memref<?xf32>) -> index attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %first, %second = call @twice(%m) : (memref<?xf32>) -> (memref<*xf32>, memref<*xf32>)
  %length = memref.dim %second, %c0 : memref<*xf32>
  return %length : index
}

func.func @fresh(%n: index) -> memref<?xf32> attributes {llvm.emit_c_interface} {
  %m = memref.alloc(%n) {alignment = 128} : memref<?xf32>
  return %m : memref<?xf32>
}

func.func @bare(%m: memref<2x3xf32>, %x: f32) -> memref<2x3xf32> attributes {llvm.bareptr} {
  %c1 = arith.constant 1 : index
  memref.store %x, %m[%c1, %c1] : memref<2x3xf32>
  return %m : memref<2x3xf32>
}
"""


class Row(Structure):
    _fields_ = [("allocated", c_void_p), ("aligned", c_void_p), *((f, c_int64) for f in ("offset", "size", "stride"))]


class Unranked(Structure):
    _fields_ = [("rank", c_int64), ("ranked", POINTER(Row))]


class RowAndNumber(Structure):
    _fields_ = [("row", Row), ("number", c_float)]


class Program:
    def __init__(self, *passes):
        self.live, self.requests = {}, []
        lowered = command("opt", *passes, stdin=SOURCE)
        translated = command("translate", "--mlir-to-llvmir", stdin=lowered.stdout)
        assert translated.returncode == 0, lowered.stderr + translated.stderr
        self.callbacks = {
            "malloc": CFUNCTYPE(c_void_p, c_size_t)(self.malloc),
            "free": CFUNCTYPE(None, c_void_p)(self.free),
            "_mlir_ciface_from_c": CFUNCTYPE(None, POINTER(RowAndNumber), POINTER(Row), c_float)(self.from_c),
        }
        llvmlite.initialize_native_target()
        llvmlite.initialize_native_asmprinter()
        builder = llvmlite.JITLibraryBuilder().add_ir(translated.stdout).add_current_process()
        for name, callback in self.callbacks.items():
            builder.import_symbol(name, ctypes.cast(callback, c_void_p).value)
        for name in (
            "element",
            "bare",
            *(f"_mlir_ciface_{each}" for each in ("through_c", "twice", "length", "fresh")),
        ):
            builder.export_symbol(name)
        self.jit = llvmlite.create_lljit_compiler()
        self.library = builder.link(self.jit, "program")

    def malloc(self, size):
        self.requests.append(size)
        memory = ctypes.create_string_buffer(min(size, 4096))
        self.live[ctypes.addressof(memory)] = memory
        return ctypes.addressof(memory)

    def free(self, address):
        del self.live[address]

    @staticmethod
    def from_c(result, row, number):
        result[0] = RowAndNumber(row[0], 2 * number)

    def call(self, name, result, *arguments):
        function = CFUNCTYPE(result)(self.library[name])
        return function(*arguments)


ONE_AT_A_TIME = ["--finalize-memref-to-llvm", "--convert-func-to-llvm", "--convert-arith-to-llvm"]


@pytest.fixture(scope="module", params=[ONE_AT_A_TIME, ["--lower-all-llvm"]], ids=["one at a time", "all"])
def program(request):
    return Program(*request.param)


@pytest.fixture
def data():
    return np.arange(6, dtype=np.float32)


def row_of(array):
    return Row(array.ctypes.data, array.ctypes.data, 0, array.size, 1)


def test_a_descriptor_is_passed_field_by_field(program, data):
    address = c_void_p(data.ctypes.data)
    assert program.call("element", c_float, None, address, *map(c_int64, (1, 3, 2, 2))) == 5


def test_c_interfaces_go_both_ways(program, data):
    assert program.call("_mlir_ciface_through_c", c_float, byref(row_of(data)), c_float(10)) == 21


def test_each_unranked_result_has_its_own_descriptor_on_the_heap(program, data):
    results = (Unranked * 2)()
    program.call("_mlir_ciface_twice", None, results, byref(row_of(data)))
    assert [(each.rank, each.ranked[0].aligned, each.ranked[0].size) for each in results] == [
        (1, data.ctypes.data, 6)
    ] * 2
    for each in results:
        program.free(ctypes.addressof(each.ranked[0]))
    assert not program.live


def test_a_caller_frees_the_descriptors_of_unranked_results(program, data):
    before = len(program.requests)
    assert program.call("_mlir_ciface_length", c_int64, byref(row_of(data))) == 6
    assert len(program.requests) == before + 2
    assert not program.live


def test_an_aligned_result_is_freed_through_its_allocated_pointer(program):
    row = Row()
    program.call("_mlir_ciface_fresh", None, byref(row), c_int64(5))
    assert (row.aligned % 128, row.offset, row.size, row.stride) == (0, 0, 5, 1)
    assert row.allocated <= row.aligned <= row.allocated + program.requests[-1] - 20
    program.free(row.allocated)
    assert not program.live


def test_bare_pointers(program, data):
    assert program.call("bare", c_void_p, c_void_p(data.ctypes.data), c_float(-1)) == data.ctypes.data
    assert data.tolist() == [0, 1, 2, 3, -1, 5]


def test_a_size_that_overflows_or_is_negative_asks_for_too_much():
    program = Program("--lower-all-llvm=recoverable")
    for size in (-1, 1 << 62, (1 << 62) + 1, -(1 << 63)):
        program.call("_mlir_ciface_fresh", None, byref(Row()), c_int64(size))
    assert len(program.requests) == 4
    assert min(program.requests) >= (1 << 63) - 1
