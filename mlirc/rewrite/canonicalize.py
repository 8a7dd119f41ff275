"""The pass that applies every dialect's canonical rules."""

from functools import cache

from mlirc import catalog
from mlirc.ir import Op, registry
from mlirc.ir.schema import OpInfo
from mlirc.rewrite.greedy import rewrite_greedily
from mlirc.rewrite.matching import Pattern
from mlirc.rewrite.rules import Rules


@cache
def _patterns(rules: Rules, count: int, info: OpInfo) -> list[Pattern]:
    """`count` tells a set from itself before more was added."""
    return rules.patterns_for(info)


def canonical_patterns(info: OpInfo) -> list[Pattern]:
    dialect = registry.dialects.get(info.dialect)
    rules = catalog.load(dialect.rules) if dialect else None
    return _patterns(rules, len(rules.rules), info) if rules else []


def canonicalize(root: Op) -> None:
    """Fold constants, simplify ops and remove dead code."""
    rewrite_greedily(root, canonical_patterns)
