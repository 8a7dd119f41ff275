"""From a module of the llvm dialect to code, with the errors of LLVM put in the user's terms."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

from mlirc.backend.codegen import generate
from mlirc.backend.llvm_ir import Translation, translate
from mlirc.backend.target import Target
from mlirc.dialects.llvm.types import ArrayType, FunctionType, PointerType, StructType, VoidType
from mlirc.ir import CompileError, Op, Type, registry
from mlirc.ir.types import FloatType, IntegerType, VectorType, i1
from mlirc.passes.machine import QUADS_INTRINSIC, SCALE_INTRINSIC

_USUAL_LLVM_TYPES = (ArrayType, FunctionType, PointerType, StructType, VoidType)
_LANE_WIDTHS = (0, 1, 8, 16, 32, 64)
_UNUSUAL_ATTRIBUTES = ("comdat", "section", "garbageCollector", "personality", "target_cpu", "target_features")
_TARGET_SPECIFIC = (
    "llvm.inline_asm",
    "llvm.call_intrinsic",
    "llvm.va_arg",
    *(f"llvm.intr.{family}" for family in ("vscale", "coro.", "vp.", "matrix.", "eh.", "experimental.")),
)


def _is_scalable(type: Any) -> bool:
    return bool(getattr(type, "scalable", False))


def _has_scalable_values(op: Op) -> bool:
    return any(map(_is_scalable, op.result_types + op.operand_types))


def _has_masks(held: Any) -> bool:
    if isinstance(held, VectorType):
        return held.element is i1
    return any(map(_has_masks, held)) if isinstance(held, tuple) else isinstance(held, Type) and _has_masks(held.params)


@lru_cache(1024)
def _is_unusual(type: Any) -> bool:
    if isinstance(type, tuple):
        return any(map(_is_unusual, type))
    if isinstance(type, VectorType) and (_is_scalable(type) or getattr(type.element, "width", 0) not in _LANE_WIDTHS):
        return True
    if isinstance(type, FunctionType) and _has_masks(type.params):
        return True
    if isinstance(type, Type) and type.full_name.startswith("!llvm.") and not isinstance(type, _USUAL_LLVM_TYPES):
        return True
    if isinstance(type, FloatType | IntegerType):
        return type.width > (64 if isinstance(type, FloatType) else 128)
    return isinstance(type, Type) and bool(getattr(type, "address_space", 0) or _is_unusual(type.params))


def _is_unusual_symbol(op: Op) -> bool:
    return (
        op.name not in ("llvm.func", "llvm.mlir.global")
        or op.sym_name.startswith("llvm.")  # an intrinsic, declared by hand
        or _is_unusual(op.function_type if op.name == "llvm.func" else op.global_type)
        or any(map(op.attribute, _UNUSUAL_ATTRIBUTES))
        or "ccc" not in str(op.attribute("CConv") or "ccc")
    )


def _is_known(call: Op, target: Target) -> bool:
    machine = target.machine()
    if call.intrin in (f"{SCALE_INTRINSIC}.ps.512", f"{SCALE_INTRINSIC}.pd.512"):
        return machine.scales
    return machine.multiplies_quads and call.intrin == f"{QUADS_INTRINSIC}.{8 * machine.vector_bytes}"


def _suspect_op(module: Op, text: str, target: Target) -> Op | None:
    """What the road does not make, and on which LLVM may end the process instead of reporting an error."""
    if module.attribute("llvm.module_asm"):
        return module
    names = {name for name in module.op_names() if name.startswith(_TARGET_SPECIFIC)}
    if "llvm.call_intrinsic" in names:
        calls = module.walk(registry.op_class("llvm.call_intrinsic"))
        names -= {"llvm.call_intrinsic"} if all(_is_known(op, target) for op in calls) else set()
    if names or any(map(_is_unusual, module.value_types())):
        ops = (op for op in module.walk() if op.name in names or _is_unusual(op.result_types + op.operand_types))
        return next(ops, module)
    has_bundles = ' [ "' in text
    return next(filter(_is_unusual_symbol, module.regions[0].entry.ops), module if has_bundles else None)


def atomic_helpers(module: Op, code: bytes) -> dict[str, Op]:
    """What LLVM calls in libatomic for accesses that are too wide or unaligned, with the widest as the likely cause."""
    names = re.findall(rb"(__atomic_\w+)\0", code)
    ops = [op for op in (module.walk() if names else ()) if _is_atomic(op)]
    widest = max(ops, key=_widest_value, default=None)
    return {name.decode(): widest for name in names} if widest else {}


def _is_atomic(op: Op) -> bool:
    return op.name in ("llvm.atomicrmw", "llvm.cmpxchg") or (
        op.name in ("llvm.load", "llvm.store") and op.ordering != "not_atomic"
    )


def _widest_value(op: Op) -> int:
    return max(getattr(type, "width", 0) for type in op.operand_types + op.result_types)


def translate_for(module: Op, target: Target, external_blobs: bool) -> Translation:
    return translate(module, triple=target.triple, data_layout=target.data_layout(), external_blobs=external_blobs)


def emit(module: Op, text: str, target: Target, level: int, needs_optimizer: bool, kind: str) -> bytes:
    """`text` is the translation of `module`."""
    suspect = None if kind == "ll" else _suspect_op(module, text, target)
    try:
        if suspect is None:
            return generate(text, target, level, needs_optimizer, kind)
        if target.triple.startswith("x86_64") and _has_scalable_values(suspect):
            raise CompileError("it has no scalable vectors")
        from mlirc.backend.isolation import generate_apart

        return generate_apart(text, target, level, needs_optimizer, kind)
    except CompileError as problem:
        reason = f"cannot be compiled for {target.cpu or 'any processor'} of {target.triple}: {problem.message}"
        raise (suspect or module).error(reason) from None
