"""Each benchmark is one contestant in a group. After the run, mlirc's speed is given relative to the others'."""

import os
from collections import defaultdict

import pytest

# Before NumPy loads: the peers get one thread, and OpenBLAS picks its own kernels.
os.environ |= {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "ORT_DISABLE_TELEMETRY": "1"}
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

medians = defaultdict(dict)


@pytest.fixture
def contest(benchmark):
    """`contest(group, contestant, function)` times the function and gives its result."""

    def run(group, contestant, function):
        benchmark.group = group
        function()
        result = benchmark(function)
        if benchmark.stats:
            medians[group][contestant] = benchmark.stats.stats.median
        return result

    return run


def pytest_terminal_summary(terminalreporter):
    for group, seconds in medians.items():
        ours = seconds.get("mlirc")
        others = (f"{other / ours:.2f}x {name}" for name, other in seconds.items() if ours and name != "mlirc")
        terminalreporter.write_line(f"{group:36} {1e3 * (ours or 0):10.4f} ms   {', '.join(others)}")
