"""Views as arithmetic on the offset, sizes and strides of their source."""

from __future__ import annotations

from typing import Any

from mlirc.dialects import memref, views
from mlirc.dialects.arith import operators
from mlirc.ir import Builder, Op, Value
from mlirc.passes.to_llvm.descriptor import Layout
from mlirc.passes.to_llvm.view_layouts import STRIDED_VIEWS, Arithmetic, layout_of_view, with_statics
from mlirc.rewrite import Lowering, Rules

_ARITH = Arithmetic(
    operators.known,
    operators.add,
    operators.multiply,
    lambda size, then, otherwise: operators.select(operators.compare(size, "==", 1), then, otherwise),
)

lowering = Lowering()


def _metadata(b: Builder, source: Value) -> tuple[Value, Layout]:
    """The allocation and the layout of a memref."""
    origin = source.op
    if isinstance(origin, memref.ReinterpretCast) and origin.source.type.is_ranked and origin.source.type.strided:
        layout = Layout(origin.mixed_offsets[0], origin.mixed_sizes, origin.mixed_strides)
        return _metadata(b, origin.source)[0], with_statics(source.type, layout)
    if isinstance(origin, memref.ExtractStridedMetadata):
        return source, Layout(0, (), ())
    whole = b.op(memref.ExtractStridedMetadata, source)
    return whole.base_buffer, with_statics(source.type, Layout(whole.offset, whole.sizes, whole.strides))


@lowering(*STRIDED_VIEWS)
def _view(op: Op, b: Builder) -> Value:
    base, source = _metadata(b, op.operands[0])
    offset, sizes, strides = layout_of_view(op, source, _ARITH)
    fields = views.list_fields(offsets=[offset], sizes=sizes, strides=strides)
    return b(memref.ReinterpretCast, base, type=op.result.type, **fields)


@lowering(memref.ExtractStridedMetadata)
def _known_metadata(op: Op, b: Builder) -> Any:
    origin = op.source.op
    if not (isinstance(origin, memref.ReinterpretCast) and getattr(origin.source.type, "strided", None)):
        return op
    base, (offset, sizes, strides) = _metadata(b, op.source)
    return [base, *(operators.as_value(b, each) for each in (offset, *sizes, *strides))]


def expand_strided_metadata(root: Op) -> None:
    """Replace slices, reshapes and transposes of memrefs with index arithmetic and `memref.reinterpret_cast`."""
    lowering.apply(root)
    Rules().apply(root, folds=False)
