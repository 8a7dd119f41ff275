"""Calling compiled code.

To check that a function frees all that it allocates, compare `live_allocations()` before the call and after its
results are dropped. `total_allocations()` tells how many buffers it made.
"""

import os

from mlirc.runtime.trampoline import ExecutionError, Function, default_threads, live_allocations, total_allocations

RUNTIME_LIBRARY = os.path.join(os.path.dirname(__file__), "libmlirc_runtime.a")
"""What an object from `mlirc compile` is linked with."""
RUNTIME_SOURCES = os.path.join(os.path.dirname(__file__), "csrc")
"""The folder of its C sources and headers, from which to build it for another architecture."""

__all__ = [
    "RUNTIME_LIBRARY",
    "RUNTIME_SOURCES",
    "ExecutionError",
    "Function",
    "default_threads",
    "live_allocations",
    "total_allocations",
]
