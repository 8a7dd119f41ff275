"""Runs LLVM on the text of a module."""

from __future__ import annotations

import re
from typing import Any

import llvmlite.binding as llvm

from mlirc.backend import masked_stores
from mlirc.backend.target import Target
from mlirc.ir import CompileError
from mlirc.passes.machine import SCHEDULED

# The runtime's versions keep a record, so that a call that fails can free what it allocated.
TRACKED = {name: f"mlirc_{name}" for name in ("malloc", "calloc", "aligned_alloc", "realloc", "free", "abort")}


def _optimize(module: Any, machine: Any, level: int) -> None:
    # Neither object may be used twice: the manager aborts, and the builder gets ever slower.
    tuning = llvm.create_pipeline_tuning_options(level)
    tuning.slp_vectorization = level == 3
    builder = llvm.create_pass_builder(machine, tuning)
    manager = builder.getModulePassManager()
    manager.run(module, builder)
    llvm.NewPassManager._dispose(manager)  # `close` frees nothing
    manager.detach()


def _optimize_unscheduled(module: Any, machine: Any, level: int, guards_stores: bool) -> Any:
    mark = f'"{SCHEDULED}"'
    scheduled = [each for each in module.functions if any(mark.encode() in group for group in each.attributes)]
    for function in scheduled:
        function.add_function_attribute("optnone")
    _optimize(module, machine, level)
    guards_stores = guards_stores and any(masked_stores.STORES.match(each.name) for each in module.functions)
    if not (scheduled or guards_stores):
        return module
    # The code generator must not see `optnone`, and llvmlite cannot remove an attribute.
    text = re.sub(rf"(?m)^(attributes #.*) optnone(?=.*{mark})", r"\1", str(module))
    return llvm.parse_assembly(masked_stores.with_second_uses(text) if guards_stores else text, llvm.create_context())


def generate(text: str, target: Target, level: int, needs_optimizer: bool, kind: str) -> bytes:
    """`kind` is "ll", "asm" or "obj". Scheduled kernels gain nothing from the optimiser, which triples the time."""
    machine, guards_stores = target.llvm_machine(level), target.triple.startswith("x86_64")
    optimizes = level and needs_optimizer
    if guards_stores and not optimizes:
        text = masked_stores.with_second_uses(text)
    try:
        module = llvm.parse_assembly(text, llvm.create_context())
        module.verify()  # the code generator can hang on invalid IR
    except RuntimeError as problem:
        raise CompileError(f"LLVM refuses the module: {problem}".rstrip()) from None
    for function in module.functions:  # LLVM's own calls of `expf` and the like must not reach a namesake
        if function.linkage.name in ("internal", "private") and "." not in function.name:
            function.name += ".local"
    if optimizes:
        module = _optimize_unscheduled(module, machine, level, guards_stores)
    for function in module.functions:  # only now, as the optimiser makes use of what it knows of libc's
        if function.name in TRACKED and function.is_declaration:
            function.name = TRACKED[function.name]
    if kind == "obj":
        return machine.emit_object(module)
    return (str(module) if kind == "ll" else machine.emit_assembly(module)).encode()
