"""The time that each kernel of a library has taken."""

from __future__ import annotations

import ctypes
import threading
from collections import defaultdict
from time import perf_counter
from typing import NamedTuple

from mlirc.passes.schedule.timing import ENTER, LEAVE


class KernelTime(NamedTuple):
    loops: str
    """The length of each, as in `64x?x3`."""
    sources: str
    calls: int
    seconds: float
    operations: int
    """Those that the source asks for, however few the schedule makes do with; 0 for a sparse kernel."""


class Profile:
    """Adds up over all calls, until it is cleared. Its `str` is a table, the longest kernel first."""

    def __init__(self, labels: list[str]) -> None:
        totals: defaultdict[int, list[float]] = defaultdict(lambda: [0, 0.0, 0])
        running = threading.local()

        def enter(number: int, operations: int) -> None:
            running.kernel = number, operations, perf_counter()

        def leave() -> None:
            now, (number, operations, start) = perf_counter(), running.kernel
            totals[number] = [sum(pair) for pair in zip(totals[number], (1, now - start, operations), strict=True)]

        self._labels, self._totals = labels, totals
        self._callbacks = {
            ENTER: ctypes.CFUNCTYPE(None, ctypes.c_int64, ctypes.c_int64)(enter),
            LEAVE: ctypes.CFUNCTYPE(None)(leave),
        }

    def addresses(self) -> dict[str, int]:
        return {name: ctypes.cast(each, ctypes.c_void_p).value or 0 for name, each in self._callbacks.items()}

    def clear(self) -> None:
        self._totals.clear()

    def kernels(self) -> list[KernelTime]:
        """In the order in which they first ran."""
        return [
            KernelTime(*self._labels[number].partition(" ")[::2], int(calls), seconds, int(operations))
            for number, (calls, seconds, operations) in self._totals.items()
        ]

    def __str__(self) -> str:
        kernels = sorted(self.kernels(), key=lambda each: -each.seconds)
        total = sum(each.seconds for each in kernels)
        width = max([5, *(len(each.loops) for each in kernels)])
        lines = [f"{'ms':>10} {'share':>6} {'GFLOP/s':>8} {'calls':>6}  {'loops':{width}}  source"]
        for loops, sources, calls, seconds, operations in kernels:
            rate = f"{operations / seconds / 1e9:.1f}" if operations else "-"
            lines.append(
                f"{1e3 * seconds:10.4f} {seconds / total:6.1%} {rate:>8} {calls:6}  {loops:{width}}  {sources}"
            )
        return "\n".join([*lines, f"{1e3 * total:10.4f} in {len(kernels)} kernels"])
