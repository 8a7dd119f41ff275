"""A model file: its messages, the types of its inputs and outputs, and its weights."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from mlirc.backend.cache import Cache, digest, stamp
from mlirc.ir import Attribute, CompileError, Type
from mlirc.ir.locations import FileLocation, Location, NamedLocation
from mlirc.ir.types import TensorType, byte_size, i1
from mlirc.onnx import protobuf
from mlirc.onnx.elements import LARGEST_DENSE, attribute_of_bytes, element_type, np
from mlirc.onnx.protobuf import Message

ENTRY = "main_graph"
_EXTERNAL = 1
_LARGE_FIELD_HEADER = 3  # bytes at least: a key and a length


class Port(NamedTuple):
    """An input or output as the model declares it. A size is a number, a name or None; so may the shape be None."""

    name: str
    element: Type | None
    shape: list[int | str | None] | None


@contextmanager
def errors_at(place: Location) -> Iterator[None]:
    """Gives a place to the errors that have none."""
    try:
        yield
    except CompileError as problem:
        problem.place = problem.place or place
        raise


class Model:
    """`source` is a path, the bytes of a file, or a ModelProto. Bytes may come with a name and external data."""

    def __init__(self, source: Any, name: str = "<model>", external: Mapping[str, bytes] | None = None) -> None:
        is_path = isinstance(source, str | os.PathLike)
        self.location = FileLocation(os.fspath(source) if is_path else name, 0, 0)
        self.folder = Path(source).absolute().parent if is_path else None
        self._external_data = external
        self._constants: dict[int, Attribute] = {}
        self._digest: str | None = None
        self._stamp = stamp(source) if is_path and os.path.isfile(source) else None
        with errors_at(self.location):
            if is_path:
                source = _read_file(Path(source))
            elif hasattr(source, "SerializeToString"):
                source = source.SerializeToString()
            elif not isinstance(source, bytes | bytearray | memoryview):
                raise TypeError(f"a model is a path, bytes or a ModelProto, not {type(source).__name__}")
            self._bytes = source if is_path else np.frombuffer(source, "uint8").copy()
            self.proto = _parse(self._bytes.data)
        self.graph = self.proto.graph
        weights = {tensor.name for tensor in self.graph.initializer}
        self.inputs = [self.port(each) for each in self.graph.input if each.name not in weights]
        self.outputs = [self.port(each) for each in self.graph.output]

    def external_names(self) -> list[str]:
        """Of the files that hold weights."""
        return sorted({_external_entries(each).get("location", "") for each in _external_tensors(self.proto)})

    def digests(self, cache: Cache) -> list[str]:
        """Of the model and of its external data. The first call must come before any weight is read."""
        path = self.location.file
        if self._digest is None:
            is_as_read = self._stamp and os.path.isfile(path) and stamp(path) == self._stamp
            self._digest = cache.file_digest(path, lambda: digest(self._bytes)) if is_as_read else digest(self._bytes)
        if self._external_data is not None:
            return [self._digest, *map(digest, self._external_data.values())]
        paths = self.external_paths().values()
        return [self._digest, *(cache.file_digest(each) for each in paths)]

    def external_paths(self) -> dict[str, Path]:
        """Those that are not allowed or not there are left for the tensors in them to report."""
        paths = {}
        for name in self.external_names():
            with suppress(CompileError):
                if os.access(path := self._path_of(name), os.R_OK) and path.is_file():
                    paths[name] = path
        return paths

    def place(self, name: str) -> Location:
        return NamedLocation(name, self.location)

    def port(self, info: Message) -> Port:
        if info.type is None:
            return Port(info.name, None, None)
        declared = info.type.tensor_type
        with errors_at(self.place(info.name)):
            if declared is None:
                raise CompileError("only tensors are supported, not sequences, maps or optional values")
            element = element_type(declared.elem_type) if declared.elem_type else None
        return Port(info.name, element, declared.shape and list(map(_size, declared.shape.dim)))

    def constant(self, tensor: Message) -> Attribute:
        """Each tensor is read once, however often the model is imported."""
        if id(tensor) not in self._constants:
            element = element_type(tensor.data_type)
            if any(size < 0 for size in tensor.dims):
                raise CompileError(f"a tensor has the negative size {min(tensor.dims)}")
            size = byte_size(element)
            needed = size * math.prod(tensor.dims)
            data = self._external(tensor, needed) if tensor.data_location == _EXTERNAL else _inline(tensor, size)
            if len(data) != needed:
                raise CompileError(f"a tensor of shape {tensor.dims} needs {needed} bytes, but has {len(data)}")
            if data is tensor.raw_data and needed > LARGEST_DENSE:
                data = self._aligned(data, size)
            if element is i1:
                data = (np.frombuffer(data, "uint8") != 0).tobytes()
            name = f"weight{len(self._constants)}"
            self._constants[id(tensor)] = attribute_of_bytes(data, TensorType(tuple(tensor.dims), element), name)
        return self._constants[id(tensor)]

    def _aligned(self, field: memoryview, alignment: int) -> memoryview:
        """Moves a field back over its own header, which has been read, so that the weights need no second copy."""
        address = np.frombuffer(field, "uint8").ctypes.data
        if not 0 < address % alignment <= _LARGE_FIELD_HEADER:
            return field
        start = address - address % alignment - self._bytes.ctypes.data
        moved = self._bytes.data[start : start + len(field)]
        moved[:] = field
        return moved

    def _path_of(self, name: str) -> Path:
        if self.folder is None:
            raise CompileError(f"external data '{name}' can be found only if the model is given by its path")
        # A download cache links the model and its data into one other folder, which is then the model's too.
        folders = self.folder.resolve(), Path(self.location.file).resolve().parent
        if "\0" in name or not any(map(Path(os.path.realpath(self.folder / name)).is_relative_to, folders)):
            raise CompileError(f"external data '{name}' is outside the model's folder")
        return self.folder / name

    def _external(self, tensor: Message, size: int) -> Any:
        entries = _external_entries(tensor)
        name, offset = entries.get("location", ""), entries.get("offset", "0")
        if not offset.isdecimal() or entries.get("length", str(size)) != str(size):
            raise CompileError(f"the offset or length in external data '{name}' does not fit the tensor")
        if self._external_data is None:
            return _read_file(self._path_of(name), int(offset), size, f"external data '{name}'")
        if name not in self._external_data:
            raise CompileError(f"external data '{name}' is not a file in the model's folder")
        return np.frombuffer(self._external_data[name], "uint8")[int(offset) :][:size].copy()


def read_whole(path: str) -> tuple[bytes, dict[str, bytes]]:
    """A model and its external data, to be compiled elsewhere."""
    model = Model(path)
    with errors_at(model.location):
        external = {
            name: _read_file(each, what=f"external data '{name}'") for name, each in model.external_paths().items()
        }
    return model.proto.encoded.tobytes(), {name: data.tobytes() for name, data in external.items()}


def _external_entries(tensor: Message) -> dict[str, str]:
    return {entry.key: entry.value for entry in tensor.external_data}


def _external_tensors(proto: Message) -> Iterator[Message]:
    pending = [proto.graph, *proto.functions]
    while pending:
        graph = pending.pop()
        attributes = [*(each for node in graph.node for each in node.attribute), *getattr(graph, "attribute_proto", ())]
        pending += [each.g for each in attributes if each.g]
        tensors = [*getattr(graph, "initializer", ()), *(each.t for each in attributes if each.t)]
        yield from (each for each in tensors if each.data_location == _EXTERNAL)


def _size(dimension: Message) -> int | str | None:
    value = dimension.dim_value
    return value if value is not None and value >= 0 else dimension.dim_param or None


def _read_file(path: Path, offset: int = 0, size: int = -1, what: str = "the model") -> Any:
    try:
        if size > 0 and offset + size > path.stat().st_size:
            raise CompileError(f"{what} is cut short: a tensor ends at byte {offset + size}")
        return np.fromfile(path, "uint8", size, offset=offset if size else 0)
    except OSError as problem:
        raise CompileError(f"cannot read {what}: {problem.strerror}") from None


def _parse(data: memoryview) -> Message:
    if bytes(data[:64]).startswith(b"version https://git-lfs"):
        raise CompileError("this is a Git LFS pointer, not the model; fetch the model with 'git lfs pull'")
    try:
        proto = protobuf.read("Model", data)
    except protobuf.WireError as problem:
        raise CompileError(f"not a valid ONNX model: {problem}") from None
    except RecursionError:
        raise CompileError("not a valid ONNX model: its graphs are nested too deeply") from None
    if proto.graph is None:
        raise CompileError("not a valid ONNX model: it has no graph")
    return proto


def _inline(tensor: Message, element_size: int) -> Any:
    if tensor.raw_data is not None:
        return tensor.raw_data
    if pieces := tensor.float_data or tensor.double_data:
        return pieces[0] if len(pieces) == 1 else b"".join(pieces)
    numbers = tensor.int32_data or tensor.int64_data or tensor.uint64_data
    return np.array(numbers, "int64").astype(f"u{element_size}").tobytes()
