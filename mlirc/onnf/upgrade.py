"""The last step of reading: what only the 2020 spelling has becomes plain MLIR 22."""

from __future__ import annotations

import re
from functools import cache
from typing import Any

from mlirc.dialects import llvm
from mlirc.dialects.llvm.memory import DYNAMIC
from mlirc.ir import Attribute, Builder, Op, Value
from mlirc.ir.attributes import DenseArrayAttr, IntegerAttr, StringAttr, SymbolRefAttr
from mlirc.ir.types import ShapedType, i32, index
from mlirc.onnf.standard_ops import StaticDim, query_class
from mlirc.onnf.types import TypedPointer
from mlirc.rewrite import Lowering

_upgrades = Lowering()


def values_of(op: Op) -> list[Value]:
    """Its results, and the arguments of its blocks."""
    return [*op.results, *(value for region in op.regions for block in region.blocks for value in block.arguments)]


def _forget_pointees(root: Op) -> None:
    @cache
    def opaque(item: Attribute) -> Any:
        if isinstance(item, TypedPointer):
            return llvm.PointerType(item.address_space)
        params = inside(item.params)
        return item if params == item.params else type(item)(*params)

    def inside(item: Any) -> Any:
        return (
            opaque(item) if isinstance(item, Attribute) else tuple(map(inside, item)) if type(item) is tuple else item
        )

    for op in [root, *root.walk()]:
        for value in values_of(op):
            value.type = opaque(value.type)
        for name, attribute in op.attributes.items():
            op.set_attribute(name, opaque(attribute))


@_upgrades(StaticDim)
def _dim(op: Op, b: Builder) -> Value:
    dimension = op.attribute("index")
    if op.result_types != (index,) or len(op.operands) != 1 or not isinstance(dimension, IntegerAttr):
        raise op.error("needs one operand, an integer 'index' and a result of type index")
    type = op.source.type
    if not isinstance(type, ShapedType) or (type.is_ranked and not 0 <= dimension.value < type.rank):
        raise op.error(f"asks for a dimension that '{type}' does not have")
    position = b.constant(dimension.value, index)
    return b(query_class(type, "dim"), op.source, position, type=index, attributes=op.discardable_attributes)


@_upgrades(llvm.SExt, llvm.ZExt)
def _idle_extension(op: Op, b: Builder) -> Any:
    is_idle = len(op.operands) == 1 and op.operand_types == op.result_types
    return b(llvm.Bitcast, op.arg, type=op.res.type) if is_idle else op


@_upgrades(llvm.Call)
def _call(op: llvm.Call, b: Builder) -> Any:
    if op.result_types != (llvm.void,):
        return op
    if op.is_used:
        raise op.error("has no result that could be used")
    b.op(llvm.Call, op.operands, types=[], attributes=op.attributes)
    return None


@_upgrades(llvm.GEP)
def _constant_indices(op: llvm.GEP, b: Builder) -> Any:
    raw = op.attribute("rawConstantIndices")
    if not isinstance(raw, DenseArrayAttr) or raw.values != (DYNAMIC,) * (len(op.operands) - 1) or len(raw.values) < 2:
        return op
    base, first, *inner = op.operands
    indices = [each.constant.value if isinstance(each.constant, IntegerAttr) else each for each in inner]
    return llvm.gep(b, base, op.elem_type, [first, *indices], type=op.res.type, no_wrap_flags=op.no_wrap_flags)


def _count_allocation_operands(op: Op) -> None:
    """The generic form of `alloc` did not say where its sizes end."""
    if op.attribute("operandSegmentSizes") is None and len(op.results) == 1:
        sizes = getattr(op.result_types[0], "shape", ()).count(None)
        op.set_attribute("operandSegmentSizes", DenseArrayAttr(i32, (sizes, len(op.operands) - sizes)))


def _rename_intrinsic(op: Op) -> None:
    """The name of an intrinsic has the types of its pointers in it: `p0i8` has become `p0`."""
    field = "callee" if isinstance(op, llvm.Call) else "sym_name"
    old = op.attribute(field)
    name = old.params[0] if isinstance(old, StringAttr | SymbolRefAttr) else ""
    new = re.sub(r"(\.p[0-9]+)[a-z]\w*", r"\1", name)
    if name.startswith("llvm.") and new != name:
        if field == "sym_name" and op.lookup(new):
            op.erase()
        else:
            setattr(op, field, new)


def upgrade(root: Op) -> None:
    _forget_pointees(root)
    for op in root.walk():
        if op.name in ("memref.alloc", "memref.alloca"):
            _count_allocation_operands(op)
        elif isinstance(op, llvm.Call) or (isinstance(op, llvm.Func) and not op.walk()):
            _rename_intrinsic(op)
    _upgrades.apply(root)
