"""Canonical forms of complex arithmetic. Each is exact, also for signed zeros, infinities and NaN."""

from mlirc.dialects.arith import NegF
from mlirc.dialects.complex import Bitcast, Conj, Constant, Create, Im, Neg, Re
from mlirc.ir import Builder, Op, Value
from mlirc.rewrite import Rules, Variable

x, y = Variable("x"), Variable("y")

canonical = Rules(
    Re(Create(x, y)) >> x,
    Im(Create(x, y)) >> y,
    Create(Re(x), Im(x)) >> x,
    Re(Neg(Create(x, y))) >> NegF(x),
    Im(Neg(Create(x, y))) >> NegF(y),
    Neg(Neg(x)) >> x,
    Conj(Conj(x)) >> x,
    Bitcast(x) >> x,
    Bitcast(Bitcast(x)) >> x,
)


@canonical.on(Re(Constant()), Im(Constant()))
def fold_part(op: Op, b: Builder) -> Value:
    return b.constant(op.complex.constant.items[isinstance(op, Im)], op.result.type)
