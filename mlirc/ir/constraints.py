"""What types an operand or result may have."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from mlirc.ir.attribute import Type
from mlirc.ir.types import (
    FloatType,
    IndexType,
    IntegerType,
    MemRefType,
    ShapedType,
    TensorType,
    UnrankedMemRefType,
    UnrankedTensorType,
    VectorType,
    i1,
)


class Constraint:
    def __init__(self, description: str, accepts: Callable[[Any], object]) -> None:
        self.description = description
        self.accepts = accepts

    def __or__(self, other: Constraint) -> Constraint:
        return Constraint(f"{self.description} or {other.description}", lambda t: self.accepts(t) or other.accepts(t))

    def of(self, element: Constraint | Type) -> Constraint:
        """This shaped type with such elements."""
        inner = exactly(element) if isinstance(element, Type) else element
        description = f"{self.description} of {inner.description} values"
        return Constraint(description, lambda t: self.accepts(t) and inner.accepts(t.element))

    def where(self, description: str, test: Callable[[Any], object]) -> Constraint:
        return Constraint(description, lambda t: self.accepts(t) and test(t))

    def like(self) -> Constraint:
        """This scalar type, or a vector or tensor of it."""
        containers = (AnyVector | AnyTensor).of(self)
        return Constraint(f"{self.description}-like", (self | containers).accepts)


def exactly(type: Type) -> Constraint:
    return Constraint(str(type), lambda t: t is type)


def instance_of(description: str, *classes: type) -> Constraint:
    return Constraint(description, lambda t: isinstance(t, classes))


AnyInteger = instance_of("integer", IntegerType)
SignlessInteger = AnyInteger.where("signless-integer", lambda t: not t.signedness)
Index = instance_of("index", IndexType)
IntegerOrIndex = SignlessInteger | Index
AnyFloat = instance_of("floating-point", FloatType)
AnyVector = instance_of("vector", VectorType)
RankedTensor = instance_of("ranked tensor", TensorType)
AnyTensor = instance_of("tensor", TensorType, UnrankedTensorType)
RankedMemRef = instance_of("ranked memref", MemRefType)
AnyMemRef = instance_of("memref", MemRefType, UnrankedMemRefType)
AnyShaped = instance_of("shaped", ShapedType)
IntegerLike = IntegerOrIndex.like()
FloatLike = AnyFloat.like()
BoolLike = exactly(i1).like()
