"""Printing from a running program."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from mlirc.ir import Attr, Op, OptionalOperand, Type, Value
from mlirc.ir.constraints import AnyFloat, AnyInteger, AnyVector, Index
from mlirc.ir.kinds import DialectKind, EnumAttr, Text
from mlirc.syntax.formats import Directive

if TYPE_CHECKING:
    from mlirc.syntax.parser import Parser
    from mlirc.syntax.printer import Printer
    from mlirc.syntax.scopes import Name


class PunctuationAttr(EnumAttr, name="vector.punctuation"):
    cases: ClassVar[tuple[str, ...]] = ("no_punctuation", "newline", "comma", "open", "close")


def _parse_source(p: Parser) -> tuple[Name, Type] | None:
    """Where there is no source, a name that follows is the result of the next op."""
    start = p.position
    if p.peek("%"):
        name = p.operand()
        if p.accept(":") and not p.at_number():
            return name, p.type()
    p.position = start
    return None


def _print_source(p: Printer, source: Value | None, type: Type) -> None:
    if source:
        p.write(" ", source, " : ", type)


Directive("PrintedValue", _parse_source, _print_source)


class Print(Op, name="vector.print"):
    """Write a number or vector and then the punctuation, or else a string, to standard output."""

    source = OptionalOperand(AnyVector | AnyInteger | Index | AnyFloat)
    punctuation = Attr(DialectKind(PunctuationAttr), default="newline")
    string_literal = Attr(Text, name="stringLiteral", optional=True)
    syntax = """`` custom<PrintedValue>($source, type($source))
        oilist(`str` $string_literal | `punctuation` $punctuation) attr-dict"""

    def verify_signature(self) -> None:
        if self.string_literal is not None and (self.source or self.punctuation != "newline"):
            raise self.error("takes no source or punctuation with a string")
