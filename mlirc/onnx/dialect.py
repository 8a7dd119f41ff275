"""The onnx dialect: an op for each definition, written in the generic form."""

from __future__ import annotations

from typing import Any, ClassVar

from mlirc.ir import Attribute, Bodies, CompileError, Dialect, Op, Operands, Result, Results, Value, define
from mlirc.ir.attributes import ArrayAttr, DenseArrayAttr, FloatAttr, IntegerAttr, StringAttr
from mlirc.ir.constraints import AnyTensor, exactly
from mlirc.ir.elements import DenseAttr, ResourceAttr
from mlirc.ir.traits import PURE, TERMINATOR
from mlirc.ir.types import FloatType, none
from mlirc.onnx import ops  # noqa: F401 (defines them)
from mlirc.onnx.definitions import DEFINITIONS, Definition
from mlirc.onnx.tensors import Tensor

Dialect("onnx")

_TensorOrNone = AnyTensor | exactly(none)


class NoValue(Op, name="onnx.NoValue", traits=PURE):
    """Stands for an optional operand that is left out."""

    result = Result(none)


class Yield(Op, name="onnx.Yield", traits=PURE | TERMINATOR):
    """The outputs of a subgraph."""

    values = Operands(_TensorOrNone)


def is_absent(value: Value) -> bool:
    return isinstance(value.op, NoValue)


def _decoded(attribute: Attribute, tensor: Any) -> Any:
    if isinstance(attribute, IntegerAttr | FloatAttr | StringAttr):
        return attribute.value
    if isinstance(attribute, ArrayAttr):
        return tuple(_decoded(item, tensor) for item in attribute.items)
    if isinstance(attribute, DenseArrayAttr):
        is_float = isinstance(attribute.element, FloatType)
        return tuple(map(attribute.element.format.from_bits, attribute.values)) if is_float else attribute.values
    return tensor(attribute) if isinstance(attribute, DenseAttr | ResourceAttr) else attribute


class Node(Op, traits=PURE):
    """A result has type `none` until its type is inferred, and keeps it if it is in a branch that is never taken."""

    definition: ClassVar[Definition]
    inputs = Operands(_TensorOrNone)
    outputs = Results(_TensorOrNone)
    subgraphs = Bodies(terminator="onnx.Yield")

    def settings(self, tensor: Any = lambda attribute: Tensor) -> dict[str, Any]:
        """The attributes as Python values. `tensor` decodes those that are tensors."""
        own = (each for each in self.attributes.items() if "." not in each[0] and each[0] != "onnx_node_name")
        return {name: _decoded(attribute, tensor) for name, attribute in own}

    def verify(self) -> None:
        try:
            self.definition.check([not is_absent(each) for each in self.inputs], self.settings())
        except CompileError as problem:
            raise self.error(problem.message) from None
        if len(self.subgraphs) != len(self.definition.subgraphs) or not self.outputs:
            raise self.error(f"needs a result and {len(self.definition.subgraphs)} regions")


NODES: dict[Definition, type[Node]] = {
    each: define(each.op_type, Node, each.name, definition=each, __doc__=each.function.__doc__)
    for versions in DEFINITIONS.values()
    for each in versions
}
