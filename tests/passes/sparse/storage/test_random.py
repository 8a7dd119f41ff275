"""Random programs that insert into sparse tensors and pass them around, beside the same on dense tensors."""

import random
from itertools import count

import numpy as np
import pytest

import mlirc
from mlirc.runtime import live_allocations

SIZE = 128
SPARSE = f"tensor<{SIZE}x2xf64, #sparse_tensor.encoding<{{map = (i, j) -> (i: FIRST, j: compressed)}}>>"


class Program:
    """Each insertion takes the next row from a counter, so all are in order."""

    def __init__(self, seed):
        self.rng, self.names = random.Random(seed), (f"%v{number}" for number in count())
        tensors = ["%given", "%empty"]
        body = self.block(tensors, 2, 8)
        results = ", ".join(self.rng.choices(tensors, k=2))
        self.text = f"""func.func @f{seed}(%given: !T, %p: i1, %q: i1, %n: index, %rows: memref<index>) -> (!T, !T) {{
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %one = arith.constant 1.0 : f64
          %empty = EMPTY
          {body}
          return {results} : !T, !T
        }}"""

    def block(self, tensors, depth, length):
        return "\n".join(self.statement(tensors, depth) for _ in range(length))

    def pick(self, tensors):
        return tensors[-1] if self.rng.random() < 0.6 else self.rng.choice(tensors)

    def region(self, tensors, depth, results):
        body = self.block(tensors, depth - 1, self.rng.randrange(4))
        yielded = ", ".join(self.pick(tensors) for _ in range(results))
        return f"{{ {body}\n scf.yield {yielded} : {', '.join(['!T'] * results)} }}"

    def statement(self, tensors, depth):
        kind = self.rng.choice(["insert", "insert", "call", *["if", "for"] * bool(depth)])
        name, first, second, source = *(next(self.names) for _ in range(3)), self.pick(tensors)
        if kind == "insert":
            text = f"""{first} = func.call @next_row(%rows) : (memref<index>) -> index
              {name} = tensor.insert %one into {source}[{first}, %c1] : !T"""
        elif kind == "call":
            text = f"{name} = func.call @same({source}) : (!T) -> !T"
        elif kind == "if":
            then, otherwise = (self.region([*tensors], depth, 1) for _ in range(2))
            text = f"{name} = scf.if {self.rng.choice(['%p', '%q'])} -> !T {then} else {otherwise}"
        else:
            text = f"""{name}, {name}b = scf.for {name}i = %c0 to %n step %c1
              iter_args({first} = {source}, {second} = {self.pick(tensors)}) -> (!T, !T)
              {self.region([*tensors, first, second], depth, 2)}"""
            tensors.append(f"{name}b")
        tensors.append(name)
        return text


HELPERS = """func.func private @same(%t: !T) -> !T { return %t : !T }
func.func private @next_row(%rows: memref<index>) -> index {
  %c1 = arith.constant 1 : index
  %last = memref.load %rows[] : memref<index>
  %row = arith.addi %last, %c1 : index
  memref.store %row, %rows[] : memref<index>
  return %row : index
}"""


@pytest.mark.parametrize(("first", "opt_level", "seeds"), [("dense", 0, range(15)), ("compressed", 1, range(15, 25))])
def test_sparse_tensors_behave_as_dense_ones(first, opt_level, seeds):
    text = "\n".join([HELPERS, *(Program(seed).text for seed in seeds)])
    dense = f"!T = tensor<{SIZE}x2xf64>\n" + text.replace("EMPTY", "arith.constant dense<0.0> : !T")
    sparse = f"!T = {SPARSE.replace('FIRST', first)}\n" + text.replace("EMPTY", "tensor.empty() : !T")
    dense, sparse = (mlirc.compile(each, opt_level=opt_level) for each in (dense, sparse))
    given, before = np.eye(SIZE, 2) * (np.arange(2) == 0), live_allocations()
    for name in dense:
        for arguments in [(True, False, 2), (False, True, 1), (False, False, 0)]:
            expected = [each.tolist() for each in dense[name](given, *arguments, np.array(0))]
            assert [each.toarray().tolist() for each in sparse[name](given, *arguments, np.array(0))] == expected, name
            assert live_allocations() == before, name
