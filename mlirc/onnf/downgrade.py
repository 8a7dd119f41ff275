"""The first step of printing: a copy of the module, in the shape that it would have had in 2020."""

from __future__ import annotations

from mlirc.dialects import llvm
from mlirc.ir import Builder, Op, Type
from mlirc.ir.attributes import IntegerAttr
from mlirc.ir.builder import copy_root
from mlirc.onnf.standard_ops import StaticDim
from mlirc.onnf.types import Wrapped
from mlirc.onnf.upgrade import values_of

_HINTS = ("overflow_flags", "no_wrap_flags")  # they only allow optimisations, so code computes the same without them


def _make_dimension_static(op: Op, b: Builder) -> None:
    position, type = op.index, op.source.type
    dimension = position.constant
    if isinstance(dimension, IntegerAttr) and type.is_ranked and 0 <= dimension.value < type.rank:
        op.replace(b(StaticDim, op.source, dimension=IntegerAttr(dimension.value), attributes=op.attributes))
        if not position.is_used:
            position.op.erase()


def _wrapped_signature(signature: llvm.FunctionType) -> Type:
    inputs, results = ([Wrapped(each) for each in types] for types in (signature.inputs, signature.results))
    return llvm.signature_of(inputs, results, signature.is_variadic)


def _downgrade_llvm(op: Op, b: Builder) -> None:
    if isinstance(op, llvm.Call) and not op.results and (op.callee or "").startswith("llvm."):
        plain, op = op, b.op(llvm.Call, op.operands, type=llvm.void, attributes=op.attributes)
        plain.erase()
    for value in values_of(op):
        value.type = Wrapped(value.type)
    for field in _HINTS:
        if field in op.info.by_name:
            setattr(op, field, ())
    if isinstance(op, llvm.Func):
        op.function_type = _wrapped_signature(op.function_type)
    elif isinstance(op, llvm.Alloca):
        op.elem_type = Wrapped(op.elem_type)
    elif isinstance(op, llvm.Global):
        op.global_type = Wrapped(op.global_type)


def downgraded(root: Op) -> Op:
    copy = copy_root(root)
    b = Builder(copy)
    for op in copy.walk():
        if not op.is_erased and op.name.startswith(("llvm.", "memref.dim", "tensor.dim")):
            with b.before(op):
                (_downgrade_llvm if op.name.startswith("llvm.") else _make_dimension_static)(op, b)
    return copy
