"""Canonical forms that tensors and memrefs share. Above all, sizes that must be equal become one value."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from mlirc.dialects import views
from mlirc.dialects.arith.operators import Index, as_value, known
from mlirc.dialects.views.shapes import op_for
from mlirc.dialects.views.slices import Window, out_of_bounds
from mlirc.ir import Builder, Op, Value
from mlirc.rewrite import Rules

shared = Rules()
_LONGEST_SEARCH = 32  # so that a dim after each of a long chain of updates does not take quadratic time

_SAME_SHAPE = {
    "tensor.cast",
    "tensor.bitcast",
    "memref.cast",
    "memref.memory_space_cast",
    "memref.assume_alignment",
    "bufferization.clone",
    "bufferization.to_tensor",
    "bufferization.to_buffer",
}


def _same_shape_as(value: Value) -> Value | None:
    op = value.op
    if op is None:
        return None
    if op.name in _SAME_SHAPE:
        return op.operands[0] if op.operands[0].type.is_ranked else None
    if op.name == "scf.forall":
        return op.outputs[value.index]
    return op.tied_operand(value) if hasattr(op, "tied_operand") else getattr(op, "copy", None)


def _given_size(b: Builder, op: Op, axis: int) -> Index | None:
    """A size of the op's result, from its operands."""
    if isinstance(op, views.Slice):
        return op.part_sizes[axis]
    if isinstance(op, views.Collapsing):
        return math.prod(views.dim(b, op.src, each) for each in op.reassociation[axis])
    if hasattr(op, "result_size"):
        return op.result_size(b, axis)
    return op.mixed_sizes[axis] if hasattr(op, "mixed_sizes") else None


def _static_size(value: Value, axis: int) -> Index | None:
    shape = getattr(value.type, "shape", ())
    return shape[axis] if axis in range(len(shape)) else None


@shared.on(views.DimLike)
def _dim(op: views.DimLike, b: Builder) -> Value | None:
    source, axis = op.source, known(op.index)
    if isinstance(axis, Value):
        return None
    for _ in range(_LONGEST_SEARCH):
        if (earlier := _same_shape_as(source)) is None or _static_size(source, axis) is not None:
            break
        source = earlier
    else:
        return None
    if not (source.type.is_ranked and axis in range(source.type.rank)):
        return None
    size = _static_size(source, axis)
    if size is None and source.op:
        size = _given_size(b, source.op, axis)
    if size is not None:
        return as_value(b, size)
    return None if source is op.source else b(op_for(source, "dim"), source, op.index)


def _facts(type: Any) -> list[Any]:
    layout = type.strided if type.is_memory else None
    return [*type.shape, *((layout.offset, *layout.strides) if layout else ())]


def says_all_of(precise: Any, vague: Any) -> bool:
    """Whether all that is static in the second type is static in the first."""
    if not (precise.is_ranked and vague.is_ranked):
        return not vague.is_ranked
    if (
        vague.is_memory
        and vague.layout is not precise.layout
        and not (vague.layout and precise.strided and vague.strided)
    ):
        return False
    return all(fact in (None, other) for fact, other in zip(_facts(vague), _facts(precise), strict=True))


def uncast(value: Value) -> Value | None:
    """The ranked value of which this one is a cast that only forgets."""
    op = value.op
    if op and op.name in ("tensor.cast", "memref.cast") and op.source.type.is_ranked:
        return op.source if says_all_of(op.source.type, value.type) else None
    return None


def bypass_cast(cast: Op, *takers: type[Op]) -> bool | None:
    """Gives what was cast to the users of these classes, which take any shape and layout."""
    source = uncast(cast.dest)
    if source is None:
        return None
    uses = [(user, n) for user, n in cast.dest.uses if isinstance(user, takers) and (n or user.name != "memref.store")]
    for user, number in uses:
        user.set_operand(number, source)
    return True if uses else None


def simplify_cast(op: Op, b: Builder) -> Value | None:
    source, dest = op.source, op.dest.type
    inner = source.op.source if source.op and source.op.name == op.name else None
    if source.type is dest or (inner and inner.type is dest):
        return source if source.type is dest else inner
    if inner and inner.type.is_ranked and says_all_of(inner.type, dest):
        return views.cast(b, inner, dest)
    if inner and not dest.is_memory and views.shapes_agree(inner.type, dest):
        if says_all_of(inner.type, source.type) or says_all_of(dest, source.type):
            return views.cast(b, inner, dest)
    return None


def more_static(sizes: Sequence[Index]) -> list[Index] | None:
    """With integers for the constants that are valid sizes, if there are any."""
    numbers = [each if isinstance(number := known(each), int) and number < 0 else number for each in sizes]
    return None if numbers == list(sizes) else numbers


def static_window(op: views.Slice, whole: Value) -> Window | None:
    """The window with its constants as integers, for a slice of `whole`; None if nothing is new or it is invalid."""
    offsets, sizes, strides = old = op.window
    new = (more_static(offsets) or offsets, more_static(sizes) or sizes, list(map(known, strides)))
    is_valid = not out_of_bounds(whole.type.shape, *(views.split_as_given(each)[0] for each in new))
    return new if is_valid and (new != old or whole is not op.whole) else None


def is_whole(op: views.Slice) -> bool:
    """Whether the slice is sure to be all of what is sliced."""
    if op.part.type.shape != op.whole.type.shape or set(op.static_offsets) - {0} or set(op.static_strides) - {1}:
        return False
    dims = [(size.op, axis) for axis, size in enumerate(op.mixed_sizes) if isinstance(size, Value)]
    return all(isinstance(dim, views.DimLike) and dim.source is op.whole and known(dim.index) == n for dim, n in dims)


def _composed(outer: views.Groups, inner: views.Groups) -> list[list[int]]:
    return [[axis for middle in group for axis in inner[middle]] for group in outer]


@shared.on(views.Collapsing, views.Expanding)
def _merge_reshapes(op: Op, b: Builder) -> Value | None:
    source, type = op.src, op.result.type
    before = source.op
    if source.type is type:
        return source
    if not isinstance(before, views.Collapsing | views.Expanding):
        return None
    origin = before.src
    if before.name != op.name:
        undoes = before.reassociation == op.reassociation and isinstance(op, views.Collapsing)
        return origin if origin.type is type and (undoes or type.is_static) else None
    if type.is_memory and origin.type.layout:
        return None
    if isinstance(op, views.Collapsing):
        return b(
            op_for(origin, "collapse_shape"),
            origin,
            reassociation=_composed(op.reassociation, before.reassociation),
            type=type,
        )
    fields = views.list_fields(output_shape=op.mixed_sizes)
    return b(
        op_for(origin, "expand_shape"),
        origin,
        reassociation=_composed(before.reassociation, op.reassociation),
        type=type,
        **fields,
    )
