"""Operations on whole tensors and memrefs."""

# ruff: noqa: F403, F405

from mlirc.dialects.linalg.aggregates import *
from mlirc.dialects.linalg.families import *
from mlirc.dialects.linalg.primitives import *
from mlirc.dialects.linalg.structured import *
from mlirc.dialects.linalg.table import *
from mlirc.ir import Dialect, registry

Dialect("linalg", rules="mlirc.dialects.linalg.rules:canonical")

Yield.info.parents = Index.info.parents = tuple(
    name for name, info in registry.ops.items() if issubclass(info.cls, Structured)
)
