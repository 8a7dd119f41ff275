"""Runs the definitions of the onnx ops in a module, which gives both their types and their lowering."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from mlirc.dialects import func, tensor, views
from mlirc.ir import Block, Builder, CompileError, Op, Type, Value
from mlirc.ir.elements import DenseAttr, ResourceAttr
from mlirc.ir.types import FunctionType, TensorType, none, signless
from mlirc.onnx.dialect import Node, Yield, is_absent
from mlirc.onnx.elements import array_of, supported
from mlirc.onnx.scope import Scope, require, same, scope
from mlirc.onnx.sources import Constant, tensor_type
from mlirc.onnx.tensors import NotConstant, Tensor, computed, known


def constant_tensor(attribute: Any) -> Tensor:
    dtype = supported(attribute.type.element)
    require(attribute.data is not None, "has a constant whose data is not in the file")
    if isinstance(attribute, DenseAttr) and attribute.is_splat:
        return known(array_of(attribute, dtype), dtype).view(attribute.type.shape, [0])
    return Tensor(Constant(attribute, dtype))


def with_bits_as(value: Value, element: Type) -> Value:
    """Between a tensor of unsigned integers and the signless one that is computed on."""
    type = value.type.replace(element=element)
    return value if value.type is type else scope().b(tensor.Bitcast, value, type=type)


class Evaluation:
    """Of the onnx ops in one block. What each builds goes before it."""

    def __init__(self, keeps_sizes: bool = True) -> None:
        self.tensors: dict[Value, Tensor] = {}
        self.keeps_sizes = keeps_sizes

    def tensor_of(self, value: Value) -> Tensor:
        here = scope()
        if value in self.tensors:
            x = self.tensors[value]
            return x if self.keeps_sizes or x.source.is_known else self._from_ir(x.value, x.dtype)
        while not value.type.is_ranked and isinstance(value.op, tensor.Cast):
            value = value.op.source
        if isinstance(value.constant, DenseAttr | ResourceAttr):
            return constant_tensor(value.constant)
        if not isinstance(value.type, TensorType):
            raise NotConstant(f"needs to know the rank of its operand of type '{value.type}'", value)
        if value not in here.built or not self.keeps_sizes:
            here.built[value] = self._from_ir(value, supported(value.type.element))
        return here.built[value]

    def _from_ir(self, value: Value, dtype: Type) -> Tensor:
        return computed(with_bits_as(value, signless(dtype)), views.sizes(scope().b, value), dtype)

    def run(self, op: Node) -> list[Tensor]:
        here, operands = scope(), []
        outer, here.origin = here.origin, op
        try:
            operands = [None if is_absent(each) else self.tensor_of(each) for each in op.inputs]
            settings = op.settings(constant_tensor)
            for name, region in zip(op.definition.subgraphs, op.subgraphs, strict=True):
                settings[name] = partial(self._run_subgraph, region.entry)
            results = op.definition.run(operands, settings, len(op.outputs))
            for value, result in zip(op.outputs, results, strict=True):
                self.tensors[value] = result if outer else self._as_declared(result, value.type)
        except CompileError as problem:
            if problem.place is None:
                located = op.error(problem.message)
                problem.message, problem.place = located.message, located.place
                if isinstance(problem, NotConstant):
                    pairs = zip(op.inputs, operands, strict=False)
                    problem.values = [value for value, x in pairs if x is problem.operand] or op.inputs
            raise
        here.origin = outer
        return [self.tensors[value] for value in op.outputs]

    def _as_declared(self, x: Tensor, declared: Any) -> Tensor:
        """A static size in the op's own type is kept, and checked."""
        if declared is none:
            return x
        agrees = declared.element is x.dtype and views.shapes_agree(declared, x.type)
        require(agrees, f"has a result of type '{declared}', but computes '{x.type}'")
        sizes = list(zip(x.shape, declared.shape, strict=True)) if declared.is_ranked else []
        if not any(isinstance(size, Value) and static is not None for size, static in sizes):
            return x
        shape = [size if static is None else same(size, static) for size, static in sizes]
        return computed(views.cast(scope().b, x.value, tensor_type(shape, signless(x.dtype))), shape, x.dtype)

    def _run_subgraph(self, block: Block, *arguments: Tensor) -> list[Tensor]:
        require(len(arguments) == len(block.arguments), f"needs a subgraph with {len(arguments)} inputs")
        for argument, x in zip(block.arguments, arguments, strict=True):
            self.tensors[argument], argument.type = x, x.type
        for op in block.ops[:-1]:
            if isinstance(op, Node):
                with scope().b.located(op):
                    for value, result in zip(op.outputs, self.run(op), strict=True):
                        value.type = result.type
            else:
                require(op.name == "onnx.NoValue", f"can have only onnx ops in a subgraph, not '{op.name}'")
        return list(map(self.tensor_of, block.terminator.operands))


def is_read_by_onnx(user: Op) -> bool:
    return isinstance(user, Node | Yield)


def refine(value: Value, type: Type) -> None:
    """Give `value` a more precise type. Users that may depend on the old one get a cast."""
    old = value.type
    strict = [use for use in value.uses if not is_read_by_onnx(use[0]) and not isinstance(use[0], func.Return)]
    value.type = type
    if strict and old is not type:
        b = Builder(value)
        with b.after(value.op):  # type: ignore[arg-type]
            cast = b(tensor.Cast, value, type=old)
        for user, position in strict:
            user.set_operand(position, cast)


def _refine_signature(function: func.Func, calls: list[func.Call] | None) -> None:
    """`calls` is None if the function's type must stay."""
    returns = [block.terminator for block in function.body.blocks if isinstance(block.terminator, func.Return)]
    results = function.function_type.results
    if calls is not None and len({each.operand_types for each in returns}) == 1:
        results = returns[0].operand_types
        function.function_type = FunctionType(function.function_type.inputs, results)
        for call in calls:
            for value, type in zip(call.results, results, strict=True):
                refine(value, type)
    b = Builder(function)
    for each in returns:
        with b.before(each):
            for position, (value, type) in enumerate(zip(each.operands, results, strict=True)):
                each.set_operand(position, views.cast(b, value, type))


def _callees_first(functions: dict[str, func.Func]) -> Iterator[func.Func]:
    seen: set[str] = set()
    pending = [(name, False) for name in reversed(functions)]
    while pending:
        name, is_ready = pending.pop()
        if is_ready:
            yield functions[name]
        elif name in functions and name not in seen:
            seen.add(name)
            pending += [(name, True), *((call.callee, False) for call in functions[name].walk(func.Call))]


def for_each_block(root: Op, visit: Callable[[Block], None], broadcasts: bool = True) -> None:
    """Visit, in a scope of its own, each block with onnx ops; then give functions the types that they return."""

    def visit_all(parent: Op) -> None:
        for block in dict.fromkeys(op.block for op in parent.walk(Node) if not isinstance(op.parent, Node)):
            with Scope(block, broadcasts).entered():
                visit(block)

    is_function = isinstance(root, func.Func)
    module = (root.parent or root) if is_function else root
    ops = [root] if is_function else [op for region in root.regions for block in region.blocks for op in block.ops]
    calls: dict[Op | None, Any] = defaultdict(list)
    for call in module.walk(func.Call):
        calls[call.lookup(call.callee)].append(call)
    calls |= dict.fromkeys(each.lookup(each.value) for each in module.walk(func.Constant))
    for function in _callees_first({op.sym_name: op for op in ops if isinstance(op, func.Func)}):
        visit_all(function)
        _refine_signature(function, calls[function])
    for op in ops:
        if op.name == "builtin.module":
            for_each_block(op, visit, broadcasts)
    if not is_function and any(isinstance(op, Node) for op in ops):
        with Scope(ops[0].block, broadcasts).entered():
            visit(ops[0].block)
