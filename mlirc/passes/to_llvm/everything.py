"""Every dialect to the llvm dialect at once."""

from __future__ import annotations

from mlirc import catalog
from mlirc.dialects import func
from mlirc.ir import Op
from mlirc.passes.to_llvm.converter import LLVMConverter
from mlirc.passes.to_llvm.options import llvm_pass
from mlirc.rewrite import Rules

# The modules whose `lowering` each dialect needs, counting the ops that its patterns make.
_ARITH = ("to_llvm.arith", "loops.arith_expand")
_LOWERINGS = {
    "arith": _ARITH,
    "cf": ("to_llvm.cf",),
    "complex": ("to_llvm.complex",),
    "func": ("to_llvm.func",),
    "index": ("to_llvm.index", *_ARITH),
    "krnl": ("to_llvm.krnl", "to_llvm.func", "to_llvm.memref", *_ARITH),
    "math": ("to_llvm.math",),
    "memref": ("to_llvm.memref",),
    "ub": ("to_llvm.ub",),
    "vector": ("to_llvm.vector", "to_llvm.math", "to_llvm.ub", "to_llvm.memref", *_ARITH),
}
_PREPARATIONS = {
    "affine": "lower-affine",
    "vector": "convert-vector-to-scf",
}


def _dialects(op_names: set[str]) -> set[str]:
    return {name.partition(".")[0] for name in op_names}


def _convert(root: Op, converter: LLVMConverter) -> None:
    names = root.op_names()
    if "complex" in _dialects(names) and catalog.load("mlirc.passes.to_llvm.complex:expand_arithmetic")(root):
        names = root.op_names()
    if converter.min_alignment and any(each.attribute("llvm.bareptr") for each in root.walk(func.Func)):
        converter.min_alignment = 0  # a bare pointer has to be the one to free as well
    if "cf.assert" in names:
        catalog.load("mlirc.passes.to_llvm.cf:assertions").apply(root, converter, backward=True)
    dialects = _dialects(names)
    modules = dict.fromkeys(
        module for dialect, needed in _LOWERINGS.items() if dialect in dialects for module in needed
    )
    lowerings = [catalog.load(f"mlirc.passes.{module}:lowering") for module in modules]
    converter.inbounds = True
    sum(lowerings, converter.lowering).apply(root, converter)


@llvm_pass
def convert_to_llvm(root: Op, converter: LLVMConverter) -> None:
    """Lower each op that has a direct form in the llvm dialect, and leave the others."""
    _convert(root, converter)


@llvm_pass
def lower_all_llvm(root: Op, converter: LLVMConverter) -> None:
    """Lower loops, vectors, memrefs, functions and arithmetic to the llvm dialect. Any other op is an error."""
    names = root.op_names()
    for dialect, name in _PREPARATIONS.items():
        if dialect in _dialects(names):
            catalog.pass_function(name)(root)
            names = root.op_names()
    if "memref.alloca_scope" in names:
        catalog.load("mlirc.passes.to_llvm.memref.memory:scopes").apply(root, converter)
    if "scf" in _dialects(names):
        catalog.pass_function("convert-scf-to-cf")(root)
    _convert(root, converter)
    Rules().apply(root, folds=False)
    if not all(map(_is_final, root.op_names())):
        left = [op for op in root.walk() if not _is_final(op.name)]
        culprit = min(left, key=lambda op: op.name.startswith("builtin."))  # a cast is only the sign of another op
        raise culprit.error("cannot be lowered to the llvm dialect")


def _is_final(name: str) -> bool:
    return name.startswith("llvm.") or name == "builtin.module"
