"""The attributes, constraints and checks that vector ops share."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, ClassVar

from mlirc.ir import Op, Type
from mlirc.ir.constraints import AnyVector
from mlirc.ir.kinds import DialectKind, EnumAttr
from mlirc.ir.types import FloatType, IndexType, IntegerType, VectorType, element_of, i1

Dim = tuple[int, bool]
"""A size, and whether it is scalable."""

INTEGER_KINDS = ("minui", "minsi", "maxui", "maxsi", "and", "or", "xor")
FLOAT_KINDS = ("minnumf", "maxnumf", "minimumf", "maximumf")


class KindAttr(EnumAttr, name="vector.kind"):
    cases: ClassVar[tuple[str, ...]] = ("add", "mul", *INTEGER_KINDS, *FLOAT_KINDS)


CombiningKind = DialectKind(KindAttr)

RankedVector = AnyVector.where("vector of rank 1 or more", lambda t: t.shape)
FixedVector = AnyVector.where("fixed-length vector", lambda t: not t.scalable)
FlatVector = AnyVector.where("1-D vector", lambda t: t.rank == 1)
MaskVector = RankedVector.of(i1)


def dims_of(type: Any) -> list[Dim]:
    """There are none for a scalar."""
    if not isinstance(type, VectorType):
        return []
    return list(zip(type.shape, type.scalable or (False,) * type.rank, strict=True))


def vector_of(dims: Iterable[Dim], element: Type) -> VectorType:
    sizes, scalable = tuple(zip(*dims, strict=True)) or ((), ())
    return VectorType(sizes, element, scalable)


def vector_or_scalar(dims: list[Dim], element: Type) -> Type:
    return vector_of(dims, element) if dims else element


def check_same_element(op: Op, *types: Type) -> None:
    if len(set(map(element_of, types))) > 1:
        raise op.error(f"requires one element type for {' and '.join(map(repr, map(str, types)))}")


def check_type(op: Op, role: str, actual: Type, expected: Type) -> None:
    if actual is not expected:
        raise op.error(f"expected the {role} to have type '{expected}', not '{actual}'")


def check_kind(op: Op, element: Type) -> None:
    is_float, is_integer = isinstance(element, FloatType), isinstance(element, IntegerType | IndexType)
    if not ((is_float and op.kind not in INTEGER_KINDS) or (is_integer and op.kind not in FLOAT_KINDS)):
        raise op.error(f"cannot combine values of type '{element}' with '{op.kind}'")
