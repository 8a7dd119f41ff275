"""ONNX models: reading them, the ops' definitions, and running them. Its parts load on first use."""

from typing import TYPE_CHECKING, Any

from mlirc import catalog

if TYPE_CHECKING:
    from mlirc.onnx.backend import Backend
    from mlirc.onnx.importer import import_model
    from mlirc.onnx.session import InferenceSession

__all__ = ["Backend", "InferenceSession", "import_model"]

_MODULES = {"Backend": "backend", "InferenceSession": "session", "import_model": "importer"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'mlirc.onnx' has no attribute '{name}'")
    return catalog.load(f"mlirc.onnx.{_MODULES[name]}:{name}")
