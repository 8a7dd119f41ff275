import pytest

import mlirc
from mlirc.dialects.arith import AddI, CmpI, ExtSI, MulI, ShLI, SubI
from mlirc.dialects.func import Return
from mlirc.ir import CompileError, verify
from mlirc.ir.types import i32, i64
from mlirc.rewrite import ConstantVariable, Lowering, Rules, TypeConverter, Variable
from mlirc.rewrite.passes import PipelineError

x, y, k = Variable("x"), Variable("y"), ConstantVariable("k")


def function(body, result="i32"):
    return mlirc.parse(f"func.func @f(%a: i32, %b: i32) -> {result} {{\n{body}\nreturn %r : {result}\n}}")


def names(module):
    verify(module)
    return [op.name.removeprefix("arith.") for op in module.walk()[1:-1]]


def test_a_commutative_op_matches_in_either_order():
    module = function("%0 = arith.subi %a, %b : i32\n%r = arith.addi %b, %0 : i32")
    Rules(AddI(SubI(x, y), y) >> x).apply(module)
    assert names(module) == []
    assert module.walk(Return)[0].operands[0].index == 0


def test_a_guard_sees_the_variables_that_it_names():
    rules = Rules((MulI(x, k) >> ShLI(x, 3)).when(lambda k: k.constant.value == 8))
    for factor, expected in ((8, "shli"), (7, "muli")):
        module = function(f"%k = arith.constant {factor} : i32\n%r = arith.muli %a, %k : i32")
        rules.apply(module)
        assert names(module) == ["constant", expected]


def test_attributes_are_matched_and_carried_over():
    predicate = Variable("predicate")
    module = function(
        "%0 = arith.subi %a, %b : i32\n%z = arith.constant 0 : i32\n%r = arith.cmpi ne, %0, %z : i32", "i1"
    )
    rule = CmpI(SubI(x, y), 0, predicate=predicate) >> CmpI(x, y, predicate=predicate)
    Rules(rule.when(lambda predicate: predicate in ("eq", "ne"))).apply(module)
    assert names(module) == ["cmpi"]
    assert module.walk(CmpI)[0].predicate == "ne"


def test_a_python_pattern_is_offered_only_what_its_term_matches():
    rules, offered = Rules(), []

    @rules.on(AddI(x, x))
    def doubled(op, b):
        offered.append(op.name)
        return op.lhs * 2

    module = function("%0 = arith.addi %a, %b : i32\n%r = arith.addi %0, %0 : i32")
    rules.apply(module)
    assert (offered, names(module)) == (["arith.addi"], ["constant", "addi", "muli"])


def test_rules_that_undo_each_other_are_reported():
    with pytest.raises(CompileError, match="test_rules.py"):
        Rules(SubI(x, y) >> SubI(y, x)).apply(function("%r = arith.subi %a, %b : i32"))


def test_a_pattern_that_raises_leaves_a_usable_module():
    rules, module = Rules(), function("%r = arith.subi %a, %a : i32")
    rules.on(SubI)(lambda op, b: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        rules.apply(module)
    module.run_passes("canonicalize")
    assert names(module) == ["constant"]


class Widening(TypeConverter):
    def convert(self, type):
        return i64 if type is i32 else type


def test_casts_remain_only_at_the_border_of_a_lowering():
    lowering = Lowering()
    lowering(AddI)(lambda op, b: b(SubI, *b.converter.values(op.operands)))
    lowering(ExtSI)(lambda op, b: b.converter.value(op.source))
    module = function(
        "%0 = arith.addi %a, %b : i32\n%1 = arith.addi %0, %0 : i32\n%r = arith.extsi %1 : i32 to i64", "i64"
    )
    lowering.apply(module, Widening())
    assert names(module) == ["builtin.unrealized_conversion_cast"] * 2 + ["subi"] * 2


def test_what_cannot_be_lowered_is_located():
    def refuse(op, b):
        raise NotImplementedError("no adder")

    lowering = Lowering()
    lowering(AddI)(refuse)
    with pytest.raises(CompileError, match="2:6: error: 'arith.addi' op cannot be lowered: no adder"):
        lowering.apply(function("%r = arith.addi %a, %b : i32"))


@pytest.mark.parametrize(
    ("pipeline", "message"),
    [("canonicalise", "did you mean 'canonicalize'"), ("cse{fast}", "no option 'fast'"), ("func.func(cse", "syntax")],
)
def test_a_bad_pipeline_says_why(pipeline, message):
    with pytest.raises(PipelineError, match=message):
        function("%r = arith.addi %a, %b : i32").run_passes(pipeline)
