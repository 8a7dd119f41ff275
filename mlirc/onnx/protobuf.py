"""The protobuf wire format, and the part of ONNX's schema that a compiler needs. Bytes are viewed, not copied."""

from __future__ import annotations

from functools import cache
from types import SimpleNamespace
from typing import Any

Message = SimpleNamespace

# Each field is `number:name:kind`, with `*` if it repeats. A kind is `int`, `text`, `bytes` or a message.
# A float of 4 or 8 bytes is `bytes` too, so a list of floats is the same whether or not it was packed.
_SCHEMA = {
    "Model": "1:ir_version:int 7:graph:Graph 8:opset_import:Opset* 25:functions:Function*",
    "Opset": "1:domain:text 2:version:int",
    "Graph": "1:node:Node* 5:initializer:Tensor* 11:input:ValueInfo* 12:output:ValueInfo* 15:sparse_initializer:bytes*",
    "Function": "1:name:text 4:input:text* 5:output:text* 7:node:Node* 9:opset_import:Opset* 10:domain:text "
    "11:attribute_proto:Attribute* 13:overload:text",
    "Node": "1:input:text* 2:output:text* 3:name:text 4:op_type:text 5:attribute:Attribute* 7:domain:text "
    "8:overload:text",
    "Attribute": "1:name:text 2:f:bytes 3:i:int 4:s:text 5:t:Tensor 6:g:Graph 7:floats:bytes* 8:ints:int* "
    "9:strings:text* 20:type:int 21:ref_attr_name:text",
    "Tensor": "1:dims:int* 2:data_type:int 4:float_data:bytes* 5:int32_data:int* 7:int64_data:int* 8:name:text "
    "9:raw_data:bytes 10:double_data:bytes* 11:uint64_data:int* 13:external_data:Entry* 14:data_location:int",
    "Entry": "1:key:text 2:value:text",
    "ValueInfo": "1:name:text 2:type:Type",
    "Type": "1:tensor_type:TensorType",
    "TensorType": "1:elem_type:int 2:shape:Shape",
    "Shape": "1:dim:Dimension*",
    "Dimension": "1:dim_value:int 2:dim_param:text",
}
_VARINT, _FIXED64, _SIZED, _FIXED32 = 0, 1, 2, 5


class WireError(ValueError):
    """The bytes are not a message of that kind."""


@cache
def _fields(message: str) -> dict[int, tuple[str, str, bool]]:
    rows = (field.split(":") for field in _SCHEMA[message].split())
    return {int(number): (name, kind.rstrip("*"), kind.endswith("*")) for number, name, kind in rows}


def _varint(data: memoryview, at: int) -> tuple[int, int]:
    """The signed 64-bit number at `at`, and where it ends."""
    value = 0
    for shift in range(0, min(70, 7 * (len(data) - at)), 7):
        byte = data[at]
        at += 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return (value + (1 << 63)) % (1 << 64) - (1 << 63), at
    raise WireError("a number does not end")


def _payload(data: memoryview, at: int, wire_type: int) -> tuple[Any, int]:
    if wire_type == _VARINT:
        return _varint(data, at)
    if wire_type == _SIZED:
        size, at = _varint(data, at)
    elif wire_type in (_FIXED32, _FIXED64):
        size = 4 if wire_type == _FIXED32 else 8
    else:
        raise WireError("it is not in protobuf's format")
    if not 0 <= size <= len(data) - at:
        raise WireError("a field runs past the end, as in a file that was cut short")
    return data[at : at + size], at + size


def read(message: str, data: memoryview) -> Message:
    """A field that is not there is an empty list, empty text or None. `encoded` is `data` itself."""
    fields = _fields(message)
    found: dict[str, Any] = {
        name: [] if repeats else "" if kind == "text" else None for name, kind, repeats in fields.values()
    }
    at = 0
    while at < len(data):
        key, at = _varint(data, at)
        value, at = _payload(data, at, key & 7)
        if key >> 3 not in fields:
            continue
        name, kind, repeats = fields[key >> 3]
        if kind == "int" and repeats and key & 7 == _SIZED:
            inside = 0
            while inside < len(value):
                number, inside = _varint(value, inside)
                found[name].append(number)
            continue
        if (kind == "int") != (key & 7 == _VARINT):
            raise WireError(f"field '{name}' of a {message} has the wrong type")
        if kind == "text":
            value = str(value, "utf-8", "backslashreplace")
        elif kind in _SCHEMA:
            value = read(kind, value)
        if repeats:
            found[name].append(value)
        else:
            found[name] = value
    return Message(**found, encoded=data)
