"""The blocks of a function, with phis in place of their arguments."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from mlirc.backend.llvm_ir.unit import LITERALS, Unit, foreign
from mlirc.ir import Block, Op, Region, Value
from mlirc.ir.dominance import reachable_blocks

Instruction = Callable[["Body", Any], str]
"""Gives the text of an op after its `%name =`, or "" to leave it out."""


class Body:
    """`find` gives the `Instruction` for a class of op."""

    def __init__(self, unit: Unit, region: Region, find: Callable[[type[Op]], Instruction | None]) -> None:
        self.unit = unit
        self.types = unit.types
        self.region = region
        self.find = find
        self.names = {value: f"%v{number}" for number, value in enumerate(region.entry.arguments)}
        self.labels = {block: f"b{number}" for number, block in enumerate(region.blocks)}
        self.incoming: dict[Block, list[tuple[str, Sequence[Value]]]] = {block: [] for block in self.labels}
        self.detours: list[str] = []
        self.label = ""

    def typed(self, value: Value) -> str:
        return f"{self.types[value.type]} {self.names[value]}"

    def listed(self, values: Iterable[Value]) -> str:
        types, names = self.types, self.names
        return ", ".join([f"{types[value.type]} {names[value]}" for value in values])

    def targets(self, edges: Iterable[tuple[Block, Sequence[Value]]]) -> list[str]:
        """`label %b` for each edge of a terminator.

        A phi tells edges apart by the block that they leave, so one to the same place as an earlier one, with
        other values, goes through a block of its own.
        """
        targets = []
        passed: dict[Block, Sequence[Value]] = {}
        for block, values in edges:
            source, target = self.label, self.labels[block]
            if passed.setdefault(block, values) != values:
                source = target = f"e{len(self.detours)}"
                self.detours.append(f"{source}:\n  br label %{self.labels[block]}")
            self.incoming[block].append((source, values))
            targets.append(f"label %{target}")
        return targets

    def _instructions(self, block: Block) -> list[str]:
        names, find = self.names, self.find
        lines = []
        for op in block.ops:
            try:
                if write := find(type(op)):
                    text = write(self, op)
                    if text and op.results:
                        name = names[op.result] = f"%v{len(names)}"
                        lines.append(f"  {name} = {text}")
                    elif text:
                        lines.append("  " + text)
                elif op.name in LITERALS:
                    names[op.result] = self.unit.literal(op)
                else:
                    raise foreign(op)
            except ValueError as problem:
                raise op.error(str(problem)) from None
        return lines

    def _phis(self, block: Block) -> list[str]:
        names, incoming = self.names, self.incoming[block]
        return [
            f"  {names[argument]} = phi {self.types[argument.type]} "
            + ", ".join([f"[ {names[values[position]]}, %{source} ]" for source, values in incoming])
            for position, argument in enumerate(block.arguments if incoming else ())
        ]

    def text(self) -> str:
        # In this order a value has its name before any use but a phi's.
        instructions = {}
        for block in reachable_blocks(self.region):
            self.label = self.labels[block]
            for argument in block.arguments:
                self.names.setdefault(argument, f"%v{len(self.names)}")
            instructions[block] = self._instructions(block)
        lines = []
        for block, label in self.labels.items():
            lines += [f"{label}:", *self._phis(block), *instructions.get(block, ("  unreachable",))]
        return "\n".join(lines + self.detours)
