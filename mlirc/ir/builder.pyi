from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from mlirc.dialects.building import Variable
from mlirc.ir.attribute import Attribute, Type
from mlirc.ir.handles import Block, Region, Value
from mlirc.ir.op import Op

_Op = TypeVar("_Op", bound=Op)

class Builder:
    """Makes ops at the insertion point of the module that `anything` is in.

    The methods that move the point do so at once; used in a `with`, they move it back afterwards.
    """

    converter: Any
    """The type converter of the lowering that is running, if it has one."""
    def __init__(self, anything: Op | Value | Block | Region) -> None: ...
    def op(self, cls: type[_Op], /, *operands: Any, **named: Any) -> _Op:
        """Make an op.

        Operands go by position or name, one argument a declared group: a value, a sequence, or None. A
        Python number becomes a constant where the declaration tells its type. Attributes go by name, as
        Python values. Also:

        - `type=` or `types=`: the result types, where the declaration cannot derive them;
        - `regions=`: regions whose blocks move into the op, None for an empty one (the default);
        - `successors=`: blocks;
        - `attributes=`: a dictionary of undecoded attributes by their MLIR names.
        """
    def __call__(self, cls: type[Op], /, *operands: Any, **named: Any) -> Value:
        """Like `op`, but gives the one result."""
    def constant(self, value: Attribute | float, type: Type, dialect: str = "arith") -> Value: ...
    def clone(self, op: _Op, mapping: dict[Any, Any] | None = None) -> _Op:
        """Copy `op`, reading outside values and blocks through `mapping` and adding its results to it."""
    def before(self, op: Op) -> AbstractContextManager[None]:
        """New ops also take the location of `op`, as with `after`."""
    def after(self, op: Op) -> AbstractContextManager[None]: ...
    def at_start(self, block: Block) -> AbstractContextManager[None]: ...
    def at_end(self, block: Block) -> AbstractContextManager[None]: ...
    def located(self, origin: Op | Attribute) -> AbstractContextManager[None]:
        """Give new ops the location of an op, or a location attribute."""
    def loop(self, *bounds: Value | int) -> AbstractContextManager[Value]:
        """`with b.loop(n) as i` builds an `scf.for`. The bounds are as for `range`, with a positive step."""
    def when(self, condition: Value) -> AbstractContextManager[None]:
        """What is built inside runs only if the i1 `condition` holds."""
    def variable(self, initial: Value | float, type: Type | None = None) -> Variable:
        """A place whose `value` can be read and set, in loops too. A Python number needs its `type`."""
    def function(
        self, name: str, inputs: Sequence[Type], results: Sequence[Type] = ()
    ) -> AbstractContextManager[tuple[Value, ...]]:
        """Gives the arguments. The body ends with `b.op(func.Return, ...)`, which may be left out with no results."""
    @property
    def block(self) -> Block: ...
    @property
    def next_op(self) -> Op | None:
        """The op that new ones go before; None at the end of a block."""

def new_root(cls: type[_Op], /, **named: Any) -> _Op:
    """An op in an arena of its own."""

def copy_root(root: _Op) -> _Op:
    """A deep copy, in an arena of its own, of an op that uses no outside value."""
