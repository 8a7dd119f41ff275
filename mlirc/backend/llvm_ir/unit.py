"""What is gathered while one module is translated."""

from __future__ import annotations

from typing import Any

from mlirc.backend.llvm_ir.constants import ZERO, constant
from mlirc.backend.llvm_ir.metadata import Metadata
from mlirc.backend.llvm_ir.types import TypeTexts, global_name
from mlirc.dialects import llvm
from mlirc.dialects.llvm.attributes import CONVENTIONS
from mlirc.dialects.llvm.functions import PARAMETER_ATTRIBUTES
from mlirc.ir import Attribute, CompileError, Op, Type
from mlirc.ir.attributes import DictionaryAttr, IntegerAttr

_PLACEHOLDERS = {"llvm.mlir.undef": "undef", "llvm.mlir.poison": "poison", "llvm.mlir.zero": ZERO}


def foreign(op: Op) -> CompileError:
    reason = "cannot be here" if op.name.startswith("llvm.") else "is not in the llvm dialect"
    return op.error(f"{reason}, so it cannot be translated to LLVM IR")


def convention(op: Op) -> str:
    number = CONVENTIONS[op.c_conv]
    return f"cc {number} " if number else ""


def _is_declaration(symbol: Op) -> bool:
    if isinstance(symbol, llvm.Global):
        return symbol.is_external
    return isinstance(symbol, llvm.Func) and symbol.is_external and not symbol.sym_name.startswith("llvm.")


class Unit:
    def __init__(self, module: Op, external_blobs: bool) -> None:
        self.module = module
        self.external_blobs = external_blobs
        self.types = TypeTexts()
        self.metadata = Metadata()
        self.blobs: dict[str, Any] = {}
        self.externals: dict[str, Op] = {}
        self.intrinsics: dict[str, str] = {}  # the declaration of each
        self.lists: dict[str, list[str]] = {}  # the entries of `llvm.global_ctors` and `llvm.global_dtors`
        self._symbols: dict[str, str] = {}
        self._constants: dict[tuple[Attribute, Type], str] = {}

    def symbol(self, name: str) -> str:
        """The text of a use."""
        text = self._symbols.get(name)
        if text is None:
            found = self.module.lookup(name)
            if found is None:
                raise ValueError(f"refers to '{name}', which is not declared")
            if _is_declaration(found):
                self.externals[name] = found
            text = self._symbols[name] = global_name(name)
        return text

    def literal(self, op: Op) -> str:
        """What stands at each use of an op that is no instruction in LLVM."""
        if isinstance(op, llvm.Constant):
            key = (op.value, op.res.type)
            text = self._constants.get(key)
            if text is None:
                text = self._constants[key] = constant(self.types, *key)
            return text
        name = op.name
        if name in _PLACEHOLDERS:
            return _PLACEHOLDERS[name]
        if name == "llvm.mlir.addressof":
            return self.symbol(op.global_name)
        if name == "llvm.dso_local_equivalent":
            return f"dso_local_equivalent {self.symbol(op.function_name)}"
        if name == "llvm.blockaddress":
            block = op.target
            return f"blockaddress({self.symbol(block.parent.sym_name)}, %b{block.region.blocks.index(block)})"
        return "none"

    def parameter_attributes(self, dictionaries: tuple[DictionaryAttr, ...] | None, position: int) -> str:
        """Each is followed by a space."""
        entries = dictionaries[position].entries if dictionaries else ()
        return "".join([f"{self._parameter(*each)} " for each in entries if each[0] in PARAMETER_ATTRIBUTES])

    def _parameter(self, name: str, value: Attribute) -> str:
        if not PARAMETER_ATTRIBUTES[name][0].accepts(value):
            raise ValueError(f"'{name}' cannot be {value}")
        name = name.removeprefix("llvm.")
        if isinstance(value, Type):
            return f"{name}({self.types[value]})"
        if isinstance(value, IntegerAttr):
            return f"{name}({value.value})"
        if name == "range":
            return f"range({value.type} {value.lower}, {value.upper})"
        return "captures(none)" if name == "nocapture" else name

    def trailer(self) -> list[str]:
        lines = [
            f"@{name} = appending global [{len(entries)} x {{ i32, ptr, ptr }}] [{', '.join(entries)}]"
            for name, entries in self.lists.items()
        ]
        lines += [text for name, text in self.intrinsics.items() if self.module.lookup(name) is None]
        return lines + self.metadata.lines()


LITERALS = {
    *_PLACEHOLDERS,
    *("llvm.mlir.constant", "llvm.mlir.addressof", "llvm.mlir.none", "llvm.dso_local_equivalent", "llvm.blockaddress"),
}
