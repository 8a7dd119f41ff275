"""A progress bar, where standard error is a terminal."""

from __future__ import annotations

import sys
import time

WIDTH = 30
SECONDS_BETWEEN_DRAWS = 0.1


class Progress:
    def __init__(self, total: int) -> None:
        self.total, self.done = total, 0
        self.is_shown = sys.stderr.isatty()
        self.start = time.monotonic()
        self.drawn: float | None = None

    def __enter__(self) -> Progress:
        self._draw()
        return self

    def __exit__(self, *problem: object) -> None:
        self.clear()

    def advance(self) -> None:
        self.done += 1
        if self.drawn is None or time.monotonic() - self.drawn > SECONDS_BETWEEN_DRAWS:
            self._draw()

    def clear(self) -> None:
        self._write("")
        self.drawn = None

    def _draw(self) -> None:
        self.drawn = time.monotonic()
        left = f", {(self.drawn - self.start) * (self.total / self.done - 1):.0f} s left" if self.done else ""
        self._write(f"[{'#' * (WIDTH * self.done // self.total):{WIDTH}}] {self.done}/{self.total}{left}")

    def _write(self, line: str) -> None:
        if self.is_shown:
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
