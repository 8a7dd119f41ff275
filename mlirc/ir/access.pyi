from mlirc.ir.op import Op
from mlirc.ir.schema import Field

class Accessor:
    """The descriptor that stands in an op class for one of its fields."""

    field: Field
    def __init__(self, field: Field) -> None: ...

def is_pure(op: Op) -> bool:
    """Whether neither the op nor anything inside it touches memory."""

def may_write(op: Op) -> bool:
    """Whether the op or anything inside it may do more than read and allocate."""
