"""Ops with subgraphs."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from mlirc.dialects import scf, tensor, views
from mlirc.dialects.arith.operators import Index, all_of, any_of, as_condition, as_value, compare
from mlirc.ir import Value
from mlirc.ir.types import TensorType, i1, i64, signless
from mlirc.onnx.definitions import Ints, Subgraph, onnx_op
from mlirc.onnx.movement import flipped, narrowed, padded, row_of
from mlirc.onnx.scope import require, same, scope
from mlirc.onnx.sequential import with_part, with_row
from mlirc.onnx.tensors import NotConstant, Tensor, computed, full, require_all


def _types_built_by(build: Callable[[], Sequence[Tensor]]) -> list[TensorType]:
    """What it builds is erased again."""
    b = scope().b
    draft = b.op(scf.If, as_condition(b, True), types=[])
    with b.at_end(draft.then_region.add_block()), scope().nested():
        types = [each.type for each in build()]
    draft.erase()
    return types


def _joined(first: Sequence[TensorType], second: Sequence[TensorType]) -> list[TensorType]:
    """The types that hold values of either."""
    require(len(first) == len(second), f"needs {len(first)} values from its subgraph, but has {len(second)}")
    for a, b in zip(first, second, strict=True):
        require(a.rank == b.rank and a.element is b.element, f"cannot have a value that is either '{a}' or '{b}'")
    sizes = [zip(a.shape, b.shape, strict=True) for a, b in zip(first, second, strict=True)]
    return [
        a.replace(shape=tuple(m if m == n else None for m, n in pairs)) for a, pairs in zip(first, sizes, strict=True)
    ]


def _values(tensors: Sequence[Tensor], types: Sequence[TensorType]) -> list[Value]:
    wanted = [type.replace(element=signless(type.element)) for type in types]
    return [views.cast(scope().b, x.value, type) for x, type in zip(tensors, wanted, strict=True)]


def _tensors(values: Sequence[Value], types: Sequence[TensorType]) -> list[Tensor]:
    return [
        computed(value, views.sizes(scope().b, value), type.element) for value, type in zip(values, types, strict=True)
    ]


def _either(
    condition: Value | bool, *branches: Callable[[], Sequence[Tensor]], source: Tensor | None = None
) -> Sequence[Tensor]:
    """`source` is the operand that the condition comes from."""
    if not isinstance(condition, Value):
        return branches[not condition]()
    first, second = map(_types_built_by, branches)
    if any(a.rank != b.rank for a, b in zip(first, second, strict=False)):
        raise NotConstant("needs its condition to be constant, as its branches differ in rank", source)
    types = _joined(first, second)

    def build(branch: Callable[[], Sequence[Tensor]]) -> list[Value]:
        with scope().nested():
            return _values(branch(), types)

    return _tensors(scf.choose(scope().b, condition, *[partial(build, each) for each in branches]), types)


def _truth(x: Tensor) -> Value | bool:
    require(x.dtype is i1, f"needs a condition of type i1, not {x.dtype}")
    return x.item().condition


@onnx_op("If")
def if_(condition: Tensor, *, then_branch: Subgraph, else_branch: Subgraph) -> Sequence[Tensor]:
    return _either(_truth(condition), then_branch, else_branch, source=condition)


def _appended(rows: Tensor, count: Index, row: Tensor) -> Tensor:
    """`rows` has `count` rows in use. It doubles when it is full."""
    agree = all_of(*[compare(a, "==", b) for a, b in zip(rows.shape[1:], row.shape, strict=True)])
    require(any_of(agree, compare(count, "==", 0)), "has a scan output whose shape changes")
    (rows,) = _either(
        compare(count, "<", rows.shape[0]),
        lambda: [rows],
        lambda: [with_part(full([2 * count + 1, *row.shape], 0, row.dtype), rows, [0] * rows.rank)],
    )
    return with_row(rows, 0, count, row)


def _iterated(
    initial: Sequence[Tensor], goes_on: Callable[..., Any], step: Callable[..., list[Tensor]]
) -> list[Tensor]:
    """`step(i, *state)` gives the next state, then rows. The results are the last state, then the rows stacked."""
    b, carried, types = scope().b, len(initial), [each.type for each in initial]
    while True:
        anywhere = b(tensor.Extract, tensor.from_elements(b, [0]), [as_value(b, 0)])
        found = _types_built_by(lambda: step(anywhere, *_tensors(_values(initial, types), types)))  # noqa: B023
        if (wider := _joined(types, found[:carried])) == types:
            break
        types = wider
    empties = [full([0, *(size or 0 for size in row.shape)], 0, row.element) for row in found[carried:]]
    types += [row.replace(shape=(None, *row.shape)) for row in found[carried:]]

    def holds(i: Value, *values: Value) -> Value:
        with scope().nested():
            return as_condition(b, goes_on(i, *_tensors(values, types)))

    def body(i: Value, *values: Value) -> list[Value]:
        with scope().nested():
            state = _tensors(values, types)
            results = step(i, *state[:carried])
            stacks = [_appended(rows, i, row) for rows, row in zip(state[carried:], results[carried:], strict=True)]
            return [i + 1, *_values([*results[:carried], *stacks], types)]

    count, *values = scf.loop_while(b, [as_value(b, 0), *_values([*initial, *empties], types)], holds, body)
    state = _tensors(values, types)
    return state[:carried] + [narrowed(rows, 0, 0, count) for rows in state[carried:]]


@onnx_op("Loop")
def loop(most: Tensor | None = None, condition: Tensor | None = None, *initial: Tensor, body: Subgraph) -> list[Tensor]:
    limit = most.item().index if most else None

    def goes_on(i: Index, flag: Tensor, *state: Tensor) -> Any:
        return all_of(limit is None or compare(i, "<", limit), condition is None or _truth(flag))

    def step(i: Index, *state: Tensor) -> list[Tensor]:
        flag, *rest = body(full([], i, i64), *state)
        return [full(state[0].shape, flag.item(), flag.dtype), *rest]

    return _iterated([condition or full([], True, i1), *initial], goes_on, step)[1:]


def _one_each(values: Ints, count: int, name: str) -> Ints:
    require(len(values) in (0, count), f"needs {count} {name}, but has {len(values)}")
    return values or (0,) * count


@onnx_op("Scan", since=9)
def scan(
    *operands: Tensor,
    body: Subgraph,
    num_scan_inputs: int,
    scan_input_axes: Ints = (),
    scan_input_directions: Ints = (),
    scan_output_axes: Ints = (),
    scan_output_directions: Ints = (),
) -> list[Tensor]:
    require(0 < num_scan_inputs <= len(operands), f"cannot scan {num_scan_inputs} of {len(operands)} operands")
    initial, inputs = operands[:-num_scan_inputs], operands[-num_scan_inputs:]
    axes = [x.axis(axis) for x, axis in zip(inputs, _one_each(scan_input_axes, len(inputs), "axes"), strict=True)]
    backward = _one_each(scan_input_directions, len(inputs), "directions")
    count = inputs[0].shape[axes[0]]
    for x, axis in zip(inputs, axes, strict=True):
        count = same(count, x.shape[axis], "lengths to scan")

    def step(i: Index, *state: Tensor) -> list[Tensor]:
        reads = zip(inputs, axes, backward, strict=True)
        return body(*state, *[row_of(x, axis, count - 1 - i if back else i) for x, axis, back in reads])

    results = _iterated(initial, lambda i, *state: compare(i, "<", count), step)
    state, stacks = results[: len(initial)], results[len(initial) :]
    layouts = (
        _one_each(scan_output_axes, len(stacks), "axes"),
        _one_each(scan_output_directions, len(stacks), "directions"),
    )
    for rows, axis, back in zip(stacks, *layouts, strict=True):
        rows, axis = narrowed(rows, 0, 0, count), rows.axis(axis)
        state.append(flipped(rows, [0] * back).transpose([*range(1, axis + 1), 0, *range(axis + 1, rows.rank)]))
    return state


@onnx_op("Scan", since=8, until=8)
def batched_scan(
    lengths: Tensor | None = None, *operands: Tensor, body: Subgraph, num_scan_inputs: int, directions: Ints = ()
) -> list[Tensor]:
    """A scan of each item of a batch. The rows past an item's length are zeros."""
    require(0 < num_scan_inputs <= len(operands), f"cannot scan {num_scan_inputs} of {len(operands)} operands")
    carried, steps = len(operands) - num_scan_inputs, operands[-1].shape[operands[-1].axis(1)]
    for x in operands[carried:]:
        steps = same(steps, x.shape[x.axis(1)], "lengths to scan")
    ends = lengths.cast(i64) if lengths else full(operands[-1].shape[:1], steps, i64)
    require_all((ends >= 0) & (ends <= steps), "has a sequence length that is out of range")

    def scan_item(end: Tensor, *items: Tensor) -> list[Tensor]:
        length = end.item().index
        inputs = [narrowed(x, 0, 0, length) for x in items[carried:]]
        results = scan(
            *items[:carried], *inputs, body=body, num_scan_inputs=num_scan_inputs, scan_input_directions=directions
        )
        stacks = [padded(x, [0] * x.rank, [steps - length, *[0] * (x.rank - 1)]) for x in results[carried:]]
        return results[:carried] + stacks

    return scan(ends, *operands, body=scan_item, num_scan_inputs=len(operands) + 1)  # type: ignore[arg-type]


# An optional value is a tensor or an operand that is left out, so which it is, is known while compiling.
@onnx_op("OptionalHasElement", since=15)
def optional_has_element(x: Tensor | None = None) -> Tensor:
    return full([], x is not None, i1)


@onnx_op("OptionalGetElement", since=15)
def optional_get_element(x: Tensor) -> Tensor:
    return x
