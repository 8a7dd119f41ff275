"""Reading and writing memory."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from mlirc.dialects import views
from mlirc.dialects.memref.memory import Alignment
from mlirc.dialects.views.shapes import check_same_element
from mlirc.ir import Attr, Body, Derived, Op, Operand, Operands, Result, Value
from mlirc.ir.access import is_pure
from mlirc.ir.constraints import AnyFloat, AnyMemRef, RankedMemRef, SignlessInteger
from mlirc.ir.kinds import Bool, Enumeration, Number
from mlirc.ir.traits import PURE, READS_ONLY, TERMINATOR
from mlirc.ir.types import FloatType, MemRefType, element_of, i32, index
from mlirc.syntax.formats import Directive

if TYPE_CHECKING:
    from mlirc.syntax.parser import Parser
    from mlirc.syntax.printer import Printer

AtomicKind = Enumeration(
    "addf addi andi assign maximumf maxnumf maxs maxu minimumf minnumf mins minu mulf muli ori xori"
)
_Element = Derived(element_of, "memref")


class _Valued(Op):
    value = Operand(like=_Element)


class _Indexed(Op):
    memref = Operand(RankedMemRef)
    indices = Operands(index)

    def verify_signature(self) -> None:
        views.check_indices(self, self.memref, self.indices)


class _Hinted(_Indexed):
    nontemporal = Attr(Bool, default=False, optional=True)
    alignment = Attr(Alignment, optional=True)


class Load(_Hinted, name="memref.load", traits=READS_ONLY):
    result = Result(like=_Element)
    syntax = "$memref `[` $indices `]` attr-dict `:` type($memref)"


class Store(_Hinted, _Valued, name="memref.store"):
    syntax = "$value `,` $memref `[` $indices `]` attr-dict `:` type($memref)"


class Copy(Op, name="memref.copy"):
    source = Operand(AnyMemRef)
    target = Operand(AnyMemRef)
    syntax = "$source `,` $target attr-dict `:` type($source) `to` type($target)"

    def verify_signature(self) -> None:
        check_same_element(self, self.source.type, self.target.type)
        if not views.shapes_agree(self.source.type, self.target.type):
            raise self.error("requires the same shape for all operands")


class AtomicRMW(_Indexed, _Valued, name="memref.atomic_rmw"):
    """Combines `value` into an element, and gives what was there."""

    kind = Attr(AtomicKind)
    result = Result(SignlessInteger | AnyFloat, like="value")
    syntax = """$kind $value `,` $memref `[` $indices `]` attr-dict
        `:` `(` type($value) `,` type($memref) `)` `->` type($result)"""

    def verify_signature(self) -> None:
        super().verify_signature()
        if self.kind != "assign" and self.kind.endswith("f") != isinstance(self.value.type, FloatType):
            raise self.error(f"with kind '{self.kind}' does not apply to '{self.value.type}'")


class GenericAtomicRMW(_Indexed, name="memref.generic_atomic_rmw"):
    """Replaces an element with what the body makes of it."""

    result = Result(SignlessInteger | AnyFloat, like=_Element)
    atomic_body = Body(arguments=("result",), terminator="memref.atomic_yield", yields="result")
    syntax = "$memref `[` $indices `]` `:` type($memref) $atomic_body attr-dict"

    def verify(self) -> None:
        for op in self.atomic_body.entry.ops:
            if not is_pure(op):
                raise op.error("has side effects, which the body of 'memref.generic_atomic_rmw' may not")


class AtomicYield(Op, name="memref.atomic_yield", traits=PURE | TERMINATOR):
    value = Operand()
    syntax = "$value attr-dict `:` type($value)"
    parents = ("memref.generic_atomic_rmw",)


def _either(name: str, *words: str) -> None:
    """A boolean that is written as the first word for false and the second for true."""
    Directive(name, lambda p: p.keyword(words) == words[1], lambda p, value: p.write(words[value]))


_either("ReadOrWrite", "read", "write")
_either("CacheKind", "instr", "data")


class Prefetch(_Indexed, name="memref.prefetch"):
    is_write = Attr(Bool, name="isWrite")
    locality_hint = Attr(Number(i32, "from 0 to 3", range(4).__contains__), name="localityHint")
    is_data_cache = Attr(Bool, name="isDataCache")
    syntax = """$memref `[` $indices `]` `,` custom<ReadOrWrite>($is_write) `,` `locality` `<` $locality_hint `>` `,`
        custom<CacheKind>($is_data_cache) attr-dict `:` type($memref)"""


class DmaStart(Op, name="memref.dma_start"):
    """Starts copying elements; `memref.dma_wait` on the same tag waits for the end."""

    operands = Operands()

    @classmethod
    def parse(cls, p: Parser) -> Op:
        def element() -> list[Any]:
            return [p.operand(), *p.operands("[", "]")]

        source, _, dest, _ = element(), p.expect(","), element(), p.expect(",")  # type: ignore[func-returns-value]
        count = p.operand()
        p.expect(",")
        tag, stride = element(), p.operands() if p.accept(",") else []
        attributes = p.attributes()
        p.expect(":")
        types = p.types()
        if len(types) != 3:
            raise ValueError("expected the types of the source, the destination and the tag")
        groups = zip((source, [*dest, count], tag + stride), types, strict=True)
        operands = [p.resolve(name, index if n else type) for names, type in groups for n, name in enumerate(names)]
        return p.create(cls, operands, attributes=attributes)

    def _groups(self) -> list[tuple[Value, ...]]:
        """The source and indices, the destination and indices, the count, the tag and indices, and the stride."""
        rest, groups = self.operands, []
        for is_memref in (True, True, False, True):
            if not rest or isinstance(rest[0].type, MemRefType) != is_memref:
                raise self.error("expected a source, a destination, a count and a tag, each memref with its indices")
            length = 1 + rest[0].type.rank if is_memref else 1
            groups.append(rest[:length])
            rest = rest[length:] if len(rest) >= length else rest[:1]
        return [*groups, rest]

    def print(self, p: Printer) -> None:
        source, dest, count, tag, stride = self._groups()
        p.write(" ", source[0], "[", source[1:], "], ", dest[0], "[", dest[1:], "], ", count)
        p.write(", ", tag[0], "[", tag[1:], "]", ", " if stride else "", stride)
        p.attributes(self)
        p.write(" : ", [group[0].type for group in (source, dest, tag)])

    def verify_signature(self) -> None:
        if len(self._groups()[-1]) not in (0, 2) or self.operand_types.count(index) != len(self.operands) - 3:
            raise self.error("expected indices of type index, and both or neither of the stride operands")


class DmaWait(Op, name="memref.dma_wait"):
    tag_mem_ref = Operand(RankedMemRef)
    tag_indices = Operands(index)
    num_elements = Operand(index)
    syntax = "$tag_mem_ref `[` $tag_indices `]` `,` $num_elements attr-dict `:` type($tag_mem_ref)"

    def verify_signature(self) -> None:
        views.check_indices(self, self.tag_mem_ref, self.tag_indices)
