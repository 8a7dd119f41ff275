"""The region of a global or an alias as one constant expression."""

from __future__ import annotations

import operator
from typing import Any

from mlirc.backend.llvm_ir.constants import ZERO, aggregate, part_types, scalar
from mlirc.backend.llvm_ir.instructions import gep_parts
from mlirc.backend.llvm_ir.unit import LITERALS, Unit, foreign
from mlirc.dialects import llvm
from mlirc.ir import Op, Region, Type, Value
from mlirc.ir.attributes import IntegerAttr, wrap
from mlirc.ir.types import IntegerType

Term = Any
"""A Python integer, a list of terms for the parts of an aggregate, or text."""

_FOLDS = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
}
_CASTS = ("trunc", "ptrtoint", "inttoptr", "bitcast", "addrspacecast")
_FILLERS = (ZERO, "undef", "poison")


def _parts(term: Term, type: Type) -> list[Term]:
    if isinstance(term, list):
        return term
    if term not in _FILLERS:
        raise ValueError("cannot take this constant apart in an initializer")
    return [term] * len(part_types(type))


def _copy(term: Term) -> Term:
    return [_copy(each) for each in term] if isinstance(term, list) else term


class _Evaluator:
    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.terms: dict[Value, Term] = {}

    def text(self, term: Term, type: Type) -> str:
        if isinstance(term, list):
            parts = [self.text(*each) for each in zip(term, part_types(type), strict=True)]
            return aggregate(self.unit.types, type, parts)
        return scalar(term, type, type) if isinstance(term, int) else str(term)

    def typed(self, value: Value) -> str:
        return f"{self.unit.types[value.type]} {self.text(self.terms[value], value.type)}"

    def owned(self, value: Value) -> Term:
        """A term that may be changed in place, so that a chain of insertions takes linear time."""
        return self.terms[value] if value.has_one_use else _copy(self.terms[value])

    def insert(self, op: Op, position: tuple[int, ...]) -> Term:
        container, value = op.operands[:2]
        type = container.type
        whole = level = _parts(self.owned(container), type)
        for index in position[:-1]:
            type = llvm.member_type(type, (index,))
            level[index] = _parts(level[index], type)
            level = level[index]
        level[position[-1]] = self.owned(value)
        return whole

    def extract(self, container: Value, position: tuple[int, ...]) -> Term:
        term = self.terms[container]
        for index in position:
            term = term if term in _FILLERS else _parts(term, container.type)[index]
        return _copy(term)

    def lane(self, op: Op) -> tuple[int]:
        lane = self.terms[op.position]
        if not (isinstance(lane, int) and 0 <= lane < op.vector.type.size):
            raise ValueError("needs a constant lane within its vector")
        return (lane,)

    def evaluate(self, op: Op) -> Term:
        opcode, type = op.name.removeprefix("llvm."), op.results[0].type if op.results else None
        if isinstance(op, llvm.Constant) and isinstance(op.value, IntegerAttr):
            return wrap(op.value.value, op.res.type)
        if op.name in LITERALS:
            return self.unit.literal(op)
        if opcode in ("insertvalue", "insertelement") and op.position:
            return self.insert(op, op.position if opcode == "insertvalue" else self.lane(op))
        if opcode in ("extractvalue", "extractelement"):
            return self.extract(op.operands[0], op.position if opcode == "extractvalue" else self.lane(op))
        operands = [self.terms[each] for each in op.operands]
        if isinstance(type, IntegerType) and all(isinstance(each, int) for each in operands):
            if opcode in _FOLDS:
                return wrap(_FOLDS[opcode](*operands), type)
            if opcode in ("sext", "zext"):
                width = op.arg.type.width
                return wrap(operands[0], IntegerType(width, "u" if opcode == "zext" else "s"))
        typed = [self.typed(each) for each in op.operands]
        if opcode == "getelementptr":
            return "{} ({})".format(*gep_parts(op, self.unit.types[op.elem_type], typed))
        if opcode in _CASTS:
            return f"{opcode} ({typed[0]} to {self.unit.types[op.res.type]})"
        if opcode in ("add", "sub", "xor"):
            return f"{opcode} ({', '.join(typed)})"
        raise foreign(op)


def initial_value(unit: Unit, region: Region) -> str:
    """With its type before it."""
    evaluator = _Evaluator(unit)
    *ops, terminator = region.entry.ops
    for op in ops:
        try:
            term = evaluator.evaluate(op)
        except ValueError as problem:
            raise op.error(str(problem)) from None
        evaluator.terms[op.result] = term
    return evaluator.typed(terminator.arg)
