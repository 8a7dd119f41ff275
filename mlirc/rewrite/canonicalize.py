"""The pass that applies every dialect's canonical rules."""

from functools import cache

from mlirc import catalog
from mlirc.ir import Op, registry
from mlirc.ir.schema import OpInfo
from mlirc.rewrite.greedy import rewrite_greedily
from mlirc.rewrite.matching import Pattern


@cache
def canonical_patterns(info: OpInfo) -> list[Pattern]:
    dialect = registry.dialects.get(info.dialect)
    return catalog.load(dialect.rules).patterns_for(info) if dialect and dialect.rules else []


def canonicalize(root: Op) -> None:
    """Fold constants, simplify ops and remove dead code."""
    rewrite_greedily(root, canonical_patterns)
