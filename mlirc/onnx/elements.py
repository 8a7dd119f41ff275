"""Element types, and constants as NumPy arrays and as attributes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from mlirc import catalog
from mlirc.ir import Attribute, CompileError, Type
from mlirc.ir.elements import Blob, DenseAttr, ResourceAttr
from mlirc.ir.types import FloatType, IntegerType, TensorType, bf16, byte_size, f16, f32, f64, i1, i8, i16, i32, i64

if TYPE_CHECKING:
    import numpy as np
else:

    class _NumPyOnFirstUse:
        """Loading the dialect loads every op's definition, and must not wait for NumPy."""

        def __getattr__(self, name):
            setattr(self, name, getattr(catalog.module("numpy"), name))
            return getattr(self, name)

    np = _NumPyOnFirstUse()

__all__ = ["np"]

u8, u16, u32, u64 = (IntegerType(width, "u") for width in (8, 16, 32, 64))
LARGEST_DENSE = 1024
"""The bytes above which a constant is held by reference."""

# ONNX's number and name of each type, and the NumPy type that holds its values.
_TYPES: dict[Type, tuple[int, str, str]] = {
    f32: (1, "float", "float32"),
    u8: (2, "uint8", "uint8"),
    i8: (3, "int8", "int8"),
    u16: (4, "uint16", "uint16"),
    i16: (5, "int16", "int16"),
    i32: (6, "int32", "int32"),
    i64: (7, "int64", "int64"),
    i1: (9, "bool", "bool"),
    f16: (10, "float16", "float16"),
    f64: (11, "double", "float64"),
    u32: (12, "uint32", "uint32"),
    u64: (13, "uint64", "uint64"),
    bf16: (16, "bfloat16", "float32"),
}
_BY_NUMBER = {number: type for type, (number, _, _) in _TYPES.items()}
_OTHERS = {8: "string", 14: "complex64", 15: "complex128", 21: "uint4", 22: "int4"} | dict.fromkeys(
    range(17, 21), "float8"
)


def element_type(number: int | None) -> Type:
    if number not in _BY_NUMBER:
        raise CompileError(f"element type {_OTHERS.get(number or 0, number)} is not supported")
    return _BY_NUMBER[number]


def onnx_number(type: Type) -> int:
    return _TYPES[type][0]


def supported(type: Type) -> Type:
    if type not in _TYPES:
        raise CompileError(f"element type '{type}' is not supported")
    return type


def onnx_name(type: Type) -> str:
    return _TYPES[type][1]


def numpy_name(type: Type) -> str:
    return _TYPES[type][2]


def is_float(type: Type) -> bool:
    return isinstance(type, FloatType)


def is_unsigned(type: Type) -> bool:
    return type is i1 or (isinstance(type, IntegerType) and type.signedness == "u")


def widened(type: Type) -> Type:
    """The type in which sums and functions of such elements are computed."""
    return f32 if type in (f16, bf16) else type


def limits(type: Type) -> tuple[Any, Any]:
    if is_float(type):
        return float("-inf"), float("inf")
    least = 0 if is_unsigned(type) else -1 << type.width - 1
    return least, least + (1 << type.width) - 1


def as_array(values: Any, type: Type) -> Any:
    """`values` converted to `type`. Those of bf16 are held as the float32 that they round to."""
    with np.errstate(all="ignore"):
        array = np.asarray(values).astype(numpy_name(type), copy=False)
        if type is not bf16:
            return array
        bits = array.view("uint32")
        rounded = (bits + (bits >> 16 & 1) + np.uint32(0x7FFF)) & np.uint32(0xFFFF0000)
    return np.where(np.isnan(array), array, rounded.view("float32"))


def array_of(constant: Any, type: Type) -> Any:
    """The elements of a dense or resource attribute, read as `type`. A splat is a vector of one."""
    if type is bf16:
        flat = (np.frombuffer(constant.data, "uint16").astype("uint32") << 16).view("float32")
    else:
        flat = np.frombuffer(constant.data, numpy_name(type))
    return flat if isinstance(constant, DenseAttr) and constant.is_splat else flat.reshape(constant.type.shape)


def attribute_of_bytes(data: Any, type: TensorType, name: str) -> Attribute:
    """A large constant refers to `data`, unless that is not aligned for its elements."""
    if len(data) <= LARGEST_DENSE:
        return DenseAttr(type, bytes(data))
    aligned = np.require(np.frombuffer(data, f"u{byte_size(type.element)}"), requirements="A")
    return ResourceAttr(type, Blob(name, aligned.data.cast("B")))


def attribute_of(array: Any, element: Type, name: str) -> Attribute:
    flat = np.ascontiguousarray(array, numpy_name(element)).reshape(-1)
    if element is bf16:
        flat = (flat.view("uint32") >> 16).astype("uint16")
    return attribute_of_bytes(flat.view("uint8").data, TensorType(array.shape, element), name)
