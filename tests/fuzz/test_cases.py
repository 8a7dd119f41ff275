"""A short run of the fuzzer's mutations, and what it has found before."""

import random

import numpy as np
import pytest

import mlirc
from tests.fuzz import cases

FOUND = {
    "a bound from inside": """func.func @f(%n: index) { scf.parallel (%i) = (%n) to (%k) step (%n) {
        scf.parallel (%k) = (%n) to (%n) step (%n) {} } return }""",
    "the least index": "func.func private @f() attributes {m = affine_map<(i) -> (i + -9223372036854775808)>}",
    "one-lane mask": """func.func @f(%v: vector<4x1xi1>) -> vector<4x4xi1> {
        %r = vector.broadcast %v : vector<4x1xi1> to vector<4x4xi1> return %r : vector<4x4xi1> }""",
    "quadruple precision": """func.func @f(%x: complex<f128>) -> complex<f128> {
        %r = complex.sqrt %x fastmath<nnan,ninf> : complex<f128> return %r : complex<f128> }""",
    "wide floats": "func.func private @f() attributes {a = 0x7F800001 : f128, b = 0x3FFF8000000000000001 : f80}",
    "the least offset": """func.func @f(%t: tensor<8xi8>) -> tensor<2xi8> {
        %c = arith.constant -9223372036854775808 : index
        %r = tensor.extract_slice %t[%c] [2] [1] : tensor<8xi8> to tensor<2xi8> return %r : tensor<2xi8> }""",
    "an index that overflows": "func.func private @f() attributes {s = affine_set<(i) : (i == -9223372036854775808)>}",
    "too large to index": "func.func @f(%t: tensor<9223372036854775807x3xi8>) { return }",
    "comdat": """llvm.comdat @c { llvm.comdat_selector @s samesize }
        llvm.mlir.global constant @g(1 : i64) comdat(@c::@s) : i64""",
    "pointer lanes": """func.func @f(%p: !llvm.ptr) -> vector<2x!llvm.ptr> {
        %r = vector.from_elements %p, %p : vector<2x!llvm.ptr> return %r : vector<2x!llvm.ptr> }""",
    "pointer elements": """func.func @f(%p: !llvm.ptr) -> tensor<8x!llvm.ptr> {
        %r = tensor.splat %p : tensor<8x!llvm.ptr> return %r : tensor<8x!llvm.ptr> }""",
    "strided pointers": """func.func @f(%m: memref<?x!llvm.ptr, strided<[2]>>, %i: index) -> vector<2x!llvm.ptr> {
        %r = vector.load %m[%i] : memref<?x!llvm.ptr, strided<[2]>>, vector<2x!llvm.ptr>
        return %r : vector<2x!llvm.ptr> }""",
    "too many elements": "func.func @f(%x: i8) { %r = vector.from_elements %x : vector<4294967296xi8> return }",
}


@pytest.mark.parametrize("name", FOUND)
def test_what_once_crashed_is_compiled_or_refused(name):
    cases.check(FOUND[name].encode())


def test_a_pool_with_no_outputs():
    types = "tensor<1x9x32xi32>, tensor<3xi32>", "tensor<1x0x32xi32>"
    pool = mlirc.compile(f"""func.func @f(%x: tensor<1x9x32xi32>, %w: tensor<3xi32>, %y: {types[1]}) -> {types[1]} {{
      %r = linalg.pooling_nwc_max ins(%x, %w : {types[0]}) outs(%y : {types[1]}) -> {types[1]}
      return %r : {types[1]} }}""")["f"]
    assert pool(*(np.zeros(shape, "i4") for shape in ((1, 9, 32), 3, (1, 0, 32)))).shape == (1, 0, 32)


def test_mutated_cases():
    seeds, chooser = cases.seeds(), random.Random(0)
    for text in chooser.choices(seeds, k=400):
        cases.check(cases.mutated(text, chooser, seeds), lambda text, problem: None)
