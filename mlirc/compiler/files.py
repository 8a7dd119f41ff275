"""Compiles a module to text, an object, a library or an executable."""

from __future__ import annotations

import os
import tempfile
import time
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

from mlirc.backend.emission import emit, translate_for
from mlirc.backend.linking import embedded_blobs, link
from mlirc.backend.target import host
from mlirc.compiler.building import Signature, build, defined_functions, make_internal
from mlirc.compiler.frames import add_packed_entry, builder_at_end, leave_unoptimised
from mlirc.compiler.guards import add_guard, add_main, hide_bodies, require_features
from mlirc.compiler.header import header_text
from mlirc.compiler.om_interface import DECLARATIONS, add_om_interface, is_model
from mlirc.compiler.outputs import LINKED, Output, Settings
from mlirc.compiler.sparse import in_buffers
from mlirc.dialects import func
from mlirc.ir import CompileError, Op, verify
from mlirc.ir.attributes import unit
from mlirc.ir.types import i32
from mlirc.passes.pipeline import STAGES, lower
from mlirc.passes.to_llvm.func import BARE_POINTERS, C_INTERFACE, C_PREFIX
from mlirc.rewrite.passes import parse_pipeline, run_passes
from mlirc.runtime import RUNTIME_LIBRARY
from mlirc.syntax.printer import to_bytes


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
        if (interface := module.lookup(C_PREFIX + signature.name)) and interface.attribute(C_INTERFACE):
            leave_unoptimised(interface)
    models = [each for each in guarded if is_model(each) and module.lookup(C_PREFIX + each.name)]
    for signature in models:
        add_om_interface(module, signature, threads)
    declared = [(each, bool(module.lookup(C_PREFIX + each.name))) for each in signatures]
    return header_text(declared, [DECLARATIONS] * len(models))


def compile_to(module: Op, settings: Settings, on_assembly: Callable[[bytes, float], None] | None = None) -> Output:
    """Uses up `module`. `on_assembly` is given a listing of the code, and the seconds that LLVM took to make it."""
    kind, target, options, entry, shared_libs, passes = settings
    level, threads = options.level, options.threads
    if passes:
        run_passes(module, parse_pipeline(passes))
        return Output(bytes(to_bytes(module)) + b"\n")
    if kind in STAGES:
        lower(module, options, stop_after=kind)
        return Output(bytes(to_bytes(module)))
    is_linked, is_native = kind in LINKED, target.architecture == host().architecture
    if is_linked and not is_native:
        raise CompileError(
            f"the runtime is not built for {target.triple}; use --emit=obj, and link it with the runtime's sources"
        )
    header = None
    if kind == "exe":
        (signature,), needs_optimizer = build(
            module, options, [entry], lambda each: each.set_attribute(C_INTERFACE, None)
        )
        _add_program_start(module, signature, threads or 0)
    else:
        signatures, needs_optimizer = build(module, options, None, _request_c_interface)
        header = _guard_all(module, list(map(in_buffers, signatures)), threads or 0)
    require_features(module, target)
    make_internal(each for each in defined_functions(module).values() if not each.is_public)
    verify(module)
    # llvmlite has an assembler for this machine only, and embedding a file needs one.
    translation = translate_for(module, target, external_blobs=is_native and kind not in ("ll", "asm"))
    if on_assembly:
        start = time.perf_counter()
        listing = emit(module, translation.text, target, level, needs_optimizer, "asm")
        on_assembly(listing, time.perf_counter() - start)
    with tempfile.TemporaryDirectory() if is_linked or translation.blobs else nullcontext("") as name:
        folder = Path(name)
        text = translation.text + embedded_blobs(translation.blobs, folder)
        code = emit(module, text, target, level, needs_optimizer, "obj" if is_linked else kind)
        if is_linked:
            (folder / "code.o").write_bytes(code)
            libraries = [os.path.join(".", each) if each.startswith("-") else each for each in shared_libs]
            link([folder / "code.o", *libraries, RUNTIME_LIBRARY], folder / "linked", is_library=kind == "lib")
            code = (folder / "linked").read_bytes()
    return Output(code, header if kind in ("obj", "lib") else None)
