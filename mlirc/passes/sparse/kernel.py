"""What is decided about one output of a linalg op before its loops are built."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mlirc.dialects import bufferization, linalg, sparse_tensor, tensor
from mlirc.dialects.arith.operators import Index, as_value, known, minimum, tiles
from mlirc.dialects.sparse_tensor import encoding_of
from mlirc.ir import Builder, Value
from mlirc.ir.affine import AffineExpr, AffineMap, dim
from mlirc.ir.types import i1
from mlirc.passes.sparse.entries import may_repeat
from mlirc.passes.sparse.expression import PRODUCTS, SUMS, Entry, Expression, is_zero
from mlirc.passes.sparse.flow import Flag, zero
from mlirc.passes.sparse.lattice import EVERYWHERE, NOWHERE, Lattice
from mlirc.passes.sparse.levels import Node, Stored
from mlirc.passes.sparse.ordering import Ordering, Space, plain_loops
from mlirc.passes.sparse.storage.layout import read_only


def uniform_element(value: Value) -> Value | int | None:
    """The one element that a tensor is filled with, or 0 if that is zero or unspecified; else None."""
    op = value.op
    if isinstance(op, tensor.Cast | sparse_tensor.Convert):
        return 0 if uniform_element(op.source) == 0 else None
    if isinstance(op, tensor.Empty) or (isinstance(op, bufferization.AllocTensor) and not op.copy) or is_zero(value):
        return 0
    if isinstance(op, linalg.Fill | tensor.Splat) and op.operands[0].type is value.type.element:
        return 0 if is_zero(op.operands[0]) and op.operands[0].constant.params[0] == 0 else op.operands[0]
    return None


class Cursor(NamedTuple):
    """How far down a sparse operand the loops are."""

    level: int = 0
    node: Node = Node()
    is_present: Flag = True
    is_readable: bool = True


class Place(NamedTuple):
    """What is known inside some of the loops."""

    indices: dict[int, Index]
    cursors: dict[int, Cursor]
    entries: dict[int, Entry]
    is_blank: bool = False
    """The part of the output that these indices select has yet to be given its first value."""

    @property
    def depth(self) -> int:
        return len(self.indices)

    def value_of(self, subscript: AffineExpr) -> Index:
        """With 0 for the loops that have not begun."""
        value: Index = subscript.evaluate(
            [self.indices.get(loop, 0) for loop in range(max(subscript.dims() or [0]) + 1)]
        )
        return value

    def with_flags(self, flags: Mapping[int, Flag]) -> Place:
        changed = {number: self.cursors[number]._replace(is_present=flag) for number, flag in flags.items()}
        changed |= {number: changed[number]._replace(is_readable=True) for number in flags if flags[number] is True}
        return self._replace(cursors=self.cursors | changed)


class Statement:
    """How the output's old elements take part, and where the output changes."""

    def __init__(self, op: linalg.Structured, output: int) -> None:
        self.op = op
        self.output = output
        self.old = op.operands[output]
        self.type = self.old.type
        self.encoding = encoding_of(self.type)
        self.expression = expression = Expression(op, output)
        self.is_projection = op.indexing_maps[output].projection is not None
        self.reduces = not op.indexing_maps[output].is_permutation
        self.uniform = uniform_element(self.old)
        self.inputs = [number for number in expression.operands if number != output]
        lattices = {}
        if self.reduces or (self.uniform != 0 and not self.encoding):
            expression.find_terms()
        elif self.uniform == 0:
            lattices[output] = NOWHERE
        elif output in expression.operands:
            self.inputs.append(output)
        self.old_is_absent = bool(lattices)
        self.sparse = [number for number in self.inputs if encoding_of(op.operands[number].type)]
        self.lattice = expression.lattice(lattices | {number: Lattice([[number]]) for number in self.sparse})
        is_read = output in expression.operands and output not in self.inputs and not self.old_is_absent
        self.keeps_old = self.reduces or is_read
        if self.keeps_old and expression.terms is None:
            self.lattice = EVERYWHERE

    @property
    def identity(self) -> Value | None:
        """Where a custom reduction starts."""
        return next((op.identity for op in self.expression.adders if isinstance(op, sparse_tensor.Reduce)), None)

    def first_value(self, b: Builder) -> Value | None:
        """Of each element of the output; None if it is the old one."""
        identity = self.identity
        if identity and self.op.contains(identity):
            if not (identity.op and identity.constant):
                raise NotImplementedError("the identity of a reduction must be the same in all iterations")
            return b.clone(identity.op).results[0]
        if identity or not self.keeps_old or self.uniform == 0 or self.encoding:
            return identity or zero(b, self.type.element)
        return self.uniform  # type: ignore[return-value]

    def pattern_source(self) -> int | None:
        """An input that has its entries just where the output will."""
        if not (self.encoding and self.expression.is_monotone and len(self.lattice.points) == 1):
            return None
        operands, maps = self.op.operands, self.op.indexing_maps
        number, *others = self.lattice.points[0] or [None]
        if number is None or others or may_repeat(self.type):
            return None
        own = operands[number].type.encoding
        if maps[number] is maps[self.output] and own is self.encoding:
            return number
        orders = (maps[number], maps[self.output], own.dim_to_level, self.encoding.dim_to_level)
        is_alike = own.levels == self.encoding.levels and own.is_ordered and own.levels[-1].format == "compressed"
        return number if is_alike and not own.slices and all(each.is_permutation for each in orders) else None

    def encoding_like_output(self, number: int) -> sparse_tensor.EncodingAttr:
        """One in which the `pattern_source` has the very positions and coordinates of the output."""
        own, written = (self.op.indexing_maps[each] for each in (number, self.output))
        if own is written:
            return self.encoding
        axes = [own.results.index(written.results[level.left]) for level in self.encoding.dim_to_level.results]
        return self.encoding.replace(
            dim_to_level=AffineMap.of(len(axes), list(map(dim, axes))), explicit_value=None, implicit_value=None
        )

    def is_linear_in(self, number: int) -> bool:
        """Whether the output is dense, and only has multiples of that operand's entries added to it."""
        expression = self.expression
        if self.encoding or self.type.element is i1 or len(expression.terms or ()) != 1:
            return False
        value = expression.block.arguments[number]
        while value.has_one_use and value.users[0].name in PRODUCTS - {"arith.andi"}:
            value = value.users[0].result
        return value.has_one_use and [value] == expression.terms and expression.adders[0].name in SUMS


class Kernel:
    """The loops of a statement, and its operands in forms that suit their order."""

    def __init__(self, b: Builder, statement: Statement) -> None:
        op, output = statement.op, statement.output
        self.b = b
        self.statement = statement
        self.space = space = Space(op, output, statement.sparse)
        self.operands = {number: op.operands[number] for number in statement.inputs}
        self.written = space.subscripts(output, statement.encoding)
        self.output_loops = {loop for subscript in self.written for loop in subscript.dims()}
        self.pattern = statement.pattern_source()
        if self.pattern is not None:
            self._convert(self.pattern, statement.encoding_like_output(self.pattern))
        self.subscripts = {
            number: space.subscripts(number, encoding_of(value.type)) for number, value in self.operands.items()
        }
        self.adds_each_entry = False
        """Whether the one sparse operand is gone through as it is stored, with no regard to order or repeats."""
        if self.pattern is not None and not statement.encoding.is_ordered and len(statement.sparse) > 1:
            self.pattern = None
        self.order, misfits = self._choose_order()
        for number in misfits:
            encoding = space.encoding_for(number, self.operands[number].type.encoding, self.order)
            self._convert(number, encoding)
            self.subscripts[number] = space.subscripts(number, encoding)
        self.ranges: list[Index] = list(map(known, op.loop_ranges(b)))
        self.stored = {number: Stored(b, self.operands[number]) for number in statement.sparse}
        for level in self.stored[statement.sparse[0]].levels if self.adds_each_entry else ():
            level.is_unique = True
        arrays = [number for number, value in self.operands.items() if linalg.is_array(value.type)]
        self.buffers = {number: read_only(b, self.operands[number]) for number in arrays if number not in self.stored}

    def _convert(self, number: int, encoding: sparse_tensor.EncodingAttr) -> None:
        if (source := self.operands[number]).type.encoding is not encoding:
            self.operands[number] = self.b(sparse_tensor.Convert, source, type=source.type.replace(encoding=encoding))

    @property
    def inserts(self) -> bool:
        return bool(self.statement.encoding) and self.pattern is None

    def _choose_order(self) -> tuple[list[int], list[int]]:
        """Also gives the operands that are better converted."""
        statement, ordering, misfits = self.statement, Ordering(self.space), []
        dense = [each for number, each in self.subscripts.items() if number not in statement.sparse]
        for subscripts in dense + [self.written] * (not statement.encoding):
            ordering.last_axes += subscripts[-1].dims() if subscripts else ()
        if self.inserts:
            ordering.insert_into([subscript.left for subscript in self.written])
        seen: set[int] = set()
        for number in sorted(
            statement.sparse, key=lambda n: (n != self.pattern, self.subscripts[n][:1] != self.written[:1])
        ):
            encoding, subscripts = self.operands[number].type.encoding, self.subscripts[number]
            loops = {loop for subscript in subscripts for loop in subscript.dims()}
            can_permute = self.space.maps[number].projection is not None
            # Where it is reached by a loop that the earlier operands lack, each of their rows would meet all of its.
            shared, own = loops & seen, loops - seen
            is_crossed = (
                shared and seen - loops and subscripts[0].dims() <= own and number in statement.lattice.required
            )
            if can_permute and is_crossed and ordering.wish((outer, inner) for outer in shared for inner in own):
                misfits.append(number)
            fits = number not in misfits and ordering.follow(encoding, subscripts, self.output_loops)
            ordering.ranks |= {loop: len(subscripts) for loop in loops if loop not in ordering.ranks}
            seen |= loops
            is_plain = plain_loops(subscripts) is not None
            is_followed = fits and is_plain and statement.sparse == [number] and not self.inserts
            is_followed = is_followed and bool(statement.lattice.required)
            repeats = may_repeat(self.operands[number].type)
            if is_followed and (repeats or not encoding.is_ordered) and statement.is_linear_in(number):
                self.adds_each_entry = True
            elif number not in misfits and (
                repeats or not (encoding.is_ordered or is_followed) or (can_permute and not (fits and is_plain))
            ):
                misfits.append(number)
        return ordering.order(self.output_loops), misfits

    def extent(self, loop: int, indices: Mapping[int, Index]) -> Index:
        for outer, (within, size) in self.space.blocks.items():
            whole = self.ranges[outer]
            if loop == outer:
                return known(tiles(whole, size))
            if loop == within:
                is_ragged = isinstance(whole, int) and whole % size and outer in indices
                return minimum(whole - indices[outer] * size, size) if is_ragged else size
        return self.ranges[loop]

    def address(self, subscripts: Sequence[AffineExpr], at: Place) -> list[Value]:
        return [as_value(self.b, at.value_of(subscript)) for subscript in subscripts]

    def compute(self, at: Place, old: Value) -> Entry:
        """Inside all the loops."""
        b, statement = self.b, self.statement
        entries = {statement.output: Entry(old, not statement.old_is_absent)}
        for number, entry in at.entries.items():
            entries[number] = (
                entry._replace(is_present=at.cursors[number].is_present) if number in at.cursors else entry
            )
        return statement.expression.build(b, entries, lambda loop: self.address([self.space.originals[loop]], at)[0])
