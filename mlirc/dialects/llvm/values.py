"""Constants, and the parts of structs, arrays and vectors."""

from __future__ import annotations

from typing import Any

from mlirc.dialects.llvm.attributes import UndefAttr, ZeroAttr
from mlirc.dialects.llvm.types import (
    Aggregate,
    AnyLLVM,
    ArrayType,
    StructType,
    TargetType,
    Vector,
    member_type,
)
from mlirc.ir import Attr, Attribute, Builder, Derived, Op, Operand, Result, Type, Value, define
from mlirc.ir.attributes import ArrayAttr, FloatAttr, IntegerAttr, StringAttr
from mlirc.ir.constraints import SignlessInteger
from mlirc.ir.elements import constant_attribute
from mlirc.ir.kinds import I32Array, I64Array
from mlirc.ir.traits import CONSTANT, PURE
from mlirc.ir.types import ComplexType, FloatType, IntegerType, RankedType, VectorType, element_of, i8


def string_bytes(string: Attribute) -> bytes:
    data: bytes = string.value.encode("utf-8", "surrogateescape")
    return data


def string_type(string: Attribute) -> ArrayType:
    return ArrayType(len(string_bytes(string)), i8)


def flattened(type: Type) -> tuple[int, Type]:
    """How many leaves nested arrays and vectors have, and their type."""
    count = 1
    while isinstance(type, ArrayType | VectorType):
        count, type = count * type.size, type.element
    return count, type


def _holds_float(type: Type, float_type: Type) -> bool:
    """A float of a format that LLVM lacks is held in an integer."""
    return type is float_type or (isinstance(type, IntegerType) and type.width == float_type.width)


def _check_elements(value: Attribute, type: Type) -> None:
    (count, leaf), element = flattened(type), value.type.element
    if not isinstance(type, ArrayType | VectorType):
        raise ValueError("expected a vector or array type")
    if getattr(type, "scalable", ()):
        if not getattr(value, "is_splat", False):
            raise ValueError("can make a scalable vector only as a splat")
    elif count != value.type.size:
        raise ValueError(f"has {value.type.size} elements for a type of {count}")
    if isinstance(element, FloatType):
        fits = _holds_float(leaf, element)
    else:
        fits = isinstance(leaf, StructType if isinstance(element, ComplexType) else IntegerType)
    if not fits:
        raise ValueError(f"cannot hold elements of type '{element}' in '{type}'")


def _check_members(items: tuple[Attribute, ...], type: StructType) -> None:
    if not all(isinstance(each, IntegerType | FloatType) for each in type.members):
        raise ValueError("can make only a struct of integers and floats")
    if tuple(getattr(each, "type", None) for each in items) != type.members:
        raise ValueError(f"expected a number of the right type for each member of '{type}'")


def _check_rows(items: tuple[Attribute, ...], type: Type) -> None:
    """Of nested arrays of structs, as far as the number of members."""
    if not isinstance(flattened(type)[1], StructType):
        raise ValueError("a list makes only a struct, or arrays of structs")
    if len(items) != (type.size if isinstance(type, ArrayType) else len(type.members)):
        raise ValueError(f"a list of {len(items)} does not fit '{type}'")
    for item in dict.fromkeys(items) if isinstance(type, ArrayType) else ():
        if isinstance(item, ArrayAttr):
            _check_rows(item.items, type.element)
        elif not isinstance(item, ZeroAttr | UndefAttr):
            raise ValueError(f"expected a list, #llvm.zero or #llvm.undef for '{type.element}'")


def _is_scalar_of(value: Attribute, type: Type) -> bool:
    if isinstance(value, FloatAttr):
        return _holds_float(element_of(type), value.type)
    if isinstance(value, StringAttr):
        return type is string_type(value)
    return isinstance(value, IntegerAttr) and isinstance(type, IntegerType)


def _check_constant(value: Attribute, type: Type) -> None:
    if isinstance(value, ArrayAttr) and isinstance(type, StructType):
        _check_members(value.items, type)
    elif isinstance(value, ArrayAttr):
        _check_rows(value.items, type)
    elif isinstance(getattr(value, "type", None), RankedType):
        _check_elements(value, type)
    elif not _is_scalar_of(value, type):
        raise ValueError(f"cannot make '{type}' from {value}")


class Constant(Op, name="llvm.mlir.constant", traits=PURE | CONSTANT):
    value = Attr()
    res = Result(AnyLLVM)
    syntax = "`(` $value `)` attr-dict `:` type($res)"

    def verify_signature(self) -> None:
        try:
            _check_constant(self.value, self.res.type)
        except ValueError as problem:
            raise self.error(str(problem)) from None


def constant(b: Builder, value: Any, type: Type) -> Value:
    return b(Constant, value=value if isinstance(value, Attribute) else constant_attribute(value, type), type=type)


class Placeholder(Op, traits=PURE):
    res = Result(AnyLLVM)
    syntax = "attr-dict `:` type($res)"


_HasZero = AnyLLVM.where("an LLVM type with a zero", lambda type: not isinstance(type, TargetType) or type.has_zero)

Undef = define("Undef", Placeholder, "llvm.mlir.undef")
Poison = define("Poison", Placeholder, "llvm.mlir.poison")
Zero = define("Zero", Placeholder, "llvm.mlir.zero", res=Result(_HasZero))


class ExtractValue(Op, name="llvm.extractvalue", traits=PURE):
    container = Operand(Aggregate)
    position = Attr(I64Array)
    res = Result(like=Derived(member_type, "container", "position"))
    syntax = "$container `` $position attr-dict `:` type($container) ` `"


class InsertValue(Op, name="llvm.insertvalue", traits=PURE):
    container = Operand(Aggregate)
    value = Operand(like=Derived(member_type, "container", "position"))
    position = Attr(I64Array)
    res = Result(like="container")
    syntax = "$value `,` $container `` $position attr-dict `:` type($container) ` `"


class ExtractElement(Op, name="llvm.extractelement", traits=PURE):
    vector = Operand(Vector)
    position = Operand(SignlessInteger)
    res = Result(like=Derived(element_of, "vector"))
    syntax = "$vector `[` $position `:` type($position) `]` attr-dict `:` type($vector)"


class InsertElement(Op, name="llvm.insertelement", traits=PURE):
    vector = Operand(Vector)
    value = Operand(like=Derived(element_of, "vector"))
    position = Operand(SignlessInteger)
    res = Result(like="vector")
    syntax = f"$value `,` {ExtractElement.syntax}"


class ShuffleVector(Op, name="llvm.shufflevector", traits=PURE):
    """Lane i is lane `mask[i]` of the two operands laid end to end, or poison where that is -1."""

    v1 = Operand(Vector)
    v2 = Operand(like="v1")
    mask = Attr(I32Array)
    res = Result(like=Derived(lambda source, mask: source.replace(shape=(len(mask),)), "v1", "mask"))
    syntax = "$v1 `,` $v2 $mask attr-dict `:` type($v1) ` `"

    def verify_signature(self) -> None:
        if self.v1.type.scalable and any(self.mask):
            raise self.error("can only splat a scalable vector")
