"""Computes an elementwise op inside the op that uses it, so that its result never goes to memory."""

from __future__ import annotations

from typing import Any

from mlirc.dialects import linalg
from mlirc.dialects.arith.operators import as_value
from mlirc.ir import Builder, Op, Value
from mlirc.ir.access import is_pure
from mlirc.ir.affine import AffineMap
from mlirc.ir.types import ShapedType, TensorType

MOST_FUSED_OPS = 64  # keeps the values of a body in registers, and compile time linear

Read = tuple[Value, AffineMap]


def _is_on_dense_tensors(op: Op) -> bool:
    shaped = [type for type in op.operand_types if isinstance(type, ShapedType)]
    return all(isinstance(type, TensorType) and not type.encoding for type in shaped)


def _is_elementwise(op: Op | None) -> bool:
    if not isinstance(op, linalg.Structured) or len(op.results) != 1 or "reduction" in op.iterator_types:
        return False
    return op.indexing_maps[-1].is_permutation and _is_on_dense_tensors(op) and is_pure(op)


def _only_moves_data(op: linalg.Structured) -> bool:
    return len(op.body.entry.ops) == 1


def _reads(op: linalg.Structured, loops: AffineMap) -> list[Read]:
    """Each operand, and where it is read given `loops`, the op's loops in terms of the root's."""
    return [(value, map.compose(loops)) for value, map in zip(op.operands, op.indexing_maps, strict=True)]


def _loops_of(producer: linalg.Structured, where: AffineMap) -> AffineMap:
    order = producer.indexing_maps[-1].projection
    return where.replace(results=tuple(where.results[order.index(loop)] for loop in range(len(order))))


class _Group:
    """A root, and the producers that are computed inside it."""

    def __init__(self, root: linalg.Structured) -> None:
        self.root = root
        self.loops = AffineMap.identity(len(root.iterator_types))
        self.members: dict[Read, linalg.Structured] = {}
        self.reads = dict.fromkeys(_reads(root, self.loops)[: len(root.inputs)])
        self.repeating = self.loops_that_repeat()

    def loops_that_repeat(self) -> set[int]:
        single = {
            result.left
            for value, map in _reads(self.root, self.loops)
            for result, size in zip(map.results, getattr(value.type, "shape", ()), strict=False)
            if result.kind == "dim" and size == 1
        }
        return set(range(self.loops.dimensions)) - single

    def grow(self) -> None:
        while len(self.members) < MOST_FUSED_OPS and (read := next(filter(self._can_join, self.reads), None)):
            producer: Any = read[0].op
            del self.reads[read]
            self.members[read] = producer
            reads = zip(_reads(producer, _loops_of(producer, read[1])), producer.body.entry.arguments, strict=True)
            self.reads |= {each: None for each, argument in reads if argument.is_used and each not in self.members}

    def _can_join(self, read: Read) -> bool:
        value, where = read
        producer: Any = value.op
        if not _is_elementwise(producer) or producer.block is not self.root.block:
            return False
        if _only_moves_data(producer):
            return True
        plain = [result.left for result in where.results if result.kind == "dim"]
        visits_each_once = self.repeating <= set(plain) and all(result.right is None for result in where.results)
        inside = {self.root, *self.members.values()}
        is_only_read_here = all(user in inside for user in value.users) and value not in self.root.outputs
        return visits_each_once and is_only_read_here and sum(other is value for other, _ in self.reads) == 1

    def _element(self, b: Builder, read: Read, elements: dict[Read, Value]) -> Value:
        if read not in elements:
            producer = self.members[read]
            (elements[read],) = self._compute(b, producer, _loops_of(producer, read[1]), elements, {})
        return elements[read]

    def _compute(
        self,
        b: Builder,
        op: linalg.Structured,
        loops: AffineMap,
        elements: dict[Read, Value],
        mapping: dict[Value, Value],
    ) -> list[Value]:
        body = op.body.entry
        for read, argument in zip(_reads(op, loops), body.arguments, strict=True):
            if argument.is_used and argument not in mapping:
                mapping[argument] = self._element(b, read, elements)
        for inner in body.ops[:-1]:
            copy = b.clone(inner, mapping)
            for position in [copy] if isinstance(copy, linalg.Index) else copy.walk(linalg.Index):
                with b.before(position):
                    indices = [b(linalg.Index, dim=dim) for dim in range(loops.dimensions)]
                    moved = as_value(b, loops.results[position.dim].evaluate(indices))
                mapping |= {inner.result: moved} if position is copy else {}
                position.replace(moved)
        return [mapping.get(value, value) for value in body.terminator.operands]

    def fuse(self, b: Builder) -> None:
        root, inputs = self.root, list(self.reads)
        outputs = _reads(root, self.loops)[len(root.inputs) :]
        maps = [map for _, map in inputs + outputs]
        bounded = {result.left for map in maps for result in map.results if result.kind == "dim"}
        if not self.members or len(bounded) < self.loops.dimensions:
            return

        def body(*arguments: Value) -> list[Value]:
            elements = dict(zip(inputs, arguments, strict=False))
            mapping = dict(zip(root.body.entry.arguments[len(root.inputs) :], arguments[len(inputs) :], strict=True))
            return self._compute(b, root, self.loops, elements, mapping)

        with b.before(root):
            root.replace(
                linalg.generic(b, [value for value, _ in inputs], root.outputs, maps, root.iterator_types, body)
            )
        pending = set(self.members.values())
        while dead := [member for member in pending if not member.is_used]:
            pending.difference_update(dead)
            for member in dead:
                member.erase()


def _skip_overwritten_results(op: linalg.Structured) -> None:
    """An op that overwrites all of its destination need not wait for what computed it."""
    if _is_elementwise(op) and not op.body.entry.arguments[-1].is_used and _is_elementwise(op.outputs[0].op):
        op.outputs = op.outputs[0].op.outputs


def linalg_fuse_elementwise_ops(root: Op) -> None:
    """Compute elementwise linalg ops on tensors inside the ops that use them."""
    b = Builder(root)
    ops = [op for op in root.walk(linalg.Structured) if _is_on_dense_tensors(op)]
    for op in ops:
        _skip_overwritten_results(op)
    for op in reversed(ops):
        if not op.is_erased:
            group = _Group(op)
            group.grow()
            group.fuse(b)
