"""Each benchmark is one contestant in a group. After the run, mlirc's speed is given relative to the others'."""

import os
from collections import defaultdict

import pytest

# Before NumPy loads: the peers get one thread, and OpenBLAS picks its own kernels.
os.environ |= {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "ORT_DISABLE_TELEMETRY": "1"}
os.environ["MLIRC_CACHE_SIZE"] = "0"
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

SLOW_ROUNDS = 2
medians = defaultdict(dict)


@pytest.fixture
def contest(benchmark):
    """`contest(group, contestant, function)` times the function and gives its result.

    One with a `setup`, which runs before each round, is taken to be slow.
    """

    def run(group, contestant, function, setup=None):
        benchmark.group, benchmark.extra_info["contestant"] = group, contestant
        if setup:
            result = benchmark.pedantic(function, setup=setup, rounds=SLOW_ROUNDS)
        else:
            function()
            result = benchmark(function)
        if benchmark.stats:
            medians[group][contestant] = benchmark.stats.stats.median
        return result

    return run


@pytest.fixture
def record_ratio(benchmark):
    """For a figure that is not the ratio of two medians."""

    def record(group, peer, ratio):
        benchmark.group = group
        benchmark.extra_info.update(peer=peer, ratio=benchmark(lambda: ratio))
        medians[group] = {"mlirc": 1e-3, peer: 1e-3 * ratio}

    return record


def pytest_terminal_summary(terminalreporter):
    for group, seconds in medians.items():
        ours = seconds.get("mlirc")
        others = (f"{other / ours:.2f}x {name}" for name, other in seconds.items() if ours and name != "mlirc")
        terminalreporter.write_line(f"{group:36} {1e3 * (ours or 0):10.4f} ms   {', '.join(others)}")
