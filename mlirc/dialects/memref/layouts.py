"""The types of views: how slicing, reshaping and transposing change a memref's strides and offset."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mlirc.dialects.views import Groups, collapsed_shape, shapes_agree, without
from mlirc.ir.types import MemRefType, Size, StridedLayout, sizes_agree


def _times(first: Size, second: Size) -> Size:
    return 0 if 0 in (first, second) else None if first is None or second is None else first * second


def _viewed(source: Any, shape: Sequence[Size], strides: Sequence[Size], offset: Size) -> MemRefType:
    return MemRefType(tuple(shape), source.element, StridedLayout(tuple(strides), offset), source.memory_space)


def is_identity(type: Any) -> bool:
    """Whether its layout, as an affine map, is the identity."""
    return getattr(type, "layout", None) in (None, StridedLayout((1,)))


def any_layout(type: Any) -> Any:
    """The type to which every strided memref of this shape can be cast."""
    return _viewed(type, type.shape, [None] * type.rank, None) if type.is_ranked else type


def identity_layout(type: Any) -> Any:
    return type.replace(layout=None) if type.is_ranked else type


def symbol_count(type: MemRefType) -> int:
    """How many numbers an allocation must be given to fix its layout."""
    layout = type.layout
    if isinstance(layout, StridedLayout):
        return (layout.offset, *layout.strides).count(None)
    return layout.symbols if layout else 0


def sliced_type(
    source: Any, offsets: Sequence[Size], sizes: Sequence[Size], steps: Sequence[Size], dropped: Sequence[int] = ()
) -> MemRefType:
    strides, offset = source.strided.params
    for term in map(_times, offsets, strides):
        offset = None if offset is None or term is None else offset + term
    return _viewed(source, without(sizes, dropped), without(list(map(_times, strides, steps)), dropped), offset)


def transposed_type(source: Any, order: Sequence[int]) -> MemRefType:
    strides, offset = source.strided.params
    return _viewed(source, [source.shape[axis] for axis in order], [strides[axis] for axis in order], offset)


def expanded_type(source: Any, groups: Groups, shape: Sequence[Size]) -> MemRefType:
    if is_identity(source):
        return source.replace(shape=tuple(shape), layout=None)
    strides: list[Size] = [1] * len(shape)
    for group, stride in zip(groups, source.strided.strides, strict=True):
        for axis in reversed(group):
            strides[axis], stride = stride, _times(stride, shape[axis])
    return _viewed(source, shape, strides, source.strided.offset)


def collapsed_type(source: Any, groups: Groups, surely: bool = False) -> MemRefType | None:
    """None if a group is not contiguous, or with `surely` if it may not be."""
    shape = collapsed_shape(source.shape, groups)
    if is_identity(source):
        return source.replace(shape=shape, layout=None)
    strides, merged = source.strided.strides, []
    for group in groups:
        axes = [axis for axis in group if source.shape[axis] != 1] or [group[0]]
        is_known = source.shape[axes[-1]] is not None or axes[-1] == group[0]
        merged.append(strides[axes[-1]] if is_known else None)
        for outer, inner in zip(axes, axes[1:], strict=False):
            wanted = _times(strides[inner], source.shape[inner])
            if surely if None in (wanted, strides[outer]) else wanted != strides[outer]:
                return None
    return _viewed(source, shape, merged, source.strided.offset)


def can_cast(source: Any, dest: Any) -> bool:
    """Whether memref.cast accepts the two types."""
    if (source.element, source.memory_space) != (dest.element, dest.memory_space) or not shapes_agree(source, dest):
        return False
    if not (source.is_ranked and dest.is_ranked):
        return bool(source.is_ranked or dest.is_ranked)
    if source.layout is dest.layout:
        return True
    first, second = source.strided, dest.strided
    if not (first and second):
        return False
    moving = [axis for axis in range(source.rank) if 1 not in (source.shape[axis], dest.shape[axis])]
    return sizes_agree(*([layout.offset, *(layout.strides[axis] for axis in moving)] for layout in (first, second)))


def surely_has_layout(source: Any, dest: Any) -> bool:
    """Whether each memref of type `source` has the layout of `dest`, given that it has the sizes."""
    if not (source.is_ranked and dest.is_ranked):
        return not dest.is_ranked or dest is any_layout(dest)
    if source.layout is dest.layout:
        return True
    have, want = source.strided, dest.strided
    if not (have and want) or (dest.layout is None and None in (*have.strides, *want.strides)):
        return False
    pairs = zip((have.offset, *have.strides), (want.offset, *want.strides), strict=True)
    return all(wanted is None or wanted == had for had, wanted in pairs)
