"""Tells which run-time sizes are equal, by reading each as a polynomial in the values that it was computed from."""

from __future__ import annotations

from collections import ChainMap, Counter
from math import prod
from typing import Any

from mlirc.dialects import arith
from mlirc.dialects.arith.operators import Index
from mlirc.ir import Value
from mlirc.ir.attributes import IntegerAttr
from mlirc.ir.types import i64, index

Form = frozenset[tuple[tuple[int, ...], int]]
"""Terms, each the numbers of its atoms in order and a coefficient."""

MOST_TERMS = 16


def _collect(terms: Any) -> Form:
    total: Counter[tuple[int, ...]] = Counter()
    for atoms, coefficient in terms:
        total[tuple(sorted(atoms))] += coefficient
    return frozenset(term for term in total.items() if term[1])


def _newest_atom(form: Form) -> int:
    return max((atoms[-1] for atoms, _ in form if atoms), default=-1)


class Sizes:
    """What is known at one place in a block. A nested region starts from its `outer`, and does not change it."""

    def __init__(self, outer: Sizes | None = None) -> None:
        self.atoms: list[Value] = outer.atoms if outer else []
        self.facts: Any = ChainMap({}, outer.facts) if outer else {}

    def form(self, size: Index) -> Form:
        if not isinstance(size, Value):
            return _collect([((), size)])
        if size not in self.facts:
            self.facts[size] = self._analyse(size)
        form = self.facts[size]
        while ("equals", form) in self.facts:
            form = self.facts["equals", form]
        return form

    def _analyse(self, value: Value) -> Form:
        op, constant = value.op, value.constant
        if isinstance(constant, IntegerAttr):
            return self.form(constant.value)
        key: Any = ("atom", value)
        if op and isinstance(op, arith.Elementwise) and len(op.results) == 1:
            forms = list(map(self.form, op.operands))
            if {value.type, *op.operand_types} <= {index, i64} and max(map(len, forms)) <= MOST_TERMS:
                if isinstance(op, arith.IndexCast):
                    return forms[0]
                if isinstance(op, arith.MulI):
                    return _collect((a + b, m * n) for a, m in forms[0] for b, n in forms[1])
                if isinstance(op, arith.AddI | arith.SubI):
                    sign = 1 if isinstance(op, arith.AddI) else -1
                    return _collect([*forms[0], *((atoms, sign * n) for atoms, n in forms[1])])
            key = (op.name, value.type, *op.attributes.values(), *forms)
        if key not in self.facts:
            self.facts[key] = frozenset({((len(self.atoms),), 1)})
            self.atoms.append(value)
        return self.facts[key]

    def canonical(self, size: Index) -> Index:
        """An integer where it is known; else the first index value that was seen to equal `size`."""
        if not isinstance(size, Value):
            return size
        form = self.form(size)
        if _newest_atom(form) < 0:
            return sum(coefficient for _, coefficient in form)
        return self.facts.setdefault(("value", form), size)

    def extent(self, size: Index) -> Index:
        """The canonical form of the size of a tensor, which from now on is known not to be negative."""
        size = self.canonical(size)
        if isinstance(size, Value):
            self.facts["natural", self.form(size)] = True
        return size

    def is_natural(self, size: Index) -> bool:
        """Whether it is known not to be negative."""
        form = self.form(size)
        return ("natural", form) in self.facts or all(
            coefficient > 0 and all(("natural", frozenset({((atom,), 1)})) in self.facts for atom in atoms)
            for atoms, coefficient in form
        )

    def assume_equal(self, first: Index, second: Index) -> None:
        older, newer = sorted((self.form(self.canonical(each)) for each in (first, second)), key=_newest_atom)
        if older != newer:
            self.facts["equals", newer] = older

    def exact_quotient(self, dividend: Index, divisor: Index) -> Index | None:
        """Where both are products, and the first has all the factors of the second."""
        forms = self.form(dividend), self.form(divisor)
        if len(forms[0]) != 1 or len(forms[1]) != 1:
            return None
        ((above, multiple),), ((below, factor),) = forms
        left = [self.atoms[atom] for atom in (Counter(above) - Counter(below)).elements()]
        if multiple % factor or len(left) != len(above) - len(below) or any(each.type is not index for each in left):
            return None
        return self.canonical(prod(left, start=multiple // factor))
