"""Constant propagation in which each value counts as constant, and each block as dead, until shown otherwise."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from mlirc.dialects import cf, func, scf
from mlirc.dialects.cf.rules import taken_successor
from mlirc.ir import Attribute, Block, Builder, Op, Type, Value
from mlirc.ir.access import is_pure
from mlirc.ir.traits import CONSTANT
from mlirc.passes.cleanup.symbols import SymbolUses, visibility

VARIES = object()
_CONTROL = (
    *(cf.Branching, func.Func, func.Call, func.Return, scf.If, scf.IndexSwitch, scf.Condition),
    *(scf.For, scf.While, scf.ExecuteRegion, scf.Yield),
)


class _Analysis:
    def __init__(self, root: Op) -> None:
        self.states: dict[Value, Any] = {}
        """An attribute or VARIES; nothing for a value that has not been seen to be computed."""
        self.origins: dict[tuple[Attribute, Type], Op] = {}
        """An op that gives each constant."""
        self.live: set[Block] = set()
        self.pending: list[Op] = []
        self.unvisited: set[Op] = set()
        """Those among them that have yet to have their first visit, and so need no second one."""
        self.callees: dict[Op, func.Func] = {}
        self.callers: dict[Op, list[Op]] = defaultdict(list)
        self.escaping: set[Op] = set()
        """The functions that are named other than in a call."""
        uses = SymbolUses()
        for op in [root, *root.walk()]:
            for symbol in uses.of(op):
                if isinstance(op, func.Call) and op.lookup(op.callee) is symbol and root.contains(symbol):
                    if symbol is not root and not symbol.is_external:
                        self.callees[op] = symbol  # type: ignore[assignment]
                        self.callers[symbol].append(op)
                else:
                    self.escaping.add(symbol)
        self.open_regions(root)
        while self.pending:
            op = self.pending.pop()
            self.unvisited.discard(op)
            if op.block in self.live:
                self.visit(op)

    def join(self, values: Iterable[Value], states: Iterable[Any]) -> None:
        for value, state in zip(values, states, strict=True):
            old = self.states.get(value)
            if state is not None and state is not old and old is not VARIES:
                self.states[value] = state if old is None else VARIES
                self.pending += [user for user in value.users if user not in self.unvisited]

    def of(self, values: Iterable[Value]) -> list[Any]:
        return [self.states.get(value) or (None if value.block in self.live else VARIES) for value in values]

    def enter(self, block: Block, states: Sequence[Any] | None = None) -> None:
        self.join(block.arguments, [VARIES] * len(block.arguments) if states is None else states)
        if block not in self.live:
            self.live.add(block)
            self.unvisited.update(ops := block.ops)
            self.pending += reversed(ops)

    def open_regions(self, op: Op) -> None:
        for region in op.regions:
            if not region.is_empty:
                self.enter(region.entry)

    def visit(self, op: Op) -> None:
        states = self.of(op.operands)
        if op.has_trait(CONSTANT):
            self.define(op, [op.results[0].constant])
        elif not isinstance(op, _CONTROL):
            self.compute(op, states)
        elif isinstance(op, cf.Branch):
            self.enter(op.dest, states)
        elif isinstance(op, cf.CondBranch | cf.Switch | scf.If | scf.IndexSwitch | scf.Condition):
            if states[0] is not None:
                self.choose(op, None if states[0] is VARIES else states[0].number)
        elif isinstance(op, scf.For):
            self.iterate(op, self.of(op.init_args))
        elif isinstance(op, scf.While | scf.ExecuteRegion):
            self.enter(op.regions[0].entry, states)
        elif isinstance(op, scf.Yield | func.Return):
            self.leave(op.block.parent, states)
        elif op in self.callees:
            self.enter(self.callees[op].body.entry, states)
        elif not (isinstance(op, func.Func) and visibility(op) == "private" and op not in self.escaping):
            self.compute(op, states)

    def choose(self, op: Op, number: int | None) -> None:
        """`number` is the first operand, if it is constant."""
        if isinstance(op, scf.Condition):
            loop, states = op.block.parent, self.of(op.args)
            if number != 0:
                self.enter(loop.after.entry, states)
            if not number:
                self.join(loop.results, states)
        elif op.successors:
            blocks, passed = op.successors, op.passed
            for position in range(len(blocks)) if number is None else [taken_successor(op, number)]:
                self.enter(blocks[position], self.of(passed[position]))
        elif number is None:
            self.open_regions(op)
        elif not (arm := op.arm_for(number)).is_empty:
            self.enter(arm.entry)

    def iterate(self, loop: Op, carried: list[Any]) -> None:
        self.enter(loop.body.entry, [VARIES, *carried])
        self.join(loop.results, carried)

    def leave(self, parent: Op, states: list[Any]) -> None:
        if isinstance(parent, scf.For):
            self.iterate(parent, states)
        elif isinstance(parent, scf.While):
            self.enter(parent.before.entry, states)
        else:
            for receiver in self.callers[parent] if isinstance(parent, func.Func) else [parent]:
                self.join(receiver.results, states)

    def compute(self, op: Op, states: list[Any]) -> None:
        if op.regions:
            self.open_regions(op)
        for block in op.successors:
            self.enter(block)
        can_fold = VARIES not in states and hasattr(type(op), "fold")
        if can_fold and None in states:
            return
        folded = op.fold(*states) if can_fold else None
        if folded is None:
            self.join(op.results, [VARIES] * len(op.results))
        else:
            self.define(op, folded if isinstance(folded, tuple) else [folded])

    def define(self, op: Op, constants: Sequence[Any]) -> None:
        for result, constant in zip(op.results, constants, strict=True):
            self.origins.setdefault((constant, result.type), op)
        self.join(op.results, constants)


def sccp(root: Op) -> None:
    """Propagate constants through branches, loops and calls, ignoring the paths that are never taken."""
    analysis, b, replaced = _Analysis(root), Builder(root), set()
    for value, state in analysis.states.items():
        op = value.op
        if state is VARIES or value.constant or not value.is_used or not root.contains(value):
            continue
        origin = analysis.origins[state, value.type]
        with b.before(op) if op else b.at_start(value.block):
            if origin.has_trait(CONSTANT):
                value.replace_uses(b.clone(origin).results[0])
            else:
                value.replace_uses(b.constant(state, value.type, origin.info.dialect))
        replaced.add(op)
    for op in root.walk()[::-1]:
        if (op in replaced or op.has_trait(CONSTANT)) and not op.is_used and is_pure(op):
            op.erase()
