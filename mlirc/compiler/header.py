"""The C header of a library or an object."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from mlirc.compiler.building import Signature
from mlirc.compiler.frames import is_array
from mlirc.passes.to_llvm.func import C_PREFIX

_SCALARS = {"i1": "bool", "index": "int64_t", "f32": "float", "f64": "double", "!llvm.ptr": "void *"}
_SCALARS |= {f"{sign}i{n}": f"{'u' * (sign == 'u')}int{n}_t" for sign in ("", "s", "u") for n in (8, 16, 32, 64)}
_STORED = _SCALARS | {"f16": "uint16_t", "bf16": "uint16_t"}  # the bits

_OPENING = """\
// Made by mlirc.
//
// Each array result belongs to the caller, who releases it with free(result.allocated). After a call that fails, the
// results are all zeros and mlirc_last_error() gives the reason; after one that succeeds it gives NULL.
//
// A library is complete. An object also needs -lm -pthread and mlirc's runtime, the file that this prints:
//   python -c "import mlirc.runtime; print(mlirc.runtime.RUNTIME_LIBRARY)"
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

const char *mlirc_last_error(void);
"""
_CLOSING = "#ifdef __cplusplus\n}\n#endif\n"


class _Header:
    def __init__(self) -> None:
        self.descriptors: dict[str, str] = {}

    def type(self, type: Any) -> str:
        """Raises KeyError for one that C has no name for."""
        if not is_array(type):
            return _SCALARS[str(type)]
        if not type.is_ranked:
            name, members = "mlirc_unranked_memref", "int64_t rank; void *descriptor;"
        else:
            element, rank = _STORED.get(str(type.element), "void").removesuffix(" *"), type.rank
            name = f"mlirc_memref_{rank}d_{type.element if str(type.element).isalnum() else 'any'}"
            tables = f" int64_t sizes[{rank}], strides[{rank}];" * bool(rank)
            members = f"{element} *allocated, *aligned; int64_t offset;{tables}"
        self.descriptors[name] = (
            f"#ifndef {name.upper()}\n#define {name.upper()}\ntypedef struct {{ {members} }} {name};\n#endif\n"
        )
        return name

    def prototype(self, signature: Signature, has_interface: bool) -> str:
        name, results = signature.name, [self.type(type) for type in signature.results]
        if not has_interface:
            inputs = ["void *" if is_array(type) else self.type(type) for type in signature.inputs]
            (result,) = ["void *" if is_array(signature.results[0]) else each for each in results] or ["void"]
            return f"{result} {name}({', '.join(inputs) or 'void'});"
        inputs = [self.type(type) + " *" * is_array(type) + f" arg{n}" for n, type in enumerate(signature.inputs)]
        definition = ""
        if len(results) > 1:
            members = " ".join(f"{type} result{number};" for number, type in enumerate(results))
            definition, results = f"typedef struct {{ {members} }} {name}_results;\n", [f"{name}_results"]
        if definition or (results and is_array(signature.results[0])):
            inputs.insert(0, f"{results.pop()} *result")
        text = f"{(results or ['void'])[0]} {C_PREFIX}{name}({', '.join(inputs) or 'void'});"
        return definition + text.replace("* ", "*")


def _described(types: Iterable[Any], names: Iterable[str | None]) -> str:
    return ", ".join(f"{name!a}: {type}" if name else str(type) for type, name in zip(types, names, strict=True))


def header_text(signatures: Iterable[tuple[Signature, bool]], extra: Iterable[str] = ()) -> str:
    """Each signature comes with whether the function has a C interface, or is itself what C calls."""
    header, declarations = _Header(), []
    for signature, has_interface in signatures:
        inputs = _described(signature.inputs, signature.input_names)
        comment = f"// ({inputs}) -> ({_described(signature.results, signature.result_names)})"
        try:
            prototype = header.prototype(signature, has_interface)
        except (KeyError, ValueError):
            prototype = None
        if prototype is None or not re.fullmatch(r"[A-Za-z_]\w*", signature.name, re.ASCII):
            prototype = f"// C cannot declare {signature.name!a}."
        declarations.append(f"{comment}\n{prototype}\n")
    return "\n".join([_OPENING, *header.descriptors.values(), *declarations, *extra, _CLOSING])
