"""The small languages that lark parses, as plain tuples: `(rule, child, ...)` with strings for tokens."""

from functools import cache
from typing import Any

from lark import Lark, Tree, UnexpectedInput


@cache
def _parser(grammar: str) -> Lark:
    return Lark.open(grammar, rel_to=__file__, parser="lalr")


def _plain(node: Any) -> Any:
    return (str(node.data), *map(_plain, node.children)) if isinstance(node, Tree) else str(node)


def parse_with(grammar: str, text: str) -> Any:
    """Raises ValueError, with the place marked."""
    try:
        return _plain(_parser(grammar).parse(text))[1]
    except UnexpectedInput as problem:
        raise ValueError(f"syntax error here:\n{problem.get_context(text).rstrip()}") from None
