"""Printing from a running program."""

from __future__ import annotations

from typing import ClassVar

from mlirc.ir import Attr, Op, OptionalOperand
from mlirc.ir.constraints import AnyFloat, AnyInteger, AnyVector, Index
from mlirc.ir.kinds import DialectKind, EnumAttr, Text


class PunctuationAttr(EnumAttr, name="vector.punctuation"):
    cases: ClassVar[tuple[str, ...]] = ("no_punctuation", "newline", "comma", "open", "close")


class Print(Op, name="vector.print"):
    """Write a number or vector and then the punctuation, or else a string, to standard output."""

    source = OptionalOperand(AnyVector | AnyInteger | Index | AnyFloat)
    punctuation = Attr(DialectKind(PunctuationAttr), default="newline")
    string_literal = Attr(Text, name="stringLiteral", optional=True)
    syntax = "($source^ `:` type($source))? oilist(`str` $string_literal | `punctuation` $punctuation) attr-dict"

    def verify_signature(self) -> None:
        if self.string_literal is not None and (self.source or self.punctuation != "newline"):
            raise self.error("takes no source or punctuation with a string")
