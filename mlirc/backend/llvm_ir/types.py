"""How LLVM writes types and names."""

from __future__ import annotations

from collections.abc import Iterable

from mlirc.dialects.llvm import types
from mlirc.ir import Type
from mlirc.ir.spelling import keyword_or_quoted, quoted
from mlirc.ir.types import FloatType, IntegerType, VectorType


def global_name(name: str) -> str:
    if name[:1] in ("", "\1") or "\0" in name:
        raise ValueError(f"has or uses the name {quoted(name)}, which LLVM would not keep as it is")
    return "@" + keyword_or_quoted(name)


class TypeTexts(dict[Type, str]):
    """The text of each type. One that LLVM does not have raises ValueError."""

    def __missing__(self, type: Type) -> str:
        text = self[type] = self._spell(type)
        return text

    def listed(self, items: Iterable[Type]) -> str:
        return ", ".join([self[each] for each in items])

    def _spell(self, type: Type) -> str:
        if isinstance(type, IntegerType) and type.width and not type.signedness:
            return str(type)
        if isinstance(type, FloatType) and type.name in types.FLOAT_NAMES:
            return types.FLOAT_NAMES[type.name]
        if isinstance(type, types.PointerType):
            return f"ptr addrspace({type.address_space})" if type.address_space else "ptr"
        if types.Vector.accepts(type):
            return f"<{'vscale x ' * any(type.scalable)}{type.size} x {self[type.element]}>"
        if isinstance(type, types.ArrayType):
            return f"[{type.size} x {self[type.element]}]"
        if isinstance(type, types.StructType):
            body = self._body(type)
            return f"%{keyword_or_quoted(type.name)}" if type.name else body
        if isinstance(type, types.FunctionType):
            return (
                f"{self[type.result]} ({', '.join([self[each] for each in type.inputs] + ['...'] * type.is_variadic)})"
            )
        if isinstance(type, types.TargetType):
            parameters = [quoted(type.name), *(self[each] for each in type.types), *map(str, type.integers)]
            return f"target({', '.join(parameters)})"
        if type.full_name.startswith("!llvm."):
            return type.full_name.removeprefix("!llvm.")
        raise ValueError(f"uses the type '{type}', which LLVM does not have")

    def _body(self, struct: types.StructType) -> str:
        if struct.is_reference:
            raise ValueError(f"uses the struct '{struct.name}', which contains itself")
        return "opaque" if struct.is_opaque else enclosed(struct, self.listed(struct.members))

    def definitions(self) -> list[str]:
        named = [each for each in self if isinstance(each, types.StructType) and each.name]
        return [f"{self[each]} = type {self._body(each)}" for each in named]


def enclosed(type: Type, parts: str) -> str:
    """In the brackets of a struct, array or vector."""
    if isinstance(type, types.StructType):
        return f"<{{ {parts} }}>" if type.is_packed else f"{{ {parts} }}"
    return f"<{parts}>" if isinstance(type, VectorType) else f"[{parts}]"


def mangled(type: Type) -> str:
    """As a part of an intrinsic's name."""
    if isinstance(type, types.PointerType):
        return f"p{type.address_space}"
    if isinstance(type, VectorType):
        return f"{'nx' * any(type.scalable)}v{type.size}{mangled(type.element)}"
    if isinstance(type, types.ArrayType):
        return f"a{type.size}{mangled(type.element)}"
    if isinstance(type, types.StructType):
        return f"s_{type.name}s" if type.name else f"sl_{''.join(map(mangled, type.members))}s"
    return "ppcf128" if isinstance(type, types.PPCFP128Type) else str(type)
