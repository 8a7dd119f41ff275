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


def _own_types(op: Op) -> Iterator[Attribute]:
    yield from op.result_types
    yield from (type for region in op.regions for block in region.blocks for type in block.argument_types)
    yield from _types_in(tuple(op.attributes.values()))


def check_limits(root: Op) -> None:
    symbols = [op for region in root.regions for block in region.blocks for op in block.ops]
    for op in root.walk() if any(map(_excess, root.value_types())) else symbols:
        if excess := next(filter(None, map(_excess, _own_types(op))), None):
            raise op.error(f"has {excess}")
