"""LLVM's own types, and which builtin ones it shares."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar

from mlirc.ir import Attribute, Show, Type, registry
from mlirc.ir.constraints import Constraint, SignlessInteger, exactly, instance_of
from mlirc.ir.spelling import quoted
from mlirc.ir.types import FloatType, VectorType, i1

if TYPE_CHECKING:
    from mlirc.syntax.attribute_parser import AttributeParser


def _inner(type: Type, show: Show, enclosing: Type | None = None) -> str:
    """Inside one of this dialect's types, another that is wholly LLVM's needs no prefix."""
    meant = enclosing if enclosing and getattr(type, "is_reference", False) else type
    return show(type).removeprefix("!llvm.") if is_compatible(meant) else show(type)


def _parse_inner(p: AttributeParser) -> Any:
    if p.at_type():
        return p.type()
    start = p.position
    cls = registry.attributes.get(f"!llvm.{p.optional_keyword()}")
    if cls is None:
        raise p.error("expected an LLVM type", start)
    return cls.parse_body(p)


class VoidType(Type, name="llvm.void"):
    pass


class TokenType(Type, name="llvm.token"):
    pass


class LabelType(Type, name="llvm.label"):
    pass


class MetadataType(Type, name="llvm.metadata"):
    pass


class X86AMXType(Type, name="llvm.x86_amx"):
    pass


class PPCFP128Type(Type, name="llvm.ppc_fp128"):
    width: ClassVar[int] = 128


class PointerType(Type, name="llvm.ptr"):
    is_memory: ClassVar[bool] = True
    address_space: int = 0

    def spell_body(self, show: Show) -> str:
        return f"<{self.address_space}>" if self.address_space else ""

    @classmethod
    def parse_body(cls, p: AttributeParser) -> Attribute:
        if not p.accept("<"):
            return cls()
        address_space = _parse_count(p)
        p.expect(">")
        return cls(address_space)


def _parse_count(p: AttributeParser) -> int:
    start, count = p.position, p.integer()
    if not 0 <= count < 1 << 64:
        raise p.error("expected an unsigned integer", start)
    return count


class FunctionType(Type, name="llvm.func"):
    result: Type  # `void` for none
    inputs: tuple[Type, ...]
    is_variadic: bool = False

    @property
    def results(self) -> tuple[Type, ...]:
        return () if self.result is void else (self.result,)

    def canonical(self) -> Attribute:
        _refuse("function result", (self.result,), (FunctionType, MetadataType, LabelType))
        _refuse("function argument", self.inputs, (FunctionType, VoidType))
        return self

    def spell_body(self, show: Show) -> str:
        inputs = [_inner(each, show) for each in self.inputs] + ["..."] * self.is_variadic
        return f"<{_inner(self.result, show)} ({', '.join(inputs)})>"

    @classmethod
    def parse_body(cls, p: AttributeParser) -> Attribute:
        p.expect("<")
        result = _parse_inner(p)
        inputs = p.list_of(lambda: None if p.accept("...") else _parse_inner(p), "(", ")")
        if None in inputs[:-1]:
            raise ValueError("'...' must be the last argument")
        p.expect(">")
        return cls(result, tuple(filter(None, inputs)), None in inputs)


UNSTORABLE = (VoidType, LabelType, MetadataType, FunctionType, TokenType)


def _refuse(role: str, types: tuple[Type, ...], classes: tuple[type, ...]) -> None:
    for each in types:
        if isinstance(each, classes):
            raise ValueError(f"invalid {role} type: '{each}'")


class ArrayType(Type, name="llvm.array"):
    size: int
    element: Type

    def canonical(self) -> Attribute:
        _refuse("array element", (self.element,), UNSTORABLE)
        return self

    def spell_body(self, show: Show) -> str:
        return f"<{self.size} x {_inner(self.element, show)}>"

    @classmethod
    def parse_body(cls, p: AttributeParser) -> Attribute:
        p.expect("<")
        size = _parse_count(p)
        if not p.accept_character("x"):
            raise p.error("expected 'x'")
        element = _parse_inner(p)
        p.expect(">")
        return cls(size, element)


class StructType(Type, name="llvm.struct"):
    """One with a `name` may be opaque, and inside itself it is a reference: neither has members."""

    members: tuple[Type, ...]
    is_packed: bool = False
    name: str | None = None
    is_opaque: bool = False
    is_reference: bool = False

    def canonical(self) -> Attribute:
        _refuse("LLVM structure element", self.members, UNSTORABLE)
        return self

    def spell_body(self, show: Show) -> str:
        parts = [] if self.name is None else [quoted(self.name)]
        if self.is_opaque:
            parts.append("opaque")
        elif not self.is_reference:
            members = ", ".join(_inner(each, show, self) for each in self.members)
            parts.append(f"{'packed ' * self.is_packed}({members})")
        return f"<{', '.join(parts)}>"

    @classmethod
    def parse_body(cls, p: AttributeParser) -> Attribute:
        p.expect("<")
        parsed = _parse_named_struct(p, p.string()) if p.peek('"') else _parse_members(p, None)
        p.expect(">")
        return parsed


def _parse_members(p: AttributeParser, name: str | None) -> StructType:
    if p.accept("opaque"):
        if name is None:
            raise ValueError("only a struct with a name can be opaque")
        return StructType((), name=name, is_opaque=True)
    is_packed = p.accept("packed")
    return StructType(tuple(p.list_of(lambda: _parse_inner(p), "(", ")")), is_packed, name)


def _by_name(type: Attribute) -> str:
    """Text that is the same wherever a cycle of structs is entered."""
    return quoted(type.name) if isinstance(type, StructType) and type.name is not None else type.spell(_by_name)


def _parse_named_struct(p: AttributeParser, name: str) -> Attribute:
    # Like an alias, a name means one thing in a file. No alias can be spelled as these keys are.
    known, enclosing = f"struct {name}", f"inside struct {name}"
    if not p.accept(","):
        if enclosing not in p.aliases:
            raise ValueError("a struct may leave out its members only inside itself")
        return p.aliases[enclosing]
    if enclosing in p.aliases:
        raise ValueError(f"an enclosing struct is already called '{name}'")
    p.aliases[enclosing] = StructType((), name=name, is_reference=True)
    parsed = _parse_members(p, name)
    del p.aliases[enclosing]
    earlier = p.aliases.setdefault(known, parsed)
    if earlier is not parsed and earlier.spell(_by_name) != parsed.spell(_by_name):
        raise ValueError(f"struct '{name}' already has a different body")
    return parsed


class TargetType(Type, name="llvm.target"):
    """A type that only one target gives a meaning."""

    name: str
    types: tuple[Type, ...] = ()
    integers: tuple[int, ...] = ()

    @property
    def is_storable(self) -> bool:
        return self.name.startswith("spirv.") or self.name == "aarch64.svcount"

    @property
    def has_zero(self) -> bool:
        return self.name.startswith("spirv.")

    def spell_body(self, show: Show) -> str:
        return f"<{', '.join([quoted(self.name), *map(show, self.types), *map(str, self.integers)])}>"

    @classmethod
    def parse_body(cls, p: AttributeParser) -> Attribute:
        p.expect("<")
        name, types = p.string(), []
        integers: list[int] = []
        while p.accept(","):
            if integers or p.at_number():
                integers.append(_parse_count(p))
            else:
                types.append(_parse_inner(p))
        p.expect(">")
        return cls(name, tuple(types), tuple(integers))


void, token, ptr = VoidType(), TokenType(), PointerType()

FLOAT_NAMES = {"f16": "half", "bf16": "bfloat", "f32": "float", "f64": "double", "f80": "x86_fp80", "f128": "fp128"}

Float = Constraint(
    "LLVM floating-point", lambda t: isinstance(t, PPCFP128Type) or (isinstance(t, FloatType) and t.name in FLOAT_NAMES)
)
Pointer = instance_of("LLVM pointer", PointerType)
_Lane = SignlessInteger | Float | Pointer
Vector = instance_of("vector", VectorType).where("LLVM vector", lambda t: t.rank == 1 and _Lane.accepts(t.element))
Aggregate = instance_of("LLVM struct or array", StructType, ArrayType)
AnyLLVM = Constraint(
    "an LLVM type",
    lambda t: t.full_name.startswith("!llvm.") or _Lane.accepts(t) or (isinstance(t, VectorType) and t.rank == 1),
)
Storable = AnyLLVM.where(
    "an LLVM type with a size",
    lambda t: not (isinstance(t, UNSTORABLE) or getattr(t, "is_opaque", False)) and getattr(t, "is_storable", True),
)
Integers, Floats, Pointers, Bools = (each | Vector.of(each) for each in (SignlessInteger, Float, Pointer, exactly(i1)))


@lru_cache(1024)
def is_compatible(type: Type) -> bool:
    """Whether LLVM has `type` and every type inside it."""
    if isinstance(type, StructType):
        return all(map(is_compatible, type.members))
    if isinstance(type, FunctionType):
        return all(map(is_compatible, (type.result, *type.inputs)))
    if isinstance(type, VectorType):
        return bool(Vector.accepts(type))
    return is_compatible(type.element) if isinstance(type, ArrayType) else bool(AnyLLVM.accepts(type))


def member_type(container: Type, position: tuple[int, ...]) -> Type:
    """What a path of indices leads to in nested structs and arrays."""
    for index in position:
        if not isinstance(container, StructType | ArrayType):
            raise ValueError(f"expected an LLVM struct or array, not '{container}'")
        if not 0 <= index < (container.size if isinstance(container, ArrayType) else len(container.members)):
            raise ValueError(f"position {index} is out of bounds of '{container}'")
        container = container.element if isinstance(container, ArrayType) else container.members[index]
    return container


def lanes(type: Type) -> tuple[int, bool] | None:
    """The length of a vector and whether it is scalable; None for any other type."""
    return (type.size, any(type.scalable)) if isinstance(type, VectorType) else None
