"""Tells LLVM's optimiser what to leave alone."""

from __future__ import annotations

from functools import cache
from typing import Any

from mlirc.ir import Attribute, Builder
from mlirc.syntax.parser import Parser
from mlirc.syntax.reading import source_of


@cache
def _annotation(fields: str) -> Attribute:
    return Parser(source_of(f"#llvm.loop_annotation<{fields}>")).attribute()


def hint_last_loop(b: Builder, fields: str) -> None:
    """For the loop that was just built."""
    loop: Any = b.next_op.previous if b.next_op else b.block.last
    loop.set_attribute("loop_annotation", _annotation(fields))
