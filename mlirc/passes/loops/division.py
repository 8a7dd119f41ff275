"""Makes integer division safe to run on any operands."""

from __future__ import annotations

from typing import Any

from mlirc.dialects import arith, cf
from mlirc.dialects.arith.operators import compare
from mlirc.ir import Builder, Op, Value
from mlirc.ir.elements import DenseAttr
from mlirc.ir.types import ShapedType, VectorType, element_of, i1

MESSAGE = "integer division by zero"

_SIGNED = (arith.DivSI, arith.RemSI, arith.CeilDivSI, arith.FloorDivSI)
_UNSIGNED = (arith.DivUI, arith.RemUI, arith.CeilDivUI)


def _may_be(value: Value, number: int) -> bool:
    constant = value.constant
    if constant is not None and constant.number is not None:
        return bool(constant.number == number)
    return not isinstance(constant, DenseAttr) or number in constant.values()


def _check_lanes(b: Builder, condition: Value) -> None:
    if isinstance(condition.type, VectorType):
        from mlirc.dialects import vector

        if condition.type.rank > 1:
            dims = range(condition.type.rank)
            condition = b(vector.MultiDimReduction, condition, b.constant(1, i1), kind="and", reduction_dims=dims)
        else:
            condition = b(vector.Reduction, condition, kind="and")
    cf.check(b, condition, MESSAGE)


def _guard_division(op: Op, b: Builder) -> None:
    lhs, rhs = op.operands
    if isinstance(rhs.type, ShapedType) and not isinstance(rhs.type, VectorType):
        return  # checked an element at a time, once it is in a loop
    if _may_be(rhs, 0):
        _check_lanes(b, b(arith.CmpI, rhs, 0, predicate="ne"))
    least = -1 << element_of(rhs.type).width - 1
    if issubclass(getattr(op, "counterpart", type(op)), _SIGNED) and _may_be(rhs, -1) and _may_be(lhs, least):
        # The least value over 1 is the wrapped quotient of the least value over -1, and leaves the same remainder.
        overflows = b(arith.CmpI, lhs, least, predicate="eq") & b(arith.CmpI, rhs, -1, predicate="eq")
        op.set_operand(1, b(arith.Select, overflows, b.constant(1, rhs.type), rhs))


def _guard_affine(root: Op, b: Builder) -> None:
    from mlirc.dialects import affine
    from mlirc.dialects.affine.scopes import uncertain_divisors
    from mlirc.passes.loops.lower_affine import expand

    for op in root.walk((affine.Applying, affine.DelinearizeIndex)):
        if not op.may_trap:
            continue
        with b.before(op):
            if isinstance(op, affine.DelinearizeIndex):
                for radix in op.radices:
                    cf.check(b, compare(radix, ">", 0), "the basis of a delinearized index is not positive")
                continue
            for function, operands in op.applications():
                for expr in uncertain_divisors(function):
                    cf.check(b, compare(expand(b, expr, function.dimensions, operands), "!=", 0), MESSAGE)


def arith_check_division(root: Op) -> None:
    """Assert that each integer divisor is not zero, and make the least integer over -1 wrap."""
    b, dialects = Builder(root), root.dialects()
    divisions: tuple[Any, ...] = _SIGNED + _UNSIGNED
    if "index" in dialects:
        from mlirc.dialects import index

        divisions += (index.DivS, index.DivU, index.RemS, index.RemU, index.CeilDivS, index.CeilDivU, index.FloorDivS)
    for op in root.walk(divisions):
        with b.before(op):
            _guard_division(op, b)
    if "affine" in dialects:
        _guard_affine(root, b)
