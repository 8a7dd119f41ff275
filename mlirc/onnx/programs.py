"""A model as something to compile."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from mlirc.backend.cache import Cache, digest
from mlirc.compiler.programs import Program
from mlirc.ir import Op
from mlirc.onnx.model import Model


def program_of_model(
    model: Model, shapes: Mapping[str, Any] | None = None, values: Mapping[str, Any] | None = None
) -> Program:
    """`shapes` and `values` are as for `import_model`."""

    def module() -> Op:
        from mlirc.onnx.importer import import_model

        return import_model(model, shapes, values)

    def identity(cache: Cache) -> Any:
        pinned = sorted((name, tuple(sizes)) for name, sizes in (shapes or {}).items())
        fixed = sorted((name, x.dtype.str, x.shape, digest(x.tobytes())) for name, x in (values or {}).items())
        return model.digests(cache), pinned, fixed

    return Program(module, identity)
