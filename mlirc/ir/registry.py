"""The dialects, ops, types and attributes that have been declared."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from mlirc import catalog

if TYPE_CHECKING:
    from mlirc.ir.attribute import Attribute, Type
    from mlirc.ir.builder import Builder
    from mlirc.ir.handles import Value
    from mlirc.ir.schema import OpInfo

    ConstantBuilder = Callable[[Builder, Any, Type], Value]

ops: dict[str, OpInfo] = {}
attributes: dict[str, type[Attribute]] = {}  # by name with its sigil: `#arith.fastmath`, `!llvm.ptr`
dialects: dict[str, Dialect] = {}


class Dialect:
    """Declares a dialect.

    `rules` names its canonical `Rules` as `module:name`. `constant` builds the op for a folded value or a
    Python number; the default is `arith.constant`. `rare` names a module of seldom-used ops and attributes, which
    is imported only when a name is not found without it.
    """

    def __init__(
        self, name: str, *, rules: str | None = None, constant: ConstantBuilder | None = None, rare: str | None = None
    ) -> None:
        self.name = name
        self.rules = rules
        self.constant = constant
        self.rare = rare
        dialects[name] = self


def find_dialect(name: str) -> Dialect | None:
    if name not in dialects and name in catalog.DIALECTS:
        catalog.module(catalog.DIALECTS[name])
    return dialects.get(name)


def _find(name: str, dialect_name: str, declared: dict[str, Any]) -> Any:
    dialect = None if name in declared else find_dialect(dialect_name)
    if dialect and dialect.rare and name not in declared:
        catalog.module(dialect.rare)
    return declared.get(name)


def find_op(name: str) -> OpInfo | None:
    return _find(name, name.partition(".")[0], ops)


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
