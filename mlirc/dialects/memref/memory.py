"""Allocating memory, and globals."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from mlirc.dialects import views
from mlirc.dialects.arith.operators import Index
from mlirc.dialects.functions import VISIBILITIES
from mlirc.dialects.memref.layouts import is_identity, symbol_count
from mlirc.dialects.views.shapes import check_dynamic_sizes, check_same_element
from mlirc.ir import Attr, Body, Builder, Op, Operand, Operands, OptionalOperand, Result, Results, Type, Value
from mlirc.ir.attributes import unit
from mlirc.ir.constraints import AnyMemRef, RankedMemRef
from mlirc.ir.kinds import Kind, Number, Symbol, SymbolName, Text, Unit
from mlirc.ir.traits import ALLOCATES, ALLOCATION_SCOPE, PURE, RECURSIVE_EFFECTS, SYMBOL, TERMINATOR
from mlirc.ir.types import MemRefType, TensorType, i64, index
from mlirc.syntax.formats import Directive

if TYPE_CHECKING:
    from mlirc.syntax.parser import Parser
    from mlirc.syntax.printer import Printer

Alignment = Number(i64, "a positive power of two", lambda bytes: bytes > 0 and bytes.bit_count() == 1)
FlatMemRef = RankedMemRef.where("1D memref", lambda type: type.rank == 1)


def check_identity_layouts(op: Op) -> None:
    if not (is_identity(op.source.type) and is_identity(op.result.type)):
        raise op.error("source and result memref types should have identity layouts")


class AllocLike(Op, traits=ALLOCATES):
    dynamic_sizes = Operands(index)
    symbol_operands = Operands(index)
    alignment = Attr(Alignment, optional=True)
    memref = Result(RankedMemRef)
    syntax = "`(` $dynamic_sizes `)` (`` `[` $symbol_operands^ `]`)? attr-dict `:` type($memref)"

    @property
    def mixed_sizes(self) -> list[Index]:
        return views.mixed(self.memref.type.shape, self.dynamic_sizes)

    def verify_signature(self) -> None:
        check_dynamic_sizes(self, self.memref.type, self.dynamic_sizes)
        symbols = symbol_count(self.memref.type)
        if len(self.symbol_operands) != symbols:
            raise self.error(f"has {len(self.symbol_operands)} symbol operands, but the layout takes {symbols}")


class Alloc(AllocLike, name="memref.alloc"):
    """Heap memory, until it is deallocated."""

    result_names = "alloc"


class Alloca(AllocLike, name="memref.alloca"):
    """Stack memory, until the enclosing allocation scope ends."""

    result_names = "alloca"

    def verify(self) -> None:
        parent = self.parent
        while parent and not parent.has_trait(ALLOCATION_SCOPE) and hasattr(type(parent), "info"):
            parent = parent.parent
        if parent is None:
            raise self.error("requires an ancestor op that is an automatic allocation scope")


class Realloc(Op, name="memref.realloc"):
    """Frees `source` and gives a buffer of another length that starts with its elements."""

    source = Operand(FlatMemRef)
    dynamic_result_size = OptionalOperand(index)
    alignment = Attr(Alignment, optional=True)
    result = Result(FlatMemRef)
    syntax = "$source (`(` $dynamic_result_size^ `)`)? attr-dict `:` type($source) `to` type($result)"

    def verify_signature(self) -> None:
        source, result = self.source.type, self.result.type
        if source.memory_space is not result.memory_space:
            raise self.error("needs a source and a result in one memory space")
        check_identity_layouts(self)
        check_same_element(self, source, result)
        check_dynamic_sizes(self, result, self.operands[1:])


class Dealloc(Op, name="memref.dealloc"):
    memref = Operand(AnyMemRef)
    syntax = "$memref attr-dict `:` type($memref)"


class AllocaScope(Op, name="memref.alloca_scope", traits=RECURSIVE_EFFECTS | ALLOCATION_SCOPE):
    """Releases the stack memory that its body allocates."""

    results = Results()
    body_region = Body(arguments=(), terminator="memref.alloca_scope.return", yields="results", implicit=True)
    syntax = "(` ` `` ` ` `->` result-list($results)^):(` `)? $body_region attr-dict"


class AllocaScopeReturn(Op, name="memref.alloca_scope.return", traits=PURE | TERMINATOR):
    values = Operands()
    syntax = "attr-dict ($values^ `:` type($values))?"
    parents = ("memref.alloca_scope",)


def _parse_global_contents(p: Parser) -> tuple[Type, Any]:
    start, type = p.position, p.type()
    if not (isinstance(type, MemRefType) and type.is_static):
        raise p.error(f"type should be static shaped memref, but got '{type}'", start)
    if not p.accept("="):
        return type, None
    return type, unit if p.accept("uninitialized") else p.attribute(TensorType(type.shape, type.element))


def _print_global_contents(p: Printer, type: Type, value: Any) -> None:
    p.write(type)
    if value is not None:
        p.write(" = ", "uninitialized" if value is unit else p.show(value).removesuffix(f" : {p.show(value.type)}"))


Directive("GlobalContents", _parse_global_contents, _print_global_contents)


class Global(Op, name="memref.global", traits=SYMBOL):
    """A named buffer. Its `initial_value` is elements, unit for none, or absent if it is defined elsewhere."""

    sym_name = Attr(SymbolName)
    sym_visibility = Attr(Text, optional=True)
    memref_type = Attr(Kind("a static memref type", MemRefType, test=lambda type: type.is_static), name="type")
    initial_value = Attr(optional=True)
    constant = Attr(Unit)
    alignment = Attr(Alignment, optional=True)
    syntax = """($sym_visibility^)? (`constant` $constant^)? $sym_name `:`
        custom<GlobalContents>($memref_type, $initial_value) attr-dict"""

    def verify_signature(self) -> None:
        type, value = self.memref_type, self.initial_value
        if self.sym_visibility not in (None, *VISIBILITIES):
            raise self.error(f"visibility expected to be one of {', '.join(VISIBILITIES)}")
        if value is not None and value is not unit:
            given = getattr(value, "type", None)
            if (getattr(given, "shape", None), getattr(given, "element", None)) != (type.shape, type.element):
                raise self.error(f"initial value should be a unit or the elements of '{type}'")


class GetGlobal(Op, name="memref.get_global", traits=PURE):
    symbol = Attr(Symbol, name="name")
    result = Result(RankedMemRef.where("statically shaped memref", lambda type: type.is_static))
    syntax = "$symbol `:` type($result) attr-dict"
    refers_to = "symbol"

    def verify_target(self, target: Op | None) -> None:
        if not isinstance(target, Global):
            raise self.error(f"'{self.symbol}' does not reference a valid global memref")
        if target.memref_type is not self.result.type:
            raise self.error(f"result type does not match type '{target.memref_type}' of the global @{self.symbol}")


def alloc(b: Builder, sizes: Sequence[Index], element: Type) -> Value:
    shape, dynamic = views.split_as_given(sizes)
    return b(Alloc, dynamic, type=MemRefType(shape, element))


def alloca(b: Builder, sizes: Sequence[Index], element: Type) -> Value:
    shape, dynamic = views.split_as_given(sizes)
    return b(Alloca, dynamic, type=MemRefType(shape, element))
