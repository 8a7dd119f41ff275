"""What a schedule needs to know of a linalg op on memrefs: its loops, and how each moves through memory."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import prod
from typing import Any, NamedTuple

from mlirc.dialects import arith, krnl, linalg, memref
from mlirc.dialects.arith.operators import Index, as_value, known, maximum, tiles
from mlirc.ir import Builder, Op, Value
from mlirc.ir.access import is_pure
from mlirc.ir.affine import AffineMap
from mlirc.ir.types import MemRefType, byte_size
from mlirc.passes.loops.linalg_to_loops import emit_point
from mlirc.passes.machine import Machine
from mlirc.passes.schedule.lanes import can_load_lanes, can_widen, is_scalar
from mlirc.passes.schedule.tile import combines

ASSUMED_EXTENT = 1024  # of a loop whose extent is not known, for comparing schedules
STREAMS = 8  # rows that the processor can follow at once, even if they fall into one set of the cache
LEAST_TASK_COST = 40_000  # in vector instructions: some microseconds, against about one to wake a thread


class Access(NamedTuple):
    position: int
    value: Value
    dims: frozenset[int]
    strides: tuple[int | None, ...]
    """In elements, for a step of each loop."""
    is_output: bool


def loop_strides(type: MemRefType, map: AffineMap) -> tuple[int | None, ...]:
    totals: list[int | None] = [0] * map.dimensions
    for result, stride in zip(map.results, type.strided.strides if type.strided else [None] * type.rank, strict=True):
        linear = result.strides(map.dimensions)
        for dim in result.dims():
            step, total = linear and linear[0][dim], totals[dim]
            totals[dim] = None if stride is None or step is None or total is None else total + step * stride
    return tuple(totals)


def has_unknown_row_stride(value: Value) -> bool:
    type = value.type
    return isinstance(type, MemRefType) and type.strided is not None and type.strided.strides[-1:] == (None,)


def is_vectorizable(op: linalg.Structured) -> bool:
    arguments = op.body.entry.arguments
    used = [value for value, argument in zip(op.inputs, arguments, strict=False) if argument.is_used]
    types = [each.type for each in (*used, *op.outputs)]
    if not all(is_scalar(type) or can_load_lanes(type) for type in types):
        return False
    return len(set(op.outputs)) == len(op.outputs) and all(map(_is_widened_or_shared, op.body.entry.ops[:-1]))


def can_reassociate(op: linalg.Structured) -> bool:
    body = op.body.entry
    return all(map(combines, body.arguments[len(op.inputs) :], body.terminator.operands))


class Kernel:
    """`before` and `after` are pointwise ops over the parallel loops of `op`, which come first."""

    def __init__(
        self, b: Builder, op: linalg.Structured, before: Any, after: Any, machine: Machine, parallel: bool
    ) -> None:
        self.sections = {cls: each for cls, each in ((krnl.Before, before), (krnl.After, after)) if each}
        self.keeps_output = True
        """Whether anything but the section after it reads the output."""
        self.op = op
        self.machine = machine
        self.extents: list[Index] = list(map(known, op.loop_ranges(b)))
        kinds = list(enumerate(op.iterator_types))
        self.reductions = [dim for dim, kind in kinds if kind == "reduction"]
        self.body = op.body.entry
        self.accesses = [
            Access(
                n,
                value,
                frozenset().union(*(each.dims() for each in map.results)),
                loop_strides(value.type, map),
                is_output,
            )
            for n, (value, map, argument) in enumerate(
                zip(op.operands, op.indexing_maps, self.body.arguments, strict=True)
            )
            if isinstance(value.type, MemRefType) and ((is_output := n >= len(op.inputs)) or argument.is_used)
        ]
        self.outputs = [each for each in self.accesses if each.is_output]
        self.parallels = [dim for dim, kind in kinds if kind == "parallel"]
        self.is_independent = self._writes_each_element_from_one_place()
        self.wants_threads = parallel and self.is_independent

    def _writes_each_element_from_one_place(self) -> bool:
        """Whether the parallel loops really are: linalg lets one be declared that no output depends on."""
        varying = {dim for dim in self.parallels if self.extents[dim] != 1}
        for access in self.outputs:
            results = self.op.indexing_maps[access.position].results
            if (
                any(result.right for result in results)
                or not varying <= access.dims
                or access.dims & {*self.reductions}
            ):
                return False
        return bool(self.outputs) and all(_is_harmless(op) for op in self.op.walk())

    def estimate(self, dim: int) -> int:
        extent = self.extents[dim]
        return extent if isinstance(extent, int) else ASSUMED_EXTENT

    @property
    def body_cost(self) -> int:
        return len(self.accesses) + sum(bool(op.operands) for op in self.body.ops[:-1])

    @property
    def lanes(self) -> int:
        """1 if the body cannot be vectorised."""
        if not (self.is_independent and is_vectorizable(self.op)):
            return 1
        return max(self.machine.vector_bytes // max(byte_size(each.value.type.element) for each in self.accesses), 1)

    @property
    def reads_its_output_elsewhere(self) -> bool:
        written = {each.value for each in self.outputs}
        return any(each.value in written for each in self.accesses if not each.is_output) or any(
            value in written for op in self.op.walk() for value in op.operands
        )

    def emit(
        self,
        b: Builder,
        indices: Sequence[Index],
        moved: Mapping[int, tuple[Value, Sequence[Index]]],
        is_first: Value | bool = True,
    ) -> None:
        """One iteration. `moved` gives other places to read inputs from.

        A reduction with no section after it may be cut into blocks; `is_first`, from outside the nest, then says
        if this is the first.
        """
        emit_point(b, self.op, indices, moved)
        for cls, op in self.sections.items():
            condition = [is_first] if isinstance(is_first, Value) and cls is krnl.Before else []
            with krnl.section(b, cls, *condition, **{"last_use": not self.keeps_output} if cls is krnl.After else {}):
                emit_point(b, op, indices[: len(self.parallels)])

    def finish(self, b: Builder, indices: Sequence[Index], sum: Value) -> list[tuple[Value, Value, list[Value]]]:
        """For an element whose whole `sum` is known: what to store, in which memref and where."""
        output, before, after = self.op.outputs[0], self.sections.get(krnl.Before), self.sections.get(krnl.After)

        def computed(op: linalg.Structured, total: Value | None) -> Value:
            def load(number: int) -> Value:
                return (
                    total
                    if total and op.operands[number] is output
                    else b(memref.Load, *_place(b, op, number, indices))
                )

            return op.inline_body(b, indices, load)[0]

        total = (computed(before, None) if before else b(memref.Load, *_place(b, self.op, -1, indices))) + sum
        is_needless = after and (after.outputs[0] is output or not self.keeps_output)
        stores = [] if is_needless else [(total, *_place(b, self.op, -1, indices))]
        return [*stores, (computed(after, total), *_place(b, after, -1, indices))] if after else stores

    def grain(self, tasks: Index, cost_of_each: Index) -> Index | None:
        """How many tasks make up a thread's least share; None if the whole is known to be less than two shares."""
        if not self.wants_threads:
            return None
        if isinstance(tasks, int) and isinstance(cost_of_each, int):
            if tasks < 2 or tasks * cost_of_each < 2 * LEAST_TASK_COST:
                return None
        return tiles(LEAST_TASK_COST, maximum(cost_of_each, 1))

    def size(self, dims: list[int]) -> Index:
        return prod(self.extents[dim] for dim in dims)


def _place(b: Builder, op: linalg.Structured, number: int, indices: Sequence[Index]) -> tuple[Value, list[Value]]:
    return op.operands[number], [as_value(b, each) for each in op.indexing_maps[number].evaluate(indices)]


def product_of(kernel: Kernel) -> list[Access] | None:
    """The two inputs, if the body only adds their product to the output."""
    is_product = len(kernel.accesses) == 3 and kernel.op.sums_products(arith.MulF, arith.AddF)
    return kernel.accesses[:2] if is_product else None


def _is_harmless(op: Op) -> bool:
    return is_pure(op) or bool(op.regions) or isinstance(op, memref.Load) or op.name == "cf.assert"


def _is_widened_or_shared(op: Op) -> bool:
    return can_widen(op) or (not op.operands and not op.regions and all(map(is_scalar, op.result_types)))
