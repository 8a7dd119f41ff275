"""Replaces each tuple with its members."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from mlirc.dialects import arith, builtin, func, memref, sparse_tensor
from mlirc.ir import Block, Builder, Op, Type, Value
from mlirc.ir.attributes import DictionaryAttr
from mlirc.ir.types import FunctionType, TupleType
from mlirc.passes.bufferize import flow
from mlirc.passes.bufferize.buffers import Buffers


def _parts(type: Type) -> Sequence[Type]:
    if isinstance(type, TupleType):
        return flattened(type.members)
    if isinstance(type, FunctionType):
        return [FunctionType(tuple(flattened(type.inputs)), tuple(flattened(type.results)))]
    return [type]


def flattened(types: Iterable[Type]) -> list[Type]:
    return [part for type in types for part in _parts(type)]


def _has_tuples(types: Iterable[Type]) -> bool:
    return any(isinstance(type, TupleType) for type in types)


class _Expansion:
    """Goes in the order of the program. A tuple becomes a cast of its parts, which is unused in the end."""

    def __init__(self, root: Op, buffers: Buffers) -> None:
        self.b = Builder(root)
        self.buffers = buffers
        self.stand_ins: set[Op] = set()

    def _joined(self, parts: Sequence[Value], type: Type) -> Value:
        if not isinstance(type, TupleType):
            return parts[0]
        cast = self.b.op(builtin.UnrealizedConversionCast, parts, types=[type])
        self.stand_ins.add(cast)
        return cast.results[0]

    def _split(self, values: Iterable[Value]) -> list[Value]:
        parts: list[Value] = []
        for value in values:
            if isinstance(value.type, TupleType) and value.op not in self.stand_ins:
                raise NotImplementedError("its tuple is defined later")
            parts += value.op.operands if value.op and isinstance(value.type, TupleType) else [value]
        return parts

    def _succeed(self, old: Sequence[Value], new: Iterable[Value]) -> None:
        """Hands each old value's uses, and its place among the buffers to be freed, to its parts."""
        remaining, made = iter(new), self.buffers.made
        for value in old:
            parts = [next(remaining) for _ in _parts(value.type)]
            if isinstance(value.type, TupleType) or value in made:
                made.update(part for part in parts if part.type.is_memory)
            value.replace_uses(self._joined(parts, value.type))

    def _arguments(self, block: Block) -> None:
        if _has_tuples(block.argument_types):
            old, new = block.arguments, list(map(block.add_argument, flattened(block.argument_types)))
            self.b.at_start(block)
            self._succeed(old, new)
            for number in reversed(range(len(old))):
                block.erase_argument(number)

    def regions(self, op: Op) -> None:
        if isinstance(op, func.Func):
            self._signature(op)
        for region in op.regions:
            ordered = flow.blocks_of(region)
            for block in region.blocks:
                self._arguments(block)
            for block in dict.fromkeys((*ordered, *region.blocks)):
                for inner in block.ops:
                    try:
                        self._op(inner)
                    except NotImplementedError as problem:
                        raise inner.error(f"cannot have its tuples expanded: {problem}") from None

    def _signature(self, function: func.Func) -> None:
        old, results = function.function_type, self.buffers.tensor_results
        if _parts(old) == [old]:
            return
        function.function_type = _parts(old)[0]
        _spread_attributes(function, old.inputs, old.results)
        owned = [
            part.is_memory and (isinstance(type, TupleType) or number in results.get(function, ()))
            for number, type in enumerate(old.results)
            for part in _parts(type)
        ]
        results[function] = [number for number, is_owned in enumerate(owned) if is_owned]

    def _op(self, op: Op) -> None:
        self.regions(op)
        self.b.before(op)
        if isinstance(op, sparse_tensor.Adopt):
            owner = self.b(memref.Cast, op.buffer, type=op.buffer.type)
            self.buffers.made.add(owner)
            self.buffers.taken.add(owner)
            self._manage(op)
            op.replace(owner)
        elif _has_tuples((*op.operand_types, *op.result_types)) and op not in self.stand_ins:
            self._manage(op)
            self._expand(op)

    def _expand(self, op: Any) -> None:
        if op.successors and flow.passes_on(op):
            op.passed = list(map(self._split, op.passed))
        elif flow.passes_on(op):
            flow.set_passed(op, self._split(flow.passed_by(op)))
        elif op.name in flow.CHOICES:
            self._with_flat_results(op)
        elif op.name in flow.LOOPS or isinstance(op, func.Call | func.CallIndirect):
            _spread_attributes(op, [each.type for each in flow.passed_by(op)], op.result_types)
            flow.set_passed(op, self._split(flow.passed_by(op)))
            self._with_flat_results(op)
        else:
            op.replace(self._joined(self._computed(op), op.result.type))

    def _with_flat_results(self, op: Op) -> None:
        new = flow.with_results(self.b, op, flattened(op.result_types))
        self._succeed(op.results, new.results)
        op.erase()

    def _manage(self, op: Op) -> None:
        self.buffers.tensor_results.setdefault(op.enclosing(func.Func), [])  # type: ignore[arg-type]

    def _computed(self, op: Op) -> list[Value]:
        """The parts of its result."""
        if isinstance(op, sparse_tensor.Storage):
            return self._split(op.members)
        if isinstance(op, arith.Select):
            pairs = zip(*(self._split([each]) for each in op.operands[1:]), strict=True)
            return [self.b(arith.Select, op.condition, *pair) for pair in pairs]
        if not isinstance(op, sparse_tensor.StorageGet | sparse_tensor.StorageSet):
            raise NotImplementedError("it is not known what it does with them")
        parts, members = self._split([op.storage]), op.storage.type.members
        member = slice(len(flattened(members[: op.idx])), len(flattened(members[: op.idx + 1])))
        if isinstance(op, sparse_tensor.StorageGet):
            return parts[member]
        parts[member] = self._split([op.value])
        return parts


def _spread_attributes(op: Any, inputs: Sequence[Type], results: Sequence[Type]) -> None:
    """The parts of a tuple have none."""
    for name, types in (("arg_attrs", inputs), ("res_attrs", results)):
        if old := op.attribute(name):
            pairs = zip(types, old.params[0], strict=True)
            spread = [DictionaryAttr(()) if _has_tuples([type]) else each for type, each in pairs for _ in _parts(type)]
            op.set_attribute(name, old.__class__(tuple(spread)))


def expand_storage(root: Op, buffers: Buffers) -> None:
    """Notes in `buffers` which memrefs are to be freed: those of tuples, and the adopted ones."""
    for value in flow.values_in(root):
        if isinstance(value.type, FunctionType):
            value.type = _parts(value.type)[0]
    expansion = _Expansion(root, buffers)
    expansion.regions(root)
    for cast in expansion.stand_ins:
        cast.erase()


def sparse_tensor_storage_expansion(root: Op) -> None:
    """Replace each tuple of buffers with its members, in signatures, calls, loops and branches."""
    expand_storage(root, Buffers(root))
