"""The pass that frees buffers."""

from __future__ import annotations

from mlirc.dialects import bufferization, func, memref, views
from mlirc.dialects.arith.operators import all_of, any_of, as_condition, minimum
from mlirc.ir import Builder, Op, Value
from mlirc.passes.bufferize import flow
from mlirc.passes.bufferize.buffers import Buffers
from mlirc.passes.bufferize.exposure import Exposure
from mlirc.passes.bufferize.ownership import Ownership, free, negated, same_allocation
from mlirc.rewrite import Lowering

_to_memref, _without_realloc = Lowering(), Lowering()


@_to_memref(bufferization.Clone)
def _clone(op: bufferization.Clone, b: Builder) -> Value:
    return Buffers(op).copy(op.input, op.output.type)


@_to_memref(bufferization.Dealloc)
def _dealloc(op: bufferization.Dealloc, b: Builder) -> list[Value]:
    kept = [False] * len(op.retained)
    freed: list[tuple[Value, Value]] = []
    for buffer, condition in zip(op.memrefs, op.conditions, strict=True):
        retains = [same_allocation(b, buffer, each) for each in op.retained]
        kept = [any_of(before, all_of(condition, same)) for before, same in zip(kept, retains, strict=True)]
        repeats = [all_of(flag, same_allocation(b, buffer, other)) for other, flag in freed]
        freed.append((buffer, all_of(condition, negated(any_of(*retains, *repeats)))))
    for buffer, flag in freed:
        free(b, buffer, flag)
    return [as_condition(b, each) for each in kept]


@_without_realloc(memref.Realloc)
def _realloc(op: memref.Realloc, b: Builder) -> Value:
    buffer = b(memref.Alloc, op.operands[1:], alignment=op.alignment, type=op.result.type)
    length = minimum(views.dim(b, op.source, 0), views.dim(b, buffer, 0))
    b.op(memref.Copy, *(memref.subview(b, each, [0], [length]) for each in (op.source, buffer)))
    return buffer


def free_buffers(root: Op, buffers: Buffers | None) -> None:
    """Frees what bufferization made, or with no `buffers` every allocation."""
    functions = [root] if isinstance(root, func.Func) else root.walk(func.Func)
    functions = [function for function in functions if not function.is_external]
    exposure = Exposure(functions, buffers) if buffers else None
    for function in functions:
        if not exposure or function in exposure.reaches:
            Ownership(function, exposure)
    if "bufferization" in root.dialects():
        _to_memref.apply(root)


def buffer_deallocation_pipeline(root: Op, *, private_function_dynamic_ownership: bool = False) -> None:
    """Free each heap buffer after its last use, unless the program does.

    A function owns none of its arguments, and its caller owns each buffer that it returns. That holds for private
    functions too, so upstream's option for them changes nothing.
    """
    flow.remove_dead_code(root)
    _without_realloc.apply(root)
    free_buffers(root, None)
