"""Globals and their addresses, and what they share with functions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from mlirc.dialects.llvm.attributes import (
    ALIGNMENT,
    CONVENTIONS,
    LINKAGE,
    AnyArray,
    LinkageAttr,
    Rare,
    UnnamedAddr,
    Visibility,
    ZeroAttr,
)
from mlirc.dialects.llvm.types import UNSTORABLE, AnyLLVM, ArrayType, FunctionType, Pointer, TargetType, ptr
from mlirc.dialects.llvm.values import string_type
from mlirc.ir import Attr, Attribute, Body, Derived, Op, Result
from mlirc.ir.access import is_pure
from mlirc.ir.attributes import ArrayAttr, StringAttr, SymbolRefAttr
from mlirc.ir.kinds import AnyType, ArrayOf, Kind, Number, Symbol, Text, Unit
from mlirc.ir.spelling import keyword_or_quoted
from mlirc.ir.traits import ISOLATED, PURE, SYMBOL, SYMBOL_TABLE
from mlirc.ir.types import i32

if TYPE_CHECKING:
    from mlirc.syntax.parser import Parser
    from mlirc.syntax.printer import Printer

COMDAT = Attr(Kind("a symbol reference", SymbolRefAttr), optional=True)
ADDRESS_SPACE = Attr(Number(i32, "an i32 that is not negative", lambda value: value >= 0), default=0)
GlobalContent = AnyLLVM.where(
    "a type that a global can have", lambda type: isinstance(type, FunctionType) or not isinstance(type, UNSTORABLE)
)


class Linked(Op, traits=SYMBOL | ISOLATED):
    """Something that the linker sees."""

    sym_name = Attr(Text)
    linkage = LINKAGE
    dso_local = Attr(Unit)
    visibility = Attr(Visibility, name="visibility_", default="")
    unnamed_addr = Attr(UnnamedAddr, default="")

    keywords: ClassVar[dict[str, Any]] = {
        "linkage": LinkageAttr.cases,
        "visibility": ("hidden", "protected"),
        "thread_local": ("thread_local",),
        "unnamed_addr": ("local_unnamed_addr", "unnamed_addr"),
        "constant": ("constant",),
        "c_conv": CONVENTIONS,
    }
    """The fields that are written before the name, in order, with the words for each."""

    def __init_subclass__(cls) -> None:
        cls.keywords = {field: words for field, words in Linked.keywords.items() if hasattr(cls, field)}

    @classmethod
    def parse_heading(cls, p: Parser) -> dict[str, Any]:
        fields = {field: word for field, words in cls.keywords.items() if (word := p.optional_keyword(words))}
        return fields | {"sym_name": p.symbol()}

    def print_heading(self, p: Printer, unspoken: tuple[str, ...] = ()) -> None:
        words = [field if value is True else value for field in self.keywords if (value := getattr(self, field))]
        p.write(*[f" {word}" for word in words if word not in unspoken], " @", keyword_or_quoted(self.sym_name))

    def check_comdat(self) -> None:
        if not self.comdat:
            return
        found = self.lookup(self.comdat.root)
        for name in self.comdat.nested:
            found = found.lookup(name) if found and found.has_trait(SYMBOL_TABLE) else None
        if found is None or found.name != "llvm.comdat_selector":
            raise self.error(f"{self.comdat} is not a comdat selector")

    def check_initializer(self) -> None:
        if not (self.parent and self.parent.has_trait(SYMBOL_TABLE)):
            raise self.error("must appear at the module level")
        for op in () if self.initializer.is_empty else self.initializer.entry.ops:
            if not is_pure(op):
                raise op.error("has side effects, so it cannot be in an initializer")


def parse_comdat(p: Parser) -> Attribute | None:
    if not p.accept("comdat"):
        return None
    p.expect("(")
    reference: Attribute = p.attribute()
    p.expect(")")
    if not isinstance(reference, SymbolRefAttr):
        raise ValueError("expected a comdat symbol")
    return reference


def _is_zero(value: Attribute) -> bool:
    if isinstance(value, ArrayAttr):
        return all(map(_is_zero, value.items))
    return isinstance(value, ZeroAttr) or value.number == 0


class Global(Linked, name="llvm.mlir.global"):
    """Starts as `value`, or as what `initializer` returns. With neither, it is undefined or defined elsewhere."""

    global_type = Attr(AnyType)
    constant = Attr(Unit)
    thread_local = Attr(Unit, name="thread_local_")
    externally_initialized = Attr(Unit)
    value = Attr(optional=True)
    alignment = ALIGNMENT
    addr_space = ADDRESS_SPACE
    section = Attr(Text, optional=True)
    comdat = COMDAT
    dbg_exprs = Attr(ArrayOf(Rare("di_global_variable_expression")), optional=True)
    target_specific_attrs = Attr(AnyArray, optional=True)
    initializer = Body(terminator="llvm.return", yields=Derived(lambda type: type, "global_type"), optional=True)

    @property
    def is_external(self) -> bool:
        return not self.value and self.initializer.is_empty and self.linkage in ("external", "extern_weak")

    @classmethod
    def parse(cls, p: Parser) -> Op:
        fields = cls.parse_heading(p)
        p.expect("(")
        value = None if p.peek(")") else p.attribute()
        p.expect(")")
        comdat, attributes = parse_comdat(p), p.attributes()
        if p.accept(":"):
            type, body = p.type(), p.region() if p.peek("{") else None
        elif isinstance(value, StringAttr):
            type, body = string_type(value), None
        else:
            raise p.error("expected ':' and a type, which only a string may leave out")
        return p.create(
            cls, value=value, comdat=comdat, global_type=type, attributes=attributes, regions=[body], **fields
        )

    def print(self, p: Printer) -> None:
        self.print_heading(p)
        p.write("(", self.value or "", ")", f" comdat({self.comdat})" if self.comdat else "")
        shown = "sym_name global_type value comdat linkage visibility_ thread_local_ unnamed_addr constant".split()
        p.dictionary({name: each for name, each in self.attributes.items() if name not in shown})
        if not isinstance(self.value, StringAttr):
            p.write(" : ", self.global_type)
        if not self.initializer.is_empty:
            p.write(" ")
            p.region(self.initializer, arguments=False)

    def verify(self) -> None:
        type, value = self.global_type, self.value
        if not GlobalContent.accepts(type):
            raise self.error(f"cannot have the type '{type}'")
        if isinstance(value, StringAttr) and type is not string_type(value):
            raise self.error(f"holds a string, so its type must be '{string_type(value)}'")
        if isinstance(type, TargetType) and (value or not type.has_zero):
            raise self.error(f"cannot hold such a value of '{type}'")
        if value and not self.initializer.is_empty:
            raise self.error("cannot have both a value and an initializer")
        if self.linkage == "common" and value and not _is_zero(value):
            raise self.error("has 'common' linkage, so its value must be zero")
        if self.linkage == "appending" and not isinstance(type, ArrayType):
            raise self.error("has 'appending' linkage, so it must be an array")
        self.check_comdat()
        self.check_initializer()


class AddressOf(Op, name="llvm.mlir.addressof", traits=PURE):
    global_name = Attr(Symbol)
    res = Result(Pointer, default_type=ptr)
    syntax = "$global_name attr-dict `:` type($res)"
    refers_to = "global_name"

    def verify_target(self, symbol: Op | None) -> None:
        if not isinstance(symbol, Linked):
            raise self.error(f"'{self.global_name}' is not an LLVM global, function, alias or ifunc")
        if getattr(symbol, "addr_space", self.res.type.address_space) != self.res.type.address_space:
            raise self.error(f"must point into the address space of '{self.global_name}'")
