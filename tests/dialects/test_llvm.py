"""What the llvm dialect refuses, and what a compile that uses none of its rare part loads."""

import re
import subprocess
import sys

import pytest

from mlirc.ir import CompileError
from mlirc.syntax.reading import parse_source, source_of

HEADER = """llvm.func @callee(i32) -> i32
llvm.func @variadic(...)
llvm.mlir.global @far() {addr_space = 1 : i32} : i32
llvm.func @f(%i: i32, %p: !llvm.ptr, %s: !llvm.struct<(i32, f32)>, %v: vector<[4]xf32>) {
"""

INSTRUCTIONS = [
    ("llvm.sext %i : i32 to i16", "must be wider"),
    ("llvm.bitcast %p : !llvm.ptr to i64", "only to and from a pointer"),
    ("llvm.extractvalue %s[2] : !llvm.struct<(i32, f32)>", "out of bounds"),
    ("llvm.getelementptr %p[0, %i] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.struct<(i8)>", "must be a constant"),
    ("llvm.getelementptr %p[0, 0] : (!llvm.ptr) -> !llvm.ptr, i8", "has no parts"),
    ("llvm.load %p atomic acquire : !llvm.ptr -> i32", "needs an alignment"),
    ("llvm.load %p {alignment = 3} : !llvm.ptr -> i32", "power of two"),
    ("llvm.atomicrmw fadd %p, %i monotonic : !llvm.ptr, i32", "cannot apply 'fadd'"),
    ("llvm.cmpxchg %p, %i, %i acquire release : !llvm.ptr, i32", "failure ordering"),
    ("llvm.shufflevector %v, %v [0, 1, 2, 3] : vector<[4]xf32>", "only splat"),
    ("llvm.mlir.constant(1.0 : f32) : i64", "cannot make 'i64'"),
    ("llvm.mlir.constant(dense<[1, 2]> : vector<2xi8>) : vector<3xi8>", "has 2 elements"),
    ("llvm.mlir.addressof @far : !llvm.ptr", "address space"),
    ("llvm.mlir.addressof @missing : !llvm.ptr", "is not an LLVM global"),
    ("llvm.call @callee(%p) : (!llvm.ptr) -> i32", "but its callee has"),
    ("llvm.call @variadic(%i) : (i32) -> ()", "needs vararg"),
    ("llvm.landingpad cleanup : i32", "personality"),
    ("llvm.intr.sqrt(%i) : (i32) -> i32", "floating-point"),
    ('llvm.call_intrinsic "sqrt"() : () -> ()', "must start with 'llvm.'"),
    ("llvm.blockaddress <function = @f, tag = <id = 0>> : !llvm.ptr", "the tag of one of its blocks"),
]

DEFINITIONS = [
    ("llvm.func internal @g()", "linkage must be"),
    ("llvm.func @g(index)", "cannot take or give 'index'"),
    ("llvm.func @g(i32 {llvm.noalias})", "is for LLVM pointer types"),
    ("llvm.func @g() -> (!llvm.ptr {llvm.byval = i8})", "cannot be on a result"),
    ("llvm.func @g() attributes {target_cpu = 1}", "must be a string"),
    ('llvm.mlir.global @g("abc") : !llvm.array<2 x i8>', "its type must be"),
    ("llvm.mlir.global @g() comdat(@no::@such) : i8", "not a comdat selector"),
    ('llvm.func @g(!llvm.struct<"a", (i8)>, !llvm.struct<"a", (i16)>)', "different body"),
    ('llvm.func @g(!llvm.struct<"a">)', "only inside itself"),
    ("llvm.func @g(!llvm.array<2 x void>)", "invalid array element"),
    ("#a = #llvm.tbaa_tag<offset = 0>", "needs its parameter 'access_type'"),
    ("#a = #llvm.di_label<scope = 1>", "expected a scope attribute"),
]


@pytest.mark.parametrize(
    ("text", "message"), [(f"{HEADER}{line}\nllvm.return\n}}", why) for line, why in INSTRUCTIONS] + DEFINITIONS
)
def test_what_is_invalid_is_refused(text, message):
    with pytest.raises(CompileError, match=re.escape(message)) as caught:
        parse_source(source_of(text))
    assert caught.value.place


def test_common_code_does_not_load_the_rare_part():
    script = """import sys
from mlirc.backend.llvm_ir import translate
from mlirc.dialects import llvm
from mlirc.syntax.reading import parse_source, source_of
llvm.intrinsic("masked.load")
translate(parse_source(source_of("llvm.func @f() { llvm.return }")))
print("mlirc.dialects.llvm.rare" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False\n"
