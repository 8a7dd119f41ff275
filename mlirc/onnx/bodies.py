"""The function bodies that the standard gives for ops. They come from the `onnx` package, which is optional."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import Any

from mlirc.ir import CompileError
from mlirc.ir.types import none
from mlirc.onnx import protobuf
from mlirc.onnx.elements import onnx_number
from mlirc.onnx.protobuf import Message


def installation_hint() -> str:
    return "" if find_spec("onnx") else ". Ops that the standard defines by a function need: pip install 'mlirc[onnx]'"


def schema_with_body(domain: str, op_type: str, opset: int) -> Any:
    """None if there is no such op, or it has no body. `opset` is that of the default domain, which is ''."""
    if domain not in ("", "ai.onnx.preview") or not find_spec("onnx"):
        return None
    from onnx import defs

    try:
        schema: Any = defs.get_schema(op_type, opset, domain)
    except defs.SchemaError:
        return None
    return schema if schema.has_function or schema.has_context_dependent_function else None


def body_of(schema: Any, node: Message, attributes: Mapping[str, Message], types: Sequence[Any], opset: int) -> Message:
    """A function, which may depend on the node's attributes and on the types of its operands."""
    from onnx import AttributeProto, TypeProto, checker, helper, shape_inference

    call = helper.make_node(node.op_type, node.input, node.output, domain=schema.domain)
    for name, attribute in attributes.items():
        call.attribute.append(AttributeProto.FromString(bytes(attribute.encoded)))
        call.attribute[-1].name = name
    described = [
        TypeProto() if type is none else helper.make_tensor_type_proto(onnx_number(type.element), type.shape)
        for type in types
    ]
    versions = schema.function_opset_versions or schema.context_dependent_function_opset_versions
    version = max((each for each in versions if each <= opset), default=min(versions))
    try:
        # Checks the node. A subgraph may use outer values, whose types this cannot be told.
        if not any(each.g for each in attributes.values()):
            shape_inference.infer_node_outputs(schema, call, dict(zip(node.input, described, strict=True)))
        if schema.has_function:
            data = schema.get_function_with_opset_version(version)
        else:
            data = schema.get_context_dependent_function_with_opset_version(
                version, call.SerializeToString(), [each.SerializeToString() for each in described]
            )
    except (ValueError, RuntimeError, checker.ValidationError, shape_inference.InferenceError) as problem:
        raise CompileError(f"'{node.op_type}' is not valid: {problem}") from None
    function = protobuf.read("Function", memoryview(data))
    if not function.node:
        raise CompileError(f"the standard does not define '{node.op_type}' for these operands and attributes")
    defaults = (each.default_value for each in schema.attributes.values() if each.default_value.name)
    function.attribute_proto += [protobuf.read("Attribute", memoryview(each.SerializeToString())) for each in defaults]
    return function
