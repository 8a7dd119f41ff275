"""Failures, threads and forks."""

import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import mlirc
from mlirc.runtime import total_allocations

SOURCE = """
func.func @divide(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %r = arith.divsi %a, %b : tensor<?xi32>
  return %r : tensor<?xi32>
}
func.func @allocate(%n: index) -> memref<?xi8> {
  %r = memref.alloc(%n) : memref<?xi8>
  return %r : memref<?xi8>
}
func.func @matmul(%a: tensor<256x256xf32>, %b: tensor<256x256xf32>) -> tensor<256x256xf32> {
  %zero = arith.constant dense<0.0> : tensor<256x256xf32>
  %r = linalg.matmul ins(%a, %b : tensor<256x256xf32>, tensor<256x256xf32>)
    outs(%zero : tensor<256x256xf32>) -> tensor<256x256xf32>
  return %r : tensor<256x256xf32>
}
"""
BY_HAND = """
func.func @hoard(%n: index, %succeeds: i1) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %2 = arith.constant 2 : index
  %all = memref.alloc(%n) : memref<?xmemref<4xf32>>
  scf.for %i = %0 to %n step %1 {
    %one = memref.alloc() : memref<4xf32>
    memref.store %one, %all[%i] : memref<?xmemref<4xf32>>
  }
  scf.for %start = %0 to %2 step %1 {
    scf.for %i = %start to %n step %2 {
      %one = memref.load %all[%i] : memref<?xmemref<4xf32>>
      memref.dealloc %one : memref<4xf32>
    }
    cf.assert %succeeds, "half way"
  }
  memref.dealloc %all : memref<?xmemref<4xf32>>
  return
}
llvm.func @meet(%mine: !llvm.ptr, %theirs: !llvm.ptr) {
  %true = llvm.mlir.constant(1 : i8) : i8
  llvm.store %true, %mine atomic seq_cst {alignment = 1} : i8, !llvm.ptr
  llvm.br ^wait
^wait:
  %flag = llvm.load %theirs atomic seq_cst {alignment = 1} : !llvm.ptr -> i8
  %has_come = llvm.icmp "eq" %flag, %true : i8
  llvm.cond_br %has_come, ^done, ^wait
^done:
  llvm.return
}
"""
MATRIX = np.random.default_rng(0).standard_normal((256, 256), np.float32)


@pytest.fixture(scope="module")
def library():
    return mlirc.compile(SOURCE, threads=3)


@pytest.fixture(scope="module")
def by_hand():
    return mlirc.compile(BY_HAND, opt_level=0)


@pytest.mark.parametrize("zero_at", [0, 500_000, 999_999])
def test_a_failure_on_any_thread_raises_and_the_next_call_works(library, zero_at):
    a, b = np.full(1_000_000, 6, np.int32), np.full(1_000_000, 2, np.int32)
    b[zero_at] = 0
    with pytest.raises(mlirc.ExecutionError, match="division by zero"):
        library["divide"](a, b)
    assert (library["divide"](a, a) == 1).all()


def test_shapes_that_disagree_raise(library):
    with pytest.raises(mlirc.ExecutionError):
        library["divide"](np.ones(3, np.int32), np.ones(4, np.int32))


@pytest.mark.parametrize("size", [1 << 60, -1])
def test_a_failed_allocation_raises(library, size):
    with pytest.raises(mlirc.ExecutionError):
        library["allocate"](size)


def test_many_live_buffers(by_hand):
    before = total_allocations()
    by_hand["hoard"](100_000, True)
    with pytest.raises(mlirc.ExecutionError, match="half way"):
        by_hand["hoard"](100_000, False)
    assert total_allocations() - before == 2 * 100_001


def test_calls_from_several_threads_keep_their_own_results_and_errors(library):
    expected = library["matmul"](MATRIX, MATRIX)
    np.testing.assert_allclose(expected, MATRIX @ MATRIX, atol=1e-3)

    def job(number):
        if number % 2:
            with pytest.raises(mlirc.ExecutionError, match=f"cannot allocate {number}000000000000"):
                library["allocate"](number * 10**16)
        return np.array_equal(library["matmul"](MATRIX, MATRIX), expected)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(job, range(100)))


def test_the_interpreter_lock_is_released(by_hand):
    flags = np.zeros(2, np.int8)
    thread = threading.Thread(target=by_hand["meet"], args=(flags.ctypes.data, flags.ctypes.data + 1))
    thread.start()
    by_hand["meet"](flags.ctypes.data + 1, flags.ctypes.data)
    thread.join()
    assert flags.all()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_starts_its_own_workers(library):
    expected = library["matmul"](MATRIX, MATRIX)
    child = os.fork()
    if not child:
        try:
            is_same = np.array_equal(library["matmul"](MATRIX, MATRIX), expected)
            os._exit(len(os.listdir("/proc/self/task")) if is_same else 100)
        finally:
            os._exit(101)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 3


@pytest.mark.parametrize(("setting", "expected"), [("", "1"), ("5", "5")])
def test_the_default_number_of_threads(setting, expected):
    script = "import os, mlirc.runtime as r; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); "
    line = [sys.executable, "-c", script + "print(r.default_threads())"]
    assert subprocess.check_output(line, env=os.environ | {"MLIRC_NUM_THREADS": setting}, text=True).strip() == expected


def test_an_idle_pool_sleeps():
    a = np.ones((512, 512), np.float32)
    mlirc.einsum("ij,jk->ik", a, a, threads=2)
    time.sleep(0.05)
    before = time.process_time()
    time.sleep(0.2)
    assert time.process_time() - before < 0.05
