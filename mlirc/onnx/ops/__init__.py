"""The definitions of the ONNX ops, a module a family."""

from mlirc.onnx.ops import (  # noqa: F401
    accumulation,
    attention,
    control,
    determinant,
    elementwise,
    indexing,
    losses,
    normalisation,
    products,
    quantisation,
    random,
    recurrent,
    reductions,
    regions,
    sampling,
    selection,
    shapes,
    signals,
    unpooling,
    windows,
)
