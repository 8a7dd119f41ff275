"""How each type travels between Python and a call's frame."""

from __future__ import annotations

import struct
from typing import Any

from mlirc.compiler.frames import WORD, is_array, parameter_count, type_words
from mlirc.ir.types import ComplexType, FloatType, IndexType, IntegerType, f32, f64, i1
from mlirc.runtime.trampoline import ArraySlot, EncodedSlot, FloatSlot, IntegerSlot, Slot


def dtype_of(element: Any) -> Any:
    import numpy

    if element is i1:
        return numpy.dtype(bool)
    if isinstance(element, IntegerType | IndexType) and element.width in (8, 16, 32, 64):
        return numpy.dtype(f"{'u' if element.signedness == 'u' else ''}int{element.width}")
    if isinstance(element, ComplexType) and element.part in (f32, f64):
        return numpy.dtype(f"complex{2 * element.part.width}")
    name = {"f16": "float16", "f32": "float32", "f64": "float64", "bf16": "bfloat16"}.get(str(element))
    if name not in numpy.sctypeDict:
        advice = "; import ml_dtypes first" if name else ""
        raise NotImplementedError(f"NumPy has no type for '{element}'{advice}")
    return numpy.dtype(name)


def _array(type: Any) -> tuple[Slot, str]:
    if getattr(type, "encoding", None):
        raise NotImplementedError(f"Python has no value for '{type}'")
    dtype = dtype_of(type.element)
    expected = f"an array of {dtype} that fits {type}"
    return ArraySlot(dtype, not type.is_memory, type_words(type) if type.is_ranked else None), expected


def _scalar(type: Any) -> Slot:
    if type is i1:
        return EncodedSlot(1, lambda value: bytes([bool(value)]), lambda data: bool(data[0] & 1))
    if isinstance(type, IntegerType | IndexType) and 0 < type.width <= 64:
        return IntegerSlot(type.width, type.signedness)
    if type in (f32, f64):
        return FloatSlot(type.width)
    if isinstance(type, FloatType) and type.width == 16:
        format = type.format
        return EncodedSlot(
            2,
            lambda value: format.to_bits(float(value)).to_bytes(2, "little"),
            lambda data: format.from_bits(int.from_bytes(data, "little")),
        )
    if isinstance(type, ComplexType) and type.part in (f32, f64):
        pair = struct.Struct("2f" if type.part is f32 else "2d")
        return EncodedSlot(
            pair.size,
            lambda value: pair.pack(complex(value).real, complex(value).imag),
            lambda data: complex(*pair.unpack(data)),
        )
    if type.full_name == "!llvm.ptr":
        return IntegerSlot(64, "u")
    raise NotImplementedError(f"Python has no value for '{type}'")


def slot_for(type: Any, offset: int, label: str) -> tuple[Slot, int]:
    """The slot, and the offset of the next. Raises NotImplementedError for a type that Python cannot pass."""
    slot, expected = _array(type) if is_array(type) else (_scalar(type), f"a value of type {type}")
    words = 2 if isinstance(type, ComplexType) else parameter_count(type)
    return slot.placed(offset, label, expected), offset + WORD * words
