"""What every lowering to the llvm dialect shares: the types, the options and the module's runtime symbols."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

from mlirc.dialects import llvm
from mlirc.ir import Builder, Op, Type, Value
from mlirc.ir.attributes import IntegerAttr, StringAttr
from mlirc.ir.traits import SYMBOL_TABLE
from mlirc.ir.types import (
    ComplexType,
    FloatType,
    FunctionType,
    IndexType,
    IntegerType,
    MemRefType,
    UnrankedMemRefType,
    VectorType,
    i8,
    i64,
)
from mlirc.rewrite import Lowering, TypeConverter

LLVM_FLOATS = ("f16", "bf16", "f32", "f64", "f80", "f128")


def address_space(memref: Any) -> int:
    space = memref.memory_space
    if space is not None and not isinstance(space, IntegerAttr):
        raise NotImplementedError(f"the memory space of '{memref}' is not an integer")
    return space.value if space else 0


def is_memref(type: Type) -> bool:
    return isinstance(type, (MemRefType, UnrankedMemRefType))


def can_branch(op: Op) -> bool:
    """Whether the region that `op` is in may have more than one block."""
    return not any(region.single_block for region in op.block.parent.info.regions)


class LLVMConverter(TypeConverter):
    """`min_alignment` and `recoverable` are the options of `convert-to-llvm`.

    With `inbounds`, LLVM is told that the address of a memref's element is inside its buffer.
    """

    convention: Any = None
    """How memrefs cross calls, a class of conventions.py, where that is not MLIR's way."""
    lowering = Lowering()
    """Patterns that come before the usual ones."""

    def __init__(self, root: Op, *, min_alignment: int = 0, recoverable: bool = False) -> None:
        self.b = Builder(root)
        self.min_alignment = min_alignment
        self.recoverable = recoverable
        self.inbounds = False
        self.descriptors: dict[Value, Any] = {}
        self._strings: dict[tuple[Op, str], Op] = {}

    def convert(self, type: Any) -> Type:
        match type:
            case IndexType():
                return i64
            case IntegerType():
                return IntegerType(type.width)
            case FloatType():
                return type if type.name in LLVM_FLOATS else IntegerType(type.width)
            case ComplexType():
                return llvm.StructType((self.type(type.part),) * 2)
            case VectorType():
                return self._vector(type)
            case FunctionType():
                return self.pointer_to(i8)
            case MemRefType():
                if type.strided is None:
                    raise NotImplementedError(f"the layout of '{type}' is not strided")
                pointer = self.pointer_to(self.type(type.element), address_space(type))
                tables = (llvm.ArrayType(type.rank, i64),) * 2 if type.rank else ()
                return llvm.StructType((pointer, pointer, i64, *tables))
            case UnrankedMemRefType():
                return llvm.StructType((i64, self.pointer_to(i8)))
            case llvm.StructType():
                return type.replace(members=tuple(self.types(type.members)))
            case llvm.ArrayType():
                return type.replace(element=self.type(type.element))
        if not type.full_name.startswith("!llvm."):
            raise NotImplementedError(f"LLVM has no type for '{type}'")
        return type

    def _vector(self, type: VectorType) -> Type:
        if any(type.scalable[:-1]):
            raise NotImplementedError(f"only the last dimension of '{type}' may be scalable")
        converted: Type = VectorType(type.shape[-1:] or (1,), self.type(type.element), type.scalable[-1:])
        for size in reversed(type.shape[:-1]):
            converted = llvm.ArrayType(size, converted)
        return converted

    def pointer_to(self, element: Type, space: int = 0) -> Type:
        """The type of a pointer to values of the LLVM type `element`."""
        return llvm.PointerType(space)

    def cast_pointer(self, pointer: Value, element: Type) -> Value:
        """The same address, as a pointer to `element`."""
        return pointer

    def in_space(self, pointer: Value, element: Type, space: int = 0) -> Value:
        """The same address, as a pointer to `element` in an address space."""
        if pointer.type.address_space == space:
            return self.cast_pointer(pointer, element)
        return self.b(llvm.AddrSpaceCast, pointer, type=self.pointer_to(element, space))

    def _symbol_table(self) -> Op:
        parent = self.b.block.parent
        table = parent if parent.has_trait(SYMBOL_TABLE) else parent.enclosing(SYMBOL_TABLE)
        assert table
        return table

    def declare(self, name: str, inputs: Sequence[Type], result: Type | None = None, **fields: Any) -> Op:
        """The function of that name, which is declared at the top of the module if it is not there."""
        table = self._symbol_table()
        function = table.lookup(name)
        if function is None:
            with self.b.at_start(table.regions[0].entry):
                signature = llvm.FunctionType(result or llvm.VoidType(), tuple(inputs))
                function = self.b.op(llvm.Func, sym_name=name, function_type=signature, **fields)
        return function

    def call(self, name: str, arguments: Sequence[Value], result: Type | None = None, **fields: Any) -> Any:
        """Call a function of libc or the runtime, and give its result if it has one. `fields` are for `declare`."""
        inputs, results = tuple(each.type for each in arguments), (result,) if result else ()
        function = self.declare(name, inputs, result, **fields)
        declared = getattr(function, "function_type", None)
        if declared is None:
            raise NotImplementedError(f"it needs the function '{name}', but the module uses that name otherwise")
        if (*self.types(declared.inputs), *self.types(declared.results)) == (*inputs, *results):
            call = self.b.op(llvm.Call, arguments, callee=name, types=results)
        else:  # the module declares it with other types, such as an integer for a pointer
            address = self.b(llvm.AddressOf, global_name=name, type=llvm.PointerType(0))
            call = self.b.op(llvm.Call, [address, *arguments], types=results)
        return call.results[0] if result else None

    def string(self, text: str) -> Value:
        """A pointer to constant text that ends with a zero byte."""
        table = self._symbol_table()
        constant = self._strings.get((table, text))
        if constant is None:
            name = f"mlirc.string.{len(self._strings)}"
            while table.lookup(name):
                name += "_"
            with self.b.at_start(table.regions[0].entry):
                constant = self._strings[table, text] = self.b.op(
                    llvm.Global,
                    sym_name=name,
                    global_type=llvm.ArrayType(len(text.encode(errors="surrogateescape")) + 1, i8),
                    value=StringAttr(text + "\0"),
                    constant=True,
                    linkage="private",
                )
        address = self.b(llvm.AddressOf, global_name=constant.sym_name, type=self.pointer_to(constant.global_type))
        return self.cast_pointer(address, i8)

    def map_rows(self, function: Callable[..., Any], operands: Sequence[Value], *types: Type) -> Any:
        """`function(*operands, *types)` on each innermost row of converted n-D vectors, or once on anything else.

        `types` are those of the results, converted. An operand that is not an array is shared by all rows.
        """
        rows, shape = list(types), []
        while isinstance(rows[0], llvm.ArrayType):
            shape.append(rows[0].size)
            rows = [each.element for each in rows]
        if not shape:
            return function(*operands, *types)
        b = self.b
        wholes = [b(llvm.Poison, type=type) for type in types]
        for position in product(*map(range, shape)):
            parts = (
                b(llvm.ExtractValue, each, position=position) if isinstance(each.type, llvm.ArrayType) else each
                for each in operands
            )
            made = function(*parts, *rows)
            made = [made] if isinstance(made, Value) else made
            wholes = [b(llvm.InsertValue, *pair, position=position) for pair in zip(wholes, made, strict=True)]
        return wholes[0] if len(wholes) == 1 else wholes
