"""A dialect of dual numbers, which carry a derivative with them: a type, ops, rules and a lowering.

Run it, or use it as a plugin: `mlirc run FILE.mlir --load custom_dialect.py`.
"""

import mlirc
from mlirc.dialects import complex as pair
from mlirc.ir import Builder, Derived, Dialect, Op, Operand, Result, Type, Value
from mlirc.ir.constraints import AnyFloat
from mlirc.ir.traits import COMMUTATIVE, PURE
from mlirc.ir.types import ComplexType
from mlirc.rewrite import Lowering, Rules, Variable

dual = Dialect("dual")


class Number(Type, name="dual.number"):
    """Written `!dual.number<f64>`."""

    part: Type


class Make(Op, name="dual.make", traits=PURE):
    value = Operand(AnyFloat)
    slope = Operand(like="value")
    result = Result(like=Derived(Number, "value"))
    syntax = "$value `,` $slope attr-dict `:` type($value)"


class Binary(Op, traits=PURE | COMMUTATIVE):
    lhs = Operand(Number)
    rhs = Operand(like="lhs")
    result = Result(like="lhs")
    syntax = "$lhs `,` $rhs attr-dict `:` type($lhs)"


class Add(Binary, name="dual.add"): ...


class Mul(Binary, name="dual.mul"): ...


class Slope(Op, name="dual.slope", traits=PURE):
    number = Operand(Number)
    result = Result(like=Derived(lambda number: number.part, "number"))
    syntax = "$number attr-dict `:` type($number)"


x, y, z = Variable("x"), Variable("y"), Variable("z")
dual.rules = Rules(
    Slope(Make(x, y)) >> y,
    Add(Mul(x, y), Mul(x, z)) >> Mul(x, Add(y, z)),
)

dual.lowering = lowers = Lowering()


@lowers.on_type(Number)
def as_pair(number: Number) -> Type:
    return ComplexType(number.part)


def joined(b: Builder, value: Value, slope: Value) -> Value:
    return b(pair.Create, value, slope, type=ComplexType(value.type))


@lowers(Make)
def make(op: Make, b: Builder) -> Value:
    return joined(b, op.value, op.slope)


@lowers(Add)
def add(op: Add, b: Builder, lhs: Value, rhs: Value) -> Value:
    return b(pair.Add, lhs, rhs)


@lowers(Mul)
def multiply(op: Mul, b: Builder, lhs: Value, rhs: Value) -> Value:
    u, du, v, dv = (b(part, each) for each in (lhs, rhs) for part in (pair.Re, pair.Im))
    return joined(b, u * v, du * v + u * dv)


@lowers(Slope)
def slope(op: Slope, b: Builder, number: Value) -> Value:
    return b(pair.Im, number)


PROGRAM = """
func.func @derivative(%at: f64) -> f64 {  // of x^3 + x^2
  %one = arith.constant 1.0 : f64
  %x = dual.make %at, %one : f64
  %square = dual.mul %x, %x : !dual.number<f64>
  %cube = dual.mul %x, %square : !dual.number<f64>
  %sum = dual.add %cube, %square : !dual.number<f64>
  %slope = dual.slope %sum : !dual.number<f64>
  return %slope : f64
}"""

if __name__ == "__main__":
    derivative = mlirc.compile(PROGRAM)["derivative"]
    assert derivative(2.0) == 16.0
    print([derivative(at) for at in range(4)])
