"""The fields that an op class declares."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from mlirc.ir.attribute import Type
from mlirc.ir.constraints import Constraint, exactly, instance_of
from mlirc.ir.kinds import AnyAttribute, Kind, Unit
from mlirc.ir.schema import Derivation, Field

if TYPE_CHECKING:
    from mlirc.ir.handles import Block, Region, Value  # noqa: F401

OPERAND, RESULT, ATTRIBUTE, REGION, SUCCESSOR = range(5)
ONE, OPTIONAL, MANY = range(3)

Seen = TypeVar("Seen")


class Derived:
    """A type, or a tuple of types, that `function` gives from other fields.

    It is passed the type of a value, a tuple of types for a variadic group, or an attribute as Python sees
    it. Its answers are remembered. With no function, the type is that of the one field.
    """

    def __init__(self, function: Callable[..., Any] | None, *sources: str) -> None:
        self.function = function
        self.sources = sources


def derivation(source: str | Derived, fields: dict[str, Field]) -> Derivation:
    derived = Derived(None, source) if isinstance(source, str) else source
    return Derivation(tuple(fields[name] for name in derived.sources), derived.function)


class Declaration(Generic[Seen]):
    kind: int
    arity = ONE

    def configure(self, field: Field, fields: dict[str, Field]) -> None:
        """Fill in the core's table, once all the op's fields exist."""

    if TYPE_CHECKING:

        def __get__(self, op: object, owner: object = None) -> Seen: ...

        def __set__(self, op: object, value: Any) -> None: ...


class _Typed(Declaration[Seen]):
    """`allowed` is a constraint, a class of types or the one type.

    `like` names a field with the same type, or is `Derived`. `default_type` is assumed where the op's syntax
    leaves an optional type out.
    """

    def __init__(
        self,
        allowed: Constraint | Type | type[Type] | None = None,
        *,
        like: str | Derived | None = None,
        default_type: Type | None = None,
    ) -> None:
        if isinstance(allowed, type) and issubclass(allowed, Type):
            allowed = instance_of(allowed.full_name or allowed.__name__, allowed)
        if not isinstance(allowed, Constraint | Type | None):
            raise TypeError(f"a field allows a type, a class of types or a Constraint, not {allowed!r}")
        self.fixed_type = allowed if isinstance(allowed, Type) else None
        self.constraint = exactly(allowed) if isinstance(allowed, Type) else allowed
        self.like = like
        self.default_type = default_type

    def configure(self, field: Field, fields: dict[str, Field]) -> None:
        field.fixed_type = self.fixed_type
        field.default_type = self.default_type
        if self.like:
            field.derivation = derivation(self.like, fields)


class Operand(_Typed["Value"]):
    kind = OPERAND


class OptionalOperand(_Typed["Value | None"]):
    kind, arity = OPERAND, OPTIONAL


class Operands(_Typed["tuple[Value, ...]"]):
    kind, arity = OPERAND, MANY


class Result(_Typed["Value"]):
    kind = RESULT


class OptionalResult(_Typed["Value | None"]):
    kind, arity = RESULT, OPTIONAL


class Results(_Typed["tuple[Value, ...]"]):
    kind, arity = RESULT, MANY


class Attr(Declaration[Any]):
    """`name` is its name in MLIR, if not the field's.

    With a `default` it is always there, and is left out of custom syntax when it has that value. If it is
    also `optional`, the default is only what Python sees in its absence.
    """

    kind = ATTRIBUTE

    def __init__(self, holds: Kind = AnyAttribute, *, name: str = "", default: Any = None, optional: bool = False):
        if not isinstance(holds, Kind):
            raise TypeError(f"an Attr holds a Kind from mlirc.ir.kinds, not {holds!r}")
        self.holds = holds
        self.name = name
        self.default = default if default is None or holds.accepts(default) else holds.encode(default)
        self.arity = OPTIONAL if optional or holds is Unit else ONE

    def configure(self, field: Field, fields: dict[str, Field]) -> None:
        field.attribute_name = self.name or field.name
        field.attribute_kind = self.holds
        field.default = self.default


class _Regions(Declaration[Seen]):
    """One block, unless `any_blocks`; or none, if `optional`.

    `arguments` lists what the entry block takes: types, names of fields, or `Derived`. A single block must
    end in `terminator`, whose operands have the types of `yields` (a field, `Derived`, or `()` for none).
    An `implicit` terminator is left out of custom syntax when it has no operands.
    """

    kind = REGION

    def __init__(
        self,
        *,
        arguments: tuple[Type | str | Derived, ...] | None = None,
        terminator: str | None = None,
        yields: str | Derived | tuple[()] | None = None,
        implicit: bool = False,
        any_blocks: bool = False,
        optional: bool = False,
    ) -> None:
        self.arguments = arguments
        self.terminator = terminator
        self.yields = yields
        self.implicit = implicit
        self.any_blocks = any_blocks
        self.optional = optional

    def configure(self, field: Field, fields: dict[str, Field]) -> None:
        if self.arguments is not None:
            field.argument_types = tuple(
                each if isinstance(each, Type) else derivation(each, fields) for each in self.arguments
            )
        if self.yields is not None:
            field.yielded_types = () if isinstance(self.yields, tuple) else derivation(self.yields, fields)
        field.terminator = self.terminator
        field.implicit_terminator = self.implicit
        field.single_block = not self.any_blocks
        field.may_be_empty = self.optional


class Body(_Regions["Region"]):
    pass


class Bodies(_Regions["tuple[Region, ...]"]):
    arity = MANY


class Successor(Declaration["Block"]):
    """`passes` names the operand group that becomes the block's arguments."""

    kind = SUCCESSOR

    def __init__(self, passes: str | None = None) -> None:
        self.passes = passes

    def configure(self, field: Field, fields: dict[str, Field]) -> None:
        field.forwarded = fields[self.passes] if self.passes else None


class Successors(Declaration["tuple[Block, ...]"]):
    kind, arity = SUCCESSOR, MANY


def grouped(items: Sequence[Any], sizes: Iterable[int]) -> list[Sequence[Any]]:
    """For a field that holds several lists end to end, with their sizes in an attribute."""
    return [items[start:stop] for start, stop in pairwise(accumulate(sizes, initial=0))]
