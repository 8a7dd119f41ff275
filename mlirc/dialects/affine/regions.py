"""Affine loops and conditions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from mlirc.dialects.affine.scopes import Applying
from mlirc.dialects.affine.syntax import Variables, spell_inline
from mlirc.dialects.memref.access import AtomicKind
from mlirc.ir import Attr, Body, Derived, Op, Operands, Results, Type, Value
from mlirc.ir.affine import AffineExpr, IntegerSet
from mlirc.ir.constraints import AnyFloat, AnyInteger, Constraint
from mlirc.ir.elements import DenseAttr
from mlirc.ir.fields import grouped
from mlirc.ir.kinds import I64, ArrayOf, Kind, Map, Number
from mlirc.ir.traits import ALLOCATION_SCOPE, PURE, RECURSIVE_EFFECTS, TERMINATOR
from mlirc.ir.types import TensorType, i32, index, spell_results
from mlirc.syntax.formats import Directive

if TYPE_CHECKING:
    from mlirc.syntax.parser import Parser
    from mlirc.syntax.printer import Printer


class Yield(Op, name="affine.yield", traits=PURE | TERMINATOR):
    operands = Operands()
    syntax = "attr-dict ($operands^ `:` type($operands))?"
    parents = ("affine.for", "affine.if", "affine.parallel")


class For(Applying, name="affine.for", traits=RECURSIVE_EFFECTS | ALLOCATION_SCOPE):
    """From the greatest result of the lower map up to the least of the upper one."""

    lower_bound_operands = Operands(index)
    upper_bound_operands = Operands(index)
    inits = Operands()
    lower_bound_map = Attr(Map, name="lowerBoundMap")
    upper_bound_map = Attr(Map, name="upperBoundMap")
    step = Attr(Number(index, "a positive index", lambda step: step > 0), default=1)
    results = Results(like="inits")
    body = Body(arguments=(index, "inits"), terminator="affine.yield", yields="results", implicit=True)
    applied = (("lower_bound_map", "lower_bound_operands"), ("upper_bound_map", "upper_bound_operands"))
    syntax = """arg($body) `=` custom<LowerBound>($lower_bound_map, $lower_bound_operands)
        `to` custom<UpperBound>($upper_bound_map, $upper_bound_operands) (`step` $step^)?
        (`iter_args` `(` bind($body, $inits)^ `)` `->` result-list($results))? $body attr-dict"""

    @property
    def induction_variable(self) -> Value:
        return self.body.entry.arguments[0]

    def verify_signature(self) -> None:
        super().verify_signature()
        if not (self.lower_bound_map.results and self.upper_bound_map.results):
            raise self.error("expected each bound's map to have at least one result")


Directive("ResultTypes", lambda p: p.result_types(), lambda p, types: p.write(spell_results(types, p.show)))


class If(Applying, name="affine.if", traits=RECURSIVE_EFFECTS):
    operands = Operands(index)
    condition = Attr(Kind("an integer set", IntegerSet))
    results = Results()
    then_region = Body(arguments=(), terminator="affine.yield", yields="results", implicit=True)
    else_region = Body(arguments=(), terminator="affine.yield", yields="results", implicit=True, optional=True)
    applied = (("condition", "operands"),)
    syntax = """custom<AppliedSet>($condition, $operands) (`->` custom<ResultTypes>(type($results))^)?
        $then_region (`else` $else_region^)? attr-dict"""


class _Counts(Kind):
    def encode(self, value: Sequence[int]) -> DenseAttr:
        return DenseAttr.of(TensorType((len(value),), i32), value)

    def decode(self, attribute: DenseAttr) -> list[int]:
        return attribute.values()


_Groups = _Counts("elements of i32", DenseAttr, test=lambda groups: groups.type.element is i32)
_SIDES = {"lower": "max", "upper": "min"}
_SignedInteger = AnyInteger.where("signed integer", lambda t: t.signedness == "s")
_UnsignedInteger = AnyInteger.where("unsigned integer", lambda t: t.signedness == "u")


def _reducible(kind: str) -> Constraint | None:
    if kind[:3] in ("max", "min") and kind[3:] in ("s", "u"):
        return _SignedInteger if kind[3] == "s" else _UnsignedInteger
    return None if kind == "assign" else AnyFloat if kind.endswith("f") else AnyInteger


def _indices(steps: tuple[int, ...]) -> tuple[Type, ...]:
    return (index,) * len(steps)


class Parallel(Applying, name="affine.parallel", traits=RECURSIVE_EFFECTS | ALLOCATION_SCOPE):
    """Each variable's bound is the extreme of one group of a map's results. Each result reduces a yielded value."""

    reductions = Attr(ArrayOf(AtomicKind))
    lower_bounds_map = Attr(Map, name="lowerBoundsMap")
    lower_bounds_groups = Attr(_Groups, name="lowerBoundsGroups")
    upper_bounds_map = Attr(Map, name="upperBoundsMap")
    upper_bounds_groups = Attr(_Groups, name="upperBoundsGroups")
    steps = Attr(ArrayOf(I64))
    map_operands = Operands(index)
    results = Results()
    body = Body(arguments=(Derived(_indices, "steps"),), terminator="affine.yield", yields="results", implicit=True)

    def applications(self) -> list[tuple[Any, Sequence[Value]]]:
        lower, operands = self.lower_bounds_map, self.map_operands
        count = lower.dimensions + lower.symbols
        return [(lower, operands[:count]), (self.upper_bounds_map, operands[count:])]

    def grouped(self, side: str, results: Sequence[Any]) -> list[Sequence[Any]]:
        """The results of the "lower" or "upper" map, for each variable."""
        return grouped(results, getattr(self, f"{side}_bounds_groups"))

    @classmethod
    def parse(cls, p: Parser) -> Op:
        variables = p.list_of(lambda: p.argument(index), "(", ")")
        fields: dict[str, Any] = {"map_operands": [], "steps": [1] * len(variables), "reductions": []}
        for keyword, side in zip(("=", "to"), _SIDES, strict=True):
            p.expect(keyword)
            _parse_bounds(p, side, fields)
        if p.accept("step"):
            fields["steps"] = [step.number for step in p.list_of(Variables(p).expression, "(", ")")]
            if None in fields["steps"]:
                raise ValueError("steps must be constant integers")
        if p.accept("reduce"):
            fields["reductions"] = p.list_of(p.string, "(", ")")
        types = p.result_types() if p.accept("->") else []
        return p.create(cls, types=types, regions=[p.region(variables)], attributes=p.attributes(), **fields)

    def print(self, p: Printer) -> None:
        p.write(" (", self.body.entry.arguments, ")")
        for keyword, side, (map, operands) in zip(("=", "to"), _SIDES, self.applications(), strict=True):
            groups = [(len(each), spell_inline(p, map, each, operands)) for each in self.grouped(side, map.results)]
            p.write(f" {keyword} (", [text if size == 1 else f"{_SIDES[side]}({text})" for size, text in groups], ")")
        if any(step != 1 for step in self.steps):
            p.write(" step (", self.steps, ")")
        if self.results:
            p.write(" reduce (", [f'"{kind}"' for kind in self.reductions], ") -> (", self.result_types, ")")
        p.write(" ")
        p.region(self.body, arguments=False, terminator=bool(self.results))
        p.dictionary(self.discardable_attributes)

    def verify_signature(self) -> None:
        super().verify_signature()
        for side in _SIDES:
            sizes, map = getattr(self, f"{side}_bounds_groups"), getattr(self, f"{side}_bounds_map")
            if len(sizes) != len(self.steps) or sum(sizes) != len(map.results) or min(sizes, default=1) < 1:
                raise self.error(f"needs a step and a group of {side} bounds for each variable")
        if len(self.reductions) != len(self.results):
            raise self.error("a reduction must be specified for each output")
        for kind, type in zip(self.reductions, self.result_types, strict=True):
            if (allowed := _reducible(kind)) and not allowed.accepts(type):
                raise self.error("result type cannot match reduction attribute")


def _parse_bounds(p: Parser, side: str, fields: dict[str, Any]) -> None:
    variables = Variables(p)

    def group() -> list[AffineExpr]:
        return p.list_of(variables.expression, "(", ")") if p.accept(_SIDES[side]) else [variables.expression()]

    groups = p.list_of(group, "(", ")")
    fields[f"{side}_bounds_map"], names = variables.applied([expr for each in groups for expr in each])
    fields[f"{side}_bounds_groups"] = [len(each) for each in groups]
    fields["map_operands"] += p.resolve_all(names, index)
