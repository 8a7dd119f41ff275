"""Map, reduce, transpose and broadcast: structured ops whose maps follow from a list of dimensions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from mlirc.dialects.linalg.structured import (
    PARALLEL,
    REDUCTION,
    Array,
    Structured,
    body_for,
    build_body,
    parse_operands,
    print_operands,
    results_for,
)
from mlirc.ir import Attr, Builder, Op, Operand, Operands, Region, Value, registry
from mlirc.ir.affine import AffineMap, dim
from mlirc.ir.kinds import I64Array
from mlirc.ir.traits import EQUAL_SEGMENTS

if TYPE_CHECKING:
    from mlirc.syntax.parser import Parser
    from mlirc.syntax.printer import Printer


def _without(rank: int, dropped: Sequence[int]) -> AffineMap:
    return AffineMap.of(rank, [dim(loop) for loop in range(rank) if loop not in dropped])


class _Primitive(Structured):
    """`listed` names its list of dimensions, if it has one."""

    listed: ClassVar[str] = ""

    @property
    def outputs(self) -> tuple[Value, ...]:
        return (self.init,)

    @property
    def iterator_types(self) -> tuple[str, ...]:
        return (PARALLEL,) * self.init.type.rank

    def verify_signature(self) -> None:
        """Unlike other structured ops, these need a dimension to be dynamic in all operands or in none."""
        dimensions, loops = getattr(self, self.listed) if self.listed else (), len(self.iterator_types)
        if len(set(dimensions)) != len(dimensions) or not all(0 <= each < loops for each in dimensions):
            raise self.error(f"expected '{self.listed}' to have different values in the range [0, {loops})")
        super().verify_signature()
        types = self.operand_types
        for (first, first_axis), *others in self.loop_sources():
            for number, axis in others:
                if types[number].shape[axis] != types[first].shape[first_axis]:
                    raise self.error(
                        f"dimension {axis} of operand #{number} does not match"
                        f" dimension {first_axis} of operand #{first}"
                    )

    @classmethod
    def parse_head(cls, p: Parser) -> tuple[list[Value], list[Value], dict[str, Any]]:
        attributes = p.attributes()
        inputs, outputs = parse_operands(p, "ins"), parse_operands(p, "outs")
        if not outputs or not all(Array.accepts(value.type) for value in inputs + outputs):
            raise ValueError("expected an output, and all operands to be ranked tensors or memrefs")
        if len(outputs) != (1 if "init" in cls.info.by_name else len(inputs)):
            raise ValueError(f"cannot have {len(outputs)} outputs")
        if cls.listed:
            p.expect(cls.listed)
            p.expect("=")
            attributes[cls.listed] = I64Array.parse(p)
        return inputs, outputs, attributes | p.attributes()

    def print(self, p: Printer) -> None:
        print_operands(p, self)
        if self.listed:
            p.write(" ", self.listed, " = [", getattr(self, self.listed), "] ")
        p.dictionary(self.discardable_attributes)


class _WithPayload(_Primitive):
    """A body that is one op on the elements is written as that op's name."""

    @staticmethod
    def payload_operands(elements: Sequence[Value]) -> tuple[Value, ...]:
        raise NotImplementedError

    def argument_names(self, region: Region) -> tuple[str, ...]:
        return ("in",) * len(self.inputs) + ("init",) * len(self.outputs)

    @classmethod
    def parse(cls, p: Parser) -> Op:
        payload = None
        if p.accept("{"):
            name = p.keyword()
            payload = registry.find_op(name)
            if payload is None:
                raise ValueError(f"has the unknown payload op '{name}'")
            payload_attributes = p.attributes()
            p.expect("}")
        inputs, outputs, attributes = cls.parse_head(p)
        body = None if payload else p.region(p.list_of(p.argument, "(", ")"))
        op = p.create(cls, inputs, outputs if cls is Reduce else outputs[0], regions=[body], attributes=attributes)
        if payload:
            b = Builder(op)

            def apply(*elements: Value) -> Value:
                operands: Sequence[Any] = cls.payload_operands(elements)
                if len(payload.operands) == 1 and isinstance(payload.operands[0].declaration, Operands):
                    operands = [operands]
                try:
                    return b(payload.cls, *operands, type=elements[-1].type, attributes=payload_attributes)
                except TypeError as problem:
                    raise ValueError(f"has a payload that does not fit: {problem}") from None

            build_body(b, op, apply)
        return op

    def print(self, p: Printer) -> None:
        block = self.body.entry
        payload, yielded = block.ops[0], block.terminator
        is_short = (
            payload.next is yielded
            and payload.operands == self.payload_operands(block.arguments) != ()
            and [value.op for value in yielded.operands] == [payload]
        )
        if is_short:
            p.write(" { ", payload.name)
            p.dictionary({name: a for name, a in payload.attributes.items() if str(a) != "#arith.fastmath<none>"})
            p.write(" }")
        super().print(p)
        if not is_short:
            p.newline(1)
            for number, argument in enumerate(block.arguments):
                p.write(", " if number else "(")
                p.argument(argument)
            p.write(") ")
            p.region(self.body, arguments=False)
            p.indent(-1)


class Map(_WithPayload, name="linalg.map"):
    inputs = Operands(Array)
    init = Operand(Array)
    results = results_for("init")
    body = body_for("inputs", "init")
    result_names = "mapped"

    @staticmethod
    def payload_operands(elements: Sequence[Value]) -> tuple[Value, ...]:
        return tuple(elements[:-1])

    @property
    def indexing_maps(self) -> tuple[AffineMap, ...]:
        return (AffineMap.identity(self.init.type.rank),) * len(self.operands)


class Reduce(_WithPayload, name="linalg.reduce", traits=EQUAL_SEGMENTS):
    inputs = Operands(Array)
    outputs = Operands(Array)
    dimensions = Attr(I64Array)
    results = results_for("outputs")
    body = body_for("inputs", "outputs")
    result_names = "reduced"
    listed = "dimensions"

    @staticmethod
    def payload_operands(elements: Sequence[Value]) -> tuple[Value, ...]:
        return (elements[-1], *elements[:-1])

    @property
    def iterator_types(self) -> tuple[str, ...]:
        return tuple(REDUCTION if loop in self.dimensions else PARALLEL for loop in range(self.inputs[0].type.rank))

    @property
    def indexing_maps(self) -> tuple[AffineMap, ...]:
        rank, count = self.inputs[0].type.rank, len(self.inputs)
        return (AffineMap.identity(rank),) * count + (_without(rank, self.dimensions),) * count

    def verify_signature(self) -> None:
        if not self.inputs or sorted(self.dimensions) != list(self.dimensions):
            raise self.error("expected at least one input, and 'dimensions' in increasing order")
        super().verify_signature()


class _Rearranging(_Primitive):
    input = Operand(Array)
    init = Operand(Array)
    results = results_for("init")
    body = body_for("input", "init")
    hides_regions = True

    @property
    def inputs(self) -> tuple[Value, ...]:
        return (self.input,)

    def complete(self, b: Builder) -> None:
        build_body(b, self, lambda element, _: element)

    @classmethod
    def parse(cls, p: Parser) -> Op:
        inputs, outputs, attributes = cls.parse_head(p)
        if len(inputs) != 1:
            raise ValueError("expected one input")
        op = p.create(cls, *inputs, *outputs, attributes=attributes)
        op.complete(Builder(op))
        return op


class Transpose(_Rearranging, name="linalg.transpose"):
    """Dimension `i` of the output is dimension `permutation[i]` of the input."""

    permutation = Attr(I64Array)
    result_names = "transposed"
    listed = "permutation"

    @property
    def indexing_maps(self) -> tuple[AffineMap, ...]:
        rank, permutation = self.init.type.rank, self.permutation
        inverse = sorted(range(len(permutation)), key=permutation.__getitem__)
        return AffineMap.of(rank, map(dim, inverse)), AffineMap.identity(rank)


class Broadcast(_Rearranging, name="linalg.broadcast"):
    """Repeats the input along the `dimensions` of the output."""

    dimensions = Attr(I64Array)
    result_names = "broadcasted"
    listed = "dimensions"

    @property
    def indexing_maps(self) -> tuple[AffineMap, ...]:
        rank = self.init.type.rank
        return _without(rank, self.dimensions), AffineMap.identity(rank)
