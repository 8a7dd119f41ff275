"""LLVM accepts what `translate` writes, and the code does what the ops say."""

import ctypes
import struct
from pathlib import Path

import llvmlite.binding as binding
import pytest

from mlirc.backend.llvm_ir import translate
from mlirc.ir import CompileError
from mlirc.syntax.reading import parse_source, source_of
from tests.support import command, needs_upstream, upstream

DIALECT_TESTS = Path(__file__).parents[2] / "dialects"


def translated(text, **options):
    return translate(parse_source(source_of(text)), **options)


def verified(text):
    module = binding.parse_assembly(text, binding.create_context())
    module.verify()
    return module


def run(text, *arguments):
    """Calls `@f`, which takes and gives i64."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    machine = binding.Target.from_default_triple().create_target_machine()
    with binding.create_mcjit_compiler(verified(translated(text).text), machine) as engine:
        engine.finalize_object()
        signature = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * len(arguments))
        return signature(engine.get_function_address("f"))(*arguments)


@pytest.mark.parametrize("name", ["llvm", "llvm-rare", "llvm-debug-info"])
def test_every_op_gives_valid_ir(name):
    assert list(verified(translated((DIALECT_TESTS / f"{name}.mlir").read_text()).text).functions)


@needs_upstream
def test_globals_and_declarations_are_upstreams():
    text = (DIALECT_TESTS / "llvm.mlir").read_text()
    ours, theirs = (
        sorted(line for line in str(verified(ir)).splitlines() if line.startswith(("@", "%", "declare")))
        for ir in (translated(text).text, upstream("mlir-translate", "--mlir-to-llvmir", stdin=text))
    )
    assert ours == theirs


def test_flags_and_hints_are_kept():
    text = "".join(translated((DIALECT_TESTS / f"{name}.mlir").read_text()).text for name in ("llvm", "llvm-rare"))
    wanted = [
        "add nsw nuw",
        "sdiv exact",
        "or disjoint",
        "zext nneg",
        "fneg nsz reassoc",
        "inbounds nuw",
        "ptr noalias",
    ]
    wanted += ["align 64", "load atomic", "!alias.scope", "!tbaa", '"llvm.loop.unroll.disable"', "!prof", "noinline"]
    assert [each for each in wanted if each not in text] == []


@pytest.mark.parametrize(("x", "expected"), [(0, 10), (1, 20), (2, 20), (3, 3), (-4, 20), (9, 10)])
def test_edges_to_one_block_keep_their_own_values(x, expected):
    text = """llvm.func @f(%x: i64) -> i64 {
      %zero = llvm.mlir.constant(0 : i64) : i64
      %ten = llvm.mlir.constant(10 : i64) : i64
      %twenty = llvm.mlir.constant(20 : i64) : i64
      llvm.switch %x : i64, ^sign [0: ^end(%ten : i64), 1: ^end(%twenty : i64), 2: ^end(%twenty : i64),
                                   3: ^end(%x : i64), 5: ^end(%ten : i64)]
    ^sign:
      %negative = llvm.icmp "slt" %x, %zero : i64
      llvm.cond_br %negative, ^end(%twenty : i64), ^end(%ten : i64)
    ^end(%y: i64):
      llvm.return %y : i64
    }"""
    assert run(text, x) == expected


def test_blocks_may_come_in_any_order_and_swap_their_arguments():
    text = """llvm.func @f(%n: i64) -> i64 {
      %zero = llvm.mlir.constant(0 : i64) : i64
      %one = llvm.mlir.constant(1 : index) : i64
      llvm.br ^test(%zero, %one, %n : i64, i64, i64)
    ^step:
      %sum = llvm.add %a, %b : i64
      %left = llvm.sub %count, %one : i64
      llvm.br ^test(%b, %sum, %left : i64, i64, i64)
    ^never(%unused: i64):
      llvm.br ^test(%unused, %unused, %unused : i64, i64, i64)
    ^test(%a: i64, %b: i64, %count: i64):
      %more = llvm.icmp "ne" %count, %zero : i64
      llvm.cond_br %more, ^step, ^end
    ^end:
      llvm.return %a : i64
    }"""
    assert run(text, 50) == 12586269025


@pytest.mark.parametrize(
    ("type", "bits"),
    [("f32", each) for each in (1, 0x80000000, 0x3DCCCCCD, 0xFF800000, 0x7F800001, 0xFFC12345)]
    + [("f16", 0x7E01), ("bf16", 0x8001), ("f64", 0x7FF0000000000001)],
)
def test_a_float_keeps_its_bits(type, bits):
    integer = f"i{type[-2:]}"
    text = f"""llvm.mlir.global @g({bits:#x} : {type}) : {type}
    llvm.func @f() -> i64 {{
      %0 = llvm.mlir.addressof @g : !llvm.ptr
      %1 = llvm.load %0 : !llvm.ptr -> {integer}
      %2 = llvm.zext %1 : {integer} to i128
      %3 = llvm.trunc %2 : i128 to i64
      llvm.return %3 : i64
    }}"""
    assert run(text) == bits


def table(qualifier="constant", count=500):
    return f"""llvm.mlir.global private {qualifier} @table(dense<{list(range(0, 3 * count, 3))}> : tensor<{count}xi64>)
        : !llvm.array<{count} x i64>
    llvm.func @f(%i: i64) -> i64 {{
      %0 = llvm.mlir.addressof @table : !llvm.ptr
      %1 = llvm.getelementptr %0[%i] : (!llvm.ptr, i64) -> !llvm.ptr, i64
      %2 = llvm.load %1 : !llvm.ptr -> i64
      llvm.return %2 : i64
    }}"""


@pytest.mark.parametrize("count", [5, 500])
def test_elements_are_written_inline(count):
    assert run(table(count=count), count - 1) == 3 * (count - 1)


def test_large_constants_can_stay_out_of_the_text():
    translation = translated(table(), external_blobs=True)
    assert bytes(translation.blobs["table"]) == struct.pack("<500q", *range(0, 1500, 3))
    assert verified(translation.text).get_global_variable("table").is_declaration
    assert not translation.externals


@pytest.mark.parametrize(("value", "blobs"), [(0, {}), (7, {"g": b"\7" * 5000})])
def test_a_large_splat_is_not_spelled_out(value, blobs):
    text = f"llvm.mlir.global private constant @g(dense<{value}> : tensor<5000xi8>) : !llvm.array<5000 x i8>"
    translation = translated(text, external_blobs=True)
    assert translation.blobs == blobs
    assert len(translation.text) < 100


def test_a_global_that_may_be_written_is_never_a_blob():
    assert not translated(table(qualifier=""), external_blobs=True).blobs


def test_a_resource_is_a_blob_whatever_its_size():
    text = """module { llvm.mlir.global private constant @w(dense_resource<w> : tensor<2xi16>) : !llvm.array<2 x i16> }
    {-# dialect_resources: {builtin: {w: "0x0200000001000200"}} #-}"""
    assert bytes(translated(text, external_blobs=True).blobs["w"]) == b"\1\0\2\0"
    assert r'c"\01\00\02\00"' in translated(text).text


def test_externals_are_the_declarations_that_are_used():
    text = """llvm.func @unused()
    llvm.func @called()
    llvm.mlir.global external @read() : i8
    llvm.func @f() {
      llvm.call @called() : () -> ()
      llvm.call @f() : () -> ()
      %0 = llvm.mlir.addressof @read : !llvm.ptr
      llvm.return
    }"""
    lines = {name: op.location.file_line_column()[1] for name, op in translated(text).externals.items()}
    assert lines == {"called": 2, "read": 3}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("func.func private @f()", "1:1: error: 'func.func' op is not in the llvm dialect"),
        ("llvm.func @f() {\n%0 = arith.constant 1 : i8\nllvm.return }", "2:6: error: 'arith.constant' op is not in"),
        ("llvm.mlir.global @g() : !llvm.struct<(index)>", "uses the type 'index'"),
        ("llvm.mlir.global @g(1.0 : f32) : i64", "cannot make 'i64'"),
        ("llvm.mlir.global @g(dense_resource<w> : tensor<2xi8>) : !llvm.array<2 x i8>", "is not in the file"),
    ],
)
def test_what_llvm_cannot_have_is_a_located_error(text, message):
    with pytest.raises(CompileError) as caught:
        translated(text)
    assert message in str(caught.value)


@pytest.mark.parametrize("flag", ["--mlir-to-llvmir", "-mlir-to-llvmir"])
def test_the_command(flag, tmp_path):
    text = 'module attributes {llvm.target_triple = "aarch64-linux-gnu"} { llvm.func @f(i8) }'
    expected = 'target triple = "aarch64-linux-gnu"\n\ndeclare void @f(i8)\n'
    assert command("translate", flag, stdin=text).stdout == expected
    assert command("translate", flag, "-", "-o", tmp_path / "f.ll", stdin=text).returncode == 0
    assert (tmp_path / "f.ll").read_text() == expected


def test_the_command_tells_bad_usage_from_bad_input():
    assert command("translate").returncode == 2
    assert command("translate", "--mlir-to-llvmir", stdin="func.func private @f()").returncode == 1
