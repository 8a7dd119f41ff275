"""Defining an ONNX op: one function on Tensors, whose signature declares its operands and attributes.

Parameters before `*` are operands, and those after it attributes. An operand may instead be given as the attribute of
that name, as earlier opsets do. A function that takes a `Scalar` is applied to each element. One with several
results yields them, so that those which the node leaves out are never built.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from types import UnionType
from typing import Any, Literal, Protocol, TypeVar, Union, get_args, get_origin

from mlirc.dialects.arith.operators import Index
from mlirc.ir import CompileError
from mlirc.ir.diagnostics import suggestion
from mlirc.onnx.scalars import Scalar
from mlirc.onnx.scope import canonical
from mlirc.onnx.tensors import NotConstant, Tensor

NEWEST_OPSET = 29
_VARIADIC = 4  # in the flags of a code object

Ints = tuple[int, ...]
Floats = tuple[float, ...]
Integers = Tensor | Ints
"""A list that is an operand in some opsets and an attribute in others."""

Function = TypeVar("Function", bound=Callable[..., Any])


class Subgraph(Protocol):
    """A graph attribute, which is a region of the op. Calling it builds its ops."""

    def __call__(self, *arguments: Tensor) -> list[Tensor]: ...


def _accepts(hint: Any, value: Any) -> bool:
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return any(_accepts(part, value) for part in parts)
    if origin is tuple:
        return isinstance(value, tuple) and all(_accepts(parts[0], item) for item in value)
    if hint in (Tensor, Scalar):
        return value is Tensor
    return value in parts if origin is Literal else isinstance(value, int | float if hint is float else hint)


class Definition:
    """The meaning of an op in the opsets from `first` to `last`."""

    def __init__(self, op_type: str, function: Any, first: int, last: int, like: Any) -> None:
        code = function.__code__
        self.op_type, self.function, self.first, self.last = op_type, function, first, last
        self.name = f"onnx.{op_type}" if last == NEWEST_OPSET else f"onnx.{op_type}V{last}"
        count = code.co_argcount + code.co_kwonlyargcount
        self.operands: Sequence[str] = code.co_varnames[: code.co_argcount]
        self._attributes_from = like = like or function
        self.keywords: Sequence[str] = like.__code__.co_varnames[like.__code__.co_argcount :][
            : like.__code__.co_kwonlyargcount
        ]
        self.variadic: str | None = code.co_varnames[count] if code.co_flags & _VARIADIC else None
        self.defaults = dict(zip(self.operands[::-1], (function.__defaults__ or ())[::-1], strict=False))
        self.defaults |= like.__kwdefaults__ or {}

    @cached_property
    def hints(self) -> dict[str, Any]:
        """With no annotation, an operand is an element and an attribute is like its default."""
        implied = {name: type(self.defaults[name]) for name in self.keywords if name in self.defaults}
        declared = self._attributes_from.__annotations__ | self.function.__annotations__
        return dict.fromkeys([*self.operands, self.variadic], Scalar) | implied | declared

    @property
    def subgraphs(self) -> list[str]:
        return [name for name in self.keywords if self.hints[name] is Subgraph]

    def check(self, present: Sequence[bool], attributes: dict[str, Any]) -> None:
        """`present` tells which operands are there. The class Tensor stands for the value of a tensor attribute."""
        if not self.variadic and any(present[len(self.operands) :]):
            raise CompileError(f"takes at most {len(self.operands)} operands, but has {len(present)}")
        if self.variadic and not all(
            _accepts(self.hints[self.variadic], Tensor if each else None) for each in present[len(self.operands) :]
        ):
            raise CompileError("has an empty name in its list of operands")
        given = {name: Tensor for name, there in zip(self.operands, present, strict=False) if there}
        names = [name for name in (*self.operands, *self.keywords) if name not in (*self.subgraphs, "output_count")]
        for name, value in attributes.items():
            if name not in names or name in given:
                raise CompileError(f"has the unsupported attribute '{name}'{suggestion(name, list(self.keywords))}")
            if not _accepts(self.hints[name], value) or (value is Tensor and name in self.operands):
                shown = "a tensor" if value is Tensor else repr(list(value) if isinstance(value, tuple) else value)
                raise CompileError(f"does not support {shown} for attribute '{name}'")
        for name in names:
            if name not in given and name not in attributes and name not in self.defaults:
                raise CompileError(f"needs its {'operand' if name in self.operands else 'attribute'} '{name}'")

    def run(self, operands: Sequence[Tensor | None], attributes: dict[str, Any], output_count: int) -> list[Tensor]:
        attributes = attributes | ({"output_count": output_count} if "output_count" in self.keywords else {})
        given = [*operands, *[None] * (len(self.operands) - len(operands))]
        for position, name in enumerate(self.operands):
            given[position] = given[position] or attributes.pop(name, self.defaults.get(name))
        given = given if self.variadic else given[: len(self.operands)]
        function = partial(self.function, **attributes)
        is_elementwise = self.operands and self.hints[self.operands[0]] is Scalar
        outcome = Tensor.elementwise(function, *given) if is_elementwise else function(*given)
        each = [outcome] if isinstance(outcome, Tensor) else outcome
        results = [result for _, result in zip(range(output_count), each, strict=False)]
        if len(results) < output_count:
            raise CompileError(f"supports only {len(results)} results, but has {output_count}")
        return results


DEFINITIONS: dict[str, list[Definition]] = {}
"""By op type, oldest first."""


def onnx_op(
    *op_types: str, since: int = 1, until: int = NEWEST_OPSET, like: Any = None
) -> Callable[[Function], Function]:
    """`until` is the last opset of a meaning that later changed. The op is then named as `onnx.SoftmaxV12` is.

    Before `since` the op has a meaning that is not supported. `like` is a function whose attributes this one takes.
    """

    def add(function: Function) -> Function:
        for op_type in op_types:
            versions = DEFINITIONS.setdefault(op_type, [])
            versions.append(Definition(op_type, function, since, until, like))
            versions.sort(key=lambda each: each.last)
        return function

    return add


def onnx_ops(**rows: Callable[..., Any]) -> None:
    for op_type, function in rows.items():
        onnx_op(op_type)(function)


def definition_of(op_type: str, opset: int) -> Definition | None:
    return next((each for each in DEFINITIONS.get(op_type, ()) if each.first <= opset <= each.last), None)


def sizes_in(source: Integers) -> list[Index]:
    """Integers that may be known only at run time."""
    return list(source) if isinstance(source, tuple) else [canonical(each.index) for each in source.items()]


def constants_in(source: Tensor | tuple[Any, ...] | float, what: str) -> list[Any]:
    if not isinstance(source, Tensor):
        return list(source) if isinstance(source, tuple) else [source]
    if 0 in source.shape:
        return []
    if not (source.is_known and source.source.is_constant):
        raise NotConstant(f"needs its {what} to be constant", source)
    return source.array.reshape(-1).tolist()
