"""Lowering to the llvm dialect as it was done in 2020."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mlirc.dialects import krnl, llvm
from mlirc.ir import Builder, Type, Value
from mlirc.ir.types import i1, i8, i64
from mlirc.onnf.types import TypedPointer
from mlirc.passes.to_llvm.conventions import DescriptorPointers, Unpacked
from mlirc.passes.to_llvm.converter import LLVMConverter
from mlirc.passes.to_llvm.descriptor import ALIGNED
from mlirc.rewrite import Lowering

_lowering = Lowering()


@_lowering(krnl.Memcpy)
def _memcpy(op: krnl.Memcpy, b: Builder) -> None:
    """The dialect had no op for the intrinsic, so it is called by name, with its length cast to i64."""
    converter = b.converter
    structs = converter.values([op.dest, op.source])
    pointers = [converter.in_space(b(llvm.ExtractValue, each, position=(ALIGNED,)), i8) for each in structs]
    length, is_volatile = b(llvm.Bitcast, op.size, type=i64), b.constant(0, i1, "llvm")
    converter.call("llvm.memcpy.p0i8.p0i8.i64", [*pointers, length, is_volatile])


class _OnePointer(Unpacked):
    """A memref is one pointer to its ranked descriptor. If it is unranked, its rank comes first."""

    def _way(self, type: Any) -> Unpacked:
        return (DescriptorPointers if type.is_ranked else Unpacked)(self.b)

    def argument_types(self, type: Any) -> list[Type]:
        return self._way(type).argument_types(type)

    def data_position(self, type: Any) -> int | None:
        return None

    def send(self, type: Any, struct: Value) -> list[Value]:
        return self._way(type).send(type, struct)

    def receive(self, type: Any, arguments: Sequence[Value]) -> Value:
        return self._way(type).receive(type, arguments)


class TypedPointerConverter(LLVMConverter):
    convention = _OnePointer
    lowering = _lowering

    def pointer_to(self, element: Type, space: int = 0) -> Type:
        return TypedPointer(space, element)

    def cast_pointer(self, pointer: Value, element: Type) -> Value:
        type = TypedPointer(pointer.type.address_space, element)
        return pointer if pointer.type is type else self.b(llvm.Bitcast, pointer, type=type)
