"""The layers of language models."""

from collections.abc import Iterator
from typing import Any, Literal

from mlirc.dialects.arith.operators import Index, quotient
from mlirc.ir.types import f32, i1, i64
from mlirc.onnx.definitions import onnx_op
from mlirc.onnx.elements import element_type, widened
from mlirc.onnx.movement import (
    checked_indices,
    concatenated,
    gathered,
    narrowed,
    padded,
    ranked,
    replaced,
    row_of,
    split_axis,
)
from mlirc.onnx.ops.elementwise import sigmoid
from mlirc.onnx.ops.normalisation import softmax
from mlirc.onnx.ops.products import matrix_product, transposed
from mlirc.onnx.ops.windows import Window, convolve
from mlirc.onnx.scalars import equal, exp, scalar, sqrt, tanh, where
from mlirc.onnx.scope import require, require_at_least, same, same_shape
from mlirc.onnx.sequential import repeat, with_row
from mlirc.onnx.tensors import NotConstant, Tensor, full, loops, positions

_MASKED = float("-inf")


def _by_head(x: Tensor, heads: int) -> Tensor:
    """With the shape (batch, head, position, element)."""
    return x if ranked(x, 3, 4).rank == 4 else split_axis(x, 2, heads).transpose([0, 2, 1, 3])


def _heads_joined(x: Tensor) -> Tensor:
    return x.transpose([0, 2, 1, 3]).reshape([x.shape[0], x.shape[2], x.shape[1] * x.shape[3]])


def _shared_by(x: Tensor, heads: Index) -> Tensor:
    """Each head repeated, to make that many."""
    require_at_least(x.shape[1], 1, "has no heads")
    repeats = quotient(heads, x.shape[1])
    same(repeats * x.shape[1], heads, "numbers of heads once they are shared")
    repeated = x.placed(replaced(x.shape, 1, x.shape[1], repeats), [0, 1, *range(3, x.rank + 1)])
    return repeated.reshape(replaced(x.shape, 1, heads))


@onnx_op("Attention")
def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None = None,
    past_key: Tensor | None = None,
    past_value: Tensor | None = None,
    lengths: Tensor | None = None,
    *,
    is_causal: int = 0,
    kv_num_heads: int = 0,
    left_window_size: int = -1,
    q_num_heads: int = 0,
    qk_matmul_output_mode: Literal[0, 1, 2, 3] = 0,
    right_window_size: int = -1,
    scale: float | None = None,
    softcap: float = 0.0,
    softmax_precision: int | None = None,
) -> Iterator[Tensor]:
    q, k, v = _by_head(query, q_num_heads).widen(), _by_head(key, kv_num_heads), _by_head(value, kv_num_heads)
    k, v = concatenated([past_key, k], 2) if past_key else k, concatenated([past_value, v], 2) if past_value else v
    factor = 1 / sqrt(scalar(q.shape[3], q.dtype)) if scale is None else scale
    raw = matrix_product(q, transposed(_shared_by(k.widen(), q.shape[1]))) * factor
    scores = capped = raw.map(lambda each: tanh(each / softcap) * softcap) if softcap else raw
    barred = []
    if mask:
        bias = where(mask, scalar(0, q.dtype), _MASKED) if mask.dtype is i1 else mask.cast(q.dtype)
        bias = bias.unsqueeze(range(max(4 - bias.rank, 0)))
        require_at_least(k.shape[2], ranked(bias, 4).shape[3], "has a mask that is longer than its keys")
        bias = padded(bias, [0] * 4, [0, 0, 0, k.shape[2] - bias.shape[3]], _MASKED).broadcast_to(raw.shape)
        scores, barred = scores + bias, [equal(bias, _MASKED)]
    *_, rows, columns = positions(raw.shape)
    offset = past_key.shape[2] if past_key else 0
    if lengths:
        ends = lengths.cast(i64).broadcast_to(raw.shape[:1]).placed(raw.shape, [0])
        barred.append(columns >= ends)
        offset = offset if past_key else ends - q.shape[2]
    for reach, sign in ((0 if is_causal else right_window_size, 1), (left_window_size, -1)):
        if reach >= 0:
            barred.append(
                columns.map(lambda j, i, first, reach, sign: (j - i - first) * sign > reach, rows, offset, reach, sign)
            )
    for each in barred:
        scores = where(each, _MASKED, scores)
    weights = softmax(scores.cast(widened(element_type(softmax_precision)) if softmax_precision else q.dtype), 3).cast(
        q.dtype
    )
    if barred:
        weights = where(equal(scores.max(3, keepdims=True), _MASKED), 0, weights)
    result = matrix_product(weights, _shared_by(v.cast(q.dtype), q.shape[1])).cast(query.dtype)
    yield from (result if query.rank == 4 else _heads_joined(result), k, v)
    yield (raw, capped, scores, weights)[qk_matmul_output_mode].cast(query.dtype)


@onnx_op("LinearAttention")
def linear_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    past: Tensor | None = None,
    decay: Tensor | None = None,
    beta: Tensor | None = None,
    *,
    chunk_size: int = 64,
    kv_num_heads: int,
    q_num_heads: int,
    scale: float = 0.0,
    update_rule: Literal["linear", "gated", "delta", "gated_delta"] = "gated_delta",
    v_num_heads: int = 0,
    output_count: int,
) -> Iterator[Tensor]:
    heads = v_num_heads or kv_num_heads
    require(
        ("gated" in update_rule) == bool(decay) and ("delta" in update_rule) == bool(beta),
        f"has the wrong operands for rule '{update_rule}'",
    )
    q, k, v = (
        _by_head(ranked(x, 3).cast(f32), n) for x, n in ((query, q_num_heads), (key, kv_num_heads), (value, heads))
    )
    q, k = _shared_by(q, max(q_num_heads, heads)), _shared_by(k, heads)
    batch, _, length = same_shape(k.shape[:3], v.shape[:3])
    same_shape([q.shape[0], *q.shape[2:]], [batch, *k.shape[2:]])
    gates = decay and exp(_by_head(ranked(decay, 3).cast(f32), heads)).broadcast_to(k.shape)
    rates = beta and beta.cast(f32).broadcast_to([batch, length, heads])
    shape, dtype = [batch, heads, k.shape[3], v.shape[3]], past.dtype if past else query.dtype

    def step(t: Index, state: Tensor, outputs: Tensor, *history: Tensor) -> list[Tensor]:
        state = state * row_of(gates, 2, t).unsqueeze([3]) if gates else state
        k_t, change = narrowed(k, 2, t, 1), narrowed(v, 2, t, 1)
        if rates:
            change = (change - matrix_product(k_t, state)) * row_of(rates, 1, t).unsqueeze([2, 3])
        state = state + transposed(k_t) * change
        output = row_of(matrix_product(narrowed(q, 2, t, 1), _shared_by(state, q.shape[1])), 2, 0)
        return [state, with_row(outputs, 2, t, output), *(with_row(each, 1, t, state) for each in history)]

    start = [
        past.cast(f32).broadcast_to(shape) if past else full(shape, 0, f32),
        full([*q.shape[:3], v.shape[3]], 0, f32),
    ]
    state, outputs, *history = repeat(
        length, start + [full([batch, length, *shape[1:]], 0, f32)] * (output_count > 2), step
    )
    yield _heads_joined(outputs * (scale or 1 / sqrt(scalar(k.shape[3], f32)))).cast(query.dtype)
    yield from (each.cast(dtype) for each in (state, *history))


@onnx_op("RotaryEmbedding")
def rotary_embedding(
    x: Tensor,
    cosines: Tensor,
    sines: Tensor,
    position_ids: Tensor | None = None,
    *,
    interleaved: int = 0,
    num_heads: int = 0,
    rotary_embedding_dim: int = 0,
) -> Tensor:
    y = _by_head(x, num_heads)
    outer, turned = y.shape[:3], rotary_embedding_dim or y.shape[3]
    require(rotary_embedding_dim >= 0, "has a negative number of elements to rotate")
    require_at_least(y.shape[3], turned, "rotates more elements than a head has")
    pairs = split_axis(narrowed(y, 3, 0, turned), 3, 2)
    half, axis = pairs.shape[4], 4 if interleaved else 3
    pairs = pairs.reshape([*outer, half, 2]) if interleaved else pairs
    if position_ids:
        cosines, sines = (
            gathered(t, checked_indices(position_ids, ranked(t, 2).shape[0]), 0) for t in (cosines, sines)
        )
    cos, sin = (ranked(table, 3).unsqueeze([1]).broadcast_to([*outer, half]) for table in (cosines, sines))
    a, b = row_of(pairs, axis, 0), row_of(pairs, axis, 1)
    rotated = concatenated([each.unsqueeze([axis]) for each in (a * cos - b * sin, a * sin + b * cos)], axis)
    y = concatenated([rotated.reshape([*outer, turned]), narrowed(y, 3, turned, y.shape[3] - turned)], 3)
    return y if x.rank == 4 else _heads_joined(y)


@onnx_op("CausalConvWithState")
def causal_conv(
    x: Tensor,
    w: Tensor,
    bias: Tensor | None = None,
    past: Tensor | None = None,
    *,
    activation: Literal["none", "silu", "swish"] = "none",
    dilation: int = 1,
) -> Any:
    (batch, channels, length), kernel = ranked(x, 3).shape, ranked(w, 3).shape[2]
    if not isinstance(w.shape[0], int):
        raise NotConstant("needs to know its number of channels", w)
    require(dilation > 0, f"cannot have the dilation {dilation}")
    require_at_least(kernel, 1, "has an empty kernel")
    shape = [batch, channels, (kernel - 1) * dilation]
    whole = concatenated([past.broadcast_to(shape) if past else full(shape, 0, x.dtype), x], 2)
    y = x
    if x.size != 0:
        y = convolve(
            whole.widen(),
            w.widen(),
            bias and bias.widen(),
            Window(whole, [kernel], (), (dilation,), (), "VALID"),
            w.shape[0],
        )
    return (y if activation == "none" else y * sigmoid(y)).cast(x.dtype), narrowed(whole, 2, length, shape[2])


@onnx_op("GroupedMatMul")
def grouped_matmul(
    x: Tensor, weights: Tensor, groups: Tensor, bias: Tensor | None = None, *, transB: int = 0
) -> Tensor:
    weights = transposed(ranked(weights, 3)) if transB else ranked(weights, 3)
    (count, _, width), rows = weights.shape, same(ranked(x, 2).shape[0], ranked(groups, 2).shape[0], "numbers of rows")
    chosen = checked_indices(groups, count)
    space = [rows, groups.shape[1], width, same(x.shape[1], weights.shape[1], "inner sizes")]
    *_, columns, depths = positions(space)

    def step(each: Any, group: Any, k: Any, n: Any, total: Any) -> Any:
        return total + each.widen() * weights.read(group, k, n).widen()

    start = (
        gathered(bias.broadcast_to([count, width]), chosen, 0).widen() if bias else full(space[:3], 0, widened(x.dtype))
    )
    return loops(step, [x.placed(space, [0, 3]), chosen.placed(space, [0, 1]), depths, columns], [3], start).cast(
        x.dtype
    )
