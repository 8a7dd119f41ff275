"""The module, and the cast that stands between two types while a lowering is incomplete."""

from __future__ import annotations

from mlirc.ir import Attr, Block, Body, Dialect, Op, Operands, Results, verify
from mlirc.ir.builder import new_root
from mlirc.ir.kinds import SymbolName, Text
from mlirc.ir.traits import AFFINE_SCOPE, GRAPH_REGIONS, ISOLATED, NO_TERMINATOR, PURE, SYMBOL, SYMBOL_TABLE

Dialect("builtin")


class Module(
    Op, name="builtin.module", traits=ISOLATED | SYMBOL | SYMBOL_TABLE | NO_TERMINATOR | GRAPH_REGIONS | AFFINE_SCOPE
):
    """Functions and globals, by name."""

    sym_name = Attr(SymbolName, optional=True)
    sym_visibility = Attr(Text, optional=True)
    body = Body(arguments=())
    syntax = "($sym_name^)? attr-dict-with-keyword $body"
    default_dialect = "builtin"

    @staticmethod
    def empty() -> Module:
        module = new_root(Module)
        module.body.add_block()
        return module

    @property
    def top(self) -> Block:
        return self.body.entry

    def run_passes(self, pipeline: str) -> None:
        """Run passes written as for `--pass-pipeline`, such as "canonicalize,cse"."""
        from mlirc.rewrite.passes import parse_pipeline, run_passes

        verify(self)
        run_passes(self, parse_pipeline(pipeline))

    def _repr_html_(self) -> str:
        from mlirc.syntax.highlighting import notebook_html
        from mlirc.syntax.printer import to_bytes

        return notebook_html(to_bytes(self, local_scope=True).decode(errors="replace"))

    def verify_signature(self) -> None:
        for name in self.discardable_attributes:
            if "." not in name:
                raise self.error(f"can only contain attributes with dialect-prefixed names, found: '{name}'")


class UnrealizedConversionCast(Op, name="builtin.unrealized_conversion_cast", traits=PURE):
    inputs = Operands()
    outputs = Results()
    syntax = "($inputs^ `:` type($inputs))? `to` type($outputs) attr-dict"

    def verify_signature(self) -> None:
        if not self.outputs:
            raise self.error("expected at least one result for cast operation")
