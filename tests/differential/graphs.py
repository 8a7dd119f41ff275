"""Random ONNX graphs. Their ops are continuous or exact, so rounding cannot change a result by much."""

import random
from functools import partial
from math import prod

import numpy as np
from onnx import TensorProto, helper, shape_inference

from tests.onnx.graphs import model

UNARY = "Relu Sigmoid Tanh Abs Neg Erf Softplus Softsign HardSigmoid HardSwish Elu LeakyRelu Gelu Mish Sin".split()
UNARY += ["Cos", "Atan"]
REDUCTIONS = "ReduceSum ReduceMean ReduceMax ReduceMin ReduceL1 ReduceL2 ReduceLogSumExp".split()
LARGEST = 60_000


class Graph(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.numbers = np.random.default_rng(seed)
        self.nodes, self.feed, self.weights, self.shapes = [], {}, {}, {}
        self.is_dynamic = self.random() < 0.3
        self.input([self.size() for _ in range(self.choice((1, 2, 2, 3, 3, 4, 4, 4, 4, 5)))])
        length = self.randint(2, 9)
        while len(self.nodes) < length:
            recent = [name for name, shape in self.shapes.items() if prod(shape) <= LARGEST][-3:]
            name = recent[-1] if self.random() < 0.75 else self.choice(recent)
            self.choice(STEPS)(self, name, self.shapes[name])
        made = [each.output[0] for each in self.nodes if each.output[0] in self.shapes]
        self.outputs = sorted({made[-1], self.choice(made)})

    def size(self):
        return self.choice((1, 2, 3, 4, 5, 7, 8, 9, 13, 16, 17, 32, 35))

    def input(self, shape):
        while prod(shape) > LARGEST // 3:
            shape = [max(1, size // 2) for size in shape]
        name = f"x{len(self.feed)}"
        self.feed[name], self.shapes[name] = self.values(shape), list(shape)
        return name

    def values(self, shape, scale=1.0):
        return np.asarray(self.numbers.standard_normal(shape) * scale, np.float32)

    def weight(self, array):
        self.weights[name := f"w{len(self.weights)}"] = np.asarray(array)
        return name

    def operand(self, shape, scale=1.0):
        """A weight, an input, or an earlier value."""
        if (same := [name for name, other in self.shapes.items() if other == shape]) and self.random() < 0.6:
            return self.choice(same)
        if self.random() < 0.3 and scale == 1 and prod(shape) <= LARGEST // 3:
            return self.input(shape)
        return self.weight(self.values(shape, scale))

    def add(self, op_type, *inputs, is_step=False, **attributes):
        """Inputs that are not names become weights. The result of a mere step is not used again."""
        names = [each if isinstance(each, str) else self.weight(each) for each in inputs]
        self.nodes.append(helper.make_node(op_type, names, [name := f"v{len(self.nodes)}"], **attributes))
        if not is_step:
            inferred = shape_inference.infer_shapes(model(self.nodes, self.feed, self.weights, name), strict_mode=True)
            self.shapes[name] = [each.dim_value for each in inferred.graph.output[0].type.tensor_type.shape.dim]
        return name

    def axis(self, shape):
        return self.randrange(-len(shape), len(shape))


def unary(g, x, shape):
    if g.random() < 0.85:
        g.add(g.choice(UNARY), x)
    else:
        g.add("Clip", x, np.float32(-0.5), np.float32(g.choice((1, 6))))


def binary(g, x, shape):
    other = g.operand([g.choice((size, size, 1)) for size in shape[g.choice((0, 0, g.randint(0, len(shape)))) :]])
    op_type = g.choice("Add Add Sub Mul Mul Max Min Div Where PRelu".split())
    if op_type == "Div":
        g.add("Div", x, g.add("Add", g.add("Abs", other, is_step=True), np.float32(1), is_step=True))
    elif op_type == "Where":
        g.add("Where", g.add("Less", x, other, is_step=True), other, x)
    else:
        g.add(op_type, *((x, other) if op_type == "PRelu" else g.sample((x, other), 2)))


def reduction(g, x, shape):
    if shape:
        axes = g.sample(range(len(shape)), g.randint(1, min(2, len(shape))))
        reduced = g.add(op_type := g.choice(REDUCTIONS), x, axes, keepdims=g.randrange(2))
        if op_type in ("ReduceSum", "ReduceL1", "ReduceL2"):
            g.add("Mul", reduced, np.float32(1 / prod(shape[axis] for axis in axes)))
            del g.shapes[reduced]


def normalisation(g, x, shape):
    choice = g.randrange(5) if len(shape) > 2 else g.randrange(3) if shape else None
    if choice in (0, 1):
        g.add(g.choice(("Softmax", "Softmax", "LogSoftmax")), x, axis=g.axis(shape))
    elif choice == 2:
        axis = g.axis(shape)
        g.add("LayerNormalization", x, g.values(shape[axis:]), g.values(shape[axis:]), axis=axis, epsilon=0.1)
    elif choice == 3:
        g.add("BatchNormalization", x, *(g.values(shape[1:2]) for _ in range(3)), abs(g.values(shape[1:2])) + 0.5)
    elif choice == 4:
        g.add("InstanceNormalization", x, g.values(shape[1:2]), g.values(shape[1:2]), epsilon=0.1)


def product(g, x, shape):
    if len(shape) == 2 and g.random() < 0.5:
        a, b, n = g.randrange(2), g.randrange(2), g.size()
        right = g.operand([shape[1 - a], n][:: 1 - 2 * b], shape[1 - a] ** -0.5)
        g.add(
            "Gemm", x, right, g.values([n]), transA=a, transB=b, alpha=g.choice((1.0, 0.5)), beta=g.choice((1.0, 2.0))
        )
    elif shape and shape[-1] * 35 < LARGEST:
        right = [*g.choice(([], shape[:-2])), shape[-1], g.size()] if g.random() < 0.9 else shape[-1:]
        if g.random() < 0.6:
            g.add("MatMul", x, g.values(right, shape[-1] ** -0.5))
        else:
            g.add("Div", g.add("MatMul", x, g.operand(right), is_step=True), np.float32(shape[-1] ** 0.5))


def _window(g, sizes, dilates):
    kernel = [min(g.choice((1, 2, 3, 3, 3, 5)), size + 1) for size in sizes]
    kernel, stride = ([3] * len(sizes), 1) if g.random() < 0.4 else (kernel, g.choice((1, 1, 2, 3)))
    dilations = [
        2 if dilates and size > 2 * k and g.random() < 0.2 else 1 for size, k in zip(sizes, kernel, strict=True)
    ]
    pads = [k // 2 if size < k or g.random() < 0.7 else 0 for size, k in zip(sizes * 2, kernel * 2, strict=True)]
    return {"kernel_shape": kernel, "strides": [stride] * len(sizes), "pads": pads, "dilations": dilations}


def convolution(g, x, shape):
    if len(shape) > 2 and shape[1] <= 128:
        group = g.choice([1, 1, 1, shape[1], *(n for n in (2, 4) if shape[1] % n == 0)])
        window, filters = _window(g, shape[2:], True), group * (g.choice((1, 1, 2)) if group > 4 else g.size())
        kernel = [shape[1] // group, *window["kernel_shape"]]
        bias = [g.values([filters])] * g.randrange(2)
        if g.random() < 0.1 and group == 1:
            weights = g.values([shape[1], filters, *kernel[1:]], prod(kernel) ** -0.5)
            g.add("ConvTranspose", x, weights, *bias, strides=window["strides"])
        else:
            g.add("Conv", x, g.values([filters, *kernel], prod(kernel) ** -0.5), *bias, group=group, **window)


def pooling(g, x, shape):
    if len(shape) > 2:
        op_type = g.choice(("MaxPool", "MaxPool", "AveragePool", "GlobalAveragePool", "GlobalMaxPool"))
        counted = {"count_include_pad": g.randrange(2)} if op_type == "AveragePool" else {}
        g.add(op_type, x, **({} if "Global" in op_type else _window(g, shape[2:], False)), **counted)


def reshaping(g, x, shape):
    choice = g.randrange(5) if shape else 0
    if choice == 0 and len(shape) < 5:
        g.add("Unsqueeze", x, [g.randint(0, len(shape))])
    elif choice in (1, 2):
        g.add("Transpose", x, perm=g.sample(range(len(shape)), len(shape)))
    elif choice == 3:
        g.add("Flatten", x, axis=g.axis(shape))
    elif choice == 4:
        sizes, rest = shape[: g.randint(0, min(2, len(shape)))], prod(shape)
        for _ in range(g.randrange(3)):
            sizes.append(g.choice([n for n in range(1, 36) if rest // prod(sizes) % n == 0]))
        g.add("Reshape", x, [*sizes, -1])


def movement(g, x, shape):
    if not shape:
        return
    axis, choice = g.axis(shape), g.randrange(7)
    size, changed = shape[axis], list(shape)
    if choice == 0:
        start, step = g.randrange(-size, size), g.choice((1, 1, 2, -1, -2))
        g.add("Slice", x, [start], [g.choice((size, 99999)) if step > 0 else -99999], [axis], [step])
    elif choice in (1, 2):
        changed[axis] = g.choice((size, g.size()))
        g.add("Concat", *g.sample((x, g.operand(changed), x), g.randint(2, 3)), axis=axis)
    elif choice == 3:
        mode = g.choice(("constant", "constant", "edge", "reflect"))
        pads = [g.randrange(min(3, n if mode == "reflect" else 3)) * g.randrange(2) for n in shape * 2]
        g.add("Pad", x, pads, np.float32(g.choice((0, 1.5))), mode=mode)
    elif choice == 4:
        g.add("Gather", x, g.numbers.integers(-size, size, g.choice(((3,), (1,), ()))), axis=axis)
    elif choice == 5:
        g.add("Tile", x, [2 if n == axis % len(shape) else 1 for n in range(len(shape))])
    else:
        g.add("Expand", x, [g.choice((1, 3)) if n == 1 else n for n in shape])


def image(g, x, shape):
    if len(shape) == 4:
        g.add("Resize", x, "", np.float32([1, 1, 2, g.choice((1, 2))]), mode=g.choice(("nearest", "linear")))


def exact(g, x, shape):
    """Ops that jump may take only what has not been rounded."""
    if x in g.feed and shape:
        whole = g.add("Cast", g.add("Mul", x, np.float32(4), is_step=True), to=TensorProto.INT32, is_step=True)
        op_type = g.choice(("Add", "Div", "Mod", "BitwiseAnd", "CumSum", "ArgMax"))
        if op_type == "ArgMax":
            whole = g.add(op_type, whole, axis=g.axis(shape), select_last_index=g.randrange(2), is_step=True)
        else:
            whole = g.add(op_type, whole, np.int32(g.axis(shape) if op_type == "CumSum" else -3), is_step=True)
        g.add("Softsign", g.add("Cast", whole, to=TensorProto.FLOAT, is_step=True))


def narrow(g, x, shape):
    """Likewise, on bytes and booleans."""
    if x not in g.feed or len(shape) < 2:
        return
    step, choice = partial(g.add, is_step=True), g.randrange(4)
    dtype, other = g.choices((np.uint8, np.int8), k=2)
    whole = step("QuantizeLinear", x, np.float32(1 / 16), dtype(g.choice((0, 100))))
    if choice == 0:  # small weights, as onnxruntime saturates the sums of pairs on some processors
        weights = g.numbers.integers(0, 60, (shape[-1], g.size())).astype(other if dtype is np.uint8 else dtype)
        whole = step("MatMulInteger", whole, weights, dtype(g.choice((0, 9))), weights.dtype.type(g.choice((0, 30))))
    elif choice == 1:
        whole = step("Transpose", step("Max", whole, dtype(3)), perm=g.sample(range(len(shape)), len(shape)))
    elif choice == 2:
        masks = step("Less", x, np.float32(0.3)), g.numbers.random(shape[-1:]) < 0.5
        whole = step("Transpose", step("Not", step(g.choice(("And", "Or", "Xor")), *masks)))
    else:
        axis, keys = g.axis(shape), step("Cast", whole, to=g.choice((TensorProto.FLOAT, TensorProto.INT64)))
        values = step("TopK", keys, [g.randint(1, shape[axis])], axis=axis, largest=g.randrange(2))
        g.nodes[-1].output[:] = [f"{values}.values", whole := values]
    g.add("Softsign", step("Cast", whole, to=TensorProto.FLOAT))


STEPS = [unary, unary, binary, binary, binary, reduction, normalisation, product, product, convolution, convolution]
STEPS += [convolution, pooling, reshaping, reshaping, movement, movement, image, exact, narrow, narrow]
