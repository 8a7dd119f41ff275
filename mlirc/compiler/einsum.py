"""Sums of products of dense and sparse arrays, compiled as linalg.generic ops."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations
from math import prod
from typing import Any, NamedTuple

import numpy as np

from mlirc.compiler.library import load_library
from mlirc.compiler.programs import program_of_text
from mlirc.syntax.grammars import parse_with
from mlirc.syntax.reading import source_of

_MOST_REMEMBERED = 256
_WORK_OF_A_CALL = 10_000  # in products
# By the kind of a dtype: its element type, zero, sum and product.
_ARITHMETIC = {
    "b": ("i1", "arith.constant 0", "arith.ori", "arith.andi"),
    "i": ("i{bits}", "arith.constant 0", "arith.addi", "arith.muli"),
    "f": ("f{bits}", "arith.constant 0.0", "arith.addf", "arith.mulf"),
    "c": ("complex<f{half}>", "complex.constant [0.0 : f{half}, 0.0 : f{half}]", "complex.add", "complex.mul"),
}
_LEVELS = {"csr": "d0: dense, d1: compressed", "csc": "d1: dense, d0: compressed"}

Term = tuple[str, ...]


class _Kind(NamedTuple):
    """All that the code depends on, of an operand."""

    rank: int
    format: str | None = None
    """None if it is dense."""
    index_bits: int = 0


@lru_cache(_MOST_REMEMBERED)
def _terms(subscripts: str, ranks: tuple[int, ...]) -> tuple[tuple[Term, ...], Term]:
    """Of the operands and of the result, with the axes of an ellipsis numbered from its end."""
    try:
        _, *parsed = parse_with("einsum.lark", subscripts)
    except ValueError as problem:
        raise ValueError(f"in the subscripts: {problem}") from None
    written = [tuple(letters) for rule, *letters in parsed if rule == "term"]
    if len(written) != len(ranks):
        raise ValueError(f"the subscripts are for {len(written)} operands, but there are {len(ranks)}")

    def spelled_out(term: Term, hidden: int) -> Term:
        axes = [f"...{number}" for number in range(hidden, 0, -1)]
        return tuple(each for letter in term for each in (axes if letter == "..." else [letter]))

    terms = [spelled_out(term, rank - len(term) + 1) for term, rank in zip(written, ranks, strict=True)]
    for number, (term, rank) in enumerate(zip(terms, ranks, strict=True)):
        if len(term) != rank:
            raise ValueError(
                f"operand {number} has {rank} dimensions, but its subscripts are '{''.join(written[number])}'"
            )
    used = [letter for term in terms for letter in term]
    hidden = len({letter for letter in used if not letter.isalpha()})
    single = sorted(letter for letter in used if letter.isalpha() and used.count(letter) == 1)
    stated = parsed[-1][1][1:] if parsed[-1][0] == "result" else ("...", *single)
    result = spelled_out(stated, hidden)
    if hidden and "..." not in stated:
        raise ValueError("the result must have an ellipsis, as an operand's stands for dimensions")
    for letter in result:
        if letter not in used or result.count(letter) > 1:
            raise ValueError(f"the result's subscript '{letter}' must appear in an operand, and once in the result")
    return tuple(terms), result


def _result_kind(terms: Sequence[Term], kinds: Sequence[_Kind], result: Term) -> _Kind:
    sparse = [kind for kind in kinds if kind.format]
    covered = {letter for term, kind in zip(terms, kinds, strict=True) if kind.format for letter in term}
    if len(result) < 2 or not covered.issuperset(result):
        return _Kind(len(result))
    format = "coo" if len(result) > 2 else "csc" if all(kind.format == "csc" for kind in sparse) else "csr"
    return _Kind(len(result), format, max(kind.index_bits for kind in sparse))


def _type(kind: _Kind, element: str) -> str:
    if not kind.format:
        return f"tensor<{'?x' * kind.rank}{element}>"
    dimensions = [f"d{axis}" for axis in range(kind.rank)]
    levels = _LEVELS.get(kind.format) or ", ".join(f"{each}: compressed" for each in dimensions)
    fields = (
        f"map = ({', '.join(dimensions)}) -> ({levels}), posWidth = {kind.index_bits}, crdWidth = {kind.index_bits}"
    )
    return f"tensor<{'?x' * kind.rank}{element}, #sparse_tensor.encoding<{{{fields}}}>>"


def _program(terms: Sequence[Term], result: Term, kinds: Sequence[_Kind], result_kind: _Kind, dtype: Any) -> str:
    if dtype.kind not in _ARITHMETIC or dtype.itemsize > (16 if dtype.kind == "c" else 8):
        raise TypeError(f"einsum cannot compute with dtype {dtype}")
    widths = {"bits": 8 * dtype.itemsize, "half": 4 * dtype.itemsize}
    element, zero, add, multiply = (each.format(**widths) for each in _ARITHMETIC[dtype.kind])
    types, out = [_type(kind, element) for kind in kinds], _type(result_kind, element)
    loops = {letter: f"d{n}" for n, letter in enumerate(dict.fromkeys(each for t in (*terms, result) for each in t))}
    lines = []
    for letter in result:
        number = next(number for number, term in enumerate(terms) if letter in term)
        lines.append(f"%axis_{loops[letter]} = arith.constant {terms[number].index(letter)} : index")
        lines.append(f"%{loops[letter]} = tensor.dim %in{number}, %axis_{loops[letter]} : {types[number]}")
    lines.append(f"%empty = tensor.empty({', '.join(f'%{loops[letter]}' for letter in result)}) : {out}")
    if not result_kind.format:
        lines.append(f"%zero = {zero} : {element}")
        lines.append(f"%zeros = linalg.fill ins(%zero : {element}) outs(%empty : {out}) -> {out}")
    maps = [
        f"affine_map<({', '.join(loops.values())}) -> ({', '.join(map(loops.__getitem__, t))})>"
        for t in (*terms, result)
    ]
    iterators = ['"parallel"' if letter in result else '"reduction"' for letter in loops]
    numbers, last = range(len(terms)), len(terms) - 1
    products = [f"%p{n} = {multiply} %p{n - 1}, %x{n} : {element}" for n in numbers[1:]]
    # With nothing to sum over, the sum with zero would only hide from the compiler that the op is elementwise.
    total = f"%sum = {add} %old, %p{last} : {element}" if len(loops) > len(result) else ""
    return f"""func.func @einsum({", ".join(f"%in{n}: {types[n]}" for n in numbers)}) -> {out} {{
      {" ".join(lines)}
      %result = linalg.generic {{indexing_maps = [{", ".join(maps)}], iterator_types = [{", ".join(iterators)}]}}
          ins({", ".join(f"%in{n}" for n in numbers)} : {", ".join(types)})
          outs({"%empty" if result_kind.format else "%zeros"} : {out}) {{
        ^bb0({", ".join(f"%{'x' if n else 'p'}{n}: {element}" for n in numbers)}, %old: {element}):
          {" ".join(products)} {total}
          linalg.yield {"%sum" if total else f"%p{last}"} : {element}
      }} -> {out}
      return %result : {out}
    }}"""


@lru_cache(_MOST_REMEMBERED)
def _compiled(
    terms: tuple[Term, ...], result: Term, kinds: tuple[_Kind, ...], out: _Kind | None, dtype: Any, threads: int | None
) -> Any:
    text = _program(terms, result, kinds, out or _result_kind(terms, kinds, result), dtype)
    program = program_of_text(source_of(text, "<einsum>"))
    return load_library(program, threads=threads)["einsum"]


def _kind_of(array: Any) -> _Kind:
    if isinstance(array, np.ndarray):
        return _Kind(array.ndim)
    if array.ndim == 2 and array.format in _LEVELS:
        return _Kind(2, array.format, 8 * array.indices.itemsize)
    return _Kind(array.ndim, "csr" if array.ndim == 2 else "coo", 32 if max(array.shape) < 1 << 31 else 64)


def _broadcast(terms: tuple[Term, ...], arrays: Sequence[Any]) -> tuple[Term, ...]:
    """An axis of size 1 whose subscript stands for more elsewhere gets a subscript of its own, to be summed over."""
    sizes: dict[str, int] = {}
    stretched = set()
    for term, array in zip(terms, arrays, strict=True):
        for letter, size in zip(term, array.shape, strict=True):
            if (other := sizes.setdefault(letter, size)) != size:
                if 1 not in (size, other) or term.count(letter) > 1:
                    raise ValueError(f"subscript '{letter[:3]}' stands for both {other} and {size} elements")
                sizes[letter] = size * other
                stretched.add(letter)
    if not stretched:
        return terms
    return tuple(
        tuple(
            f"{letter} of one" if size == 1 and letter in stretched else letter
            for letter, size in zip(term, array.shape, strict=True)
        )
        for term, array in zip(terms, arrays, strict=True)
    )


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
        is_sparse = _result_kind([terms[n] for n in pair], [_kind_of(arrays[n]) for n in pair], kept).format
        stored = min(work(pair), size) if is_sparse else size
        if (cost := work(pair) + stored + work(rest, kept) * stored / size) < least:
            best, least = (pair, kept), cost
    return best


def contract(subscripts: str, operands: Sequence[Any], threads: int | None) -> Any:
    arrays = [each if hasattr(each, "tocoo") else np.asarray(each) for each in operands]
    dtype = np.result_type(*[each.dtype for each in arrays])
    signless = np.dtype(f"i{dtype.itemsize}") if dtype.kind == "u" else dtype  # the bits come out the same
    arrays = [each if each.dtype == signless else each.astype(signless) for each in arrays]
    terms, letters = _terms(subscripts, tuple([each.ndim for each in arrays]))
    terms = _broadcast(terms, arrays)

    def product(terms: tuple[Term, ...], letters: Term, arrays: Sequence[Any], out: _Kind | None = None) -> Any:
        return _compiled(terms, letters, tuple(map(_kind_of, arrays)), out, signless, threads)(*arrays)

    out = _result_kind(terms, list(map(_kind_of, arrays)), letters) if len(arrays) > 2 else None
    while len(arrays) > 2 and (step := _best_pair(terms, letters, arrays)):
        pair, kept = step
        partial = product(tuple(terms[n] for n in pair), kept, [arrays[n] for n in pair])
        terms = (kept, *(term for n, term in enumerate(terms) if n not in pair))
        arrays = [partial, *(array for n, array in enumerate(arrays) if n not in pair)]
    result = product(terms, letters, arrays, out)
    result = result if signless is dtype else result.astype(dtype)
    return result if result.ndim else result[()]
