"""Values and paths whose behaviour is undefined."""

from mlirc.ir import Attr, Attribute, Dialect, Op, Result
from mlirc.ir.kinds import Kind
from mlirc.ir.traits import PURE, TERMINATOR

Dialect("ub")


class PoisonAttr(Attribute, name="ub.poison"):
    pass


class Poison(Op, name="ub.poison", traits=PURE):
    """A value on which the program's behaviour must not depend."""

    value = Attr(Kind("a poison attribute", PoisonAttr), default=PoisonAttr())
    result = Result()
    syntax = "attr-dict (`<` $value^ `>`)? `:` type($result)"


class Unreachable(Op, name="ub.unreachable", traits=TERMINATOR):
    syntax = "attr-dict"
