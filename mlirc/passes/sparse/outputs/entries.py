"""Sparse outputs whose entries are found as the loops run, and appended in order."""

from __future__ import annotations

from math import prod

from mlirc.dialects import arith, cf, linalg, memref, sparse_tensor, tensor, views
from mlirc.dialects.arith.operators import all_of, any_of, as_value, compare, maximum, row_major
from mlirc.ir import Value
from mlirc.ir.types import index
from mlirc.passes.sparse.expression import Entry
from mlirc.passes.sparse.flow import State, either, repeat, zero
from mlirc.passes.sparse.kernel import Kernel, Place
from mlirc.passes.sparse.loops import Loops, most_entries
from mlirc.passes.sparse.outputs.interface import Inner, Output
from mlirc.passes.sparse.outputs.workspace import Workspace
from mlirc.passes.sparse.storage.layout import allocate, is_nonzero, load_index, store_index

WIDE_ENOUGH = 32


class Appending(Output):
    """Inside the loops of one element, the state is its value and whether it has one."""

    def __init__(self, kernel: Kernel) -> None:
        self.b = b = kernel.b
        self.kernel = kernel
        self.type = kernel.statement.type
        self.sizes = views.dynamic_sizes(b, self.type, views.sizes(b, kernel.statement.old))
        self.first = kernel.statement.first_value(b)
        self.last_loop = kernel.written[-1].left
        self.row_depth, self.element_depth = len(kernel.written) - 1, kernel.order.index(self.last_loop) + 1
        self.workspace = None
        if self.element_depth > self.row_depth + 1:
            assert self.first
            self.workspace = Workspace(b, kernel.extent(self.last_loop, {}), self.first)

    def build(self) -> Value:
        state = Loops(self.kernel, self).build(self.begin())
        if self.workspace:
            self.workspace.free()
        return self.finish(state)

    def begin(self) -> State:
        raise NotImplementedError

    def append(self, at: Place, entry: Entry, state: State) -> State:
        raise NotImplementedError

    def end_row(self, at: Place, state: State) -> None:
        pass

    def finish(self, state: State) -> Value:
        raise NotImplementedError

    def _keep(self, at: Place, entry: Entry, state: State) -> State:
        if not (self.kernel.stored or self.kernel.statement.expression.has_semiring):
            entry = entry._replace(is_present=all_of(entry.is_present, is_nonzero(self.b, entry.value)))
        return self.append(at, entry, state)

    def around(self, at: Place, state: State, inner: Inner) -> State:
        workspace = self.workspace
        if at.depth == self.element_depth and workspace:
            coordinate = as_value(self.b, at.indices[self.last_loop])
            workspace.write(coordinate, Entry(*inner(at, [workspace.read(coordinate), False])))
            return state
        if at.depth == self.element_depth:
            return self._keep(at, Entry(*inner(at, [self.first, False])), state)
        if at.depth != self.row_depth:
            return inner(at, state)

        def take(coordinate: Value, value: Value, carried: State) -> State:
            return self._keep(at._replace(indices=at.indices | {self.last_loop: coordinate}), Entry(value), carried)

        if workspace:
            inner(at, [])
        state = workspace.drain(state, take) if workspace else inner(at, state)
        self.end_row(at, state)
        return state

    def write(self, at: Place, state: State) -> State:
        value, is_present = self.kernel.compute(at, state[0])
        return value, any_of(state[1], is_present)


class Inserted(Appending):
    """For any format. The state is the tensor."""

    def begin(self) -> State:
        return [self.b(tensor.Empty, self.sizes, type=self.type)]

    def append(self, at: Place, entry: Entry, state: State) -> State:
        b, kernel = self.b, self.kernel
        subscripts = kernel.space.subscripts(kernel.statement.output, None)
        return either(
            b,
            entry.is_present,
            lambda: [b(tensor.Insert, entry.value, state[0], kernel.address(subscripts, at))],
            lambda: state,
        )

    def finish(self, state: State) -> Value:
        return self.b(sparse_tensor.Load, state[0], has_inserts=True)


class Rows(Appending):
    """For dense levels above a compressed one. Room is made first, so appending has no branch. The state is a count."""

    @staticmethod
    def suits(encoding: sparse_tensor.EncodingAttr) -> bool:
        *outer, last = encoding.levels
        widths = (encoding.position_width, encoding.coordinate_width)
        is_wide = all(width == 0 or width >= WIDE_ENOUGH for width in widths)
        return is_wide and last.format == "compressed" and all(level.format == "dense" for level in outer)

    def begin(self) -> State:
        b, kernel, encoding = self.b, self.kernel, self.type.encoding
        self.extents = [kernel.extent(subscript.left, {}) for subscript in kernel.written[:-1]]
        self.rows = prod(self.extents)
        room = most_entries(kernel) + 1  # an absent entry is written too, and then written over
        self.positions = allocate(b, [as_value(b, self.rows + 1)], encoding.position_type)
        self.coordinates = allocate(b, [as_value(b, room)], encoding.coordinate_type)
        self.values = allocate(b, [as_value(b, room)], self.type.element)
        linalg.named(b, linalg.Fill, [zero(b, encoding.position_type)], [self.positions])
        if encoding.coordinate_width == WIDE_ENOUGH:
            fits = compare(kernel.extent(self.last_loop, {}), "<=", 1 << WIDE_ENOUGH)
            cf.check(b, fits, "a dimension of a sparse tensor is too large for its coordinate width")
        return [0]

    def append(self, at: Place, entry: Entry, state: State) -> State:
        b, (count,), flag = self.b, state, entry.is_present
        store_index(b, at.indices[self.last_loop], self.coordinates, count)
        b.op(memref.Store, entry.value, self.values, [count])
        return [count + (b(arith.IndexCastUI, flag, type=index) if isinstance(flag, Value) else int(flag))]

    def end_row(self, at: Place, state: State) -> None:
        row = row_major(map(at.value_of, self.kernel.written[:-1]), self.extents)
        store_index(self.b, state[0], self.positions, row + 1)

    def finish(self, state: State) -> Value:
        b = self.b
        if self.type.encoding.position_width == WIDE_ENOUGH:
            cf.check(
                b,
                compare(state[0], "<", 1 << WIDE_ENOUGH),
                "a sparse tensor has too many entries for its position width",
            )

        def close_skipped_row(row: Value, carried: State) -> State:
            end = maximum(carried[0], load_index(b, self.positions, row))
            store_index(b, end, self.positions, row)
            return [end]

        repeat(b, 1, self.rows + 1, [0], close_skipped_row)
        return b(sparse_tensor.FromBuffers, self.sizes, [self.positions, self.coordinates, self.values], type=self.type)
