"""Machine code with all that is needed to load it into a process and call it, and its form in the cache."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, NamedTuple

from mlirc.backend.cache import Entry
from mlirc.backend.emission import atomic_helpers, emit, translate_for
from mlirc.backend.target import host
from mlirc.compiler.building import Signature, build, defined_functions, make_internal
from mlirc.compiler.frames import add_packed_entry, builder_at_end
from mlirc.compiler.lifetime import add_lifetime_entries
from mlirc.compiler.slots import frame_of
from mlirc.compiler.sparse import in_buffers, wrapper_for
from mlirc.ir import Op
from mlirc.ir.diagnostics import Place
from mlirc.ir.types import FunctionType
from mlirc.passes.pipeline import Options
from mlirc.passes.schedule.timing import kernel_labels, request_timing
from mlirc.syntax.parser import Parser
from mlirc.syntax.reading import source_of


class Image(NamedTuple):
    code: Any
    blobs: dict[str, Any]
    externals: dict[str, Place | None]
    """What a library must define."""
    signatures: list[Signature]
    callable: list[str]
    """The functions that have an entry."""
    lifetime_entries: list[str]
    kernel_labels: list[str]


def entry_name(name: str) -> str:
    return f"{name}.entry"


def compile_image(module: Op, options: Options, entries: Collection[str] | None, profile: bool) -> Image:
    """Uses up `module`."""
    if profile:
        request_timing(module)
    signatures, needs_optimizer = build(module, options, entries, lambda each: each.set_attribute("llvm.bareptr", None))
    for op in module.regions[0].entry.ops:
        if op.attribute("thread_local_"):
            raise op.error("is thread-local, which only a library or an executable from `mlirc compile` supports")
    make_internal(defined_functions(module).values())
    b, names = builder_at_end(module), []
    for signature in signatures:
        try:
            wrapper_for(signature)
            offsets = frame_of(signature).offsets
        except NotImplementedError:
            continue
        flat, function = in_buffers(signature), module.lookup(signature.name)
        placed, count = list(zip(flat.inputs + flat.results, offsets, strict=False)), len(flat.inputs)
        assert function
        add_packed_entry(b, entry_name(signature.name), function, placed[:count], placed[count:])
        names.append(signature.name)
    lifetime_entries = add_lifetime_entries(b, module)
    translation = translate_for(module, host(), external_blobs=True)
    code = emit(module, translation.text, host(), options.level, needs_optimizer, "obj")
    externals = {name: op.location for name, op in (translation.externals | atomic_helpers(module, code)).items()}
    return Image(code, translation.blobs, externals, signatures, names, lifetime_entries, kernel_labels(module))


def save_image(image: Image) -> Entry | None:
    """None if Python cannot call all of it, which may depend on what is installed."""
    if len(image.callable) < len(image.signatures):
        return None
    functions = [
        (each.name, str(FunctionType(each.inputs, each.results)), each.input_names, each.result_names)
        for each in image.signatures
    ]
    facts = list(image.blobs), list(image.externals), functions, image.lifetime_entries, image.kernel_labels
    return Entry(facts, [image.code, *image.blobs.values()])


def load_image(entry: Entry) -> Image:
    (blobs, externals, functions, *rest), (code, *data) = entry
    signatures = []
    for name, text, input_names, result_names in functions:
        type: Any = Parser(source_of(text)).type()
        signatures.append(Signature(name, type.inputs, type.results, tuple(input_names), tuple(result_names), None))
    names = [each.name for each in signatures]
    return Image(bytes(code), dict(zip(blobs, data, strict=True)), dict.fromkeys(externals), signatures, names, *rest)
