"""Random linalg kernels of mixed element types give the same bytes scheduled as in plain loops, and write no others."""

import random
from math import prod

import numpy as np
import pytest

import mlirc
from mlirc.api import program_from
from mlirc.compiler.library import load_library
from tests.differential.scopes import width_of
from tests.passes.schedule.kernels import MACHINES
from tests.support import batches

DTYPES = {"i1": "?", "i8": "i1", "i16": "i2", "i32": "i4", "i64": "i8", "f16": "f2", "f32": "f4", "f64": "f8"}
ASSOCIATIVE = {"i": "addi addi andi ori xori maxsi minsi maxui minui".split(), "f": ["maximumf", "minimumf"]}
OTHERS = {"i": "muli muli muli subi".split(), "f": "addf subf mulf".split()}
MARGIN = 64


class Kernel(random.Random):
    """With a float anywhere, the numbers are small and whole, so that each step is exact and each cast defined."""

    def __init__(self, seed):
        super().__init__(seed)
        self.name, self.numbers, self.lines = f"seed{seed}", np.random.default_rng(seed), []
        palette = self.choices(list(DTYPES), k=self.randint(1, 3))
        self.has_floats = any(each[0] == "f" for each in palette)
        loops = "ijk"[: self.randint(1, 3)]
        self.sizes = {each: self.size() for each in loops}
        kept = self.subscripts(loops, self.random() < 0.6)
        self.operands = [
            (self.subscripts(loops, n == 0 and kept != loops or self.random() < 0.5), self.choice(palette))
            for n in range(self.randint(1, 3))
        ]
        self.operands.append((kept, self.choice(palette)))
        self.compute(palette, len(kept) < len(loops))
        self.text = self.function(loops, kept)

    def size(self):
        return self.choice((self.randint(1, 9), self.randint(1, 70), 8 * self.choice((1, 2, 4, 8)) + 1))

    def subscripts(self, loops, has_all):
        chosen = self.sample(loops, len(loops) if has_all else self.randrange(len(loops)))
        return "".join(sorted(chosen) if self.random() < 0.7 else chosen)

    def op(self, text):
        self.lines.append(f"%v{len(self.lines)} = arith.{text}")
        return f"%v{len(self.lines) - 1}"

    def cast(self, value, source, target):
        if source == target:
            return value
        if source[0] == "f" and target == "i1":
            return self.op(f"cmpf ogt, {value}, {self.op(f'constant 0.0 : {source}')} : {source}")
        is_wider = width_of(target) > width_of(source)
        widening = "extsi" if self.has_floats else self.choice(("extsi", "extui"))
        names = {"ii": widening if is_wider else "trunci", "ff": "extf" if is_wider else "truncf"}
        name = (names | {"if": "sitofp", "fi": "fptosi"})[source[0] + target[0]]
        return self.op(f"{name} {value} : {source} to {target}")

    def compute(self, palette, reduces):
        *inputs, (_, result) = self.operands
        value, type = "%x0", inputs[0][1]
        for number, (_, other) in enumerate(inputs[1:], 1):
            work = self.choice(palette)
            left, right = self.cast(value, type, work), self.cast(f"%x{number}", other, work)
            name = self.choice(self.choice((ASSOCIATIVE, OTHERS))[work[0]])
            value, type = self.op(f"{name} {left}, {right} : {work}"), work
        value = self.cast(value, type, result)
        if reduces or self.random() < 0.2:
            name = self.choice(ASSOCIATIVE[result[0]] + ["addf"] * 3 * (result in ("f32", "f64")))
            value = self.op(f"{name} %x{len(inputs)}, {value} : {result}")
        self.lines.append(f"linalg.yield {value} : {result}")

    def function(self, loops, kept):
        spelled = {each: "?" if self.random() < 0.2 else size for each, size in self.sizes.items()}
        types = [f"memref<{''.join(f'{spelled[each]}x' for each in axes)}{element}>" for axes, element in self.operands]
        maps = ", ".join(f"affine_map<({', '.join(loops)}) -> ({', '.join(axes)})>" for axes, _ in self.operands)
        kinds = ", ".join('"parallel"' if each in kept else '"reduction"' for each in loops)
        names, body = [f"%m{n}" for n in range(len(types))], "\n".join(self.lines)
        return f"""func.func @{self.name}({", ".join(map("{}: {}".format, names, types))}) {{
          linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}
              ins({", ".join(names[:-1])} : {", ".join(types[:-1])}) outs({names[-1]} : {types[-1]}) {{
            ^bb0({", ".join(f"%x{n}: {element}" for n, (_, element) in enumerate(self.operands))}):
              {body}
          }}
          return
        }}\n"""

    def buffers(self):
        for axes, element in self.operands:
            limit = 1 if element == "i1" else 4 if self.has_floats else 1 << width_of(element) - 1
            count = prod(map(self.sizes.get, axes)) + 2 * MARGIN
            yield self.numbers.integers(-limit, limit, count).astype(DTYPES[element])

    def outcome(self, library, buffers):
        """The output, with its margins."""
        buffers, shapes = [each.copy() for each in buffers], ([*map(self.sizes.get, axes)] for axes, _ in self.operands)
        library[self.name](*(each[MARGIN:-MARGIN].reshape(shape) for each, shape in zip(buffers, shapes, strict=True)))
        return buffers[-1]


@pytest.mark.parametrize("seeds", batches("KERNELS", quick=200, size=25), ids=str)
def test_schedules_agree_with_plain_loops(seeds):
    kernels, chooser = list(map(Kernel, seeds)), random.Random(seeds[0])
    text, machine = "".join(each.text for each in kernels), chooser.choice((None, None, None, *MACHINES))
    plain, scheduled = mlirc.compile(text, opt_level=0), load_library(program_from(text), threads=2, machine=machine)
    for kernel in kernels:
        buffers = list(kernel.buffers())
        got, expected = (kernel.outcome(each, buffers) for each in (scheduled, plain))
        np.testing.assert_array_equal(got, expected, f"{kernel.text}{kernel.sizes} for {machine or 'this machine'}")
