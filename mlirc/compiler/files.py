"""Compiles a module to text, an object, a library or an executable."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from mlirc.backend.emission import emit, translate_for
from mlirc.backend.linking import embedded_blobs, link
from mlirc.backend.target import Target, host
from mlirc.compiler.building import Signature, build, defined_functions, make_internal
from mlirc.compiler.frames import add_packed_entry, builder_at_end
from mlirc.compiler.guards import add_guard, add_main, hide_bodies
from mlirc.compiler.header import header_text
from mlirc.compiler.om_interface import DECLARATIONS, add_om_interface, is_model
from mlirc.compiler.sparse import in_buffers
from mlirc.dialects import func
from mlirc.ir import CompileError, Op, verify
from mlirc.ir.attributes import unit
from mlirc.ir.types import i32
from mlirc.passes.pipeline import STAGES, Options, lower
from mlirc.passes.to_llvm.func import BARE_POINTERS, C_INTERFACE, C_PREFIX
from mlirc.runtime import RUNTIME_LIBRARY
from mlirc.syntax.printer import to_bytes

KINDS = (*STAGES, "ll", "asm", "obj", "lib", "exe")


class Output(NamedTuple):
    data: bytes
    header: str | None = None


def _request_c_interface(function: Op) -> None:
    if isinstance(function, func.Func) and not function.attribute(BARE_POINTERS):
        function.set_attribute(C_INTERFACE, unit)


def _add_program_start(module: Op, signature: Signature, threads: int) -> None:
    if signature.inputs or signature.results not in ((), (i32,)):
        raise CompileError(
            "an executable starts at a function with no arguments that gives nothing or an i32", signature.place
        )
    b, names = builder_at_end(module), {signature.name, *(["main"] if module.lookup("main") else [])}
    body = hide_bodies(module, list(names))[signature.name]
    add_packed_entry(b, "main.entry", body, [], [(type, 0) for type in signature.results])
    add_main(b, module.lookup("main.entry"), threads)  # type: ignore[arg-type]


def _guard_all(module: Op, signatures: list[Signature], threads: int) -> str:
    """Gives the header."""
    # A C interface that came with the module calls a guard; a second one around it would hide the error.
    interfaces = {C_PREFIX + each.name for each in signatures}
    guarded = [each for each in signatures if each.name not in interfaces]
    b, bodies = builder_at_end(module), hide_bodies(module, [each.name for each in guarded])
    for signature in guarded:
        add_guard(b, signature, bodies[signature.name], threads)
    models = [each for each in guarded if is_model(each) and module.lookup(C_PREFIX + each.name)]
    for signature in models:
        add_om_interface(module, signature, threads)
    declared = [(each, bool(module.lookup(C_PREFIX + each.name))) for each in signatures]
    return header_text(declared, [DECLARATIONS] * len(models))


def compile_to(
    module: Op,
    kind: str,
    target: Target,
    *,
    level: int = 3,
    threads: int | None = None,
    entry: str = "main",
    shared_libs: Sequence[str] = (),
) -> Output:
    """Uses up `module`. `kind` is one of `KINDS`."""
    options = Options(level, target.machine(), threads)
    if kind in STAGES:
        lower(module, options, stop_after=kind)
        return Output(bytes(to_bytes(module)))
    is_linked, is_native = kind in ("lib", "exe"), target.triple.partition("-")[0] == host().triple.partition("-")[0]
    if is_linked and not is_native:
        raise CompileError(f"the runtime is not built for {target.triple}; use --emit=obj, and link it with csrc/")
    header = None
    if kind == "exe":
        (signature,), needs_optimizer = build(
            module, options, [entry], lambda each: each.set_attribute(C_INTERFACE, None)
        )
        _add_program_start(module, signature, threads or 0)
    else:
        signatures, needs_optimizer = build(module, options, None, _request_c_interface)
        header = _guard_all(module, list(map(in_buffers, signatures)), threads or 0)
    make_internal(each for each in defined_functions(module).values() if not each.is_public)
    verify(module)
    # llvmlite has an assembler for this machine only, and embedding a file needs one.
    translation = translate_for(module, target, external_blobs=is_native and kind not in ("ll", "asm"))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        text = translation.text + embedded_blobs(translation.blobs, folder)
        code = emit(module, text, target, level, needs_optimizer, "obj" if is_linked else kind)
        if is_linked:
            (folder / "code.o").write_bytes(code)
            link([folder / "code.o", *shared_libs, RUNTIME_LIBRARY], folder / "linked", is_library=kind == "lib")
            code = (folder / "linked").read_bytes()
    return Output(code, header if kind in ("obj", "lib") else None)
