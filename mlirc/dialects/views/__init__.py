"""What tensors and memrefs have in common: sizes, partly static index lists, slices and reshapes."""

from mlirc.dialects.views.lists import (
    DYNAMIC,
    DynamicIndexList,
    StaticIndices,
    check_list,
    list_fields,
    mixed,
    parse_index_list,
    split,
    split_as_given,
)
from mlirc.dialects.views.reassociation import Collapsing, Expanding, Groups, Reassociation, collapsed_shape
from mlirc.dialects.views.shapes import DimLike, cast, check_indices, dim, dynamic_sizes, shapes_agree, sizes
from mlirc.dialects.views.slices import Slice, Strided, slice_fields, without

__all__ = [
    "DYNAMIC",
    "Collapsing",
    "DimLike",
    "DynamicIndexList",
    "Expanding",
    "Groups",
    "Reassociation",
    "Slice",
    "StaticIndices",
    "Strided",
    "cast",
    "check_indices",
    "check_list",
    "collapsed_shape",
    "dim",
    "dynamic_sizes",
    "list_fields",
    "mixed",
    "parse_index_list",
    "shapes_agree",
    "sizes",
    "slice_fields",
    "split",
    "split_as_given",
    "without",
]
