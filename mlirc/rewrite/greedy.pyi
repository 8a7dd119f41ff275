from collections.abc import Callable

from mlirc.ir import Op
from mlirc.ir.schema import OpInfo
from mlirc.rewrite.matching import Pattern

def rewrite_greedily(root: Op, patterns_for: Callable[[OpInfo], list[Pattern]], folds: bool = True) -> None: ...
