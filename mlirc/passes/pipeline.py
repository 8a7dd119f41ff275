"""The road from any mix of dialects to the llvm dialect. A pass runs only if the module has ops for it."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, NamedTuple

from mlirc import catalog
from mlirc.ir import Op, registry, verify
from mlirc.ir.constraints import AnyTensor
from mlirc.ir.diagnostics import InternalError
from mlirc.passes.limits import check_limits
from mlirc.passes.machine import Machine
from mlirc.passes.sparse import is_sparse
from mlirc.rewrite.passes import Observer, Pass, find_pass, run_passes

_OWN_LOOPS = (
    "scf.for",
    "scf.while",
    "scf.parallel",
    "scf.forall",
    "affine.for",
    "affine.parallel",
    "cf.br",
    "krnl.iterate",
)
_NEVER_SCHEDULED = {"llvm", "vector", "complex"}

current_observer: ContextVar[Observer | None] = ContextVar("observer", default=None)
"""Is told of each pass on the road."""


class Options(NamedTuple):
    level: int = 3
    machine: Machine = Machine()
    threads: int | None = None
    """With 1, no parallel code is made."""


class Report(NamedTuple):
    has_unscheduled_loops: bool
    """Whether there is code that only LLVM's optimiser can make fast."""


class _Road:
    def __init__(self, module: Op, options: Options) -> None:
        self.module = module
        self.observer = current_observer.get()
        self.options = options
        self.has_unscheduled_loops = True

    def run(self, name: str, *dialects: str, **options: Any) -> None:
        if not dialects or not self.module.dialects().isdisjoint(dialects):
            run_passes(self.module, [find_pass(name, **options)], verify_each=False, observer=self.observer)

    def tidy(self) -> None:
        if self.options.level:
            self.run("canonicalize")
            self.run("cse")

    def linalg(self) -> None:
        if not all(dialect.is_built_in for dialect in registry.dialects.values()):
            self.run("lower-own-dialects", optimize=self.options.level > 0)
        check_limits(self.module)
        if _has_tensors(self.module):
            self.run("convert-elementwise-to-linalg", "arith", "math", "complex")
        self.run("linalg-check-shapes", "linalg")
        self.run("tensor-check-shapes", "tensor", "memref")
        self.run("convert-onnx-to-linalg", "onnx")

    def sparse(self) -> None:
        if _has_sparse_storage(self.module):
            level, machine, threads = self.options
            vectors = {"vector_bytes": machine.vector_bytes, "vector_registers": machine.vector_registers}
            self.run("sparsification", optimize=level > 0, parallel=threads != 1, **vectors)

    def fused(self) -> None:
        if not _has_tensors(self.module) and "linalg" not in self.module.dialects():
            return
        self.run("linalg-decompose", "linalg")
        if self.options.level:
            self.run("linalg-split-complex-products", "complex")
        if self.options.level and (machine := self.options.machine).multiplies_pairs:
            self.run("linalg-pair-products", "linalg", quad_lanes=machine.vector_bytes // 4 * machine.multiplies_quads)
        self.run("tensor-decompose", "tensor", "arith")
        self.tidy()
        if self.options.level:
            self.run("linalg-choose-layouts", "linalg")
            self.run("canonicalize")
            self.run("linalg-fuse-elementwise-ops", "linalg")
            self.tidy()

    def memref(self) -> None:
        has_sparse = _has_sparse_storage(self.module)
        if has_sparse or _has_tensors(self.module) or "bufferization" in self.module.dialects():
            package = "sparse.storage" if has_sparse else "bufferize"
            bufferize = catalog.load(f"mlirc.passes.{package}:bufferize_and_free")
            step = Pass("one-shot-bufferize", bufferize, {"reuse_inputs": self.options.level > 0})
            run_passes(self.module, [step], verify_each=False, observer=self.observer)
            self.tidy()

    def krnl(self) -> None:
        options = self.options
        names, dialects = self.module.op_names(), self.module.dialects()
        self.has_unscheduled_loops = not (names.isdisjoint(_OWN_LOOPS) and dialects.isdisjoint(_NEVER_SCHEDULED))
        self.run("arith-check-division")
        if options.level:
            self.run("math-polynomial-approximation", "linalg", only_in_linalg=True, scales=options.machine.scales)
        schedule = options.machine._asdict() | {"optimize": options.level > 0, "parallel": options.threads != 1}
        del schedule["multiplies_pairs"], schedule["multiplies_quads"], schedule["scales"]
        self.run("convert-linalg-to-krnl", "linalg", **schedule)
        self.run("krnl-share-nests", "krnl")

    def loops(self) -> None:
        if "krnl" in self.module.dialects():
            self.run("lower-krnl")
            self.tidy()
            if self.options.level:
                self.run("memref-plan-arena")
            self.run("symbol-dce")  # drops the constants that were packed

    def llvm(self) -> None:
        self.run("lower-all-llvm", min_alignment=self.options.machine.vector_bytes, recoverable=True)


def _has_tensors(module: Op) -> bool:
    return any(map(AnyTensor.accepts, module.value_types()))


def _has_sparse_storage(module: Op) -> bool:
    return "sparse_tensor" in module.dialects() or any(map(is_sparse, module.value_types()))


_STAGES: dict[str, Callable[[_Road], None]] = {
    stage.__name__: stage
    for stage in (_Road.linalg, _Road.sparse, _Road.fused, _Road.memref, _Road.krnl, _Road.loops, _Road.llvm)
}
STAGES = tuple(_STAGES)


def _located(problem: Exception, module: Op) -> InternalError:
    """At the last op that was in hand. A user's own pattern or pass is named too."""
    from traceback import walk_tb

    steps = list(walk_tb(problem.__traceback__))
    held = (each for frame, _ in steps for each in frame.f_locals.values())
    op = [module, *(each for each in held if isinstance(each, Op) and not each.is_erased)][-1]
    outside = [step for step in steps if step[0].f_globals.get("__name__", "").partition(".")[0] != "mlirc"]
    culprit = f"{outside[0][0].f_code.co_filename}:{outside[0][1]}" if outside else "a pass"
    return InternalError(f"'{op.name}' op cannot be compiled, as {culprit} raised {problem!r}", op.location)


def lower(module: Op, options: Options, *, start_after: str | None = None, stop_after: str = "llvm") -> Report:
    """Take `module` down the road, in place."""
    road = _Road(module, options)
    for name in STAGES[STAGES.index(start_after) + 1 if start_after else 0 : STAGES.index(stop_after) + 1]:
        try:
            _STAGES[name](road)
        except (ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError) as problem:
            raise _located(problem, module) from problem
        verify(module)
    return Report(road.has_unscheduled_loops)


def sparsifier(
    root: Op,
    *,
    parallelization_strategy: str = "none",
    vl: int = 0,
    enable_runtime_library: bool = False,
    enable_buffer_initialization: bool = False,
    enable_index_optimizations: bool = False,
    reassociate_fp_reductions: bool = False,
) -> None:
    """Take a module, with or without sparse tensors, all the way to the llvm dialect."""
    # The last four choose among upstream's ways to the same result. There is one way here.
    machine = Machine(max(4 * vl, Machine().vector_bytes))
    lower(root, Options(machine=machine, threads=1 if parallelization_strategy == "none" else None))
