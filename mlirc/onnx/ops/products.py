"""Matrix products."""

from itertools import chain

from mlirc.dialects.arith.operators import Index
from mlirc.onnx.definitions import onnx_op
from mlirc.onnx.elements import is_float
from mlirc.onnx.scope import broadcast_shape, broadcast_size, require, same
from mlirc.onnx.tensors import Tensor, contract, full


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


def transposed(x: Tensor) -> Tensor:
    return x.transpose([*range(x.rank - 2), x.rank - 1, x.rank - 2])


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
    require(b.rank == 2, f"needs a matrix as its second operand, but has rank {b.rank}")
    a, b = transposed(a) if transA and a.rank > 1 else a, transposed(b) if transB else b
    bias = _scaled(c, beta) if c and beta else None
    if alpha == 1:
        return matrix_product(a, b, bias)
    scaled = _scaled(matrix_product(a, b), alpha)
    return scaled + bias.broadcast_to(scaled.shape) if bias else scaled


def _letters(term: str, rank: int) -> list[str | int]:
    """What names each axis. Those of an ellipsis are numbered from its end, so that they broadcast."""
    before, dots, after = term.partition("...")
    hidden = rank - len(before + after)
    is_valid = all(map(str.isalpha, before + after)) and (hidden >= 0 if dots else hidden == 0)
    require(is_valid, f"has the term '{term}' for a tensor of rank {rank}")
    return [*before, *range(-hidden, 0), *after]


@onnx_op("Einsum")
def einsum(first: Tensor, *others: Tensor, equation: str) -> Tensor:
    operands = [first, *others]
    inputs, arrow, output = equation.replace(" ", "").partition("->")
    require(inputs.count(",") == len(others), f"has the equation '{equation}' for {len(operands)} operands")
    terms = [_letters(term, x.rank) for term, x in zip(inputs.split(","), operands, strict=True)]
    sizes: dict[str | int, Index] = {}
    for term, x in zip(terms, operands, strict=True):
        for letter, size in zip(term, x.shape, strict=True):
            sizes[letter] = broadcast_size(sizes.get(letter, 1), size)
    output = (
        output
        if arrow
        else "..." + "".join(sorted(each for each in inputs if each.isalpha() and inputs.count(each) == 1))
    )
    hidden = sum(isinstance(letter, int) for letter in sizes) if "..." in output else 0
    kept = _letters(output, len(output.replace("...", "")) + hidden)
    require(len(set(kept) & set(sizes)) == len(kept), f"has the invalid output '{output}'")
    total, letters = full([], 1, first.dtype), terms[0][:0]
    for position, (term, x) in enumerate(zip(terms, operands, strict=True)):
        x, needed = x.broadcast_to([sizes[each] for each in term]), dict.fromkeys(chain(kept, *terms[position + 1 :]))
        if not position and others:
            total, letters = x, term
            continue
        remaining = [each for each in needed if each in (*letters, *term)]
        loops = [*remaining, *(each for each in dict.fromkeys([*letters, *term]) if each not in needed)]
        left, right = (
            y.placed([sizes[each] for each in loops], map(loops.index, own)) for y, own in ((total, letters), (x, term))
        )
        summed = range(len(remaining), len(loops))
        total, letters = contract(left, right, summed) if others else right.sum(summed), remaining
    return total
