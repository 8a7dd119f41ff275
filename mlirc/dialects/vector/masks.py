"""Making masks, and applying one to another op."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mlirc.dialects.vector.common import MaskVector, check_type, dims_of
from mlirc.dialects.vector.memory import Gather
from mlirc.ir import Attr, Body, Builder, Op, Operand, Operands, OptionalOperand, Result, Results
from mlirc.ir.constraints import AnyVector
from mlirc.ir.kinds import I64Array
from mlirc.ir.traits import PURE, RECURSIVE_EFFECTS, TERMINATOR
from mlirc.ir.types import i1, index

if TYPE_CHECKING:
    from mlirc.syntax.parser import Parser
    from mlirc.syntax.printer import Printer


def _check_bound_count(op: Op, count: int) -> None:
    if count != max(op.result.type.rank, 1):
        raise op.error("must have a bound for each dimension of the result, or one for a 0-D vector")


class CreateMask(Op, name="vector.create_mask", traits=PURE):
    """True where each index is below its bound, which may be negative or beyond the vector."""

    operands = Operands(index)
    result = Result(AnyVector.of(i1))
    syntax = "$operands attr-dict `:` type($result)"

    def verify_signature(self) -> None:
        _check_bound_count(self, len(self.operands))


class ConstantMask(Op, name="vector.constant_mask", traits=PURE):
    """True where each index is below its bound."""

    mask_dim_sizes = Attr(I64Array)
    result = Result(AnyVector.of(i1))
    syntax = "$mask_dim_sizes attr-dict `:` type($result)"

    def verify_signature(self) -> None:
        bounds = self.mask_dim_sizes
        _check_bound_count(self, len(bounds))
        for bound, (size, is_scalable) in zip(bounds, dims_of(self.result.type) or [(1, False)], strict=True):
            if not 0 <= bound <= size:
                raise self.error(f"has bound {bound} for a dimension of size {size}")
            if is_scalable and 0 < bound < size:
                raise self.error("only supports 'none set' or 'all set' scalable dimensions")
        if any(bounds) and not all(bounds):
            raise self.error("expected all bounds to be zero where one is")


class Yield(Op, name="vector.yield", traits=PURE | TERMINATOR):
    operands = Operands()
    syntax = "attr-dict ($operands^ `:` type($operands))?"


class Mask(Op, name="vector.mask", traits=RECURSIVE_EFFECTS):
    """Run the one op inside on the active lanes only; `passthru` fills the others."""

    mask = Operand(MaskVector)
    passthru = OptionalOperand()
    results = Results()
    mask_region = Body(arguments=(), terminator="vector.yield", yields="results")

    @property
    def masked(self) -> Op | None:
        first = self.mask_region.entry.first
        return None if isinstance(first, Yield) else first

    @classmethod
    def parse(cls, p: Parser) -> Op:
        mask, passthru = p.operand(), p.operand() if p.accept(",") else None
        region, attributes = p.region(), p.attributes()
        p.expect(":")
        mask_type = p.type()
        types = p.result_types() if p.accept("->") else []
        if passthru and not types:
            raise ValueError("expects a result if passthru operand is provided")
        block = region.add_block() if region.is_empty else region.entry
        if not isinstance(last := block.last, Yield):
            b = Builder(block)
            with b.at_end(block):
                b.op(Yield, last.results if last else ())
        operands = p.resolve(mask, mask_type), passthru and p.resolve(passthru, types[0])
        return p.create(cls, *operands, types=types, regions=[region], attributes=attributes)

    def print(self, p: Printer) -> None:
        inner = self.masked or self.mask_region.entry.terminator
        p.write(" ", self.operands, " { ", inner.name)
        p.body(inner)
        p.write(" }")
        p.attributes(self)
        p.write(" : ", self.mask.type)
        if types := self.result_types:
            p.write(" -> ", types)

    def verify(self) -> None:
        masked, terminator = self.masked, self.mask_region.entry.terminator
        if masked is None:
            return
        if masked.next is not terminator:
            raise self.error("expects only one operation to mask")
        if not hasattr(type(masked), "mask_type"):
            raise self.error(f"cannot mask '{masked.name}'")
        if terminator.operands != masked.results:
            raise self.error("expects the results of the masked operation to be yielded")
        check_type(self, "mask", self.mask.type, masked.mask_type)
        if self.passthru:
            if not isinstance(masked, Gather):
                raise self.error(f"takes no passthru for '{masked.name}'")
            check_type(self, "passthru", self.passthru.type, masked.result.type)
