"""Complex numbers as structs of their two parts."""

from __future__ import annotations

from mlirc import catalog
from mlirc.dialects import complex, llvm
from mlirc.ir import Builder, Op, Value
from mlirc.ir.types import ComplexType, IntegerType
from mlirc.passes.to_llvm.converter import LLVMConverter
from mlirc.passes.to_llvm.descriptor import build_struct
from mlirc.passes.to_llvm.options import llvm_pass
from mlirc.rewrite import Lowering

lowering = Lowering()
lowering.rename(complex.Constant, llvm.Constant)
lowering.rename(complex.Re, llvm.ExtractValue, lambda op: {"position": (0,)})
lowering.rename(complex.Im, llvm.ExtractValue, lambda op: {"position": (1,)})


def _pair(b: Builder, op: Op, real: Value, imaginary: Value) -> Value:
    return build_struct(b, b.converter.type(op.result_types[0]), [((0,), real), ((1,), imaginary)])


@lowering(complex.Create)
def _create(op: complex.Create, b: Builder) -> Value:
    return _pair(b, op, *b.converter.values(op.operands))


@lowering(complex.Bitcast)
def _bitcast(op: complex.Bitcast, b: Builder) -> Value:
    source, type = b.converter.value(op.operand), b.converter.type(op.result.type)
    if source.type is type:
        return source
    if isinstance(op.result.type, ComplexType):
        part = type.members[0]
        bits = b(llvm.Bitcast, source, type=IntegerType(2 * part.width))
        halves = (b(llvm.Trunc, half, type=IntegerType(part.width)) for half in (bits, b(llvm.LShr, bits, part.width)))
        return _pair(b, op, *(b(llvm.Bitcast, half, type=part) for half in halves))
    half, whole = IntegerType(type.width // 2), IntegerType(type.width)
    parts = (b(llvm.Bitcast, b(llvm.ExtractValue, source, position=(each,)), type=half) for each in range(2))
    low, high = (b(llvm.ZExt, part, type=whole) for part in parts)
    return b(llvm.Bitcast, b(llvm.Or, low, b(llvm.Shl, high, half.width)), type=type)


def expand_arithmetic(root: Op) -> bool:
    """Turn what computes on complex numbers into arith and math ops. Whether there was any."""
    direct = {cls.info.name for cls, _ in lowering.entries}
    has_arithmetic = any(name.startswith("complex.") for name in root.op_names() - direct)
    if has_arithmetic:
        catalog.pass_function("convert-complex-to-standard")(root)
    return has_arithmetic


@llvm_pass
def convert_complex_to_llvm(root: Op, converter: LLVMConverter) -> None:
    """Lower complex ops to the llvm dialect. Arithmetic goes by way of arith and math, which are then lowered too."""
    parts = ("arith", "math") if expand_arithmetic(root) else ()
    sum((catalog.load(f"mlirc.passes.to_llvm.{name}:lowering") for name in parts), lowering).apply(root, converter)
