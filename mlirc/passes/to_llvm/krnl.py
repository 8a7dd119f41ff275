"""The krnl ops that outlive the loops."""

from __future__ import annotations

from typing import Any

from mlirc.dialects import func, krnl, llvm
from mlirc.ir import Builder, Value
from mlirc.ir.attributes import IntegerAttr
from mlirc.ir.traits import SYMBOL
from mlirc.ir.types import i8, i64, index
from mlirc.passes.schedule.outlining import unused_name
from mlirc.passes.to_llvm import addresses
from mlirc.passes.to_llvm.descriptor import build_struct, descriptor
from mlirc.rewrite import Lowering

lowering = Lowering()


@lowering(krnl.Memcpy)
def _memcpy(op: krnl.Memcpy, b: Builder) -> None:
    addresses.copy_bytes(b, descriptor(b, op.dest).aligned, descriptor(b, op.source).aligned, op.size)


@lowering(krnl.RandomKey)
def _random_key(op: krnl.RandomKey, b: Builder) -> Value:
    if op.seed is None:
        return b.converter.call("mlirc_random_key", [], i64)
    function: Any = op.enclosing(SYMBOL)
    name = unused_name(function, f"{function.sym_name}.draws")
    with b.before(function):
        b.op(llvm.Global, sym_name=name, global_type=i64, value=IntegerAttr(op.seed), linkage="private")
    counter = b(llvm.AddressOf, global_name=name, type=b.converter.pointer_to(i64))
    return b(
        llvm.AtomicRMW, counter, b(llvm.Constant, value=IntegerAttr(1), type=i64), bin_op="add", ordering="monotonic"
    )


@lowering(krnl.ParallelCall)
def _parallel_call(op: krnl.ParallelCall, b: Builder) -> None:
    """The arguments travel in a struct on the caller's stack, which a function of the pool's signature unpacks."""
    converter, bytes_pointer = b.converter, b.converter.pointer_to(i8)
    caller: Any = op.enclosing(SYMBOL)
    values = converter.values(op.arguments)
    frame_type = llvm.StructType(tuple(value.type for value in values))
    signature = llvm.FunctionType(llvm.VoidType(), (bytes_pointer, i64, i64))
    name = f"{op.callee}.unpack"
    if not op.lookup(name):
        with b.before(caller):
            unpack = b.op(llvm.Func, sym_name=name, function_type=signature, linkage="internal")
            pointer, *limits = unpack.body.add_block(signature.inputs).arguments
            b.at_end(unpack.body.entry)
            frame = addresses.load(b, pointer, frame_type)
            fields = [b(llvm.ExtractValue, frame, position=(number,)) for number in range(len(values))]
            arguments = list(map(converter.cast, [*limits, *fields], [index, index, *op.operand_types[2:]]))
            b.op(func.Call, arguments, callee=op.callee, types=[])
            b.op(llvm.Return)
    with b.at_start(caller.body.entry):
        slot = addresses.stack_slot(b, frame_type)
    addresses.store(b, build_struct(b, frame_type, [((number,), each) for number, each in enumerate(values)]), slot)
    function = b(llvm.AddressOf, global_name=name, type=converter.pointer_to(signature))
    pointers = [converter.cast_pointer(each, i8) for each in (function, slot)]
    converter.call("mlirc_parallel_for", [*pointers, *converter.values([op.count, op.grain])])
