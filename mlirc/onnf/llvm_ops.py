"""The llvm ops whose syntax was different in 2020, mostly because a pointer's type said what it points to."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from mlirc.dialects import llvm
from mlirc.dialects.llvm.memory import DYNAMIC
from mlirc.ir import Op, Type
from mlirc.ir.attributes import ArrayAttr, IntegerAttr, SymbolRefAttr
from mlirc.ir.types import FunctionType, IntegerType, VectorType, i32
from mlirc.onnf.types import TypedPointer, old_spelling, unwrapped

if TYPE_CHECKING:
    from mlirc.syntax.parser import Parser
    from mlirc.syntax.printer import Printer
    from mlirc.syntax.scopes import Name

Attributes = dict[str, Any]


def _parse_access(name: str, p: Parser, names: list[Name], attributes: Attributes, type: Any) -> Op | None:
    if not isinstance(type, TypedPointer):
        return None
    if name == "llvm.load":
        return p.create(llvm.Load, *p.resolve_all(names, [type]), type=type.pointee, attributes=attributes)
    return p.create(llvm.Store, *p.resolve_all(names, [type.pointee, type]), attributes=attributes)


def _parse_gep(p: Parser, names: list[Name], attributes: Attributes, type: Any) -> Op | None:
    """Indices into a struct were constant ops; `upgrade` moves them into the attribute."""
    if not (isinstance(type, FunctionType) and type.inputs and isinstance(type.inputs[0], TypedPointer)):
        return None
    base, *indices = p.resolve_all(names, type.inputs)
    fields = {"raw_constant_indices": [DYNAMIC] * len(indices), "elem_type": base.type.pointee}
    return p.create(llvm.GEP, base, indices, types=type.results, attributes=attributes, **fields)


def _parse_call(p: Parser) -> Op | None:
    """An indirect call did not state the callee's type, and a call could have a result of type void."""
    if not (p.peek("%") or p.peek("@")):
        return None
    callee, names = llvm.Call.parse_target(p)
    attributes, _, type = p.attributes(), p.expect(":"), p.type()  # type: ignore[func-returns-value]
    if not isinstance(type, FunctionType) or len(type.results) > 1:
        return None
    if not all(map(llvm.is_compatible, type.inputs + type.results)) or llvm.void in type.inputs:
        return None
    inputs = type.inputs if callee else (TypedPointer(0, llvm.signature_of(*type.params)), *type.inputs)
    return p.create(llvm.Call, p.resolve_all(names, inputs), callee=callee, types=type.results, attributes=attributes)


def _parse_shuffle(p: Parser) -> Op | None:
    names, mask, attributes = p.operands(), p.attribute(), p.attributes()
    p.expect(":")
    types = p.types()
    if not (isinstance(mask, ArrayAttr) and mask.items and all(isinstance(each, IntegerAttr) for each in mask.items)):
        return None
    if len(types) != 2 or not isinstance(types[0], VectorType):
        return None
    lanes = [each.value for each in mask.items]
    return p.create(llvm.ShuffleVector, *p.resolve_all(names, types), mask=lanes, attributes=attributes)


def parse_op(name: str, p: Parser) -> Op | None:
    if name == "llvm.mlir.null":
        return p.body(llvm.Zero)
    if name in ("llvm.call", "llvm.shufflevector"):
        return _parse_call(p) if name == "llvm.call" else _parse_shuffle(p)
    if name not in ("llvm.load", "llvm.store", "llvm.getelementptr"):
        return None
    names = p.operands()
    if name == "llvm.getelementptr":
        names += p.operands("[", "]")
    attributes = p.attributes()
    p.expect(":")
    if name == "llvm.getelementptr":
        return _parse_gep(p, names, attributes, p.type())
    return _parse_access(name, p, names, attributes, p.type())


def _points_to(pointer: Type, element: Type) -> bool:
    return getattr(unwrapped(pointer), "pointee", None) is unwrapped(element) and bool(old_spelling(unwrapped(element)))


def _is_plain(op: Op, *fields: str) -> bool:
    """Whether each declared attribute but those named is absent or at its default."""
    others = (field for field in op.info.attributes if field.name not in (*fields, "segment_sizes"))
    return all(op.attribute(field.attribute_name) in (None, field.default) for field in others)


def _print(p: Printer, op: Op, operands: list[Any], *types: Any) -> bool:
    p.write(op.name, " ", *operands)
    p.attributes(op, [field.name for field in op.info.attributes if field.name != "alignment"])
    p.write(" : ", *types)
    return True


def _print_call(op: llvm.Call, p: Printer) -> bool:
    inputs = [each.type for each in op.arguments]
    signature = llvm.signature_of([*map(unwrapped, inputs)], [*map(unwrapped, op.result_types)])
    if op.callee is None and not _points_to(op.operand_types[0], signature):
        return False
    target = op.operands[0] if op.callee is None else SymbolRefAttr(op.callee)
    return _print(p, op, [target, "(", op.arguments, ")"], FunctionType(tuple(inputs), op.result_types))


def print_op(op: Op, p: Printer) -> bool:
    match op:
        case llvm.Load() | llvm.Store() if _is_plain(op, "alignment"):
            value = op.res if isinstance(op, llvm.Load) else op.value
            return _points_to(op.addr.type, value.type) and _print(p, op, [op.operands], op.addr.type)
        case llvm.GEP() if _points_to(op.base.type, op.elem_type) and set(op.raw_constant_indices) == {DYNAMIC}:
            operands = [op.base, "[", op.dynamic_indices, "]"]
            return _print(p, op, operands, FunctionType(op.operand_types, op.result_types))
        case llvm.Call() if _is_plain(op, "callee"):
            return _print_call(op, p)
        case llvm.ShuffleVector() if not unwrapped(op.v1.type).scalable:
            mask = ArrayAttr(tuple(IntegerAttr(lane, i32) for lane in op.mask))
            return _print(p, op, [op.operands, " ", mask], op.operand_types)
    if isinstance(op, llvm.Zero) and isinstance(unwrapped(op.res.type), TypedPointer):
        p.write("llvm.mlir.null")
    elif (
        isinstance(op, llvm.Bitcast) and op.arg.type is op.res.type and isinstance(unwrapped(op.res.type), IntegerType)
    ):
        p.write("llvm.sext")  # then allowed to keep the width
    else:
        return False
    p.body(op)
    return True
