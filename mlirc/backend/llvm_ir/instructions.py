"""The text of each op that is an LLVM instruction."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache

from mlirc.backend.llvm_ir.bodies import Body, Instruction
from mlirc.backend.llvm_ir.calls import CALLS, intrinsic_call
from mlirc.backend.llvm_ir.flags import flags_reader, floating_flags
from mlirc.dialects import llvm
from mlirc.dialects.llvm.memory import DYNAMIC
from mlirc.ir import Op
from mlirc.ir.spelling import quoted

_INSTRUCTIONS: dict[str, Instruction] = dict(CALLS)


def _writes(*mnemonics: str) -> Callable[[Instruction], Instruction]:
    def register(write: Instruction) -> Instruction:
        _INSTRUCTIONS.update({f"llvm.{mnemonic}": write for mnemonic in mnemonics})
        return write

    return register


@cache
def find_instruction(cls: type[Op]) -> Instruction | None:
    name = cls.info.name if hasattr(cls, "info") else ""
    if name in _INSTRUCTIONS:
        return _INSTRUCTIONS[name]
    if issubclass(cls, llvm.Intrinsic):
        return intrinsic_call
    if not issubclass(cls, llvm.Binary | llvm.Cast):
        return None
    opcode, flags = name.removeprefix("llvm."), flags_reader(cls)

    def binary(f: Body, op: Op) -> str:
        (lhs, rhs), names = op.operands, f.names
        return f"{opcode} {flags(op)}{f.types[lhs.type]} {names[lhs]}, {names[rhs]}"

    def cast(f: Body, op: Op) -> str:
        source, result = f.types[op.arg.type], f.types[op.res.type]
        return _copy(f, op) if source == result else f"{opcode} {flags(op)}{source} {f.names[op.arg]} to {result}"

    return cast if issubclass(cls, llvm.Cast) else binary


@_writes("freeze", "extractelement", "insertelement", "resume", "unreachable")
def _plain(f: Body, op: Op) -> str:
    return f"{op.name[5:]} {f.listed(op.operands)}".rstrip()


@_writes("fneg", "select")
def _with_fastmath(f: Body, op: Op) -> str:
    return f"{op.name[5:]} {floating_flags(op)}{f.listed(op.operands)}"


@_writes("icmp")
def _icmp(f: Body, op: Op) -> str:
    return f"icmp {op.predicate} {f.typed(op.lhs)}, {f.names[op.rhs]}"


@_writes("fcmp")
def _fcmp(f: Body, op: Op) -> str:
    return f"fcmp {' '.join([*op.fastmath_flags, op.predicate.lstrip('_')])} {f.typed(op.lhs)}, {f.names[op.rhs]}"


@cache
def _path(position: tuple[int, ...]) -> str:
    if not position:
        raise ValueError("needs a position")
    return ", ".join(map(str, position))


@_writes("extractvalue")
def _extractvalue(f: Body, op: Op) -> str:
    return f"extractvalue {f.typed(op.container)}, {_path(op.position)}"


@_writes("insertvalue")
def _insertvalue(f: Body, op: Op) -> str:
    return f"insertvalue {f.listed(op.operands)}, {_path(op.position)}"


@_writes("shufflevector")
def _shufflevector(f: Body, op: Op) -> str:
    mask, is_scalable = op.mask, any(op.v1.type.scalable)
    if max(mask) >= 2 * op.v1.type.size:
        raise ValueError(f"picks lane {max(mask)}, which its operands do not have")
    lanes = ", ".join([f"i32 {lane if lane >= 0 else 'poison'}" for lane in mask])
    picked = f"<{lanes}>" if any(mask) else "zeroinitializer"
    return f"shufflevector {f.listed(op.operands)}, <{'vscale x ' * is_scalable}{len(mask)} x i32> {picked}"


def _aligned(op: Op) -> str:
    return f", align {op.alignment}" if op.alignment else ""


@_writes("alloca")
def _alloca(f: Body, op: Op) -> str:
    space = op.res.type.address_space
    text = f"alloca {'inalloca ' * op.inalloca}{f.types[op.elem_type]}, {f.typed(op.array_size)}{_aligned(op)}"
    return f"{text}, addrspace({space})" if space else text


def gep_parts(op: Op, element_type: str, operands: Sequence[str]) -> tuple[str, str]:
    """The opcode with its flags, and what follows. `operands` have their types."""
    remaining = iter(operands)
    parts = [element_type, next(remaining)]
    parts += [next(remaining) if index == DYNAMIC else f"i32 {index}" for index in op.raw_constant_indices]
    return " ".join(["getelementptr", *op.no_wrap_flags]), ", ".join(parts)


@_writes("getelementptr")
def _gep(f: Body, op: Op) -> str:
    return " ".join(gep_parts(op, f.types[op.elem_type], [f.typed(each) for each in op.operands]))


def _ordered(op: Op, *orderings: str) -> str:
    return " ".join([f" syncscope({quoted(op.syncscope)})" if op.syncscope else "", *orderings])


def _transfer(f: Body, op: Op, opcode: str, operands: str) -> str:
    ordering = op.ordering
    if op.volatile:
        operands = "volatile " + operands
    if ordering != "not_atomic":
        operands = f"atomic {operands}{_ordered(op, ordering)}"
    hints = ", !nontemporal !{i32 1}" * op.nontemporal + ", !invariant.group !{}" * op.invariant_group
    return f"{opcode} {operands}{_aligned(op)}{hints}{f.unit.metadata.of_access(op)}"


@_writes("load")
def _load(f: Body, op: Op) -> str:
    text = _transfer(f, op, "load", f"{f.types[op.res.type]}, {f.typed(op.addr)}")
    if promise := op.dereferenceable:
        text += f", !dereferenceable{'_or_null' * bool(promise['mayBeNull'])} !{{i64 {promise['bytes']}}}"
    return text + ", !invariant.load !{}" if op.invariant else text


@_writes("store")
def _store(f: Body, op: Op) -> str:
    return _transfer(f, op, "store", f.listed(op.operands))


@_writes("atomicrmw")
def _atomicrmw(f: Body, op: Op) -> str:
    head = f"atomicrmw {'volatile ' * op.volatile}{op.bin_op.lstrip('_')} {f.listed(op.operands)}"
    return head + _ordered(op, op.ordering) + _aligned(op) + f.unit.metadata.of_access(op)


@_writes("cmpxchg")
def _cmpxchg(f: Body, op: Op) -> str:
    head = f"cmpxchg {'weak ' * op.weak}{'volatile ' * op.volatile}{f.listed(op.operands)}"
    return head + _ordered(op, op.success_ordering, op.failure_ordering) + _aligned(op) + f.unit.metadata.of_access(op)


@_writes("fence")
def _fence(f: Body, op: Op) -> str:
    return "fence" + _ordered(op, op.ordering)


@_writes("va_arg")
def _va_arg(f: Body, op: Op) -> str:
    return f"va_arg {f.typed(op.arg)}, {f.types[op.res.type]}"


@_writes("landingpad")
def _landingpad(f: Body, op: Op) -> str:
    clauses = [f" {kind} {f.typed(clause)}" for kind, clause in zip(op.kinds, op.clauses, strict=True)]
    return f"landingpad {f.types[op.res.type]}{' cleanup' * op.cleanup}{''.join(clauses)}"


@_writes("return")
def _return(f: Body, op: Op) -> str:
    return f"ret {f.listed(op.operands) or 'void'}"


@_writes("br")
def _br(f: Body, op: Op) -> str:
    return f"br {f.targets([(op.dest, op.operands)])[0]}{f.unit.metadata.of_loop(op)}"


@_writes("cond_br")
def _cond_br(f: Body, op: Op) -> str:
    hints = f.unit.metadata.of_weights(op) + f.unit.metadata.of_loop(op)
    return f"br i1 {f.names[op.condition]}, {', '.join(f.targets(op.edges))}{hints}"


@_writes("switch")
def _switch(f: Body, op: Op) -> str:
    default, *targets = f.targets(op.edges)
    type, values = f.types[op.value.type], op.case_values.values() if targets else []
    if len(set(values)) != len(values):
        raise ValueError("has two cases for one value")
    cases = "".join([f"\n    {type} {value}, {target}" for value, target in zip(values, targets, strict=True)])
    return f"switch {f.typed(op.value)}, {default} [{cases}\n  ]{f.unit.metadata.of_weights(op)}"


@_writes("indirectbr")
def _indirectbr(f: Body, op: Op) -> str:
    return f"indirectbr {f.typed(op.addr)}, [{', '.join(f.targets(op.edges))}]"


@_writes("blocktag", "intr.dbg.declare", "intr.dbg.value", "intr.dbg.label")
def _nothing(f: Body, op: Op) -> str:
    return ""


@_writes("intr.ssa.copy")
def _copy(f: Body, op: Op) -> str:
    f.names[op.result] = f.names[op.operands[0]]
    return ""
