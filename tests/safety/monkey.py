"""Calls the IR's API at random, with handles that are live, stale or of another module, and with what is no handle."""

import random
from contextlib import suppress

import mlirc
from mlirc.dialects import arith, cf, func, scf
from mlirc.ir import Block, Builder, Op, Region, Value, verify
from mlirc.ir.attributes import unit
from mlirc.ir.builder import copy_root
from mlirc.ir.handles import Operation
from mlirc.ir.types import f32, i32
from mlirc.rewrite import Lowering, Rules
from tests.differential.programs import Program, module_text

# What each method takes: an Op, Value, Block, Region, Type, Index, Name or Attribute; in lower case a list of them.
METHODS = {
    Value: "replace_uses:V replace_uses:VO",
    Operation: "set_operand:IV set_successor:IB move_before:O move_after:O move_to_end:B replace:V replace:O replace:v"
    " erase: erase: walk: contains:O contains:V lookup:N set_attribute:NA op_names: value_types: __str__:",
    Block: "add_argument:T erase_argument:I split_before:O inline_before:O inline_before:Ov inline_at_end:B erase:",
    Region: "add_block: add_block:tB take_blocks:R take_blocks:RB",
    Builder: "before:O after:O at_start:B at_end:B clone:O located:O constant:IT",
}
PASSES = "canonicalize cse inline sccp symbol-dce convert-scf-to-cf loop-invariant-code-motion".split()


class Monkey(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.modules = [mlirc.parse(module_text([Program(seed + n)])) for n in range(2)]
        self.modules[0].run_passes("lower-affine,convert-scf-to-cf" if seed % 2 else "cse")
        self.pools = {"T": [i32, f32], "I": [0, 0, 1, 2, -1, 99], "N": ["value", "sym_name", "operandSegmentSizes"]}
        self.pools |= {"A": [unit, None, i32], "O": [], "V": [], "B": [], "R": []}
        for module, count in zip(self.modules, (40, 3), strict=True):
            ops = module.walk()
            for op in (module, *self.choices(ops, k=count), *self.choices([each for each in ops if each.regions], k=4)):
                self.keep(op)

    def keep(self, thing):
        if isinstance(thing, Op):
            self.pools["O"].append(thing)
            self.pools["V"] += (*thing.results, *thing.operands)
            self.pools["R"] += thing.regions
            self.pools["B"] += [block for region in thing.regions for block in region.blocks]
        for letter, kind in (("V", Value), ("B", Block)):
            self.pools[letter] += [thing] * isinstance(thing, kind)

    def any(self, letter):
        if self.random() < 0.03:
            return self.choice((None, "text", self.any(self.choice("OVBRT"))))
        if letter.islower():
            return [self.any(letter.upper()) for _ in range(self.randrange(3))]
        return self.choice(self.pools[letter])

    def method(self):
        kind = self.choice(list(METHODS))
        name, _, letters = self.choice(METHODS[kind].split()).partition(":")
        receiver = Builder(self.any("O")) if kind is Builder else self.any(kind.__name__[0])
        return getattr(receiver, name)(*map(self.any, letters))

    def read(self):
        thing = self.any(self.choice("OVBR"))
        return getattr(thing, self.choice([name for name in dir(thing) if not name.startswith("_")]))

    def write(self):
        op = self.any("O")
        setattr(op, self.choice([*op.declarations, "operands"]), self.any(self.choice("VvvBAT")))

    def build(self):
        b = Builder(self.any("O"))
        choices = (
            lambda: b.op(arith.AddI, self.any("V"), self.any("V")),
            lambda: b.op(func.Return, self.any("v")),
            lambda: b.op(cf.Branch, self.any("v"), successors=[self.any("B")]),
            lambda: b.op(scf.ExecuteRegion, types=self.any("t"), regions=[self.any("R")]),
            lambda: copy_root(self.any("O")),
        )
        return self.choice(choices)()

    def rewrite(self):
        """With a pattern that is a monkey too, and with no verification first."""
        rules, lowering = Rules(), Lowering()

        @rules.on(Op)
        @lowering(Op)
        def pattern(op, b):
            if self.random() < 0.97:
                return None if b.converter is None else op
            self.pools["O"] += [op, op.parent]
            self.act(self.method, self.method, self.build)
            return self.choice((None, True, self.any("V"), self.any("O")))

        self.choice((rules, lowering)).apply(self.any("O") if self.random() < 0.3 else self.modules[0])

    def whole(self):
        module = self.modules[0]
        self.choice((verify, str, copy_root, lambda each: each.run_passes(self.choice(PASSES))))(module)

    def act(self, *actions):
        with suppress(Exception):
            self.keep(self.choice(actions)())


def play(first, count):
    for seed in range(first, first + count):
        print(seed, flush=True)
        monkey = Monkey(seed)
        for _ in range(300):
            monkey.act(
                *[monkey.method] * 8, *[monkey.read] * 4, monkey.write, monkey.build, monkey.rewrite, monkey.whole
            )
