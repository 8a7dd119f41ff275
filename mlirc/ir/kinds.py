"""What an op's attribute may hold, how Python sees it, and how it is written in the op's own syntax."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, ClassVar

from mlirc.ir.affine import AffineMap
from mlirc.ir.attribute import Attribute, Show, Type
from mlirc.ir.attributes import (
    ArrayAttr,
    DenseArrayAttr,
    DictionaryAttr,
    FloatAttr,
    IntegerAttr,
    StringAttr,
    SymbolRefAttr,
    spell_scalar,
    unit,
)
from mlirc.ir.types import FunctionType, i1, i32, i64, index


class Kind:
    """Any attribute of the given classes, which Python sees as it is."""

    absent: Any = None
    """What Python sees where an optional attribute is not there."""
    keywords: dict[str, Attribute] | None = None
    """The whole syntax, where each value is one word."""
    has_own_syntax = False
    """Whether `parse` and `spell` differ from an attribute's usual text."""

    def __init__(self, description: str, *classes: type, test: Callable[[Any], object] | None = None) -> None:
        self.description = description
        self.classes = classes
        self.test = test

    def accepts(self, attribute: Any) -> bool:
        return isinstance(attribute, self.classes) and bool(self.test is None or self.test(attribute))

    def encode(self, value: Any) -> Any:
        if not isinstance(value, Attribute):
            raise TypeError(f"expected {self.description}, not {value!r}")
        return value

    def decode(self, attribute: Any) -> Any:
        return attribute

    def starts(self, p: Any) -> bool:
        """Whether the text at the parser's position is one of these, where it is optional."""
        return bool(p.at_attribute())

    def parse(self, p: Any) -> Attribute:
        attribute: Attribute = p.attribute()
        return attribute

    def spell(self, attribute: Any, show: Show) -> str:
        return show(attribute)


class Number(Kind):
    """An integer, boolean or float of one type, which its syntax leaves out."""

    has_own_syntax = True

    def __init__(self, type: Type, description: str = "", test: Callable[[Any], object] | None = None) -> None:
        super().__init__(description or f"a number of type {type}", IntegerAttr, FloatAttr)
        self.type = type
        self.test = lambda attribute: attribute.type is type and (test is None or test(attribute.value))

    def encode(self, value: Any) -> Attribute:
        return FloatAttr.of(value, self.type) if hasattr(self.type, "format") else IntegerAttr(int(value), self.type)

    def decode(self, attribute: Any) -> Any:
        return bool(attribute.value) if self.type is i1 else attribute.value

    def starts(self, p: Any) -> bool:
        return bool(p.at_number() or p.peek("true") or p.peek("false"))

    def parse(self, p: Any) -> Attribute:
        attribute: Attribute = p.attribute(self.type)
        return attribute

    def spell(self, attribute: Any, show: Show) -> str:
        return spell_scalar(attribute.params[0], self.type)


class _Unit(Kind):
    absent = False

    def encode(self, value: Any) -> Any:
        return unit if value else None

    def decode(self, attribute: Any) -> bool:
        return True


class _Text(Kind):
    has_own_syntax = True

    def encode(self, value: Any) -> Attribute:
        return StringAttr(value)

    def decode(self, attribute: Any) -> Any:
        return attribute.value

    def starts(self, p: Any) -> bool:
        return bool(p.peek('"'))

    def parse(self, p: Any) -> Attribute:
        return StringAttr(p.string())


class Word(_Text):
    """One of these strings, written with no quotes."""

    def __init__(self, *words: str) -> None:
        super().__init__(f"one of {', '.join(words)}", StringAttr, test=lambda text: text.value in words)
        self.keywords = {word: StringAttr(word) for word in words}


class _SymbolName(_Text):
    def starts(self, p: Any) -> bool:
        return bool(p.peek("@"))

    def parse(self, p: Any) -> Attribute:
        return StringAttr(p.symbol())

    def spell(self, attribute: Any, show: Show) -> str:
        return str(SymbolRefAttr(attribute.value))


class _Symbol(Kind):
    def encode(self, value: Any) -> Attribute:
        return SymbolRefAttr(value)

    def decode(self, attribute: Any) -> Any:
        return attribute.root

    def starts(self, p: Any) -> bool:
        return bool(p.peek("@"))


class Integers(Kind):
    """A dense array, seen as a tuple and written `[1, 2]`."""

    has_own_syntax = True

    def __init__(self, element: Type) -> None:
        super().__init__(f"a dense array of {element}", DenseArrayAttr, test=lambda array: array.element is element)
        self.element = element

    def encode(self, value: Iterable[int]) -> Attribute:
        return DenseArrayAttr(self.element, tuple(map(int, value)))

    def decode(self, attribute: Any) -> Any:
        return attribute.values

    def starts(self, p: Any) -> bool:
        return bool(p.peek("["))

    def parse(self, p: Any) -> Attribute:
        return self.encode(p.list_of(lambda: p.scalar_bits(self.element), "[", "]"))

    def spell(self, attribute: Any, show: Show) -> str:
        return f"[{', '.join(spell_scalar(value, self.element) for value in attribute.values)}]"


class ArrayOf(Kind):
    """An array attribute, seen as a tuple of what its items are seen as."""

    def __init__(self, item: Kind) -> None:
        description = f"an array with each item {item.description}"
        super().__init__(description, ArrayAttr, test=lambda array: all(map(item.accepts, array.items)))
        self.item = item

    def encode(self, value: Iterable[Any]) -> Attribute:
        return ArrayAttr(tuple(each if self.item.accepts(each) else self.item.encode(each) for each in value))

    def decode(self, attribute: Any) -> Any:
        return tuple(map(self.item.decode, attribute.items))

    def starts(self, p: Any) -> bool:
        return bool(p.peek("["))


class Enumeration(Kind):
    """An integer that is seen, and written, as the name of its case. Pass a dictionary where numbers skip."""

    def __init__(self, cases: str | dict[str, int], type: Type = i64) -> None:
        numbers = {case: n for n, case in enumerate(cases.split())} if isinstance(cases, str) else cases
        self.keywords = {case: IntegerAttr(number, type) for case, number in numbers.items()}
        self.names = {attribute: case for case, attribute in self.keywords.items()}
        super().__init__(f"one of {', '.join(numbers)}", IntegerAttr, test=self.names.__contains__)

    def encode(self, value: Any) -> Attribute:
        if not self.keywords or value not in self.keywords:
            raise ValueError(f"expected {self.description}, not {value!r}")
        return self.keywords[value]

    def decode(self, attribute: Any) -> str:
        return self.names[attribute]


class EnumAttr(Attribute):
    """A dialect attribute that is one of `cases`, written `#dialect.name<case>`."""

    cases: ClassVar[tuple[str, ...]] = ()
    value: str

    def canonical(self) -> Attribute:
        if self.value not in self.cases:
            raise ValueError(f"expected one of {', '.join(self.cases)}")
        return self

    def spell_body(self, show: Show) -> str:
        return f"<{self.value}>"

    @classmethod
    def parse_body(cls, p: Any) -> Attribute:
        p.expect("<")
        value = p.keyword(cls.cases)
        p.expect(">")
        return cls(value)


class KeywordAttr(EnumAttr):
    """The same, but written `#dialect<name case>`."""

    def spell(self, show: Show) -> str:
        return f"{self.full_name.replace('.', '<')} {self.value}>"

    @classmethod
    def parse_body(cls, p: Any) -> Attribute:
        return cls(p.keyword(cls.cases))


class FlagsAttr(Attribute):
    """A dialect attribute that is a set of `flags`, written `<a, b>`, `<none>`, or `<every>` for all."""

    flags: ClassVar[tuple[str, ...]] = ()
    every: ClassVar[str] = ""
    separator: ClassVar[str] = ", "
    value: tuple[str, ...] = ()

    def canonical(self) -> Attribute:
        if unknown := set(self.value) - {*self.flags, self.every, "none"}:
            raise ValueError(f"'{min(unknown)}' is not one of {', '.join(self.flags)}")
        ordered = tuple(flag for flag in self.flags if flag in self.value or self.every in self.value)
        return self if ordered == self.value else type(self)(ordered)

    def spell_body(self, show: Show) -> str:
        return (
            f"<{self.every if self.every and self.value == self.flags else self.separator.join(self.value) or 'none'}>"
        )

    @classmethod
    def parse_body(cls, p: Any) -> Attribute:
        return cls(tuple(p.list_of(p.keyword, "<", ">")))


class DialectKind(Kind):
    """A dialect's attribute, written without its name. An `EnumAttr` or `FlagsAttr` is seen as its `value`.

    With `bare`, an `EnumAttr` is written as the case alone.
    """

    has_own_syntax = True

    def __init__(self, cls: Any, bare: bool = False) -> None:
        super().__init__(f"a {cls.full_name}", cls)
        self.cls = cls
        self.is_wrapper = issubclass(cls, EnumAttr | FlagsAttr)
        if bare:
            self.keywords = {case: self.cls(case) for case in self.cls.cases}

    def encode(self, value: Any) -> Any:
        return self.cls(value) if self.is_wrapper else super().encode(value)

    def decode(self, attribute: Any) -> Any:
        return attribute.value if self.is_wrapper else attribute

    def starts(self, p: Any) -> bool:
        return bool(p.peek("<") or p.peek("#"))

    def parse(self, p: Any) -> Attribute:
        attribute: Attribute = p.attribute() if p.peek("#") else self.cls.parse_body(p)
        return attribute

    def spell(self, attribute: Any, show: Show) -> str:
        return show(attribute).removeprefix(attribute.full_name)


AnyAttribute = Kind("an attribute", Attribute)
Typed = Kind("a typed attribute", Attribute, test=lambda attribute: getattr(attribute, "type", None))
AnyType = Kind("a type", Type)
Signature = Kind("a function type", FunctionType)
Map = Kind("an affine map", AffineMap)
Dictionary = Kind("a dictionary", DictionaryAttr)
Unit = _Unit("a unit attribute", type(unit))
Text = _Text("a string", StringAttr)
SymbolName = _SymbolName("a string", StringAttr)
Symbol = _Symbol("a flat symbol reference", SymbolRefAttr, test=lambda symbol: not symbol.nested)
Bool, I32, I64, IndexNumber = Number(i1), Number(i32), Number(i64), Number(index)
I32Array, I64Array = Integers(i32), Integers(i64)
