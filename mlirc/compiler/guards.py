"""The public functions of a native file: each keeps its signature, but runs its body so that it may fail."""

from __future__ import annotations

from typing import Any

from mlirc.backend.features import BASELINES, requirement_of
from mlirc.backend.target import Target
from mlirc.compiler.building import Signature
from mlirc.compiler.frames import (
    GLUE,
    builder_at_end,
    call_from,
    claim,
    is_array,
    parameter_count,
    start_entry,
    start_function,
    type_words,
    words_at,
)
from mlirc.dialects import llvm
from mlirc.ir import Builder, Op, Value
from mlirc.ir.attributes import ArrayAttr, IntegerAttr, StringAttr, SymbolRefAttr
from mlirc.ir.types import i1, i8, i32, i64
from mlirc.passes.to_llvm.func import BARE_POINTERS, C_PREFIX

_REFERENCES = {"llvm.call": "callee", "llvm.mlir.addressof": "global_name"}


def hide_bodies(module: Op, names: list[str]) -> dict[str, Any]:
    """Makes these functions internal, under other names. Only their C interfaces still call them by the old ones."""
    bodies: dict[str, Any] = {name: module.lookup(name) for name in names}
    for op in module.walk((llvm.Call, llvm.AddressOf)):
        name = getattr(op, _REFERENCES[op.name])
        if name in bodies and getattr(op.enclosing(llvm.Func), "sym_name", None) != C_PREFIX + name:
            op.set_attribute(_REFERENCES[op.name], SymbolRefAttr(f"{name}.body"))
    for name, body in bodies.items():
        body.sym_name, body.linkage = f"{name}.body", "internal"
    return bodies


def _check_arrays(b: Builder, signature: Signature, body: Op, places: list[Value]) -> None:
    first = 0
    for number, type in enumerate(signature.inputs, 1):
        if is_array(type) and type.is_ranked:
            message = b.converter.string(f"argument {number} of '{signature.name}' does not fit {type}")
            address = words_at(b, f"{signature.name}.type{number}", type_words(type), body)
            b.converter.call("mlirc_require_fit", [places[first], address, message])
        first += parameter_count(type)


def add_guard(b: Builder, signature: Signature, body: Op, threads: int) -> None:
    """After a failure the result is all zeros, and `mlirc_last_error` says why."""
    inputs, results = body.function_type.inputs, body.function_type.results
    frame_type, entry = llvm.StructType((*inputs, *results)), f"{signature.name}.entry"

    def fields(frame: Value) -> list[Value]:
        return [llvm.gep(b, frame, frame_type, [0, number]) for number in range(len(frame_type.members))]

    places = fields(start_entry(b, entry, body, linkage="internal"))
    has_descriptors = not body.attribute(BARE_POINTERS)
    if has_descriptors:
        _check_arrays(b, signature, body, places)
    for value in call_from(b, body, places[: len(inputs)]):
        b.op(llvm.Store, value, places[-1])
    for number, type in enumerate(signature.results if has_descriptors else ()):
        is_alone = len(signature.results) == 1
        claim(b, type, places[-1] if is_alone else llvm.gep(b, places[-1], results[0], [0, number]))
    b.op(llvm.Return)

    described = {"arg_attrs": body.arg_attrs, "res_attrs": body.res_attrs, "c_conv": body.c_conv}
    arguments = start_function(b, signature.name, body.function_type, body, **described)
    frame = b(llvm.Alloca, b.constant(1, i64, "llvm"), elem_type=frame_type, type=llvm.ptr)
    places = fields(frame)
    for value, place in zip([*arguments, *(b(llvm.Zero, type=type) for type in results)], places, strict=True):
        b.op(llvm.Store, value, place)
    address = b(llvm.AddressOf, global_name=entry, type=llvm.ptr)
    b.converter.call("mlirc_call", [address, frame, b.constant(threads, i64, "llvm")], i1)
    b.op(llvm.Return, *[b(llvm.Load, places[-1], type=type) for type in results])


def add_main(b: Builder, entry: Op, threads: int) -> None:
    start_function(b, "main", llvm.signature_of([], [i32]), entry)
    address = b(llvm.AddressOf, global_name=entry.sym_name, type=llvm.ptr)
    b.op(llvm.Return, b.converter.call("mlirc_main", [address, b.constant(threads, i64, "llvm")], i32))


def require_features(module: Op, target: Target) -> None:
    """Each entry first checks the processor. Until then, the code uses only what every processor has."""
    requirement, b = requirement_of(target), builder_at_end(module)
    glue = [op for op in module.regions[0].entry.ops if op.attribute(GLUE)]
    if not (requirement and glue):
        return
    flag = b.op(llvm.Global, sym_name="mlirc.has_features", global_type=i8, value=IntegerAttr(0, i8), linkage="private")
    options = zip(("target-cpu", "target-features"), BASELINES[target.architecture], strict=True)
    baseline = ArrayAttr(tuple(ArrayAttr(tuple(map(StringAttr, pair))) for pair in options))
    for function in glue:
        if not any("vector<" in str(type) for type in function.value_types()):  # features decide how those are passed
            function.set_attribute("passthrough", baseline)
        if function.sym_name.endswith(".entry"):
            b.at_start(function.body.entry)
            address = b(llvm.AddressOf, global_name=flag.sym_name, type=llvm.ptr)
            b.converter.call("mlirc_require_features", [address, b.converter.string(requirement)])
