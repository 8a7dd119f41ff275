from collections.abc import Callable, Iterable
from typing import Any

from mlirc.ir import Block, Op, Type, Value
from mlirc.ir.schema import OpInfo

class TypeConverter:
    """Override `convert`. A lowering's patterns find theirs in `builder.converter`."""

    def convert(self, type: Any) -> Type:
        """Raise NotImplementedError for a type with no counterpart."""
    def type(self, type: Type) -> Any:
        """`convert`, remembered."""
    def types(self, types: Iterable[Type]) -> list[Any]: ...
    def value(self, value: Value) -> Value:
        """`value` in its converted type: what it was cast from, or a new cast at the insertion point."""
    def values(self, values: Iterable[Value]) -> list[Value]: ...
    def cast(self, value: Value, type: Type) -> Value: ...
    def block(self, block: Block) -> None:
        """Convert the types of the block's arguments."""

class Rename:
    def __init__(self, target: type[Op], translate: Callable[[Any], dict[str, Any] | None] | None) -> None: ...

def convert(
    root: Op, patterns_for: Callable[[OpInfo], list[Any]], converter: TypeConverter, backward: bool = False
) -> None: ...
def reconcile_unrealized_casts(root: Op) -> None: ...
