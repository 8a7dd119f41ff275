"""Random linalg ops on random formats, against dense NumPy."""

import os
import random
from typing import NamedTuple

import numpy as np
import pytest

import mlirc
from mlirc.runtime import live_allocations

CASES = int(os.environ.get("MLIRC_SPARSE_CASES", "60"))
BINARY = {"addf": np.add, "subf": np.subtract, "mulf": np.multiply, "maximumf": np.maximum}
UNARY = {"arith.negf": np.negative, "math.absf": np.abs, "math.cos": np.cos}


def random_encoding(rng, shape):
    if not shape or rng.random() < 0.25:
        return ""
    levels = [f"d{axis}" for axis in rng.sample(range(len(shape)), len(shape))]
    if rng.random() < 0.2:
        blocked = [name for name in levels if shape[int(name[1:])] % 2 == 0 and rng.random() < 0.7]
        levels = [f"{name} floordiv 2" if name in blocked else name for name in levels]
        levels += [f"{name} mod 2" for name in blocked]
    formats = rng.choices(["dense", "compressed", "loose_compressed"], [3, 5, 1], k=len(levels))
    if len(levels) > 1 and rng.random() < 0.2:
        first, soa = rng.randrange(len(levels) - 1), ["soa"] * rng.randrange(2)
        inner = [["nonunique", *soa]] * (len(levels) - first - 2) + [soa]
        singletons = [f"singleton({', '.join(each)})" if each else "singleton" for each in inner]
        formats[first:] = ["compressed(nonunique)", *singletons]
    elif rng.random() < 0.3:
        formats = ["dense"] * (len(levels) - 1) + [rng.choice(["compressed", "compressed(nonordered)"])]
    dims = ", ".join(f"d{axis}" for axis in range(len(shape)))
    pairs = ", ".join(f"{level} : {format}" for level, format in zip(levels, formats, strict=True))
    widths = f"posWidth = {rng.choice([0, 16, 32])}, crdWidth = {rng.choice([0, 8, 32])}"
    return f", #sparse_tensor.encoding<{{map = ({dims}) -> ({pairs}), {widths}}}>"


class Operand(NamedTuple):
    subscripts: list
    """For each axis, the coefficient of each loop."""
    array: np.ndarray
    plain: str
    type: str

    def map(self, loops):
        sums = (" + ".join(f"i{loop} * {factor}" for loop, factor in each.items()) for each in self.subscripts)
        return f"affine_map<({', '.join(f'i{loop}' for loop in range(loops))}) -> ({', '.join(sums)})>"

    def at_each_point(self, extents):
        grid = np.indices(extents)
        at = tuple(sum(grid[loop] * factor for loop, factor in each.items()) for each in self.subscripts)
        return np.broadcast_to(self.array[at], extents)


def random_operand(rng, subscripts, extents, is_dynamic):
    def size(each):
        reach = sum(max(extents[loop] - 1, 0) * factor for loop, factor in each.items())
        return extents[min(each)] if len(each) == 1 else reach + 1

    shape = [size(each) for each in subscripts]
    numbers = np.random.default_rng(rng.getrandbits(32))
    array = numbers.integers(-4, 5, shape) * (numbers.random(shape) < rng.choice([0, 0.2, 0.5, 0.5, 1]))
    sizes = "".join("?x" if is_dynamic else f"{size}x" for size in shape)
    type = f"tensor<{sizes}f64{random_encoding(rng, shape)}>"
    return Operand(subscripts, np.array(array, float), f"tensor<{sizes}f64>", type)


def random_body(rng, values, lines):
    """Joins the named arrays into one."""
    values = list(values)
    while len(values) > 1 or rng.random() < 0.2:
        name, (x, left) = f"%v{len(lines)}", values.pop(rng.randrange(len(values)))
        if values and rng.random() < 0.85:
            op, (y, right) = rng.choices(list(BINARY), [3, 1, 4, 1])[0], values.pop()
            lines.append(f"{name} = arith.{op} {x}, {y} : f64")
            values.append((name, BINARY[op](left, right)))
        else:
            op = rng.choice(list(UNARY))
            lines.append(f"{name} = {op} {x} : f64")
            values.append((name, UNARY[op](left)))
    return values[0]


def random_case(seed):
    rng = random.Random(seed)
    count, is_dynamic = rng.choice([1, 2, 2, 3, 3, 3, 4]), rng.random() < 0.5
    extents = rng.choices([0, 1, 2, 4, 5, 6, 9, 38], [1, 2, 2, 4, 3, 4, 2, 2 * (count < 4)], k=count)
    kept = rng.sample(range(count), rng.randint(0, count))
    lists = [rng.sample(range(count), rng.randint(1, min(count, 3))) for _ in range(rng.randint(1, 4))]
    lists[0] += [loop for loop in range(count) if not any(loop in each for each in (kept, *lists))]
    subscripts = [[{loop: 1} for loop in each] for each in lists]
    if count > 1 and rng.random() < 0.25 and (is_dynamic or all(extents)):
        windows = [rng.sample(range(count), 2) for _ in range(rng.randint(1, 2))]
        subscripts.append([{first: rng.randint(1, 2), second: rng.randint(1, 2)} for first, second in windows])
    subscripts.append([{loop: 1} for loop in kept])
    *inputs, output = operands = [random_operand(rng, each, extents, is_dynamic) for each in subscripts]

    lines = []
    name, points = random_body(rng, [(f"%x{n}", each.at_each_point(extents)) for n, each in enumerate(inputs)], lines)
    points = points.transpose(kept + [loop for loop in range(count) if loop not in kept])
    summed = tuple(range(len(kept), count))
    starts_empty = rng.random() < 0.6
    old = np.zeros_like(output.array) if starts_empty else output.array
    combiner = rng.choices(["addf", "maximumf", None], [6, 1, 0 if summed else 8])[0]
    if combiner:
        lines.append(f"%new = arith.{combiner} %x{len(inputs)}, {name} : f64")
        name, points = (
            "%new",
            BINARY[combiner](
                old, BINARY[combiner].reduce(points, summed, initial=0 if combiner == "addf" else -np.inf)
            ),
        )

    converts = [f"%s{n} = sparse_tensor.convert %a{n} : {each.plain} to {each.type}" for n, each in enumerate(operands)]
    last = f"%s{len(inputs)}"
    if starts_empty:
        converts += ["%zero = arith.constant 0.0 : f64"]
        converts += [f"%empty = linalg.fill ins(%zero : f64) outs({last} : {output.type}) -> {output.type}"]
    kinds = ", ".join('"parallel"' if loop in kept else '"reduction"' for loop in range(count))
    maps, newline = ", ".join(each.map(count) for each in operands), "\n"
    text = f"""func.func @f({", ".join(f"%a{n}: {each.plain}" for n, each in enumerate(operands))}) -> {output.plain} {{
      {newline.join(converts)}
      %r = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}
          ins({", ".join(f"%s{n}" for n in range(len(inputs)))} : {", ".join(each.type for each in inputs)})
          outs({"%empty" if starts_empty else last} : {output.type}) {{
        ^bb0({", ".join(f"%x{n}: f64" for n in range(len(operands)))}):
          {newline.join(lines)}
          linalg.yield {name} : f64
      }} -> {output.type}
      %d = sparse_tensor.convert %r : {output.type} to {output.plain}
      return %d : {output.plain}
    }}"""
    options = {"threads": rng.choice([1, 2]), "opt_level": rng.choice([0, 1, 3])}
    return text, options, [each.array for each in operands], points


@pytest.mark.parametrize("seed", range(CASES))
def test_agrees_with_numpy(seed):
    text, options, arrays, expected = random_case(seed)
    function = mlirc.compile(mlirc.parse(text), **options)["f"]
    before = live_allocations()
    np.testing.assert_allclose(function(*arrays), expected, atol=1e-9, err_msg=text)
    assert live_allocations() == before
