"""Canonical forms of index arithmetic."""

from mlirc.dialects.index import Add, And, Cmp, MaxS, MaxU, MinS, MinU, Mul, Or, Sub, XOr
from mlirc.rewrite import ConstantVariable, Rules, Variable

x, y = Variable("x"), Variable("y")
a, b = ConstantVariable("a"), ConstantVariable("b")

canonical = Rules(
    *[op(x, 0) >> x for op in (Add, Sub, Or, XOr)],
    *[op(x, 0) >> 0 for op in (Mul, And)],
    Mul(x, 1) >> x,
    *[op(op(x, a), b) >> op(x, op(a, b)) for op in (Add, Mul, MaxS, MaxU, MinS, MinU, And, Or, XOr)],
    *[Cmp(x, x, pred=pred) >> 1 for pred in ("eq", "sle", "sge", "ule", "uge")],
    *[Cmp(x, x, pred=pred) >> 0 for pred in ("ne", "slt", "sgt", "ult", "ugt")],
    *[Cmp(Sub(x, y), 0, pred=pred) >> Cmp(x, y, pred=pred) for pred in ("eq", "ne")],
)
