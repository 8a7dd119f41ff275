import gc

import pytest

import mlirc
from mlirc.dialects import arith, func, scf
from mlirc.dialects.builtin import Module
from mlirc.ir import Builder, CompileError, verify
from mlirc.ir.builder import copy_root
from mlirc.ir.diagnostics import StaleHandleError
from mlirc.ir.types import f32, i32, index

LOOP = """
func.func @f(%n: index, %x: i32) -> i32 {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %unused = arith.muli %x, %x : i32
  %sum = scf.for %i = %zero to %n step %one iter_args(%s = %x) -> i32 {
    %next = arith.addi %s, %x : i32
    scf.yield %next : i32
  }
  return %sum : i32
}
"""


@pytest.fixture
def module():
    return mlirc.parse(LOOP)


def test_a_node_has_one_handle(module):
    (loop,) = module.walk(scf.For)
    assert loop.results[0] is module.walk(func.Return)[0].operands[0]
    assert loop.body.entry.parent is loop
    assert loop.induction_variable.block is loop.body.entry


def test_everything_in_an_erased_op_goes_stale(module):
    (loop,) = module.walk(scf.For)
    region, block, argument, inner = loop.body, loop.body.entry, loop.induction_variable, loop.body.entry.first
    result = inner.result
    loop.replace(loop.init_args)
    for use in (lambda: loop.name, lambda: region.blocks, lambda: block.ops, lambda: argument.type, lambda: result.op):
        with pytest.raises(StaleHandleError):
            use()
    assert inner.is_erased
    verify(module)


def test_a_stale_handle_does_not_see_the_op_that_reuses_its_memory(module):
    (product,) = module.walk(arith.MulI)
    x, b = product.lhs, Builder(module)
    b.after(product)
    product.erase()
    assert (x * x).op is not product
    with pytest.raises(StaleHandleError):
        b.clone(product)


def test_an_op_in_use_cannot_be_erased(module):
    with pytest.raises(CompileError, match="in use"):
        module.walk(scf.For)[0].erase()
    assert "scf.for" in str(module)


def test_an_op_cannot_move_into_itself(module):
    (loop,) = module.walk(scf.For)
    with pytest.raises(ValueError, match="into itself"):
        loop.move_before(loop.body.entry.first)


def test_values_stay_in_their_module(module):
    other = mlirc.parse(LOOP).walk(arith.MulI)[0]
    with pytest.raises(ValueError, match="another module"):
        module.walk(arith.MulI)[0].set_operand(0, other.lhs)


def test_a_handle_keeps_its_module_alive():
    value = mlirc.parse(LOOP).walk(arith.AddI)[0].result
    gc.collect()
    assert value.op.enclosing(func.Func).sym_name == "f"


def test_use_lists_follow_changes(module):
    x = module.walk(func.Func)[0].body.entry.arguments[1]
    assert [(op.name, position) for op, position in x.uses if op.name != "arith.addi"] == [
        ("arith.muli", 0),
        ("arith.muli", 1),
        ("scf.for", 3),
    ]
    (product,) = module.walk(arith.MulI)
    x.replace_uses(product.result, keeping=product)
    assert x.users == [product, product]
    assert len(product.result.users) == 2


def test_a_copy_is_independent(module):
    before, copy = str(module), copy_root(module)
    assert str(copy) == before
    copy.walk(arith.MulI)[0].erase()
    assert str(module) == before != str(copy)


def test_a_symbol_is_found_after_it_replaces_another(module):
    old, b = module.lookup("f"), Builder(module)
    b.before(old)
    new = b.clone(old)
    old.erase()
    assert module.lookup("f") is new
    new.sym_name = "g"
    assert (module.lookup("f"), module.lookup("g")) == (None, new)


def test_building_with_operators_and_numbers():
    module = Module.empty()
    b = Builder(module)
    b.at_end(module.top)
    function = func.define(b, "horner", [index, f32], [f32])
    n, x = function.body.entry.arguments
    b.at_end(function.body.entry)
    b.op(func.Return, scf.loop(b, 0, n * 1 + 0, 1, [x], lambda i, total: [total * x + 0.5]))
    verify(module)
    assert [op.name for op in module.walk(scf.For)[0].body.entry.ops] == [
        *("arith.mulf", "arith.constant", "arith.addf", "scf.yield")
    ]
    assert module.walk(scf.For)[0].upper_bound is n


def test_the_two_zeros_are_different_constants(module):
    b = Builder(module)
    b.at_start(module.walk(func.Func)[0].body.entry)
    assert [b.constant(zero, f32).constant.bits for zero in (0.0, -0.0, 0.0)] == [0, 1 << 31, 0]


def test_invalid_ir_prints_in_the_generic_form(module):
    module.walk(arith.AddI)[0].result.type = f32
    assert '"arith.addi"' in str(module)


def test_a_long_chain_needs_no_deep_stack():
    lines = [f"%v{n + 1} = arith.addi %v{n}, %v0 : {i32}" for n in range(100_000)]
    module = mlirc.parse("func.func @f(%v0: i32) {\n" + "\n".join(lines) + "\nreturn\n}")
    module.run_passes("canonicalize")
    assert [op.name for op in module.walk()] == ["func.func", "func.return"]
