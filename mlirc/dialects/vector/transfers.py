"""Reads and writes of a slice of a memref or tensor, which may be permuted, masked or partly out of bounds."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any

from mlirc.dialects.vector.common import MaskVector, check_type, dims_of, vector_of
from mlirc.dialects.views import check_indices
from mlirc.ir import Attr, Derived, Op, Operand, Operands, OptionalOperand, OptionalResult, Result, Type
from mlirc.ir.affine import AffineMap, dims
from mlirc.ir.constraints import AnyVector, RankedMemRef, RankedTensor
from mlirc.ir.kinds import ArrayOf, Bool, Map
from mlirc.ir.traits import PURE_ON_TENSORS, READS_ONLY
from mlirc.ir.types import TensorType, VectorType, i1, index

if TYPE_CHECKING:
    from mlirc.syntax.parser import Parser
    from mlirc.syntax.printer import Printer
    from mlirc.syntax.scopes import Name

_Base = RankedMemRef | RankedTensor
_InBounds = ArrayOf(Bool)


@lru_cache(1024)
def minor_identity(rank: int, count: int) -> AffineMap | None:
    """The map to the last `count` of `rank` dimensions."""
    return AffineMap.of(rank, dims(rank)[rank - count :]) if 0 <= count <= rank else None


def _outer_rank(base: Any, vector: VectorType) -> int:
    """How many dimensions of the vector are not those of the base's element."""
    return vector.rank - len(dims_of(base.element))


def _default_map(base: Any, vector: VectorType) -> AffineMap:
    map = AffineMap.of(0, [0]) if not base.rank and vector.shape == (1,) else None
    map = minor_identity(base.rank, _outer_rank(base, vector)) or map
    if map is None:
        raise ValueError(f"expected a permutation_map between '{base}' and '{vector}'")
    return map


def _check_map(map: Any, count: int) -> None:
    if not isinstance(map, AffineMap) or map.symbols or len(map.results) != count:
        raise ValueError(f"requires a permutation_map with {count} results and no symbols")
    moving = [each for each in map.results if each.number != 0]
    if any(each.kind != "dim" for each in moving) or len(set(moving)) != len(moving):
        raise ValueError("requires a permutation_map whose results are zero or distinct dimensions")


def _mask_type(vector: VectorType, map: AffineMap) -> VectorType:
    """A mask has the dimensions that are not broadcast, in the order that they have in the base."""
    pairs = zip(map.results, dims_of(vector), strict=False)
    moving = sorted((each.left, dim) for each, dim in pairs if each.kind == "dim")
    return vector_of([dim for _, dim in moving] or [(1, False)], i1)


class _Transfer(Op, traits=PURE_ON_TENSORS):
    """`permutation_map` gives the base's dimension for each of the vector's, or 0 to broadcast."""

    permutation_map = Attr(Map)
    in_bounds = Attr(_InBounds)

    @property
    def mask_type(self) -> VectorType:
        return _mask_type(self.vector_type, self.permutation_map)

    @staticmethod
    def _parse_access(p: Parser, base: Name, indices: list[Name], is_read: bool) -> dict[str, Any]:
        """From the mask to the end. Gives what `create` takes, with the vector's type as `type`."""
        mask = p.operand() if p.accept(",") else None
        attributes = p.attributes()
        p.expect(":")
        types = p.types()[:: 1 if is_read else -1]
        if len(types) != 2 or not _Base.accepts(types[0]) or not isinstance(types[1], VectorType):
            raise ValueError("requires two types: a vector, and a ranked memref or tensor")
        map = attributes.get("permutation_map") or _default_map(*types)
        if mask or "permutation_map" in attributes:
            _check_map(map, _outer_rank(*types))
        attributes["permutation_map"] = map
        if "in_bounds" not in attributes:
            attributes["in_bounds"] = _InBounds.encode([False] * len(map.results))
        return {
            "base": p.resolve(base, types[0]),
            "indices": p.resolve_all(indices, index),
            "mask": mask and p.resolve(mask, _mask_type(types[1], map)),
            "attributes": attributes,
            "type": types[1],
        }

    def _print_from_mask(self, p: Printer, *types: Type) -> None:
        if self.mask:
            p.write(", ", self.mask)
        map, entries = self.permutation_map, self.discardable_attributes
        if map is not minor_identity(map.dimensions, len(map.results)):
            entries["permutation_map"] = map
        if any(self.in_bounds):
            entries["in_bounds"] = self.attribute("in_bounds")
        p.dictionary(entries)
        p.write(" : ", types)

    def verify_signature(self) -> None:
        base, vector, map = self.base.type, self.vector_type, self.permutation_map
        check_indices(self, self.base, self.indices)
        try:
            _check_map(map, _outer_rank(base, vector))
        except ValueError as problem:
            raise self.error(str(problem)) from None
        if map.dimensions != base.rank:
            raise self.error(f"requires a permutation_map of {base.rank} dimensions")
        if len(self.in_bounds) != len(map.results):
            raise self.error("expects an in_bounds flag for each result of the permutation_map")
        if not _row_bits(base.element) or _row_bits(vector) % _row_bits(base.element):
            raise self.error("requires rows whose bit width is a multiple of that of the base's element")
        if self.mask and isinstance(base.element, VectorType):
            raise self.error("does not support masks with vector element type")
        if self.mask:
            check_type(self, "mask", self.mask.type, self.mask_type)


def _row_bits(type: Type) -> int:
    if isinstance(type, VectorType):
        return int((type.shape or (1,))[-1] * _row_bits(type.element))
    return int(getattr(type, "width", 0))


class TransferRead(_Transfer, name="vector.transfer_read", traits=READS_ONLY):
    base = Operand(_Base)
    indices = Operands(index)
    padding = Operand(like=Derived(lambda base: base.element, "base"))
    mask = OptionalOperand(MaskVector)
    vector = Result(AnyVector)

    @property
    def vector_type(self) -> Any:
        return self.vector.type

    @classmethod
    def parse(cls, p: Parser) -> Op:
        base, indices = p.operand(), p.operands("[", "]")
        p.expect(",")
        padding = p.operand()
        parts = cls._parse_access(p, base, indices, is_read=True)
        return p.create(cls, padding=p.resolve(padding, parts["base"].type.element), **parts)

    def print(self, p: Printer) -> None:
        p.write(" ", self.base, "[", self.indices, "], ", self.padding)
        self._print_from_mask(p, self.base.type, self.vector.type)


class TransferWrite(_Transfer, name="vector.transfer_write"):
    value_to_store = Operand(AnyVector)
    base = Operand(_Base)
    indices = Operands(index)
    mask = OptionalOperand(MaskVector)
    result = OptionalResult(like=Derived(lambda base: base if isinstance(base, TensorType) else None, "base"))

    @property
    def vector_type(self) -> Any:
        return self.value_to_store.type

    @classmethod
    def parse(cls, p: Parser) -> Op:
        value = p.operand()
        p.expect(",")
        parts = cls._parse_access(p, p.operand(), p.operands("[", "]"), is_read=False)
        return p.create(cls, p.resolve(value, parts.pop("type")), **parts)

    def print(self, p: Printer) -> None:
        p.write(" ", self.value_to_store, ", ", self.base, "[", self.indices, "]")
        self._print_from_mask(p, self.value_to_store.type, self.base.type)

    def verify_signature(self) -> None:
        super().verify_signature()
        if self.permutation_map.projection is None:
            raise self.error("should not have broadcast dimensions")
