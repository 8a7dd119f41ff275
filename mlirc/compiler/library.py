"""Compiles a module into this process."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Mapping

from mlirc import catalog
from mlirc.backend.jit import LoadedCode, MissingSymbol, open_library
from mlirc.backend.target import host
from mlirc.compiler.building import Signature
from mlirc.compiler.images import Image, compile_image, entry_name, load_image, save_image
from mlirc.compiler.lifetime import Lifetime
from mlirc.compiler.outputs import options_for
from mlirc.compiler.profile import Profile
from mlirc.compiler.programs import Program, cached
from mlirc.compiler.slots import frame_of
from mlirc.compiler.sparse import in_buffers, wrapper_for
from mlirc.ir import CompileError
from mlirc.ir.diagnostics import suggestion
from mlirc.passes.machine import Machine
from mlirc.runtime import trampoline
from mlirc.runtime.trampoline import Function


class Library(Mapping[str, Function]):
    """The compiled functions of a module, by name."""

    def __init__(self, image: Image, threads: int | None, shared_libs: Iterable[str], is_timed: bool) -> None:
        self.signatures: dict[str, Signature] = {each.name: each for each in image.signatures}
        self.profile = Profile(image.kernel_labels) if is_timed else None
        libraries = list(map(open_library, (*shared_libs, trampoline.__file__, None)))
        addresses = trampoline.libcalls() | {name: trampoline.address_of(data) for name, data in image.blobs.items()}
        addresses |= self.profile.addresses() if self.profile else {}
        exports = [*map(entry_name, image.callable), *image.lifetime_entries]
        code = LoadedCode(image.code, image.externals, image.blobs.values(), exports, addresses, libraries)
        kept = Lifetime(code, image.lifetime_entries), self.profile
        self._functions: dict[str, Function] = {}
        self._refusals: dict[str, str] = {}
        for name, signature in self.signatures.items():
            try:
                wrap, (slots, offsets) = wrapper_for(signature), frame_of(signature)
            except NotImplementedError as problem:
                self._refusals[name] = str(problem)
                continue
            count, address = len(in_buffers(signature).inputs), code.address(entry_name(name))
            self._functions[name] = wrap(
                Function(name, address, slots[:count], slots[count:], offsets[-1], threads or 0, kept)
            )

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


def load_library(
    program: Program,
    *,
    threads: int | None = None,
    level: int = 3,
    shared_libs: Iterable[str | os.PathLike[str]] = (),
    entries: Collection[str] | None = None,
    machine: Machine | None = None,
    profile: bool = False,
    cache: bool = True,
) -> Library:
    """`machine` asks for the schedule of another processor than this one."""
    options, paths = options_for(machine or host().machine(), level, threads), list(map(os.fsdecode, shared_libs))

    def make() -> Image:
        return compile_image(program.module(), options, entries, profile)

    settings = "image", host(), options._replace(threads=1 if threads == 1 else None), entries, profile
    with catalog.compiling:
        image = cached(program, settings if cache else None, make, save_image, load_image)
        try:
            return Library(image, threads, paths, profile)
        except MissingSymbol as problem:
            if problem.place:
                raise
        return Library(make(), threads, paths, profile)  # the cache keeps no places to name
