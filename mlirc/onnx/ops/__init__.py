"""The definitions of the ONNX ops, a module a family."""

from mlirc.onnx.ops import (  # noqa: F401
    accumulation,
    attention,
    control,
    elementwise,
    indexing,
    losses,
    normalisation,
    products,
    quantisation,
    recurrent,
    reductions,
    sampling,
    selection,
    shapes,
    windows,
)
