"""How each type travels between Python and a call's frame."""

from __future__ import annotations

import struct
from typing import Any, NamedTuple

from mlirc.compiler.building import Signature
from mlirc.compiler.dtypes import dtype_of
from mlirc.compiler.frames import WORD, is_array, parameter_count, type_words
from mlirc.compiler.sparse import parts_of
from mlirc.ir.types import ComplexType, FloatType, IndexType, IntegerType, f32, f64, i1
from mlirc.runtime.trampoline import ArraySlot, EncodedSlot, FloatSlot, IntegerSlot, Slot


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


def _slot_for(type: Any, offset: int, label: str) -> tuple[Slot, int]:
    """The slot, and the offset of the next."""
    slot, expected = _array(type) if is_array(type) else (_scalar(type), f"a value of type {type}")
    words = 2 if isinstance(type, ComplexType) else parameter_count(type)
    return slot.placed(offset, label, expected), offset + WORD * words


class Frame(NamedTuple):
    slots: list[Slot]
    offsets: list[int]
    """Of each argument, each result, and the end."""


def frame_of(signature: Signature) -> Frame:
    """Raises NotImplementedError for a type that Python cannot pass."""
    frame = Frame([], [0])
    for number, type in enumerate(signature.inputs + signature.results):
        for part in parts_of(type):
            slot, end = _slot_for(part, frame.offsets[-1], signature.label(number))
            frame.slots.append(slot)
            frame.offsets.append(end)
    return frame
