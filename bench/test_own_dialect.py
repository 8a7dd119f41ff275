"""canonicalize + cse on a user's dialect, beside the same dialect in xDSL."""

import random

import pytest
from xdsl.context import Context
from xdsl.dialects import builtin, func
from xdsl.ir import Dialect as PeerDialect
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, result_def, traits_def
from xdsl.parser import Parser
from xdsl.pattern_rewriter import RewritePattern
from xdsl.traits import HasCanonicalizationPatternsTrait, Pure
from xdsl.transforms.canonicalize import CanonicalizePass
from xdsl.transforms.common_subexpression_elimination import CommonSubexpressionElimination

import mlirc
from mlirc import plugins
from mlirc.ir import Dialect, Op, Operand, Result, registry
from mlirc.ir.traits import PURE
from mlirc.ir.types import i32
from mlirc.rewrite import Rules, Variable


@pytest.fixture
def ring(monkeypatch):
    """Declared only meanwhile, as the other benchmarks would pay for it."""
    monkeypatch.setattr(plugins, "_strays", [])
    ring = Dialect("ring")

    class Neg(Op, name="ring.neg", traits=PURE):
        operand, result = Operand(i32), Result(i32)
        syntax = "$operand attr-dict"

    class Binary(Op, traits=PURE):
        lhs, rhs, result = Operand(i32), Operand(i32), Result(i32)
        syntax = "$lhs `,` $rhs attr-dict"

    class Add(Binary, name="ring.add"): ...

    class Sub(Binary, name="ring.sub"): ...

    x, y = Variable("x"), Variable("y")
    ring.rules = Rules(Neg(Neg(x)) >> x, Add(x, Neg(y)) >> Sub(x, y), Sub(Add(x, y), y) >> x)
    yield
    del registry.dialects["ring"]


class PeerPatterns(HasCanonicalizationPatternsTrait):
    @classmethod
    def get_canonicalization_patterns(cls):
        return (Simplify(),)


@irdl_op_definition
class PeerNeg(IRDLOperation):
    name, assembly_format = "ring.neg", "$operand attr-dict"
    operand, result = operand_def(builtin.i32), result_def(builtin.i32)
    traits = traits_def(Pure(), PeerPatterns())


class PeerBinary(IRDLOperation):
    assembly_format = "$lhs `,` $rhs attr-dict"
    lhs, rhs, result = operand_def(builtin.i32), operand_def(builtin.i32), result_def(builtin.i32)
    traits = traits_def(Pure(), PeerPatterns())


@irdl_op_definition
class PeerAdd(PeerBinary):
    name = "ring.add"


@irdl_op_definition
class PeerSub(PeerBinary):
    name = "ring.sub"


class Simplify(RewritePattern):
    def match_and_rewrite(self, op, rewriter):
        first, last = op.operands[0].owner, op.operands[-1].owner
        if isinstance(op, PeerNeg) and isinstance(first, PeerNeg):
            rewriter.replace_op(op, [], [first.operand])
        elif isinstance(op, PeerAdd) and isinstance(last, PeerNeg):
            rewriter.replace_op(op, PeerSub(operands=[op.lhs, last.operand], result_types=[builtin.i32]))
        elif isinstance(op, PeerSub) and isinstance(first, PeerAdd) and first.rhs is op.rhs:
            rewriter.replace_op(op, [], [first.lhs])


def module_text(ops):
    chooser, functions = random.Random(ops), []
    for number in range(ops // 200):
        lines = []
        for n in range(2, 202):
            operands = f"%v{n - 1}, %v{chooser.randrange(max(0, n - 4), n)}"
            name = chooser.choice(("neg", "add", "sub"))
            lines.append(f"%v{n} = ring.{name} {operands.partition(',')[0] if name == 'neg' else operands}")
        body = "\n".join(lines)
        functions.append(f"func.func @f{number}(%v0: i32, %v1: i32) -> i32 {{\n{body}\nfunc.return %v201 : i32 }}")
    return "\n".join(functions)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("contestant", ["mlirc", "xDSL"])
@pytest.mark.parametrize("ops", [pytest.param(2_000, marks=pytest.mark.small), 20_000])
def test_canonicalize_and_cse(contest, ring, ops, contestant):
    context, text, parsed = Context(), module_text(ops), []
    for dialect in (builtin.Builtin, func.Func, PeerDialect("ring", [PeerNeg, PeerAdd, PeerSub])):
        context.load_dialect(dialect)

    def parse():
        parsed.append(mlirc.parse(text) if contestant == "mlirc" else Parser(context, text).parse_module())

    def optimize():
        if contestant == "mlirc":
            return parsed[-1].run_passes("canonicalize,cse")
        CanonicalizePass().apply(context, parsed[-1])
        return CommonSubexpressionElimination().apply(context, parsed[-1])

    parse(), optimize()  # a pass is imported on first use
    contest(f"own dialect: canonicalize + cse, {ops:,} ops", contestant, optimize, setup=parse)
    expected = mlirc.parse(text)
    expected.run_passes("canonicalize,cse")
    assert str(parsed[-1]).count("ring.") == str(expected).count("ring.") < 0.95 * ops
