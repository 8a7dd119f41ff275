"""Arithmetic on i64 sizes and on pointers, in llvm ops. What is known while building is computed, not built."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from mlirc.dialects import llvm
from mlirc.ir import Builder, Type, Value
from mlirc.ir.attributes import IntegerAttr
from mlirc.ir.types import i8, i64, index

Index = Value | int
"""An i64 value, or a Python integer where it is known."""

POINTER_BYTES = INDEX_BYTES = 8


def known(b: Builder, value: Index) -> Index:
    """An index value as a Python integer if it is constant, else converted."""
    if isinstance(value, int):
        return value
    converted: Value = b.converter.value(value)
    constant = converted.constant or value.constant
    return constant.value if isinstance(constant, IntegerAttr) else converted


def as_i64(b: Builder, value: Index) -> Value:
    return b(llvm.Constant, value=IntegerAttr(value, index), type=i64) if isinstance(value, int) else value


def add(b: Builder, left: Index, right: Index) -> Index:
    if isinstance(left, int) and isinstance(right, int):
        return left + right
    if left == 0 or right == 0:
        return right if left == 0 else left
    return b(llvm.Add, as_i64(b, left), as_i64(b, right), overflow_flags=("nsw",))


def multiply(b: Builder, left: Index, right: Index) -> Index:
    if isinstance(left, int) and isinstance(right, int):
        return left * right
    if left == 0 or right == 0:
        return 0
    if left == 1 or right == 1:
        return right if left == 1 else left
    return b(llvm.Mul, as_i64(b, left), as_i64(b, right), overflow_flags=("nsw",))


def product(b: Builder, factors: Iterable[Index]) -> Index:
    total: Index = 1
    for factor in sorted(factors, key=lambda each: not isinstance(each, int)):
        total = multiply(b, total, factor)
    return total


def row_major(b: Builder, sizes: list[Index], innermost: Index = 1) -> list[Index]:
    """The strides of a dense block of those sizes."""
    strides = [innermost][: len(sizes)]
    for size in sizes[:0:-1]:
        strides.append(multiply(b, strides[-1], size))
    return strides[::-1]


def advance(b: Builder, pointer: Value, element: Type, count: Index, inbounds: bool = False) -> Value:
    """The address `count` elements on, as a pointer to `element`."""
    pointer = b.converter.cast_pointer(pointer, element)
    if count == 0:
        return pointer
    return llvm.gep(b, pointer, element, [as_i64(b, count)], no_wrap_flags=("inbounds",) if inbounds else ())


def load(b: Builder, pointer: Value, type: Type, **fields: Any) -> Value:
    return b(llvm.Load, b.converter.cast_pointer(pointer, type), type=type, **fields)


def store(b: Builder, value: Value, pointer: Value, **fields: Any) -> None:
    b.op(llvm.Store, value, b.converter.cast_pointer(pointer, value.type), **fields)


def stack_slot(b: Builder, element: Type, count: Index = 1, **fields: Any) -> Value:
    return b(llvm.Alloca, as_i64(b, count), elem_type=element, type=b.converter.pointer_to(element), **fields)


def spill(b: Builder, value: Value) -> Value:
    """A pointer to a copy of `value` on the stack."""
    slot = stack_slot(b, value.type)
    store(b, value, slot)
    return slot


def size_of(b: Builder, type: Type) -> Index:
    """The bytes from one element of an array of the LLVM type to the next."""
    if hasattr(type, "width") and type.width in (8, 16, 32, 64):
        return int(type.width) // 8
    null = b(llvm.Zero, type=b.converter.pointer_to(type))
    return b(llvm.PtrToInt, advance(b, null, type, 1), type=i64)


def copy_bytes(b: Builder, target: Value, source: Value, size: Index, may_overlap: bool = False) -> None:
    pointers = (b.converter.cast_pointer(each, i8) for each in (target, source))
    b.op(llvm.intrinsic("memmove" if may_overlap else "memcpy"), *pointers, as_i64(b, size), is_volatile=False)


def malloc(b: Builder, size: Index) -> Value:
    memory: Value = b.converter.call("malloc", [as_i64(b, size)], b.converter.pointer_to(i8))
    return memory


def free(b: Builder, pointer: Value) -> None:
    b.converter.call("free", [b.converter.in_space(pointer, i8)])
