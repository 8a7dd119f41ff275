"""Attributes that are written `<key = value, ...>`, declared by a row of text."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any, ClassVar, NamedTuple

from mlirc.ir import Attribute, Show, Type, registry
from mlirc.ir.attributes import DistinctAttr, FloatAttr, IntegerAttr, SymbolRefAttr
from mlirc.ir.locations import FusedLocation
from mlirc.ir.spelling import quoted
from mlirc.ir.types import i1


class Holder(NamedTuple):
    """How one parameter is read and written. An optional one that is `default` is left out."""

    parse: Callable[[Any], Any]
    spell: Callable[[Any, Show], str] = lambda value, show: str(value)
    default: Any = None


def keyword(choices: Collection[str], default: str | None = None) -> Holder:
    return Holder(lambda p: p.keyword(choices), default=default)


def attribute(description: str, accepts: Callable[[Any], object]) -> Holder:
    def parse(p: Any) -> Attribute:
        start, parsed = p.position, p.attribute()
        if not accepts(parsed):
            raise p.error(f"expected {description}", start)
        result: Attribute = parsed
        return result

    return Holder(parse, lambda value, show: show(value))


def _instance(description: str, cls: type) -> Holder:
    return attribute(description, lambda value: isinstance(value, cls))


def _stripped(mnemonic: str) -> Holder:
    """Where only one class can stand, its name is left out."""
    name = f"#llvm.{mnemonic}"
    in_full = attribute(f"a {name}", lambda value: value.full_name == name).parse
    return Holder(
        lambda p: registry.attributes[name].parse_body(p) if p.peek("<") else in_full(p),
        lambda value, show: show(value).removeprefix(name) or name,
    )


def _several(item: Holder) -> Holder:
    def parse(p: Any) -> tuple[Any, ...]:
        items = [item.parse(p)]
        while True:
            comma = p.position
            if not (p.accept(",") and (p.peek("#") or p.peek("<"))):  # else it comes before the next key
                p.position = comma
                return tuple(items)
            items.append(item.parse(p))

    return Holder(parse, lambda items, show: ", ".join(item.spell(each, show) for each in items), ())


HOLDERS: dict[str, Holder] = {
    "text": Holder(lambda p: p.string(), lambda text, show: quoted(text)),
    "int": Holder(lambda p: p.integer(), default=0),
    "stated_int": Holder(lambda p: p.integer()),
    "bool": Holder(lambda p: p.keyword(("true", "false")) == "true", lambda flag, show: str(flag).lower(), False),
    "Any": _instance("an attribute", Attribute),
    "Bool": attribute("true or false", lambda value: isinstance(value, IntegerAttr) and value.type is i1),
    "Integer": _instance("an integer", IntegerAttr),
    "Float": _instance("a float", FloatAttr),
    "Type": _instance("a type", Type),
    "Symbol": _instance("a symbol", SymbolRefAttr),
    "Distinct": _instance("a distinct attribute", DistinctAttr),
    "Location": _instance("a fused location", FusedLocation),
}


def _holder(word: str, holders: dict[str, Holder]) -> Holder:
    if word.endswith("[]"):
        return _several(_holder(word[:-2], holders))
    return holders.get(word) or _stripped(word)


class Record(Attribute):
    """`record[key]` is the value of a parameter."""

    holders: ClassVar[dict[str, Holder]]
    required: ClassVar[set[str]]
    has_alias: ClassVar[bool]
    roles: ClassVar[list[str]]
    """The kinds of node that it can stand for."""
    values: tuple[Any, ...]

    @classmethod
    def of(cls, **given: Any) -> Record:
        if missing := cls.required - set(given):
            raise ValueError(f"{cls.full_name} needs its parameter '{min(missing)}'")
        return cls(tuple(given.get(key, holder.default) for key, holder in cls.holders.items()))

    def __getitem__(self, key: str) -> Any:
        return self.values[list(self.holders).index(key)]

    def alias(self) -> str | None:
        return self.full_name.removeprefix("#llvm.") if self.has_alias else None

    def spell_body(self, show: Show) -> str:
        entries = [
            f"{key} = {holder.spell(value, show)}"
            for (key, holder), value in zip(self.holders.items(), self.values, strict=True)
            if key in self.required or value != holder.default
        ]
        return f"<{', '.join(entries)}>" if entries or "bare" not in self.roles else ""

    @classmethod
    def parse_body(cls, p: Any) -> Attribute:
        given: dict[str, Any] = {}

        def entry() -> None:
            key = p.keyword([key for key in cls.holders if key not in given])
            p.expect("=")
            given[key] = cls.holders[key].parse(p)

        if p.peek("<") or "bare" not in cls.roles:
            p.list_of(entry, "<", ">")
        return cls.of(**given)


def declare(rows: dict[str, str], holders: dict[str, Holder]) -> None:
    """A record for each mnemonic.

    A row has `key:holder` for each parameter, with `?` if it is optional; a holder is a key of `holders` or the
    mnemonic of another attribute, with `[]` for several. Any other word is a role. With `alias` a file names it at
    its top, and with `bare` it has no brackets when it is empty.
    """
    holders = HOLDERS | holders
    for mnemonic, row in rows.items():
        parameters = dict(word.split(":") for word in row.split() if ":" in word)
        roles = [word for word in row.split() if ":" not in word]
        body = {
            "holders": {key: _holder(word.rstrip("?"), holders) for key, word in parameters.items()},
            "required": {key for key, word in parameters.items() if not word.endswith("?")},
            "has_alias": "alias" in roles,
            "roles": roles,
        }
        type(mnemonic, (Record,), body, name=f"llvm.{mnemonic}")


def in_role(role: str) -> Holder:
    return attribute(f"a {role} attribute", lambda value: isinstance(value, Record) and role in value.roles)
