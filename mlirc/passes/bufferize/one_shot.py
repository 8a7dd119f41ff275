"""Replaces every tensor with a buffer."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from mlirc.dialects import bufferization, func, tensor, views
from mlirc.ir import Block, Op, Type, Value
from mlirc.ir.traits import ISOLATED
from mlirc.ir.types import FunctionType, TensorType, UnrankedTensorType
from mlirc.passes.bufferize import empties, flow
from mlirc.passes.bufferize.analysis import Plan, has_tensors
from mlirc.passes.bufferize.buffers import TENSORS, Buffers, buffer_type
from mlirc.passes.bufferize.models import model_for
from mlirc.passes.bufferize.ops import common_type
from mlirc.passes.tensor.tensor_decompose import tensor_decompose


def _arguments(op: Op) -> list[Value]:
    return [each for region in op.regions for block in region.blocks for each in block.arguments]


class _Rewriter:
    """Carries out a plan, in the order of the program, so the operands of each op are buffers when it is reached."""

    def __init__(self, plan: Plan, buffers: Buffers, allow_unknown_ops: bool) -> None:
        self.plan = plan
        self.buffers = buffers
        self.b = buffers.b
        self.allow_unknown_ops = allow_unknown_ops

    def regions(self, op: Op) -> None:
        for region in op.regions:
            for block in flow.blocks_of(region):
                self.block(block)

    def block(self, block: Block) -> None:
        for argument in block.arguments:
            if isinstance(argument.type, TENSORS):
                argument.type = buffer_type(argument.type)
                self.buffers.made.add(argument)
        for op in block.ops:
            if op in self.plan.tensor_operands:
                try:
                    self.op(op)
                except NotImplementedError as problem:
                    raise op.error(f"cannot be bufferized: {problem}") from None
            elif op.regions and (not op.has_trait(ISOLATED) or has_tensors(op)):
                self.regions(op)

    def op(self, op: Op) -> None:
        b, buffers, model = self.b, self.buffers, model_for(type(op))
        b.before(flow.anchor(op))
        for number, with_elements in self.plan.copies.get(op, {}).items():
            op.set_operand(number, (buffers.copy if with_elements else buffers.alloc_like)(op.operands[number]))
        if op.name in flow.LOOPS:
            self.loop(op)
        elif op.name in flow.CHOICES:
            self.choice(op)
        elif op.name == "scf.forall":
            self.forall(op)
        elif op in self.plan.in_position:
            op.replace([op.dest] * len(op.results))
        elif isinstance(op, tensor.Empty) and not op.is_used:
            op.erase()
        elif model:
            self.regions(op)
            b.before(flow.anchor(op))
            op.replace(model.rewrite(op, buffers))
        elif not flow.passes_on(op):
            self.unknown(op)
        elif op.successors or isinstance(op, func.Return):
            self.make_contiguous(op)

    def make_contiguous(self, op: Op, but: Collection[int] = ()) -> None:
        """`but` counts within what the op passes on."""
        self.b.before(op)
        first = len(op.operands) - len(flow.passed_by(op)) if but else 0
        for number in self.plan.tensor_operands.get(op, ()):
            if number - first not in but:
                op.set_operand(number, self.buffers.contiguous(op.operands[number]))

    def drop_results(self, op: Op, replaced: dict[int, Value], types: Sequence[Type]) -> None:
        """Remakes the op with results of these types, less those that are `replaced`."""
        new = iter(flow.with_results(self.b, op, views.without(types, replaced)).results)
        values = [replaced.get(result.index) or next(new) for result in op.results]
        for result, value in zip(op.results, values, strict=True):
            if isinstance(result.type, TENSORS) and result.index not in replaced:
                self.buffers.made.add(value)
        op.replace(values)

    def loop(self, op: Op) -> None:
        body, starts = op.regions[0], flow.passed_by(op)
        arguments = flow.carried(body)
        fixed = {n: starts[n] for n, argument in enumerate(arguments) if argument in self.plan.stationary}
        for position, buffer in reversed(fixed.items()):
            arguments[position].replace_uses(buffer)
            body.entry.erase_argument(arguments[position].index)
        self.regions(op)
        for sender in (op, *(region.entry.terminator for region in op.regions)):
            self.make_contiguous(sender, but=fixed)
            flow.set_passed(sender, views.without(flow.passed_by(sender), fixed))
        self.drop_results(op, fixed, list(map(buffer_type, op.result_types)))

    def forall(self, op: Op) -> None:
        outputs = op.outputs
        for shared, buffer in reversed(list(zip(op.shared_outputs, outputs, strict=True))):
            shared.replace_uses(buffer)
            op.body.entry.erase_argument(shared.index)
        self.regions(op)
        flow.set_passed(op, ())
        self.drop_results(op, dict(enumerate(outputs)), op.result_types)

    def choice(self, op: Op) -> None:
        self.regions(op)
        ends, types, fixed = flow.exits(op), list(op.result_types), {}
        for position, yielded in enumerate(zip(*(end.operands for end in ends), strict=True)):
            if not isinstance(types[position], TENSORS):
                continue
            if len(set(yielded)) == 1 and not op.contains(yielded[0]):
                fixed[position] = yielded[0]
                continue
            types[position] = common_type(yielded)
            for end, buffer in zip(ends, yielded, strict=True):
                self.b.before(end)
                end.set_operand(position, views.cast(self.b, buffer, types[position]))
        for end in ends:
            flow.set_passed(end, views.without(end.operands, fixed))
        self.drop_results(op, fixed, list(map(buffer_type, types)))

    def unknown(self, op: Op) -> None:
        if not self.allow_unknown_ops or any(isinstance(each.type, TENSORS) for each in _arguments(op)):
            raise NotImplementedError("it is not known what it does to tensors")
        b = self.b
        self.regions(op)
        b.before(op)
        for number in self.plan.tensor_operands[op]:
            buffer = op.operands[number]
            element = buffer.type.element
            type = TensorType(buffer.type.shape, element) if buffer.type.is_ranked else UnrankedTensorType(element)
            op.set_operand(number, b(bufferization.ToTensor, buffer, type=type))
        b.after(op)
        for result in op.results:
            if isinstance(result.type, TENSORS):
                buffer = b(bufferization.ToBuffer, result, read_only=True, type=buffer_type(result.type))
                result.replace_uses(buffer, buffer.op)


def _convert_signatures(root: Op, buffers: Buffers) -> None:
    for function in [root] if isinstance(root, func.Func) else root.walk(func.Func):
        results = function.function_type.results
        if has_tensors(function):
            buffers.tensor_results[function] = [n for n, type in enumerate(results) if isinstance(type, TENSORS)]
        try:
            function.function_type = buffer_type(function.function_type)
        except NotImplementedError as problem:
            raise function.error(f"cannot be bufferized: {problem}") from None
    if any(isinstance(type, FunctionType) for type in root.value_types()):
        for value in flow.values_in(root):
            if isinstance(value.type, FunctionType):
                value.type = buffer_type(value.type)


def bufferize(
    root: Op, *, reuse_inputs: bool = False, copy_reshapes: bool = False, allow_unknown_ops: bool = False
) -> Buffers:
    buffers = Buffers(root, copy_reshapes=copy_reshapes)
    _convert_signatures(root, buffers)
    if has_tensors(root):
        tensor_decompose(root)
        flow.remove_dead_code(root)
        empties.separate(root)
        empties.place_in_destinations(root)
        _Rewriter(Plan(root, buffers, reuse_inputs), buffers, allow_unknown_ops).regions(root)
    return buffers


def one_shot_bufferize(
    root: Op,
    *,
    reuse_inputs: bool = False,
    copy_reshapes: bool = False,
    allow_unknown_ops: bool = False,
    bufferize_function_boundaries: bool = True,
    function_boundary_type_conversion: str = "",
    unknown_type_conversion: str = "",
    allow_return_allocs_from_loops: bool = True,
    analysis_heuristic: str = "",
    check_parallel_regions: bool = True,
    buffer_alignment: int = 0,
) -> None:
    """Replace tensors with buffers, updated in place wherever that is safe.

    With `reuse-inputs` an elementwise op may overwrite an input that nothing reads later. With `copy-reshapes`
    tensor.reshape is a krnl.memcpy. With `allow-unknown-ops` an op that cannot be bufferized keeps its tensors.
    The other options are upstream's and change nothing: functions always take and give identity layouts.
    """
    bufferize(root, reuse_inputs=reuse_inputs, copy_reshapes=copy_reshapes, allow_unknown_ops=allow_unknown_ops)
