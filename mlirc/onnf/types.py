"""LLVM's types as they were written in 2020: in LLVM IR's own syntax, and with pointers that know their element."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from mlirc.dialects import llvm
from mlirc.dialects.llvm.types import FLOAT_NAMES
from mlirc.ir import Show, Type
from mlirc.ir.types import FloatType, IntegerType, VectorType, i8

if TYPE_CHECKING:
    from mlirc.syntax.attribute_parser import AttributeParser

_WORDS: dict[str, Type] = {word: FloatType(name) for name, word in FLOAT_NAMES.items()} | {"void": llvm.void}


class TypedPointer(llvm.PointerType):
    """Exists only in a module that is being read, or that was lowered in order to be printed this way."""

    pointee: Type = i8

    def spell(self, show: Show) -> str:
        return old_spelling(self) or llvm.PointerType(self.address_space).spell(show)


class Wrapped(Type):
    """For printing only: the type of a value in the llvm dialect, which then had no builtin types."""

    inner: Type

    def spell(self, show: Show) -> str:
        return old_spelling(self.inner) or show(self.inner)


def unwrapped(type: Type) -> Any:
    return type.inner if isinstance(type, Wrapped) else type


def old_spelling(type: Type) -> str | None:
    try:
        text = _text(type)
    except LookupError:
        return None
    return f"!llvm.{text}" if text.isidentifier() else f'!llvm<"{text}">'


def _text(type: Type) -> str:
    """Raises LookupError for a type with no such form, as an opaque pointer."""
    match type:
        case IntegerType(signedness=""):
            return f"i{type.width}"
        case FloatType():
            return FLOAT_NAMES[type.name]
        case llvm.VoidType():
            return "void"
        case TypedPointer():
            return _text(type.pointee) + (f" addrspace({type.address_space})*" if type.address_space else "*")
        case llvm.ArrayType():
            return f"[{type.size} x {_text(type.element)}]"
        case VectorType(rank=1, scalable=()):
            return f"<{type.size} x {_text(type.element)}>"
        case llvm.StructType(name=None):
            text = f"{{ {', '.join(map(_text, type.members))} }}" if type.members else "{}"
            return f"<{text}>" if type.is_packed else text
        case llvm.FunctionType():
            return f"{_text(type.result)} ({', '.join([*map(_text, type.inputs), *['...'] * type.is_variadic])})"
    raise LookupError(type)


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = re.findall(r"\.\.\.|\w+|\S", text)[::-1]

    def problem(self) -> ValueError:
        return ValueError(f"'{self.text}' is not an LLVM type")

    def accept(self, token: str) -> bool:
        return self.tokens[-1:] == [token] and bool(self.tokens.pop())

    def expect(self, pattern: str) -> str:
        if not (self.tokens and re.fullmatch(pattern, self.tokens[-1])):
            raise self.problem()
        return self.tokens.pop()

    def items(self, closing: str) -> list[Any]:
        """Types, with None for `...`."""
        found: list[Any] = []
        while not self.accept(closing):
            if found:
                self.expect(",")
            found.append(None if closing == ")" and self.accept("...") else self.type())
        return found

    def sequence(self, closing: str) -> tuple[int, Type]:
        size, _, element, _ = int(self.expect("[0-9]+")), self.expect("x"), self.type(), self.expect(re.escape(closing))
        return size, element

    def base(self) -> Type:
        if self.accept("["):
            return llvm.ArrayType(*self.sequence("]"))
        if self.accept("{"):
            return llvm.StructType(tuple(self.items("}")))
        if not self.accept("<"):
            word = self.expect("|".join([*_WORDS, "i[0-9]+"]))
            return _WORDS.get(word) or IntegerType(int(word[1:]))
        if self.accept("{"):
            members, _ = self.items("}"), self.expect(">")
            return llvm.StructType(tuple(members), True)
        size, element = self.sequence(">")
        return VectorType((size,), element)

    def type(self) -> Type:
        type = self.base()
        while True:
            if self.accept("*"):
                type = TypedPointer(0, type)
            elif self.accept("addrspace"):
                _, space, _, _ = map(self.expect, (r"\(", "[0-9]+", r"\)", r"\*"))
                type = TypedPointer(int(space), type)
            elif self.accept("("):
                inputs = self.items(")")
                if None in inputs[:-1]:
                    raise self.problem()
                type = llvm.FunctionType(type, tuple(filter(None, inputs)), None in inputs)
            else:
                return type


def parse_type(name: str, p: AttributeParser) -> Type | None:
    """`!llvm.i64` or `!llvm<"float*">`, with the parser just past the name."""
    if name == "!llvm" and p.accept("<") and p.peek('"'):
        reader = _Reader(p.string())
        p.expect(">")
    elif name.removeprefix("!llvm.") in _WORDS or re.fullmatch(r"!llvm\.i[0-9]+", name):
        reader = _Reader(name.removeprefix("!llvm."))
    else:
        return None
    type = reader.type()
    if reader.tokens:
        raise reader.problem()
    return type
