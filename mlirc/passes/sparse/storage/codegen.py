"""Replaces each sparse tensor with a tuple of buffers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from mlirc.dialects import arith, bufferization, cf, func, memref, scf, sparse_tensor, tensor, views
from mlirc.dialects.arith.operators import Index, as_value, compare, known, select
from mlirc.dialects.sparse_tensor import encoding_of
from mlirc.ir import Builder, Op, Value
from mlirc.ir.affine import AffineMap
from mlirc.ir.types import FunctionType, i1, index
from mlirc.passes.bufferize import flow
from mlirc.passes.sparse.flow import zero
from mlirc.passes.sparse.storage import assembly
from mlirc.passes.sparse.storage.insertion import Open, fill
from mlirc.passes.sparse.storage.layout import (
    Stored,
    allocate,
    check_blocks,
    level_coordinates,
    level_sizes,
    load_index,
    read_only,
    storage_type,
)
from mlirc.passes.sparse.storage.openness import SIZE_QUERIES, Openness
from mlirc.passes.sparse.storage.printing import print_tensor
from mlirc.rewrite.rules import Function

_PASSING = (func.Call, func.CallIndirect, func.Return, arith.Select)
_patterns: dict[type[Op], Callable[[Any, _Codegen], Any]] = {}


def _lowers(*classes: type[Op]) -> Callable[[Function], Function]:
    def register(pattern: Function) -> Function:
        _patterns.update(dict.fromkeys(classes, pattern))
        return pattern

    return register


def _converted(type: Any, is_open: bool = False) -> Any:
    if isinstance(type, FunctionType):
        return FunctionType(tuple(map(_converted, type.inputs)), tuple(map(_converted, type.results)))
    return storage_type(type, is_open) if encoding_of(type) else type


def _is_open(storage: Value) -> bool:
    return storage.type.members[-1] is index


class _Codegen:
    """All values take their new types first. Then a pattern finds the old ones of its op in `before`."""

    def __init__(self, root: Op, creates_deallocs: bool) -> None:
        self.b = Builder(root)
        self.creates_deallocs = creates_deallocs
        values = flow.values_in(root)
        tensors = [each for each in values if encoding_of(each.type)]
        openness = Openness(root, tensors)
        involved = {op for each in tensors for op in (each.op, *each.users)}
        self.before = {
            op: (op.operand_types, op.result_types)
            for op in root.walk()
            if op in involved or isinstance(op, sparse_tensor.HasRuntimeLibrary | sparse_tensor.CrdTranslate)
        }
        self.handovers = {
            (op, number): (openness.wants_open(op, number), each in openness.open and openness.is_last_use(op, number))
            for each in tensors
            for op, number in each.uses
            if not isinstance(op, SIZE_QUERIES)
        }
        """For each use, whether it needs an open tensor, and whether it may use up the one that it is given."""
        for value in values:
            value.type = _converted(value.type, value in openness.open)
        for function in [root] if isinstance(root, func.Func) else root.walk(func.Func):
            function.function_type = _converted(function.function_type)

    def run(self) -> None:
        for op in self.before:
            try:
                self._lower(op)
            except NotImplementedError as problem:
                raise op.error(f"cannot be given sparse storage: {problem}") from None

    def _lower(self, op: Op) -> None:
        self.b.before(op)
        for type in (each for types in self.before[op] for each in types if encoding_of(each)):
            if type.encoding.dim_to_level.symbols:
                raise NotImplementedError("the map of its encoding has symbols")
        for number, type in enumerate(self.before[op][0]):
            if (op, number) in self.handovers:
                op.set_operand(number, self._handed_over(op.operands[number], type, *self.handovers[op, number]))
        if pattern := _patterns.get(op.__class__):
            op.replace(pattern(op, self))
        elif isinstance(op, sparse_tensor.New | sparse_tensor.Out):
            raise NotImplementedError("compiled code does not read or write files; pass the tensor as an argument")
        elif not (isinstance(op, _PASSING) or op.name in flow.LOOPS | flow.CHOICES or flow.passes_on(op)):
            raise NotImplementedError("it is unsupported on sparse tensors, or needs --sparsification first")

    def _handed_over(self, storage: Value, type: Any, wants_open: bool, is_last_use: bool) -> Value:
        if not _is_open(storage):
            return Open.copy_of(Stored.unpack(self.b, type, storage)).pack() if wants_open else storage
        if wants_open and is_last_use:
            return storage
        tensor = Open.unpack(self.b, type, storage)
        tensor = tensor if is_last_use else tensor.copied()
        return (tensor if wants_open else tensor.close()).pack()

    def operand_type(self, op: Op) -> Any:
        """Of its one sparse operand."""
        return next(filter(encoding_of, self.before[op][0]))

    def result_type(self, op: Op) -> Any:
        return self.before[op][1][0]

    def stored(self, op: Op) -> Stored:
        return Stored.unpack(self.b, self.operand_type(op), op.operands[0])


@_lowers(tensor.Empty, bufferization.AllocTensor)
def _empty(op: Op, c: _Codegen) -> Value:
    if source := getattr(op, "copy", None):
        return source
    type = c.result_type(op)
    empty = Open.empty(c.b, type, level_sizes(c.b, type, op.dynamic_sizes), getattr(op, "size_hint", None))
    return (empty if _is_open(op.result) else empty.close()).pack()


@_lowers(bufferization.DeallocTensor)
def _dealloc(op: bufferization.DeallocTensor, c: _Codegen) -> Any:
    for number, type in enumerate(op.tensor.type.members):
        if c.creates_deallocs and type.is_memory:
            c.b.op(memref.Dealloc, c.b(sparse_tensor.StorageGet, op.tensor, idx=number, type=type))
    return ()


@_lowers(sparse_tensor.Load)
def _load(op: sparse_tensor.Load, c: _Codegen) -> Value:
    return op.tensor


@_lowers(tensor.Cast, sparse_tensor.ReinterpretMap, sparse_tensor.Convert)
def _cast(op: Op, c: _Codegen) -> Value:
    (source,), (result,) = c.before[op]
    is_same_storage = isinstance(op, sparse_tensor.ReinterpretMap) or encoding_of(source) is encoding_of(result)
    if not is_same_storage or source.element is not result.element:
        raise NotImplementedError("it changes the storage, so it needs --sparsification first")
    b, stored = c.b, (Open if _is_open(op.source) else Stored).unpack(c.b, source, op.source)
    if not isinstance(op, sparse_tensor.ReinterpretMap):
        sizes = [stored.dimension_size(axis) for axis in range(source.rank)]
        check_blocks(b, result, sizes)
        for size, wanted in zip(sizes, result.shape, strict=True):
            cf.check(b, wanted is None or compare(size, "==", wanted), "a sparse tensor is cast to another size")
    if op.source.type is op.result.type:
        return op.source
    stored.arrays = [views.cast(b, *pair) for pair in zip(stored.arrays, op.result.type.members[1:], strict=True)]
    return stored.pack()


@_lowers(tensor.Dim)
def _dim(op: tensor.Dim, c: _Codegen) -> Value:
    stored, axis = c.stored(op), known(op.index)
    axes = [axis] if axis in range(stored.type.rank) else range(stored.type.rank)
    size: Index = stored.dimension_size(axes[0])
    for other in axes[1:]:
        size = select(compare(axis, "==", other), stored.dimension_size(other), size)
    return as_value(c.b, size)


_SIMPLE: dict[type[Op], Callable[[Any, Stored], Index]] = {
    tensor.Rank: lambda op, stored: stored.type.rank,
    sparse_tensor.Lvl: lambda op, stored: stored.level_size(known(op.index)),
    sparse_tensor.NumberOfEntries: lambda op, stored: stored.length(-1),
    sparse_tensor.ToValues: lambda op, stored: stored.arrays[-1],
    sparse_tensor.ToCoordinates: lambda op, stored: assembly.coordinates_of(stored, op.level),
    sparse_tensor.ToCoordinatesBuffer: lambda op, stored: stored.arrays[
        stored.places[stored.encoding.interleaved_levels.start].coordinates
    ],
}


@_lowers(*_SIMPLE)
def _query(op: Op, c: _Codegen) -> Value:
    return as_value(c.b, _SIMPLE[type(op)](op, c.stored(op)))


@_lowers(sparse_tensor.ToPositions)
def _positions(op: sparse_tensor.ToPositions, c: _Codegen) -> Value:
    stored = c.stored(op)
    array: int | None = stored.places[op.level].positions
    if array is None:
        raise NotImplementedError(f"level {op.level} stores no positions")
    return stored.arrays[array]


@_lowers(sparse_tensor.HasRuntimeLibrary)
def _has_runtime_library(op: Op, c: _Codegen) -> Value:
    return c.b.constant(0, i1)


@_lowers(sparse_tensor.CrdTranslate)
def _translate(op: sparse_tensor.CrdTranslate, c: _Codegen) -> Any:
    if op.encoder.dim_to_level.symbols:
        raise NotImplementedError("the map of its encoding has symbols")
    if op.direction == "dim_to_lvl":
        return level_coordinates(op.encoder, op.in_crds)
    return op.encoder.level_to_dim.evaluate(op.in_crds)


def _inserted(b: Builder, type: Any, storage: Value, level_coordinates: Sequence[Value], value: Value) -> Value:
    tensor = Open.unpack(b, type, storage)
    before = tensor.state
    tensor.insert(level_coordinates, value)
    for number, (old, new) in enumerate(zip(before, tensor.state, strict=True), 1):
        storage = storage if new is old else b(sparse_tensor.StorageSet, storage, new, idx=number)
    return storage


@_lowers(tensor.Insert)
def _insert(op: tensor.Insert, c: _Codegen) -> Value:
    type = c.operand_type(op)
    return _inserted(c.b, type, op.dest, level_coordinates(type.encoding, op.indices), op.scalar)


def _before_loop(tensor: Value) -> tuple[Value, Op] | None:
    """The first value of a tensor that a loop carries, and the loop."""
    region = tensor.block.region
    if tensor.op or (loop := region.parent).name not in flow.LOOPS:
        return None
    from_end = tensor.index - len(tensor.block.arguments)
    if region is loop.regions[0]:
        return flow.passed_by(loop)[from_end], loop
    passed = loop.regions[0].entry.terminator.operands[from_end]
    return _before_loop(passed) if passed.block.parent is loop else None


def _hoist_workspace(op: sparse_tensor.Expand, b: Builder) -> None:
    """Out of the loops that carry its tensor: compress leaves it clean, and clearing it takes as long as it is wide."""
    type = op.tensor.type
    if _before_loop(op.tensor) and type.encoding.level_shape(type.shape)[-1] is None:
        b.after(op)
        size = b(sparse_tensor.Lvl, op.tensor, len(type.encoding.levels) - 1)
        cf.check(b, compare(size, "<=", views.dim(b, op.values, 0)), "a sparse tensor has outgrown its workspace")
    while outside := _before_loop(op.tensor):
        op.tensor, loop = outside
        op.move_before(loop)


@_lowers(sparse_tensor.Expand)
def _expand(op: sparse_tensor.Expand, c: _Codegen) -> list[Value]:
    b, stored = c.b, c.stored(op)
    size = as_value(b, stored.level_size(len(stored.levels) - 1))
    buffers = [allocate(b, [size], type.element) for type in op.result_types[:3]]
    for buffer in buffers[:2]:
        fill(b, buffer, 0, size, zero(b, buffer.type.element))
    return [*(views.cast(b, *pair) for pair in zip(buffers, op.result_types, strict=False)), as_value(b, 0)]


@_lowers(sparse_tensor.Compress)
def _compress(op: sparse_tensor.Compress, c: _Codegen) -> Value:
    b, type = c.b, c.operand_type(op)
    if "nonordered" not in type.encoding.levels[-1].properties:
        b.op(sparse_tensor.Sort, op.count, op.added, [], perm_map=AffineMap.identity(1), algorithm="hybrid_quick_sort")

    def insert(at: Value, storage: Value) -> list[Value]:
        coordinate = load_index(b, op.added, at)
        value = b(memref.Load, op.values, [coordinate])
        for buffer in (op.values, op.filled):
            b.op(memref.Store, zero(b, buffer.type.element), buffer, [coordinate])
        return [_inserted(b, type, storage, [*op.lvl_coords, coordinate], value)]

    return scf.loop(b, 0, op.count, 1, [op.tensor], insert)[0]


@_lowers(sparse_tensor.FromBuffers)
def _from_buffers(op: sparse_tensor.FromBuffers, c: _Codegen) -> Value:
    return assembly.from_buffers(c.b, c.result_type(op), op.dynamic_sizes, op.buffers).pack()


@_lowers(sparse_tensor.Assemble)
def _assemble(op: sparse_tensor.Assemble, c: _Codegen) -> Value:
    return assembly.from_buffers(c.b, c.result_type(op), (), [read_only(c.b, x) for x in op.operands]).pack()


@_lowers(sparse_tensor.Disassemble)
def _disassemble(op: sparse_tensor.Disassemble, c: _Codegen) -> list[Value]:
    outs = op.operands[1:]
    return assembly.disassemble(c.stored(op), outs, op.result_types[len(outs) :])


@_lowers(sparse_tensor.ReorderCOO)
def _reorder(op: sparse_tensor.ReorderCOO, c: _Codegen) -> Value:
    return assembly.reorder_coo(c.stored(op), c.result_type(op), op.algorithm).pack()


@_lowers(sparse_tensor.Print)
def _print(op: sparse_tensor.Print, c: _Codegen) -> Any:
    print_tensor(c.stored(op))
    return ()


def sparse_tensor_codegen(root: Op, *, create_sparse_deallocs: bool = True) -> None:
    """Replace each sparse tensor with a tuple of buffers: its level sizes, positions, coordinates and values.

    Without `create-sparse-deallocs`, bufferization.dealloc_tensor is dropped, and a later pass must free the buffers.
    """
    flow.remove_dead_code(root)
    b = Builder(root)
    for op in root.walk(sparse_tensor.Expand):
        _hoist_workspace(op, b)
    for array in (each for assemble in root.walk(sparse_tensor.Assemble) for each in assemble.operands):
        assembly.adopt_allocation(b, array)
    _Codegen(root, create_sparse_deallocs).run()
    flow.remove_dead_code(root)
