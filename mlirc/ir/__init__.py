"""The IR: what a module is made of, and how ops are declared and built."""

from mlirc.ir.attribute import Attribute, Show, Type
from mlirc.ir.builder import Builder
from mlirc.ir.diagnostics import CompileError
from mlirc.ir.fields import (
    Attr,
    Bodies,
    Body,
    Derived,
    Operand,
    Operands,
    OptionalOperand,
    OptionalResult,
    Result,
    Results,
    Successor,
    Successors,
)
from mlirc.ir.handles import Block, Region, Value
from mlirc.ir.op import Op, define
from mlirc.ir.registry import Dialect
from mlirc.ir.verifier import verify

__all__ = [
    "Attr",
    "Attribute",
    "Block",
    "Bodies",
    "Body",
    "Builder",
    "CompileError",
    "Derived",
    "Dialect",
    "Op",
    "Operand",
    "Operands",
    "OptionalOperand",
    "OptionalResult",
    "Region",
    "Result",
    "Results",
    "Show",
    "Successor",
    "Successors",
    "Type",
    "Value",
    "define",
    "verify",
]
