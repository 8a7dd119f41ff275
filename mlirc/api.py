"""What `import mlirc` offers."""

from __future__ import annotations

from mlirc.dialects.builtin import Module
from mlirc.syntax.reading import parse_source, source_of


def parse(text: str, *, name: str = "<string>", allow_unregistered_dialect: bool = False) -> Module:
    """Read and verify MLIR text. `name` is what diagnostics call it."""
    module = parse_source(source_of(text, name), allow_unregistered_dialect)
    assert isinstance(module, Module)
    return module
