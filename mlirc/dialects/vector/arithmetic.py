"""Products and reductions. An op with a `mask_type` can stand in a `vector.mask`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from mlirc.dialects.arith import FASTMATH_SYNTAX, FastMath
from mlirc.dialects.vector.common import (
    CombiningKind,
    Dim,
    FlatVector,
    RankedVector,
    check_kind,
    check_same_element,
    check_type,
    dims_of,
    vector_of,
    vector_or_scalar,
)
from mlirc.ir import Attr, Derived, Op, Operand, OptionalOperand, Result, Type
from mlirc.ir.attributes import ArrayAttr, DictionaryAttr, StringAttr
from mlirc.ir.constraints import AnyFloat, AnyVector
from mlirc.ir.kinds import I64, ArrayOf, Bool, DialectKind, EnumAttr, I64Array, Map
from mlirc.ir.traits import ELEMENTWISE, PURE
from mlirc.ir.types import VectorType, element_of, i1, with_element

if TYPE_CHECKING:
    from mlirc.syntax.parser import Parser
    from mlirc.syntax.printer import Printer


class IteratorTypeAttr(EnumAttr, name="vector.iterator_type"):
    cases: ClassVar[tuple[str, ...]] = ("parallel", "reduction")


class FMA(Op, name="vector.fma", traits=PURE | ELEMENTWISE):
    """`lhs * rhs + acc`, rounded once where the target can."""

    lhs = Operand(AnyVector.of(AnyFloat))
    rhs = Operand(like="lhs")
    acc = Operand(like="lhs")
    result = Result(like="lhs")
    syntax = "$lhs `,` $rhs `,` $acc attr-dict `:` type($lhs)"


class Reduction(Op, name="vector.reduction", traits=PURE):
    """Combine `acc` and all lanes into a scalar, in order unless `fastmath` has reassoc."""

    kind = Attr(CombiningKind)
    vector = Operand(AnyVector.where("vector of rank 0 or 1", lambda t: t.rank < 2))
    acc = OptionalOperand(like="dest")
    fastmath = Attr(FastMath, default=())
    dest = Result(like=Derived(element_of, "vector"))
    syntax = f"$kind `,` $vector (`,` $acc^)? {FASTMATH_SYNTAX} attr-dict `:` type($vector) `into` type($dest)"

    @property
    def mask_type(self) -> Type:
        return with_element(self.vector.type, i1)

    def verify_signature(self) -> None:
        check_kind(self, self.dest.type)


class MultiDimReduction(Op, name="vector.multi_reduction", traits=PURE):
    kind = Attr(CombiningKind)
    source = Operand(RankedVector)
    acc = Operand()
    reduction_dims = Attr(I64Array)
    dest = Result(like="acc")
    syntax = "$kind `,` $source `,` $acc attr-dict $reduction_dims `:` type($source) `to` type($dest)"

    @property
    def mask_type(self) -> Type:
        return with_element(self.source.type, i1)

    def verify_signature(self) -> None:
        source = self.source.type
        kept = [dim for n, dim in enumerate(dims_of(source)) if n not in self.reduction_dims]
        check_type(self, "result", self.dest.type, vector_or_scalar(kept, source.element))


class Scan(Op, name="vector.scan", traits=PURE):
    """The running totals along one dimension. An exclusive scan starts from `initial_value`."""

    kind = Attr(CombiningKind)
    source = Operand(RankedVector)
    initial_value = Operand(AnyVector)
    reduction_dim = Attr(I64)
    inclusive = Attr(Bool)
    dest = Result(like="source")
    accumulated_value = Result(like="initial_value")
    syntax = "$kind `,` $source `,` $initial_value attr-dict `:` type($source) `,` type($initial_value)"
    result_names = ("dest", "accumulated_value")

    def verify_signature(self) -> None:
        source, dim = self.source.type, self.reduction_dim
        if not 0 <= dim < source.rank:
            raise self.error(f"reduction dimension {dim} has to be less than {source.rank}")
        if self.initial_value.type.shape != source.shape[:dim] + source.shape[dim + 1 :]:
            raise self.error("expected the initial value to have the source's shape without the reduction dimension")
        check_kind(self, source.element)


def _outer_product_type(lhs: Any, rhs: Type) -> Type:
    if not FlatVector.accepts(lhs) or (isinstance(rhs, VectorType) and rhs.rank != 1):
        raise ValueError("expected a 1-D vector, and another or a scalar")
    return vector_of(dims_of(lhs) + dims_of(rhs), lhs.element)


class OuterProduct(Op, name="vector.outerproduct", traits=PURE):
    """Each lane of `lhs` times `rhs`, combined with `acc` if there is one."""

    lhs = Operand(FlatVector)
    rhs = Operand()
    acc = OptionalOperand(like="result")
    kind = Attr(CombiningKind, default="add")
    result = Result(like=Derived(_outer_product_type, "lhs", "rhs"))

    @property
    def mask_type(self) -> Type:
        return with_element(self.result.type, i1)

    @classmethod
    def parse(cls, p: Parser) -> Op:
        names, attributes = p.operands(), p.attributes()
        p.expect(":")
        types = p.types()
        if len(names) not in (2, 3) or len(types) != 2:
            raise ValueError("expected two or three operands, and two types")
        types.append(_outer_product_type(*types))
        return p.create(cls, *p.resolve_all(names, types[: len(names)]), attributes=attributes)

    def print(self, p: Printer) -> None:
        p.write(" ", self.operands)
        if self.acc:
            p.dictionary(self.attributes)
        p.write(" : ", self.operand_types[:2])

    def verify_signature(self) -> None:
        check_same_element(self, self.lhs.type, self.rhs.type)
        if self.result.type.scalable == (True, False):
            raise self.error("expected either both or only the second operand to be scalable")
        check_kind(self, self.result.type.element)


class Contraction(Op, name="vector.contract", traits=PURE):
    """Combine into `acc` the products of `lhs` and `rhs` at each point of an iteration space."""

    lhs = Operand(RankedVector)
    rhs = Operand(RankedVector)
    acc = Operand()
    indexing_maps = Attr(ArrayOf(Map))
    iterator_types = Attr(ArrayOf(DialectKind(IteratorTypeAttr)))
    kind = Attr(CombiningKind, default="add")
    result = Result(like="acc")

    @property
    def iteration_dims(self) -> list[Dim]:
        found: dict[int, Dim] = {}
        for map, type in zip(self.indexing_maps[:2], self.operand_types[:2], strict=True):
            found |= zip(map.projection, dims_of(type), strict=True)
        return [dim for _, dim in sorted(found.items())]

    @property
    def mask_type(self) -> Type:
        return vector_of(self.iteration_dims, i1)

    @classmethod
    def parse(cls, p: Parser) -> Op:
        traits, names = p.attribute(), p.operands()
        if not isinstance(traits, DictionaryAttr):
            raise ValueError("expected a dictionary before the operands")
        attributes = dict(traits.entries) | p.attributes()
        p.expect(":")
        types = p.types()
        p.expect("into")
        types.append(p.type())
        if len(names) != 3 or not isinstance(iterators := attributes.get("iterator_types"), ArrayAttr):
            raise ValueError("expected three operands and an array of 'iterator_types'")
        items = (IteratorTypeAttr(each.value) if isinstance(each, StringAttr) else each for each in iterators.items)
        attributes["iterator_types"] = ArrayAttr(tuple(items))
        return p.create(cls, *p.resolve_all(names, types), attributes=attributes)

    def print(self, p: Printer) -> None:
        traits = {name: self.attribute(name) for name in ("indexing_maps", "kind")}
        p.dictionary(traits | {"iterator_types": ArrayAttr(tuple(map(StringAttr, self.iterator_types)))})
        p.write(" ", self.operands)
        p.dictionary(self.discardable_attributes)
        p.write(" : ", self.operand_types[:2], " into ", self.result.type)

    def verify_signature(self) -> None:
        lhs, rhs, acc = self.operand_types
        check_same_element(self, lhs, rhs)
        if getattr(lhs.element, "signedness", ""):
            raise self.error("only supports signless integer types")
        check_kind(self, element_of(acc))
        maps, count = self.indexing_maps, len(self.iterator_types)
        if len(maps) != 3:
            raise self.error("expected an indexing map for each operand")
        sizes: dict[int, int] = {}
        for n, (map, type) in enumerate(zip(maps, self.operand_types, strict=True)):
            dims = dims_of(type)
            if map.symbols or map.dimensions != count or map.projection is None or len(map.results) != len(dims):
                raise self.error(f"expected indexing map {n} to pick {len(dims)} of {count} dimensions")
            if n == 2 and len(sizes) != count:
                raise self.error("expected all dimensions to be either a LHS or a RHS dimension")
            for position, (size, _) in zip(map.projection, dims, strict=True):
                if sizes.setdefault(position, size) != size:
                    raise self.error(f"has operands that disagree on the size of dimension {position}")
        left, right, kept = (set(map.projection) for map in maps)
        contracting = {position for position in left & right if self.iterator_types[position] == "reduction"}
        if not contracting:
            raise self.error("expected at least one contracting dimension pair")
        if contracting & kept:
            raise self.error("cannot keep a contracting dimension in the result")
        if isinstance(acc, VectorType) == (len(contracting) == count):
            raise self.error("expected a scalar accumulator exactly where all dimensions are contracted")
