"""The hooks by which a later package gives the IR another spelling."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mlirc import catalog

if TYPE_CHECKING:
    from mlirc.ir import Attribute, Op, Show
    from mlirc.syntax.attribute_parser import AttributeParser
    from mlirc.syntax.parser import Parser
    from mlirc.syntax.printer import Printer


class Spelling:
    """Is asked to read only what MLIR 22's own syntax cannot. Each method declines by returning None."""

    llvm_converter = "mlirc.passes.to_llvm.converter:LLVMConverter"
    """Where to find the type converter that passes use when their `spelling` option names this one."""

    def generic_op(self, name: str, p: Parser) -> type[Op] | None:
        """The op that a quoted name stands for."""
        return None

    def parse_op(self, name: str, p: Parser) -> Op | None:
        """The op, with the parser just past its name."""
        return None

    def parse_attribute(self, name: str, p: AttributeParser) -> Attribute | None:
        """A type or attribute, with the parser just past `!name` or `#name`."""
        return None

    def prepare(self, root: Op) -> Op:
        """What to print in place of `root`, which must not change."""
        return root

    def print_op(self, op: Op, p: Printer) -> bool | None:
        """Print what follows the op's results."""
        return None

    def spell(self, attribute: Attribute, show: Show) -> str | None:
        return None

    def pass_options(self, name: str) -> dict[str, object]:
        """The defaults that a pass takes when the output is to be in this spelling."""
        return {}


def find_spelling(name: str) -> Spelling:
    return catalog.load(catalog.SPELLINGS[name])


def all_spellings() -> list[Spelling]:
    return [find_spelling(name) for name in catalog.SPELLINGS]
