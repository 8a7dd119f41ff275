"""The ops that go from one block to another."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from mlirc.dialects.llvm.attributes import Rare
from mlirc.dialects.llvm.types import AnyLLVM
from mlirc.ir import Attr, Block, Builder, Op, Operand, Operands, Successor, Successors, Type, Value
from mlirc.ir.constraints import SignlessInteger
from mlirc.ir.elements import DenseAttr
from mlirc.ir.fields import grouped
from mlirc.ir.kinds import I32Array, Kind
from mlirc.ir.traits import PURE, TERMINATOR
from mlirc.ir.types import VectorType, i1
from mlirc.syntax.formats import Directive

if TYPE_CHECKING:
    from mlirc.syntax.parser import Parser
    from mlirc.syntax.printer import Printer

Edge = tuple[Block, Sequence[Value]]
"""A successor, and the values for its arguments."""

_LOOP = Attr(Rare("loop_annotation"), optional=True)


def edge_syntax(successor: str, operands: str) -> str:
    return f"${successor} (`(` ${operands}^ `:` type(${operands}) `)`)?"


def check_sizes(op: Op, values: Sequence[Value], sizes: Sequence[int], groups: int) -> None:
    if len(sizes) != groups or sum(sizes) != len(values) or min(sizes, default=0) < 0:
        raise op.error(f"the sizes {list(sizes)} do not divide {len(values)} operands into {groups} groups")


def check_edges(op: Op, blocks: Sequence[Block], values: Sequence[Value], sizes: Sequence[int]) -> None:
    check_sizes(op, values, sizes, len(blocks))
    for block, passed in zip(blocks, grouped(values, sizes), strict=True):
        if block.argument_types != tuple(each.type for each in passed):
            raise op.error("passes a block values that do not match its arguments")


def parse_typed_operands(p: Parser) -> tuple[list[Any], list[Type]]:
    """`(%a, %b : i32, f32)` or `()`."""
    p.expect("(")
    start, names = p.position, p.operands()
    types = p.types() if names and p.accept(":") else []
    if len(names) != len(types):
        raise p.error(f"expected {len(names)} types, but there are {len(types)}", start)
    p.expect(")")
    return names, types


def print_typed_operands(p: Printer, values: Sequence[Value]) -> None:
    p.write("(", values, " : " if values else "", [each.type for each in values], ")")


def joined(groups: Sequence[tuple[list[Any], list[Type]]]) -> tuple[list[Any], list[Type], list[int]]:
    """All the names, all the types, and the size of each group."""
    return (
        [name for names, _ in groups for name in names],
        [type for _, types in groups for type in types],
        [len(names) for names, _ in groups],
    )


def parse_edge(p: Parser) -> tuple[Block, tuple[list[Any], list[Type]]]:
    return p.successor(), parse_typed_operands(p) if p.peek("(") else ([], [])


def print_edge(p: Printer, block: Block, values: Sequence[Value]) -> None:
    p.write(block)
    if values:
        print_typed_operands(p, values)


class Unreachable(Op, name="llvm.unreachable", traits=TERMINATOR):
    syntax = "attr-dict"


class Br(Op, name="llvm.br", traits=PURE | TERMINATOR):
    dest_operands = Operands(AnyLLVM)
    loop_annotation = _LOOP
    dest = Successor("dest_operands")
    syntax = f"{edge_syntax('dest', 'dest_operands')} attr-dict"


class Weighted(Op, traits=TERMINATOR):
    branch_weights = Attr(I32Array, optional=True)

    def check_weights(self, successors: int) -> None:
        if self.branch_weights and len(self.branch_weights) != successors:
            raise self.error(f"has {len(self.branch_weights)} branch weights for {successors} successors")


class CondBr(Weighted, name="llvm.cond_br", traits=PURE):
    condition = Operand(i1)
    true_dest_operands = Operands(AnyLLVM)
    false_dest_operands = Operands(AnyLLVM)
    loop_annotation = _LOOP
    true_dest = Successor("true_dest_operands")
    false_dest = Successor("false_dest_operands")
    syntax = f"""$condition (`weights` `(` $branch_weights^ `)`)? `,` {edge_syntax("true_dest", "true_dest_operands")}
        `,` {edge_syntax("false_dest", "false_dest_operands")} attr-dict"""

    @property
    def edges(self) -> list[Edge]:
        return [(self.true_dest, self.true_dest_operands), (self.false_dest, self.false_dest_operands)]

    def verify_signature(self) -> None:
        self.check_weights(2)


def _case_values(values: Sequence[int], type: Type) -> DenseAttr | None:
    return DenseAttr.of(VectorType((len(values),), type), values) if values else None


def _parse_cases(p: Parser, type: Type) -> tuple[Any, ...]:
    def case() -> tuple[Any, ...]:
        value = p.integer()
        p.expect(":")
        return value, *parse_edge(p)

    if not SignlessInteger.accepts(type):
        raise p.error(f"cannot switch on '{type}'")
    cases = p.list_of(case, "[", "]")
    values, blocks, groups = ([each[i] for each in cases] for i in range(3))
    return _case_values(values, type), blocks, *joined(groups)


def _print_cases(p: Printer, _: Type, values: Any, blocks: Any, operands: Any, types: Any, sizes: Any) -> None:
    p.write("[")
    numbers = values.values() if values else ()
    for position, (number, block, passed) in enumerate(zip(numbers, blocks, grouped(operands, sizes), strict=True)):
        p.write("," if position else "")
        p.newline()
        p.write("  ", -number if values.type.element is i1 else number, ": ")
        print_edge(p, block, passed)
    p.newline()
    p.write("]")


Directive("LLVMSwitchCases", _parse_cases, _print_cases)


class Switch(Weighted, name="llvm.switch", traits=PURE):
    value = Operand(SignlessInteger)
    default_operands = Operands()
    case_operands = Operands()
    case_values = Attr(Kind("dense elements", DenseAttr), optional=True)
    case_operand_segments = Attr(I32Array)
    default_destination = Successor("default_operands")
    case_destinations = Successors()
    syntax = f"""$value `:` type($value) `,` {edge_syntax("default_destination", "default_operands")}
        custom<LLVMSwitchCases>(ref(type($value)), $case_values, $case_destinations, $case_operands,
        type($case_operands), $case_operand_segments) attr-dict"""

    @property
    def edges(self) -> list[Edge]:
        passed = [self.default_operands, *grouped(self.case_operands, self.case_operand_segments)]
        return list(zip(self.successors, passed, strict=True))

    def verify(self) -> None:
        values, blocks = self.case_values, self.case_destinations
        if (values.type.size if values else 0) != len(blocks):
            raise self.error("needs one value for each case")
        if values and values.type.element is not self.value.type:
            raise self.error("case values must have the type of its operand")
        check_edges(self, blocks, self.case_operands, self.case_operand_segments)
        self.check_weights(len(blocks) + 1)


def br(b: Builder, block: Block, operands: Sequence[Value] = ()) -> Br:
    return b.op(Br, operands, successors=[block])


def cond_br(
    b: Builder,
    condition: Value,
    true_block: Block,
    false_block: Block,
    true_operands: Sequence[Value] = (),
    false_operands: Sequence[Value] = (),
    **fields: Any,
) -> CondBr:
    return b.op(CondBr, condition, true_operands, false_operands, successors=[true_block, false_block], **fields)


def switch(b: Builder, value: Value, default: Edge, cases: Sequence[tuple[int, Block, Sequence[Value]]]) -> Switch:
    return b.op(
        Switch,
        value,
        default[1],
        [each for _, _, passed in cases for each in passed],
        case_values=_case_values([number for number, _, _ in cases], value.type),
        case_operand_segments=[len(passed) for _, _, passed in cases],
        successors=[default[0], *(block for _, block, _ in cases)],
    )
