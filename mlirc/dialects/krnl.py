"""Loop nests, kept apart from their schedule.

`define_loops` makes a handle for each loop. The region of `optimize_loops` splits and marks handles, and returns
them in the order in which they are to nest. `iterate` gives the original loops their bounds and a body.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from mlirc.dialects.arith.operators import Index, as_value, known
from mlirc.ir import (
    Attr,
    Body,
    Builder,
    Derived,
    Dialect,
    Op,
    Operand,
    Operands,
    OptionalOperand,
    Result,
    Results,
    Type,
    Value,
)
from mlirc.ir.affine import AffineMap, symbol
from mlirc.ir.constraints import Constraint, RankedMemRef
from mlirc.ir.kinds import ArrayOf, Map, Number, Symbol, Unit
from mlirc.ir.traits import ELEMENTWISE, PURE, RECURSIVE_EFFECTS, TERMINATOR
from mlirc.ir.types import VectorType, f32, f64, i1, i32, i64, index

if TYPE_CHECKING:
    from mlirc.syntax.parser import Parser
    from mlirc.syntax.printer import Printer

Dialect("krnl")

MOST_LOOPS = 1024


class LoopType(Type, name="krnl.loop"):
    pass


loop = LoopType()
_Positive = Number(i64, "a positive integer", lambda value: value > 0)
_VALUE_BOUND = AffineMap.of(0, [symbol(0)], symbols=1)


def _handles(count: int) -> tuple[Type, ...]:
    return (loop,) * count


class DefineLoops(Op, name="krnl.define_loops"):
    num_loops = Attr(Number(i64, f"a count of at most {MOST_LOOPS}", lambda value: 0 <= value <= MOST_LOOPS))
    loops = Results(like=Derived(_handles, "num_loops"))
    syntax = "$num_loops attr-dict"


class OptimizeLoops(Op, name="krnl.optimize_loops"):
    loops = Results(loop)
    body = Body(arguments=(), terminator="krnl.return_loops", yields="loops")
    syntax = "$body attr-dict `:` functional-type(operands, $loops)"


class _Scheduling(Op):
    parents = ("krnl.optimize_loops",)


class ReturnLoops(_Scheduling, name="krnl.return_loops", traits=TERMINATOR):
    loops = Operands(loop)
    syntax = "($loops^)? attr-dict"


class Block(_Scheduling, name="krnl.block"):
    """Split a loop into one over blocks of `size` iterations and one within a block."""

    whole = Operand(loop)
    size = Attr(_Positive)
    outer = Result(loop)
    inner = Result(loop)
    syntax = "$whole $size attr-dict"


class Unroll(_Scheduling, name="krnl.unroll"):
    """Put a loop's iterations side by side. Such loops come last in the order, and make up the register tile.

    A tile promises that its iterations touch different memory, but for accumulating into one element.
    """

    unrolled = Operand(loop)
    syntax = "$unrolled attr-dict"


class Vectorize(_Scheduling, name="krnl.vectorize"):
    """Like `unroll`, with `lanes` iterations to a vector. Accumulating across lanes reassociates."""

    vectorized = Operand(loop)
    lanes = Attr(_Positive)
    syntax = "$vectorized $lanes attr-dict"


class Parallel(_Scheduling, name="krnl.parallel"):
    """Share the iterations of the first loops in the order among threads, at least `grain` to each."""

    grain = Operand(index)
    loops = Operands(loop)
    syntax = "`(` $loops `)` `grain` $grain attr-dict"

    def verify(self) -> None:
        if self.grain.block is self.block:
            raise self.error("needs a grain that is defined outside the schedule")


class Terminate(Op, name="krnl.terminate", traits=PURE | TERMINATOR):
    syntax = "attr-dict"
    parents = ("krnl.iterate", "krnl.before", "krnl.after")


class Section(Op, traits=RECURSIVE_EFFECTS):
    """Part of a body that runs once for each element of the nest's accumulator, not once for each iteration."""

    body = Body(arguments=(), terminator="krnl.terminate", implicit=True)
    syntax = "$body attr-dict"
    parents = ("krnl.iterate",)


class Before(Section, name="krnl.before"):
    """With a condition, which is the same for the whole nest, it runs only if that holds."""

    condition = OptionalOperand(i1)
    syntax = "(`if` $condition^)? $body attr-dict"

    def verify(self) -> None:
        if self.condition and self.block.parent.contains(self.condition):
            raise self.error("needs a condition that is defined outside its nest")


class After(Section, name="krnl.after"):
    """With `last_use`, nothing later reads the accumulator, so it need not be stored."""

    last_use = Attr(Unit)


def _indices(loops: tuple[Type, ...]) -> tuple[Type, ...]:
    return (index,) * len(loops)


class Iterate(Op, name="krnl.iterate", traits=RECURSIVE_EFFECTS):
    """`bounds` has a lower and an upper map for each of `loops`; they take `bound_operands` in turn."""

    schedule = Operands(loop)
    loops = Operands(loop)
    bound_operands = Operands(index)
    bounds = Attr(ArrayOf(Map))
    body = Body(arguments=(Derived(_indices, "loops"),), terminator="krnl.terminate", implicit=True)

    def applied_bounds(self) -> list[tuple[AffineMap, Sequence[Value]]]:
        operands = iter(self.bound_operands)
        return [(each, [next(operands) for _ in range(each.dimensions + each.symbols)]) for each in self.bounds]

    def verify_signature(self) -> None:
        if len(self.bounds) != 2 * len(self.loops) or not all(each.results for each in self.bounds):
            raise self.error("needs a lower and an upper bound for each loop")
        if sum(each.dimensions + each.symbols for each in self.bounds) != len(self.bound_operands):
            raise self.error("has other operands than its bounds take")

    @classmethod
    def parse(cls, p: Parser) -> Op:
        loops, arguments, bounds, operands = [], [], [], []

        def bound(keyword: str) -> None:
            p.accept(keyword)
            if p.peek("%"):
                bounds.append(_VALUE_BOUND)
                operands.append(p.operand())
            elif p.at_number():
                bounds.append(AffineMap.of(0, [p.integer()]))
            else:
                bounds.append(p.attribute())
                operands.extend(p.operands("(", ")") + (p.operands("[", "]") if p.peek("[") else []))

        def one_loop() -> None:
            loops.append(p.operand())
            p.expect("->")
            arguments.append(p.argument(index))
            p.expect("=")
            bound("max")
            p.expect("to")
            bound("min")

        schedule = p.operands("(", ")")
        p.expect("with")
        p.list_of(one_loop, "(", ")")
        groups = p.resolve_all(schedule, loop), p.resolve_all(loops, loop), p.resolve_all(operands, index)
        return p.create(cls, *groups, bounds=bounds, regions=[p.region(arguments)], attributes=p.attributes())

    def print(self, p: Printer) -> None:
        def bound(keyword: str, map: AffineMap, operands: Sequence[Value]) -> str:
            if map is _VALUE_BOUND or (len(map.results) == 1 and not operands):
                return p.show(operands or map.results)
            symbols = f"[{p.show(operands[map.dimensions :])}]" if map.symbols else ""
            return f"{keyword * (len(map.results) > 1)}{p.show(map)}({p.show(operands[: map.dimensions])}){symbols}"

        bounds = iter(self.applied_bounds())
        loops = [
            f"{p.show(handle)} -> {p.show(variable)} = {bound('max ', *next(bounds))} to {bound('min ', *next(bounds))}"
            for handle, variable in zip(self.loops, self.body.entry.arguments, strict=True)
        ]
        p.write("(", self.schedule, ") with (", loops, ") ")
        p.region(self.body, arguments=False, terminator=False)
        p.attributes(self, ("bounds", "segment_sizes"))


class Memcpy(Op, name="krnl.memcpy"):
    """Copy `size` bytes from the start of one contiguous buffer to the start of another."""

    dest = Operand(RankedMemRef)
    source = Operand(RankedMemRef)
    size = Operand(i64)

    def verify_signature(self) -> None:
        if self.dest.type.layout or self.source.type.layout:
            raise self.error("needs memrefs with the identity layout")


def _lanes_of(*elements: Type) -> Constraint:
    def accepts(type: Any) -> bool:
        is_row = isinstance(type, VectorType) and type is VectorType((type.size,), type.element)
        return (type.element if is_row else type) in elements

    return Constraint(f"{' or '.join(map(str, elements))}, or a vector of it with one dimension", accepts)


class DotPairs(Op, name="krnl.dot_pairs", traits=PURE | ELEMENTWISE):
    """The product of the low halves of two i32, plus that of the high halves. The halves are signed."""

    lhs = Operand(_lanes_of(i32))
    rhs = Operand(like="lhs")
    result = Result(like="lhs")
    syntax = "$lhs `,` $rhs attr-dict `:` type($lhs)"


class DotQuads(Op, name="krnl.dot_quads", traits=PURE | ELEMENTWISE):
    """`total` plus the products of the four bytes of `lhs`, unsigned, with those of `rhs`, signed.

    On vectors of `lanes` lanes it becomes x86's instruction, which the target must then have.
    """

    total = Operand(_lanes_of(i32))
    lhs = Operand(like="total")
    rhs = Operand(like="total")
    lanes = Attr(Number(i64, "8 or 16", lambda lanes: lanes in (8, 16)))
    result = Result(like="total")
    syntax = "$total `,` $lhs `,` $rhs attr-dict `:` type($total)"


class Scale(Op, name="krnl.scale", traits=PURE | ELEMENTWISE):
    """`lhs` times 2 to the power `rhs`, a whole number within twice the range of exponents.

    On 64 bytes it becomes the instruction of AVX-512, which the target must then have.
    """

    lhs = Operand(_lanes_of(f32, f64))
    rhs = Operand(like="lhs")
    result = Result(like="lhs")
    syntax = "$lhs `,` $rhs attr-dict `:` type($lhs)"


class RandomKey(Op, name="krnl.random_key"):
    """A new number each time it runs: from the system, or else the next of those that count up from `seed`."""

    seed = Attr(Number(i64), optional=True)
    result = Result(i64)
    syntax = "attr-dict"


class ParallelCall(Op, name="krnl.parallel_call"):
    """Call `callee(begin, end, arguments...)` on the thread pool, for pieces that cover 0 to `count`."""

    callee = Attr(Symbol)
    count = Operand(index)
    grain = Operand(index)
    arguments = Operands()
    syntax = "$callee `(` $arguments `)` `count` $count `grain` $grain attr-dict (`:` type($arguments)^)?"

    def verify(self) -> None:
        signature = getattr(self.lookup(self.callee), "function_type", None)
        if signature is None or (signature.inputs, signature.results) != (self.operand_types, ()):
            raise self.error(f"needs a function '{self.callee}' of two indices and the arguments, with no result")


class Nest:
    """Builds the three ops of a nest: schedule its `loops`, then `iterate`."""

    def __init__(self, b: Builder, count: int) -> None:
        self.b = b
        self.loops = b.op(DefineLoops, num_loops=count).loops
        self.draft = b.op(OptimizeLoops, types=[])
        self.draft.body.add_block()

    def _add(self, cls: type[Op], *operands: Any, **attributes: Any) -> Op:
        with self.b.at_end(self.draft.body.entry):
            return self.b.op(cls, *operands, **attributes)

    def block(self, handle: Value, size: int) -> tuple[Value, Value]:
        return self._add(Block, handle, size=size).results

    def unroll(self, handle: Value) -> None:
        self._add(Unroll, handle)

    def vectorize(self, handle: Value, lanes: int) -> None:
        self._add(Vectorize, handle, lanes=lanes)

    def parallel(self, handles: Sequence[Value], grain: Index) -> None:
        self._add(Parallel, as_value(self.b, grain), handles)

    @contextmanager
    def iterate(self, extents: Sequence[Index], order: Sequence[Value] | None = None) -> Iterator[tuple[Value, ...]]:
        """Each loop runs from 0 to its extent. What is built inside is the body, given the loops' indices."""
        b, extents = self.b, list(map(known, extents))
        returned = self._add(ReturnLoops, self.loops if order is None else order)
        schedule = b.op(OptimizeLoops, types=returned.operand_types, regions=[self.draft.body])
        if order is None:  # with no schedule, nothing built since the nest was begun is used in it
            schedule.move_before(self.draft)
        self.draft.erase()
        uppers = [_VALUE_BOUND if isinstance(each, Value) else AffineMap.of(0, [each]) for each in extents]
        bounds = [each for upper in uppers for each in (AffineMap.of(0, [0]), upper)]
        operands = [each for each in extents if isinstance(each, Value)]
        op = b.op(Iterate, schedule.loops, self.loops, operands, bounds=bounds)
        block = op.body.add_block([index] * len(extents))
        with b.at_end(block):
            yield block.arguments
            b.op(Terminate)


@contextmanager
def section(b: Builder, cls: type[Section], *condition: Value, **fields: Any) -> Iterator[None]:
    with b.at_end(b.op(cls, *condition, **fields).body.add_block()):
        yield
        b.op(Terminate)
