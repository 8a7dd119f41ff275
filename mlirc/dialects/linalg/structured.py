"""Ops that run a scalar body at each point of a box, with an affine map from the point to each operand's element."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar

from mlirc.dialects import views
from mlirc.dialects.arith.operators import as_value
from mlirc.ir import Attr, Body, Builder, Derived, Op, Operands, Result, Results, Type, Value, kinds
from mlirc.ir.affine import AffineMap
from mlirc.ir.constraints import Constraint, RankedMemRef, RankedTensor
from mlirc.ir.kinds import ArrayOf, DialectKind, EnumAttr, Number, Text
from mlirc.ir.traits import PURE, PURE_ON_TENSORS, TERMINATOR
from mlirc.ir.types import MemRefType, Size, TensorType, UnrankedMemRefType, UnrankedTensorType, i64, index
from mlirc.syntax.formats import Directive

if TYPE_CHECKING:
    from mlirc.ir import Region
    from mlirc.syntax.parser import Parser
    from mlirc.syntax.printer import Printer

PARALLEL, REDUCTION = "parallel", "reduction"
Array = RankedTensor | RankedMemRef
ArrayOrScalar = Constraint("ranked or scalar", lambda t: not isinstance(t, UnrankedTensorType | UnrankedMemRefType))
Maps = ArrayOf(kinds.Map)


def is_array(type: Type) -> bool:
    """Any other operand, a vector too, is a scalar that the body sees whole."""
    return isinstance(type, (TensorType, MemRefType))


def shape_of(type: Type) -> tuple[Size, ...]:
    return type.shape if is_array(type) else ()


def scalar_types(types: Type | tuple[Type, ...]) -> tuple[Type, ...]:
    """What the body sees of operands of these types."""
    return tuple([t.element if is_array(t) else t for t in (types if isinstance(types, tuple) else (types,))])


def _tensor_types(types: Type | tuple[Type, ...]) -> tuple[Type, ...]:
    return tuple(t for t in (types if isinstance(types, tuple) else (types,)) if isinstance(t, TensorType))


def results_for(outputs: str) -> Results:
    """The declaration of a result for each tensor in the field `outputs`."""
    return Results(like=Derived(_tensor_types, outputs))


def body_for(inputs: str, outputs: str) -> Body:
    """The declaration of a body that takes an element of each operand and yields one for each output."""
    taken, given = Derived(scalar_types, inputs), Derived(scalar_types, outputs)
    return Body(arguments=(taken, given), terminator="linalg.yield", yields=given)


class Yield(Op, name="linalg.yield", traits=PURE | TERMINATOR):
    values = Operands()
    syntax = "$values attr-dict (`:` type($values)^)?"


class Index(Op, name="linalg.index", traits=PURE):
    """The position in loop `dim` of the op around it."""

    dim = Attr(Number(i64, "a non-negative i64", lambda dim: dim >= 0))
    result = Result(index)
    syntax = "$dim attr-dict `:` type($result)"

    def verify(self) -> None:
        loops = len(self.block.parent.iterator_types)
        if self.dim >= loops:
            raise self.error(f"expected dim ({self.dim}) to be lower than the number of loops ({loops})")


class Structured(Op, traits=PURE_ON_TENSORS):
    """Its operands are its `inputs` and then its `outputs`. An output tensor gives its result's first value."""

    if TYPE_CHECKING:
        inputs: Any
        outputs: Any
        body: Any
        indexing_maps: Any
        """A tuple with a map for each operand, from the loops to its subscripts."""
        iterator_types: Any
        """A tuple with PARALLEL or REDUCTION for each loop."""

    def tied_operand(self, result: Value) -> Value:
        output: Value = self.outputs[result.index]
        return output

    def loop_sources(self) -> list[list[tuple[int, int]]]:
        """For each loop, the operand numbers and axes that it alone subscripts."""
        sources: list[list[tuple[int, int]]] = [[] for _ in self.iterator_types]
        for number, map in enumerate(self.indexing_maps):
            for axis, subscript in enumerate(map.results):
                if subscript.kind == "dim":
                    sources[subscript.left].append((number, axis))
        return sources

    def static_ranges(self) -> list[Size]:
        """The length of each loop, where the type of any operand tells it."""
        types = self.operand_types
        sizes = ([types[number].shape[axis] for number, axis in sources] for sources in self.loop_sources())
        return [next((size for size in each if size is not None), None) for each in sizes]

    def loop_ranges(self, b: Builder) -> list[Any]:
        """The length of each loop, as an `Index`."""
        operands = self.operands
        return [
            views.dim(b, operands[number], axis) if size is None else size
            for size, ((number, axis), *_) in zip(self.static_ranges(), self.loop_sources(), strict=True)
        ]

    def sums_products(self, multiply: type[Op], add: type[Op]) -> bool:
        """Whether all that the body does is add the product of two inputs to one output."""
        *inputs, old = self.body.entry.arguments
        *ops, end = self.body.entry.ops
        if len(self.inputs) != 2 or len(inputs) != 2 or [type(op) for op in ops] != [multiply, add]:
            return False
        is_plain = {*ops[0].operands} == {*inputs} and {*ops[1].operands} == {ops[0].result, old}
        return is_plain and end.operands == ops[1].results

    def inline_body(self, b: Builder, indices: Sequence[Any], load: Callable[[int], Value]) -> list[Value]:
        """Builds one iteration, and gives the new element of each output. `load` reads an operand by its position."""
        block = self.body.entry
        mapping = {
            argument: load(number) if is_array(operand.type) else operand
            for number, (operand, argument) in enumerate(zip(self.operands, block.arguments, strict=True))
            if argument.is_used
        }
        *inner_ops, yielded = block.ops
        for inner in inner_ops:
            if isinstance(inner, Index):
                mapping[inner.result] = as_value(b, indices[inner.dim])
            else:
                b.clone(inner, mapping)
        return [mapping.get(value, value) for value in yielded.operands]

    def copied(self, b: Builder, operands: Sequence[Value]) -> Structured:
        """A copy of an op on memrefs, on other views of them."""
        copy = b.clone(self)
        for position, value in enumerate(operands):
            copy.set_operand(position, value)
        return copy

    def rebuilt(self, b: Builder, operands: Sequence[Value]) -> Structured:
        """The same op on as many other operands, tensors or memrefs. It takes the body away from this one."""
        split, groups = len(self.inputs), []
        for field, group in zip(self.info.operands, (operands[:split], operands[split:]), strict=True):
            groups.append(group if isinstance(field.declaration, Operands) else group[0])
        return b.op(type(self), *groups, regions=self.regions, attributes=self.attributes)

    def verify_signature(self) -> None:
        types, maps, loops = self.operand_types, self.indexing_maps, len(self.iterator_types)
        if types and len({type(t) for t in types if is_array(t)}) != 1:
            raise self.error("expected to have pure tensor or buffer semantics")
        if len(maps) != len(types):
            raise self.error(f"expected an indexing map for each of its {len(types)} operands, but has {len(maps)}")
        for number, (map, shape) in enumerate(zip(maps, [shape_of(t) for t in types], strict=True)):
            if map.symbols or map.dimensions != loops:
                raise self.error(f"expected indexing map #{number} to have {loops} dimensions and no symbols")
            if len(map.results) != len(shape):
                raise self.error(f"operand #{number} has rank {len(shape)}, but its map has {len(map.results)} results")
        sources = self.loop_sources()
        if [] in sources:
            raise self.error(f"has no operand that gives the length of loop d{sources.index([])}")
        if problem := self.bounds_problem(types):
            raise self.error(problem)

    def bounds_problem(self, types: Sequence[Any]) -> str | None:
        """Why operands of these types would not fit the loops, where all the loops' lengths are static."""
        ranges = [types[number].shape[axis] for (number, axis), *_ in self.loop_sources()]
        if None in ranges:
            return None
        corners = [0] * len(ranges), [size - 1 for size in ranges]
        for number, (map, type) in enumerate(zip(self.indexing_maps, types, strict=True)):
            for axis, (subscript, size) in enumerate(zip(map.results, shape_of(type), strict=True)):
                if not size:
                    continue
                try:
                    low, high = sorted(subscript.evaluate(corner) for corner in corners)
                except ZeroDivisionError:
                    return f"indexing map #{number} divides by zero"
                if low < 0:
                    return f"subscript {axis} of operand #{number} reaches {low}, which is less than 0"
                if high >= size or (subscript.kind == "dim" and high + 1 != size):
                    return f"inferred dimension {axis} of operand #{number} to be {high + 1}, but found {size}"
        return None


def parse_operands(p: Parser, keyword: str) -> list[Value]:
    """` ins(%a, %b : f32, f32)`, or nothing."""
    if not p.accept(keyword):
        return []
    p.expect("(")
    names = p.operands()
    p.expect(":")
    values = p.resolve_all(names, p.types())
    p.expect(")")
    return values


def print_operands(p: Printer, op: Structured) -> None:
    inputs, outputs, types = op.inputs, op.outputs, op.operand_types
    if inputs:
        p.write(" ins(", inputs, " : ", types[: len(inputs)], ")")
    if outputs:
        p.write(" outs(", outputs, " : ", types[len(inputs) :], ")")


def parse_results(p: Parser) -> list[Type]:
    return p.result_types() if p.accept("->") else []


def print_results(p: Printer, op: Op) -> None:
    if types := op.result_types:
        p.write(*((" -> ", types) if len(types) == 1 else (" -> (", types, ")")))


class Segmented(Structured):
    """Has any number of inputs and of outputs."""

    inputs = Operands(ArrayOrScalar)
    outputs = Operands(Array)
    results = results_for("outputs")
    body = body_for("inputs", "outputs")


class IteratorTypeAttr(EnumAttr, name="linalg.iterator_type"):
    cases: ClassVar[tuple[str, ...]] = (PARALLEL, REDUCTION)


_Iterators = ArrayOf(DialectKind(IteratorTypeAttr))


@lru_cache(256)
def _iterators_from_strings(strings: Any) -> Any:
    if not ArrayOf(Text).accepts(strings):
        raise ValueError("expected 'iterator_types' to be an array of strings")
    return _Iterators.encode(string.value for string in strings.items)


def _parse_traits(p: Parser) -> dict[str, Any]:
    entries = p.attributes() or dict(getattr(p.attribute(), "entries", ()))
    entries["iterator_types"] = _iterators_from_strings(entries.get("iterator_types"))
    return entries


def _print_traits(p: Printer, maps: Any, iterators: Any, doc: str | None, library_call: str | None) -> None:
    texts = {"doc": doc, "library_call": library_call}
    entries = {"indexing_maps": Maps.encode(maps), "iterator_types": ArrayOf(Text).encode(iterators)}
    p.dictionary(entries | {name: Text.encode(text) for name, text in texts.items() if text is not None})


Directive("GenericTraits", _parse_traits, _print_traits, remembered=True)


class Generic(Segmented, name="linalg.generic"):
    indexing_maps = Attr(Maps)
    iterator_types = Attr(_Iterators)
    doc = Attr(Text, optional=True)
    library_call = Attr(Text, optional=True)
    syntax = """`` entries<GenericTraits>($indexing_maps, $iterator_types, $doc, $library_call)
        (`ins` `(` $inputs^ `:` type($inputs) `)`)? (`outs` `(` $outputs^ `:` type($outputs) `)`)?
        (`attrs` `=` ` ` attr-dict^)? ` ` `` $body (`->` arrow-list($results)^)?"""

    def argument_names(self, region: Region) -> tuple[str, ...]:
        return ("in",) * len(self.inputs) + ("out",) * len(self.outputs)


def build_body(b: Builder, op: Op, body: Callable[..., Value | Sequence[Value]]) -> None:
    block = op.body.add_block(scalar_types(op.operand_types))
    with b.at_end(block):
        yielded = body(*block.arguments)
        b.op(Yield, (yielded,) if isinstance(yielded, Value) else yielded)


def generic(
    b: Builder,
    inputs: Sequence[Value],
    outputs: Sequence[Value],
    maps: Sequence[AffineMap],
    iterator_types: Sequence[str],
    body: Callable[..., Value | Sequence[Value]],
) -> Generic:
    """`body` is given an element of each input and output, and returns the new element of each output."""
    op = b.op(Generic, inputs, outputs, indexing_maps=maps, iterator_types=iterator_types)
    build_body(b, op, body)
    return op


def elementwise(b: Builder, inputs: Sequence[Value], output: Value, element: Callable[..., Value]) -> Generic:
    """All have one shape. `element` is given an element of each input."""
    rank = output.type.rank
    maps = [AffineMap.identity(rank)] * (len(inputs) + 1)
    return generic(b, inputs, [output], maps, [PARALLEL] * rank, lambda *seen: element(*seen[:-1]))
