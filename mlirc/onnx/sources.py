"""What holds the elements that a Tensor is a view of."""

from __future__ import annotations

from functools import cached_property
from itertools import accumulate, count, islice, pairwise
from typing import Any

from mlirc.dialects import tensor, views
from mlirc.ir import Attribute, Type, Value
from mlirc.ir.types import TensorType, signless
from mlirc.onnx.elements import array_of, attribute_of, np
from mlirc.onnx.scope import Shape, product, scope

_constant_numbers = count()


def tensor_type(shape: Shape, element: Type) -> TensorType:
    return TensorType(tuple(None if isinstance(size, Value) else size for size in shape), element)


class Source:
    """If `is_known`, `array` has each element: as a number, or else as a Scalar."""

    is_known = is_constant = False
    array: Any

    def __init__(self, shape: Shape, dtype: Type) -> None:
        self.shape: tuple[Any, ...] = tuple(shape)
        self.dtype = dtype

    def value(self) -> Value:
        """A tensor of signless elements."""
        raise NotImplementedError


class Computed(Source):
    def __init__(self, value: Value, shape: Shape, dtype: Type) -> None:
        super().__init__(shape, dtype)
        self._value = value

    def value(self) -> Value:
        return self._value


class Constant(Source):
    """Given as an array or as an attribute. It enters the IR only if something needs it at run time."""

    is_known = is_constant = True

    def __init__(self, contents: Any, dtype: Type) -> None:
        super().__init__(contents.type.shape if isinstance(contents, Attribute) else contents.shape, dtype)
        self._contents = contents
        self._value: Value | None = None

    @cached_property
    def array(self) -> Any:
        return array_of(self._contents, self.dtype) if isinstance(self._contents, Attribute) else self._contents

    def value(self) -> Value:
        if self._value is None:
            here, contents, type = scope(), self._contents, tensor_type(self.shape, signless(self.dtype))
            if not isinstance(contents, Attribute):
                contents = attribute_of(contents, self.dtype, f"folded{next(_constant_numbers)}")
            with here.b.at_start(here.top):
                if type.size:
                    self._value = here.b.constant(contents.replace(type=type), type)
                else:
                    self._value = tensor.empty(here.b, self.shape, type.element)
        return self._value


class Listed(Source):
    """A few elements, each a Scalar of its own, so that a shape that is computed with is still known size by size."""

    is_known = True

    def __init__(self, array: Any, dtype: Type) -> None:
        super().__init__(array.shape, dtype)
        self.array = array

    def value(self) -> Value:
        here = scope()
        if self not in here.built:
            with here.outside_loop():
                type = tensor_type(self.shape, signless(self.dtype))
                here.built[self] = here.b(tensor.FromElements, [each.value for each in self.array.flat], type=type)
        return here.built[self]


class Positions(Source):
    """0, 1, 2 and so on. A loop counts them rather than reading them."""

    def __init__(self, shape: Shape, dtype: Type) -> None:
        super().__init__(shape, dtype)
        self.is_known = self.is_constant = not isinstance(shape[0], Value)

    @cached_property
    def array(self) -> Any:
        return np.arange(*self.shape)


def regrouped(value: Value, old: Shape, new: Shape) -> Value:
    """`value` with a shape of as many elements: its dimensions are joined only as far as they must be, then split."""
    b = scope().b
    if not old:
        return tensor.expand_shape(b, value, [], [1] * len(new))
    if not new:
        return tensor.collapse_shape(b, views.cast(b, value, tensor_type([1] * len(old), value.type.element)), [])
    if len(old) < len(new) and (groups := _groups(old, new)):
        return tensor.expand_shape(b, value, groups, new)
    if len(old) > len(new) and (groups := _groups(new, old)):
        return tensor.collapse_shape(b, value, groups)
    old_ends, new_ends = (_ends_by_size(shape) for shape in (old, new))
    shared = [size for size in old_ends if size in new_ends]
    joined, split = (
        [tuple(range(start, end)) for start, end in pairwise([0, *(ends[size] for size in shared), len(shape)])]
        for ends, shape in ((old_ends, old), (new_ends, new))
    )
    value = tensor.collapse_shape(b, value, joined) if len(joined) < len(old) else value
    return tensor.expand_shape(b, value, split, new) if len(split) < len(new) else value


def _groups(coarse: Shape, fine: Shape) -> list[tuple[int, ...]] | None:
    """The axes of `fine` that make up each of `coarse`, if it only splits them."""
    cuts = [0]
    for size in coarse[:-1]:
        ends = range(cuts[-1] + 1, len(fine))
        cuts += islice((end for end in ends if product(fine[cuts[-1] : end]) == product([size])), 1)
    is_whole = len(cuts) == len(coarse) and 0 not in coarse
    return [tuple(range(*pair)) for pair in pairwise([*cuts, len(fine)])] if is_whole else None


def _ends_by_size(shape: Shape) -> dict[Any, int]:
    """Where `shape` can be cut in two parts of more than one element, by the size of the first."""
    *sizes, total = accumulate(shape, lambda size, other: product([size, other]))
    return {size: end for end, size in enumerate(sizes, 1) if size not in (0, 1, total)}
