from collections.abc import Callable, Sequence
from typing import Any

class ExecutionError(RuntimeError):
    """Compiled code failed: shapes that disagree, a division by zero, an assertion, or no memory."""

class Slot:
    """How one argument or result goes between Python and its place in a call's frame.

    `label` and `expected` make up the message for a value that does not fit.
    """

    label: str
    expected: str
    def placed(self, offset: int, label: str, expected: str) -> Slot: ...

class IntegerSlot(Slot):
    def __init__(self, width: int, signedness: str) -> None: ...

class FloatSlot(Slot):
    def __init__(self, width: int) -> None: ...

class EncodedSlot(Slot):
    def __init__(self, size: int, encode: Callable[[Any], bytes], decode: Callable[[bytes], Any]) -> None: ...

class ArraySlot(Slot):
    def __init__(self, dtype: Any, is_tensor: bool, type_words: Sequence[int] | None) -> None:
        """`type_words` is a `mlirc_memref_type`; None if unranked."""

class Function:
    """A compiled function. Several results come as a tuple."""

    name: str
    def __init__(
        self,
        name: str,
        address: int,
        arguments: Sequence[Slot],
        results: Sequence[Slot],
        frame_bytes: int,
        threads: int,
        code: object,
    ) -> None: ...
    def __call__(self, *values: Any) -> Any: ...

def default_threads() -> int: ...
def total_allocations() -> int: ...
def live_allocations() -> int: ...
def address_of(data: object) -> int: ...
def libcalls() -> dict[str, int]: ...
