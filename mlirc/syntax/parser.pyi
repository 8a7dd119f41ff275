from collections.abc import Iterable
from typing import Any, TypeVar

from mlirc.ir import Op, Region, Type
from mlirc.ir.diagnostics import Source
from mlirc.syntax.format_parser import FormatParser
from mlirc.syntax.scopes import Name

_Op = TypeVar("_Op", bound=Op)

class Parser(FormatParser):
    """What an op's `parse` is given, just past the op's name. A ValueError there becomes a located error."""

    def __init__(self, source: Source, allow_unregistered: bool = False) -> None: ...
    def module(self) -> Op:
        """The whole source, not yet verified."""
    def argument(self, type: Type | None = None, *, typed: bool = True, attributes: bool = False) -> Name:
        """`%name: type`, or `%name` alone if the type is given or `typed` is off."""
    def signature(self, allow_variadic: bool = False) -> tuple[list[Name], Any, Any, Any, Any, bool]:
        """`(%a: i32 {attrs}, ...) -> (f32 {attrs})`, with names for all the arguments or for none.

        Gives the names, the input and result types, their dictionaries if any has one, and whether it is variadic.
        """
    def optional_location(self) -> object: ...
    def region(self, arguments: Iterable[Name] = (), owner: type[Op] | None = None) -> Region:
        """For `create`. `owner` gives the default dialect, where it is not the op being read."""
    def create(self, cls: type[_Op], /, *operands: Any, **named: Any) -> _Op:
        """The op that `parse` returns; the arguments are those of `Builder.op`."""
    def body(self, cls: type[_Op]) -> _Op:
        """An op in its own syntax, from just past where its name would be."""
