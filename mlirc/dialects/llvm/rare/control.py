"""Exceptions, and jumps to computed addresses."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from mlirc.dialects.llvm.arithmetic import Bitcast
from mlirc.dialects.llvm.attributes import CONVENTIONS, Rare
from mlirc.dialects.llvm.branches import Edge, Weighted, check_edges, joined, parse_edge, print_edge
from mlirc.dialects.llvm.calls import Calling
from mlirc.dialects.llvm.functions import BODY_CHECKS, Func
from mlirc.dialects.llvm.symbols import AddressOf
from mlirc.dialects.llvm.types import AnyLLVM, ArrayType, Pointer
from mlirc.dialects.llvm.values import Zero
from mlirc.ir import Attr, Block, Op, Operand, Operands, Result, Successor, Successors, Value
from mlirc.ir.fields import grouped
from mlirc.ir.kinds import I32Array, Unit
from mlirc.ir.traits import PURE, TERMINATOR
from mlirc.syntax.formats import Directive

if TYPE_CHECKING:
    from mlirc.syntax.parser import Parser
    from mlirc.syntax.printer import Printer


class Invoke(Calling, Weighted, name="llvm.invoke"):
    """A call that goes on at `unwind_dest` if it throws."""

    normal_dest_operands = Operands(AnyLLVM)
    unwind_dest_operands = Operands(AnyLLVM)
    op_bundle_operands = Operands(AnyLLVM)
    normal_dest = Successor("normal_dest_operands")
    unwind_dest = Successor("unwind_dest_operands")

    @property
    def edges(self) -> list[Edge]:
        return [(self.normal_dest, self.normal_dest_operands), (self.unwind_dest, self.unwind_dest_operands)]

    @classmethod
    def parse(cls, p: Parser) -> Op:
        c_conv, target = p.optional_keyword(CONVENTIONS), cls.parse_target(p)
        p.expect("to")
        normal, normal_operands = parse_edge(p)
        p.expect("unwind")
        unwind, unwind_operands = parse_edge(p)
        return cls.parse_rest(
            p,
            *target,
            c_conv=c_conv,
            normal_dest_operands=p.resolve_all(*normal_operands),
            unwind_dest_operands=p.resolve_all(*unwind_operands),
            successors=[normal, unwind],
        )

    def print(self, p: Printer) -> None:
        self.print_target(p)
        for word, edge in zip((" to ", " unwind "), self.edges, strict=True):
            p.write(word)
            print_edge(p, *edge)
        self.print_rest(p)

    def verify(self) -> None:
        self.check_weights(2)
        if not isinstance(self.unwind_dest.first, Landingpad):
            raise self.error("must unwind to a block that starts with 'llvm.landingpad'")


class Landingpad(Op, name="llvm.landingpad"):
    """Receives an exception. A clause that is an array is a filter; any other is a type to catch."""

    cleanup = Attr(Unit)
    clauses = Operands(AnyLLVM)
    res = Result(AnyLLVM)

    @property
    def kinds(self) -> list[str]:
        return ["filter" if isinstance(each, ArrayType) else "catch" for each in self.operand_types]

    @classmethod
    def parse(cls, p: Parser) -> Op:
        cleanup, clauses = p.accept("cleanup"), []
        while p.accept("("):
            p.keyword(("filter", "catch"))
            name = p.operand()
            p.expect(":")
            clauses.append(p.resolve(name, p.type()))
            p.expect(")")
        attributes = p.attributes()
        p.expect(":")
        return p.create(cls, clauses, cleanup=cleanup, attributes=attributes, type=p.type())

    def print(self, p: Printer) -> None:
        p.write(" cleanup " if self.cleanup else " ")
        for kind, clause in zip(self.kinds, self.clauses, strict=True):
            p.write(f"({kind} ", clause, " : ", clause.type, ") ")
        p.attributes(self, ["cleanup"])
        p.write(": ", self.res.type)

    def verify(self) -> None:
        function = self.enclosing(Func)
        if function and not function.personality:
            raise self.error("needs to be in a function with a personality")
        if not (self.cleanup or self.clauses):
            raise self.error("needs 'cleanup' or a clause")
        for kind, clause in zip(self.kinds, self.clauses, strict=True):
            source = clause.op.arg.op if isinstance(clause.op, Bitcast) else clause.op
            if kind == "catch" and not isinstance(source, AddressOf | Zero):
                raise self.error("can catch only null or the address of a global")


class Resume(Op, name="llvm.resume", traits=TERMINATOR):
    value = Operand(AnyLLVM)
    syntax = "$value attr-dict `:` type($value)"


class BlockTag(Op, name="llvm.blocktag"):
    """Marks its block, for `llvm.blockaddress`."""

    tag = Attr(Rare("blocktag", stripped=True))
    syntax = "$tag attr-dict"


class BlockAddress(Op, name="llvm.blockaddress", traits=PURE):
    block_addr = Attr(Rare("blockaddress", stripped=True))
    res = Result(Pointer)
    syntax = "$block_addr attr-dict `:` type($res)"

    @property
    def target(self) -> Block | None:
        function, tag = self.lookup(self.block_addr["function"].root), self.block_addr["tag"]
        tags = function.walk(BlockTag) if isinstance(function, Func) else ()
        return next((each.block for each in tags if each.tag is tag), None)

    def verify(self) -> None:
        if self.target is None:
            raise self.error("must name an LLVM function, and the tag of one of its blocks")


def _check_body(function: Func) -> None:
    tags, exception_types = set(), set()
    for op in function.walk((BlockTag, Landingpad, Resume)):
        if not isinstance(op, BlockTag):
            exception_types.add((op.result_types or op.operand_types)[0])
            if len(exception_types) > 1:
                raise op.error("must have the type of the function's other landing pads and resumes")
        elif op.tag in tags:
            raise op.error("repeats a tag of its function")
        else:
            tags.add(op.tag)


BODY_CHECKS.append(_check_body)


def _parse_destinations(p: Parser) -> tuple[Any, ...]:
    edges = p.list_of(lambda: parse_edge(p), "[", "]")
    return [block for block, _ in edges], *joined([operands for _, operands in edges])


def _print_destinations(p: Printer, blocks: Sequence[Block], values: Sequence[Value], types: Any, sizes: Any) -> None:
    p.write("[")
    for position, edge in enumerate(zip(blocks, grouped(values, sizes), strict=True)):
        p.write("," if position else "")
        p.newline()
        print_edge(p, *edge)
    if values:
        p.newline()
    p.write("]")


Directive("IndirectDestinations", _parse_destinations, _print_destinations)


class IndirectBr(Op, name="llvm.indirectbr", traits=PURE | TERMINATOR):
    addr = Operand(Pointer)
    succ_operands = Operands()
    indbr_operand_segments = Attr(I32Array)
    destinations = Successors()
    syntax = """$addr `:` type($addr) `,` custom<IndirectDestinations>($destinations, $succ_operands,
        type($succ_operands), $indbr_operand_segments) attr-dict"""

    @property
    def edges(self) -> list[Edge]:
        return list(zip(self.destinations, grouped(self.succ_operands, self.indbr_operand_segments), strict=True))

    def verify(self) -> None:
        check_edges(self, self.destinations, self.succ_operands, self.indbr_operand_segments)
