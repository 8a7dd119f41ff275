from typing import Any

from mlirc.ir.schema import Field

class Step:
    code: int
    field: Field | None
    literal: bytes
    space: bytes
    """Printed first."""
    flag: bool
    """A dictionary has its keyword; a region's arguments are named outside it; a directive only reads this
    parameter; a directive is remembered."""
    steps: list[Step]
    otherwise: list[Step]
    anchor: Step
    detail: Any
    def __init__(self, code: int, field: Field | None = None) -> None: ...

class Format:
    calls_python: bool
    def __init__(
        self, steps: list[Step], equals: tuple[tuple[Field, ...], ...], unlisted: tuple[Field, ...]
    ) -> None: ...
