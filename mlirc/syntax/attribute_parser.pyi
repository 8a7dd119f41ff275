from collections.abc import Callable
from typing import Any

from mlirc.ir import Attribute, Op, Type
from mlirc.ir.elements import Blob
from mlirc.syntax.scanner import Scanner

class AttributeParser(Scanner):
    aliases: dict[str, Attribute]
    blobs: dict[str, Blob]
    finishers: dict[str, Callable[[Op], None]]
    """Each runs on the module once it is read, before it is verified."""
    allow_unregistered: bool
    def type(self) -> Any: ...
    def at_type(self) -> bool: ...
    def types(self) -> list[Any]:
        """One or more, with commas between."""
    def parenthesized_types(self) -> list[Any]: ...
    def result_types(self) -> list[Any]:
        """What follows an arrow: one type, or any number in parentheses."""
    def at_attribute(self) -> bool: ...
    def attribute(self, type: Type | None = None) -> Any:
        """Given a type, the text has none after it."""
    def scalar_bits(self, type: Type) -> int:
        """A number with no type after it: an integer's value, or a float's bits."""
    def attributes(self) -> dict[str, Any]:
        """The entries of a dictionary, if one is next."""
    def attributes_with_keyword(self) -> dict[str, Any]: ...
