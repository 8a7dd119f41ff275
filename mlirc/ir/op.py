"""Declaring an op: a class whose fields, traits and syntax become tables for the core."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any, ClassVar

from mlirc import catalog
from mlirc.ir import registry
from mlirc.ir.access import Accessor
from mlirc.ir.fields import ONE, OPERAND, Attr, Declaration
from mlirc.ir.handles import Operation
from mlirc.ir.kinds import I32Array
from mlirc.ir.schema import Field, OpInfo
from mlirc.ir.terms import Rule, Term
from mlirc.ir.traits import EQUAL_SEGMENTS, UNREGISTERED

_SEGMENTS = Attr(I32Array, name="operandSegmentSizes")
_HOOKS = (
    "verify",
    "verify_signature",
    "is_plainly_valid",
    "fold",
    "result_names",
    "argument_names",
    "hides_regions",
    "named_near",
    "parents",
    "default_dialect",
)
_MAY_SHADOW = {"result", "results", "operands", "regions", "successors"}
_RESERVED = {name for name in vars(Operation) if name not in _MAY_SHADOW} | {"type", "types", "info", "syntax"}


class _OpClass(type):
    def __new__(mcs, class_name: str, bases: Any, body: dict[str, Any], name: str = "", traits: int = 0) -> Any:
        body["__slots__"] = ()
        cls: Any = super().__new__(mcs, class_name, bases, body)
        inherited: dict[str, Declaration[Any]] = {}
        for base in reversed(bases):
            inherited |= getattr(base, "declarations", {})
            traits |= getattr(base, "traits", 0)
        cls.declarations = inherited | {key: value for key, value in body.items() if isinstance(value, Declaration)}
        cls.traits = traits
        if name:
            is_built_in = cls.__module__.startswith("mlirc.")
            if not is_built_in:
                registry.check_new_name(name)
            cls.info = _describe(cls, name)
            if not is_built_in:  # so that a mistake in it is reported here, and not at its first use
                catalog.service("formats").format_of(cls.info)
            registry.ops[name] = cls.info
        return cls

    def __call__(cls, *operands: Any, **attributes: Any) -> Any:
        return Term(cls, operands, attributes)


def _describe(cls: Any, name: str) -> OpInfo:
    declarations = cls.declarations
    if not _RESERVED.isdisjoint(declarations):
        raise TypeError(f"'{name}' cannot have a field called '{min(_RESERVED & set(declarations))}'")
    variable = sum(each.kind == OPERAND and each.arity != ONE for each in declarations.values())
    if variable > 1 and not cls.traits & EQUAL_SEGMENTS:
        declarations = declarations | {"segment_sizes": _SEGMENTS}
    fields = {key: Field(key, each.kind, each.arity, each) for key, each in declarations.items()}
    for key, field in fields.items():
        try:
            field.declaration.configure(field, fields)
        except KeyError as missing:
            raise TypeError(f"'{key}' of '{name}' refers to {missing}, which is not a field") from None
        setattr(cls, key, Accessor(field))
    info = OpInfo(name, cls, cls.traits, list(fields.values()))
    for hook in _HOOKS:
        setattr(info, hook, getattr(cls, hook, None))
    info.default_dialect = info.default_dialect and sys.intern(info.default_dialect)  # the printer compares by identity
    info.named_after = fields.get(cls.named_after)
    info.refers_to = fields.get(cls.refers_to)
    return info


class Op(Operation, metaclass=_OpClass):
    """The base of op classes: `class AddI(Op, name="arith.addi", traits=PURE)`, with fields from fields.py.

    A class with no name is a base that lends its fields, traits and methods. Calling a class makes a term of
    a rewrite rule; a `Builder` makes ops. A class may define:

    - `syntax`, a format (see formats.lark), or else `parse(cls, p)` and `print(self, p)`. What they do is
      remembered, so `parse` may look only at the text, and `print` only at the op itself; `hides_regions` says that
      it looks at no region either;
    - `verify_signature(self)`, which may look only at the op's types and attributes, a symbol's name aside, as it
      runs once for each combination of them; and `verify(self)`, which runs on each op and may look anywhere;
    - `is_plainly_valid(self)`, true where `verify` may be skipped; it is remembered like `verify_signature`, but may
      also look at which kind of op defines each operand, or owns the block that it is an argument of;
    - `refers_to`, the name of a field that holds a symbol, and `verify_target(self, target)`, which is given the op
      of that name or None and, like `verify_signature`, may look only at the types and attributes of the two;
    - `fold(self, *constants)`, called when every operand is constant: an attribute for each result, or None;
    - `result_names`, a name for the first result, a tuple for all, or a method that gives either;
      `named_after` names the one attribute that the method reads, so that its answers are remembered;
      `named_near` names an op that must define an operand for the method to be called;
    - `argument_names(self, region)`, names for the arguments of an entry block;
    - `parents`, the names of the ops that it may be directly inside;
    - `default_dialect`, whose prefix is left out in its regions.
    """

    info: ClassVar[OpInfo]
    traits: ClassVar[int]
    syntax: ClassVar[str | None] = None
    named_after: ClassVar[str] = ""
    refers_to: ClassVar[str] = ""

    if TYPE_CHECKING:

        def __init_subclass__(cls, name: str = "", traits: int = 0) -> None: ...

        def __init__(self, *operands: Any, **attributes: Any) -> None: ...

        def __rshift__(self, replacement: Any) -> Rule: ...

        # Most code knows from a match or a trait which subclass it holds.
        def __getattr__(self, name: str) -> Any: ...


def define(class_name: str, base: type[Op], name: str, traits: int = 0, /, **body: Any) -> Any:
    """An op class from one row of a table."""
    body.setdefault("__module__", sys._getframe(1).f_globals["__name__"])
    return _OpClass(class_name, (base,), body, name=name, traits=traits)


class Unregistered(Op):
    """An op of an unknown dialect."""


def unregistered_info(name: str) -> OpInfo:
    return OpInfo(name, Unregistered, UNREGISTERED, [])
