"""Five models of other kinds than those that the schedules were written for."""

import numpy as np

from bench.nets import F32, Net, bias, he


def _ints(*values):
    return np.array(values, np.int64)


def _recurrent():
    """An LSTM and then a GRU, over a batch of sequences of any length."""
    n, x, width = Net(), "x", 40
    for kind, gates, hidden in (("LSTM", 4, 192), ("GRU", 3, 96)):
        w, r = (he(n.rng, (gates * hidden, size), 1.0)[None] for size in (width, hidden))
        x = n.op(kind, x, w, r, bias(n.rng, 2 * gates * hidden)[None], hidden_size=hidden)
        x, width = n.op("Squeeze", x, _ints(1)), hidden
    n.op("LogSoftmax", n.op("MatMul", x, he(n.rng, (29, width)).T.copy()))
    return n.model(["steps", 4, 40], ["steps", 4, 29])


def _audio():
    """1-D convolutions on a waveform: strided, dilated and separable."""
    n = Net()

    def conv(x, cin, cout, k, **attributes):
        w = he(n.rng, (cout, cin // attributes.get("group", 1), k))
        reach = attributes.get("dilations", [1])[0] * (k // 2)
        return n.op("Conv", x, w, bias(n.rng, cout), pads=[reach] * 2, **attributes)

    x = n.op("MaxPool", n.op("Relu", conv("x", 1, 48, 81, strides=[8])), kernel_shape=[4], strides=[4])
    for dilation in (1, 3, 9):
        gate, value = (conv(x, 48, 48, 3, dilations=[dilation]) for _ in range(2))
        x = n.op("Add", x, conv(n.op("Mul", n.op("Sigmoid", gate), n.op("Tanh", value)), 48, 48, 1))
    for cin, cout in ((48, 160), (160, 160), (160, 224)):
        x = n.op("LeakyRelu", conv(conv(x, cin, cin, 33, group=cin), cin, cout, 1))
    n.dense(n.op("Flatten", n.op("GlobalAveragePool", x)), 224, 35)
    return n.model([1, 1, 32000], [1, 35])


def _detector():
    """A small backbone, a feature pyramid and two heads."""
    n, x, cin, features = Net(), "x", 3, []
    for cout in (16, 32, 64, 128, 256):
        x = n.op("LeakyRelu", n.conv_bn(x, cin, cout, 3), alpha=0.1)
        x, cin = n.op("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2]), cout
        features.append(x)
    coarse = n.op("HardSwish", n.conv_bn(x, 256, 96, 1))
    fine = n.op("Concat", n.op("Resize", coarse, "", [1, 1, 2, 2]), features[-2], axis=1)
    heads = []
    for x, cin in ((coarse, 96), (fine, 224)):
        x = n.conv_bn(n.op("Relu", n.conv_bn(x, cin, 128, 3)), 128, 75, 1)
        x = n.op("Transpose", n.op("Reshape", x, _ints(1, 3, 25, -1)), perm=[0, 1, 3, 2])
        heads.append(n.op("Reshape", n.op("Sigmoid", x), _ints(1, -1, 25)))
    n.op("Concat", *heads, axis=1)
    return n.model([1, 3, 320, 320], [1, 1500, 25])


def _grouped():
    """ResNeXt blocks, with 4 to 32 channels in a group."""
    n, cin = Net(), 64
    x = n.op("MaxPool", n.op("Relu", n.conv_bn("x", 3, 64, 7, 2)), kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for mid, stride in ((64, 1), (128, 2), (128, 1), (256, 2), (256, 1), (512, 2)):
        y = n.op("Relu", n.conv_bn(n.op("Relu", n.conv_bn(x, cin, mid, 1)), mid, mid, 3, stride, group=16))
        skip = x if cin == 2 * mid else n.conv_bn(x, cin, 2 * mid, 1, stride)
        x, cin = n.op("Relu", n.op("Add", n.conv_bn(y, mid, 2 * mid, 1, gamma=0.3), skip)), 2 * mid
    return n.classify(x, cin)


def _decoder():
    """Causal attention and gated feed-forward layers, on a sequence of any length."""
    n, x, width, heads = Net(), "x", 320, 5
    length = n.op("Shape", "x", start=1, end=2)
    mask = n.op("Trilu", n.op("Expand", F32(-1e9), n.op("Concat", length, length, axis=0)), np.int64(1))

    def linear(x, cin, cout):
        return n.op("MatMul", x, he(n.rng, (cout, cin), 1.0).T.copy())

    def normalised(x):
        return n.op("LayerNormalization", x, 1 + bias(n.rng, width), bias(n.rng, width))

    def split(x, order):
        return n.op("Transpose", n.op("Reshape", linear(x, width, width), _ints(1, -1, heads, 64)), perm=order)

    for _ in range(4):
        y = normalised(x)
        scores = n.op("Mul", n.op("MatMul", split(y, [0, 2, 1, 3]), split(y, [0, 2, 3, 1])), 0.125)
        y = n.op("MatMul", n.op("Softmax", n.op("Add", scores, mask)), split(y, [0, 2, 1, 3]))
        y = n.op("Reshape", n.op("Transpose", y, perm=[0, 2, 1, 3]), _ints(1, -1, width))
        x = n.op("Add", x, linear(y, width, width))
        y = normalised(x)
        gate = linear(y, width, 864)
        y = n.op("Mul", n.op("Mul", gate, n.op("Sigmoid", gate)), linear(y, width, 864))
        x = n.op("Add", x, linear(y, 864, width))
    linear(normalised(x), width, 5000)
    return n.model([1, "length", width], [1, "length", 5000])


GENERATED = {  # name: (builder, input name, input shape)
    "recurrent": (_recurrent, "x", (120, 4, 40)),
    "audio": (_audio, "x", (1, 1, 32000)),
    "detector": (_detector, "x", (1, 3, 320, 320)),
    "grouped": (_grouped, "x", (1, 3, 224, 224)),
    "decoder": (_decoder, "x", (1, 57, 320)),
}
