from typing import Any

class Interned:
    @property
    def params(self) -> tuple[Any, ...]: ...

class Interning(type): ...
