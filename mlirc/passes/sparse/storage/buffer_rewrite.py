"""Lowers the ops on the buffers of sparse tensors: push_back, and sort, which calls the runtime."""

from __future__ import annotations

from typing import Any

from mlirc.dialects import cf, func, memref, scf, sparse_tensor, views
from mlirc.dialects.arith.operators import Index, as_value, compare, maximum
from mlirc.ir import Builder, Op, Value
from mlirc.ir.traits import SYMBOL_TABLE
from mlirc.ir.types import FunctionType, byte_size, index
from mlirc.passes.sparse.storage.insertion import fill
from mlirc.passes.sparse.storage.layout import is_below
from mlirc.rewrite import Lowering

_SORT = "mlirc_sort_coo"
_SORT_TYPE = FunctionType((index,), ())

_lowering = Lowering()


def _doubled_until(b: Builder, capacity: Any, needed: Value) -> Value:
    least = [as_value(b, maximum(capacity, 1))]
    return scf.loop_while(b, least, lambda size: compare(size, "<", needed), lambda size: [size * 2])[0]


@_lowering(sparse_tensor.PushBack)
def _push_back(op: sparse_tensor.PushBack, b: Builder) -> list[Value]:
    buffer, size = op.in_buffer, op.cur_size + (op.n or 1)
    if not op.inbounds:
        if buffer.type.is_static or buffer.type.layout:
            raise NotImplementedError("only a buffer of dynamic size with no layout can grow")
        capacity = views.dim(b, buffer, 0)
        (buffer,) = scf.choose(
            b,
            compare(size, ">", capacity),
            lambda: [b(memref.Realloc, op.in_buffer, _doubled_until(b, capacity, size), type=op.in_buffer.type)],
            lambda: [op.in_buffer],
        )
    if op.n:
        fill(b, buffer, op.cur_size, size, op.value)
    else:
        b.op(memref.Store, op.value, buffer, [op.cur_size])
    return [buffer, size]


def _described(b: Builder, buffer: Value) -> list[Index]:
    """As the runtime's `mlirc_column`."""
    element, size = buffer.type.element, 0
    if hasattr(element, "width") or hasattr(element, "part"):
        size = byte_size(element)
    if not size:
        raise NotImplementedError(f"the runtime cannot sort elements of type '{element}'")
    _, offset, _, stride = b.op(memref.ExtractStridedMetadata, buffer).results
    return [b(memref.ExtractAlignedPointerAsIndex, buffer) + offset * size, stride * size, size]


def _declare_sort(op: Op, b: Builder) -> Any:
    function: Any = op.lookup(_SORT)
    if function is None:
        table = op.enclosing(SYMBOL_TABLE)
        if table is None:
            raise NotImplementedError("there is no module to declare the runtime's sort in")
        with b.at_end(table.regions[0].entry):
            function = b.op(func.Func, sym_name=_SORT, function_type=_SORT_TYPE, sym_visibility="private")
    if not isinstance(function, func.Func) or function.function_type is not _SORT_TYPE:
        raise NotImplementedError(f"the module has another use for the name '{_SORT}'")
    return function


@_lowering(sparse_tensor.Sort)
def _sort(op: sparse_tensor.Sort, b: Builder) -> None:
    if op.xy.type.element.width not in (1, 8, 16, 32, 64):
        raise NotImplementedError("its keys must have 1, 8, 16, 32 or 64 bits")
    keys = [min(each.dims()) for each in op.perm_map.results]
    width = len(keys) + (op.ny or 0)
    for buffer, per_row in [(op.xy, width), *((y, 1) for y in op.ys)]:
        cf.check(b, is_below(b, op.n, views.dim(b, buffer, 0) // per_row + 1), "a buffer is too short to be sorted")
    columns = [word for buffer in (op.xy, *op.ys) for word in _described(b, buffer)]
    words = [op.n, width, len(keys), len(op.ys), *columns, *keys]  # the runtime's `mlirc_sort_request`
    with b.at_end(b.op(memref.AllocaScope, types=[]).body_region.add_block()):
        request = memref.alloca(b, [len(words)], index)
        for at, word in enumerate(words):
            b.op(memref.Store, as_value(b, word), request, [at])
        func.call(b, _declare_sort(op, b), [b(memref.ExtractAlignedPointerAsIndex, request)])
        b.op(memref.AllocaScopeReturn)


def sparse_buffer_rewrite(root: Op, *, enable_buffer_initialization: bool = False) -> None:
    """Lower sparse_tensor.push_back to a reallocation, and sparse_tensor.sort to the runtime's stable sort.

    The option is upstream's and changes nothing: what lies past a buffer's used length is never read.
    """
    _lowering.apply(root)
