"""The spelling of onnx-mlir's first tools, from 2020. docs/onnf.md describes it.

Any text that MLIR 22 cannot read is offered to it, so its modules load only when they have work to do.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from mlirc import catalog
from mlirc.ir.attributes import IntegerAttr
from mlirc.ir.types import i1
from mlirc.syntax.spellings import Spelling

if TYPE_CHECKING:
    from mlirc.ir import Attribute, Op, Show
    from mlirc.syntax.attribute_parser import AttributeParser
    from mlirc.syntax.parser import Parser
    from mlirc.syntax.printer import Printer


def _syntax_of(name: str) -> Any:
    return catalog.module("mlirc.onnf.llvm_ops" if name.startswith("llvm.") else "mlirc.onnf.standard_ops")


def _upgrade_at_end(p: AttributeParser) -> None:
    p.finishers["onnf"] = catalog.load("mlirc.onnf.upgrade:upgrade")


class _Onnf(Spelling):
    llvm_converter = "mlirc.onnf.lowering:TypedPointerConverter"

    def generic_op(self, name: str, p: Parser) -> type[Op] | None:
        cls: type[Op] | None = _syntax_of("").generic_op(name)
        if cls:
            _upgrade_at_end(p)
        return cls

    def parse_op(self, name: str, p: Parser) -> Op | None:
        op: Op | None = _syntax_of(name).parse_op(name, p)
        if op:
            _upgrade_at_end(p)
        return op

    def parse_attribute(self, name: str, p: AttributeParser) -> Attribute | None:
        type: Attribute | None = catalog.load("mlirc.onnf.types:parse_type")(name, p) if name[:5] == "!llvm" else None
        if type:
            _upgrade_at_end(p)
        return type

    def prepare(self, root: Op) -> Op:
        prepared: Op = catalog.load("mlirc.onnf.downgrade:downgraded")(root)
        return prepared

    def print_op(self, op: Op, p: Printer) -> bool:
        return bool(_syntax_of(op.name).print_op(op, p))

    def spell(self, attribute: Attribute, show: Show) -> str | None:
        return f"{attribute.value} : i1" if isinstance(attribute, IntegerAttr) and attribute.type is i1 else None

    def pass_options(self, name: str) -> dict[str, object]:
        options = name in catalog.PASSES and getattr(catalog.pass_function(name), "__kwdefaults__", None)
        return {"spelling": "onnf"} if "spelling" in (options or ()) else {}


SPELLING = _Onnf()
