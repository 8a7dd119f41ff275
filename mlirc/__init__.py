"""An MLIR and ONNX compiler. Its parts load on first use, so that commands start quickly."""

from typing import TYPE_CHECKING, Any

from mlirc import catalog
from mlirc.version import VERSION as __version__

if TYPE_CHECKING:
    from mlirc.api import parse
    from mlirc.ir.diagnostics import CompileError

__all__ = ["CompileError", "__version__", "parse"]

_LAZY = {
    "CompileError": "mlirc.ir.diagnostics:CompileError",
    "parse": "mlirc.api:parse",
}


def __getattr__(name: str) -> Any:
    if name == "onnx":
        return catalog.module("mlirc.onnx")
    if name not in _LAZY:
        raise AttributeError(f"module 'mlirc' has no attribute '{name}'")
    globals()[name] = catalog.load(_LAZY[name])
    return globals()[name]
