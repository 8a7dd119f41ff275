"""Loads object code into this process."""

from __future__ import annotations

import ctypes
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import llvmlite.binding as llvm

from mlirc.backend.codegen import TRACKED
from mlirc.backend.target import initialize
from mlirc.ir import CompileError
from mlirc.ir.diagnostics import Place


class MissingSymbol(CompileError):
    pass


def open_library(path: str | None) -> ctypes.CDLL:
    """None is the process itself, which has libc and libm."""
    try:
        return ctypes.CDLL(path)
    except OSError as problem:
        raise CompileError(f"cannot load a shared library: {problem}") from None


def _address_in(libraries: Iterable[ctypes.CDLL], name: str) -> int | None:
    for library in libraries:
        try:
            return ctypes.addressof(ctypes.c_char.in_dll(library, name))
        except ValueError:
            continue
    return None


class LoadedCode:
    """Keeps the code, its libraries and its constants alive for as long as it lives.

    `known` has the addresses that no library gives: those of the blobs and of the code generator's helpers.
    """

    def __init__(
        self,
        code: bytes,
        externals: Mapping[str, Place | None],
        blobs: Iterable[Any],
        exports: Iterable[str],
        known: Mapping[str, int],
        libraries: Sequence[ctypes.CDLL],
    ) -> None:
        imports = {name: _address_in(libraries, name) for name in TRACKED.values()} | dict(known)
        # ORC would name a missing symbol only on standard error.
        for name, place in externals.items():
            if name not in TRACKED and name not in known and not name.startswith("llvm."):
                imports[name] = _address_in(libraries, name)
                if imports[name] is None:
                    raise MissingSymbol(f"'{name}' is used, but neither the module nor a library defines it", place)
        self._kept = libraries, [memoryview(data) for data in blobs]  # a view pins its buffer
        initialize()
        builder = llvm.JITLibraryBuilder().add_object_img(code).add_current_process()
        for name, address in imports.items():
            builder.import_symbol(name, address)
        for name in exports:
            builder.export_symbol(name)
        try:
            self._library = builder.link(llvm.create_lljit_compiler(use_jit_link=True), "mlirc")
        except RuntimeError as problem:
            raise CompileError(f"cannot load the compiled code: {problem}") from None

    def address(self, name: str) -> int:
        return self._library[name]
