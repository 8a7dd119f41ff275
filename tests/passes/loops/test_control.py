"""Random nests of loops, conditionals, branches and calls must compute what the same program in Python does."""

import random
from itertools import count

import pytest

import mlirc

MASK = (1 << 64) - 1
OPERATORS = {"addi": "+", "subi": "-", "muli": "*", "xori": "^", "andi": "&"}


class Writer:
    """Writes one program twice. Every value is an index, and `values` are the names that are in scope."""

    def __init__(self, seed):
        self.random, self.numbers = random.Random(seed), count()
        self.mlir, self.python, self.functions, self.depth = [], [], [], 0

    def emit(self, mlir=None, python=None):
        self.mlir += [mlir] if mlir else []
        self.python += ["    " * self.depth + python] if python else []

    def names(self, n):
        return [f"v{next(self.numbers)}" for _ in range(n)]

    def define(self, mlir, python):
        (name,) = self.names(1)
        self.emit(f"%{name} = {mlir}", f"{name} = {python}")
        return name

    def constant(self, number):
        return self.define(f"arith.constant {number} : index", number)

    def pick(self, values, n=2):
        return [self.random.choice(values[-6:]) for _ in range(n)]

    def small(self, values):
        x, mask = self.pick(values, 1)[0], self.constant(self.random.choice([0, 1, 3, 3]))
        return self.define(f"arith.andi %{x}, %{mask} : index", f"{x} & {mask}")

    def condition(self, values):
        x, y = self.small(values), self.small(values)
        return self.define(f"arith.cmpi ule, %{x}, %{y} : index", f"{x} <= {y}")

    def block(self, values, terminator, targets):
        self.depth += 1
        values = list(values)
        for _ in range(self.random.randrange(4)):
            kinds = [self.arithmetic] * 3 + [self.apply, self.call]
            kinds += [self.loop, self.choice, self.switch, self.repeat, self.branches] * (self.depth < 4)
            values += self.random.choice(kinds)(values)
        x, y = self.pick(values)
        self.emit(terminator.format(f"%{x}, %{y} : index, index"), f"{', '.join(targets)} = {x}, {y}")
        self.depth -= 1

    def arithmetic(self, values):
        (x, y), (name, symbol) = self.pick(values), self.random.choice(list(OPERATORS.items()))
        return [self.define(f"arith.{name} %{x}, %{y} : index", f"({x} {symbol} {y}) & {MASK}")]

    def apply(self, values):
        x, k = self.small(values), self.random.randrange(1, 6)
        for text, python in (
            (f"(d0 * 3 - 7) floordiv {k}", "({0} * 3 - 7) // {1}"),
            (f"d0 mod {k} - d0 ceildiv {k}", "{0} % {1} + -{0} // {1}"),
        ):
            x = self.define(f"affine.apply affine_map<(d0) -> ({text})>(%{x})", python.format(x, k))
        return [x]

    def call(self, values):
        if not self.functions:
            return []
        (x, y), (p, q), name = self.pick(values), self.names(2), self.random.choice(self.functions)
        call = f"func.call @{name}(%{x}, %{y}) : (index, index) -> (index, index)"
        self.emit(f"%{p}, %{q} = {call}", f"{p}, {q} = {name}({x}, {y})")
        return [p, q]

    def loop(self, values):
        lower, upper, step = self.small(values), self.small(values), self.constant(self.random.choice([1, 2]))
        (x, y), (i, a, b, p, q) = self.pick(values), self.names(5)
        bounds = f"%{i} = %{lower} to %{upper} step %{step}"
        self.emit(f"%{p}, %{q} = scf.for {bounds} iter_args(%{a} = %{x}, %{b} = %{y}) -> (index, index) {{")
        self.emit(python=f"{a}, {b} = {x}, {y}")
        self.emit(python=f"for {i} in range({lower}, {upper}, {step}):")
        self.block([*values, i, a, b], "scf.yield {} }}", [a, b])
        self.emit(python=f"{p}, {q} = {a}, {b}")
        return [p, q]

    def repeat(self, values):
        trips, one, zero = self.small(values), self.constant(1), self.constant(0)
        (x, y), (n, a, b, p, q, rest) = self.pick(values), self.names(6)
        types = "(index, index, index)"
        self.emit(
            f"%{p}, %{q}, %{rest} = scf.while (%{a} = %{x}, %{b} = %{y}, %{n} = %{trips}) : {types} -> {types} {{"
        )
        self.emit(f"%more{n} = arith.cmpi ne, %{n}, %{zero} : index", f"{a}, {b} = {x}, {y}")
        self.emit(f"scf.condition(%more{n}) %{b}, %{a}, %{n} : index, index, index")
        self.emit(f"}} do {{ ^body(%{b}: index, %{a}: index, %{n}: index):", f"for _ in range({trips}):")
        self.emit(f"%less{n} = arith.subi %{n}, %{one} : index")
        self.block([*values, a, b], "{}", [a, b])
        yielded = self.mlir.pop().partition(" :")[0]
        self.emit(f"scf.yield {yielded}, %less{n} : index, index, index }}", f"{p}, {q} = {b}, {a}")
        return [p, q]

    def arms(self, values, opening, arms, terminator="scf.yield {} }}", closing=None):
        p, q = self.names(2)
        self.emit(f"%{p}, %{q} = {opening}")
        for mlir, python in arms:
            self.emit(mlir, python)
            self.block(values, terminator, [p, q])
        self.emit(closing)
        return [p, q]

    def choice(self, values):
        test = self.condition(values)
        return self.arms(values, f"scf.if %{test} -> (index, index)", [("{", f"if {test}:"), ("else {", "else:")])

    def switch(self, values):
        x = self.small(values)
        arms = [("case 1 {", f"if {x} == 1:"), ("case 2 {", f"elif {x} == 2:"), ("default {", "else:")]
        return self.arms(values, f"scf.index_switch %{x} -> index, index", arms)

    def branches(self, values):
        test, (a, b) = self.condition(values), self.names(2)
        opening = f"scf.execute_region -> (index, index) {{ cf.cond_br %{test}, ^then, ^else"
        closing = f"^join(%{a}: index, %{b}: index): scf.yield %{a}, %{b} : index, index }}"
        return self.arms(values, opening, [("^then:", f"if {test}:"), ("^else:", "else:")], "cf.br ^join({})", closing)

    def function(self, name, visibility):
        x, y = self.names(2)
        self.emit(
            f"func.func {visibility} @{name}(%{x}: index, %{y}: index) -> (index, index) {{", f"def {name}({x}, {y}):"
        )
        self.depth = 1
        values = [x, y, self.constant(self.random.randrange(4))]
        for kind in self.random.sample([self.loop, self.choice, self.switch, self.repeat, self.branches, self.call], 2):
            values += kind(values)
        self.depth = 0
        self.block(values, "return {} }}", ["x", "y"])
        self.emit(python="    return x, y")
        self.functions.append(name)


PIPELINES = [
    "",
    "canonicalize",
    "sccp,loop-invariant-code-motion",
    "lower-affine,convert-scf-to-cf,sccp,canonicalize",
    "lower-affine,inline,symbol-dce",
    "lower-affine,convert-scf-to-cf,inline",
]


@pytest.mark.parametrize("seed", range(12))
def test_passes_keep_what_a_program_computes(seed):
    writer = Writer(seed)
    for name, visibility in (("inner", "private"), ("outer", "private"), ("entry", "")):
        writer.function(name, visibility)
    model = {}
    exec("\n".join(writer.python), model)
    module = mlirc.parse("\n".join(writer.mlir))
    if pipeline := PIPELINES[seed % len(PIPELINES)]:
        module.run_passes(pipeline)
    entry = mlirc.compile(module)["entry"]
    for x in range(4):
        for y in (0, 1, 6, 1003):
            assert [each & MASK for each in entry(x, y)] == [each & MASK for each in model["entry"](x, y)]


def test_parallel_loops_reduce_over_every_point():
    library = mlirc.compile(
        mlirc.parse("""
        func.func @f(%n: index) -> (index, i64) {
          %c1 = arith.constant 1 : index
          %c2 = arith.constant 2 : index
          %0 = scf.parallel (%i, %j) = (%c1, %c2) to (%n, %n) step (%c1, %c2) init (%c2) -> index {
            %product = arith.muli %i, %j : index
            scf.reduce(%product : index) {
            ^bb0(%a: index, %b: index):
              %sum = arith.addi %a, %b : index
              scf.reduce.return %sum : index
            }
          }
          %1 = affine.parallel (%i, %j) = (0, max(1, symbol(%n) - 3)) to (min(4, symbol(%n)), 9) step (1, 2)
              reduce ("addi") -> i64 {
            %place = affine.linearize_index [%i, %j] by (4, 10) : index
            %digits:2 = affine.delinearize_index %place into (7) : index, index
            %product = index.mul %digits#0, %digits#1
            %term = index.casts %product : index to i64
            affine.yield %term : i64
          }
          return %0, %1 : index, i64
        }""")
    )
    for n in (0, 3, 8):
        places = [10 * i + j for i in range(min(4, n)) for j in range(max(1, n - 3), 9, 2)]
        expected = 2 + sum(range(1, n)) * sum(range(2, n, 2)), sum((each // 7) * (each % 7) for each in places)
        assert library["f"](n) == expected
