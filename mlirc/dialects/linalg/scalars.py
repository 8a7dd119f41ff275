"""The arithmetic in the bodies of named ops, by its upstream names. Types that it does not suit raise ValueError."""

from __future__ import annotations

from functools import cache
from typing import Any

from mlirc.dialects import arith
from mlirc.ir import Builder, Type, Value, registry
from mlirc.ir.types import ComplexType, FloatType, IntegerType, i1, index

UNARY = tuple("exp log abs ceil floor negf reciprocal round sqrt rsqrt square tanh erf".split())
_UNARY_OPS = {"abs": "math.absf", "negf": "arith.negf"}

# The op for floats, integers, booleans and complex numbers.
BINARY = {
    "add": ("arith.addf", "arith.addi", "arith.ori", "complex.add"),
    "sub": ("arith.subf", "arith.subi", None, "complex.sub"),
    "mul": ("arith.mulf", "arith.muli", "arith.andi", "complex.mul"),
    "div": ("arith.divf", "arith.divsi", None, "complex.div"),
    "div_unsigned": (None, "arith.divui", None, None),
    "max_signed": ("arith.maximumf", "arith.maxsi", "arith.maxsi", None),
    "min_signed": ("arith.minimumf", "arith.minsi", "arith.minsi", None),
    "max_unsigned": (None, "arith.maxui", None, None),
    "min_unsigned": (None, "arith.minui", None, None),
    "powf": ("math.powf", None, None, None),
}
ARITY = dict.fromkeys(UNARY, 1) | dict.fromkeys(BINARY, 2) | {"select": 3}


@cache
def _op_for(function: str, type: Type) -> Any:
    if function in BINARY:
        column = 2 if type is i1 else {FloatType: 0, IntegerType: 1, ComplexType: 3}.get(type.__class__)
        name = None if column is None else BINARY[function][column]
    else:
        name = _UNARY_OPS.get(function, f"math.{function}") if isinstance(type, FloatType) else None
    if name is None:
        raise ValueError(f"cannot apply '{function}' to values of type '{type}'")
    return registry.op_class(name)


def apply(b: Builder, function: str, first: Value, *others: Value) -> Value:
    if function == "select":
        return b(arith.Select, first, *others)
    if function in ("square", "reciprocal") and isinstance(first.type, FloatType):
        return first * first if function == "square" else 1.0 / first
    return b(_op_for(function, first.type), first, *others)


def cast(b: Builder, value: Value, type: Type, unsigned: bool = False) -> Value:
    source = value.type
    if source is type:
        return value
    if isinstance(type, ComplexType) and isinstance(type.part, FloatType):
        if isinstance(source, ComplexType):
            parts = [b(registry.op_class(name), value) for name in ("complex.re", "complex.im")]
            parts = [cast(b, part, type.part) for part in parts]
        else:
            parts = [cast(b, value, type.part, unsigned), b.constant(0.0, type.part)]
        return b(registry.op_class("complex.create"), *parts, type=type)
    cls = None
    if isinstance(type, IntegerType):
        if isinstance(source, FloatType):
            cls = arith.FPToUI if unsigned else arith.FPToSI
        elif source is index:
            cls = arith.IndexCast
        elif isinstance(source, IntegerType):
            cls = arith.TruncI if source.width > type.width else arith.ExtUI if unsigned else arith.ExtSI
    elif isinstance(type, FloatType):
        if isinstance(source, IntegerType):
            cls = arith.UIToFP if unsigned else arith.SIToFP
        elif isinstance(source, FloatType):
            cls = arith.TruncF if source.width > type.width else arith.ExtF
    if cls is None:
        raise ValueError(f"cannot cast a value of type '{source}' to '{type}'")
    return b(cls, value, type=type)
