"""Compiles a module into this process."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from mlirc.backend.emission import emit, translate_for
from mlirc.backend.jit import LoadedCode, open_library
from mlirc.backend.target import host
from mlirc.compiler.building import Signature, build, defined_functions, make_internal
from mlirc.compiler.frames import add_packed_entry, builder_at_end
from mlirc.compiler.lifetime import Lifetime, add_lifetime_entries
from mlirc.compiler.profile import Profile
from mlirc.compiler.slots import slot_for
from mlirc.compiler.sparse import in_buffers, parts_of, wrapper_for
from mlirc.ir import CompileError, Op
from mlirc.ir.diagnostics import suggestion
from mlirc.passes.machine import Machine
from mlirc.passes.pipeline import Options
from mlirc.passes.schedule.timing import kernel_labels, request_timing
from mlirc.runtime import trampoline
from mlirc.runtime.trampoline import Function, Slot


class Library(Mapping[str, Function]):
    """The compiled functions of a module, by name."""

    def __init__(
        self,
        signatures: list[Signature],
        functions: dict[str, Function],
        refusals: dict[str, str],
        profile: Profile | None,
    ) -> None:
        self.profile = profile
        self.signatures = {each.name: each for each in signatures}
        self._functions = functions
        self._refusals = refusals

    def __getitem__(self, name: str) -> Function:
        if name in self._functions:
            return self._functions[name]
        if name in self._refusals:
            raise CompileError(
                f"'{name}' cannot be called from Python: {self._refusals[name]}", self.signatures[name].place
            )
        raise KeyError(f"the module has no public function '{name}'{suggestion(name, list(self.signatures))}")

    def __contains__(self, name: object) -> bool:
        return name in self._functions

    def __iter__(self) -> Iterator[str]:
        return iter(self._functions)

    def __len__(self) -> int:
        return len(self._functions)


class _Frame(NamedTuple):
    slots: list[Slot]
    offsets: list[int]
    """Of each argument, each result, and the end."""


def _frame_of(signature: Signature) -> _Frame:
    frame = _Frame([], [0])
    for number, type in enumerate(signature.inputs + signature.results):
        for part in parts_of(type):
            slot, end = slot_for(part, frame.offsets[-1], signature.label(number))
            frame.slots.append(slot)
            frame.offsets.append(end)
    return frame


def _entry_name(name: str) -> str:
    return f"{name}.entry"


def load_library(
    module: Op,
    *,
    threads: int | None = None,
    level: int = 3,
    shared_libs: Iterable[str | os.PathLike[str]] = (),
    entries: Collection[str] | None = None,
    machine: Machine | None = None,
    profile: bool = False,
) -> Library:
    """Uses up `module`. `machine` asks for the schedule of another processor than this one."""
    if threads is not None and threads < 1:
        raise ValueError("threads must be at least 1")
    if level not in range(4):
        raise ValueError("the optimisation level must be from 0 to 3")
    target = host()
    libraries = [
        *(open_library(os.fspath(each)) for each in shared_libs),
        *map(open_library, (trampoline.__file__, None)),
    ]
    options = Options(level, machine or target.machine(), threads)
    if profile:
        request_timing(module)
    signatures, needs_optimizer = build(module, options, entries, lambda each: each.set_attribute("llvm.bareptr", None))

    for op in module.regions[0].entry.ops:
        if op.attribute("thread_local_"):
            raise op.error("is thread-local, which only a library or an executable from `mlirc compile` supports")
    make_internal(defined_functions(module).values())
    b, frames, wrappers, refusals = builder_at_end(module), {}, {}, {}
    compiled = list(map(in_buffers, signatures))
    for signature, flat in zip(signatures, compiled, strict=True):
        name, count = signature.name, len(flat.inputs)
        try:
            wrappers[name] = wrapper_for(signature)
            frames[name] = frame = _frame_of(signature)
        except NotImplementedError as problem:
            refusals[name] = str(problem)
            continue
        placed = list(zip(flat.inputs + flat.results, frame.offsets, strict=False))
        add_packed_entry(b, _entry_name(name), module.lookup(name), placed[:count], placed[count:])  # type: ignore[arg-type]
    lifetime_entries = add_lifetime_entries(b, module)

    translation = translate_for(module, target, external_blobs=True)
    code = emit(module, translation.text, target, level, needs_optimizer, "obj")
    addresses = trampoline.libcalls() | {name: trampoline.address_of(data) for name, data in translation.blobs.items()}
    times = Profile(kernel_labels(module)) if profile else None
    addresses |= times.addresses() if times else {}
    loaded = LoadedCode(code, translation, [*map(_entry_name, frames), *lifetime_entries], addresses, libraries)
    functions, lifetime = {}, Lifetime(loaded, lifetime_entries)
    for name, count in ((each.name, len(each.inputs)) for each in compiled if each.name in frames):
        slots, offsets = frames[name]
        address = loaded.address(_entry_name(name))
        function = Function(name, address, slots[:count], slots[count:], offsets[-1], threads or 0, (lifetime, times))
        functions[name] = wrappers[name](function)
    return Library(signatures, functions, refusals, times)
