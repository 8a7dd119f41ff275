"""Ops between a sparse tensor and its buffers, which upstream's MLIR 22 does not have."""

from __future__ import annotations

from typing import Any

from mlirc.dialects.sparse_tensor.storage import SparseTensor, buffer_types
from mlirc.dialects.views.shapes import check_dynamic_sizes
from mlirc.ir import Attr, Derived, Op, Operand, Operands, Result
from mlirc.ir.constraints import RankedMemRef, instance_of
from mlirc.ir.kinds import IndexNumber
from mlirc.ir.traits import PURE, READS_ONLY
from mlirc.ir.types import TupleType, index

_Tuple = instance_of("tuple", TupleType)


class Storage(Op, name="sparse_tensor.storage", traits=PURE):
    """A tuple of its operands."""

    members = Operands()
    result = Result(like=Derived(lambda types: TupleType(tuple(types)), "members"))
    syntax = "`(` $members `)` attr-dict `:` type($members) `to` type($result)"


class _OfMember(Op, traits=PURE):
    storage = Operand(_Tuple)
    idx = Attr(IndexNumber)

    def check_member(self, type: Any) -> None:
        members = self.storage.type.members
        if not 0 <= self.idx < len(members):
            raise self.error(f"requested member {self.idx} of a tuple of {len(members)}")
        if members[self.idx] is not type:
            raise self.error(f"member {self.idx} has type '{members[self.idx]}', not '{type}'")


class StorageGet(_OfMember, name="sparse_tensor.storage_get"):
    result = Result()
    syntax = "$storage attr-dict `` `[` $idx `]` `:` type($storage) `to` type($result)"

    def verify_signature(self) -> None:
        self.check_member(self.result.type)


class StorageSet(_OfMember, name="sparse_tensor.storage_set"):
    """The tuple with one member replaced."""

    value = Operand()
    result = Result(like="storage")
    syntax = "$storage attr-dict `` `[` $idx `]` `,` $value `:` type($storage) `,` type($value) `to` type($result)"

    def verify_signature(self) -> None:
        self.check_member(self.value.type)


class FromBuffers(Op, name="sparse_tensor.from_buffers", traits=READS_ONLY):
    """The tensor that these positions, coordinates and values store. They are not copied, and must not change."""

    dynamic_sizes = Operands(index)
    buffers = Operands(RankedMemRef)
    result = Result(SparseTensor)
    syntax = "`(` $dynamic_sizes `)` $buffers attr-dict `:` type($buffers) `to` type($result)"

    def verify_signature(self) -> None:
        type = self.result.type
        check_dynamic_sizes(self, type, self.dynamic_sizes)
        given, wanted = (
            [(each.rank, each.element, each.layout) for each in types]
            for types in ([buffer.type for buffer in self.buffers], buffer_types(type))
        )
        if given != wanted:
            raise self.error(f"the buffers do not match the storage of '{type}'")


class Adopt(Op, name="sparse_tensor.adopt"):
    """Hands a heap buffer to the compiler, which frees it after the last use of the result."""

    buffer = Operand(RankedMemRef)
    result = Result(like="buffer")
    syntax = "$buffer attr-dict `:` type($buffer)"
