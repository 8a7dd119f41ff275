"""The words after an opcode. Each is followed by a space."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from mlirc.dialects.llvm.types import ArrayType, Floats, StructType
from mlirc.ir import Op, Type

_SWITCHES = {"is_exact": "exact ", "is_disjoint": "disjoint ", "non_neg": "nneg "}


@cache
def words(flags: tuple[str, ...]) -> str:
    return "".join(f"{flag} " for flag in flags)


def flags_reader(cls: type[Op]) -> Callable[[Op], str]:
    """For an arithmetic op or a cast, which has at most one field of flags."""
    fields = cls.info.by_name
    if "fastmath_flags" in fields:
        return lambda op: words(op.fastmath_flags)
    if "overflow_flags" in fields:
        return lambda op: words(op.overflow_flags)
    field = next((each for each in _SWITCHES if each in fields), "")
    return (lambda op: _SWITCHES[field] * getattr(op, field)) if field else lambda op: ""


def _is_floating(type: Type) -> bool:
    if isinstance(type, StructType):
        return not type.name and len(set(type.members)) == 1 and bool(Floats.accepts(type.members[0]))
    return _is_floating(type.element) if isinstance(type, ArrayType) else bool(Floats.accepts(type))


def floating_flags(op: Op) -> str:
    """LLVM takes fastmath flags only where the result is floating-point."""
    flags = getattr(op, "fastmath_flags", ())
    return words(flags) if flags and any(map(_is_floating, op.result_types)) else ""
