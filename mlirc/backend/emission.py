"""From a module of the llvm dialect to code, with the errors of LLVM put in the user's terms."""

from __future__ import annotations

from typing import Any

from mlirc.backend.codegen import generate
from mlirc.backend.llvm_ir import Translation, translate
from mlirc.backend.target import Target
from mlirc.ir import CompileError, Op

# What only some targets have. LLVM ends the process when it meets one that the target lacks.
_TARGET_SPECIFIC = (
    "llvm.inline_asm",
    "llvm.call_intrinsic",
    *(f"llvm.intr.{family}" for family in ("vscale", "coro.", "vp.", "matrix.", "eh.", "experimental.")),
)


def _is_scalable(type: Any) -> bool:
    return bool(getattr(type, "scalable", False))


def _has_scalable_values(op: Op) -> bool:
    return any(map(_is_scalable, op.result_types + op.operand_types))


def _target_specific_op(module: Op) -> Op | None:
    if module.attribute("llvm.module_asm"):
        return module
    for op in module.regions[0].entry.ops:
        if op.name == "llvm.func" and op.sym_name.startswith("llvm."):  # an intrinsic, declared by hand
            return op
    names = {name for name in module.op_names() if name.startswith(_TARGET_SPECIFIC)}
    if not names and not any(map(_is_scalable, module.value_types())):
        return None
    return next((op for op in module.walk() if op.name in names or _has_scalable_values(op)), module)


def translate_for(module: Op, target: Target, external_blobs: bool) -> Translation:
    return translate(module, triple=target.triple, data_layout=target.data_layout(), external_blobs=external_blobs)


def emit(module: Op, text: str, target: Target, level: int, needs_optimizer: bool, kind: str) -> bytes:
    """`text` is the translation of `module`."""
    suspect = None if kind == "ll" else _target_specific_op(module)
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
