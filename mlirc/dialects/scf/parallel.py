"""Loops whose iterations may run in any order."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from mlirc.dialects import views
from mlirc.dialects.arith.operators import known
from mlirc.dialects.scf.sequential import parse_arrow_types, print_arrow_types
from mlirc.ir import Attr, Bodies, Body, Builder, Derived, Op, Operand, Operands, Results, Type, Value
from mlirc.ir.constraints import RankedTensor
from mlirc.ir.kinds import AnyAttribute, ArrayOf
from mlirc.ir.traits import ALLOCATION_SCOPE, GRAPH_REGIONS, NO_TERMINATOR, PURE, RECURSIVE_EFFECTS, TERMINATOR
from mlirc.ir.types import index

if TYPE_CHECKING:
    from mlirc.syntax.parser import Parser
    from mlirc.syntax.printer import Printer
    from mlirc.syntax.scopes import Name


def _parse_induction_variables(p: Parser) -> list[Name]:
    return p.list_of(lambda: p.argument(index), "(", ")")


def _parse_bindings(p: Parser) -> tuple[list[Name], list[Value]]:
    """`(%argument = %value, ...) -> (types)`: the arguments and the values."""

    def binding() -> tuple[Name, Name]:
        argument = p.argument(typed=False)
        p.expect("=")
        return argument, p.operand()

    pairs, types = p.list_of(binding, "(", ")"), parse_arrow_types(p)
    values = p.resolve_all([name for _, name in pairs], types)
    for (argument, _), type in zip(pairs, types, strict=True):
        argument.type = type
    return [argument for argument, _ in pairs], values


def _print_bindings(p: Printer, arguments: Sequence[Value], values: Sequence[Value]) -> None:
    for position, (argument, value) in enumerate(zip(arguments, values, strict=True)):
        p.write(", " if position else "(", argument, " = ", value)
    p.write(") -> (", [value.type for value in values], ")")


class Parallel(Op, name="scf.parallel", traits=RECURSIVE_EFFECTS | ALLOCATION_SCOPE):
    """Each result starts as its initial value, into which the `scf.reduce` of each iteration is combined."""

    lower_bound = Operands(index)
    upper_bound = Operands(index)
    step = Operands(index)
    init_vals = Operands()
    results = Results(like="init_vals")
    body = Body(arguments=("step",), terminator="scf.reduce", yields="results", implicit=True)

    @classmethod
    def parse(cls, p: Parser) -> Op:
        variables, bounds = _parse_induction_variables(p), []
        for keyword in ("=", "to", "step"):
            p.expect(keyword)
            bounds.append(p.resolve_all(p.operands("(", ")"), index))
        inits = p.resolve_all(p.operands("(", ")") if p.accept("init") else [], parse_arrow_types(p))
        return p.create(cls, *bounds, inits, regions=[p.region(variables)], attributes=p.attributes())

    def print(self, p: Printer) -> None:
        p.write(" (", self.body.entry.arguments, ") = (", self.lower_bound, ") to (", self.upper_bound, ")")
        p.write(" step (", self.step, ")")
        if self.init_vals:
            p.write(" init (", self.init_vals, ")")
        print_arrow_types(p, self)
        p.write(" ")
        p.region(self.body, arguments=False)
        p.attributes(self, ("segment_sizes",))

    def verify(self) -> None:
        if not 0 < len(self.step) == len(self.lower_bound) == len(self.upper_bound):
            raise self.error("needs a lower bound, an upper bound and a step for each of one or more variables")
        if any(step.constant and step.constant.number <= 0 for step in self.step):
            raise self.error("constant step operand must be positive")


class Reduce(Op, name="scf.reduce", traits=TERMINATOR | RECURSIVE_EFFECTS):
    """Has a region for each operand, which combines two values of its type."""

    operands = Operands()
    reductions = Bodies(terminator="scf.reduce.return")
    syntax = "(`(` $operands^ `:` type($operands) `)`)? $reductions attr-dict"
    parents = ("scf.parallel",)

    def verify(self) -> None:
        if len(self.reductions) != len(self.operands):
            raise self.error("expects one reduction region for each operand")
        for type, region in zip(self.operand_types, self.reductions, strict=True):
            if region.entry.argument_types != (type, type):
                raise self.error(f"expected two block arguments with type '{type}' in the reduction region")
            if region.entry.terminator.operand_types != (type,):
                raise region.entry.terminator.error(f"must have type '{type}', the type of the reduction inputs")


class ReduceReturn(Op, name="scf.reduce.return", traits=PURE | TERMINATOR):
    value = Operand()
    syntax = "$value attr-dict `:` type($value)"
    parents = ("scf.reduce",)


_BOUNDS = ("lower_bound", "upper_bound", "step")


def _indices(bounds: tuple[int, ...]) -> tuple[Type, ...]:
    return (index,) * len(bounds)


class Forall(Op, name="scf.forall", traits=RECURSIVE_EFFECTS | ALLOCATION_SCOPE):
    """Each iteration writes its part of the tensors `outputs` in the region of its terminator."""

    dynamic_lower_bound = Operands(index)
    dynamic_upper_bound = Operands(index)
    dynamic_step = Operands(index)
    outputs = Operands(RankedTensor)
    static_lower_bound = Attr(views.StaticIndices, name="staticLowerBound")
    static_upper_bound = Attr(views.StaticIndices, name="staticUpperBound")
    static_step = Attr(views.StaticIndices, name="staticStep")
    mapping = Attr(ArrayOf(AnyAttribute), optional=True)
    results = Results(like="outputs")
    body = Body(
        arguments=(Derived(_indices, "static_upper_bound"), "outputs"),
        terminator="scf.forall.in_parallel",
        implicit=True,
    )

    @property
    def ranges(self) -> list[tuple[Any, Any, Any]]:
        """The lower bound, upper bound and step of each variable: integers where they are static."""
        return list(zip(*(views.mixed(*pair) for pair in self._bounds()), strict=True))

    @property
    def induction_variables(self) -> tuple[Value, ...]:
        return self.body.entry.arguments[: len(self.static_step)]

    @property
    def shared_outputs(self) -> tuple[Value, ...]:
        """The arguments that stand for `outputs` in the body."""
        return self.body.entry.arguments[len(self.static_step) :]

    def _bounds(self) -> list[tuple[tuple[int, ...], tuple[Value, ...]]]:
        return [(getattr(self, f"static_{each}"), getattr(self, f"dynamic_{each}")) for each in _BOUNDS]

    @staticmethod
    def range_fields(*bounds: Sequence[Value | int]) -> dict[str, Any]:
        """The fields for these lower bounds, upper bounds and steps."""
        fields: dict[str, Any] = {}
        for name, items in zip(_BOUNDS, bounds, strict=True):
            fields[f"static_{name}"], fields[f"dynamic_{name}"] = views.split_as_given(items)
        return fields

    @classmethod
    def parse(cls, p: Parser) -> Op:
        def bounds(keyword: str) -> list[Any]:
            p.expect(keyword)
            return p.list_of(lambda: p.resolve(p.operand(), index) if p.peek("%") else p.integer(), "(", ")")

        variables = _parse_induction_variables(p)
        if p.peek("in"):
            fields = cls.range_fields([0] * len(variables), bounds("in"), [1] * len(variables))
        else:
            fields = cls.range_fields(bounds("="), bounds("to"), bounds("step"))
        shared, outputs = _parse_bindings(p) if p.accept("shared_outs") else ([], [])
        op = p.create(cls, outputs=outputs, regions=[p.region(variables + shared)], attributes=p.attributes(), **fields)
        block = op.body.add_block() if op.body.is_empty else op.body.entry
        if not (block.last and block.last.has_trait(TERMINATOR)):
            with (b := Builder(op)).at_end(block):
                b.op(InParallel).body.add_block()
        return op

    def print(self, p: Printer) -> None:
        lower, upper, step = (views.mixed(*pair) for pair in self._bounds())
        p.write(" (", self.induction_variables, ")")
        if all(known(each) == 0 for each in lower) and all(known(each) == 1 for each in step):
            p.write(" in (", upper, ")")
        else:
            p.write(" = (", lower, ") to (", upper, ") step (", step, ")")
        if self.outputs:
            p.write(" shared_outs")
            _print_bindings(p, self.shared_outputs, self.outputs)
        p.write(" ")
        p.region(self.body, arguments=False, terminator=bool(self.outputs))
        p.attributes(self, ("segment_sizes", *(f"static_{each}" for each in _BOUNDS)))

    def verify_signature(self) -> None:
        rank = len(self.static_upper_bound)
        for name, (static, dynamic) in zip(_BOUNDS, self._bounds(), strict=True):
            if len(static) != rank or static.count(None) != len(dynamic):
                raise self.error(f"expected {rank} {name.replace('_', ' ')} values")
        if self.mapping and len(self.mapping) < rank:
            raise self.error("mapping attribute size must match op rank")
        if any(isinstance(each, Type) or not str(each).startswith("#") for each in self.mapping or ()):
            raise self.error("attribute 'mapping' must hold device mapping attributes")


class InParallel(Op, name="scf.forall.in_parallel", traits=PURE | TERMINATOR | NO_TERMINATOR | GRAPH_REGIONS):
    body = Body(arguments=())
    syntax = "$body attr-dict"
    parents = ("scf.forall",)

    def verify(self) -> None:
        shared = self.block.parent.shared_outputs
        for op in self.body.entry.ops:
            if op.name == "tensor.parallel_insert_slice" and op.dest not in shared:
                raise op.error("may only insert into an output block argument")
