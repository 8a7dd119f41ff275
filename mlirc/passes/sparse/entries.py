"""Loops over the entries of a tensor, and new tensors from entries that come in any order."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

from mlirc.dialects import bufferization, complex, linalg, memref, sparse_tensor, tensor, views
from mlirc.dialects.arith.operators import Index, all_of, as_value, compare, select
from mlirc.dialects.sparse_tensor import encoding_of
from mlirc.ir import Builder, Value
from mlirc.ir.affine import AffineMap
from mlirc.ir.elements import DenseAttr, SparseAttr
from mlirc.ir.types import ComplexType, TensorType, i1, index
from mlirc.passes.sparse.flow import Flag, State, either, repeat, repeat_briefly, zero
from mlirc.passes.sparse.levels import Node, Stored
from mlirc.passes.sparse.storage.layout import is_nonzero, level_coordinates, sizes_of_levels
from mlirc.passes.sparse.transposition import is_transposition, transposed

Visit = Callable[[Sequence[Any], Value, State], State]
"""Builds what is done with one entry, given its coordinates, its value and what the loops carry."""
Entries = Callable[[Visit, State], State]
"""Builds loops that visit each entry."""


def total(b: Builder, left: Value, right: Value) -> Value:
    """Of two entries at the same place."""
    if isinstance(left.type, ComplexType):
        return b(complex.Add, left, right)
    return left | right if left.type is i1 else left + right


def may_repeat(type: Any) -> bool:
    """Whether two entries can have the same coordinates."""
    levels: Any = type.encoding.levels if encoding_of(type) else ()
    ends = [level for level, after in pairwise(levels) if after.format != "singleton"]
    return any("nonunique" in level.properties for level in (*ends, *levels[-1:]))


def order_of(type: Any) -> AffineMap | None:
    """The map whose results increase from each entry to the next, if there is one."""
    if not encoding_of(type):
        return AffineMap.identity(type.rank)
    return type.encoding.dim_to_level if type.encoding.is_ordered and not may_repeat(type) else None


def _visit_inside(
    b: Builder, sizes: Sequence[Index], map: AffineMap, levels: Sequence[Any], state: State, visit: Any
) -> State:
    """Calls `visit(coordinates)` unless they are in the part of a last block that reaches past the edge."""
    coordinates, inside = sparse_tensor.inverse_of(map).evaluate(levels), []
    for level in map.results:
        size = sizes[axis := min(level.dims())]
        if level.kind == "mod" and not (isinstance(size, int) and size % level.right.number == 0):
            inside.append(compare(coordinates[axis], "<", size))
    return either(b, all_of(*inside), lambda: visit(coordinates), lambda: state)


def _stored_entries(b: Builder, source: Value) -> Entries:
    if (map := source.type.encoding.dim_to_level).symbols:
        raise NotImplementedError("the map of its encoding has symbols")
    stored, sizes = Stored(b, source), views.sizes(b, source)

    def descend(visit: Visit, state: State, node: Node, path: Sequence[Value]) -> State:
        if len(path) == len(stored.levels):
            return _visit_inside(b, sizes, map, path, state, lambda at: visit(at, stored.value(node), state))
        level = stored.levels[len(path)]
        if not level.format.has_coordinates:
            return repeat(b, 0, level.size, state, lambda at, s: descend(visit, s, level.child(node, at), [*path, at]))
        span = level.children(node)

        def child(position: Any, state: State) -> State:
            return descend(visit, state, Node(position, None, span.batch), [*path, level.coordinate(span, position)])

        if level.format.format == "singleton":
            return child(span.start, state)
        return (repeat_briefly if path else repeat)(b, *span[:2], state, child)

    return lambda visit, state: descend(visit, state, Node(), ())


def _constant_entries(b: Builder, elements: SparseAttr, order: AffineMap) -> Entries:
    rank, numbers = elements.type.rank, elements.indices.values()
    places = {tuple(numbers[at * rank : at * rank + rank]): at for at in range(elements.values.type.size)}
    rows = [(*each, places[each]) for each in sorted(places, key=order.evaluate)]
    if not rows:
        return lambda visit, state: state
    table_type = TensorType((len(rows), rank + 1), index)
    table = b.constant(DenseAttr.of(table_type, [number for row in rows for number in row]), table_type)
    values = b.constant(elements.values, elements.values.type)

    def entries(visit: Visit, state: State) -> State:
        def entry(row: Value, state: State) -> State:
            *coordinates, at = (b(tensor.Extract, table, [row, column]) for column in range(rank + 1))
            return visit(coordinates, b(tensor.Extract, values, [at]), state)

        return repeat(b, 0, len(rows), state, entry)

    return entries


def _dense_entries(b: Builder, source: Value, order: AffineMap) -> Entries:
    extents = sizes_of_levels(order, sizes := views.sizes(b, source))

    def descend(visit: Visit, state: State, path: Sequence[Value] = ()) -> State:
        if len(path) < len(extents):
            return repeat(b, 0, extents[len(path)], state, lambda at, state: descend(visit, state, [*path, at]))
        return _visit_inside(b, sizes, order, path, state, lambda at: visit(at, b(tensor.Extract, source, at), state))

    return descend


def lists_entries(source: Value) -> bool:
    """Whether it says which of its elements are stored."""
    return bool(encoding_of(source.type)) or isinstance(source.constant, SparseAttr)


def entries_of(b: Builder, source: Value, order: AffineMap | None = None) -> Entries:
    """Those of a sparse tensor come as they are stored, and others as the results of `order` increase."""
    if encoding_of(source.type):
        return _stored_entries(b, source)
    order = order or AffineMap.identity(source.type.rank)
    if isinstance(elements := source.constant, SparseAttr):
        return _constant_entries(b, elements, order)
    return _dense_entries(b, source, order)


def changed(b: Builder, entries: Entries, change: Callable[[Sequence[Any], Value], tuple[Flag, Any, Value]]) -> Entries:
    """`change` gives whether to keep an entry, and its new coordinates and value."""

    def new_entries(visit: Visit, state: State) -> State:
        def entry(coordinates: Sequence[Any], value: Value, state: State) -> State:
            is_kept, coordinates, value = change(coordinates, value)
            return either(b, is_kept, lambda: visit(coordinates, value, state), lambda: state)

        return entries(entry, state)

    return new_entries


def without_zeros(b: Builder, entries: Entries) -> Entries:
    return changed(b, entries, lambda at, value: (is_nonzero(b, value), at, value))


def _count(entries: Entries) -> Value:
    return entries(lambda at, value, state: [state[0] + 1], [0])[0]


def _sorted(b: Builder, type: Any, entries: Entries, sums_repeats: bool) -> tuple[Entries, Value]:
    """In the order of the type's levels, and how many there are at most."""
    encoding, width, count = type.encoding, len(type.encoding.levels), as_value(b, _count(entries))
    rows, values = (
        b(sparse_tensor.Adopt, memref.alloc(b, [size], element))
        for size, element in ((count * width, index), (count, type.element))
    )

    def record(coordinates: Sequence[Any], value: Value, state: State) -> State:
        (at,) = state
        for column, coordinate in enumerate(level_coordinates(encoding, coordinates)):
            b.op(memref.Store, as_value(b, coordinate), rows, [at * width + column])
        b.op(memref.Store, value, values, [at])
        return [at + 1]

    def row(at: Value) -> list[Value]:
        return [b(memref.Load, rows, [at * width + column]) for column in range(width)]

    def carry_sum(at: Value, state: State) -> State:
        """The last of equal entries gets their sum, and its insertion overwrites those of the others."""
        is_same = all_of(*(compare(left, "==", right) for left, right in zip(row(at - 1), row(at), strict=True)))
        before, value = b(memref.Load, values, [at - 1]), b(memref.Load, values, [at])
        b.op(memref.Store, select(is_same, total(b, before, value), value), values, [at])
        return state

    def in_order(visit: Visit, state: State) -> State:
        def entry(at: Value, state: State) -> State:
            return visit(encoding.level_to_dim.evaluate(row(at)), b(memref.Load, values, [at]), state)

        return repeat(b, 0, count, state, entry)

    entries(record, [0])
    b.op(sparse_tensor.Sort, count, rows, [values], perm_map=AffineMap.identity(width), algorithm="hybrid_quick_sort")
    if sums_repeats:
        repeat(b, 1, count, [], carry_sum)
    return in_order, count


def _takes_any_order(type: Any) -> bool:
    first, *others = levels = type.encoding.levels
    is_coo = first.has_positions and all(level.format == "singleton" for level in others)
    return is_coo and all("nonordered" in level.properties for level in levels)


def build(b: Builder, type: Any, sizes: Sequence[Index], entries: Entries, order: Any, repeats: bool) -> Value:
    """A tensor of `type`. The results of the map `order`, if there is one, increase from each entry to the next.

    With `repeats`, entries may share coordinates, and are summed unless the type can hold them all.
    """
    dynamic_sizes, encoding = views.dynamic_sizes(b, type, sizes), encoding_of(type)

    def insert(coordinates: Sequence[Any], value: Value, state: State) -> State:
        at = [as_value(b, each) for each in coordinates]
        value = total(b, b(tensor.Extract, state[0], at), value) if repeats and not encoding else value
        return [b(tensor.Insert, value, state[0], at)]

    if not encoding:
        return entries(insert, [linalg.fill(b, zero(b, type.element), b(tensor.Empty, dynamic_sizes, type=type))])[0]
    if encoding.dim_to_level.symbols:
        raise NotImplementedError("the map of its encoding has symbols")
    if encoding.levels[-1].structure:
        entries = without_zeros(b, entries)
    if not repeats and is_transposition(type, order):
        return transposed(b, type, sizes, entries)
    sums_repeats, count = repeats and not may_repeat(type), None
    if sums_repeats or not (order is encoding.dim_to_level or _takes_any_order(type)):
        entries, count = _sorted(b, type, entries, sums_repeats)
    (filled,) = entries(insert, [b(bufferization.AllocTensor, dynamic_sizes, None, count, type=type)])
    return b(sparse_tensor.Load, filled, has_inserts=True)
