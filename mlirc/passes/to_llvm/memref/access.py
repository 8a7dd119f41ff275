"""Loads, stores, copies and atomic updates."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from mlirc.dialects import llvm, memref
from mlirc.ir import Builder, Op, Value
from mlirc.ir.types import IntegerType, UnrankedMemRefType, i8, row_major_strides
from mlirc.passes.to_llvm import addresses
from mlirc.passes.to_llvm.addresses import as_i64, product, size_of
from mlirc.passes.to_llvm.converter import can_branch
from mlirc.passes.to_llvm.descriptor import descriptor, element_address, forget_rank
from mlirc.rewrite import Lowering

lowering = Lowering()


@lowering(memref.Load)
def _load(op: memref.Load, b: Builder) -> Value:
    source = descriptor(b, op.memref)
    address = source.accessed(op.indices)
    return b(llvm.Load, address, type=source.element, alignment=op.alignment, nontemporal=op.nontemporal)


@lowering(memref.Store)
def _store(op: memref.Store, b: Builder) -> None:
    address = descriptor(b, op.memref).accessed(op.indices)
    b.op(llvm.Store, b.converter.value(op.value), address, alignment=op.alignment, nontemporal=op.nontemporal)


@lowering(memref.Prefetch)
def _prefetch(op: memref.Prefetch, b: Builder) -> None:
    address = b.converter.cast_pointer(element_address(b, op.memref, op.indices, inbounds=False), i8)
    b.op(llvm.intrinsic("prefetch"), address, rw=op.is_write, hint=op.locality_hint, cache=op.is_data_cache)


def _is_contiguous(type: Any) -> bool:
    if not type.is_ranked or type.layout is None:
        return bool(type.is_ranked)
    triples = zip(type.shape, type.strided.strides, row_major_strides(type.shape), strict=True)
    return all(size == 1 or (stride is not None and stride == dense) for size, stride, dense in triples)


@lowering(memref.Copy)
def _copy(op: memref.Copy, b: Builder) -> None:
    converter, source, target = b.converter, descriptor(b, op.source), descriptor(b, op.target)
    element_bytes = size_of(b, source.element)
    if _is_contiguous(source.type) and _is_contiguous(target.type):
        size = product(b, [*source.sizes, element_bytes])
        addresses.copy_bytes(b, target.address(), source.address(), size, may_overlap=True)
        return
    saved = b(llvm.intrinsic("stacksave"), type=converter.pointer_to(i8))
    unranked = UnrankedMemRefType(source.type.element)
    structs = [forget_rank(b, unranked, each) if each.type.is_ranked else each.struct for each in (source, target)]
    converter.call("memrefCopy", [as_i64(b, element_bytes), *(addresses.spill(b, each) for each in structs)])
    b.op(llvm.intrinsic("stackrestore"), saved)


def _update_in_loop(op: Op, b: Builder, compute: Callable[[Value], Value]) -> Value:
    """Try to replace the element with `compute(element)` until no other thread came between. Gives the old one."""
    block, type = op.block, b.converter.type(op.result.type)
    if not can_branch(op):
        raise NotImplementedError("it needs a loop of blocks; run convert-scf-to-cf first")
    bits = IntegerType(type.width)
    address = b.converter.cast_pointer(element_address(b, op.memref, op.indices), bits)
    first = addresses.load(b, address, bits)
    done = block.split_before(op)
    loop = block.region.add_block([bits], before=done)
    with b.at_end(block):
        llvm.br(b, loop, [first])
    with b.at_end(loop):
        (expected,) = loop.arguments
        old = b(llvm.Bitcast, expected, type=type)
        new = b(llvm.Bitcast, compute(old), type=bits)
        pair = b(llvm.AtomicCmpXchg, address, expected, new, success_ordering="acq_rel", failure_ordering="monotonic")
        found, is_stored = (b(llvm.ExtractValue, pair, position=(each,)) for each in range(2))
        llvm.cond_br(b, is_stored, done, loop, [], [found])
    return old


_UPDATES = dict(
    pair.split(":")
    for pair in """addf:fadd addi:add andi:_and ori:_or xori:_xor assign:xchg maxs:max maxu:umax mins:min minu:umin
    maxnumf:fmax minnumf:fmin maximumf:fmaximum minimumf:fminimum""".split()
)


@lowering(memref.AtomicRMW, memref.GenericAtomicRMW)
def _check_atomic(op: Op, b: Builder) -> Any:
    if op.result.type.width not in (8, 16, 32, 64):
        raise NotImplementedError(f"no processor updates '{op.result.type}' atomically")
    return NotImplemented


@lowering(memref.AtomicRMW)
def _atomic(op: memref.AtomicRMW, b: Builder) -> Value:
    value, kind = b.converter.value(op.value), op.kind
    if kind not in _UPDATES:
        return _update_in_loop(op, b, lambda old: b(llvm.FMul if kind == "mulf" else llvm.Mul, old, value))
    address = element_address(b, op.memref, op.indices)
    return b(llvm.AtomicRMW, address, value, bin_op=_UPDATES[kind], ordering="acq_rel")


@lowering(memref.GenericAtomicRMW)
def _generic_atomic(op: memref.GenericAtomicRMW, b: Builder) -> Value:
    def compute(old: Value) -> Value:
        body = op.atomic_body.entry
        end = body.terminator
        body.inline_at_end(b.block, [b.converter.cast(old, op.result.type)])
        new = end.value
        end.erase()
        converted: Value = b.converter.value(new)
        return converted

    return _update_in_loop(op, b, compute)
