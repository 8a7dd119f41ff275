from collections.abc import Callable

from mlirc.ir.terms import Term

class Pattern:
    """A compiled rule. `replacement` is a term or a function; with no `match`, every op is offered to it."""

    origin: str
    def __init__(
        self, match: Term | None, replacement: object, guard: Callable[..., object] | None, origin: str
    ) -> None: ...
