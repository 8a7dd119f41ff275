"""The base classes of all attributes and types."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, dataclass_transform

from mlirc import catalog
from mlirc.ir import registry
from mlirc.ir.interned import Interned, Interning

Show = Callable[["Attribute"], str]


@dataclass_transform(eq_default=False, frozen_default=True)
class _Declared(Interned, metaclass=Interning):
    parameter_names: ClassVar[tuple[str, ...]] = ()
    parameter_defaults: ClassVar[dict[str, Any]] = {}


class Attribute(_Declared):
    """An immutable compile-time value. Equal parameters give the same object.

    A subclass annotates its parameters, like a dataclass; they must be hashable. One in a dialect passes
    `name="dialect.mnemonic"`. The text after that name is `<a, b>` of its parameters, unless it defines `spell_body`
    and `parse_body`.
    """

    sigil: ClassVar[str] = "#"
    full_name: ClassVar[str] = ""
    is_distinct: ClassVar[bool] = False
    """Each instance is its own value, and is freed with the last module that holds it."""

    is_spelled_once: ClassVar[bool] = False
    """It has an alias, so its size does not count towards the limits of what holds it."""

    def __init_subclass__(cls, name: str = "") -> None:
        cls.is_spelled_once = cls.alias is not Attribute.alias
        own = [key for key, hint in cls.__annotations__.items() if "ClassVar" not in str(hint)]
        cls.parameter_names += tuple(key for key in own if key not in cls.parameter_names)
        cls.parameter_defaults = cls.parameter_defaults | {key: vars(cls)[key] for key in own if key in vars(cls)}
        if name:
            cls.full_name = cls.sigil + name
            if not cls.__module__.startswith("mlirc."):
                registry.check_new_name(name)
                catalog.service("parameters").give_syntax(cls)
            registry.attributes[cls.full_name] = cls

    def canonical(self) -> Attribute:
        """Runs on each new set of parameters: raise ValueError, or give the attribute that they stand for."""
        return self

    def alias(self) -> str | None:
        """The stem of the name under which a file defines this once, at its top."""
        return None

    def spell(self, show: Show) -> str:
        """The text. Pass each nested attribute through `show`, which knows the aliases."""
        return self.full_name + self.spell_body(show)

    def spell_body(self, show: Show) -> str:
        return ""

    @classmethod
    def parse_body(cls, p: Any) -> Attribute:
        return cls()

    @property
    def number(self) -> Any:
        """The one integer or float that this holds, as a scalar or a splat; else None."""
        return None

    def replace(self, **changes: Any) -> Any:
        return type(self)(**dict(zip(self.parameter_names, self.params, strict=True)) | changes)

    def __str__(self) -> str:
        return self.spell(str)

    __repr__ = __str__

    if TYPE_CHECKING:
        # Most code knows from a verified op which subclass it holds.
        def __getattr__(self, name: str) -> Any: ...


class Type(Attribute):
    """The type of a value. It can also stand as an attribute."""

    sigil: ClassVar[str] = "!"
    is_memory: ClassVar[bool] = False
    """Its values refer to memory that ops can change."""
