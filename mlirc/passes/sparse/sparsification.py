"""Linalg ops on sparse tensors, to loops over their stored entries."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from mlirc.dialects import linalg, tensor
from mlirc.dialects.linalg import scalars
from mlirc.dialects.sparse_tensor import encoding_of
from mlirc.ir import Builder, Op, Value
from mlirc.passes.bufferize.flow import remove_dead_code
from mlirc.passes.machine import Machine
from mlirc.passes.schedule.timing import timed
from mlirc.passes.sparse.conversions import conversions
from mlirc.passes.sparse.expression import DIFFERENCES, SEMIRING, SUMS
from mlirc.passes.sparse.fusion import fuse_sampling
from mlirc.passes.sparse.kernel import Kernel, Statement
from mlirc.passes.sparse.loops import Loops
from mlirc.passes.sparse.outputs.entries import Inserted, Rows
from mlirc.passes.sparse.outputs.memory import Dense, SharedPattern
from mlirc.passes.sparse.scheduling import ScheduledLoops, lanes_for
from mlirc.passes.sparse.sequential import run_in_turn
from mlirc.rewrite import Lowering

_DEFAULT = Machine()


def _is_sparse(op: Op) -> bool:
    return any(map(encoding_of, op.operand_types)) or any(isinstance(each, SEMIRING) for each in op.body.entry.ops)


def _adds_to_entries(statement: Statement) -> bool:
    return bool(statement.encoding and statement.reduces and statement.uniform != 0 and not statement.identity)


def _can_skip_absent_entries(statement: Statement) -> bool:
    op, expression = statement.op, statement.expression
    if any(number >= len(op.inputs) and not op.indexing_maps[number].is_permutation for number in statement.inputs):
        return False
    if _adds_to_entries(statement):
        if expression.terms is None or any(adder.name not in SUMS | DIFFERENCES for adder in expression.adders):
            return False
    return statement.is_projection or not statement.encoding


def _sum(b: Builder, left: Value, right: Value) -> Value:
    return linalg.elementwise(b, [left, right], tensor.empty_like(b, left), partial(scalars.apply, b, "add")).result


def _loops(b: Builder, statement: Statement, machine: Machine, optimize: bool, parallel: bool) -> Value:
    if statement.encoding and not statement.lattice.points:
        return tensor.empty_like(b, statement.old)
    kernel = Kernel(b, statement)
    if kernel.inserts:
        return (Rows if Rows.suits(statement.encoding) else Inserted)(kernel).build()
    lanes = lanes_for(kernel, machine) if optimize else 1
    output = Dense(kernel, lanes, machine) if kernel.pattern is None else SharedPattern(kernel, lanes, kernel.pattern)
    (ScheduledLoops(kernel, output, machine, parallel) if optimize else Loops(kernel, output)).build([])
    return output.result()


def sparsification(
    root: Op,
    *,
    optimize: bool = True,
    parallel: bool = False,
    vector_bytes: int = _DEFAULT.vector_bytes,
    vector_registers: int = _DEFAULT.vector_registers,
) -> None:
    """Turn linalg ops, conversions and iterators on sparse tensors into loops that touch only stored entries."""
    machine, lowering = Machine(vector_bytes, vector_registers), Lowering()
    machine.check(root)

    @lowering(linalg.Structured)
    def structured(op: linalg.Structured, b: Builder) -> Op | Sequence[Value]:
        if not _is_sparse(op):
            return op
        if not op.results:
            raise NotImplementedError("it must work on tensors and have a result")
        if any(encoding_of(type) and type.encoding.dim_to_level.symbols for type in op.operand_types):
            raise NotImplementedError("an encoding's map has symbols")
        statements = [Statement(op, number) for number in range(len(op.inputs), len(op.operands))]
        with timed(b, [op], counts_operations=False):
            if not all(map(_can_skip_absent_entries, statements)):
                return run_in_turn(b, op)
            results = [_loops(b, each, machine, optimize, parallel) for each in statements]
        pairs = zip(statements, results, strict=True)
        return [_sum(b, each.old, result) if _adds_to_entries(each) else result for each, result in pairs]

    for op in root.walk(linalg.Structured):
        if not op.is_erased and _is_sparse(op):
            fuse_sampling(Builder(root), op)
    lowering.apply(root)
    conversions.apply(root)
    remove_dead_code(root)
