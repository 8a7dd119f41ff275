"""Attributes as LLVM constants. What cannot be one raises ValueError."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from operator import mul
from typing import Any

from mlirc.backend.llvm_ir.types import TypeTexts, enclosed, global_name
from mlirc.dialects.llvm.types import ArrayType, Float, PointerType, StructType
from mlirc.dialects.llvm.values import flattened
from mlirc.ir import Attribute, Type
from mlirc.ir.attributes import ArrayAttr, FloatAttr, IntegerAttr, StringAttr, SymbolRefAttr, wrap
from mlirc.ir.elements import DenseAttr, ResourceAttr, SparseAttr
from mlirc.ir.spelling import quoted
from mlirc.ir.types import ComplexType, FloatType, IntegerType, VectorType, byte_size, f32, i1, row_major_strides

MOST_SPELLED_BYTES = 1 << 28
ZERO = "zeroinitializer"
_WORDS = {"#llvm.zero": ZERO, "#llvm.undef": "undef", "#llvm.poison": "poison"}
_HEX_FORMS = {"f16": "0xH{:04X}", "bf16": "0xR{:04X}", "f64": "0x{:016X}", "f80": "0xK{:020X}"}


def _check_spelled(size: int) -> None:
    """A splat or a sparse constant is a few words of input, however large it is."""
    if size > MOST_SPELLED_BYTES:
        raise ValueError(f"would spell out a constant as {size} bytes; the limit is {MOST_SPELLED_BYTES}")


def _float(bits: int, type: Type) -> str:
    if type is f32:  # written as the double of the same value
        if bits >> 23 & 0xFF == 0xFF:  # by hand, as the processor would change a signalling NaN
            return f"0x{bits >> 31 << 63 | 0x7FF << 52 | (bits & 0x7FFFFF) << 29:016X}"
        return "0x" + struct.pack(">d", *struct.unpack(">f", bits.to_bytes(4))).hex().upper()
    if type.name == "f128":
        return f"0xL{bits & (1 << 64) - 1:016X}{bits >> 64:016X}"
    return _HEX_FORMS[type.name].format(bits)


def scalar(bits: int, source: Type, type: Type) -> str:
    """An integer, or the bits of a float, of type `source` as a constant of `type`."""
    is_float = isinstance(source, FloatType)
    if isinstance(type, IntegerType) and (not is_float or source.width == type.width):
        return ("false", "true")[bits & 1] if type is i1 else str(wrap(bits, type))
    if is_float and isinstance(type, FloatType) and Float.accepts(type):
        return _float(bits if source is type else type.format.to_bits(source.format.from_bits(bits)), type)
    raise ValueError(f"cannot make '{type}' from a value of '{source}'")


def _part_count(type: Type) -> int:
    if not isinstance(type, StructType | ArrayType | VectorType):
        raise ValueError(f"gives a list of values for '{type}'")
    return len(type.members) if isinstance(type, StructType) else type.size


def part_types(type: Type) -> tuple[Type, ...]:
    _check_spelled(8 * (count := _part_count(type)))
    return type.members if isinstance(type, StructType) else (type.element,) * count


def aggregate(types: TypeTexts, type: Type, parts: list[str]) -> str:
    typed = [f"{types[each]} {part}" for each, part in zip(part_types(type), parts, strict=True)]
    return enclosed(type, ", ".join(typed))


def _splat(types: TypeTexts, type: Type, leaf: str) -> str:
    if isinstance(type, VectorType):
        return f"splat ({types[type.element]} {leaf})"
    if isinstance(type, ArrayType):
        element = _splat(types, type.element, leaf)
        _check_spelled(type.size * (len(types[type.element]) + len(element)))
        return aggregate(types, type, [element] * type.size)
    return leaf


def _nested(types: TypeTexts, type: Type, leaves: Iterator[str]) -> str:
    if not isinstance(type, ArrayType | VectorType):
        return next(leaves)
    return aggregate(types, type, [_nested(types, type.element, leaves) for _ in range(type.size)])


def resource_data(resource: ResourceAttr) -> memoryview:
    if resource.data is None:
        raise ValueError(f"needs the resource '{resource.blob.name}', which is not in the file")
    data = memoryview(resource.data)
    if data.nbytes != resource.type.size * byte_size(resource.type.element):
        raise ValueError(f"the resource '{resource.blob.name}' does not fit '{resource.type}'")
    return data


def _elements(types: TypeTexts, value: DenseAttr, type: Type) -> str:
    (count, leaf), element = flattened(type), value.type.element
    if not value.is_splat and count != value.type.size:
        raise ValueError(f"has {value.type.size} elements for a type of {count}")
    if value.data.count(0) == len(value.data):
        return ZERO
    bits = value.stored_bits()
    if not isinstance(element, ComplexType):
        leaves = [scalar(each, element, leaf) for each in bits]
    elif isinstance(leaf, StructType) and len(leaf.members) == 2:
        parts = [scalar(each, element.part, leaf.members[at % 2]) for at, each in enumerate(bits)]
        leaves = [aggregate(types, leaf, parts[at : at + 2]) for at in range(0, len(parts), 2)]
    else:
        raise ValueError(f"cannot make '{leaf}' from a value of '{element}'")
    return _splat(types, type, leaves[0]) if value.is_splat else _nested(types, type, iter(leaves))


def _densified(sparse: SparseAttr) -> DenseAttr:
    shape, size = sparse.type.shape, byte_size(sparse.type.element)
    _check_spelled(size * sparse.type.size)
    data, indices, values = bytearray(size * sparse.type.size), sparse.indices.values(), sparse.values
    for entry in range(values.type.size):
        at = sum(map(mul, indices[entry * len(shape) : (entry + 1) * len(shape)], row_major_strides(shape))) * size
        data[at : at + size] = values.data if values.is_splat else values.data[entry * size : (entry + 1) * size]
    return DenseAttr(sparse.type, bytes(data))


def constant(types: TypeTexts, value: Attribute, type: Type) -> str:
    if isinstance(value, IntegerAttr | FloatAttr):
        return _splat(types, type, scalar(value.params[0], value.type, flattened(type)[1]))
    if isinstance(value, DenseAttr):
        return _elements(types, value, type)
    if isinstance(value, SparseAttr) and isinstance(value.values, DenseAttr):
        return _elements(types, _densified(value), type)
    if isinstance(value, ResourceAttr):
        return _elements(types, DenseAttr(value.type, resource_data(value).tobytes()), type)
    if isinstance(value, StringAttr) and isinstance(type, ArrayType):
        return "c" + quoted(value.value)
    if isinstance(value, SymbolRefAttr) and isinstance(type, PointerType):
        return global_name(value.root)
    if isinstance(value, ArrayAttr) and len(value.items) == _part_count(type):
        parts = [constant(types, *each) for each in zip(value.items, part_types(type), strict=True)]
        return aggregate(types, type, parts)
    if value.full_name in _WORDS:
        return _WORDS[value.full_name]
    raise ValueError(f"cannot make '{type}' from {value}")


def memory_image(value: Attribute, type: Type) -> Any:
    """The bytes of `value` in nested arrays of `type`. None if they need converting, or are a splat of zero."""
    if isinstance(value, SparseAttr) and isinstance(value.values, DenseAttr):
        value = _densified(value)
    if not isinstance(value, DenseAttr | ResourceAttr):
        return None
    element, count = value.type.element, 1
    while isinstance(type, ArrayType):
        count, type = count * type.size, type.element
    if isinstance(element, ComplexType):
        is_same = type is StructType((element.part, element.part))
    else:
        is_same = type is element or (isinstance(type, IntegerType) and type.width == getattr(element, "width", None))
    if not is_same or count != value.type.size or isinstance(type, VectorType):
        return None
    if isinstance(value, ResourceAttr):
        resource_data(value)
    elif value.is_splat:
        _check_spelled(len(value.data) * count * any(value.data))
        return value.data * count if any(value.data) else None
    return value.data
