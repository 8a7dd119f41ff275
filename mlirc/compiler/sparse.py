"""Lets Python call functions on sparse tensors, which take and give the buffers that store them."""

from __future__ import annotations

from importlib.util import find_spec
from typing import Any

from mlirc.compiler.building import Signature
from mlirc.compiler.dtypes import dtype_of
from mlirc.ir.types import TensorType
from mlirc.passes.sparse import is_sparse


def parts_of(type: Any) -> list[Any]:
    """The types that a value travels as. The buffers of a sparse tensor count as tensors, as they are never written."""
    if not is_sparse(type):
        return [type]
    from mlirc.passes.sparse.storage.layout import storage_type

    return [TensorType(each.shape, each.element) for each in storage_type(type).members]


def in_buffers(signature: Signature) -> Signature:
    """As compiled code has it."""

    def spread(types: tuple[Any, ...], names: tuple[str | None, ...]) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
        pairs = [(part, name) for type, name in zip(types, names, strict=True) for part in parts_of(type)]
        return tuple(part for part, _ in pairs), tuple(name for _, name in pairs)

    inputs, input_names = spread(signature.inputs, signature.input_names)
    results, result_names = spread(signature.results, signature.result_names)
    return Signature(signature.name, inputs, results, input_names, result_names, signature.place)


def _format(type: Any, label: str) -> Any:
    from mlirc.runtime.sparse import Format, Level

    encoding, levels = type.encoding, []
    for level, expression in zip(encoding.levels, encoding.dim_to_level.results, strict=True):
        if level.format in ("batch", "structured") or encoding.slices:
            raise NotImplementedError(f"SciPy has no value for '{type}'")
        block = {expression.kind: expression.right.number} if expression.right else {}
        is_unique, is_ordered = (each not in level.properties for each in ("nonunique", "nonordered"))
        axis = min(expression.dims())
        levels.append(Level(level.format, axis, block.get("floordiv", 1), block.get("mod", 0), is_unique, is_ordered))
    dtypes = list(map(dtype_of, (encoding.position_type, encoding.coordinate_type, type.element)))
    expected = f"{label} must be an array of {dtypes[-1]} that fits {type.replace(encoding=None)}"
    return Format(type.shape, levels, encoding.interleaved_levels, dtypes, expected)


def wrapper_for(signature: Signature) -> Any:
    """What makes a function of buffers into one with this signature. Raises NotImplementedError if nothing can."""
    if not any(map(is_sparse, signature.inputs + signature.results)):
        return lambda function: function
    if not find_spec("scipy"):
        raise NotImplementedError("sparse tensors need SciPy; install mlirc[sparse]")
    from mlirc.runtime.sparse import SparseFunction

    arguments = [
        _format(type, signature.label(n)) if is_sparse(type) else None for n, type in enumerate(signature.inputs)
    ]
    results = [
        (_format(type, "a result") if is_sparse(type) else None, len(parts_of(type))) for type in signature.results
    ]
    return lambda function: SparseFunction(function, arguments, results)
