"""Matrix products."""

from mlirc.onnx.definitions import onnx_op
from mlirc.onnx.elements import is_float
from mlirc.onnx.scope import broadcast_shape, require, same
from mlirc.onnx.tensors import Tensor, contract


def matrix_product(a: Tensor, b: Tensor, initial: Tensor | None = None) -> Tensor:
    """As NumPy's `matmul`: a vector has no dimension for its rows or columns, and the batches broadcast."""
    require(a.rank > 0 and b.rank > 0, "does not take scalars")
    rows, columns = a.shape[-2:-1], b.shape[-1:] if b.rank > 1 else ()
    depth = same(a.shape[-1], b.shape[-min(b.rank, 2)], "inner sizes")
    batch = broadcast_shape(a.shape[:-2], b.shape[:-2])
    space = [*batch, *rows, *columns, depth]
    outer, last = len(batch) + len(rows), len(space) - 1
    left = a.broadcast_to([*batch, *rows, depth]).placed(space, [*range(outer), last])
    right = b.broadcast_to([*batch, depth, *columns]).placed(space, [*range(len(batch)), last, *range(outer, last)])
    return contract(left, right, [last], initial)


@onnx_op("MatMul")
def matmul(a: Tensor, b: Tensor) -> Tensor:
    return matrix_product(a, b)


def _scaled(x: Tensor, factor: float) -> Tensor:
    require(is_float(x.dtype) or float(factor).is_integer(), f"cannot scale integers by {factor}")
    return x if factor == 1 else x * factor


@onnx_op("Gemm")
def gemm(
    a: Tensor,
    b: Tensor,
    c: Tensor | None = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    transA: int = 0,
    transB: int = 0,
) -> Tensor:
    require(a.rank == b.rank == 2, f"needs two matrices, but has ranks {a.rank} and {b.rank}")
    a, b = a.transpose([1, 0]) if transA else a, b.transpose([1, 0]) if transB else b
    bias = _scaled(c, beta) if c and beta else None
    if alpha == 1:
        return matrix_product(a, b, bias)
    scaled = _scaled(matrix_product(a, b), alpha)
    return scaled + bias.broadcast_to(scaled.shape) if bias else scaled
