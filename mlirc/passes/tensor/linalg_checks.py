"""Run-time checks of the sizes that linalg ops take on trust."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

from mlirc.dialects import cf, linalg, views
from mlirc.dialects.arith.operators import Index, all_of, any_of, compare, remainder, select
from mlirc.ir import Builder, Op
from mlirc.ir.affine import AffineExpr, ceildiv
from mlirc.rewrite import Lowering

_checks = Lowering()


def _extent(subscript: AffineExpr, ranges: Sequence[Index]) -> tuple[Any, Any]:
    """Bounds on a subscript over loops that are not empty. They are exact for a linear one."""
    kind, number = subscript.kind, subscript.number
    if subscript.right is None:
        return (number, number) if kind == "const" else (0, ranges[subscript.left] - 1)
    low, high = _extent(subscript.left, ranges)
    if kind == "+":
        least, most = _extent(subscript.right, ranges)
        return low + least, high + most
    factor = subscript.right.number
    if not factor:
        raise NotImplementedError(f"the subscript {subscript} is not affine")
    if kind == "mod":
        wraps = compare(low // factor, "!=", high // factor)
        return select(wraps, 0, low % factor), select(wraps, factor - 1, high % factor)
    ends = [
        n * factor if kind == "*" else n // factor if kind == "floordiv" else ceildiv(n, factor) for n in (low, high)
    ]
    return (ends[0], ends[1]) if factor > 0 else (ends[1], ends[0])


@_checks(linalg.Structured)
def check_structured(op: linalg.Structured, b: Builder, name: str = "") -> Op:
    """`name` is that of the op that the user wrote, if not this one."""
    operands, name = op.operands, name or op.name

    @cache
    def size(number: int, axis: int) -> Index:
        return views.dim(b, operands[number], axis)

    deciding = []
    for sources in op.loop_sources():
        first = next((each for each in sources if operands[each[0]].type.shape[each[1]] is not None), sources[0])
        deciding.append(first)
        for number, axis in sources:
            if (operands[number], axis) != (operands[first[0]], first[1]):
                message = (
                    f"dimension {axis} of operand #{number} must equal dimension {first[1]} of operand #{first[0]}"
                )
                cf.check(b, compare(size(number, axis), "==", size(*first)), f"{name}: {message}")
    for number, map in enumerate(op.indexing_maps):
        for axis, subscript in enumerate(map.results):
            if subscript.kind != "dim":
                ranges = [size(*source) for source in deciding]
                low, high = _extent(subscript, ranges)
                fits = all_of(compare(low, ">=", 0), compare(high, "<", size(number, axis)))
                holds = fits is True or any_of(fits, *(compare(each, "==", 0) for each in ranges))
                cf.check(b, holds, f"{name}: {subscript} is out of bounds for dimension {axis} of operand #{number}")
    return op


def _check_sizes(op: Op, b: Builder, what: str, sizes: Sequence[Index], expected: Sequence[Index]) -> None:
    for axis, (size, wanted) in enumerate(zip(sizes, expected, strict=True)):
        cf.check(b, compare(size, "==", wanted), f"{op.name}: dimension {axis} of {what}")


@_checks(linalg.Softmax)
def _check_softmax(op: linalg.Softmax, b: Builder) -> Op:
    _check_sizes(op, b, "the output must equal the input's", views.sizes(b, op.output), views.sizes(b, op.input))
    return op


@_checks(linalg.Relayout)
def _check_relayout(op: linalg.Relayout, b: Builder) -> Op:
    plain, tiles = views.sizes(b, op.plain), op.tile_sizes
    for axis, tile in tiles.items():
        cf.check(b, compare(tile, ">", 0), f"{op.name}: the tile size for dimension {axis} must be positive")
        if isinstance(op, linalg.Pack) and not op.padding_value:
            divides = compare(remainder(plain[axis], tile), "==", 0)
            cf.check(b, divides, f"{op.name}: with no padding, tiles must divide dimension {axis} of the source")
    expected = op.packed_sizes(plain, tiles)
    _check_sizes(op, b, "the packed tensor does not fit the tiles", views.sizes(b, op.packed), expected)
    return op


def linalg_check_shapes(root: Op) -> None:
    """Assert that the dynamic sizes of linalg ops agree, and that their subscripts stay in bounds."""
    _checks.apply(root)
