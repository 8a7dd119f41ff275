"""Outputs whose every element has an address from the start."""

from __future__ import annotations

from mlirc.dialects import bufferization, krnl, linalg, memref, sparse_tensor, views
from mlirc.dialects.arith.operators import as_value
from mlirc.ir import Value
from mlirc.ir.types import byte_size
from mlirc.passes.machine import Machine
from mlirc.passes.schedule.lanes import fills_its_bytes
from mlirc.passes.sparse.flow import State
from mlirc.passes.sparse.kernel import Kernel, Place
from mlirc.passes.sparse.outputs.interface import Inner, Output
from mlirc.passes.sparse.storage.layout import allocate, read_only


class InMemory(Output):
    """An element stays in a register through the loops that do not move it, unless krnl is to see to that."""

    buffer: Value

    def __init__(self, kernel: Kernel, lanes: int) -> None:
        self.b = kernel.b
        self.kernel = kernel
        self.lanes = lanes
        self.first = kernel.statement.first_value(self.b)
        self.sizes = views.sizes(self.b, kernel.statement.old)
        depths = [depth for depth, loop in enumerate(kernel.order, 1) if loop in kernel.output_loops]
        is_carried = lanes == 1 and kernel.statement.is_projection
        self.element_depth = max(depths, default=0) if is_carried else len(kernel.order)

    def address(self, at: Place) -> list[Value]:
        raise NotImplementedError

    def result(self) -> Value:
        raise NotImplementedError

    def around(self, at: Place, state: State, inner: Inner) -> State:
        if at.depth != self.element_depth:
            return inner(at, state)
        address = self.address(at)
        old = self.first_at(address) if at.is_blank else self.b(memref.Load, self.buffer, address)
        (new,) = inner(at._replace(is_blank=False), [old])
        self.b.op(memref.Store, new, self.buffer, address)
        return state

    def first_at(self, address: list[Value]) -> Value:
        assert self.first
        return self.first

    def set_first(self, at: Place) -> None:
        address = self.address(at)
        self.b.op(memref.Store, self.first_at(address), self.buffer, address)

    def write(self, at: Place, state: State) -> State:
        return [self.kernel.compute(at, state[0]).value]

    def update(self, at: Place) -> None:
        """Inside all the loops."""
        self.around(at, [], self.write)


class Dense(InMemory):
    """Each part gets its first value as late as can be, when it is about to be in the cache anyway."""

    def __init__(self, kernel: Kernel, lanes: int, machine: Machine) -> None:
        super().__init__(kernel, lanes)
        b, statement = self.b, kernel.statement
        element = statement.type.element
        self.buffer = allocate(b, self.sizes, element)
        self.old = None if self.first else read_only(b, statement.old)
        self.fill_lanes = machine.vector_bytes // byte_size(element) if fills_its_bytes(element) else 1
        self.is_blank = statement.keeps_old or not statement.lattice.is_everywhere
        if self.is_blank and (kernel.space.is_ragged or not statement.is_projection):
            self.is_blank = False
            if self.first:
                linalg.named(b, linalg.Fill, [self.first], [self.buffer])
            else:
                b.op(memref.Copy, self.old, self.buffer)

    def address(self, at: Place) -> list[Value]:
        return self.kernel.address(self.kernel.written, at)

    def first_at(self, address: list[Value]) -> Value:
        return self.first or self.b(memref.Load, self.old, address)

    def initialised(self, at: Place) -> Place:
        if not at.is_blank:
            return at
        kernel = self.kernel
        loops = [loop for each in kernel.written for loop in sorted(each.dims()) if loop not in at.indices]
        extents = [kernel.extent(loop, at.indices) for loop in loops]
        nest = krnl.Nest(self.b, len(loops))
        order = list(nest.loops)
        if loops and self.fill_lanes > 1 and loops[-1] == max(kernel.written[-1].dims()):
            order[-1:] = nest.block(order[-1], self.fill_lanes)
            nest.vectorize(order[-1], self.fill_lanes)
        with nest.iterate(extents, order) as indices:
            self.set_first(at._replace(indices=at.indices | dict(zip(loops, indices, strict=True))))
        return at._replace(is_blank=False)

    def result(self) -> Value:
        type = self.kernel.statement.type
        return self.b(bufferization.ToTensor, self.buffer, restrict=True, writable=True, type=type)


class SharedPattern(InMemory):
    """A sparse output with the positions and coordinates of an input, and values of its own."""

    def __init__(self, kernel: Kernel, lanes: int, source: int) -> None:
        super().__init__(kernel, lanes)
        b, statement = self.b, kernel.statement
        self.source = source
        self.buffer = allocate(b, views.sizes(b, kernel.stored[source].values), statement.type.element)
        has_gaps = any(level.format == "loose_compressed" for level in statement.encoding.levels)
        if statement.reduces or has_gaps or kernel.space.is_ragged:
            linalg.named(b, linalg.Fill, [self.first], [self.buffer])

    def address(self, at: Place) -> list[Value]:
        node = at.cursors[self.source].node
        return [as_value(self.b, each) for each in (*node.batch, node.start)]

    def result(self) -> Value:
        b, type, arrays = self.b, self.kernel.statement.type, []
        shared = type.encoding.interleaved_levels
        for number, level in enumerate(self.kernel.stored[self.source].levels):
            if level.format.has_positions:
                arrays.append(level.positions)
            if number == shared.start:
                arrays.append(b(sparse_tensor.ToCoordinatesBuffer, self.kernel.operands[self.source]))
            elif level.format.has_coordinates and number not in shared:
                arrays.append(level.coordinates)
        return b(sparse_tensor.FromBuffers, views.dynamic_sizes(b, type, self.sizes), [*arrays, self.buffer], type=type)
