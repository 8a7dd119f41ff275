"""What a module tells the linker and the loader, besides its functions and globals."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from mlirc.dialects.llvm.attributes import AnyArray, Rare, Signature, ZeroAttr
from mlirc.dialects.llvm.functions import Func
from mlirc.dialects.llvm.symbols import ADDRESS_SPACE, AddressOf, GlobalContent, Linked
from mlirc.dialects.llvm.types import Pointer
from mlirc.ir import Attr, Body, Op, Result, define
from mlirc.ir.attributes import SymbolRefAttr
from mlirc.ir.kinds import I32, AnyType, ArrayOf, Enumeration, Symbol, SymbolName, Text, Unit
from mlirc.ir.traits import NO_TERMINATOR, PURE, SYMBOL, SYMBOL_TABLE

if TYPE_CHECKING:
    from mlirc.syntax.parser import Parser
    from mlirc.syntax.printer import Printer


def _check_defining(op: Op, *others: str) -> None:
    if op.linkage not in ("external", "internal", "private", "weak", "weak_odr", "linkonce", "linkonce_odr", *others):
        raise op.error(f"cannot have '{op.linkage}' linkage")


class Alias(Linked, name="llvm.mlir.alias"):
    """Another name for the address that `initializer` returns."""

    alias_type = Attr(AnyType)
    thread_local = Attr(Unit, name="thread_local_")
    initializer = Body(terminator="llvm.return", arguments=())

    @property
    def addr_space(self) -> int | None:
        returned = self.initializer.entry.terminator.arg
        return returned.type.address_space if returned and Pointer.accepts(returned.type) else None

    @classmethod
    def parse(cls, p: Parser) -> Op:
        fields, attributes = cls.parse_heading(p), p.attributes()
        p.expect(":")
        return p.create(cls, alias_type=p.type(), attributes=attributes, regions=[p.region()], **fields)

    def print(self, p: Printer) -> None:
        self.print_heading(p)
        p.attributes(self, ["sym_name", "alias_type", *self.keywords])
        p.write(" : ", self.alias_type, " ")
        p.region(self.initializer, arguments=False)

    def verify(self) -> None:
        if not GlobalContent.accepts(self.alias_type):
            raise self.error(f"cannot have the type '{self.alias_type}'")
        if self.addr_space is None:
            raise self.error("initializer must return a pointer")
        _check_defining(self, "available_externally")
        self.check_initializer()


class IFunc(Linked, name="llvm.mlir.ifunc"):
    """A function whose address the loader gets by calling `resolver`."""

    function_type = Attr(Signature, name="i_func_type")
    resolver = Attr(Symbol)
    resolver_type = Attr(AnyType)
    address_space = ADDRESS_SPACE

    @classmethod
    def parse(cls, p: Parser) -> Op:
        fields = cls.parse_heading(p)
        p.expect(":")
        fields["function_type"] = p.type()
        p.expect(",")
        return p.create(cls, resolver_type=p.type(), resolver=p.symbol(), attributes=p.attributes(), **fields)

    def print(self, p: Printer) -> None:
        self.print_heading(p)
        p.write(" : ", (self.function_type, self.resolver_type), " ", SymbolRefAttr(self.resolver))
        p.attributes(self, ["sym_name", "function_type", "resolver", "resolver_type", *self.keywords])

    def verify(self) -> None:
        _check_defining(self)
        resolver = self.lookup(self.resolver)
        if not isinstance(resolver, Alias):
            if not isinstance(resolver, Func) or resolver.is_external or resolver.linkage == "available_externally":
                raise self.error("resolver must be a function that is defined here")
            if not Pointer.accepts(resolver.function_type.result):
                raise self.error("resolver must return a pointer")


class DSOLocalEquivalent(Op, name="llvm.dso_local_equivalent", traits=PURE):
    """The address of something in this library that acts as the function does."""

    function_name = Attr(Symbol)
    res = Result(Pointer)
    syntax = "$function_name attr-dict `:` type($res)"

    def verify(self) -> None:
        symbol = self.lookup(self.function_name)
        if not isinstance(symbol, Func | Alias) or symbol.linkage == "extern_weak":
            raise self.error("must name a function or an alias whose linkage is not 'extern_weak'")
        if isinstance(symbol, Alias):
            targets = [self.lookup(each.global_name) for each in symbol.walk(AddressOf)]
            if not targets or not all(isinstance(each, Func | Alias) for each in targets):
                raise self.error("must name an alias of a function")


class Comdat(Op, name="llvm.comdat", traits=SYMBOL | SYMBOL_TABLE | NO_TERMINATOR):
    """Holds the rules by which the linker picks among sections of one name."""

    sym_name = Attr(SymbolName)
    body = Body(arguments=())
    syntax = "$sym_name $body attr-dict"

    def verify(self) -> None:
        for op in self.body.entry.ops:
            if not isinstance(op, ComdatSelector):
                raise op.error("cannot be in a comdat, which holds only selectors")


class ComdatSelector(Op, name="llvm.comdat_selector", traits=SYMBOL):
    sym_name = Attr(SymbolName)
    comdat = Attr(Enumeration("any exactmatch largest nodeduplicate samesize"))
    syntax = "$sym_name $comdat attr-dict"


class _Structors(Op):
    """Functions that run as a program starts or ends."""

    priorities = Attr(ArrayOf(I32))
    data = Attr(AnyArray)

    def verify(self) -> None:
        if not len(self.functions) == len(self.priorities) == len(self.data.items):
            raise self.error("needs as many priorities and data as functions")
        if not all(isinstance(each, SymbolRefAttr | ZeroAttr) for each in self.data.items):
            raise self.error("each item of data must be a symbol or #llvm.zero")
        for name in self.functions:
            function = self.lookup(name)
            if not isinstance(function, Func) or function.is_external:
                raise self.error(f"'{name}' is not an LLVM function that is defined here")


def _structors(class_name: str, key: str) -> Any:
    syntax = f"`{key}` `=` $functions `,` `priorities` `=` $priorities `,` `data` `=` $data attr-dict"
    functions = Attr(ArrayOf(Symbol), name=key)
    return define(class_name, _Structors, f"llvm.mlir.global_{key}", functions=functions, syntax=syntax)


GlobalCtors = _structors("GlobalCtors", "ctors")
GlobalDtors = _structors("GlobalDtors", "dtors")


class LinkerOptions(Op, name="llvm.linker_options"):
    options = Attr(ArrayOf(Text))
    syntax = "$options attr-dict"
    parents = ("builtin.module",)


class ModuleFlags(Op, name="llvm.module_flags"):
    flags = Attr(ArrayOf(Rare("mlir.module_flag")))
    syntax = "$flags attr-dict"
    parents = ("builtin.module",)
