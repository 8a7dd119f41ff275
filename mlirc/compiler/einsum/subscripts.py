"""What the subscripts of an einsum say of each operand."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from mlirc.syntax.grammars import parse_with

Term = tuple[str, ...]


@lru_cache(256)
def terms_of(subscripts: str, ranks: tuple[int, ...]) -> tuple[tuple[Term, ...], Term]:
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


def broadcast(terms: tuple[Term, ...], shapes: Sequence[tuple[int, ...]]) -> tuple[Term, ...]:
    """An axis of size 1 whose subscript stands for more elsewhere gets a subscript of its own, to be summed over."""
    sizes: dict[str, int] = {}
    stretched = set()
    for term, shape in zip(terms, shapes, strict=True):
        for letter, size in zip(term, shape, strict=True):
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
            for letter, size in zip(term, shape, strict=True)
        )
        for term, shape in zip(terms, shapes, strict=True)
    )
