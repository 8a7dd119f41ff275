"""Calls of functions, of intrinsics and of inline assembly."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from mlirc.backend.llvm_ir.bodies import Body, Instruction
from mlirc.backend.llvm_ir.constants import constant
from mlirc.backend.llvm_ir.flags import floating_flags
from mlirc.backend.llvm_ir.options import option_words
from mlirc.backend.llvm_ir.types import global_name, mangled
from mlirc.backend.llvm_ir.unit import convention
from mlirc.dialects import llvm
from mlirc.ir import Op, Type, Value
from mlirc.ir.spelling import quoted

_RENAMED = {"vastart": "va_start", "vaend": "va_end", "vacopy": "va_copy"}
_VARIADIC = {  # how many fixed arguments each takes
    "localescape": 0,
    "fake.use": 0,
    "experimental.deoptimize": 0,
    "experimental.guard": 1,
    "experimental.stackmap": 2,
    "experimental.patchpoint": 4,
    "experimental.gc.statepoint": 5,
}
_MODES = {"roundingmode": "round", "fp_exception_behavior": "fpexcept"}


def _result(f: Body, op: Op) -> str:
    return f.types.listed(op.result_types) or "void"


def _arguments(f: Body, values: Sequence[Value], attributes: Any) -> str:
    if not attributes:
        return f.listed(values)
    words = f.unit.parameter_attributes
    return ", ".join([f"{f.types[each.type]} {words(attributes, at)}{f.names[each]}" for at, each in enumerate(values)])


def _bundles(f: Body, op: Op) -> str:
    if not op.op_bundle_tags:
        return ""
    return f" [ {', '.join(f'{quoted(tag)}({f.listed(values)})' for tag, values in op.bundles)} ]"


def _tail(kind: str) -> str:
    return "" if kind == "none" else f"{kind} "


def _invocation(f: Body, op: Op, options: str = "") -> str:
    """What `call` and `invoke` share."""
    callee = f.names[op.callee_operands[0]] if op.callee is None else f.unit.symbol(op.callee)
    type = f.types[op.var_callee_type] if op.var_callee_type else _result(f, op)
    head = f"{convention(op)}{f.unit.parameter_attributes(op.res_attrs, 0)}{type}"
    return f"{head} {callee}({_arguments(f, op.arguments, op.arg_attrs)}){options}{_bundles(f, op)}"


def _call(f: Body, op: Op) -> str:
    text = _invocation(f, op, option_words(op.attributes))
    return f"{_tail(op.tail_call_kind)}call {floating_flags(op)}{text}{f.unit.metadata.of_access(op)}"


def _invoke(f: Body, op: Op) -> str:
    normal, unwind = f.targets(op.edges)
    return f"invoke {_invocation(f, op)} to {normal} unwind {unwind}{f.unit.metadata.of_weights(op)}"


def _call_by_name(f: Body, op: Op) -> str:
    """Only LLVM knows which types belong in the name, and it declares an intrinsic as it reads the call."""
    type = _result(f, op)
    for stem, count in _VARIADIC.items():
        if op.intrin.startswith(f"llvm.{stem}"):
            type += f" ({', '.join([*(f.types[each.type] for each in op.args[:count]), '...'])})"
    head = f"call {floating_flags(op)}{f.unit.parameter_attributes(op.res_attrs, 0)}{type}"
    return f"{head} {global_name(op.intrin)}({_arguments(f, op.args, op.arg_attrs)}){_bundles(f, op)}"


def _inline_asm(f: Body, op: Op) -> str:
    words = "sideeffect " * op.has_side_effects + "alignstack " * op.is_align_stack
    words += "inteldialect " * (op.asm_dialect == "intel")
    arguments = []
    for position, value in enumerate(op.operands):
        pointee = op.operand_attrs[position].get("elementtype") if position < len(op.operand_attrs or ()) else None
        attribute = f"elementtype({f.types[pointee]}) " if isinstance(pointee, Type) else ""
        arguments.append(f"{f.types[value.type]} {attribute}{f.names[value]}")
    code = f"asm {words}{quoted(op.asm_string)}, {quoted(op.constraints)}"
    return f"{_tail(op.tail_call_kind)}call {_result(f, op)} {code}({', '.join(arguments)})"


def _declared(f: Body, name: str, result: str, inputs: Sequence[str]) -> str:
    """The start of a call of an intrinsic, from its result type."""
    head = f"{result} {global_name(name)}"
    f.unit.intrinsics[name] = f"declare {head}({', '.join(inputs)})"
    return head


def _assume(f: Body, op: Op) -> str:
    return f"call {_declared(f, 'llvm.assume', 'void', ['i1'])}({f.typed(op.cond)}){_bundles(f, op)}"


def _declare_scope(f: Body, op: Op) -> str:
    head = _declared(f, "llvm.experimental.noalias.scope.decl", "void", ["metadata"])
    return f"call {head}(metadata {f.unit.metadata.listed([op.scope])})"


def _held(op: Op, field: str) -> Any:
    """A field's value, or its attribute undecoded: either has a type."""
    name = op.info.by_name[field].attribute_name
    return op.attribute(name) if name else getattr(op, field)


def _intrinsic_arguments(f: Body, op: llvm.Intrinsic) -> Iterator[tuple[str, str]]:
    """The type of each, and what follows it."""
    alignment, attributes = getattr(op, "alignment", 0), getattr(op, "arg_attrs", None) or ()
    if alignment & alignment - 1:
        raise ValueError("alignment must be a power of two")
    for position, field in enumerate(op.parameters):
        held = _held(op, field)
        if isinstance(held, Value):
            words = f.unit.parameter_attributes(attributes, position) if position < len(attributes) else ""
            words += f"align {alignment} " if alignment and field in ("data", "ptrs") else ""
            yield f.types[held.type], words + f.names[held]
        elif held is None:
            yield _result(f, op), "poison"
        elif field in _MODES:
            yield "metadata", f'!"{_MODES[field]}.{getattr(op, field)}"'
        elif field != "alignment":
            yield f.types[held.type], constant(f.types, held, held.type)


def intrinsic_call(f: Body, op: llvm.Intrinsic) -> str:
    stem = op.name.removeprefix("llvm.intr.")
    overloads = [_held(op, field).type for field in op.overloads]
    if stem == "frexp":
        overloads = list(getattr(overloads[0], "members", ()))
    name = ".".join(["llvm", _RENAMED.get(stem, stem), *map(mangled, overloads)])
    arguments = list(_intrinsic_arguments(f, op))
    head = _declared(f, name, _result(f, op), [type for type, _ in arguments])
    hints = " strictfp" * hasattr(op, "fp_exception_behavior")
    hints += f.unit.metadata.of_access(op) if hasattr(op, "tbaa") else ""
    hints += ", !nontemporal !{i32 1}" * getattr(op, "nontemporal", False)
    return f"call {floating_flags(op)}{head}({', '.join(map(' '.join, arguments))}){hints}"


CALLS: dict[str, Instruction] = {
    "llvm.call": _call,
    "llvm.invoke": _invoke,
    "llvm.call_intrinsic": _call_by_name,
    "llvm.inline_asm": _inline_asm,
    "llvm.intr.assume": _assume,
    "llvm.intr.experimental.noalias.scope.decl": _declare_scope,
}
