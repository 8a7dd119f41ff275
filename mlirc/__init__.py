"""An MLIR and ONNX compiler. Its parts load on first use, so that commands start quickly."""

from typing import TYPE_CHECKING, Any

from mlirc import catalog
from mlirc.version import VERSION as __version__

if TYPE_CHECKING:
    from mlirc import onnx as onnx
    from mlirc.api import compile, compile_many, einsum, parse
    from mlirc.ir.diagnostics import CompileError
    from mlirc.plugins import load_plugin
    from mlirc.runtime import ExecutionError

__all__ = ["CompileError", "ExecutionError", "__version__", "compile", "compile_many", "einsum", "load_plugin", "parse"]

_LAZY = {
    "CompileError": "mlirc.ir.diagnostics:CompileError",
    "ExecutionError": "mlirc.runtime:ExecutionError",
    "load_plugin": "mlirc.plugins:load_plugin",
    "parse": "mlirc.api:parse",
    "compile": "mlirc.api:compile",
    "compile_many": "mlirc.api:compile_many",
    "einsum": "mlirc.api:einsum",
}


def __getattr__(name: str) -> Any:
    if name == "onnx":
        return catalog.module("mlirc.onnx")
    if name not in _LAZY:
        raise AttributeError(f"module 'mlirc' has no attribute '{name}'")
    globals()[name] = catalog.load(_LAZY[name])
    return globals()[name]
