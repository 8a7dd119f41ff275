"""What a module holds: functions, globals and their kin."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from mlirc.backend.llvm_ir.bodies import Body
from mlirc.backend.llvm_ir.constants import constant, memory_image
from mlirc.backend.llvm_ir.initializers import initial_value
from mlirc.backend.llvm_ir.instructions import find_instruction
from mlirc.backend.llvm_ir.metadata import node, string
from mlirc.backend.llvm_ir.options import option_words
from mlirc.backend.llvm_ir.types import global_name
from mlirc.backend.llvm_ir.unit import Unit, convention
from mlirc.dialects import llvm
from mlirc.ir import Op
from mlirc.ir.attributes import ArrayAttr, IntegerAttr, StringAttr, SymbolRefAttr
from mlirc.ir.elements import ResourceAttr, scalar_type_of
from mlirc.ir.spelling import keyword_or_quoted, quoted
from mlirc.ir.types import byte_size

LARGE = 1024
"""The bytes from which elements are no longer written one by one."""
_PLAIN = re.compile(r"\w[\w.$]*", re.ASCII)  # a blob's name may become a label in assembly


def _spaced(*words: Any) -> str:
    return " ".join(filter(None, words))


def _linkage(op: Op, is_stated: bool = False) -> str:
    linkage = op.linkage if is_stated or op.linkage != "external" else ""
    return _spaced(linkage, op.dso_local and "dso_local", op.visibility)


def _heading(op: Op, linkage: str) -> str:
    thread_local = getattr(op, "thread_local", False) and "thread_local"
    return _spaced(global_name(op.sym_name), "=", linkage, thread_local, op.unnamed_addr)


def _placement(op: Op, alignment: int) -> list[str]:
    comdat = op.comdat and f"comdat(${keyword_or_quoted((op.comdat.root, *op.comdat.nested)[-1])})"
    parts: list[Any] = [op.section and f"section {quoted(op.section)}", comdat, alignment and f"align {alignment}"]
    return list(filter(None, parts))


def _function(unit: Unit, op: llvm.Func) -> str:
    signature, words = op.function_type, unit.parameter_attributes
    parameters = [
        f"{unit.types[type]} {words(op.arg_attrs, at)}{'' if op.is_external else f'%v{at}'}".rstrip()
        for at, type in enumerate(signature.inputs)
    ]
    result = f"{convention(op)}{words(op.res_attrs, 0)}{unit.types[signature.result]}"
    name = f"{global_name(op.sym_name)}({', '.join(parameters + ['...'] * signature.is_variadic)})"
    head = _spaced(
        _linkage(op),
        result,
        name,
        op.unnamed_addr,
        option_words(op.attributes).lstrip(),
        *_placement(op, op.alignment),
        op.garbage_collector and f"gc {quoted(op.garbage_collector)}",
    )
    if op.is_external:
        return f"declare {head}"
    personality = f" personality ptr {unit.symbol(op.personality)}" if op.personality else ""
    return f"define {head}{personality} {{\n{Body(unit, op.body, find_instruction).text()}\n}}"


def _symbols_in(value: Any) -> list[str]:
    if isinstance(value, ArrayAttr):
        return [name for item in value.items for name in _symbols_in(item)]
    return [value.root] if isinstance(value, SymbolRefAttr) else []


def _contents(unit: Unit, op: llvm.Global) -> str:
    """The type and value of a global that is written in full."""
    type = unit.types[op.global_type]
    if not op.initializer.is_empty:
        return initial_value(unit, op.initializer)
    if op.is_external:
        return type
    for name in _symbols_in(op.value):
        unit.symbol(name)
    return f"{type} {constant(unit.types, op.value, op.global_type) if op.value else 'undef'}"


def _global(unit: Unit, op: llvm.Global) -> str:
    linkage, alignment = _linkage(op, op.is_external), op.alignment
    image = op.value and memory_image(op.value, op.global_type)
    size = 0 if image is None else memoryview(image).nbytes
    if size >= LARGE or (size and isinstance(op.value, ResourceAttr)):
        natural = byte_size(scalar_type_of(op.value.type.element))
        if (
            unit.external_blobs
            and op.constant
            and op.linkage in ("private", "internal")
            and _PLAIN.fullmatch(op.sym_name)
        ):
            unit.blobs[op.sym_name] = image
            linkage, alignment, contents = "external", natural, unit.types[op.global_type]
        else:
            escaped = memoryview(image).hex("\\")
            alignment, contents = max(alignment, natural), f'[{size} x i8] c"\\{escaped}"'
    else:
        contents = _contents(unit, op)
    head = _spaced(
        _heading(op, linkage),
        op.addr_space and f"addrspace({op.addr_space})",
        op.externally_initialized and "externally_initialized",
        "constant" if op.constant else "global",
        contents,
    )
    return ", ".join([head, *_placement(op, alignment)])


def _alias(unit: Unit, op: Op) -> str:
    target = initial_value(unit, op.initializer)
    # LLVM reads the type of an expression here from the expression itself.
    if target.endswith(")"):
        target = target.removeprefix(unit.types[op.initializer.entry.terminator.arg.type] + " ")
    return f"{_heading(op, _linkage(op))} alias {unit.types[op.alias_type]}, {target}"


def _ifunc(unit: Unit, op: Op) -> str:
    return f"{_heading(op, _linkage(op))} ifunc {unit.types[op.function_type]}, ptr {unit.symbol(op.resolver)}"


def _comdat(unit: Unit, op: Op) -> str:
    return "\n".join(f"${keyword_or_quoted(each.sym_name)} = comdat {each.comdat}" for each in op.body.entry.ops)


def _structors(unit: Unit, op: Op) -> str:
    entries = unit.lists.setdefault(op.name.replace(".mlir", ""), [])
    for function, priority, data in zip(op.functions, op.priorities, op.data.items, strict=True):
        key = unit.symbol(data.root) if isinstance(data, SymbolRefAttr) else "null"
        entries.append(f"{{ i32, ptr, ptr }} {{ i32 {priority}, ptr {unit.symbol(function)}, ptr {key} }}")
    return ""


def _linker_options(unit: Unit, op: Op) -> str:
    unit.metadata.named.setdefault("llvm.linker.options", []).append(node(map(string, op.options)))
    return ""


def _module_flags(unit: Unit, op: Op) -> str:
    """Profiles are dropped."""
    for flag in op.flags:
        if isinstance(flag.value, IntegerAttr | StringAttr):
            value = string(flag.value.value) if isinstance(flag.value, StringAttr) else f"i32 {flag.value.value}"
            behaviour = f"i32 {flag.behaviors.index(flag.behavior) + 1}"
            unit.metadata.named.setdefault("llvm.module.flags", []).append(node([behaviour, string(flag.key), value]))
    return ""


DEFINITIONS: dict[str, Callable[[Unit, Any], str]] = {
    "llvm.func": _function,
    "llvm.mlir.global": _global,
    "llvm.mlir.alias": _alias,
    "llvm.mlir.ifunc": _ifunc,
    "llvm.comdat": _comdat,
    "llvm.mlir.global_ctors": _structors,
    "llvm.mlir.global_dtors": _structors,
    "llvm.linker_options": _linker_options,
    "llvm.module_flags": _module_flags,
}
