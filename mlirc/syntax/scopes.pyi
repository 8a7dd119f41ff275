from collections.abc import Sequence
from typing import Any

from mlirc.ir import Block, Type, Value
from mlirc.syntax.attribute_parser import AttributeParser

class Name:
    """`%name` as it was read. For a region's argument, `type` must be set before the region is read."""

    type: Any
    attributes: dict[str, Any]
    @property
    def position(self) -> int: ...
    @property
    def key(self) -> tuple[int, int]:
        """Equal for names of the same value."""

class ScopeParser(AttributeParser):
    def operand(self) -> Name: ...
    def operands(self, opening: str | None = None, closing: str | None = None) -> list[Name]:
        """Any number, in these brackets or none."""
    def resolve(self, name: Name, type: Type) -> Value: ...
    def resolve_all(self, names: Sequence[Name], types: Type | Sequence[Type]) -> list[Value]: ...
    def successor(self) -> Block: ...
