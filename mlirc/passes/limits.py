"""Refuses the types on which a lowering or LLVM would take hours, or fail."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from math import prod
from typing import Any

from mlirc.ir import Attribute, Op, Type
from mlirc.ir.types import IntegerType, RankedType, VectorType

MOST_DIMENSIONS = 64
MOST_ELEMENTS = (1 << 63) - 1
MOST_VECTOR_ELEMENTS = 16384
MOST_INTEGER_BITS = 4096
MOST_AGGREGATED_SCALARS = 65535


def _types_in(held: Any) -> Iterator[Type]:
    if isinstance(held, Type):
        yield held
    elif isinstance(held, tuple):
        for each in held:
            yield from _types_in(each)


@lru_cache(1024)
def _excess(type: Any) -> str | None:
    if isinstance(type, IntegerType) and not 0 < type.width <= MOST_INTEGER_BITS:
        return f"an integer of {type.width} bits, but those that compile have 1 to {MOST_INTEGER_BITS}"
    if isinstance(type, RankedType) and type.rank > MOST_DIMENSIONS:
        return f"a rank of {type.rank}, but the limit is {MOST_DIMENSIONS}"
    if isinstance(type, RankedType) and prod(filter(None, type.shape)) > MOST_ELEMENTS:
        return f"sizes whose product is over the limit of {MOST_ELEMENTS}"
    if isinstance(type, VectorType) and type.size > MOST_VECTOR_ELEMENTS:
        return f"a vector of {type.size} elements, but the limit is {MOST_VECTOR_ELEMENTS}"
    return next(filter(None, map(_excess, _types_in(type.params))), None)


@lru_cache(1024)
def _scalars_in(type: Any) -> int:
    if type.full_name == "!llvm.array":
        return int(type.size * max(_scalars_in(type.element), 1))
    if type.full_name == "!llvm.struct":
        return sum(map(_scalars_in, type.members))
    return type.size if isinstance(type, VectorType) else 1


def _value_types(op: Op) -> Iterator[Type]:
    yield from op.result_types
    yield from (type for region in op.regions for block in region.blocks for type in block.argument_types)


def _own_types(op: Op) -> Iterator[Attribute]:
    yield from _value_types(op)
    yield from _types_in(tuple(op.attributes.values()))


def _check_aggregates(root: Op) -> None:
    """LLVM holds each scalar of a value apart, except in the initializer of a global."""
    for op in root.walk():
        count = max(map(_scalars_in, _value_types(op)), default=0)
        if count > MOST_AGGREGATED_SCALARS and getattr(op.parent, "name", None) != "llvm.mlir.global":
            raise op.error(f"has a value of {count} scalars, but the limit is {MOST_AGGREGATED_SCALARS}")


def check_limits(root: Op) -> None:
    symbols = [op for region in root.regions for block in region.blocks for op in block.ops]
    types = root.value_types()
    for op in root.walk() if any(map(_excess, types)) else symbols:
        if excess := next(filter(None, map(_excess, _own_types(op))), None):
            raise op.error(f"has {excess}")
    if max(map(_scalars_in, types), default=0) > MOST_AGGREGATED_SCALARS:
        _check_aggregates(root)
