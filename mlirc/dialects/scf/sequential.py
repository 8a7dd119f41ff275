"""Loops and conditionals that run one thing at a time."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mlirc.ir import Attr, Bodies, Body, Derived, Op, Operand, Operands, Region, Results, Type, Value
from mlirc.ir.constraints import IntegerOrIndex
from mlirc.ir.kinds import I64Array, Unit
from mlirc.ir.traits import ALLOCATION_SCOPE, PURE, RECURSIVE_EFFECTS, TERMINATOR
from mlirc.ir.types import i1, index, spell_results
from mlirc.syntax.formats import Directive

if TYPE_CHECKING:
    from mlirc.syntax.parser import Parser
    from mlirc.syntax.printer import Printer


class Yield(Op, name="scf.yield", traits=PURE | TERMINATOR):
    values = Operands()
    syntax = "attr-dict ($values^ `:` type($values))?"
    parents = ("scf.execute_region", "scf.for", "scf.if", "scf.index_switch", "scf.while")


class For(Op, name="scf.for", traits=RECURSIVE_EFFECTS | ALLOCATION_SCOPE):
    lower_bound = Operand(IntegerOrIndex, default_type=index)
    upper_bound = Operand(like="lower_bound")
    step = Operand(like="lower_bound")
    init_args = Operands()
    results = Results(like="init_args")
    unsigned_cmp = Attr(Unit, name="unsignedCmp")
    body = Body(arguments=("lower_bound", "init_args"), terminator="scf.yield", yields="results", implicit=True)
    syntax = """(`unsigned` $unsigned_cmp^)? arg($body) `=` $lower_bound `to` $upper_bound `step` $step
        (`iter_args` `(` bind($body, $init_args)^ `)` `->` result-list($results))?
        (` ` ` ` `:` type($lower_bound)^)? $body attr-dict"""

    @property
    def induction_variable(self) -> Value:
        return self.body.entry.arguments[0]


class If(Op, name="scf.if", traits=RECURSIVE_EFFECTS):
    condition = Operand(i1)
    results = Results()
    then_region = Body(arguments=(), terminator="scf.yield", yields="results", implicit=True)
    else_region = Body(arguments=(), terminator="scf.yield", yields="results", implicit=True, optional=True)
    syntax = "$condition (`->` result-list($results)^)? $then_region (`else` $else_region^)? attr-dict"

    def arm_for(self, condition: int) -> Region:
        return self.then_region if condition else self.else_region

    def verify(self) -> None:
        if self.else_region.is_empty and self.results:
            raise self.error("must have an else block if defining values")


class Condition(Op, name="scf.condition", traits=PURE | TERMINATOR):
    """Passes `args` to the loop's body if `condition` holds, and otherwise makes them its results."""

    condition = Operand(i1)
    args = Operands()
    syntax = "`(` $condition `)` attr-dict ($args^ `:` type($args))?"
    parents = ("scf.while",)


def _with_condition(results: tuple[Type, ...]) -> tuple[Type, ...]:
    return (i1, *results)


class While(Op, name="scf.while", traits=RECURSIVE_EFFECTS):
    inits = Operands()
    results = Results()
    before = Body(arguments=("inits",), terminator="scf.condition", yields=Derived(_with_condition, "results"))
    after = Body(arguments=("results",), terminator="scf.yield", yields="inits")
    syntax = """(` ` `(` bind($before, $inits)^ `)`)? `:` functional-type($inits, $results)
        $before `do` $after attr-dict-with-keyword"""


def parse_arrow_types(p: Parser) -> list[Type]:
    return p.result_types() if p.accept("->") else []


def print_arrow_types(p: Printer, op: Op) -> None:
    if op.results:
        p.write(" -> ", spell_results(op.result_types, p.show))


class ExecuteRegion(Op, name="scf.execute_region", traits=RECURSIVE_EFFECTS):
    """Runs its region, which may have many blocks, once."""

    no_inline = Attr(Unit)
    results = Results()
    body = Body(arguments=(), terminator="scf.yield", yields="results", any_blocks=True)

    @classmethod
    def parse(cls, p: Parser) -> Op:
        types, no_inline = parse_arrow_types(p), p.accept("no_inline")
        return p.create(cls, types=types, no_inline=no_inline, regions=[p.region()], attributes=p.attributes())

    def print(self, p: Printer) -> None:
        print_arrow_types(p, self)
        p.write(" no_inline " if self.no_inline else " ")
        p.region(self.body)
        p.attributes(self, ("no_inline",))


def _parse_cases(p: Parser) -> tuple[list[int], list[Region]]:
    cases, regions = [], []
    while p.accept("case"):
        cases.append(p.scalar_bits(index))
        regions.append(p.region())
    return cases, regions


def _print_cases(p: Printer, cases: tuple[int, ...], regions: tuple[Region, ...]) -> None:
    for case, region in zip(cases, regions, strict=True):
        p.newline()
        p.write("case ", case, " ")
        p.region(region)


Directive("SwitchCases", _parse_cases, _print_cases)


class IndexSwitch(Op, name="scf.index_switch", traits=RECURSIVE_EFFECTS):
    arg = Operand(index)
    cases = Attr(I64Array)
    results = Results()
    default_region = Body(arguments=(), terminator="scf.yield", yields="results", implicit=True)
    case_regions = Bodies(arguments=(), terminator="scf.yield", yields="results", implicit=True)
    syntax = r"""$arg attr-dict (`->` type($results)^)? custom<SwitchCases>($cases, $case_regions)
        `\n` `` `default` $default_region"""

    def arm_for(self, number: int | None) -> Region:
        return self.case_regions[self.cases.index(number)] if number in self.cases else self.default_region

    def verify_signature(self) -> None:
        if len(self.cases) != len(self.case_regions):
            raise self.error(f"has {len(self.case_regions)} case regions but {len(self.cases)} case values")
        if len(set(self.cases)) != len(self.cases):
            raise self.error("has duplicate case value")
