"""Where everything lives, by name, so that a module is imported only when it is first needed."""

import os
import sys
from _thread import RLock
from functools import cache
from types import ModuleType
from typing import Any

DIALECTS = {
    "affine": "mlirc.dialects.affine",
    "arith": "mlirc.dialects.arith",
    "bufferization": "mlirc.dialects.bufferization",
    "builtin": "mlirc.dialects.builtin",
    "cf": "mlirc.dialects.cf",
    "complex": "mlirc.dialects.complex",
    "func": "mlirc.dialects.func",
    "index": "mlirc.dialects.index",
    "krnl": "mlirc.dialects.krnl",
    "linalg": "mlirc.dialects.linalg",
    "llvm": "mlirc.dialects.llvm",
    "math": "mlirc.dialects.math",
    "memref": "mlirc.dialects.memref",
    "onnx": "mlirc.onnx.dialect",
    "scf": "mlirc.dialects.scf",
    "sparse_tensor": "mlirc.dialects.sparse_tensor",
    "tensor": "mlirc.dialects.tensor",
    "ub": "mlirc.dialects.ub",
    "vector": "mlirc.dialects.vector",
}

# The module of each pass. A pass is the function there with its name, `_` for `-`, of the op that it runs on.
# Its keyword-only parameters are its options. A user's pass stands here itself.
PASSES: dict[str, Any] = {
    "canonicalize": "mlirc.rewrite.canonicalize",
    "cse": "mlirc.rewrite.cse",
    "inline": "mlirc.passes.cleanup.inlining",
    "symbol-dce": "mlirc.passes.cleanup.symbols",
    "sccp": "mlirc.passes.cleanup.sccp",
    "loop-invariant-code-motion": "mlirc.passes.cleanup.hoisting",
    "view-op-graph": "mlirc.passes.graph",
    "lower-own-dialects": "mlirc.passes.own_dialects",
    "shape-inference": "mlirc.onnx.shapes",
    "convert-onnx-to-linalg": "mlirc.onnx.lowering",
    "lower-frontend": "mlirc.onnx.lowering",
    "linalg-check-shapes": "mlirc.passes.tensor.linalg_checks",
    "tensor-check-shapes": "mlirc.passes.tensor.tensor_checks",
    "convert-elementwise-to-linalg": "mlirc.passes.tensor.elementwise",
    "linalg-decompose": "mlirc.passes.tensor.linalg_decompose",
    "linalg-generalize-named-ops": "mlirc.passes.tensor.generalize",
    "tensor-decompose": "mlirc.passes.tensor.tensor_decompose",
    "linalg-split-complex-products": "mlirc.passes.tensor.complex_products",
    "linalg-pair-products": "mlirc.passes.tensor.pairing",
    "linalg-choose-layouts": "mlirc.passes.tensor.layouts",
    "linalg-fuse-elementwise-ops": "mlirc.passes.tensor.fusion",
    "sparsification": "mlirc.passes.sparse.sparsification",
    "sparsifier": "mlirc.passes.pipeline",
    "sparse-tensor-codegen": "mlirc.passes.sparse.storage.codegen",
    "sparse-tensor-storage-expansion": "mlirc.passes.sparse.storage.expansion",
    "sparse-buffer-rewrite": "mlirc.passes.sparse.storage.buffer_rewrite",
    "one-shot-bufferize": "mlirc.passes.bufferize.one_shot",
    "buffer-deallocation-pipeline": "mlirc.passes.bufferize.deallocation",
    "convert-linalg-to-krnl": "mlirc.passes.schedule.linalg_to_krnl",
    "krnl-share-nests": "mlirc.passes.schedule.sharing",
    "memref-plan-arena": "mlirc.passes.schedule.arena",
    "lower-krnl": "mlirc.passes.schedule.lower_krnl",
    "math-polynomial-approximation": "mlirc.passes.schedule.polynomials",
    "convert-linalg-to-loops": "mlirc.passes.loops.linalg_to_loops",
    "convert-linalg-to-affine-loops": "mlirc.passes.loops.linalg_to_loops",
    "lower-affine": "mlirc.passes.loops.lower_affine",
    "convert-vector-to-scf": "mlirc.passes.loops.vector_to_scf",
    "convert-scf-to-cf": "mlirc.passes.loops.scf_to_cf",
    "arith-check-division": "mlirc.passes.loops.division",
    "arith-expand": "mlirc.passes.loops.arith_expand",
    "convert-complex-to-standard": "mlirc.passes.loops.complex_to_standard",
    "expand-strided-metadata": "mlirc.passes.to_llvm.strided_metadata",
    "convert-arith-to-llvm": "mlirc.passes.to_llvm.arith",
    "convert-math-to-llvm": "mlirc.passes.to_llvm.math",
    "convert-index-to-llvm": "mlirc.passes.to_llvm.index",
    "convert-complex-to-llvm": "mlirc.passes.to_llvm.complex",
    "convert-ub-to-llvm": "mlirc.passes.to_llvm.ub",
    "convert-cf-to-llvm": "mlirc.passes.to_llvm.cf",
    "convert-vector-to-llvm": "mlirc.passes.to_llvm.vector",
    "finalize-memref-to-llvm": "mlirc.passes.to_llvm.memref",
    "llvm-request-c-wrappers": "mlirc.passes.to_llvm.func",
    "convert-func-to-llvm": "mlirc.passes.to_llvm.func",
    "convert-to-llvm": "mlirc.passes.to_llvm.everything",
    "lower-all-llvm": "mlirc.passes.to_llvm.everything",
    "reconcile-unrealized-casts": "mlirc.rewrite.conversion",
}

# onnx-mlir's names for three of them.
PASS_ALIASES = {
    "convert-onnx-to-krnl": "lower-frontend",
    "convert-krnl-to-affine": "lower-krnl",
    "convert-krnl-to-llvm": "lower-all-llvm",
}
PASSES |= {alias: PASSES[name] for alias, name in PASS_ALIASES.items()}

# Other ways to write the IR. All are read; one is printed when asked for.
SPELLINGS = {"onnf": "mlirc.onnf:SPELLING"}

# What the core calls that is built on top of it.
SERVICES = {
    "operators": "mlirc.dialects.arith.operators",
    "building": "mlirc.dialects.building",
    "formats": "mlirc.syntax.formats",
    "parameters": "mlirc.syntax.parameters",
    "printer": "mlirc.syntax.printer",
}


# A fork waits for it, as the child would find the locks of LLVM and of imports held for good. Those and the GIL let
# only one thread compile at a time anyway.
compiling = RLock()
os.register_at_fork(before=compiling.acquire, after_in_parent=compiling.release, after_in_child=compiling.release)


def module(name: str) -> ModuleType:
    __import__(name)
    return sys.modules[name]


def load(reference: Any) -> Any:
    """The object that `package.module:name` refers to. Anything but a string stands for itself."""
    if not isinstance(reference, str):
        return reference
    module_name, _, name = reference.partition(":")
    return getattr(module(module_name), name)


def pass_function(name: str) -> Any:
    if callable(PASSES[name]):
        return PASSES[name]
    return getattr(module(PASSES[name]), PASS_ALIASES.get(name, name).replace("-", "_"))


@cache
def service(name: str) -> ModuleType:
    return module(SERVICES[name])
