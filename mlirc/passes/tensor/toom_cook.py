"""The matrices of Winograd's convolution, which gets `outputs` sums of `taps` products from fewer multiplications."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

Matrix = list[list[float]]
POINTS = (0, 1, -1, 2, -2)  # at which the polynomials are evaluated; the last is always infinity


class Transforms(NamedTuple):
    """The outputs are `output @ ((filter @ taps) * (input @ window))`."""

    input: Matrix
    filter: Matrix
    output: Matrix


def _with_roots(roots: Sequence[float]) -> list[float]:
    """The coefficients of the monic polynomial, lowest first."""
    coefficients = [1.0]
    for root in roots:
        coefficients = [up - root * c for up, c in zip([0.0, *coefficients], [*coefficients, 0.0], strict=True)]
    return coefficients


def transforms(outputs: int, taps: int) -> Transforms:
    points = POINTS[: outputs + taps - 2]
    others = {point: [each for each in points if each != point] for point in points}
    scales = {point: prod(point - each for each in others[point]) for point in points}
    return Transforms(
        [[*_with_roots(others[point]), 0] for point in points] + [_with_roots(points)],
        [[point**power / scales[point] for power in range(taps)] for point in points] + [[0] * (taps - 1) + [1]],
        [[*(point**power for point in points), power == outputs - 1] for power in range(outputs)],
    )
