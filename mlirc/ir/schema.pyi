from collections.abc import Callable
from typing import Any

from mlirc.ir.attribute import Attribute, Type
from mlirc.ir.op import Op

PURE: int
READS_ONLY: int
ALLOCATES: int
RECURSIVE_EFFECTS: int
PURE_ON_TENSORS: int
TERMINATOR: int
NO_TERMINATOR: int
ISOLATED: int
GRAPH_REGIONS: int
SYMBOL: int
SYMBOL_TABLE: int
COMMUTATIVE: int
CONSTANT: int
UNREGISTERED: int

class Derivation:
    """How a field's type follows from other fields. With no function, it is the source's type."""

    sources: tuple[Field, ...]
    function: Callable[..., Any] | None
    def __init__(self, sources: tuple[Field, ...], function: Callable[..., Any] | None) -> None: ...

class Field:
    """One operand group, result group, attribute, region or successor of one op."""

    info: OpInfo
    declaration: Any
    name: str
    kind: int
    arity: int
    position: int
    index: int
    fixed_type: Type | None
    default_type: Type | None
    derivation: Derivation | None
    attribute_name: str
    attribute_kind: Any
    default: Attribute | None
    argument_types: tuple[Type | Derivation, ...] | None
    yielded_types: Derivation | tuple[()] | None
    terminator: str | None
    implicit_terminator: bool
    single_block: bool
    may_be_empty: bool
    forwarded: Field | None
    def __init__(self, name: str, kind: int, arity: int, declaration: object) -> None: ...

class OpInfo:
    """All that the core knows of one kind of op."""

    name: str
    dialect: str
    cls: type[Op]
    traits: int
    fields: tuple[Field, ...]
    operands: tuple[Field, ...]
    results: tuple[Field, ...]
    attributes: tuple[Field, ...]
    regions: tuple[Field, ...]
    successors: tuple[Field, ...]
    by_name: dict[str, Field]
    by_attribute_name: dict[str, Field]
    segments: Field | None
    parents: tuple[str, ...] | None
    default_dialect: str | None
    verify: Callable[..., Any] | None
    verify_signature: Callable[..., Any] | None
    is_plainly_valid: Callable[..., Any] | None
    fold: Callable[..., Any] | None
    result_names: Any
    argument_names: Callable[..., Any] | None
    named_near: str | None
    hides_regions: bool
    refers_to: Field | None
    named_after: Field | None
    format: Any
    def __init__(self, name: str, cls: type, traits: int, fields: list[Field]) -> None: ...
