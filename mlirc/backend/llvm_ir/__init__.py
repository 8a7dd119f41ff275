"""Writes a module of the llvm dialect as LLVM IR text."""

from __future__ import annotations

from typing import Any, NamedTuple

from mlirc.backend.llvm_ir.definitions import DEFINITIONS
from mlirc.backend.llvm_ir.unit import LITERALS, Unit, foreign
from mlirc.ir import Op
from mlirc.ir.attributes import ArrayAttr, StringAttr
from mlirc.ir.spelling import quoted


class Translation(NamedTuple):
    text: str
    blobs: dict[str, Any]
    """The buffer of each global that the text only declares. It need only be aligned for its elements."""
    externals: dict[str, Op]
    """The functions and globals that are used, but neither defined nor among the blobs."""


def _heading(module: Op, triple: str, data_layout: str) -> list[str]:
    lines = []
    for key, given, name in (("datalayout", data_layout, "data_layout"), ("triple", triple, "target_triple")):
        stated = module.attribute(f"llvm.{name}")
        if value := given or (isinstance(stated, StringAttr) and stated.value):
            lines.append(f"target {key} = {quoted(value)}")
    assembly = module.attribute("llvm.module_asm")
    if isinstance(assembly, ArrayAttr):
        lines += [f"module asm {quoted(line.value)}" for line in assembly.items if isinstance(line, StringAttr)]
    return lines


def translate(module: Op, *, triple: str = "", data_layout: str = "", external_blobs: bool = False) -> Translation:
    """The target, where not given, is the one that the module names. Debug information is dropped.

    With `external_blobs`, a constant global that holds a resource or many elements never becomes text.
    """
    unit = Unit(module, external_blobs)
    definitions = []
    for op in module.regions[0].entry.ops:
        try:
            if op.name in DEFINITIONS:
                definitions.append(DEFINITIONS[op.name](unit, op))
            elif op.name not in LITERALS:
                raise foreign(op)
        except ValueError as problem:
            raise op.error(str(problem)) from None
    sections = (_heading(module, triple, data_layout), unit.types.definitions(), definitions, unit.trailer())
    text = "\n".join(["\n".join(filter(None, lines)) + "\n" for lines in sections if any(lines)])
    return Translation(text, unit.blobs, unit.externals)
