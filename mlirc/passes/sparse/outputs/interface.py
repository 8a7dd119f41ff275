"""What the loops ask of an output."""

from __future__ import annotations

from collections.abc import Callable

from mlirc.passes.sparse.flow import State
from mlirc.passes.sparse.kernel import Place

Inner = Callable[[Place, State], State]


class Output:
    is_blank = False
    """Whether the loops must see to it that each part is `initialised`."""

    def initialised(self, at: Place) -> Place:
        """Called before anything that may not reach each element under `at` exactly once."""
        return at

    def around(self, at: Place, state: State, inner: Inner) -> State:
        """Called at each depth. `inner` builds the loops from there on, and carries through them what it is given."""
        raise NotImplementedError

    def write(self, at: Place, state: State) -> State:
        """Called inside all the loops."""
        raise NotImplementedError
