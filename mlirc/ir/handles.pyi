from collections.abc import Iterable
from typing import Any, TypeVar, overload

from mlirc.ir.attribute import Attribute, Type
from mlirc.ir.diagnostics import CompileError, Place
from mlirc.ir.op import Op
from mlirc.ir.operable import Operable
from mlirc.ir.storage import Handle

_Op = TypeVar("_Op", bound=Op)

class Value(Operable):
    """An op's result or a block's argument. Operators build `arith` ops at the module's insertion point."""

    type: Any
    @property
    def op(self) -> Op | None:
        """The op that defines it; None for a block argument."""
    @property
    def block(self) -> Block: ...
    @property
    def index(self) -> int: ...
    @property
    def constant(self) -> Attribute | None:
        """Its value, if a constant op defines it."""
    @property
    def location(self) -> Place | None: ...
    @property
    def is_used(self) -> bool: ...
    @property
    def has_one_use(self) -> bool: ...
    @property
    def users(self) -> list[Op]:
        """An op for each use."""
    @property
    def uses(self) -> list[tuple[Op, int]]:
        """The op and operand index of each use."""
    def replace_uses(self, new: Value, keeping: Op | None = None) -> None: ...

class Operation(Handle):
    """What every op can do. Subclass `Op`, not this."""

    operands: Any
    """tuple[Value, ...]; an op may declare a field of this name, as of the next two."""
    results: Any
    result: Any
    @property
    def name(self) -> str: ...
    @property
    def is_erased(self) -> bool: ...
    def has_trait(self, trait: int) -> bool:
        """Whether it has any of the traits in `trait`."""
    @property
    def operand_types(self) -> tuple[Any, ...]: ...
    @property
    def result_types(self) -> tuple[Any, ...]: ...
    @property
    def regions(self) -> tuple[Region, ...]: ...
    @property
    def successors(self) -> tuple[Block, ...]: ...
    @property
    def attributes(self) -> dict[str, Attribute]:
        """A copy of all attributes, declared and discardable, by their MLIR names."""
    @property
    def discardable_attributes(self) -> dict[str, Attribute]: ...
    def attribute(self, name: str) -> Any:
        """The attribute with that MLIR name, undecoded, or None."""
    def set_attribute(self, name: str, attribute: Attribute | None) -> None: ...
    @property
    def block(self) -> Block: ...
    @property
    def parent(self) -> Op | None: ...
    @property
    def next(self) -> Op | None: ...
    @property
    def previous(self) -> Op | None: ...
    @property
    def location(self) -> Place | None: ...
    @property
    def is_used(self) -> bool: ...
    def error(self, message: str) -> CompileError:
        """An exception to raise: `'name' op message`, at the op's location."""
    @overload
    def enclosing(self, wanted: type[_Op]) -> _Op | None:
        """The nearest op around this one that has the class, or the trait."""
    @overload
    def enclosing(self, wanted: int | tuple[type[Op], ...]) -> Op | None: ...
    def contains(self, other: Op | Value) -> bool:
        """Whether `other` is this op or inside it; for a value, whether one of its regions defines it."""
    @overload
    def walk(self, wanted: type[_Op]) -> list[_Op]:
        """The ops inside this one, in preorder. The list is made first, so the IR may change in the loop."""
    @overload
    def walk(self, wanted: tuple[type[Op], ...] | None = None) -> list[Op]: ...
    def op_names(self) -> set[str]:
        """The names of this op and those inside it."""
    def dialects(self) -> set[str]: ...
    def value_types(self) -> set[Any]:
        """The types of its results and of all values defined inside it."""
    def lookup(self, name: str) -> Op | None:
        """The symbol of that name in the nearest symbol table, which may be this op."""
    def set_operand(self, index: int, value: Value) -> None: ...
    def set_successor(self, index: int, block: Block) -> None: ...
    def move_before(self, anchor: Op) -> None: ...
    def move_after(self, anchor: Op) -> None: ...
    def move_to_end(self, block: Block) -> None: ...
    def replace(self, replacement: Value | Op | Iterable[Value | None]) -> None:
        """Hand over the uses of each result, then erase the op. None may stand for an unused result."""
    def erase(self) -> None: ...

class Block(Handle):
    @property
    def arguments(self) -> tuple[Value, ...]: ...
    @property
    def argument_types(self) -> tuple[Any, ...]: ...
    @property
    def ops(self) -> list[Op]: ...
    @property
    def first(self) -> Op | None: ...
    @property
    def last(self) -> Op | None: ...
    @property
    def terminator(self) -> Op:
        """The last op of a block that is not empty."""
    @property
    def region(self) -> Region: ...
    @property
    def parent(self) -> Op: ...
    @property
    def next(self) -> Block | None: ...
    @property
    def branches(self) -> list[Op]:
        """An op for each edge into the block."""
    @property
    def first_branches(self) -> list[Op]:
        """Up to two of `branches`, found without looking at the rest."""
    def add_argument(self, type: Type) -> Value: ...
    def erase_argument(self, index: int) -> None: ...
    def split_before(self, op: Op | None) -> Block:
        """Move `op` and all after it into a new block that follows this one."""
    def inline_before(self, anchor: Op, arguments: Iterable[Value] = ()) -> None:
        """Move all ops, the terminator too, with `arguments` for the block's own; then erase the block."""
    def inline_at_end(self, block: Block, arguments: Iterable[Value] = ()) -> None: ...
    def erase(self) -> None: ...

class Region(Handle):
    @property
    def blocks(self) -> list[Block]: ...
    @property
    def is_empty(self) -> bool: ...
    @property
    def entry(self) -> Block: ...
    @property
    def parent(self) -> Op: ...
    def add_block(self, types: Iterable[Type] = (), before: Block | None = None) -> Block: ...
    def take_blocks(self, source: Region, before: Block | None = None) -> None:
        """Move all blocks of `source` here."""
