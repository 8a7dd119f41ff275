"""Branches between blocks, and assertions.

Each branch has `passed`: for each of its successors, the values that become the block's arguments.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from mlirc.ir import Attr, Block, Builder, Dialect, Op, Operand, Operands, Successor, Successors, Value
from mlirc.ir.attributes import wrap
from mlirc.ir.constraints import AnyInteger
from mlirc.ir.elements import DenseAttr
from mlirc.ir.fields import grouped
from mlirc.ir.kinds import I32Array, Kind, Text
from mlirc.ir.traits import PURE, TERMINATOR
from mlirc.ir.types import IntegerType, VectorType, i1

if TYPE_CHECKING:
    from mlirc.syntax.parser import Parser
    from mlirc.syntax.printer import Printer

Dialect("cf", rules="mlirc.dialects.cf.rules:canonical")

Passed = Sequence[Sequence[Value]]


class Assert(Op, name="cf.assert"):
    """Stop the program with `msg` unless `arg` holds."""

    arg = Operand(i1)
    msg = Attr(Text)
    syntax = "$arg `,` $msg attr-dict"


class Branching(Op, traits=PURE | TERMINATOR):
    """A subclass has the property `passed`, which can be assigned."""


class Branch(Branching, name="cf.br"):
    dest_operands = Operands()
    dest = Successor(passes="dest_operands")
    syntax = "$dest (`(` $dest_operands^ `:` type($dest_operands) `)`)? attr-dict"

    @property
    def passed(self) -> Passed:
        return [self.dest_operands]

    @passed.setter
    def passed(self, groups: Passed) -> None:
        (self.dest_operands,) = groups


class CondBranch(Branching, name="cf.cond_br"):
    condition = Operand(i1)
    true_dest_operands = Operands()
    false_dest_operands = Operands()
    branch_weights = Attr(I32Array, optional=True)
    true_dest = Successor(passes="true_dest_operands")
    false_dest = Successor(passes="false_dest_operands")
    syntax = """$condition (`weights` `(` $branch_weights^ `)`)? `,`
        $true_dest (`(` $true_dest_operands^ `:` type($true_dest_operands) `)`)? `,`
        $false_dest (`(` $false_dest_operands^ `:` type($false_dest_operands) `)`)? attr-dict"""

    @property
    def passed(self) -> Passed:
        return [self.true_dest_operands, self.false_dest_operands]

    @passed.setter
    def passed(self, groups: Passed) -> None:
        self.true_dest_operands, self.false_dest_operands = groups

    def verify_signature(self) -> None:
        weights = self.branch_weights
        if weights and len(weights) != 2:
            raise self.error(f"expects number of branch weights to match number of successors: {len(weights)} vs 2")
        if weights and not any(weights):
            raise self.error("branch weights cannot all be zero")


_CaseValues = Kind("integer elements", DenseAttr, test=lambda cases: isinstance(cases.type.element, IntegerType))


class Switch(Branching, name="cf.switch"):
    """Go to the block of the case that equals `flag`, or else to the default one. Build it with `switch`."""

    flag = Operand(AnyInteger)
    default_operands = Operands()
    case_operands = Operands()
    case_values = Attr(_CaseValues, optional=True)
    case_operand_segments = Attr(I32Array)
    default_destination = Successor(passes="default_operands")
    case_destinations = Successors()

    @property
    def cases(self) -> list[int]:
        return self.case_values.values() if self.case_values else []

    @property
    def passed(self) -> Passed:
        return [self.default_operands, *grouped(self.case_operands, self.case_operand_segments)]

    @passed.setter
    def passed(self, groups: Passed) -> None:
        for name, value in _operand_fields(groups).items():
            setattr(self, name, value)

    @classmethod
    def parse(cls, p: Parser) -> Op:
        name = p.operand()
        p.expect(":")
        flag = p.resolve(name, p.type())
        if not isinstance(flag.type, IntegerType):
            raise ValueError(f"the flag must be an integer, but got '{flag.type}'")
        for literal in (",", "[", "default"):
            p.expect(literal)
        cases, edges = [], [_parse_edge(p)]
        while p.accept(","):
            cases.append(p.integer())
            edges.append(_parse_edge(p))
        p.expect("]")
        return p.create(cls, **_switch_fields(flag, cases, edges), attributes=p.attributes())

    def print(self, p: Printer) -> None:
        p.write(" ", self.flag, " : ", self.flag.type, ", [")
        mask = (1 << self.flag.type.width) - 1
        labels = ["default", *(min(case & mask, (1 << 64) - 1) for case in self.cases)]
        for position, (label, block, values) in enumerate(zip(labels, self.successors, self.passed, strict=True)):
            p.write("," if position else "")
            p.newline()
            p.write("  ", label, ": ", block)
            if values:
                p.write("(", values, " : ", [value.type for value in values], ")")
        if self.case_values:
            p.newline()
        p.write("]")
        p.attributes(self, ("segment_sizes", "case_values", "case_operand_segments"))

    def verify(self) -> None:
        sizes, blocks = self.case_operand_segments, self.case_destinations
        if self.case_values and self.case_values.type.element is not self.flag.type:
            raise self.error(f"'flag' type ({self.flag.type}) should match case value type")
        if len(self.cases) != len(blocks):
            raise self.error(f"has {len(self.cases)} case values, but {len(blocks)} case destinations")
        if len(sizes) != len(blocks) or sum(sizes) != len(self.case_operands) or min(sizes, default=0) < 0:
            raise self.error("'case_operand_segments' must divide the case operands among the destinations")
        for block, values in zip(self.successors, self.passed, strict=True):
            if tuple(value.type for value in values) != block.argument_types:
                raise self.error("passes values that do not match the arguments of their block")


Edge = tuple[Block, Sequence[Value]]


def _parse_edge(p: Parser) -> Edge:
    p.expect(":")
    block, values = p.successor(), []
    if p.accept("("):
        names = p.operands()
        p.expect(":")
        values = p.resolve_all(names, p.types())
        p.expect(")")
    return block, values


def _operand_fields(groups: Passed) -> dict[str, Any]:
    return {
        "default_operands": groups[0],
        "case_operands": [value for group in groups[1:] for value in group],
        "case_operand_segments": [len(group) for group in groups[1:]],
    }


def _switch_fields(flag: Value, cases: Sequence[int], edges: Sequence[Edge]) -> dict[str, Any]:
    numbers = [wrap(case, flag.type) for case in cases]
    return {
        "flag": flag,
        "case_values": DenseAttr.of(VectorType((len(cases),), flag.type), numbers) if cases else None,
        "successors": [block for block, _ in edges],
        **_operand_fields([values for _, values in edges]),
    }


def switch(b: Builder, flag: Value, cases: Sequence[int], edges: Sequence[Edge]) -> Switch:
    """The first edge is the default; then there is one for each case."""
    return b.op(Switch, **_switch_fields(flag, cases, edges))


def jump(b: Builder, block: Block, values: Sequence[Value] = ()) -> Branch:
    return b.op(Branch, values, successors=[block])


def check(b: Builder, condition: Value | bool, message: str) -> None:
    """Fail at run time with `message` unless `condition` holds."""
    if condition is not True:
        b.op(Assert, condition, msg=message)
