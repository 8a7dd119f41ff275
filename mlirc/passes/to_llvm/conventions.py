"""The ways in which a memref crosses a call. Any other value crosses as itself, converted."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mlirc.dialects.functions import FunctionLike
from mlirc.ir import Builder, Type, Value
from mlirc.ir.types import i8, i64
from mlirc.passes.to_llvm import addresses
from mlirc.passes.to_llvm.descriptor import build_ranked, describe, field_positions, pack, ranked_bytes


class Unpacked:
    """MLIR's convention: an argument for each field of the descriptor. A result is the descriptor.

    Each method takes the memref's type. The ranked descriptor that an unranked result points to is on the heap,
    and the caller frees it.
    """

    def __init__(self, b: Builder) -> None:
        self.b = b

    def argument_types(self, type: Any) -> list[Type]:
        members = self.b.converter.type(type).members
        return [members[position[0]] if len(position) == 1 else i64 for position in field_positions(type)]

    def data_position(self, type: Any) -> int | None:
        """Which of the arguments points to the elements, and so takes attributes such as `llvm.noalias`."""
        return 1 if type.is_ranked else None

    def send(self, type: Any, struct: Value) -> list[Value]:
        fields: list[Value] = describe(self.b, type, struct).unpacked()
        return fields

    def receive(self, type: Any, arguments: Sequence[Value]) -> Value:
        return pack(self.b, type, arguments)

    def result_type(self, type: Any) -> Type:
        converted: Type = self.b.converter.type(type)
        return converted

    def send_result(self, type: Any, struct: Value) -> Value:
        return struct if type.is_ranked else self._move(type, struct, to_heap=True)

    def receive_result(self, type: Any, result: Value) -> Value:
        return result if type.is_ranked else self._move(type, result, to_heap=False)

    def _move(self, type: Any, struct: Value, to_heap: bool) -> Value:
        b, unranked = self.b, describe(self.b, type, struct)
        size = ranked_bytes(b, lambda: unranked.rank)
        target = addresses.malloc(b, size) if to_heap else addresses.stack_slot(b, i8, size, alignment=8)
        source = unranked.ranked
        addresses.copy_bytes(b, target, source, size)
        if not to_heap:
            addresses.free(b, source)
        return unranked.moved_to(target)


class DescriptorPointers(Unpacked):
    """An argument is one pointer to the descriptor, as in the C interface."""

    def argument_types(self, type: Any) -> list[Type]:
        return [self.b.converter.pointer_to(self.b.converter.type(type))]

    def data_position(self, type: Any) -> int | None:
        return None

    def send(self, type: Any, struct: Value) -> list[Value]:
        b = self.b
        parent = b.block.parent
        function = parent if isinstance(parent, FunctionLike) else parent.enclosing(FunctionLike)
        if function is None or b.block is function.body.entry:
            return [addresses.spill(b, struct)]
        with b.at_start(function.body.entry):  # so that a call in a loop does not grow the stack
            slot = addresses.stack_slot(b, struct.type)
        addresses.store(b, struct, slot)
        return [slot]

    def receive(self, type: Any, arguments: Sequence[Value]) -> Value:
        return addresses.load(self.b, arguments[0], self.b.converter.type(type))


class BarePointers(Unpacked):
    """An argument or a result is the address of the elements; the type says the rest."""

    def result_type(self, type: Any) -> Type:
        layout = type.strided if type.is_static else None
        if layout is None or None in (layout.offset, *layout.strides):
            raise NotImplementedError(f"a bare pointer needs a static shape and layout, which '{type}' lacks")
        pointer: Type = self.b.converter.type(type).members[1]
        return pointer

    def argument_types(self, type: Any) -> list[Type]:
        return [self.result_type(type)]

    def data_position(self, type: Any) -> int | None:
        return 0

    def send_result(self, type: Any, struct: Value) -> Value:
        self.result_type(type)
        aligned: Value = describe(self.b, type, struct).aligned
        return aligned

    def send(self, type: Any, struct: Value) -> list[Value]:
        return [self.send_result(type, struct)]

    def receive_result(self, type: Any, result: Value) -> Value:
        layout = type.strided
        return build_ranked(self.b, type, result, result, layout.offset, type.shape, layout.strides)

    def receive(self, type: Any, arguments: Sequence[Value]) -> Value:
        return self.receive_result(type, arguments[0])
