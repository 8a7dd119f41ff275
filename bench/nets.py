"""Builds ONNX graphs with seeded weights."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

F32 = np.float32


def he(rng, shape, gain=2.0):
    """Normal weights of variance gain / fan_in; the layout is (out, in, ...)."""
    return (rng.standard_normal(shape) * np.sqrt(gain / np.prod(shape[1:]))).astype(F32)


def bias(rng, n):
    return (0.05 * rng.standard_normal(n)).astype(F32)


def bn_params(rng, n, gamma=1.0):
    """Scale, bias, mean and variance: near the identity, but all four matter."""
    scale, var = rng.uniform(0.8, 1.2, (2, n)).astype(F32)
    return [F32(gamma) * scale, bias(rng, n), bias(rng, n), var]


class Net:
    """Builds a graph with one input ``x`` and one output ``y`` at opset 17."""

    def __init__(self):
        self.rng, self.nodes, self.weights = np.random.default_rng(0), [], []

    def op(self, kind, *args, **attrs):
        names = []
        for arg in args:
            if not isinstance(arg, str):
                self.weights.append(
                    numpy_helper.from_array(np.asarray(arg, getattr(arg, "dtype", F32)), f"w{len(self.weights)}")
                )
                arg = self.weights[-1].name
            names.append(arg)
        self.nodes.append(helper.make_node(kind, names, [f"t{len(self.nodes)}"], **attrs))
        return self.nodes[-1].output[0]

    def dense(self, x, cin, cout):
        return self.op("Gemm", x, he(self.rng, (cout, cin)), bias(self.rng, cout), transB=1)

    def conv_bn(self, x, cin, cout, k, stride=1, group=1, gamma=1.0):
        w = he(self.rng, (cout, cin // group, k, k))
        x = self.op("Conv", x, w, kernel_shape=[k, k], strides=[stride] * 2, pads=[k // 2] * 4, group=group)
        return self.op("BatchNormalization", x, *bn_params(self.rng, cout, gamma))

    def classify(self, x, cin):
        self.dense(self.op("Flatten", self.op("GlobalAveragePool", x)), cin, 1000)
        return self.model([1, 3, 224, 224], [1, 1000])

    def model(self, x_shape, y_shape):
        self.nodes[-1].output[0] = "y"
        x, y = (helper.make_tensor_value_info(n, TensorProto.FLOAT, s) for n, s in (("x", x_shape), ("y", y_shape)))
        graph = helper.make_graph(self.nodes, "main_graph", [x], [y], self.weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
