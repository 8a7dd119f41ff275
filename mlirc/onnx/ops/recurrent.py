"""Recurrent layers. Each is a cell; running it over a sequence, in both directions, is shared."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal

from mlirc.dialects.arith.operators import Index
from mlirc.ir.types import i64
from mlirc.onnx.definitions import DEFINITIONS, Floats, onnx_op
from mlirc.onnx.movement import concatenated, ranked, row_of, split_axis
from mlirc.onnx.ops import elementwise  # noqa: F401 (defines the activations)
from mlirc.onnx.ops.products import matrix_product, transposed
from mlirc.onnx.scalars import clamp, where
from mlirc.onnx.scope import require, same, same_shape
from mlirc.onnx.sequential import repeat, with_row
from mlirc.onnx.tensors import Tensor, full, require_all

Direction = Literal["forward", "reverse", "bidirectional"]

_ALSO_OPS = ("Relu", "Tanh", "Sigmoid", "LeakyRelu", "ThresholdedRelu", "HardSigmoid", "Elu", "Softsign", "Softplus")
_ACTIVATIONS: dict[str, Any] = {name.lower(): DEFINITIONS[name][-1].function for name in _ALSO_OPS} | {
    "affine": lambda x, *, alpha=1.0, beta=0.0: x * alpha + beta,
    "scaledtanh": lambda x, *, alpha=1.0, beta=1.0: _ACTIVATIONS["tanh"](x * beta) * alpha,
}


def _activated(function: Any, x: Tensor, clip: float | None) -> Tensor:
    return x.map(lambda each: function(each if clip is None else clamp(each, -clip, clip)))


def _activations(names: Sequence[str], alphas: Floats, betas: Floats, clip: float | None) -> list[Any]:
    """The functions take their parameters from the two lists in turn."""
    supplies, functions = {"alpha": list(alphas), "beta": list(betas)}, []
    for name in names:
        require(name.lower() in _ACTIVATIONS, f"does not support the activation '{name}'")
        function = _ACTIVATIONS[name.lower()]
        function = partial(
            function, **{key: supplies[key].pop(0) for key in function.__kwdefaults__ or () if supplies[key]}
        )
        functions.append(partial(_activated, function, clip=clip))
    return functions


def _gates(x: Tensor, count: int) -> list[Tensor]:
    """The equal parts of the last dimension."""
    parts = split_axis(x, x.rank - 1, count)
    return [row_of(parts, x.rank - 1, each) for each in range(count)]


def _recurrence(
    cell: Callable[..., list[Tensor]],
    gates: int,
    operands: tuple[Tensor, Tensor, Tensor, Tensor | None, Tensor | None],
    initial: Sequence[Tensor | None],
    functions: list[Any],
    direction: str,
    hidden_size: int | None,
    layout: int,
) -> list[Tensor]:
    """`cell(side, functions, projected input, recurrent weights, their bias, *state)` gives the next state."""
    x, w, r, bias, lengths = operands
    sides = 2 if direction == "bidirectional" else 1
    order = [1, 0, 2] if layout else [0, 1, 2]
    x = ranked(x, 3).transpose(order)
    steps, batch, width = x.shape
    hidden = same(ranked(r, 3).shape[2], hidden_size or r.shape[2], "hidden sizes")
    same_shape([*w.shape, *r.shape], [sides, gates * hidden, width, sides, gates * hidden, hidden], "weight shapes")
    bias = (bias or full([], 0, x.dtype)).broadcast_to([sides, 2 * gates * hidden])
    starts = [
        (ranked(each, 3).transpose(order) if each else full([], 0, x.dtype)).broadcast_to([sides, batch, hidden])
        for each in initial
    ]
    ends = lengths and lengths.cast(i64).broadcast_to([batch]).unsqueeze([1])
    if ends:
        require_all((ends >= 0) & (ends <= steps), "has a sequence length that is out of range")

    def run(side: int) -> list[Tensor]:
        input_bias, own_bias = _gates(row_of(bias, 0, side), 2)
        projected, weights = (
            matrix_product(x, transposed(row_of(w, 0, side)), input_bias),
            transposed(row_of(r, 0, side)),
        )
        own = functions[side * len(functions) // sides :]

        def step(i: Index, outputs: Tensor, *state: Tensor) -> list[Tensor]:
            t = steps - 1 - i if side or direction == "reverse" else i
            new = cell(side, own, row_of(projected, 0, t), weights, own_bias, *state)
            output = where(ends > t, new[0], 0) if ends else new[0]
            new = [where(ends > t, a, b) for a, b in zip(new, state, strict=True)] if ends else new
            return [with_row(outputs, 0, t, output), *new]

        outputs, *last = repeat(
            steps, [full([steps, batch, hidden], 0, x.dtype), *(row_of(each, 0, side) for each in starts)], step
        )
        # The standard leaves the last state of an empty sequence open; onnxruntime gives zeros.
        return [outputs, *(where(ends > 0, each, 0) if ends else each for each in last)]

    outputs, *states = (
        concatenated([each.unsqueeze([0]) for each in both], 0) for both in zip(*map(run, range(sides)), strict=True)
    )
    return [outputs.transpose([2, 1, 0, 3] if layout else [1, 0, 2, 3]), *(each.transpose(order) for each in states)]


def _layer(gates: int, defaults: tuple[str, ...], cell: Callable[..., list[Tensor]], states: int = 1) -> Any:
    def definition(
        x: Tensor,
        w: Tensor,
        r: Tensor,
        bias: Tensor | None = None,
        lengths: Tensor | None = None,
        initial_h: Tensor | None = None,
        initial_c: Tensor | None = None,
        peepholes: Tensor | None = None,
        *,
        activation_alpha: Floats = (),
        activation_beta: Floats = (),
        activations: tuple[str, ...] = (),
        clip: float | None = None,
        direction: Direction = "forward",
        hidden_size: int | None = None,
        input_forget: int = 0,
        layout: Literal[0, 1] = 0,
        linear_before_reset: int = 0,
    ) -> list[Tensor]:
        sides = 2 if direction == "bidirectional" else 1
        names = activations or defaults * sides
        require(len(names) >= len(defaults) * sides, f"needs {len(defaults) * sides} activations")
        functions = _activations(names[: len(defaults) * sides], activation_alpha, activation_beta, clip)
        peepholes = peepholes and peepholes.broadcast_to([sides, 3 * ranked(r, 3).shape[2]])
        configured = partial(cell, peepholes=peepholes, variant=input_forget or linear_before_reset)
        initial = [initial_h, initial_c][:states]
        return _recurrence(
            configured, gates, (x, w, r, bias, lengths), initial, functions, direction, hidden_size, layout
        )

    return definition


def _plain(side: int, f: Any, x: Tensor, r: Tensor, bias: Tensor, h: Tensor, **unused: Any) -> list[Tensor]:
    return [f[0](x + matrix_product(h, r, bias))]


def _gated(
    side: int, f: Any, x: Tensor, r: Tensor, bias: Tensor, h: Tensor, peepholes: Any, variant: int
) -> list[Tensor]:
    inputs, weights, biases = (_gates(each, 3) for each in (x, r, bias))
    update, reset = (f[0](inputs[gate] + matrix_product(h, weights[gate], biases[gate])) for gate in (0, 1))
    recalled = (
        reset * matrix_product(h, weights[2], biases[2])
        if variant
        else matrix_product(reset * h, weights[2], biases[2])
    )
    return [(1 - update) * f[1](inputs[2] + recalled) + update * h]


def _long_short_term(
    side: int, f: Any, x: Tensor, r: Tensor, bias: Tensor, h: Tensor, c: Tensor, peepholes: Any, variant: int
) -> list[Tensor]:
    entry, output, forget, candidate = _gates(x + matrix_product(h, r, bias), 4)
    peeks = peepholes and _gates(row_of(peepholes, 0, side), 3)
    entry = f[0](entry + peeks[0] * c if peeks else entry)
    c = (1 - entry if variant else f[0](forget + peeks[2] * c if peeks else forget)) * c + entry * f[1](candidate)
    # As in onnxruntime, the gates are clipped but the cell is not.
    return [f[0](output + peeks[1] * c if peeks else output) * f[2](c, clip=None), c]


onnx_op("RNN")(_layer(1, ("Tanh",), _plain))
onnx_op("GRU")(_layer(3, ("Sigmoid", "Tanh"), _gated))
onnx_op("LSTM")(_layer(4, ("Sigmoid", "Tanh", "Tanh"), _long_short_term, states=2))
