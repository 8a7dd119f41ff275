"""Entries: functions of one pointer, to a frame that holds the arguments and takes the results.

The runtime's `mlirc_call` runs an entry so that a failure returns to it. A memref lies in a frame as its descriptor.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mlirc.dialects import llvm
from mlirc.ir import Builder, Op, Type, Value
from mlirc.ir.attributes import unit
from mlirc.ir.elements import DenseAttr
from mlirc.ir.types import ShapedType, TensorType, VectorType, i8, i64
from mlirc.passes.to_llvm.converter import LLVMConverter

DYNAMIC = -(1 << 63)  # MLIRC_DYNAMIC in csrc/runtime.h
WORD = 8
GLUE = "mlirc.glue"


def is_array(type: Type) -> bool:
    return isinstance(type, ShapedType) and not isinstance(type, VectorType)


def parameter_count(type: Any) -> int:
    """How many parameters stand for one argument in MLIR's calling convention. For an array, each is a word."""
    return 1 if not is_array(type) else 3 + 2 * type.rank if type.is_ranked else 2


def type_words(type: Any) -> list[int]:
    """A ranked type as the runtime's `mlirc_memref_type`."""
    layout = type.strided if getattr(type, "layout", None) else None
    words = [type.rank, layout is None, layout.offset if layout else 0, *type.shape]
    return [DYNAMIC if word is None else int(word) for word in (*words, *(layout.strides if layout else type.shape))]


def words_at(b: Builder, name: str, words: list[int], near: Op) -> Value:
    """The address of a new constant, which is put before `near`."""
    value, type = DenseAttr.of(TensorType((len(words),), i64), words), llvm.ArrayType(len(words), i64)
    with b.before(near):
        b.op(llvm.Global, sym_name=name, global_type=type, value=value, constant=True, linkage="private")
    return b(llvm.AddressOf, global_name=name, type=llvm.ptr)


def builder_at_end(module: Op) -> Builder:
    """With a converter, for its way of calling the runtime."""
    b = Builder(module)
    b.converter = LLVMConverter(module)
    b.at_end(module.regions[0].entry)
    return b


def leave_unoptimised(function: Op) -> None:
    """For one that only moves arguments. LLVM would take longer over those than over a small kernel."""
    for name in ("no_inline", "optimize_none", GLUE):
        function.set_attribute(name, unit)


def start_function(b: Builder, name: str, signature: Type, near: Op, **fields: Any) -> Sequence[Value]:
    """Begins a function after `near`, and moves the builder into it."""
    if near.lookup(name):
        raise near.error(f"needs the name '{name}' for its entry, but the module uses it")
    b.after(near)
    function = b.op(llvm.Func, sym_name=name, function_type=signature, **fields)
    leave_unoptimised(function)
    block = function.body.add_block(signature.inputs)
    b.at_end(block)
    return block.arguments


def start_entry(b: Builder, name: str, function: Op, **fields: Any) -> Value:
    (frame,) = start_function(b, name, llvm.signature_of([llvm.ptr], []), function, **fields)
    return frame


def call_from(b: Builder, function: Any, places: Sequence[Value]) -> Sequence[Value]:
    pairs = zip(places, function.function_type.inputs, strict=True)
    call = llvm.call(b, function, [b(llvm.Load, place, type=type, alignment=1) for place, type in pairs])
    call.set_attribute("CConv", function.attribute("CConv"))
    return call.results


def claim(b: Builder, type: Any, place: Value) -> None:
    """Makes the buffer of the result at `place` the caller's. If it is not the call's to give, `allocated` is null."""
    if is_array(type):
        descriptor = place if type.is_ranked else b(llvm.Load, llvm.gep(b, place, i8, [WORD]), type=llvm.ptr)
        b.converter.call("mlirc_claim", [descriptor])


def add_packed_entry(
    b: Builder,
    name: str,
    function: Op,
    arguments: Sequence[tuple[Type, int]],
    results: Sequence[tuple[Type, int]],
    **fields: Any,
) -> None:
    """Each argument and result comes with its offset in the frame."""
    frame = start_entry(b, name, function, **fields)

    def at(offset: int) -> Value:
        return llvm.gep(b, frame, i8, [offset])

    places = [at(offset + WORD * field) for type, offset in arguments for field in range(parameter_count(type))]
    values = call_from(b, function, places)
    if len(results) > 1:
        values = [b(llvm.ExtractValue, values[0], position=(number,)) for number in range(len(results))]
    for value, (type, offset) in zip(values, results, strict=True):
        b.op(llvm.Store, value, at(offset), alignment=1)
        claim(b, type, at(offset))
    b.op(llvm.Return)
