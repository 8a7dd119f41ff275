"""What the body of a linalg op computes for one output, where some operands store no entry."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from operator import and_, or_
from typing import Any, NamedTuple

from mlirc.dialects import linalg, sparse_tensor
from mlirc.dialects.arith.operators import all_of, any_of
from mlirc.ir import Builder, Op, Region, Value
from mlirc.ir.access import may_write
from mlirc.passes.sparse.flow import Flag, State, either, zero
from mlirc.passes.sparse.lattice import EVERYWHERE, NOWHERE, Lattice

SEMIRING = (sparse_tensor.Unary, sparse_tensor.Binary, sparse_tensor.Reduce, sparse_tensor.Select)


def _names(**by_dialect: str) -> set[str]:
    return {f"{dialect}.{name}" for dialect, names in by_dialect.items() for name in names.split()}


SUMS = _names(arith="addf addi", complex="add")
DIFFERENCES = _names(arith="subf subi", complex="sub")
PRODUCTS = _names(arith="mulf muli andi", complex="mul")
_ZERO_IS_NEUTRAL = SUMS | DIFFERENCES | _names(arith="ori xori maxui")
_SHIFTS = _names(arith="shli shrsi shrui")
_DIVISIONS = _names(arith="divf divsi divui remf remsi remui ceildivsi ceildivui floordivsi", complex="div")
_ZERO_OF_ZEROS = _ZERO_IS_NEUTRAL | _names(
    arith="""negf maximumf minimumf maxnumf minnumf maxsi minsi minui select extf truncf extsi extui trunci sitofp
        uitofp fptosi fptoui index_cast index_castui bitcast""",
    math="absf absi ceil floor round roundeven trunc sqrt cbrt erf expm1 log1p sin tan asin atan sinh tanh asinh atanh",
    complex="abs neg conj sign sqrt expm1 log1p sin tan tanh re im create neq",
)
_FALSE_OF_EQUALS = {"ne", "slt", "sgt", "ult", "ugt", "olt", "ogt", "one", "une", "uno", "false"}


class Entry(NamedTuple):
    value: Value
    """Zero where it is absent."""
    is_present: Flag = True


def is_zero(value: Value) -> bool:
    return value.constant is not None and value.constant.number == 0


def _uses(op: Op) -> list[Value]:
    return [value for each in (op, *op.walk()) for value in each.operands]


class Expression:
    def __init__(self, op: linalg.Structured, output: int) -> None:
        self.block = block = op.body.entry
        self.root: Value = block.terminator.operands[output - len(op.inputs)]
        self.old = block.arguments[output]
        self.ops: list[Op] = []
        needed = {self.root}
        for inner in reversed(block.ops[:-1]):
            if not needed.isdisjoint(inner.results) or (output == len(op.inputs) and may_write(inner)):
                self.ops.append(inner)
                needed.update(_uses(inner))
        self.ops.reverse()
        self.operands = [argument.index for argument in block.arguments if argument in needed]
        self.has_semiring = any(isinstance(inner, SEMIRING) for inner in self.ops)
        self.terms: list[Value] | None = None
        """If the output is only added to: what is added."""
        self.adders: list[Op] = []
        self._deciding: dict[Op, tuple[Callable[..., Any], Sequence[Value]]] = {}

    def find_terms(self) -> None:
        follows_old = {self.old}
        for inner in self.ops:
            if not follows_old.isdisjoint(_uses(inner)):
                follows_old.update(inner.results)
        value, terms, adders = self.root, [], []
        while value is not self.old:
            op = value.op
            if op is None or not (op.name in _ZERO_IS_NEUTRAL or isinstance(op, sparse_tensor.Reduce)):
                return
            value, term = op.operands[:2]
            if term in follows_old and op.name not in DIFFERENCES:
                value, term = term, value
            if term in follows_old or value not in follows_old:
                return
            terms.append(term)
            adders.append(op)
        self.terms, self.adders = terms, adders

    @property
    def is_monotone(self) -> bool:
        """Whether it has a value wherever its lattice holds."""
        for op in self.ops:
            if isinstance(op, sparse_tensor.Select) or (isinstance(op, SEMIRING) and op.regions[0].is_empty):
                return False
        return True

    def lattice(self, operands: Mapping[int, Lattice]) -> Lattice:
        """Where the terms have a value, or else the whole. An operand that is not given is present everywhere."""
        found = {self.block.arguments[number]: lattice for number, lattice in operands.items()}

        def of(value: Value) -> Lattice:
            return found.get(value, EVERYWHERE)

        for op in self.ops:
            if isinstance(op, SEMIRING):
                found[op.output] = _semiring_lattice(op, *map(of, op.operands[:2]))
            elif op.name in PRODUCTS:
                self._deciding[op] = all_of, op.operands
            elif op.name in _SHIFTS or (op.name in _DIVISIONS and of(op.operands[1]).is_everywhere):
                self._deciding[op] = all_of, op.operands[:1]
            elif op.name in _ZERO_OF_ZEROS or getattr(op, "predicate", None) in _FALSE_OF_EQUALS:
                self._deciding[op] = (
                    any_of,
                    [each for each in op.operands[op.name == "arith.select" :] if not is_zero(each)],
                )
            if op in self._deciding:
                join, values = self._deciding[op]
                lattices = map(of, values)
                found[op.results[0]] = reduce(and_, lattices) if join is all_of else reduce(or_, lattices, NOWHERE)
        if self.terms is None and is_zero(self.root):
            return NOWHERE
        return reduce(or_, map(of, [self.root] if self.terms is None else self.terms), NOWHERE)

    def build(self, b: Builder, operands: Mapping[int, Entry], index: Callable[[int], Value]) -> Entry:
        """The output's new element, and whether the terms, or else the whole, have a value. Call `lattice` first."""
        point = _Point(b)
        for number, entry in operands.items():
            point.define(self.block.arguments[number], entry)
        for op in self.ops:
            if isinstance(op, linalg.Index):
                point.define(op.result, Entry(index(op.dim)))
            elif isinstance(op, SEMIRING):
                point.define(op.output, point.semiring(op))
            elif op in self._deciding:
                point.define(op.results[0], point.decided(op, *self._deciding[op]))
            else:
                b.clone(op, point.values)
        deciding = [self.root] if self.terms is None else self.terms
        flag = any_of(*(point[each].is_present for each in deciding)) if self.has_semiring else True
        return Entry(point[self.root].value, flag)


def _semiring_lattice(op: Op, x: Lattice, y: Lattice = NOWHERE) -> Lattice:
    if isinstance(op, sparse_tensor.Unary):
        cases = [(x, not op.present_region.is_empty), (EVERYWHERE, not op.absent_region.is_empty)]
    elif isinstance(op, sparse_tensor.Binary):
        cases = [
            (x & y, not op.overlap_region.is_empty),
            (x, op.left_identity or not op.left_region.is_empty),
            (y, op.right_identity or not op.right_region.is_empty),
        ]
    else:
        return x | y
    return reduce(or_, (lattice for lattice, has_value in cases if has_value), NOWHERE)


class _Point:
    """The values of the body in one iteration."""

    def __init__(self, b: Builder) -> None:
        self.b = b
        self.values: dict[Any, Any] = {}
        self.flags: dict[Value, Flag] = {}

    def __getitem__(self, value: Value) -> Entry:
        return Entry(self.values.get(value, value), self.flags.get(value, True))

    def define(self, value: Value, entry: Entry) -> None:
        self.values[value], self.flags[value] = entry

    def decided(self, op: Op, join: Callable[..., Any], deciding: Sequence[Value]) -> Entry:
        b, flag = self.b, join(*(self[each].is_present for each in deciding))
        # A product with an absent entry is absent, also if the other factor is infinite or a divisor is zero.
        is_computed = flag if join is all_of else flag is not False
        (value,) = either(
            b, is_computed, lambda: b.clone(op, self.values).results, lambda: [zero(b, op.results[0].type)]
        )
        return Entry(value, flag)

    def _inlined(self, region: Region, *arguments: Entry) -> Value:
        *ops, end = region.entry.ops
        self.values.update(zip(region.entry.arguments, (each.value for each in arguments), strict=True))
        for op in ops:
            self.b.clone(op, self.values)
        return self[end.operands[0]].value

    def semiring(self, op: Op) -> Entry:
        b, x = self.b, self[op.x]

        def absent() -> State:
            return zero(b, op.output.type), False

        def case(region: Region, *arguments: Entry, is_identity: bool = False) -> Callable[[], State]:
            if is_identity:
                return lambda: (arguments[0].value, True)
            return absent if region.is_empty else lambda: (self._inlined(region, *arguments), True)

        if isinstance(op, sparse_tensor.Unary):
            return Entry(*either(b, x.is_present, case(op.present_region, x), case(op.absent_region)))
        if isinstance(op, sparse_tensor.Select):
            (is_kept,) = either(b, x.is_present, lambda: [self._inlined(op.region, x)], lambda: [False])
            return Entry(either(b, is_kept, lambda: [x.value], lambda: absent()[:1])[0], is_kept)
        y = self[op.y]
        if isinstance(op, sparse_tensor.Reduce):
            both, left, right = case(op.region, x, y), *(case(op.region, each, is_identity=True) for each in (x, y))
        else:
            both = case(op.overlap_region, x, y)
            left = case(op.left_region, x, is_identity=op.left_identity)
            right = case(op.right_region, y, is_identity=op.right_identity)
        with_x, without_x = (
            (lambda: either(b, y.is_present, both, left)),
            (lambda: either(b, y.is_present, right, absent)),
        )
        return Entry(*either(b, x.is_present, with_x, without_x))
