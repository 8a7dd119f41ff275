"""Ops that split dimensions into groups of adjacent ones, or merge such groups."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from mlirc.dialects.arith.operators import Index
from mlirc.dialects.views.lists import StaticIndices, check_list, mixed
from mlirc.dialects.views.shapes import check_same_element
from mlirc.ir import Attr, Op, Operands
from mlirc.ir.kinds import I64, ArrayOf
from mlirc.ir.traits import PURE
from mlirc.ir.types import Size, index

Groups = Sequence[Sequence[int]]
Reassociation = ArrayOf(ArrayOf(I64))
"""For each collapsed dimension, the expanded ones that it stands for."""


def static_product(sizes: Sequence[Size]) -> Size:
    return None if None in sizes else math.prod(size or 0 for size in sizes)


def collapsed_shape(shape: Sequence[Size], groups: Groups) -> tuple[Size, ...]:
    return tuple(static_product([shape[axis] for axis in group]) for group in groups)


def _check_groups(op: Op, collapsed: Any, expanded: Any) -> None:
    groups = op.reassociation
    check_same_element(op, collapsed, expanded)
    if len(groups) != collapsed.rank:
        raise op.error(f"has {len(groups)} reassociation groups for a collapsed rank of {collapsed.rank}")
    if not groups:
        if set(expanded.shape) - {1, None}:
            raise op.error("only dimensions of size 1 can be reshaped to or from rank 0")
    elif not all(groups) or [axis for group in groups for axis in group] != list(range(expanded.rank)):
        raise op.error(f"reassociation groups must list the {expanded.rank} expanded dimensions in order")
    elif collapsed_shape(expanded.shape, groups) != collapsed.shape:
        raise op.error(f"'{collapsed}' is not '{expanded}' with each reassociation group multiplied out")


class Collapsing(Op, traits=PURE):
    """Merges each group of dimensions of `src` into one."""

    reassociation = Attr(Reassociation)
    syntax = "$src $reassociation attr-dict `:` type($src) `into` type($result)"

    def verify_signature(self) -> None:
        _check_groups(self, self.result.type, self.src.type)


class Expanding(Op, traits=PURE):
    """Splits each dimension of `src` into a group. List it before the base that declares `src`."""

    reassociation = Attr(Reassociation)
    output_shape = Operands(index)
    static_output_shape = Attr(StaticIndices)
    syntax = """$src $reassociation `output_shape` custom<DynamicIndexList>($output_shape, $static_output_shape)
        attr-dict `:` type($src) `into` type($result)"""

    @property
    def mixed_sizes(self) -> list[Index]:
        return mixed(self.static_output_shape, self.output_shape)

    def verify_signature(self) -> None:
        result = self.result.type
        _check_groups(self, self.src.type, result)
        check_list(self, "output_shape", result.rank)
