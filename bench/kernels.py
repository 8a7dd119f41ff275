"""Seeded small kernels, no two alike: `@f(a, b, out)` on square memrefs, as loops or as linalg ops."""

import random

ARITHMETIC = {"f": ["addf", "subf", "mulf", "addf", "mulf", "maximumf"], "i": ["addi", "subi", "muli", "xori", "maxsi"]}
DTYPES = {"f32": "float32", "f64": "float64", "i32": "int32"}
DYNAMIC_SIZE = 96


class Kernel:
    def __init__(self, seed):
        self.rng, self.count = random.Random(seed), 0
        self.element = self.rng.choice(["f32", "f32", "f64", "i32"])
        self.kind, self.seed = self.element[0], seed
        side = self.rng.choice(["?", "?", 16, 48, 64, 100, 128, 200])
        self.size = DYNAMIC_SIZE if side == "?" else side
        self.type = f"memref<{side}x{side}x{self.element}>"

    def expression(self, *values):
        """Lines that compute `%r` from all the values, and from a constant that no other kernel has."""
        lines, pending = [], [*values, "%own", *self.rng.choices(values, k=self.rng.randrange(3))]
        self.rng.shuffle(pending)
        while len(pending) > 1:
            name = f"%t{len(lines)}" if len(pending) > 2 else "%r"
            lines.append(
                f"{name} = arith.{self.rng.choice(ARITHMETIC[self.kind])} {pending[0]}, {pending[1]} : {self.element}"
            )
            pending = [*pending[2:], name]
        return "\n".join(lines)

    def load(self, name, array, row, column):
        return f"{name} = memref.load {array}[{row}, {column}] : {self.type}"

    def store(self, value, row="%i", column="%j"):
        return f"memref.store {value}, %out[{row}, {column}] : {self.type}"

    def loop(self, index, *body, start="%c0", stop="%n"):
        return "\n".join([f"scf.for {index} = {start} to {stop} step %c1 {{", *body, "}"])

    def total(self, index, *body):
        """The sum of `%r` over a loop, as `%sum`. The sum so far is `%new`."""
        head = f"%sum = scf.for {index} = %c0 to %n step %c1 iter_args(%old = %zero) -> {self.element} {{"
        add = f"%new = arith.add{self.kind} %old, %r : {self.element}"
        lines = [line.replace("ADD", add) for line in body]
        return "\n".join([head, *lines, f"scf.yield %new : {self.element}", "}"])

    def function(self, body):
        own = self.seed + 2 if self.kind == "i" else f"{1 + self.seed / 4096:.12f}"
        return f"""func.func @f{self.seed}(%a: {self.type}, %b: {self.type}, %out: {self.type}) {{
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%n = memref.dim %out, %c0 : {self.type}
%last = arith.subi %n, %c1 : index
%zero = arith.constant {0 if self.kind == "i" else 0.0} : {self.element}
%own = arith.constant {own} : {self.element}
{body}
return
}}
"""


def _pointwise(k):
    operands = k.load("%x", "%a", "%i", "%j"), k.load("%y", "%b", *k.rng.choice([("%i", "%j"), ("%c0", "%j")]))
    return k.loop("%i", k.loop("%j", *operands, k.expression("%x", "%y"), k.store("%r")))


def _transposed(k):
    return k.loop("%i", k.loop("%j", k.load("%x", "%a", "%j", "%i"), k.expression("%x"), k.store("%r")))


def _stencil(k):
    steps = [
        "%up = arith.subi %i, %c1 : index",
        "%left = arith.subi %j, %c1 : index",
        "%right = arith.addi %j, %c1 : index",
    ]
    loads = [k.load(f"%x{n}", "%a", *at) for n, at in enumerate([("%up", "%j"), ("%i", "%left"), ("%i", "%right")])]
    inside = {"start": "%c1", "stop": "%last"}
    return k.loop(
        "%i", k.loop("%j", *steps, *loads, k.expression("%x0", "%x1", "%x2"), k.store("%r"), **inside), **inside
    )


def _row_sums(k):
    operands = k.load("%x", "%a", "%i", "%j"), k.load("%y", "%b", "%c0", "%j")
    return k.loop("%i", k.total("%j", *operands, k.expression("%x", "%y"), "ADD"), k.store("%sum", "%c0", "%i"))


def _running_sums(k):
    return k.loop("%i", k.total("%j", k.load("%x", "%a", "%i", "%j"), k.expression("%x"), "ADD", k.store("%new")))


def _product(k):
    operands = k.load("%x", "%a", "%i", "%k"), k.load("%y", "%b", "%k", "%j"), k.load("%old", "%out", "%i", "%j")
    update = f"%new = arith.add{k.kind} %old, %r : {k.element}"
    return k.loop("%i", k.loop("%k", k.loop("%j", *operands, k.expression("%x", "%y"), update, k.store("%new"))))


def _conditional(k):
    test = f"%above = arith.cmp{k.kind} {'ogt' if k.kind == 'f' else 'sgt'}, %x, %y : {k.element}"
    operands = k.load("%x", "%a", "%i", "%j"), k.load("%y", "%b", "%i", "%j")
    return k.loop("%i", k.loop("%j", *operands, test, "scf.if %above {", k.expression("%x"), k.store("%r"), "}"))


def _generic(k, maps, kinds):
    loops = ", ".join("ijk"[: len(kinds)])
    result = (
        f"%new = arith.add{k.kind} %old, %r : {k.element}\nlinalg.yield %new" if "r" in kinds else "linalg.yield %r"
    )
    return f"""linalg.generic {{
  indexing_maps = [{", ".join(f"affine_map<({loops}) -> ({each})>" for each in maps)}],
  iterator_types = [{", ".join('"parallel"' if kind == "p" else '"reduction"' for kind in kinds)}]}}
  ins(%a, %b : {k.type}, {k.type}) outs(%out : {k.type}) {{
^bb0(%x: {k.element}, %y: {k.element}, %old: {k.element}):
{k.expression("%x", "%y")}
{result} : {k.element}
}}"""


FAMILIES = {
    "loops": [_pointwise, _transposed, _stencil, _row_sums, _running_sums, _product, _conditional],
    "linalg": [
        lambda k: _generic(k, ["i, j", "i, j", "i, j"], "pp"),
        lambda k: _generic(k, ["i, j", "0, j", "i, j"], "pp"),
        lambda k: _generic(k, ["j, i", "i, j", "i, j"], "pp"),
        lambda k: _generic(k, ["i, j", "0, j", "0, i"], "pr"),
        lambda k: f"linalg.matmul ins(%a, %b : {k.type}, {k.type}) outs(%out : {k.type})",
    ],
}


def kernel(family, seed):
    """Its description and its text. The function is `f` and the seed."""
    described = Kernel(seed)
    return described, described.function(FAMILIES[family][seed % len(FAMILIES[family])](described))
