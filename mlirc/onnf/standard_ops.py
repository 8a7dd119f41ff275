"""The ops of the `std` and `loop` dialects, and `func`, as today's ops."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from mlirc.dialects import func
from mlirc.dialects.functions import parse_signature, print_body, print_signature
from mlirc.ir import Attr, Op, Operand, Result, registry
from mlirc.ir.attributes import IntegerAttr, StringAttr, SymbolRefAttr
from mlirc.ir.registry import op_class
from mlirc.ir.types import FunctionType, VectorType, index

if TYPE_CHECKING:
    from mlirc.syntax.parser import Parser
    from mlirc.syntax.printer import Printer

# Each word is `old:new`, or one name for both. Of two old names for an op, the last is the one that is printed.
_RENAMED = {
    "arith": """addf subf mulf divf remf negf addi subi muli and:andi or:ori xor:xori cmpi cmpf select constant
        divis:divsi diviu:divui remis:remsi remiu:remui
        divi_signed:divsi divi_unsigned:divui remi_signed:remsi remi_unsigned:remui
        shift_left:shli shift_right_signed:shrsi shift_right_unsigned:shrui
        sitofp fptosi fpext:extf fptrunc:truncf sexti:extsi zexti:extui trunci index_cast""",
    "math": "absf ceilf:ceil floorf:floor copysign cos sin tanh exp log log2 log10 sqrt rsqrt",
    "memref": "alloc alloca dealloc load store memref_cast:cast view subview prefetch dma_start dma_wait",
    "tensor": "extract_element:extract tensor_cast:cast",
    "cf": "br cond_br",
    "func": "func return call call_indirect",
    "scf": "loop.for:for loop.if:if loop.parallel:parallel loop.terminator:yield loop.yield:yield",
}
_NEW_NAMES = {
    word.partition(":")[0]: f"{dialect}.{word.rpartition(':')[2]}"
    for dialect, words in _RENAMED.items()
    for word in words.split()
}
_OLD_NAMES = {new: old for old, new in _NEW_NAMES.items()} | {
    "func.constant": "constant",
    "memref.rank": "rank",
    "tensor.rank": "rank",
}
_LATER_FIELDS = "fastmath overflow_flags is_exact roundingmode unsigned_cmp branch_weights init_vals".split()


class StaticDim(Op, name="std.dim"):
    """`dim` took the dimension as an attribute. This op exists only while a module is read or printed."""

    source = Operand()
    dimension = Attr(name="index")
    result = Result(index)


del registry.ops["std.dim"]


def query_class(source: Any, name: str) -> Any:
    """`dim` or `rank` of the dialect of the type `source`."""
    return op_class(f"{'memref' if source.is_memory else 'tensor'}.{name}")


def generic_op(name: str) -> type[Op] | None:
    old = name.removeprefix("std.") if name.count(".") == 1 else ""
    return StaticDim if old == "dim" else op_class(_NEW_NAMES[old]) if old in _NEW_NAMES else None


def _ending(p: Parser) -> tuple[dict[str, Any], Any]:
    attributes = p.attributes()
    p.expect(":")
    return attributes, p.type()


def _parse_dim(p: Parser) -> Op:
    source = p.operand()
    p.expect(",")
    dimension = p.operand() if p.peek("%") else p.integer()
    attributes, type = _ending(p)
    if isinstance(dimension, int):
        return p.create(StaticDim, p.resolve(source, type), dimension=IntegerAttr(dimension), attributes=attributes)
    values = p.resolve_all([source, dimension], [type, index])
    return p.create(query_class(type, "dim"), *values, type=index, attributes=attributes)


def _parse_rank(p: Parser) -> Op:
    source, (attributes, type) = p.operand(), _ending(p)
    return p.create(query_class(type, "rank"), p.resolve(source, type), attributes=attributes)


def _parse_splat(p: Parser) -> Op:
    scalar, (attributes, type) = p.operand(), _ending(p)
    if not hasattr(type, "shape"):
        raise p.error(f"cannot splat to '{type}'")
    cls = op_class("vector.broadcast" if isinstance(type, VectorType) else "tensor.splat")
    return p.create(cls, p.resolve(scalar, type.element), type=type, attributes=attributes)


def _parse_comparison(cls: Any, p: Parser) -> Op:
    start, predicate = p.position, p.string()
    if predicate not in cls.info.by_name["predicate"].attribute_kind.keywords:
        raise p.error(f"unknown comparison predicate '{predicate}'", start)
    p.expect(",")
    names, (attributes, type) = p.operands(), _ending(p)
    return p.create(cls, *p.resolve_all(names, [type, type]), predicate=predicate, attributes=attributes)


def _parse_func(p: Parser) -> Op:
    """Visibility was an attribute, which a declaration did not need."""
    if not p.peek("@"):
        return p.body(func.Func)
    name, signature, attributes = p.symbol(), parse_signature(p), p.attributes_with_keyword()
    body = p.region(signature.names, func.Func) if p.peek("{") else None
    if body is None:
        attributes.setdefault("sym_visibility", StringAttr("private"))
    fields = {"function_type": FunctionType(tuple(signature.inputs), tuple(signature.results))}
    return p.create(
        func.Func, sym_name=name, attributes=attributes, regions=[body], **fields, **signature.attribute_fields
    )


_PARSERS = {"func": _parse_func, "dim": _parse_dim, "rank": _parse_rank, "splat": _parse_splat}


def parse_op(name: str, p: Parser) -> Op | None:
    name = name.removeprefix("std.")
    if name in _PARSERS:
        return _PARSERS[name](p)
    if name not in _NEW_NAMES:
        return None
    cls = func.Constant if name == "constant" and p.peek("@") else op_class(_NEW_NAMES[name])
    return _parse_comparison(cls, p) if name in ("cmpi", "cmpf") else p.body(cls)


def _has_old_form(op: Op) -> bool:
    if op.name == "scf.yield" and op.parent:
        return _has_old_form(op.parent)
    if op.name == "scf.for" and op.step.type is not index:
        return False
    return op.name in _OLD_NAMES and not any(getattr(op, field, None) for field in _LATER_FIELDS)


def print_op(op: Op, p: Printer) -> bool:
    if isinstance(op, StaticDim):
        p.write("dim ", op.source, ", ", op.dimension.value)
        p.attributes(op, ["dimension"])
        p.write(" : ", op.source.type)
    elif not _has_old_form(op):
        return False
    elif isinstance(op, func.Func):
        p.write("func ", SymbolRefAttr(op.sym_name))
        print_signature(p, op)
        print_body(p, op, ["sym_visibility"] if op.is_external and op.sym_visibility == "private" else [])
    elif op.name in ("arith.cmpi", "arith.cmpf"):
        p.write(f'{_OLD_NAMES[op.name]} "{op.predicate}", ', op.operands)
        p.attributes(op, ["predicate"])
        p.write(" : ", op.lhs.type)
    else:
        p.write(_OLD_NAMES[op.name])
        p.body(op)
    return True
