"""The math dialect to LLVM's intrinsics, and to libm where it has none."""

from __future__ import annotations

from mlirc.dialects import llvm, math
from mlirc.ir import Builder, Op, Type, Value
from mlirc.ir.types import FloatType, f32, i32
from mlirc.passes.to_llvm.converter import LLVMConverter
from mlirc.passes.to_llvm.elementwise import ElementwiseLowering, flags, map_lanes, resize
from mlirc.passes.to_llvm.options import llvm_pass

lowering = ElementwiseLowering()

_INTRINSICS = """ceil floor round roundeven trunc sqrt exp exp2 log log2 log10 sin cos tan asin acos atan sinh cosh tanh
    atan2 copysign fma ctpop"""
_LIBM_SUFFIXES = {"f32": "f", "f64": "", "f80": "l", "f128": "f128"}
_FLOAT_CLASSES = {math.IsNaN: 0x003, math.IsInf: 0x204, math.IsNormal: 0x108, math.IsFinite: 0x1F8}

lowering.table(
    "math", "absf:intr.fabs powf:intr.pow " + " ".join(f"{each}:intr.{each}" for each in _INTRINSICS.split())
)
lowering.same(math.AbsI, llvm.intrinsic("abs"), lambda op: {"is_int_min_poison": False})
lowering.same(math.CountLeadingZeros, llvm.intrinsic("ctlz"), lambda op: {"is_zero_poison": False})
lowering.same(math.CountTrailingZeros, llvm.intrinsic("cttz"), lambda op: {"is_zero_poison": False})
for _test in _FLOAT_CLASSES:
    lowering.same(_test, llvm.intrinsic("is.fpclass"), lambda op: {"bit": _FLOAT_CLASSES[type(op)]})


@lowering.rows(math.Rsqrt)
def _rsqrt(op: Op, b: Builder, x: Value, type: Type) -> Value:
    return b(llvm.FDiv, 1.0, b(llvm.intrinsic("sqrt"), x, **flags(op)), **flags(op))


@lowering.rows(math.ClampF)
def _clamp(op: Op, b: Builder, x: Value, least: Value, most: Value, type: Type) -> Value:
    return b(llvm.intrinsic("maximum"), b(llvm.intrinsic("minimum"), x, most, **flags(op)), least, **flags(op))


@lowering.rows(math.Sincos)
def _sincos(op: Op, b: Builder, x: Value, *types: Type) -> list[Value]:
    return [b(llvm.intrinsic("sin"), x, **flags(op)), b(llvm.intrinsic("cos"), x, **flags(op))]


@lowering.rows(math.Cbrt, math.Erf, math.Erfc, math.ExpM1, math.Log1p, math.Asinh, math.Acosh, math.Atanh)
def _libm(op: Op, b: Builder, row: Value, type: Type) -> Value:
    def call(x: Value) -> Value:
        if x.type.name not in _LIBM_SUFFIXES:
            return b(llvm.FPTrunc, call(b(llvm.FPExt, x, type=f32)), type=x.type)
        result: Value = b.converter.call(op.name.removeprefix("math.") + _LIBM_SUFFIXES[x.type.name], [x], x.type)
        return result

    return map_lanes(b, call, row)


@lowering.rows(math.IPowI, math.FPowI)
def _integer_power(op: Op, b: Builder, bases: Value, exponents: Value, type: Type) -> Value:
    def power(base: Value, exponent: Value) -> Value:
        if isinstance(op, math.FPowI) and exponent.type.width <= 32:
            exponent = resize(b, exponent, i32, llvm.SExt)
            return b(llvm.intrinsic("powi"), base, exponent, type=base.type, **flags(op))
        name = f"mlirc.power.{base.type}.{exponent.type}"
        function = b.converter.declare(name, (base.type, exponent.type), base.type)
        if function.body.is_empty:
            _define_power(b, function)
        result: Value = b.converter.call(name, [base, exponent], base.type)
        return result

    return map_lanes(b, power, bases, exponents)


def _define_power(b: Builder, function: llvm.Func) -> None:
    """Square and multiply on the exponent's magnitude; for a negative one, take the reciprocal at the end."""
    function.linkage = "private"
    number, integer = function.function_type.inputs
    is_float = isinstance(number, FloatType)
    multiply = llvm.FMul if is_float else llvm.Mul
    entry, loop, done = map(function.body.add_block, ([number, integer], [number, number, integer], []))
    base, exponent = entry.arguments
    with b.at_end(entry):
        one = b.constant(1, number, "llvm")
        magnitude = b(llvm.intrinsic("abs"), exponent, is_int_min_poison=False)
        b.op(llvm.Br, [one, base, magnitude], successors=[loop])
    with b.at_end(loop):
        total, square, bits = loop.arguments
        is_odd = b(llvm.ICmp, b(llvm.And, bits, 1), 0, predicate="ne")
        total = b(llvm.Select, is_odd, b(multiply, total, square), total)
        rest = b(llvm.LShr, bits, 1) if integer.width > 1 else b.constant(0, integer, "llvm")
        carried = [total, b(multiply, square, square), rest]
        b.op(llvm.CondBr, b(llvm.ICmp, rest, 0, predicate="ne"), carried, [], successors=[loop, done])
    with b.at_end(done):
        if is_float:
            reciprocal = b(llvm.FDiv, one, total)
        else:  # only 1 and -1 have a reciprocal that does not round to zero
            size = b(llvm.intrinsic("abs"), base, is_int_min_poison=False)
            reciprocal = b(llvm.Select, b(llvm.ICmp, size, one, predicate="eq"), total, 0)
        b.op(llvm.Return, b(llvm.Select, b(llvm.ICmp, exponent, 0, predicate="slt"), reciprocal, total))


@llvm_pass
def convert_math_to_llvm(root: Op, converter: LLVMConverter) -> None:
    """Lower math ops to LLVM's intrinsics and to calls of libm."""
    lowering.apply(root, converter)
