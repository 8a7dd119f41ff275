"""Gives each linalg op on memrefs its loops and their schedule."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mlirc.dialects import krnl, linalg, memref, scf, views
from mlirc.dialects.arith.operators import all_of, compare
from mlirc.ir import Builder, Op, Value
from mlirc.ir.affine import dim
from mlirc.ir.types import MemRefType, StridedLayout, TensorType
from mlirc.passes.loops.linalg_to_loops import emit_point
from mlirc.passes.machine import Machine
from mlirc.passes.schedule.borders import fill_border, find_borders
from mlirc.passes.schedule.contraction import allow_fused_multiply_add, as_contraction
from mlirc.passes.schedule.kernel import Kernel, has_unknown_row_stride
from mlirc.passes.schedule.merging import merge_loops, order_loops
from mlirc.passes.schedule.neighbours import bring_finisher, bring_initializer, can_have_neighbours, is_private_to
from mlirc.passes.schedule.row_blocks import run_in_row_blocks
from mlirc.passes.schedule.streaming import schedule_streaming
from mlirc.passes.schedule.timing import timed
from mlirc.passes.schedule.winograd import as_winograd

_DEFAULT = Machine()


def _plain_nest(b: Builder, op: linalg.Structured) -> None:
    with timed(b, [op]), krnl.Nest(b, len(op.iterator_types)).iterate(op.loop_ranges(b)) as indices:
        emit_point(b, op, indices)


def _with_unit_row_stride(b: Builder, value: Value) -> Value:
    layout = value.type.strided
    return b(
        memref.Cast, value, type=value.type.replace(layout=StridedLayout((*layout.strides[:-1], 1), layout.offset))
    )


def _versions(b: Builder, op: linalg.Structured) -> list[linalg.Structured]:
    """A stride that is not known is usually 1, and then rows can be loaded whole: decide at run time."""
    unknown = dict.fromkeys(filter(has_unknown_row_stride, op.operands))
    if not unknown:
        return [op]
    versions = []

    def version(is_dense: bool) -> tuple[()]:
        operands = [_with_unit_row_stride(b, each) if is_dense and each in unknown else each for each in op.operands]
        versions.append(op.copied(b, operands))
        return ()

    strides = [b.op(memref.ExtractStridedMetadata, value).strides[-1] for value in unknown]
    scf.choose(
        b, all_of(*(compare(stride, "==", 1) for stride in strides)), lambda: version(True), lambda: version(False)
    )
    op.erase()
    return versions


def _strided_copy_as_linalg(b: Builder, op: memref.Copy) -> None:
    types = op.operand_types
    if all(isinstance(each, MemRefType) and each.strided for each in types) and any(each.layout for each in types):
        linalg.elementwise(b, [op.source], op.target, lambda element: element)
        op.erase()


def _schedule(b: Builder, op: linalg.Structured, machine: Machine, parallel: bool) -> None:
    before = after = None
    keeps_output = True
    if can_have_neighbours(op):
        before, after = bring_initializer(op), bring_finisher(op)
        keeps_output = not (after and is_private_to(op.outputs[0], [before, op, after]))
        if before:
            before.move_before(op)
            before = order_loops(b, before)
        if after:
            after = order_loops(b, after, after.operands.index(op.outputs[0]))
    ops = merge_loops(b, [each for each in (before, order_loops(b, op), after) if each])
    b.before(ops[bool(before)])

    def schedule(parts: Sequence[linalg.Structured]) -> tuple[()]:
        kernel = Kernel(b, parts[bool(before)], before and parts[0], after and parts[-1], machine, parallel)
        kernel.keeps_output = keeps_output
        allow_fused_multiply_add(kernel)
        contraction = as_winograd(b, kernel) or as_contraction(b, kernel)
        contraction.build() if contraction else schedule_streaming(b, kernel)
        return ()

    def with_one_column() -> tuple[()]:
        casts: dict[Any, Value] = {}
        copies = [_with_one_column(b, each, casts) for each in ops]
        schedule(copies)
        for each in copies:
            each.erase()
        return ()

    with timed(b, ops):
        op = ops[bool(before)]
        is_thin = _may_have_one_column(op) and compare(views.dim(b, op.outputs[0], 1), "==", 1)
        scf.choose(b, is_thin, with_one_column, lambda: schedule(ops))
    for each in ops:
        each.erase()


def _may_have_one_column(op: linalg.Structured) -> bool:
    """A product of matrices whose lanes would then be all but empty."""
    shapes = [linalg.shape_of(type) for type in op.operand_types]
    is_product = [*map(len, shapes)] == [2, 2, 2] and op.iterator_types == ("parallel", "parallel", "reduction")
    return is_product and op.indexing_maps[-1].projection == (0, 1) and op.static_ranges()[1] is None


def _with_one_column(b: Builder, op: linalg.Structured, casts: dict[Any, Value]) -> linalg.Structured:
    """`casts` has the views made so far, as neighbours must share that of the output."""
    operands = []
    for value, map in zip(op.operands, op.indexing_maps, strict=True):
        shape = tuple(
            1 if each is dim(1) else size for each, size in zip(map.results, linalg.shape_of(value.type), strict=True)
        )
        if (value, shape) not in casts:
            casts[value, shape] = views.cast(b, value, value.type.replace(shape=shape)) if shape else value
        operands.append(casts[value, shape])
    return op.copied(b, operands)


def _turn(op: linalg.Structured) -> int:
    return 0 if op.enclosing(linalg.Structured) else 1 if "reduction" in op.iterator_types else 2


def convert_linalg_to_krnl(
    root: Op,
    *,
    optimize: bool = True,
    parallel: bool = False,
    vector_bytes: int = _DEFAULT.vector_bytes,
    vector_registers: int = _DEFAULT.vector_registers,
    has_fma: bool = _DEFAULT.has_fma,
    l2_bytes: int = _DEFAULT.l2_bytes,
) -> None:
    """Turn linalg ops on memrefs into krnl nests, tiled and vectorised for the machine that the options describe."""
    b, machine = Builder(root), Machine(vector_bytes, vector_registers, has_fma, l2_bytes)
    machine.check(root)
    for copy in root.walk(memref.Copy) if optimize else ():
        b.before(copy)
        _strided_copy_as_linalg(b, copy)
    if optimize:
        run_in_row_blocks(b, root, machine, parallel)
    borders = find_borders(root) if optimize else {}
    # Inner ops come first, so that a body is final when it is copied; then reductions, which take in their neighbours.
    inner_first = root.walk(linalg.Structured)[::-1]
    for op in sorted(inner_first, key=_turn):
        if op.is_erased or op in borders:
            continue
        if any(isinstance(type, TensorType) for type in op.operand_types):
            raise op.error("must be bufferized before it can become loops")
        b.before(op)
        if optimize:
            for version in _versions(b, op):
                _schedule(b, version, machine, parallel and not version.enclosing(krnl.Iterate))
        else:
            _plain_nest(b, op)
            op.erase()
    for fill, view in borders.items():  # only now, as a nest would come between an op and its neighbours
        with b.before(view), b.located(fill), timed(b, [fill]):
            fill_border(b, fill, view, machine)
        fill.erase()
