"""Allocating and copying buffers, with a record of which ones the compiler made."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mlirc.dialects import memref, scf, views
from mlirc.dialects.memref import layouts
from mlirc.ir import Attribute, Builder, Op, Value
from mlirc.ir.attributes import StringAttr
from mlirc.ir.traits import SYMBOL_TABLE
from mlirc.ir.types import FunctionType, MemRefType, TensorType, UnrankedMemRefType, UnrankedTensorType, index
from mlirc.passes.sparse import is_sparse

TENSORS = (TensorType, UnrankedTensorType)
GLOBAL_ALIGNMENT = 64


def buffer_type(type: Any) -> Any:
    """The identity-layout memref for a tensor type, also inside a function type. Any other type is unchanged."""
    if isinstance(type, FunctionType):
        return FunctionType(tuple(map(buffer_type, type.inputs)), tuple(map(buffer_type, type.results)))
    if not isinstance(type, TensorType):
        return UnrankedMemRefType(type.element) if isinstance(type, UnrankedTensorType) else type
    if is_sparse(type):
        raise NotImplementedError(f"'{type}' is sparse")
    return MemRefType(type.shape, type.element)


class Buffers:
    """What the rewrite of an op builds with. An unranked buffer that holds a tensor is always contiguous."""

    def __init__(self, root: Op, *, copy_reshapes: bool = False) -> None:
        self.b = Builder(root)
        self._copy_reshapes = copy_reshapes
        self.made: set[Value] = set()
        """The allocations, call results, region results and block arguments that stand for tensors."""
        self.adopted: set[Value] = set()
        """The buffers of the program's own that hold tensors."""
        self.taken: set[Value] = set()
        """The casts that own the memory of their source, as if they had allocated it. They are among `made`."""
        self.tensor_results: dict[Op, list[int]] = {}
        """For each function that had tensors, which of its results were tensors."""
        self.given: list[Value] = []
        """The copies that to_buffer gave the program. Those that it does not take over join `made` in the end."""
        self._globals: dict[tuple[Op, Attribute], str] = {}
        self._names: dict[Op, set[Attribute]] = {}

    def copies_instead_of_viewing(self, op: Op) -> bool:
        is_reshape = self._copy_reshapes and op.name == "tensor.reshape"
        return bool(is_reshape and op.source.type.is_ranked and op.result.type.is_ranked)

    def alloc(self, type: Any, dynamic_sizes: Sequence[Value] = ()) -> Value:
        buffer = self.b(memref.Alloc, dynamic_sizes, type=buffer_type(type))
        self.made.add(buffer)
        return buffer

    def alloc_like(self, buffer: Value) -> Value:
        """Has the identity layout."""
        b, type = self.b, buffer.type
        if type.is_ranked:
            sizes = [b(memref.Dim, buffer, axis) for axis, size in enumerate(type.shape) if size is None]
            return self.alloc(layouts.identity_layout(type), sizes)
        rank = b(memref.Rank, buffer)
        shape = memref.alloc(b, [rank], index)

        def note_size(axis: Value, count: Value) -> list[Value]:
            size = b(memref.Dim, buffer, axis)
            b.op(memref.Store, size, shape, [axis])
            return [count * size]

        count = scf.loop(b, 0, rank, 1, [b.constant(1, index)], note_size)
        flat = self.alloc(MemRefType((None,), type.element, None, type.memory_space), count)
        shaped = b(memref.Reshape, flat, shape, type=type)
        b.op(memref.Dealloc, shape)
        return shaped

    def copy(self, buffer: Value, type: Any = None) -> Value:
        """A new buffer with the same elements, of `type` or else with the identity layout."""
        b, have = self.b, buffer.type
        if (
            type is None
            or layouts.can_cast(layouts.identity_layout(have), type)
            or not (have.is_ranked or type.is_ranked)
        ):
            fresh = self.alloc_like(buffer)
        elif not type.is_ranked or layouts.symbol_count(type):
            raise NotImplementedError(f"no new buffer can have the layout of '{type}'")
        else:
            fresh = self.alloc(type, views.dynamic_sizes(b, type, views.sizes(b, buffer)))
        b.op(memref.Copy, buffer, fresh)
        return views.cast(b, fresh, type or fresh.type)

    def converted(self, buffer: Value, type: Any) -> Value:
        """`buffer` as a memref of `type`: a cast where the layout is sure to fit, else a copy."""
        have = buffer.type
        if have is type or (layouts.can_cast(have, type) and layouts.surely_has_layout(have, type)):
            return views.cast(self.b, buffer, type)
        return self.copy(buffer, type)

    def contiguous(self, buffer: Value) -> Value:
        """With the identity layout, as functions take tensors."""
        return self.converted(buffer, layouts.identity_layout(buffer.type).replace(memory_space=None))

    def constant(self, user: Op, elements: Attribute) -> Value:
        """A read-only global, shared by all that have these elements."""
        b, type, table = self.b, buffer_type(elements.type), user.enclosing(SYMBOL_TABLE)
        if table is None:
            raise NotImplementedError("there is no module to hold its elements")
        if (table, elements) not in self._globals:
            name = self._globals[table, elements] = self._unused_name(table, type)
            with b.at_start(table.regions[0].entry):
                fields = {"memref_type": type, "initial_value": elements, "alignment": GLOBAL_ALIGNMENT}
                b.op(memref.Global, sym_name=name, sym_visibility="private", constant=True, **fields)
        return b(memref.GetGlobal, symbol=self._globals[table, elements], type=type)

    def _unused_name(self, table: Op, type: MemRefType) -> str:
        if table not in self._names:
            self._names[table] = {op.attribute("sym_name") for op in table.regions[0].entry.ops}
        names, element = self._names[table], "".join(filter(str.isalnum, str(type.element)))
        name = stem = f"__constant_{'x'.join(map(str, type.shape))}x{element}"
        number = len(names)
        while StringAttr(name) in names:
            name, number = f"{stem}_{number}", number + 1
        names.add(StringAttr(name))
        return name
