"""Sums of products of dense and sparse arrays: which functions to compile for one, and in what order to call them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import combinations
from math import prod
from typing import Any

import numpy as np

from mlirc.compiler.einsum.programs import LEVELS, Kind, program_text, result_kind
from mlirc.compiler.einsum.subscripts import Term, broadcast, terms_of
from mlirc.compiler.library import load_library
from mlirc.compiler.programs import program_of_text
from mlirc.syntax.reading import source_of

_MOST_REMEMBERED = 256
_ENTRIES_A_TRANSPOSED_ROW = 3
_WORK_OF_A_CALL = 10_000  # in products
_Outline = tuple[tuple[int, ...], Any, str | None, int]
"""An operand's shape and dtype, and if it is sparse SciPy's format and the bits of an index."""


@lru_cache(_MOST_REMEMBERED)
def _compiled(
    terms: tuple[Term, ...], result: Term, kinds: tuple[Kind, ...], out: Kind, dtype: Any, threads: int | None
) -> Any:
    text = program_text(terms, result, kinds, out, dtype)
    program = program_of_text(source_of(text, "<einsum>"))
    return load_library(program, threads=threads)["einsum"]


def _outline(array: Any) -> _Outline:
    if isinstance(array, np.ndarray):
        return array.shape, array.dtype, None, 0
    format = array.format
    indices = array.coords[0] if format == "coo" else array.indices if format in LEVELS else None
    return array.shape, array.dtype, format, 0 if indices is None else 8 * indices.itemsize


def _kind_of(outline: _Outline) -> Kind:
    shape, _, format, index_bits = outline
    if format is None or (len(shape) == 2 and format in LEVELS):
        return Kind(len(shape), format, index_bits)
    return Kind(len(shape), "csr" if len(shape) == 2 else "coo", 32 if max(shape) < 1 << 31 else 64)


def _best_pair(terms: Sequence[Term], result: Term, arrays: Sequence[Any]) -> tuple[tuple[int, int], Term] | None:
    """Two operands to multiply first, and the subscripts of their product, if that saves half of the work."""
    sizes = {letter: n for term, x in zip(terms, arrays, strict=True) for letter, n in zip(term, x.shape, strict=True)}
    densities = [x.size / max(prod(x.shape), 1) for x in arrays]  # SciPy's size is that of what is stored

    def work(numbers: Sequence[int], extra: Term = ()) -> float:
        letters = {letter for n in numbers for letter in terms[n]}.union(extra)
        return prod(sizes[letter] for letter in letters) * prod(densities[n] for n in numbers)

    best, least = None, work(range(len(terms))) / 2 - _WORK_OF_A_CALL
    for pair in combinations(range(len(terms)), 2) if least > 0 else ():
        rest = [n for n in range(len(terms)) if n not in pair]
        needed = {letter for n in rest for letter in terms[n]}.union(result)
        kept = tuple(letter for letter in dict.fromkeys(terms[pair[0]] + terms[pair[1]]) if letter in needed)
        size = max(prod(sizes[letter] for letter in kept), 1)
        is_sparse = result_kind([terms[n] for n in pair], [_kind_of(_outline(arrays[n])) for n in pair], kept).format
        stored = min(work(pair), size) if is_sparse else size
        if (cost := work(pair) + stored + work(rest, kept) * stored / size) < least:
            best, least = (pair, kept), cost
    return best


def _product(
    terms: tuple[Term, ...], result: Term, outlines: Sequence[_Outline], threads: int | None, out: Kind | None = None
) -> Any:
    """The function for operands that are all of one signless dtype."""
    kinds, dtype = list(map(_kind_of, outlines)), outlines[0][1]
    out = out or result_kind(terms, kinds, result)
    number, *others = [n for n, kind in enumerate(kinds) if kind.format] or [0]
    _, _, format, index_bits = outlines[number]
    is_summed = not out.format and len({*result}.union(*terms)) > len(result) and dtype.kind != "b"
    if format == "coo" and not others and is_summed and len({*terms[number]}) == len(terms[number]):
        kinds[number] = Kind(kinds[number].rank, "entries", index_bits)
    compiled = partial(_compiled, kinds=tuple(kinds), out=out, dtype=dtype, threads=threads)
    if not format or others:
        return compiled(terms, result)
    return _with_whole_rows(compiled, (*terms, result), [each[0] for each in outlines], number, bool(out.format))


def _with_whole_rows(
    compiled: Any, terms: tuple[Term, ...], shapes: Sequence[tuple[int, ...]], sparse: int, is_result_sparse: bool
) -> Any:
    """Transposes dense arrays so that each entry of the sparse one meets contiguous rows, where that pays."""
    sizes = {
        letter: n for term, shape in zip(terms, shapes, strict=False) for letter, n in zip(term, shape, strict=True)
    }
    orders = [sorted(range(len(term)), key=lambda axis: term[axis] not in terms[sparse]) for term in terms]
    turned = tuple(tuple(term[axis] for axis in order) for term, order in zip(terms, orders, strict=True))
    moved = [new for old, new in zip(terms, turned, strict=True) if old[-1:] != new[-1:] and sizes[new[-1]] > 1]
    if not moved or (is_result_sparse and turned[-1] != terms[-1]):
        return compiled(terms[:-1], terms[-1])
    rows = max(prod(sizes[letter] for letter in term if letter in terms[sparse]) for term in moved)
    back = [orders[-1].index(axis) for axis in range(len(orders[-1]))]

    def call(*arrays: Any) -> Any:
        if arrays[sparse].nnz < _ENTRIES_A_TRANSPOSED_ROW * rows:
            return compiled(terms[:-1], terms[-1])(*arrays)
        given = [each if n == sparse else each.transpose(orders[n]) for n, each in enumerate(arrays)]
        result = compiled(turned[:-1], turned[-1])(*given)
        return result if is_result_sparse else result.transpose(back)

    return call


def _pairs_first(terms: tuple[Term, ...], letters: Term, threads: int | None, *operands: Any) -> Any:
    arrays = list(operands)
    out = result_kind(terms, [_kind_of(_outline(each)) for each in arrays], letters)
    while len(arrays) > 2 and (step := _best_pair(terms, letters, arrays)):
        pair, kept = step
        factors = [arrays[n] for n in pair]
        product = _product(tuple(terms[n] for n in pair), kept, list(map(_outline, factors)), threads)(*factors)
        terms = (kept, *(term for n, term in enumerate(terms) if n not in pair))
        arrays = [product, *(array for n, array in enumerate(arrays) if n not in pair)]
    return _product(terms, letters, list(map(_outline, arrays)), threads, out)(*arrays)


@lru_cache(_MOST_REMEMBERED)
def _planned(subscripts: str, threads: int | None, *outlines: _Outline) -> Callable[..., Any]:
    shapes, dtypes = [each[0] for each in outlines], [each[1] for each in outlines]
    dtype = np.result_type(*dtypes)
    signless = np.dtype(f"i{dtype.itemsize}") if dtype.kind == "u" else dtype  # the bits come out the same
    if any(each != signless for each in dtypes):

        def converted(*arrays: Any) -> Any:
            arrays = tuple(each.astype(signless, copy=False) for each in arrays)
            return _planned(subscripts, threads, *map(_outline, arrays))(*arrays).astype(dtype, copy=False)

        return converted
    terms, letters = terms_of(subscripts, tuple(map(len, shapes)))
    terms = broadcast(terms, shapes)
    return (
        partial(_pairs_first, terms, letters, threads)
        if len(terms) > 2
        else _product(terms, letters, outlines, threads)
    )


def contract(subscripts: str, operands: Sequence[Any], threads: int | None) -> Any:
    arrays = [each if type(each) is np.ndarray or hasattr(each, "tocoo") else np.asarray(each) for each in operands]
    result = _planned(subscripts, threads, *map(_outline, arrays))(*arrays)
    return result if result.ndim else result[()]
