"""Draws a module's ops and the values between them, for Graphviz."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from itertools import count
from typing import Any

from mlirc.ir import Block, Op


def _quoted(*lines: str) -> str:
    return '"' + "\\n".join(each.replace("\\", "\\\\").replace('"', '\\"').replace("\n", " ") for each in lines) + '"'


class _Graph:
    def __init__(self, most_characters: int) -> None:
        self.most_characters = most_characters
        self.numbers = count()
        self.nodes: dict[Any, str] = {}

    def short(self, thing: object) -> str:
        text = str(thing)
        return text if len(text) <= self.most_characters else f"{text[: self.most_characters]}..."

    def node(self, subject: Any, shape: str, *label: str) -> str:
        self.nodes[subject] = f"n{next(self.numbers)}"
        return f"{self.nodes[subject]} [shape={shape}, label={_quoted(*label)}];"

    def op(self, op: Op) -> Iterator[str]:
        shown = {name: each for name, each in op.attributes.items() if name != "operandSegmentSizes"}
        node = self.node(op, "box", op.name, *(f"{name}: {self.short(each)}" for name, each in shown.items()))
        blocks = [line for region in op.regions for block in region.blocks for line in self.block(block)]
        yield from [f"subgraph cluster{next(self.numbers)} {{", node, *blocks, "}"] if blocks else [node]

    def block(self, block: Block) -> Iterator[str]:
        yield f"subgraph cluster{next(self.numbers)} {{ style=dotted;"
        yield from (self.node(each, "ellipse", f"argument {each.index}") for each in block.arguments)
        yield from (line for op in block.ops for line in self.op(op))
        yield "}"

    def edges(self, op: Op) -> Iterator[str]:
        for value in op.operands:
            if source := self.nodes.get(value.op or value):
                yield f"{source} -> {self.nodes[op]} [label={_quoted(self.short(value.type))}];"
        yield from (f"{self.nodes[op]} -> {self.nodes[each.first]} [style=dashed];" for each in op.successors)


def view_op_graph(root: Op, *, max_label_len: int = 30) -> None:
    """Write the ops, and the values and branches between them, to standard error as a Graphviz graph."""
    graph = _Graph(max_label_len)
    lines = [*graph.op(root), *(line for op in root.walk() for line in graph.edges(op))]
    print("digraph G {", *lines, "}", sep="\n", file=sys.stderr)
