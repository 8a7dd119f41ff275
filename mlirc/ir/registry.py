"""The dialects, ops, types and attributes that have been declared."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from mlirc import catalog, plugins

if TYPE_CHECKING:
    from mlirc.ir.attribute import Attribute, Type
    from mlirc.ir.builder import Builder
    from mlirc.ir.handles import Value
    from mlirc.ir.schema import OpInfo
    from mlirc.rewrite import Lowering, Rules

    ConstantBuilder = Callable[[Builder, Any, Type], Value]

ops: dict[str, OpInfo] = {}
attributes: dict[str, type[Attribute]] = {}  # by name with its sigil: `#arith.fastmath`, `!llvm.ptr`
dialects: dict[str, Dialect] = {}


class Dialect:
    """Declares a dialect, before its ops and types.

    `rules` are its canonical `Rules`. `lowering` takes its ops and types to other dialects, as the first step of the
    road. Either may be set later, or be named as `module:name` to be imported when it is needed.

    `constant` builds the op for a folded value or a Python number; the default is `arith.constant`. `rare` names a
    module of seldom-used ops and attributes, which is imported only when a name is not found without it.
    """

    def __init__(
        self,
        name: str,
        *,
        rules: Rules | str | None = None,
        lowering: Lowering | str | None = None,
        constant: ConstantBuilder | None = None,
        rare: str | None = None,
    ) -> None:
        self.is_built_in = sys._getframe(1).f_globals.get("__name__", "").startswith("mlirc.")
        if not self.is_built_in:
            if name in catalog.DIALECTS or not name.isidentifier():
                raise TypeError(f"a new dialect cannot be called '{name}'")
            plugins.note_extension()
        self.name = name
        self.rules = rules
        self.lowering = lowering
        self.constant = constant
        self.rare = rare
        dialects[name] = self


def check_new_name(name: str) -> None:
    """For an op, type or attribute that is declared outside mlirc."""
    prefix, _, mnemonic = name.partition(".")
    if not mnemonic or prefix not in dialects or dialects[prefix].is_built_in:
        raise TypeError(f"'{name}' must be named 'dialect.name', after a Dialect of your own that is declared first")


def find_dialect(name: str) -> Dialect | None:
    """Importing also waits for another thread that is still declaring the dialect."""
    if name in catalog.DIALECTS:
        catalog.module(catalog.DIALECTS[name])
    elif name not in dialects:
        plugins.load_installed()
    return dialects.get(name)


def _find(name: str, dialect_name: str, declared: dict[str, Any]) -> Any:
    dialect = find_dialect(dialect_name)
    if dialect and dialect.rare and name not in declared:
        catalog.module(dialect.rare)
    return declared.get(name)


def find_op(name: str) -> OpInfo | None:
    return _find(name, name.partition(".")[0], ops)


def op_class(name: str) -> Any:
    """For an op that exists, whose dialect should not be imported until it is needed."""
    info = find_op(name)
    assert info, name
    return info.cls


def find_attribute(name: str) -> type[Attribute] | None:
    return _find(name, name[1:].partition(".")[0], attributes)


def load_everything() -> None:
    for name in catalog.DIALECTS:
        dialect = find_dialect(name)
        if dialect and dialect.rare:
            catalog.module(dialect.rare)


def constant_builder(dialect_name: str) -> ConstantBuilder:
    for name in (dialect_name, "arith"):
        dialect = find_dialect(name)
        if dialect and dialect.constant:
            return dialect.constant
    raise LookupError("no dialect can build a constant")
