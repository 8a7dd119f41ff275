"""What `Builder` and `Value` offer for writing loops as in Python."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from mlirc.dialects import func, memref, scf, tensor, views
from mlirc.dialects.arith.operators import Index, as_condition, as_value, compare
from mlirc.dialects.scf import when
from mlirc.ir import Builder, Type, Value
from mlirc.ir.traits import ALLOCATION_SCOPE, TERMINATOR
from mlirc.ir.types import MemRefType, TensorType, VectorType

__all__ = ["Variable", "compared", "element", "function", "loop", "set_element", "shape", "splat", "when"]


def splat(b: Builder, number: float, type: Any, operands: Sequence[Any]) -> Value:
    """A number as a tensor of dynamic sizes, which are those of another operand."""
    like = next((each for each in operands if isinstance(each, Value) and each.type is type), None)
    if like is None or not isinstance(type, TensorType):
        raise TypeError(f"a number cannot stand for a '{type}' whose sizes no other operand gives")
    sizes = [size for size, static in zip(views.sizes(b, like), type.shape, strict=True) if static is None]
    return b(tensor.Splat, b.constant(number, type.element), sizes, type=type)


@contextmanager
def loop(b: Builder, *bounds: Index) -> Iterator[Value]:
    if not 0 < len(bounds) <= 3:
        raise TypeError(f"a loop has 1 to 3 bounds, as a range does, not {len(bounds)}")
    start, stop, step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    if isinstance(step, int) and step < 1:
        raise ValueError("a loop's step must be positive")
    op = b.op(scf.For, *(as_value(b, each) for each in (start, stop, step)))
    block = op.body.add_block([op.lower_bound.type])
    with b.at_end(block):
        yield block.arguments[0]
        b.op(scf.Yield)


@contextmanager
def function(b: Builder, name: str, inputs: Sequence[Type], results: Sequence[Type]) -> Iterator[tuple[Value, ...]]:
    block = func.define(b, name, inputs, results).body.entry
    with b.at_end(block):
        yield block.arguments
        if not (results or (block.last and block.last.has_trait(TERMINATOR))):
            b.op(func.Return)


class Variable:
    """It is on the function's stack, and LLVM keeps it in a register."""

    def __init__(self, b: Builder, initial: Value | float, type: Type | None) -> None:
        if type is None and not isinstance(initial, Value):
            raise TypeError("a variable that starts as a Python number needs a type")
        owner = b.block.parent
        scope = owner if owner.name == "func.func" else owner.enclosing(func.Func) or owner.enclosing(ALLOCATION_SCOPE)
        with b.at_start(scope.regions[0].entry if scope else b.block):
            self._place = memref.alloca(b, [], type or initial.type)  # type: ignore[union-attr]
        self.value = initial  # type: ignore[assignment]

    @property
    def value(self) -> Value:
        return element(self._place, ())

    @value.setter
    def value(self, new: Value) -> None:
        set_element(self._place, (), new)


def compared(left: Value, relation: str, right: Value | float) -> Value:
    return as_condition(Builder(left), compare(left, relation, right))


def shape(array: Value) -> tuple[Index, ...]:
    return tuple(views.sizes(Builder(array), array))


def _indices(array: Value, at: Any) -> list[Value]:
    indices = at if isinstance(at, tuple) else (at,)
    if not isinstance(array.type, MemRefType | TensorType | VectorType) or len(indices) != array.type.rank:
        raise TypeError(f"a value of type '{array.type}' has no element at {len(indices)} indices")
    return [as_value(Builder(array), each) for each in indices]


def element(array: Value, at: Any) -> Value:
    b, indices = Builder(array), _indices(array, at)
    if isinstance(array.type, TensorType):
        from mlirc.dialects import tensor

        return b(tensor.Extract, array, indices)
    if isinstance(array.type, VectorType):
        from mlirc.dialects import vector

        return vector.extract(b, array, indices)
    return b(memref.Load, array, indices)


def set_element(array: Value, at: Any, new: Value | float) -> None:
    if not isinstance(array.type, MemRefType):
        raise TypeError(f"only a memref can be stored into, not '{array.type}'")
    b = Builder(array)
    b.op(memref.Store, as_value(b, new, array.type.element), array, _indices(array, at))
