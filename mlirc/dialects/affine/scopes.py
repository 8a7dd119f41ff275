"""Which values may be dimensions and symbols. A symbol does not change within its scope, usually a function."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

from mlirc.ir import Op, Value
from mlirc.ir.access import is_pure
from mlirc.ir.affine import AffineExpr, IntegerSet
from mlirc.ir.traits import AFFINE_SCOPE, MAY_TRAP
from mlirc.ir.types import index

_INDEX_FUNCTIONS = ("affine.apply", "affine.delinearize_index", "affine.linearize_index")
_DIMS = ("memref.dim", "tensor.dim")


def _is_fixed(value: Value, scope: Op | None) -> bool:
    """Whether it is defined at the top of a scope, or outside this one."""
    parent = value.block.parent
    return parent is scope or (parent.has_trait(AFFINE_SCOPE) if scope is None else not scope.contains(parent))


def _size_behind(dim: Op) -> Sequence[Value] | None:
    """The operand, if any, from which the op that made a memref took the size that `dim` asks for."""
    source, position = dim.source.op, dim.index.constant and dim.index.constant.number
    while source and source.name == "memref.cast":
        source = source.source.op
    if position is None or not source or source.name not in ("memref.alloc", "memref.view", "memref.subview"):
        return None
    shape = source.result_types[0].shape
    if not 0 <= position < len(shape):
        return None
    sizes = source.dynamic_sizes if source.name == "memref.alloc" else source.sizes
    return sizes[shape[:position].count(None) :][: shape[position] is None]


def is_valid_symbol(value: Value, scope: Op | None = None) -> bool:
    if (is_fixed := _is_fixed(value, scope)) or value.op is None:
        return is_fixed and value.type is index
    pending, seen = [value], set()
    while pending:
        value = pending.pop()
        if value in seen:
            continue
        seen.add(value)
        if value.type is not index:
            return False
        op = value.op
        if _is_fixed(value, scope) or (op and op.name in _DIMS and _is_fixed(op.source, scope)):
            continue
        if op and op.name in _DIMS and (sizes := _size_behind(op)) is not None:
            pending += sizes
        elif op and is_pure(op) and not op.regions and (not op.has_trait(MAY_TRAP) or op.operands[-1].constant):
            pending += op.operands
        else:
            return False
    return True


def _is_loop_variable(value: Value) -> bool:
    owner = None if value.op else value.block.parent.name
    return not value.index if owner == "affine.for" else owner == "affine.parallel"


def is_valid_dim(value: Value, scope: Op | None = None) -> bool:
    """Whether it is a symbol, the variable of an affine loop, or an affine function of those."""
    if _is_loop_variable(value):
        return True
    pending, seen = [value], set()
    while pending:
        value = pending.pop()
        op = value.op
        if op and op.name in _INDEX_FUNCTIONS and not _is_fixed(value, scope):
            pending += () if op in seen else op.operands
            seen.add(op)
        elif not (_is_loop_variable(value) or is_valid_symbol(value, scope)):
            return False
    return True


def expressions_of(function: Any) -> list[AffineExpr]:
    """Of a map or a set."""
    return [expr for expr, _ in function.constraints] if isinstance(function, IntegerSet) else list(function.results)


def uncertain_divisors(function: Any) -> list[AffineExpr]:
    """The divisors in a map or set that may be zero, each after those inside it."""
    pending, found = expressions_of(function), []
    while pending:
        expr = pending.pop()
        if expr.right is not None:
            pending += [expr.left, expr.right]
            if expr.kind not in "+*" and not expr.right.number:
                found.append(expr.right)
    return list(dict.fromkeys(reversed(found)))


class Applying(Op):
    """Applies maps or a set to operands, which must be valid as their dimensions and symbols."""

    applied: ClassVar[tuple[tuple[str, str], ...]] = ()
    """The field of each map or set, with the field of the operands that it alone takes."""

    def applications(self) -> list[tuple[Any, Sequence[Value]]]:
        return [(getattr(self, function), getattr(self, operands)) for function, operands in self.applied]

    @property
    def may_trap(self) -> bool:
        return any(uncertain_divisors(function) for function, _ in self.applications())

    def verify_signature(self) -> None:
        for function, operands in self.applications():
            if len(operands) != function.dimensions + function.symbols:
                raise self.error("operand count and affine map dimension and symbol count must match")
            if any(value.type is not index for value in operands):
                raise self.error("dimensions and symbols must have 'index' type")

    def is_plainly_valid(self) -> bool:
        """Nearly all operands are loop variables, constants or a function's arguments."""
        return type(self).verify is Applying.verify and all(
            (value.constant if value.op else value.block.parent.has_trait(AFFINE_SCOPE))
            or (position < function.dimensions and _is_loop_variable(value))
            for function, operands in self.applications()
            for position, value in enumerate(operands)
        )

    def verify(self) -> None:
        scope = self.enclosing(AFFINE_SCOPE)
        for function, operands in self.applications():
            dimensions = function.dimensions
            for position, value in enumerate(operands):
                if not (is_valid_dim if position < dimensions else is_valid_symbol)(value, scope):
                    role = "dimension id" if position < dimensions else "symbol"
                    raise self.error(f"operand cannot be used as a {role}")
