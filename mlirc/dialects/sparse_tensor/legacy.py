"""The names that ops had in 2022. Each is read as today's op."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from mlirc.dialects.arith.operators import known
from mlirc.dialects.sparse_tensor.storage import Sort, SortAlgorithmAttr, ToCoordinates, ToPositions
from mlirc.ir import Op
from mlirc.ir.affine import AffineMap
from mlirc.ir.attributes import IntegerAttr
from mlirc.ir.types import index

if TYPE_CHECKING:
    from mlirc.syntax.parser import Parser
    from mlirc.syntax.printer import Printer

_MOST_KEYS = 1024


class _Renamed(Op):
    def verify_signature(self) -> None:
        raise self.error("is an old name, which has no generic form")

    def print(self, p: Printer) -> None:
        """Never called; having it says that the syntax is Python."""


def _pop_number(attributes: dict[str, Any], name: str, default: int | None = None) -> Any:
    given = attributes.pop(name, None)
    if given is not None and not (isinstance(given, IntegerAttr) and given.value >= 0):
        raise ValueError(f"expected '{name}' to be an integer that is not negative")
    return default if given is None else given.value


def _parse_level_array(p: Parser, cls: type[Op]) -> Op:
    tensor = p.operand()
    level = known(p.resolve(p.operand(), index)) if p.accept(",") else None
    attributes = p.attributes()
    level = _pop_number(attributes, "dimension", level)
    if not isinstance(level, int):
        raise ValueError("expected the level to be a constant")
    p.expect(":")
    value = p.resolve(tensor, p.type())
    p.expect("to")
    return p.create(cls, value, level=level, type=p.type(), attributes=attributes)


class _Pointers(_Renamed, name="sparse_tensor.pointers"):
    @classmethod
    def parse(cls, p: Parser) -> Op:
        return _parse_level_array(p, ToPositions)


class _Indices(_Renamed, name="sparse_tensor.indices"):
    @classmethod
    def parse(cls, p: Parser) -> Op:
        return _parse_level_array(p, ToCoordinates)


class _SortCoo(_Renamed, name="sparse_tensor.sort_coo"):
    @classmethod
    def parse(cls, p: Parser) -> Op:
        algorithm = p.optional_keyword(SortAlgorithmAttr.cases)
        algorithm = algorithm or ("insertion_sort_stable" if p.accept("stable") else "hybrid_quick_sort")
        n = p.resolve(p.operand(), index)
        p.expect(",")
        names = [p.operand()]
        while p.accept("," if names[1:] else "jointly"):
            names.append(p.operand())
        attributes = p.attributes()
        nx, ny = _pop_number(attributes, "nx", 1), _pop_number(attributes, "ny")
        if nx > _MOST_KEYS:
            raise ValueError(f"expected at most {_MOST_KEYS} keys")
        buffers = []
        for name, separator in zip(names, (":", "jointly", *"," * len(names)), strict=False):
            p.expect(separator)
            buffers.append(p.resolve(name, p.type()))
        fields = {"perm_map": AffineMap.identity(nx), "ny": ny, "algorithm": algorithm, "attributes": attributes}
        return p.create(Sort, n, buffers[0], buffers[1:], **fields)
