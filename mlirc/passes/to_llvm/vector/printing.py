"""Printing scalars, strings and punctuation, through the runtime."""

from __future__ import annotations

from typing import Any

from mlirc.dialects import llvm, vector
from mlirc.ir import Builder, Value
from mlirc.ir.types import FloatType, VectorType, i16, i64, index
from mlirc.rewrite import Lowering

lowering = Lowering()


def _print_scalar(b: Builder, source: Value) -> None:
    type, value = source.type, b.converter.value(source)
    if isinstance(type, FloatType):
        if type.name not in ("f16", "bf16", "f32", "f64"):
            raise NotImplementedError(f"the runtime cannot print '{type}'")
        b.converter.call(f"print{type.name.upper()}", [b(llvm.Bitcast, value, type=i16) if type.width == 16 else value])
        return
    if not 0 < type.width <= 64:
        raise NotImplementedError("the runtime prints integers of 1 to 64 bits")
    is_unsigned = type is index or type.signedness == "u"
    if type.width < 64:
        value = b(llvm.ZExt if is_unsigned or type.width == 1 else llvm.SExt, value, type=i64)
    b.converter.call("printU64" if is_unsigned else "printI64", [value])


@lowering(vector.Print)
def print_item(op: vector.Print, b: Builder) -> Any:
    source = op.source
    if source and isinstance(source.type, VectorType):
        return NotImplemented
    if source:
        _print_scalar(b, source)
    if op.string_literal is not None:
        b.converter.call("printString", [b.converter.string(op.string_literal)])
    elif op.punctuation != "no_punctuation":
        b.converter.call(f"print{op.punctuation.title()}", [])
    return None
