"""Lowers users' dialects, by what each has declared."""

from __future__ import annotations

from typing import Any

from mlirc import catalog
from mlirc.dialects import builtin
from mlirc.ir import Builder, CompileError, Op, Type, Value, registry, verify
from mlirc.ir.types import FunctionType
from mlirc.rewrite import Lowering, TypeConverter
from mlirc.rewrite.canonicalize import canonicalize
from mlirc.rewrite.conversion import reconcile_unrealized_casts


class _Converter(TypeConverter):
    def __init__(self, lowering: Lowering) -> None:
        self.rules = lowering.type_rules

    def convert(self, type: Any) -> Type:
        rule = next((self.rules[cls] for cls in type.__class__.__mro__ if cls in self.rules), None)
        if rule:
            return self.type(rule(type))
        params = self._inside(type.params)
        return type if params == type.params else type.__class__(*params)

    def _inside(self, held: Any) -> Any:
        if held.__class__ is tuple:
            return tuple(map(self._inside, held))
        return self.type(held) if isinstance(held, Type) else held


def _given_operands(pattern: Any) -> Any:
    """Passes the converted operands to a pattern that takes them."""
    if (
        getattr(getattr(pattern, "__code__", None), "co_argcount", 0)
        - len(getattr(pattern, "__defaults__", None) or ())
        <= 2
    ):
        return pattern

    def with_operands(op: Op, b: Builder) -> Any:
        held = (getattr(op, field.name) for field in op.info.operands)
        convert = b.converter
        return pattern(
            op,
            b,
            *(each and convert.value(each) if not isinstance(each, tuple) else convert.values(each) for each in held),
        )

    return with_operands


def _convert_in_place(root: Op, converter: TypeConverter) -> None:
    """Functions, calls, loops and the like only pass values on, so they take the new types as they are."""
    for op in root.walk():
        arguments = [each for region in op.regions for block in region.blocks for each in block.arguments]
        value: Value
        for value in (*op.results, *arguments):
            value.type = converter.type(value.type)
        for name, attribute in op.attributes.items():
            if isinstance(attribute, FunctionType) or (isinstance(attribute, Type) and op.name == "memref.global"):
                op.set_attribute(name, converter.type(attribute))


def lower_own_dialects(root: Op, *, optimize: bool = False) -> None:
    """Lower the ops and types of users' dialects by their own lowerings. With `optimize`, canonicalize first."""
    own = {name: each for name, each in registry.dialects.items() if not each.is_built_in}
    if optimize and own.keys() & root.dialects():
        canonicalize(root)
    declared = sum((catalog.load(each.lowering) for each in own.values() if each.lowering), Lowering())
    converter, casts = _Converter(declared), set(root.walk(builtin.UnrealizedConversionCast))
    Lowering(*((cls, _given_operands(pattern)) for cls, pattern in declared.entries)).apply(root, converter)
    for op in root.walk() if own.keys() & root.dialects() else ():
        if op.info.dialect in own:
            raise op.error(
                f"cannot be lowered: the lowering of dialect '{op.info.dialect}' has no pattern that takes it"
            )
    if declared.type_rules:
        _convert_in_place(root, converter)
    for cast in root.walk(builtin.UnrealizedConversionCast):
        if cast not in casts and cast.operand_types != cast.result_types:
            got, wanted = cast.operand_types[0], cast.result_types[0]
            raise CompileError(f"this op's lowering gives '{got}', where '{wanted}' is needed", cast.location)
    reconcile_unrealized_casts(root)
    try:
        verify(root)
    except CompileError as problem:
        raise problem.with_note("this is in what the lowering of the op here has built") from None
