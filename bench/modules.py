"""Large seeded MLIR modules for timing the parser, the printer and the passes."""

import random

INTEGER_OPS = ["addi", "subi", "muli", "andi", "ori", "xori", "maxsi", "shli"]
FLOAT_OPS = ["addf", "subf", "mulf", "divf", "maximumf"]


class _Function:
    def __init__(self, rng, with_memory):
        self.rng, self.with_memory, self.lines, self.count = rng, with_memory, [], 0

    def emit(self, text):
        self.count += 1
        self.lines.append(f"%v{self.count} = {text}")
        return f"%v{self.count}"

    def statements(self, ops, integers, floats, indices, depth):
        rng, emit, stop = self.rng, self.emit, self.count + ops
        integers, floats = integers[-8:], floats[-8:]
        while self.count < stop:
            a, b = rng.choices(integers[-8:], k=2)
            x, y = rng.choices(floats[-8:], k=2)
            i, j = rng.choices(indices, k=2)
            roll = rng.random()
            if roll < 0.28:
                integers.append(emit(f"arith.{rng.choice(INTEGER_OPS)} {a}, {b} : i32"))
            elif roll < 0.56:
                floats.append(emit(f"arith.{rng.choice(FLOAT_OPS)} {x}, {y} : f32"))
            elif roll < 0.62:
                integers.append(emit(f"arith.constant {rng.randrange(1000)} : i32"))
            elif roll < 0.66:
                floats.append(emit(f"arith.constant {rng.randrange(400) / 8} : f32"))
            elif roll < 0.72:
                less = emit(f"arith.cmpi slt, {a}, {b} : i32")
                floats.append(emit(f"arith.select {less}, {x}, {y} : f32"))
            elif roll < 0.76:
                floats.append(emit(f"arith.sitofp {a} : i32 to f32"))
            elif roll < 0.86 and self.with_memory:
                floats.append(emit(f"memref.load %m[{i}, {j}] : memref<?x64xf32>"))
            elif 0.86 <= roll < 0.94 and self.with_memory:
                self.count += 1
                self.lines.append(f"memref.store {x}, %m[{i}, {j}] : memref<?x64xf32>")
            elif 0.94 <= roll < 0.97 and depth < 3:
                name = self.count + 1
                result = emit(f"scf.for %i{name} = %zero to %n step %one iter_args(%s{name} = {x}) -> (f32) {{")
                self.region(integers, [*floats, f"%s{name}"], [*indices, f"%i{name}"], depth, "}")
                floats.append(result)
            elif roll >= 0.97 and depth < 3:
                result = emit(f"scf.if {emit(f'arith.cmpf olt, {x}, {y} : f32')} -> (f32) {{")
                self.region(integers, floats, indices, depth, "} else {")
                self.region(integers, floats, indices, depth, "}")
                floats.append(result)
        return floats[-1]

    def region(self, integers, floats, indices, depth, closing):
        last = self.statements(self.rng.randrange(3, 12), integers, floats, indices, depth + 1)
        self.count += 1
        self.lines += [f"scf.yield {last} : f32", closing]


def scalar_module(ops, ops_per_function=300, seed=0, with_memory=True):
    """About `ops` arith, scf and memref ops."""
    rng, lines, total = random.Random(seed), [], 0
    while total < ops:
        function = _Function(rng, with_memory)
        result = function.statements(ops_per_function, ["%a"], ["%x"], ["%zero", "%one"], 0)
        lines += [
            f"func.func @f{total}(%a: i32, %x: f32, %n: index, %m: memref<?x64xf32>) -> f32 {{",
            "%zero = arith.constant 0 : index",
            "%one = arith.constant 1 : index",
            *function.lines,
            f"return {result} : f32",
            "}",
        ]
        total += function.count + 4
    return "\n".join(lines) + "\n"
