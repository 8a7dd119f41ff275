"""The determinant."""

from mlirc.dialects.arith.operators import Index
from mlirc.onnx.definitions import onnx_op
from mlirc.onnx.elements import is_float
from mlirc.onnx.movement import row_of
from mlirc.onnx.scalars import Scalar, absolute, equal, where
from mlirc.onnx.scope import product, require, same
from mlirc.onnx.sequential import repeat
from mlirc.onnx.tensors import Tensor, arange, full, positions


@onnx_op("Det")
def determinant(x: Tensor) -> Tensor:
    """By Gaussian elimination with partial pivoting, on all the matrices at once."""
    require(x.rank > 1 and is_float(x.dtype), f"needs matrices of floats, but has '{x.type}'")
    size, count = same(x.shape[-2], x.shape[-1], "numbers of rows and columns"), product(x.shape[:-2])
    matrices, rows = x.widen().reshape([count, size, size]), arange(size)

    def eliminate(k: Index, a: Tensor, total: Tensor) -> list[Tensor]:
        heights = where(rows < k, -1, absolute(row_of(a, 2, k)))
        # A NaN is below nothing, so there is always a pivot, and it spreads.
        best = where((heights < heights.max(1, keepdims=True)) | (rows < k), size - 1, rows).min(1)
        pivots = arange(count).map(lambda n, row: a.read(n, row, k), best)

        def element(n: Scalar, i: Scalar, j: Scalar, row: Scalar, pivot: Scalar) -> Scalar:
            own = where(equal(i, row), k, i)
            return a.read(n, own, j) - a.read(n, own, k) / where(equal(pivot, 0), 1, pivot) * a.read(n, row, j)

        reduced = Tensor.elementwise(element, *positions(a.shape), *(y.placed(a.shape, [0]) for y in (best, pivots)))
        return [reduced, total * where(equal(best, k), pivots, -pivots)]

    _, total = repeat(size, [matrices, full([count], 1, matrices.dtype)], eliminate)
    return total.cast(x.dtype).reshape(x.shape[:-2])
