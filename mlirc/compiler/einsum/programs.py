"""An einsum as the text of a function with one linalg.generic."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from mlirc.compiler.einsum.subscripts import Term

# By the kind of a dtype: its element type, zero, sum and product.
_ARITHMETIC = {
    "b": ("i1", "arith.constant 0", "arith.ori", "arith.andi"),
    "i": ("i{bits}", "arith.constant 0", "arith.addi", "arith.muli"),
    "f": ("f{bits}", "arith.constant 0.0", "arith.addf", "arith.mulf"),
    "c": ("complex<f{half}>", "complex.constant [0.0 : f{half}, 0.0 : f{half}]", "complex.add", "complex.mul"),
}
LEVELS = {"csr": "d0: dense, d1: compressed", "csc": "d1: dense, d0: compressed"}


class Kind(NamedTuple):
    """All that the code depends on, of an operand."""

    rank: int
    format: str | None = None
    """None if it is dense. `entries` are in no order and may repeat, and `coo` is a tree of sorted ones."""
    index_bits: int = 0


def result_kind(terms: Sequence[Term], kinds: Sequence[Kind], result: Term) -> Kind:
    sparse = [kind for kind in kinds if kind.format]
    covered = {letter for term, kind in zip(terms, kinds, strict=True) if kind.format for letter in term}
    if len(result) < 2 or not covered.issuperset(result):
        return Kind(len(result))
    format = "coo" if len(result) > 2 else "csc" if all(kind.format == "csc" for kind in sparse) else "csr"
    return Kind(len(result), format, max(kind.index_bits for kind in sparse))


def _type(kind: Kind, element: str) -> str:
    if not kind.format:
        return f"tensor<{'?x' * kind.rank}{element}>"
    dimensions = [f"d{axis}" for axis in range(kind.rank)]
    formats = ["compressed"] * kind.rank
    if kind.format == "entries":
        formats = ["compressed(nonunique, nonordered)", *["singleton(nonunique, nonordered, soa)"] * (kind.rank - 1)]
    levels = LEVELS.get(kind.format) or ", ".join(map(": ".join, zip(dimensions, formats, strict=True)))
    widths = f"posWidth = {64 if kind.format == 'entries' else kind.index_bits}, crdWidth = {kind.index_bits}"
    fields = f"map = ({', '.join(dimensions)}) -> ({levels}), {widths}"
    return f"tensor<{'?x' * kind.rank}{element}, #sparse_tensor.encoding<{{{fields}}}>>"


def program_text(terms: Sequence[Term], result: Term, kinds: Sequence[Kind], output: Kind, dtype: Any) -> str:
    if dtype.kind not in _ARITHMETIC or dtype.itemsize > (16 if dtype.kind == "c" else 8):
        raise TypeError(f"einsum cannot compute with dtype {dtype}")
    widths = {"bits": 8 * dtype.itemsize, "half": 4 * dtype.itemsize}
    element, zero, add, multiply = (each.format(**widths) for each in _ARITHMETIC[dtype.kind])
    types, out = [_type(kind, element) for kind in kinds], _type(output, element)
    loops = {letter: f"d{n}" for n, letter in enumerate(dict.fromkeys(each for t in (*terms, result) for each in t))}
    lines = []
    for letter in result:
        number = next(number for number, term in enumerate(terms) if letter in term)
        lines.append(f"%axis_{loops[letter]} = arith.constant {terms[number].index(letter)} : index")
        lines.append(f"%{loops[letter]} = tensor.dim %in{number}, %axis_{loops[letter]} : {types[number]}")
    lines.append(f"%empty = tensor.empty({', '.join(f'%{loops[letter]}' for letter in result)}) : {out}")
    if not output.format:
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
          outs({"%empty" if output.format else "%zeros"} : {out}) {{
        ^bb0({", ".join(f"%{'x' if n else 'p'}{n}: {element}" for n in numbers)}, %old: {element}):
          {" ".join(products)} {total}
          linalg.yield {"%sum" if total else f"%p{last}"} : {element}
      }} -> {out}
      return %result : {out}
    }}"""
