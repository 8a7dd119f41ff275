"""The func dialect to the llvm dialect, with MLIR's calling convention and its C interface."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import Any

from mlirc.dialects import func, llvm
from mlirc.ir import Builder, Op, Type, Value
from mlirc.ir.attributes import DictionaryAttr, true, unit
from mlirc.ir.types import FunctionType, i8
from mlirc.passes.to_llvm import addresses
from mlirc.passes.to_llvm.conventions import BarePointers, DescriptorPointers, Unpacked
from mlirc.passes.to_llvm.converter import LLVMConverter, is_memref
from mlirc.passes.to_llvm.descriptor import build_struct
from mlirc.passes.to_llvm.options import llvm_pass
from mlirc.rewrite import Lowering

BARE_POINTERS, C_INTERFACE, C_PREFIX = "llvm.bareptr", "llvm.emit_c_interface", "_mlir_ciface_"

lowering = Lowering()


def _convention(b: Builder, function: Op | None) -> Unpacked:
    return (BarePointers if function and function.attribute(BARE_POINTERS) else b.converter.convention or Unpacked)(b)


def _argument_types(way: Unpacked, inputs: Sequence[Type]) -> list[list[Type]]:
    return [way.argument_types(each) if is_memref(each) else [way.b.converter.type(each)] for each in inputs]


def _result_types(way: Unpacked, results: Sequence[Type]) -> list[Type]:
    """None, or one: several results are returned as a struct."""
    types = [way.result_type(each) if is_memref(each) else way.b.converter.type(each) for each in results]
    return [llvm.StructType(tuple(types))] if len(types) > 1 else types


def _signature(groups: Sequence[Sequence[Type]], results: Sequence[Type], is_variadic: bool = False) -> Type:
    return llvm.signature_of([type for group in groups for type in group], results, is_variadic)


def _forward(source: Unpacked, target: Unpacked, inputs: Sequence[Type], arguments: Sequence[Value]) -> list[Value]:
    """Arguments that came in one convention, to go out in another."""
    remaining, sent = iter(arguments), []
    for type, group in zip(inputs, _argument_types(source, inputs), strict=True):
        own = list(islice(remaining, len(group)))
        sent += target.send(type, source.receive(type, own)) if is_memref(type) else own
    return sent


def _convert_attributes(b: Builder, attributes: DictionaryAttr) -> DictionaryAttr:
    """Some, such as `llvm.byval`, hold a type."""
    types = {name: each for name, each in attributes.entries if isinstance(each, Type) and name.startswith("llvm.")}
    return DictionaryAttr.of(dict(attributes.entries) | {name: b.converter.type(each) for name, each in types.items()})


def _argument_attributes(way: Unpacked, op: func.Func, groups: list[list[Type]]) -> list[DictionaryAttr] | None:
    if not op.arg_attrs:
        return None
    expanded = []
    for type, group, attributes in zip(op.function_type.inputs, groups, op.arg_attrs, strict=True):
        holder = way.data_position(type) if is_memref(type) else 0
        converted = _convert_attributes(way.b, attributes)
        expanded += [converted if each == holder else DictionaryAttr(()) for each in range(len(group))]
    return expanded if any(each.entries for each in expanded) else None


def _is_variadic(function: Op) -> bool:
    return function.attribute("func.varargs") is true or getattr(function.function_type, "is_variadic", False)


@lowering(func.Func)
def _function(op: func.Func, b: Builder) -> None:
    way, signature, attributes = _convention(b, op), op.function_type, op.discardable_attributes
    groups, results = _argument_types(way, signature.inputs), _result_types(way, signature.results)
    if not op.is_external:
        _convert_blocks(way, op, groups)
    attributes.pop("func.varargs", None)
    if op.no_inline:
        attributes["no_inline"] = unit
    if linkage := attributes.pop("llvm.linkage", None):
        attributes["linkage"] = linkage
    function = b.op(
        llvm.Func,
        sym_name=op.sym_name,
        sym_visibility=op.sym_visibility,
        function_type=_signature(groups, results, _is_variadic(op)),
        arg_attrs=_argument_attributes(way, op, groups),
        res_attrs=op.res_attrs if len(signature.results) == 1 else None,
        attributes=attributes,
        regions=[op.body],
    )
    if C_INTERFACE in attributes and not isinstance(way, BarePointers):
        if _is_variadic(op):
            raise NotImplementedError("a variadic function has no C interface")
        _add_c_interface(way, function, signature, results)


def _convert_blocks(way: Unpacked, op: func.Func, groups: list[list[Type]]) -> None:
    b, (entry, *others) = way.b, op.body.blocks
    with b.at_start(entry):
        for old, group in zip(entry.arguments, groups, strict=True):
            new = [entry.add_argument(type) for type in group]
            value = way.receive(old.type, new) if is_memref(old.type) else new[0]
            old.replace_uses(b.converter.cast(value, old.type))
    for position in reversed(range(len(groups))):
        entry.erase_argument(position)
    for block in others:
        if not block.branches:  # each other block is converted with the branches to it
            b.converter.block(block)


def _add_c_interface(way: Unpacked, function: llvm.Func, signature: FunctionType, results: list[Type]) -> None:
    """C passes each descriptor by pointer, and takes a struct result through a first, extra pointer.

    For a function with a body, the interface calls it; for one without, it calls the interface.
    """
    b, c_way, inputs = way.b, DescriptorPointers(way.b), signature.inputs
    struct = results[0] if results and isinstance(results[0], llvm.StructType) else None
    groups, c_results = _argument_types(c_way, inputs), [] if struct else results
    name = C_PREFIX + function.sym_name
    if function.lookup(name):
        raise NotImplementedError(f"the name of its C interface, '{name}', is taken")
    interface = b.op(
        llvm.Func,
        sym_name=name,
        sym_visibility=function.sym_visibility,
        function_type=_signature([[b.converter.pointer_to(struct)], *groups] if struct else groups, c_results),
        attributes={C_INTERFACE: unit},
    )
    caller = function if function.body.is_empty else interface
    entry = caller.body.add_block(caller.function_type.inputs)
    with b.at_end(entry):
        if caller is function:
            function.linkage = "private"
            slots = [addresses.stack_slot(b, struct)] if struct else []
            call = b.op(llvm.Call, slots + _forward(way, c_way, inputs, entry.arguments), callee=name, types=c_results)
            b.op(llvm.Return, *([addresses.load(b, slots[0], struct)] if struct else call.results))
        else:
            arguments = _forward(c_way, way, inputs, entry.arguments[1:] if struct else entry.arguments)
            call = b.op(llvm.Call, arguments, callee=function.sym_name, types=results)
            if struct:
                addresses.store(b, call.results[0], entry.arguments[0])
            b.op(llvm.Return, *(() if struct else call.results))


@lowering(func.Return)
def _return(op: func.Return, b: Builder) -> None:
    way, types = _convention(b, op.parent), op.operand_types
    pairs = zip(types, b.converter.values(op.operands), strict=True)
    values = [way.send_result(type, value) if is_memref(type) else value for type, value in pairs]
    if len(values) > 1:
        fields = [((position,), value) for position, value in enumerate(values)]
        values = [build_struct(b, _result_types(way, types)[0], fields)]
    b.op(llvm.Return, *values)


@lowering(func.Call, func.CallIndirect)
def _call(op: Op, b: Builder) -> Any:
    converter, types = b.converter, op.result_types
    callee = op.lookup(op.callee) if isinstance(op, func.Call) else None
    way, fields = _convention(b, callee), {}
    results = _result_types(way, types)
    arguments: list[Value] = []
    for type, value in zip(op.operand_types, converter.values(op.operands), strict=True):
        arguments += way.send(type, value) if is_memref(type) else (value,)
    if callee is None:
        pointee = _signature([[each.type for each in arguments[1:]]], results)
        arguments[0] = converter.cast_pointer(arguments[0], pointee)
    else:
        fields["callee"] = op.callee
        if _is_variadic(callee):
            fields["var_callee_type"] = _signature([[each.type for each in arguments]], results, is_variadic=True)
    values = b.op(llvm.Call, arguments, types=results, **fields).results
    if len(types) > 1:
        values = [b(llvm.ExtractValue, values[0], position=(position,)) for position in range(len(types))]
    return [
        way.receive_result(type, each) if is_memref(type) else each for type, each in zip(types, values, strict=True)
    ]


@lowering(func.Constant)
def _function_value(op: func.Constant, b: Builder) -> Value:
    callee = op.lookup(op.value)
    way, signature = _convention(b, callee), op.result.type
    groups = _argument_types(way, signature.inputs)
    if isinstance(way, BarePointers) and way.__class__ is not b.converter.convention:
        raise NotImplementedError("an indirect call would not know to pass bare pointers")
    pointer = b.converter.pointer_to(_signature(groups, _result_types(way, signature.results)))
    address: Value = b.converter.cast_pointer(b(llvm.AddressOf, global_name=op.value, type=pointer), i8)
    return address


def llvm_request_c_wrappers(root: Op) -> None:
    """Mark every function, so that `convert-func-to-llvm` gives it a C interface."""
    for function in [root] if isinstance(root, func.Func) else root.walk(func.Func):
        function.set_attribute(C_INTERFACE, unit)


@llvm_pass
def convert_func_to_llvm(root: Op, converter: LLVMConverter) -> None:
    """Lower functions, calls and returns to the llvm dialect."""
    lowering.apply(root, converter)
