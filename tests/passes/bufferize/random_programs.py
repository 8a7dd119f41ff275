"""Random programs on tensors, each written both in MLIR and in NumPy."""

import random
from contextlib import contextmanager
from itertools import count

import numpy as np

HALF = "tensor<4xi64>"
PRELUDE = """
func.func private @callee(%a: {T}, %b: {T}, %v: i64) -> ({T}, {T}, {T}) {{
  %c2 = arith.constant 2 : index
  %r = tensor.insert %v into %a[%c2] : {T}
  return %r, %b, %r : {T}, {T}, {T}
}}"""


def updated(array, where, values):
    array = array.copy()
    array[where] = values
    return array


class Program:
    """`@name(%a, %b, %n, %flag)` takes two tensors of 8 elements and gives three."""

    def __init__(self, seed, name, whole):
        self.random, self.T = random.Random(seed), whole
        self.sizes = "%c8" if "?" in whole else ""
        self.mlir, self.python, self.depth, self.numbers = [], [], 1, count()
        self.tensors, self.halves, self.scalars, self.positions = ["a", "b"], [], ["seven"], ["c0", "c1", "c3", "n"]
        self.statements(self.random.randint(3, 12))
        results = self.some(3)
        self.emit(f"return {self.typed(results)}", f"return {', '.join(results)}")
        constants = "".join(f"%c{n} = arith.constant {n} : index\n" for n in range(9))
        self.text = f"""func.func @{name}(%a: {whole}, %b: {whole}, %n: index, %flag: i1) -> ({self.types(3)}) {{
            {constants} %seven = arith.constant 7 : i64
            {f"%empty = tensor.empty({self.sizes}) : {whole}" if "tensor" in whole else ""}
            {chr(10).join(self.mlir)} }}"""
        scope = {"np": np, "updated": updated, "seven": 7, **{f"c{n}": n for n in range(9)}}
        exec("def run(a, b, n, flag):\n" + "\n".join(self.python), scope)
        self.run = scope["run"]

    def emit(self, mlir, python=None):
        self.mlir.append(mlir)
        if python:
            self.python.append(" " * self.depth + python)

    def names(self, number):
        return [f"v{next(self.numbers)}" for _ in range(number)]

    def define(self, pool, mlir, python):
        (name,) = self.names(1)
        self.emit(f"%{name} = {mlir}", python and f"{name} = {python}")
        pool.append(name)
        return name

    def pick(self, pool):
        """Mostly a recent value, so that both chains and old values that are still needed occur."""
        return pool[-1] if self.random.random() < 0.45 else self.random.choice(pool)

    def some(self, number):
        return [self.pick(self.tensors) for _ in range(number)]

    def types(self, number):
        return ", ".join([self.T] * number)

    def values(self, names):
        return ", ".join(f"%{name}" for name in names)

    def typed(self, names):
        return f"{self.values(names)} : {self.types(len(names))}"

    def assignment(self, targets, sources):
        return f"{', '.join(targets)} = {', '.join(sources)}"

    @contextmanager
    def nested(self, tensors=(), positions=()):
        pools = [list(pool) for pool in (self.tensors, self.halves, self.scalars, self.positions)]
        self.tensors += tensors
        self.positions += positions
        self.depth += 1
        self.statements(self.random.randint(0, 4))
        yield
        self.depth -= 1
        self.tensors, self.halves, self.scalars, self.positions = pools

    def statements(self, number):
        plain = [self.elementwise] * 3 + [self.insert, self.extract, self.reverse, self.slice, self.insert_slice]
        plain += [
            self.insert_new,
            self.tile,
            self.select,
            self.constant,
            self.call,
            self.reshape,
            self.vector,
            self.forall,
        ]
        compound = [self.branch, self.counted_loop] * 3 + [self.while_loop, self.blocks]
        for _ in range(number):
            self.random.choice(plain + compound * (self.depth < 3))()

    def generic(self, type, inputs, output, body, python, pool):
        maps = ", ".join(["affine_map<(i) -> (i)>"] * (len(inputs) + 1))
        ins = f"ins({self.values(inputs)} : {', '.join([type] * len(inputs))})" if inputs else ""
        arguments = "".join(f"%in{n}: i64, " for n in range(len(inputs)))
        text = f"""linalg.generic {{indexing_maps = [{maps}], iterator_types = ["parallel"]}} {ins}
            outs(%{output} : {type}) {{ ^bb0({arguments}%out: i64): {body} linalg.yield %r : i64 }} -> {type}"""
        return self.define(pool, text, python)

    def elementwise(self):
        x, y, z = self.some(3)
        if self.random.random() < 0.3:
            self.generic(self.T, [x], y, "%r = arith.subi %out, %in0 : i64", f"{y} - {x}", self.tensors)
        else:
            output = self.random.choice([z, "empty"])
            self.generic(self.T, [x, y], output, "%r = arith.addi %in0, %in1 : i64", f"{x} + {y}", self.tensors)

    def reverse(self):
        x, y = self.some(2)
        body = f"%i = linalg.index 0 : index %j = arith.subi %c7, %i : index %r = tensor.extract %{x}[%j] : {self.T}"
        self.generic(self.T, [], y, body, f"{x}[::-1]", self.tensors)

    def insert(self):
        x, value, at = self.pick(self.tensors), self.pick(self.scalars), self.pick(self.positions)
        self.define(self.tensors, f"tensor.insert %{value} into %{x}[%{at}] : {self.T}", f"updated({x}, {at}, {value})")

    def extract(self):
        x, at = self.pick(self.tensors), self.pick(self.positions)
        self.define(self.scalars, f"tensor.extract %{x}[%{at}] : {self.T}", f"{x}[{at}]")

    def window(self):
        at = self.pick(self.positions)
        choices = [(f"[%{at}] [4] [1]", f"slice({at}, {at} + 4)"), ("[1] [4] [2]", "slice(1, 8, 2)")]
        return self.random.choice([*choices, ("[0] [4] [1]", "slice(4)")])

    def slice(self, x=None, window=None):
        x, (text, python) = x or self.pick(self.tensors), window or self.window()
        return self.define(self.halves, f"tensor.extract_slice %{x}{text} : {self.T} to {HALF}", f"{x}[{python}]")

    def insert_slice(self, x=None, window=None):
        x, (text, python) = x or self.pick(self.tensors), window or self.window()
        part = self.pick(self.halves) if self.halves else self.slice()
        text = f"tensor.insert_slice %{part} into %{x}{text} : {HALF} into {self.T}"
        self.define(self.tensors, text, f"updated({x}, {python}, {part})")

    def accumulate(self, part):
        other = self.pick(self.halves)
        return self.generic(HALF, [other], part, "%r = arith.addi %out, %in0 : i64", f"{part} + {other}", self.halves)

    def insert_new(self):
        part, empty = self.slice(), self.define([], f"tensor.empty() : {HALF}", None)
        self.generic(HALF, [part], empty, "%r = arith.muli %in0, %seven : i64", f"{part} * 7", self.halves)
        self.statements(self.random.choice([0, 1]))
        self.insert_slice()

    def tile(self):
        x, window = self.pick(self.tensors), self.window()
        self.accumulate(self.slice(x, window))
        self.statements(self.random.choice([0, 0, 1]))
        self.insert_slice(x, window)

    def forall(self):
        x, y = self.some(2)
        text = f"""scf.forall (%t) = (0) to (8) step (4) shared_outs(%shared = %{x}) -> {self.T} {{
            %mine = tensor.extract_slice %shared[%t] [4] [1] : {self.T} to {HALF}
            %first = tensor.extract_slice %{y}[0] [4] [1] : {self.T} to {HALF}
            %sum = linalg.add ins(%mine, %first : {HALF}, {HALF}) outs(%mine : {HALF}) -> {HALF}
            scf.forall.in_parallel {{
              tensor.parallel_insert_slice %sum into %shared[%t] [4] [1] : {HALF} into {self.T} }} }}"""
        self.define(self.tensors, text, f"{x} + np.tile({y}[:4], 2)")

    def condition(self):
        at = self.pick(self.positions)
        return self.random.choice(["flag", self.define([], f"arith.cmpi eq, %{at}, %c1 : index", f"{at} == 1")])

    def select(self):
        (x, y), flag = self.some(2), self.condition()
        self.define(self.tensors, f"arith.select %{flag}, %{x}, %{y} : {self.T}", f"{x} if {flag} else {y}")

    def constant(self):
        numbers = self.random.sample(range(100), 8)
        static = self.define([], f"arith.constant dense<{numbers}> : tensor<8xi64>", f"np.array({numbers})")
        self.define(self.tensors, f"tensor.cast %{static} : tensor<8xi64> to {self.T}", static)

    def call(self):
        (x, y), value, results = self.some(2), self.pick(self.scalars), self.names(3)
        text = f"func.call @callee(%{x}, %{y}, %{value}) : ({self.types(2)}, i64) -> ({self.types(3)})"
        changed = f"updated({x}, 2, {value})"
        self.emit(f"{self.values(results)} = {text}", self.assignment(results, [changed, y, changed]))
        self.tensors += results

    def reshape(self):
        x = self.pick(self.tensors)
        if self.random.random() < 0.5:
            unranked = self.define([], f"tensor.cast %{x} : {self.T} to tensor<*xi64>", x)
            self.define(self.tensors, f"tensor.cast %{unranked} : tensor<*xi64> to {self.T}", unranked)
            return
        rows, matrix = ("%c2", "tensor<?x4xi64>") if "?" in self.T else ("2", "tensor<2x4xi64>")
        x = self.define([], f"tensor.expand_shape %{x} [[0, 1]] output_shape [{rows}, 4] : {self.T} into {matrix}", x)
        x = self.define([], f"tensor.insert %seven into %{x}[%c1, %c1] : {matrix}", f"updated({x}, 5, 7)")
        self.define(self.tensors, f"tensor.collapse_shape %{x} [[0, 1]] : {matrix} into {self.T}", x)

    def vector(self):
        (x, y), at = self.some(2), self.pick(self.positions)
        row = self.define([], f"vector.transfer_read %{x}[%c5], %seven : {self.T}, vector<2xi64>", f"{x}[5:7]")
        text = f"vector.transfer_write %{row}, %{y}[%{at}] : vector<2xi64>, {self.T}"
        self.define(self.tensors, text, f"updated({y}, slice({at}, {at} + 2), {row})")

    def yielding(self, terminator, targets):
        sources = self.some(len(targets))
        self.emit(f"{terminator} {self.typed(sources)}", self.assignment(targets, sources))

    def branch(self):
        flag, results = self.condition(), self.names(self.random.randint(1, 2))
        self.emit(f"{self.values(results)} = scf.if %{flag} -> ({self.types(len(results))}) {{", f"if {flag}:")
        for closing, python in (("} else {", "else:"), ("}", None)):
            with self.nested():
                self.yielding("scf.yield", results)
            self.emit(closing, python)
        self.tensors += results

    def loop_parts(self):
        number = self.random.randint(1, 3)
        carried, starts = self.names(number), self.some(number)
        self.emit("", self.assignment(carried, starts))
        return self.names(1)[0], carried, starts, self.names(number)

    def bindings(self, carried, starts):
        return ", ".join(f"%{name} = %{start}" for name, start in zip(carried, starts, strict=True))

    def counted_loop(self):
        i, carried, starts, results = self.loop_parts()
        dialect, bounds = self.random.choice([("scf", "%c0 to %n step %c1"), ("affine", "0 to %n")])
        text = f"{dialect}.for %{i} = {bounds} iter_args({self.bindings(carried, starts)})"
        self.emit(f"{self.values(results)} = {text} -> ({self.types(len(carried))}) {{", f"for {i} in range(n):")
        with self.nested(carried, [i]):
            self.yielding(f"{dialect}.yield", carried)
        self.emit("}", self.assignment(results, carried))
        self.tensors += results

    def while_loop(self):
        i, carried, starts, results = self.loop_parts()
        types, (last, more, next), passed = self.types(len(carried)), self.names(3), self.names(len(carried))
        head = f"scf.while (%{i} = %c0, {self.bindings(carried, starts)}) : (index, {types}) -> (index, {types})"
        self.emit(f"%{last}, {self.values(results)} = {head} {{", f"for {i} in range(n + 1):")
        with self.nested(carried, [i]):
            given = self.some(len(carried))
            self.emit(f"%{more} = arith.cmpi slt, %{i}, %n : index", self.assignment(passed, given))
            self.emit(f"scf.condition(%{more}) %{i}, {self.values(given)} : index, {types}", f"if {i} == n: break")
        self.emit(f"}} do {{ ^bb0(%{i}: index, {', '.join(f'%{name}: {self.T}' for name in passed)}):")
        with self.nested(passed, [i]):
            given = self.some(len(carried))
            self.emit(f"%{next} = arith.addi %{i}, %c1 : index")
            self.emit(f"scf.yield %{next}, {self.values(given)} : index, {types}", self.assignment(carried, given))
        self.emit("}", self.assignment(results, passed))
        self.tensors += results

    def blocks(self):
        """A loop of branches."""
        i, carried, starts, results = self.loop_parts()
        types, (more, next) = self.types(len(carried)), self.names(2)
        arguments = ", ".join(f"%{name}: {self.T}" for name in carried)
        self.emit(f"{self.values(results)} = scf.execute_region -> ({types}) {{", "if True:")
        with self.nested():
            starts = self.some(len(carried))
            self.emit(f"cf.br ^head(%c0, {self.values(starts)} : index, {types})", self.assignment(carried, starts))
            self.emit(f"^head(%{i}: index, {arguments}):", f"for {i} in range(n + 1):")
            with self.nested(carried, [i]):
                self.emit(f"%{more} = arith.cmpi slt, %{i}, %n : index cf.cond_br %{more}, ^body, ^exit")
                self.emit("^exit:", f"if {i} == n:")
                with self.nested():
                    self.yielding("scf.yield", results)
                self.emit(f"^body: %{next} = arith.addi %{i}, %c1 : index", "else:")
                with self.nested():
                    given = self.some(len(carried))
                    text = f"cf.br ^head(%{next}, {self.values(given)} : index, {types})"
                    self.emit(text, self.assignment(carried, given))
        self.emit("}")
        self.tensors += results


class BufferProgram(Program):
    """On memrefs that are written once and never freed, and that alias each other freely."""

    def statements(self, number):
        compound = [self.branch, self.counted_loop] * 2 + [self.while_loop, self.blocks]
        for _ in range(number):
            self.random.choice([self.elementwise] * 4 + [self.select, self.view] + compound * (self.depth < 3))()

    def elementwise(self):
        x, y = self.some(2)
        total = self.define(self.tensors, f"memref.alloc({self.sizes}) : {self.T}", f"{x} + {y}")
        self.emit(f"linalg.add ins({self.typed([x, y])}) outs({self.typed([total])})")

    def view(self):
        x = self.pick(self.tensors)
        self.define(self.tensors, f"memref.assume_alignment %{x}, 8 : {self.T}", x)


class ExposingProgram(BufferProgram):
    """On the buffers of tensors, which it passes around and leaves to the compiler to free."""

    PRELUDE = """
    func.func private @first(%a: {T}, %b: {T}, %flag: i1) -> ({T}, {T}) {{ return %a, %a : {T}, {T} }}
    func.func private @mixed(%a: {T}, %b: {T}, %flag: i1) -> ({T}, {T}) {{
      %t = bufferization.to_tensor %b : {T} to tensor<?xi64>
      %twice = linalg.add ins(%t, %t : tensor<?xi64>, tensor<?xi64>) outs(%t : tensor<?xi64>) -> tensor<?xi64>
      %new = bufferization.to_buffer %twice : tensor<?xi64> to {T}
      %either = arith.select %flag, %a, %new : {T}
      %r:2 = call @first(%new, %a, %flag) : ({T}, {T}, i1) -> ({T}, {T})
      return %either, %r#1 : {T}, {T}
    }}"""

    def elementwise(self):
        x, y = (self.define([], f"bufferization.to_tensor %{x} : {self.T} to tensor<?xi64>", x) for x in self.some(2))
        total = self.generic("tensor<?xi64>", [x], y, "%r = arith.addi %out, %in0 : i64", f"{x} + {y}", [])
        access = self.random.choice(["", "read_only"])
        self.define(self.tensors, f"bufferization.to_buffer %{total} {access} : tensor<?xi64> to {self.T}", total)

    def view(self):
        (x, y), flag, results = self.some(2), self.condition(), self.names(2)
        name, values = self.random.choice([("first", [x, x]), ("mixed", [f"{x} if {flag} else {y} * 2", f"{y} * 2"])])
        type = f"({self.types(2)}, i1) -> ({self.types(2)})"
        call = f"func.call @{name}"
        if self.random.random() < 0.3:
            call = f"func.call_indirect %{self.define([], f'func.constant @{name} : {type}', None)}"
        self.emit(f"{self.values(results)} = {call}(%{x}, %{y}, %{flag}) : {type}", self.assignment(results, values))
        self.tensors += results
        super().view()
