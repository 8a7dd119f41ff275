"""The place where an op's definition is building, and the checks that it makes there."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from math import prod
from typing import Any

from mlirc.dialects import cf
from mlirc.dialects.arith.operators import Index, any_of, compare, quotient, select
from mlirc.ir import Block, Builder, CompileError, Op, Value
from mlirc.onnx.sizes import Sizes

_current: ContextVar[Scope] = ContextVar("scope")
scope = _current.get

Shape = Sequence[Index]
MOST_ELEMENTS = 1 << 56


class Scope:
    """A block of onnx ops, or a region that is being built inside `outer`."""

    def __init__(self, top: Block, broadcasts: bool, outer: Scope | None = None) -> None:
        self.b = Builder(top)
        self.top = top
        self.broadcasts = broadcasts
        """Whether a dynamic size that is 1 at run time broadcasts."""
        self.sizes: Sizes = Sizes(outer.sizes if outer else None)
        self.built: Any = ChainMap({}, outer.built) if outer else {}
        """What need not be built again, by any key."""
        self.origin: Op | None = outer.origin if outer else None
        """The onnx op being run."""
        self.loop: Op | None = None
        """The linalg op whose body is being built."""

    @contextmanager
    def entered(self) -> Iterator[Scope]:
        token = _current.set(self)
        try:
            yield self
        finally:
            _current.reset(token)

    def nested(self) -> AbstractContextManager[Scope]:
        return Scope(self.top, self.broadcasts, self).entered()

    def outside_loop(self) -> AbstractContextManager[None]:
        return self.b.before(self.loop) if self.loop else nullcontext()


def require(condition: Value | bool, message: str) -> None:
    """An error now if `condition` is known to be false; else, unless it is known to hold, a check at run time."""
    here = scope()
    if not isinstance(condition, Value):
        if not condition:
            raise CompileError(message)
    elif (key := ("checked", here.sizes.form(condition))) not in here.built:
        here.built[key] = True
        assert here.origin
        cf.check(here.b, condition, f"'{here.origin.name}' op {message}")


def canonical(size: Index) -> Index:
    return scope().sizes.canonical(size)


def extent(size: Index) -> Index:
    """The canonical form of the size of a tensor."""
    size = scope().sizes.extent(size)
    if isinstance(size, int) and not 0 <= size < MOST_ELEMENTS:
        raise CompileError(f"cannot have a tensor with the size {size}")
    return size


def product(sizes: Iterable[Index]) -> Index:
    return canonical(prod(sizes))


def is_negative(size: Index) -> Value | bool:
    return False if scope().sizes.is_natural(size) else compare(canonical(size), "<", 0)


def require_at_least(size: Index, least: Index, message: str) -> None:
    if not scope().sizes.is_natural(margin := canonical(size - least)):
        require(compare(margin, ">=", 0), message)


def spell(size: Index) -> str:
    return "?" if isinstance(size, Value) else str(size)


def spell_shape(shape: Shape) -> str:
    return f"[{', '.join(map(spell, shape))}]"


def same(first: Index, second: Index, what: str = "sizes") -> Index:
    """The size that both must have."""
    first, second = canonical(first), canonical(second)
    if first != second:
        first, second = (each if isinstance(each, Value) else extent(each) for each in (first, second))
        require(compare(first, "==", second), f"needs equal {what}, but has {spell(first)} and {spell(second)}")
        scope().sizes.assume_equal(first, second)
    return canonical(first)


def same_shape(first: Shape, second: Shape, what: str = "shapes") -> list[Index]:
    require(len(first) == len(second), f"needs equal {what}, but has {spell_shape(first)} and {spell_shape(second)}")
    return [same(a, b, what) for a, b in zip(first, second, strict=True)]


def part_size(total: Index, parts: int, what: str) -> Index:
    message = f"cannot divide its {what} into {parts} equal parts"
    require(parts > 0, message)
    size = scope().sizes.exact_quotient(total, parts) or quotient(total, parts)
    require(compare(canonical(size * parts), "==", canonical(total)), message)
    return size


def broadcast_size(first: Index, second: Index) -> Index:
    here, first, second = scope(), canonical(first), canonical(second)
    if first == second or second == 1 or first == 1:
        return second if first == 1 else first
    if not here.broadcasts:
        return same(first, second)
    # A size that came of broadcasting remembers from which, so that meeting one of them again changes nothing.
    parts = [here.built.get(("parts", each), frozenset([each])) for each in (first, second)]
    if parts[0] >= parts[1] or parts[1] >= parts[0]:
        return first if parts[0] >= parts[1] else second
    is_one = compare(first, "==", 1)
    agree = any_of(compare(first, "==", second), is_one, compare(second, "==", 1))
    require(agree, f"cannot broadcast sizes {spell(first)} and {spell(second)}")
    if not (isinstance(first, Value) and isinstance(second, Value)):
        return second if isinstance(first, Value) else first
    size = canonical(select(is_one, second, first))
    here.built["parts", size] = parts[0] | parts[1]
    return size


def broadcast_shape(*shapes: Shape) -> list[Index]:
    result: list[Index] = [1] * max(map(len, shapes))
    for shape in shapes:
        for axis, size in enumerate(shape, len(result) - len(shape)):
            result[axis] = broadcast_size(result[axis], size)
    return result
