"""Lists of indices that are partly static: `[%i, 4]` is one operand and the attribute (None, 4)."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from mlirc.dialects.arith.operators import Index, known
from mlirc.ir import Attribute, Op, Value
from mlirc.ir.kinds import Integers
from mlirc.ir.types import Size, i64
from mlirc.syntax.formats import Directive

if TYPE_CHECKING:
    from mlirc.syntax.parser import Parser
    from mlirc.syntax.printer import Printer
    from mlirc.syntax.scopes import Name

DYNAMIC = -1 << 63
"""What the attribute stores where an operand gives the entry."""


class _StaticIndices(Integers):
    def encode(self, value: Iterable[Any]) -> Attribute:
        return super().encode([DYNAMIC if each is None else each for each in value])

    def decode(self, attribute: Any) -> Any:
        values = attribute.values
        return tuple([None if each == DYNAMIC else each for each in values]) if DYNAMIC in values else values


StaticIndices: Integers = _StaticIndices(i64)
"""The kind of a `static_...` attribute: a tuple with None for each operand."""


def mixed(statics: Iterable[Size], values: Iterable[Value]) -> list[Index]:
    remaining = iter(values)
    return [next(remaining) if each is None or each == DYNAMIC else each for each in statics]


def split(indices: Iterable[Index]) -> tuple[tuple[Size, ...], list[Value]]:
    """The static list and the operands. Constants become static."""
    return split_as_given(list(map(known, indices)))


def split_as_given(indices: Sequence[Index]) -> tuple[tuple[Size, ...], list[Value]]:
    statics = tuple([None if isinstance(each, Value) else each for each in indices])
    return statics, [each for each in indices if isinstance(each, Value)]


def list_fields(**lists: Sequence[Index]) -> dict[str, Any]:
    """For `Builder.op`: `sizes=[n, 4]` gives the fields `sizes` and `static_sizes`."""
    fields: dict[str, Any] = {}
    for name, indices in lists.items():
        fields[f"static_{name}"], fields[name] = split_as_given(indices)
    return fields


def check_list(op: Op, name: str, length: int) -> None:
    """Of the fields `name` and `static_name`."""
    statics, values = getattr(op, f"static_{name}"), getattr(op, name)
    if len(statics) != length:
        raise op.error(f"expected {length} {name} values, got {len(statics)}")
    if statics.count(None) != len(values):
        raise op.error(f"expected {statics.count(None)} dynamic {name} values, got {len(values)}")


def parse_index_list(p: Parser, opening: str = "[", closing: str = "]") -> tuple[list[Name], list[int]]:
    names = []

    def entry() -> int:
        if not p.peek("%"):
            return p.integer()
        names.append(p.operand())
        return DYNAMIC

    return names, p.list_of(entry, opening, closing)


def print_index_list(p: Printer, values: Sequence[Value], statics: Sequence[Size]) -> None:
    p.write("[", mixed(statics, values), "]")


DynamicIndexList = Directive("DynamicIndexList", parse_index_list, print_index_list, remembered=True)
