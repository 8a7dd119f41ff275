"""Ops that compute indices."""

from __future__ import annotations

from collections.abc import Sequence

from mlirc.dialects import views
from mlirc.dialects.affine.scopes import Applying, is_valid_dim, is_valid_symbol
from mlirc.dialects.arith.operators import Index
from mlirc.ir import Attr, Op, Operand, Operands, Result, Results
from mlirc.ir.kinds import Map, Unit
from mlirc.ir.traits import AFFINE_SCOPE, PURE
from mlirc.ir.types import index
from mlirc.syntax.formats import Directive


class _Function(Applying, traits=PURE):
    map = Attr(Map)
    map_operands = Operands(index)
    result = Result(index)
    applied = (("map", "map_operands"),)
    syntax = "custom<AppliedMap>($map, $map_operands) attr-dict"


class Apply(_Function, name="affine.apply"):
    def verify_signature(self) -> None:
        super().verify_signature()
        if len(self.map.results) != 1:
            raise self.error("mapping must produce one value")

    def verify(self) -> None:
        for value in self.map_operands[self.map.dimensions :]:
            scope = self.enclosing(AFFINE_SCOPE)
            if not is_valid_symbol(value, scope) and is_valid_dim(value, scope):
                raise self.error("dimensional operand cannot be used as a symbol")


class _Extreme(_Function):
    verify = None  # type: ignore[assignment]  # any index may be an operand

    def verify_signature(self) -> None:
        super().verify_signature()
        if not self.map.results:
            raise self.error("affine map expect at least one result")


class Min(_Extreme, name="affine.min"):
    pass


class Max(_Extreme, name="affine.max"):
    pass


Directive(
    "Basis",
    lambda p: views.parse_index_list(p, "(", ")"),
    lambda p, values, statics: p.write("(", views.mixed(statics, values), ")"),
)


class _MixedRadix(Op, traits=PURE):
    """A subclass has `multi_index` and `dynamic_basis`. The size of the outermost position may be left out."""

    static_basis = Attr(views.StaticIndices)

    @property
    def radices(self) -> list[Index]:
        """The size of each position but the outermost."""
        basis = views.mixed(self.static_basis, self.dynamic_basis)
        return basis[len(basis) - len(self.multi_index) + 1 :]

    def verify_signature(self) -> None:
        if len(self.multi_index) - len(self.static_basis) not in (0, 1) or not self.multi_index:
            raise self.error("should have one index for each basis element, and up to one extra")
        if self.static_basis.count(None) != len(self.dynamic_basis):
            raise self.error("mismatch between dynamic and static basis")


class DelinearizeIndex(_MixedRadix, name="affine.delinearize_index"):
    linear_index = Operand(index)
    dynamic_basis = Operands(index)
    multi_index = Results(index)
    syntax = "$linear_index `into` custom<Basis>($dynamic_basis, $static_basis) attr-dict `:` type($multi_index)"

    @property
    def may_trap(self) -> bool:
        return bool(self.dynamic_basis)

    def verify_signature(self) -> None:
        super().verify_signature()
        if any(size is not None and size <= 0 for size in self.static_basis):
            raise self.error("no basis element may be statically non-positive")


class LinearizeIndex(_MixedRadix, name="affine.linearize_index"):
    multi_index = Operands(index)
    dynamic_basis = Operands(index)
    disjoint = Attr(Unit)
    linear_index = Result(index)
    syntax = """(`disjoint` $disjoint^)? ` ` `[` $multi_index `]` `by` custom<Basis>($dynamic_basis, $static_basis)
        attr-dict `:` type($linear_index)"""

    def combined(self, digits: Sequence[Index]) -> Index:
        total = digits[0]
        for radix, digit in zip(self.radices, digits[1:], strict=True):
            total = total * radix + digit
        return total
