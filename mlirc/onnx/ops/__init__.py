"""The definitions of the ONNX ops, a module a family."""

from mlirc.onnx.ops import elementwise, indexing, normalisation, products, reductions, shapes, windows  # noqa: F401
