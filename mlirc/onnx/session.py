"""Running a model, with the interface of onnxruntime's InferenceSession."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from mlirc.compiler.library import load_library
from mlirc.ir.diagnostics import suggestion
from mlirc.ir.types import bf16
from mlirc.onnx.elements import numpy_name, onnx_name
from mlirc.onnx.model import ENTRY, Model, Port
from mlirc.onnx.programs import program_of_model
from mlirc.onnx.tensors import NotConstant

MOST_VARIANTS = 32
MOST_PINNED_ELEMENTS = 64


class NodeArg(NamedTuple):
    """An input or output. A size is a number, a name or None."""

    name: str
    type: str
    shape: list[int | str | None]


def _described(port: Port) -> NodeArg:
    return NodeArg(port.name, f"tensor({onnx_name(port.element) if port.element else 'undefined'})", port.shape or [])


def _is_static(port: Port) -> bool:
    return port.shape is not None and all(isinstance(size, int) for size in port.shape)


def _checked(port: Port, given: Any) -> Any:
    assert port.element
    expected = "bfloat16" if port.element is bf16 else numpy_name(port.element)
    array = np.asarray(given, None if hasattr(given, "dtype") else expected)
    if array.dtype.name != expected:
        raise TypeError(f"input '{port.name}' must have type {expected}, not {array.dtype}")
    if port.shape is not None:
        pairs = zip(port.shape, array.shape, strict=False)
        if len(port.shape) != array.ndim or any(isinstance(size, int) and size != n for size, n in pairs):
            raise ValueError(f"input '{port.name}' must have shape {port.shape}, not {list(array.shape)}")
    return array


class InferenceSession:
    """`model` is a path, the bytes of a file or a ModelProto. `shapes` pins the sizes of inputs, by name.

    A model is compiled once for every size. Only where an input decides a rank, as a list of axes does, is it compiled
    for each value that `run` is given. onnxruntime's `sess_options` and `providers` are accepted; of them only
    `intra_op_num_threads` has a meaning here.
    """

    def __init__(
        self,
        model: Any,
        sess_options: Any = None,
        providers: Any = None,
        *,
        threads: int | None = None,
        opt_level: int = 3,
        shapes: Mapping[str, Sequence[int | None]] | None = None,
        cache: bool = True,
    ) -> None:
        self._model: Any = Model(model)
        threads = threads or getattr(sess_options, "intra_op_num_threads", 0) or None
        self._load = partial(load_library, threads=threads, level=opt_level, cache=cache)
        self._shapes = dict(shapes or {})
        self._inputs = {port.name: self._as_pinned(port) for port in self._model.inputs}
        self._outputs: list[Port] = self._model.outputs
        self._positions = {port.name: position for position, port in enumerate(self._outputs)}
        self._by_shape: set[str] = set()
        self._by_value: set[str] = set()
        self._function: Callable[..., Any]
        try:
            self._function = self._compile(self._shapes, {})
            self._model = None
        except NotConstant as problem:
            self._specialise_more(problem)
            self._variant = lru_cache(MOST_VARIANTS)(self._compile_variant)
            self._function = self._call_variant

    def _as_pinned(self, port: Port) -> Port:
        if port.name not in self._shapes:
            return port
        pinned = self._shapes[port.name]
        return port._replace(shape=[a if b is None else b for a, b in zip(port.shape or pinned, pinned, strict=False)])

    def get_inputs(self) -> list[NodeArg]:
        return list(map(_described, self._inputs.values()))

    def get_outputs(self) -> list[NodeArg]:
        return list(map(_described, self._outputs))

    def run(
        self, output_names: Sequence[str] | None, input_feed: Mapping[str, Any], run_options: Any = None
    ) -> list[Any]:
        """The outputs with those names, or all of them."""
        try:
            if len(input_feed) != len(self._inputs):
                raise KeyError
            results = self._function(*map(input_feed.__getitem__, self._inputs))
        except (KeyError, TypeError, ValueError):
            results = NotImplemented
        if results is NotImplemented:
            results = self._function(*self._arguments(input_feed))
        results = list(results) if type(results) is tuple else [] if results is None else [results]
        return [results[self._position(name)] for name in output_names] if output_names else results

    def _position(self, name: str) -> int:
        if name not in self._positions:
            raise ValueError(f"the model has no output '{name}'; its outputs are {list(self._positions)}")
        return self._positions[name]

    def _arguments(self, feed: Mapping[str, Any]) -> list[Any]:
        """Converts lists, and says in the model's own terms what does not fit."""
        for name in feed:
            if name not in self._inputs:
                known = list(self._inputs)
                raise ValueError(f"the model has no input '{name}'; its inputs are {known}{suggestion(name, known)}")
        if missing := [name for name in self._inputs if name not in feed]:
            raise ValueError(f"the inputs {missing} are missing")
        return [_checked(port, feed[name]) for name, port in self._inputs.items()]

    def _compile(self, shapes: Mapping[str, Any], values: Mapping[str, Any]) -> Callable[..., Any]:
        library = self._load(program_of_model(self._model, shapes, values))
        self._outputs = [
            port._replace(element=type.element, shape=list(type.shape) if port.shape is None else port.shape)
            for port, type in zip(self._model.outputs, library.signatures[ENTRY].results, strict=True)
        ]
        return library[ENTRY]

    def _specialise_more(self, problem: NotConstant) -> None:
        """On the shapes of the inputs behind `problem`; if those are known, on the values of the small ones."""
        ports = [self._inputs[name] for name in problem.inputs]
        if shapes := {port.name for port in ports if not _is_static(port)} - self._by_shape:
            self._by_shape |= shapes
            return
        small = {each.name for each in ports if not _is_static(each) or np.prod(each.shape) <= MOST_PINNED_ELEMENTS}  # type: ignore[arg-type]
        if small <= self._by_value:
            raise problem
        self._by_value |= small

    def _compile_variant(self, shapes: tuple[Any, ...], contents: tuple[Any, ...]) -> Callable[..., Any]:
        values = {name: np.frombuffer(data, dtype).reshape(shape) for name, dtype, shape, data in contents}
        return self._compile(self._shapes | dict(shapes), values)

    def _call_variant(self, *arguments: Any) -> Any:
        arrays = dict(zip(self._inputs, map(_checked, self._inputs.values(), arguments), strict=True))
        while True:
            shapes = tuple((name, x.shape) for name, x in arrays.items() if name in self._by_shape)
            small = {name: x for name, x in arrays.items() if name in self._by_value and x.size <= MOST_PINNED_ELEMENTS}
            try:
                function = self._variant(
                    shapes, tuple((name, x.dtype, x.shape, x.tobytes()) for name, x in small.items())
                )
            except NotConstant as problem:
                self._specialise_more(problem)
            else:
                return function(*arrays.values())
