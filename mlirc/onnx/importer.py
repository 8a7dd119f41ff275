"""From a model to a module of onnx ops."""

from __future__ import annotations

import struct
from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from mlirc.dialects import func
from mlirc.dialects.builtin import Module
from mlirc.ir import Attribute, Block, Builder, CompileError, Type, Value
from mlirc.ir.attributes import ArrayAttr, DictionaryAttr, FloatAttr, IntegerAttr, StringAttr
from mlirc.ir.diagnostics import suggestion
from mlirc.ir.types import FunctionType, IntegerType, TensorType, UnrankedTensorType, f32, none, sizes_agree
from mlirc.onnx.bodies import body_of, installation_hint, schema_with_body
from mlirc.onnx.definitions import DEFINITIONS, NEWEST_OPSET, Definition, definition_of
from mlirc.onnx.dialect import NODES, NoValue, Yield, is_absent
from mlirc.onnx.elements import attribute_of
from mlirc.onnx.model import ENTRY, Model, Port, errors_at
from mlirc.onnx.protobuf import Message
from mlirc.onnx.shapes import infer_new_ops, shape_inference
from mlirc.onnx.tensors import NotConstant

MOST_NESTED_FUNCTIONS = 64
_FLOAT, _INT, _STRING, _TENSOR, _GRAPH, _FLOATS, _INTS, _STRINGS = range(1, 9)
_DEFAULT_DOMAINS = ("", "ai.onnx")


class Frame(NamedTuple):
    """The graph or function that is being imported."""

    values: ChainMap[str, Value]
    opset: int
    arguments: Mapping[str, Message]
    """The attributes that a function was called with."""
    depth: int = 0


def _opset(imports: Iterable[Message], default: int) -> int:
    return next((each.version or 0 for each in imports if each.domain in _DEFAULT_DOMAINS), default)


def _names(ports: Iterable[Port]) -> list[DictionaryAttr]:
    return [DictionaryAttr.of({"onnx.name": StringAttr(port.name)}) for port in ports]


def _floats(data: bytes) -> list[Attribute]:
    if len(data) % 4:
        raise CompileError("a float attribute is cut short")
    return [FloatAttr(bits, f32) for (bits,) in struct.iter_unpack("<I", data)]


class _Importer:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.module = Module.empty()
        self.b = Builder(self.module)
        self.functions = {(each.domain, each.name, each.overload): each for each in model.proto.functions}
        self.unsupported: dict[str, list[str]] = {}

    def entry(self, inputs: Mapping[str, Type], values: Mapping[str, Attribute]) -> func.Func:
        model, b = self.model, self.b
        opset = _opset(model.proto.opset_import, NEWEST_OPSET)
        if not 1 <= opset <= NEWEST_OPSET:
            raise CompileError(f"opset {opset} is not supported; the newest that is supported is {NEWEST_OPSET}")
        with b.at_end(self.module.top), b.located(model.location):
            attributes = {"arg_attrs": _names(model.inputs), "res_attrs": _names(model.outputs)}
            function = func.define(b, ENTRY, list(inputs.values()), [], **attributes)
            self.entry_block = function.body.entry
            with b.at_end(function.body.entry):
                known = dict(zip(inputs, function.body.entry.arguments, strict=True))
                known |= {name: self.constant(value) for name, value in values.items()}
                results = b.op(func.Return, self.graph(model.graph, Frame(ChainMap(known), opset, {}))).operand_types
        function.function_type = FunctionType(function.function_type.inputs, results)
        if self.unsupported:
            listed = "; ".join(
                f"{op} ({', '.join(nodes[:3])}{', ...' * (len(nodes) > 3)})" for op, nodes in self.unsupported.items()
            )
            raise CompileError(f"the model has unsupported ops, at opset {opset}: {listed}{installation_hint()}")
        return function

    def constant(self, value: Attribute) -> Value:
        return self.b(NODES[DEFINITIONS["Constant"][-1]], attributes={"value": value}, type=value.type)

    def graph(self, graph: Message, frame: Frame) -> list[Value]:
        if graph.sparse_initializer:
            raise CompileError("sparse initializers are not supported")
        for tensor in graph.initializer:
            with errors_at(place := self.model.place(tensor.name)), self.b.located(place):
                frame.values[tensor.name] = self.constant(self.model.constant(tensor))
        self.nodes(graph.node, frame)
        return [self.value(each.name, frame) for each in graph.output]

    def value(self, name: str, frame: Frame) -> Value:
        if name not in frame.values:
            raise CompileError(f"'{name}' is not an input, an initializer or the output of an earlier node")
        return frame.values[name]

    def nodes(self, nodes: Sequence[Message], frame: Frame) -> None:
        for node in nodes:
            name = node.name or next(filter(None, node.output), node.op_type)
            with errors_at(place := self.model.place(name)), self.b.located(place):
                inputs = [self.value(each, frame) if each else self.b(NoValue) for each in node.input]
                attributes = {
                    each.name: frame.arguments[each.ref_attr_name] if each.ref_attr_name else each
                    for each in node.attribute
                    if not each.ref_attr_name or each.ref_attr_name in frame.arguments
                }
                results: Sequence[Value] | None
                if function := self.functions.get((node.domain, node.op_type, node.overload)):
                    results = self.inlined(function, inputs, attributes, frame)
                elif node.domain in _DEFAULT_DOMAINS and (definition := definition_of(node.op_type, frame.opset)):
                    results = self.node(node, definition, inputs, attributes, frame)
                else:
                    results = self.by_standard_body(node, inputs, attributes, frame)
                if results is None:
                    op = f"{node.domain}{node.domain and '.'}{node.op_type}"
                    self.unsupported.setdefault(op, []).append(repr(name))
                    results = [self.b(NoValue)] * len(node.output)
                frame.values.update((name, value) for name, value in zip(node.output, results, strict=False) if name)

    def by_standard_body(
        self, node: Message, inputs: list[Value], attributes: dict[str, Message], frame: Frame
    ) -> list[Value] | None:
        """None if the op has no body, or one with unsupported ops."""
        schema = schema_with_body("" if node.domain in _DEFAULT_DOMAINS else node.domain, node.op_type, frame.opset)
        if schema is None:
            return None
        if self.unsupported:  # the types that the body depends on cannot be known
            return [self.b(NoValue)] * len(node.output)
        infer_new_ops(self.entry_block)
        if any(not is_absent(each) and not isinstance(each.type, TensorType) for each in inputs):
            raise CompileError(f"'{node.op_type}' needs operands of known rank, which are not computed in a subgraph")
        body = body_of(schema, node, attributes, [each.type for each in inputs], frame.opset)
        results = self.inlined(body, inputs, attributes, frame)
        missing, self.unsupported = self.unsupported, {}
        return None if missing else results

    def inlined(
        self, function: Message, inputs: list[Value], attributes: dict[str, Message], caller: Frame
    ) -> list[Value]:
        if caller.depth == MOST_NESTED_FUNCTIONS:
            raise CompileError(f"function '{function.name}' calls itself")
        inputs += [self.b(NoValue) for _ in function.input[len(inputs) :]]
        values = ChainMap(dict(zip(function.input, inputs, strict=False)))
        arguments = {each.name: each for each in function.attribute_proto} | attributes
        frame = Frame(values, _opset(function.opset_import, caller.opset), arguments, caller.depth + 1)
        self.nodes(function.node, frame)
        return [self.value(name, frame) for name in function.output]

    def node(
        self, node: Message, definition: Definition, inputs: list[Value], attributes: dict[str, Message], frame: Frame
    ) -> Sequence[Value]:
        graphs = [attributes.pop(name).g if name in attributes else None for name in definition.subgraphs]
        count = max((position for position, name in enumerate(node.output, 1) if name), default=1)
        count = len(node.output) if "output_count" in definition.keywords else count
        settings = {name: self.attribute(each) for name, each in attributes.items()}
        op = self.b.op(
            NODES[definition], inputs, types=[none] * count, attributes=settings, regions=[None] * len(graphs)
        )
        for name, graph, region in zip(definition.subgraphs, graphs, op.regions, strict=True):
            if graph is None:
                raise op.error(f"needs its attribute '{name}'")
            self.subgraph(graph, region.add_block([none] * len(graph.input)), frame)
        if not self.unsupported:
            op.verify()
        return op.results

    def subgraph(self, graph: Message, block: Block, outer: Frame) -> None:
        arguments = {each.name: value for each, value in zip(graph.input, block.arguments, strict=True)}
        with self.b.at_end(block):
            self.b.op(Yield, self.graph(graph, outer._replace(values=outer.values.new_child(arguments))))

    def attribute(self, attribute: Message) -> Attribute:
        kind = attribute.type
        if kind == _FLOAT:
            return _floats(attribute.f or bytes(4))[0]
        if kind == _INT:
            return IntegerAttr(attribute.i or 0, IntegerType(64, "s"))
        if kind == _STRING:
            return StringAttr(attribute.s)
        if kind == _TENSOR and attribute.t:
            return self.model.constant(attribute.t)
        if kind == _FLOATS:
            return ArrayAttr(tuple(_floats(b"".join(attribute.floats))))
        if kind in (_INTS, _STRINGS):
            return ArrayAttr((*map(IntegerAttr, attribute.ints), *map(StringAttr, attribute.strings)))
        raise CompileError(f"attribute '{attribute.name}' is of an unsupported kind")


def _input_type(port: Port, pinned: Sequence[int | None] | None) -> Type:
    if port.element is None:
        raise CompileError(f"input '{port.name}' has no element type")
    if port.shape is None:
        return UnrankedTensorType(port.element) if pinned is None else TensorType(tuple(pinned), port.element)
    shape = [size if isinstance(size, int) else None for size in port.shape]
    if pinned is not None:
        if not sizes_agree(shape, pinned):
            raise CompileError(f"input '{port.name}' has shape {port.shape}, so it cannot have shape {list(pinned)}")
        shape = [declared if size is None else size for size, declared in zip(pinned, shape, strict=True)]
    return TensorType(tuple(shape), port.element)


def _inputs_behind(values: Sequence[Value], arguments: Sequence[Value]) -> list[int]:
    """The positions of the arguments that `values` are computed from."""
    seen, pending = set(values), list(values)
    while pending:
        each = pending.pop()
        op = each.op or each.block.parent
        for inner in [] if each in arguments else [op, *op.walk()]:
            pending += set(inner.operands) - seen
            seen.update(inner.operands)
    return [position for position, argument in enumerate(arguments) if argument in seen]


def import_model(
    model: Any, shapes: Mapping[str, Sequence[int | None]] | None = None, values: Mapping[str, Any] | None = None
) -> Module:
    """The function `main_graph`, from a path, the bytes of a file or a ModelProto.

    `shapes` pins the sizes of inputs, by name. `values` has arrays to compile in, for inputs that are then ignored.
    """
    model = model if isinstance(model, Model) else Model(model)
    shapes, values, ports = shapes or {}, values or {}, {port.name: port for port in model.inputs}
    with errors_at(model.location):
        if len(ports) != len(model.inputs):
            raise CompileError("two inputs have the same name")
        for name in (*shapes, *values):
            if name not in ports:
                raise CompileError(f"the model has no input '{name}'{suggestion(name, list(ports))}")
        inputs = {name: _input_type(port, shapes.get(name)) for name, port in ports.items()}
        constants = {
            name: attribute_of(array.copy(), inputs[name].element, f"input{n}")
            for n, (name, array) in enumerate(values.items())
        }
        importer = _Importer(model)
        try:
            function = importer.entry(inputs, constants)
            shape_inference(importer.module)
        except NotConstant as problem:
            behind = _inputs_behind(problem.values, importer.entry_block.arguments)
            problem.inputs = [model.inputs[position].name for position in behind]
            raise
        for port, type in zip(model.outputs, function.function_type.results, strict=True):
            if port.element not in (None, type.element):
                raise CompileError(f"output '{port.name}' is declared as {port.element}, but is {type.element}")
    return importer.module
