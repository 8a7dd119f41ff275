"""The syntax of a user's type or attribute that gives none: its parameters, as in `!poly.poly<3, f32>`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, get_args, get_origin, get_type_hints

from mlirc.ir import Attribute, Show, Type
from mlirc.ir.spelling import quoted


def _reader(hint: Any) -> Callable[[Any], Any] | None:
    if get_origin(hint) is tuple and get_args(hint)[1:] == (...,) and (item := _reader(get_args(hint)[0])):
        return lambda p: tuple(p.list_of(lambda: item(p), "[", "]"))
    if isinstance(hint, type) and issubclass(hint, Attribute):
        return lambda p: _checked(p.type() if issubclass(hint, Type) else p.attribute(), hint)
    plain = {
        int: lambda p: p.integer(),
        str: lambda p: p.string(),
        bool: lambda p: p.keyword(("true", "false")) == "true",
    }
    return plain.get(hint)


def _checked(found: Attribute, wanted: type) -> Attribute:
    if not isinstance(found, wanted):
        raise ValueError(f"expected {wanted.__name__}, not '{found}'")
    return found


def _spelled(value: Any, show: Show) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(_spelled(each, show) for each in value)}]"
    return (
        show(value) if isinstance(value, Attribute) else quoted(value) if isinstance(value, str) else str(value).lower()
    )


def give_syntax(cls: Any) -> None:
    if not cls.parameter_names or cls.spell_body is not Attribute.spell_body or cls.spell is not Attribute.spell:
        return
    hints = get_type_hints(cls, localns={cls.__name__: cls})
    readers: Any = {name: _reader(hints[name]) for name in cls.parameter_names}
    for name in (name for name, reader in readers.items() if reader is None):
        raise TypeError(
            f"'{name}' must be an int, str, bool, type, attribute or tuple of one of them, "
            f"unless {cls.__name__} defines spell_body and parse_body"
        )

    def parse_body(cls: Any, p: Any) -> Attribute:
        values: list[Any] = []
        for read in readers.values():
            p.expect("," if values else "<")
            values.append(read(p))
        p.expect(">")
        return cls(*values)

    cls.parse_body = classmethod(parse_body)
    cls.spell_body = lambda self, show: f"<{', '.join(_spelled(each, show) for each in self.params)}>"
