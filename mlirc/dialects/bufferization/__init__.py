"""The border between tensors and buffers."""

from __future__ import annotations

from mlirc.dialects import views
from mlirc.dialects.views.shapes import check_dynamic_sizes, check_same_element
from mlirc.ir import (
    Attr,
    Builder,
    Derived,
    Dialect,
    Op,
    Operand,
    Operands,
    OptionalOperand,
    OptionalResult,
    Result,
    Results,
    Value,
)
from mlirc.ir.constraints import AnyMemRef, AnyTensor, RankedTensor
from mlirc.ir.kinds import Unit
from mlirc.ir.traits import ALLOCATES, PURE, PURE_ON_TENSORS, READS_ONLY
from mlirc.ir.types import i1, index

Dialect("bufferization", rules="mlirc.dialects.bufferization.rules:canonical")


class AllocTensor(Op, name="bufferization.alloc_tensor", traits=ALLOCATES):
    """A tensor in a buffer of its own, with the elements of `copy` or unspecified ones."""

    dynamic_sizes = Operands(index)
    copy = OptionalOperand(like="result")
    size_hint = OptionalOperand(index)
    memory_space = Attr(optional=True)
    result = Result(RankedTensor)
    syntax = """`(` $dynamic_sizes `)` (`copy` `(` $copy^ `)`)? (`size_hint` `` `=` `` $size_hint^)?
        attr-dict `:` type($result)"""

    def result_size(self, b: Builder, axis: int) -> Value | int:
        return views.mixed(self.result.type.shape, self.dynamic_sizes)[axis]

    def verify_signature(self) -> None:
        if not self.copy:
            check_dynamic_sizes(self, self.result.type, self.dynamic_sizes)
        elif self.dynamic_sizes:
            raise self.error("dynamic sizes not needed when copying a tensor")


class DeallocTensor(Op, name="bufferization.dealloc_tensor"):
    tensor = Operand(AnyTensor)
    syntax = "$tensor attr-dict `:` type($tensor)"


class _SameElements(Op):
    def verify_signature(self) -> None:
        first, second = (*self.operand_types, *self.result_types)[:2]
        check_same_element(self, first, second)
        if not views.shapes_agree(first, second):
            raise self.error(f"the shapes of '{first}' and '{second}' do not match")


class Clone(_SameElements, name="bufferization.clone", traits=ALLOCATES):
    input = Operand(AnyMemRef)
    output = Result(AnyMemRef)
    syntax = "$input attr-dict `:` type($input) `to` type($output)"


class MaterializeInDestination(_SameElements, name="bufferization.materialize_in_destination", traits=PURE_ON_TENSORS):
    """Puts the elements of `source` in the buffer of `dest`."""

    source = Operand(AnyTensor)
    dest = Operand(AnyTensor | AnyMemRef)
    restrict = Attr(Unit)
    writable = Attr(Unit)
    result = OptionalResult(AnyTensor)
    syntax = """$source `in` (`restrict` $restrict^)? (`writable` $writable^)? $dest
        attr-dict `:` functional-type(operands, results)"""

    def tied_operand(self, result: Value) -> Value:
        return self.dest

    def verify_signature(self) -> None:
        super().verify_signature()
        source, dest = self.source.type, self.dest.type
        if self.result_types != (() if dest.is_memory else (dest,)):
            raise self.error("must give the type of a tensor destination, and nothing for a memref")
        if self.writable != dest.is_memory or (self.restrict and not dest.is_memory):
            raise self.error("a memref destination must be 'writable', and no other may be that or 'restrict'")
        if source.is_ranked != dest.is_ranked:
            raise self.error("source/destination shapes are incompatible")


class ToTensor(_SameElements, name="bufferization.to_tensor", traits=READS_ONLY):
    """A buffer's elements as a tensor. With `restrict`, no other tensor comes from the same memory."""

    buffer = Operand(AnyMemRef)
    restrict = Attr(Unit)
    writable = Attr(Unit)
    result = Result(AnyTensor)
    syntax = """$buffer (`restrict` $restrict^)? (`writable` $writable^)?
        attr-dict `:` type($buffer) `to` type($result)"""


class ToBuffer(_SameElements, name="bufferization.to_buffer", traits=PURE):
    """The buffer that holds a tensor."""

    tensor = Operand(AnyTensor)
    read_only = Attr(Unit)
    buffer = Result(AnyMemRef)
    syntax = "$tensor (`read_only` $read_only^)? attr-dict `:` type($tensor) `to` type($buffer)"


class Dealloc(Op, name="bufferization.dealloc"):
    """Frees, once each, the `memrefs` whose condition holds and that no `retained` one shares memory with.

    Each result says whether a retained memref shares memory with one whose condition holds.
    """

    memrefs = Operands(AnyMemRef)
    conditions = Operands(i1)
    retained = Operands(AnyMemRef)
    updated_conditions = Results(like=Derived(lambda retained: (i1,) * len(retained), "retained"))
    syntax = """(` ` `(` $memrefs^ `:` type($memrefs) `)` `if` ` ` `(` $conditions `)`)?
        (`retain` ` ` `(` $retained^ `:` type($retained) `)`)? attr-dict"""

    def verify_signature(self) -> None:
        if len(self.memrefs) != len(self.conditions):
            raise self.error("must have the same number of conditions as memrefs to deallocate")
