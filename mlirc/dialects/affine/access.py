"""Ops that touch memory at affine subscripts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import mlirc.dialects.memref  # noqa: F401  # for the directives of its prefetch
from mlirc.dialects.affine.scopes import Applying
from mlirc.dialects.affine.syntax import parse_subscripts, print_subscripts
from mlirc.ir import Attr, Derived, Op, Operand, Operands, Result, Value
from mlirc.ir.affine import AffineMap
from mlirc.ir.constraints import AnyVector, RankedMemRef
from mlirc.ir.kinds import Bool, Map, Number
from mlirc.ir.traits import READS_ONLY
from mlirc.ir.types import element_of, i32, index

if TYPE_CHECKING:
    from mlirc.syntax.parser import Parser
    from mlirc.syntax.printer import Printer

_Element = Derived(element_of, "memref")
_Lanes = AnyVector.where("vector of non-zero rank", lambda t: t.rank)
_PLACE = "$memref `` custom<Subscripts>($map, $indices)"


class Access(Applying):
    memref = Operand(RankedMemRef)
    indices = Operands(index)
    map = Attr(Map)
    applied = (("map", "indices"),)

    def verify_signature(self) -> None:
        super().verify_signature()
        if len(self.map.results) != self.memref.type.rank:
            raise self.error("affine map num results must equal memref rank")


class Load(Access, name="affine.load", traits=READS_ONLY):
    result = Result(like=_Element)
    syntax = f"{_PLACE} attr-dict `:` type($memref)"


class _Scalar(Op):
    value = Operand(like=_Element)


class Store(Access, _Scalar, name="affine.store"):
    syntax = f"$value `,` {_PLACE} attr-dict `:` type($memref)"


class _VectorAccess(Access):
    def verify_signature(self) -> None:
        super().verify_signature()
        if (self.result_types or self.operand_types)[0].element is not self.memref.type.element:
            raise self.error("requires memref and vector types of the same elemental type")


class VectorLoad(_VectorAccess, name="affine.vector_load", traits=READS_ONLY):
    result = Result(_Lanes)
    syntax = f"{_PLACE} attr-dict `:` type($memref) `,` type($result)"


class _Vector(Op):
    value = Operand(_Lanes)


class VectorStore(_VectorAccess, _Vector, name="affine.vector_store"):
    syntax = f"$value `,` {_PLACE} attr-dict `:` type($memref) `,` type($value)"


class Prefetch(Access, name="affine.prefetch"):
    is_write = Attr(Bool, name="isWrite")
    locality_hint = Attr(Number(i32, "from 0 to 3", range(4).__contains__), name="localityHint")
    is_data_cache = Attr(Bool, name="isDataCache")
    syntax = f"""{_PLACE} `,` custom<ReadOrWrite>($is_write) `,` `locality` `<` $locality_hint `>` `,`
        custom<CacheKind>($is_data_cache) attr-dict `:` type($memref)"""


class _Dma(Applying):
    """Its operands are each memref with the operands of its map, then the count of elements and any stride."""

    operands = Operands()
    map_names: ClassVar[tuple[str, ...]]
    """In the order of the operands. As upstream, the maps are discardable attributes."""

    def places(self) -> tuple[list[tuple[Value, AffineMap, tuple[Value, ...]]], Sequence[Value]]:
        """Each memref with its map and that map's operands; then the other operands."""
        places, rest = [], self.operands
        for name in self.map_names:
            map = self.attribute(name)
            if not isinstance(map, AffineMap) or len(rest) <= (end := 1 + map.dimensions + map.symbols):
                raise self.error(f"requires the affine map '{name}' and its operands")
            places.append((rest[0], map, rest[1:end]))
            rest = rest[end:]
        return places, rest

    def applications(self) -> list[tuple[Any, Sequence[Value]]]:
        return [(map, operands) for _, map, operands in self.places()[0]]

    @classmethod
    def parse(cls, p: Parser) -> Op:
        places = []
        for _ in cls.map_names:
            places.append((p.operand(), *parse_subscripts(p)))
            p.expect(",")
        rest = p.resolve_all(p.operands(), index)
        p.expect(":")
        buffers, operands = p.resolve_all([name for name, _, _ in places], p.types()), []
        for buffer, (_, _, names) in zip(buffers, places, strict=True):
            operands += [buffer, *p.resolve_all(names, index)]
        maps = {name: map for name, (_, map, _) in zip(cls.map_names, places, strict=True)}
        return p.create(cls, operands + rest, attributes=maps)

    def print(self, p: Printer) -> None:
        places, rest = self.places()
        for buffer, map, operands in places:
            p.write(" ", buffer)
            print_subscripts(p, map, operands)
            p.write(",")
        p.write(" ", rest, " : ", [buffer.type for buffer, _, _ in places])

    def verify_signature(self) -> None:
        super().verify_signature()
        places, rest = self.places()
        if not all(RankedMemRef.accepts(buffer.type) for buffer, _, _ in places):
            raise self.error("expected its buffers and its tag to be of memref type")
        if len(rest) != 1 and not (isinstance(self, DmaStart) and len(rest) == 3):
            raise self.error("incorrect number of operands")


class DmaStart(_Dma, name="affine.dma_start"):
    map_names = ("src_map", "dst_map", "tag_map")


class DmaWait(_Dma, name="affine.dma_wait"):
    map_names = ("tag_map",)
