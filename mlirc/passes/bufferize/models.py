"""How a dialect says what each of its ops does to the buffers of its tensors."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import Any, NamedTuple

from mlirc.ir import Op
from mlirc.passes.bufferize.buffers import Buffers
from mlirc.rewrite.rules import Function


class Model(NamedTuple):
    """By default an op reads all its tensors, and each tensor that it gives is a new buffer."""

    rewrite: Callable[[Any, Buffers], Any]
    """Builds the op on buffers, which its operands already are, and returns what replaces its results."""
    updates: Callable[[Any], Sequence[int]] = lambda op: ()
    """The operands whose buffers it writes. In order, they become its tensor results."""
    ignores: Callable[[Any], Collection[int]] = lambda op: ()
    """The operands whose elements it does not read."""
    in_step: Callable[[Any, int, int], bool] = lambda op, read, written: False
    """Whether it is done with each element of one operand before it writes that element of another."""
    is_view: bool = False
    """Its result may be in the buffer of its first operand."""


_models: dict[type[Op] | str, Model] = {}


def bufferizes(*ops: type[Op] | str, **facts: Any) -> Callable[[Function], Function]:
    """Makes the function the `rewrite` of these op classes, base classes or names. `facts` are the rest of `Model`."""

    def register(rewrite: Function) -> Function:
        _models.update(dict.fromkeys(ops, Model(rewrite, **facts)))
        model_for.cache_clear()
        return rewrite

    return register


@cache
def model_for(cls: Any) -> Model | None:
    keys = (cls.info.name, *cls.__mro__) if hasattr(cls, "info") else ()
    return next((_models[key] for key in keys if key in _models), None)
