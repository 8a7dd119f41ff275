"""Runs a module's constructors and destructors, which for a native file is the system loader's job."""

from __future__ import annotations

from mlirc.backend.jit import LoadedCode
from mlirc.compiler.frames import call_from, start_entry
from mlirc.dialects import llvm
from mlirc.ir import Builder, Op
from mlirc.runtime.trampoline import Function

CONSTRUCTORS, DESTRUCTORS = "llvm.mlir.global_ctors", "llvm.mlir.global_dtors"


def _entry_name(kind: str) -> str:
    return f"{kind.removeprefix('llvm.')}.entry"


def add_lifetime_entries(b: Builder, module: Op) -> list[str]:
    """Replaces the module's lists of each kind with an entry that calls them in order; gives the entries' names."""
    names = []
    for kind in (CONSTRUCTORS, DESTRUCTORS):
        if lists := [op for op in module.regions[0].entry.ops if op.name == kind]:
            calls = [pair for op in lists for pair in zip(op.priorities, op.functions, strict=True)]
            calls.sort(key=lambda pair: pair[0])
            names.append(_entry_name(kind))
            start_entry(b, names[-1], lists[0])
            for _, name in calls if kind == CONSTRUCTORS else reversed(calls):
                call_from(b, module.lookup(name), [])
            b.op(llvm.Return)
            for op in lists:
                op.erase()
    return names


class Lifetime:
    """Each function of a library holds this, so the destructors run when the last of them goes."""

    def __init__(self, code: LoadedCode, entries: list[str]) -> None:
        self._code, self._destroy = code, None
        functions = {name: Function(name, code.address(name), (), (), 0, 1, code) for name in entries}
        if construct := functions.get(_entry_name(CONSTRUCTORS)):
            construct()
        self._destroy = functions.get(_entry_name(DESTRUCTORS))

    def __del__(self) -> None:
        if self._destroy:
            self._destroy()
