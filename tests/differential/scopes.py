"""Writing a random program: the values in scope, and the choices of one statement."""

import random

INTEGERS = ("i1", "i8", "i13", "i16", "i32", "i64")
FLOATS = ("f16", "f32", "f64")
VECTORS = ("vector<4xi32>", "vector<2x3xi8>", "vector<5xi16>", "vector<4xf32>")
TENSORS = ("tensor<6xi32>", "tensor<?xi32>", "tensor<3x6xi32>", "tensor<6x3xi32>")
VIEW = "memref<?x?xi32, strided<[?, ?], offset: ?>>"
BUFFER = "memref<5x7xi32>"
VALUES = (*INTEGERS, *FLOATS, "i32", "index", *VECTORS, *TENSORS)

# 0, -0, 1, -1, 0.5, 2.5, infinities, NaN, the least subnormal and the greatest finite number.
SPECIAL_BITS = {
    "f16": "0 8000 3C00 BC00 3800 4100 7C00 FC00 7E00 1 7BFF",
    "f32": "0 80000000 3F800000 BF800000 3F000000 40200000 7F800000 FF800000 7FC00000 1 7F7FFFFF",
    "f64": "0 8000000000000000 3FF0000000000000 BFF0000000000000 3FE0000000000000 4004000000000000 7FF0000000000000"
    " FFF0000000000000 7FF8000000000000 1 7FEFFFFFFFFFFFFF",
}


def element_of(type):
    return type if "<" not in type else type.rstrip(">").rpartition("x")[2]


def width_of(type):
    return 64 if type == "index" else int(element_of(type)[1:])


def shape_of(type):
    """A dynamic size is always 6."""
    return [int(size) for size in type.partition("<")[2].replace("?", "6").split("x")[:-1]]


def like(type, element):
    return type.removesuffix(">").removesuffix(element_of(type)) + element + ">" * ("<" in type)


class Scope(random.Random):
    """A block being written. Each statement seeds it anew, so that leaving one out changes the others little."""

    def __new__(cls, *arguments, **named):
        return super().__new__(cls)

    def __init__(self, program, path, values=()):
        self.program, self.path, self.lines, self.values = program, path, [], list(values)

    def line(self, text):
        self.lines.append(text)

    def name(self):
        return f"%v{next(self.program.names)}"

    def op(self, text):
        name = self.name()
        self.line(f"{name} = {text}")
        return name

    def give(self, type, text):
        """An op whose result later statements may use, and which may be observed."""
        return self.offer(type, self.op(text))

    def offer(self, type, name):
        self.values.append((name, type))
        if self.random() < (0.3 if len(self.path) > 1 else 0.7):
            self.observe(name, type)
        return name

    def observe(self, name, type):
        self.line(f"func.call @{self.program.observer(type)}(%seen, {name}) : (memref<i64>, {type}) -> ()")

    def literal(self, element):
        if element in FLOATS:
            special = "0x" + self.choice(SPECIAL_BITS[element].split())
            return special if self.random() < 0.6 else f"{self.uniform(-300, 300):.2f}"
        if element == "i1":
            return self.choice(("true", "false"))
        half = 1 << width_of(element) - 1
        edges = (0, 0, 1, 1, -1, 2, -half, half - 1, self.randrange(-9, 10), self.randrange(-half, half))
        return str(self.choice(edges))

    def constant(self, type, literal=None):
        if "<" not in type:
            literal = self.literal(type) if literal is None else literal
            return self.op(f"arith.constant {literal}" + f" : {type}" * (str(literal) not in ("true", "false")))
        if "?" in type:
            fixed = type.replace("?", "6")
            return self.op(f"tensor.cast {self.constant(fixed, literal)} : {fixed} to {type}")

        def nested(shape):
            return f"[{', '.join(nested(shape[1:]) for _ in range(shape[0]))}]" if shape else self.literal(element)

        element = element_of(type)
        literal = nested(self.choice(([], shape_of(type)))) if literal is None else literal
        return self.op(f"arith.constant dense<{literal}> : {type}")

    def pick(self, type):
        """Mostly a recent value, so that ops chain and rules match."""
        known = [name for name, other in self.values if other == type]
        if known and (type in (VIEW, BUFFER) or self.random() < 0.8):
            return self.choice(known[-self.choice((1, 2, 9)) :])
        return self.constant(type) if self.random() < 0.5 else self.opaque(type)

    def opaque(self, type):
        """A value that no fold knows."""
        hidden = self.op(f"arith.select %yes, {self.constant(type)}, {self.constant(type)} : {type}")
        self.values.append((hidden, type))
        return hidden

    def below(self, limit):
        """An index from 0 to before `limit`, which is a number or a value."""
        if isinstance(limit, int):
            if self.random() < 0.4:
                return self.constant("index", self.randrange(limit))
            limit = self.constant("index", limit)
        return self.op(f"arith.remui {self.pick('index')}, {limit} : index")

    def small(self):
        """An index from -3 to 4."""
        return self.op(f"arith.subi {self.below(8)}, {self.constant('index', 3)} : index")

    def inner(self, *arguments):
        """A nested block with statements in it; `arguments` are (name, type) pairs."""
        scope = Scope(self.program, (*self.statement, next(self.regions)), [*self.values, *arguments])
        self.program.fill(scope, self.randrange(4))
        return scope

    def text(self):
        return "".join(f"\n{line}" for line in self.lines).replace("\n", "\n  ") + "\n"
