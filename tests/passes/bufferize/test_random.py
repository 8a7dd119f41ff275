"""Random tensor programs compute what NumPy does, leave their arguments alone, and free all that they allocate."""

import numpy as np
import pytest

import mlirc
from mlirc.passes.bufferize import bufferize_and_free
from mlirc.runtime import live_allocations
from tests.passes.bufferize.random_programs import PRELUDE, BufferProgram, ExposingProgram, Program

PREPARATIONS = {
    "as-written": bufferize_and_free,
    "reusing-inputs": lambda module: bufferize_and_free(module, reuse_inputs=True),
    "by-name": lambda module: module.run_passes("one-shot-bufferize,buffer-deallocation-pipeline"),
    "on-the-road": lambda module: None,
}


def check(seeds, whole, preparation, kind=Program, prelude=PRELUDE):
    programs = {f"seed{seed}": kind(seed, f"seed{seed}", whole) for seed in seeds}
    module = mlirc.parse(prelude.format(T=whole) + "\n".join(program.text for program in programs.values()))
    PREPARATIONS[preparation](module)
    library = mlirc.compile(module, threads=1, opt_level=3 if preparation == "on-the-road" else 0)
    a, b = np.arange(8) ** 2 + 100, np.arange(8) * -13 - 1
    for name, program in programs.items():
        for n, flag in ((0, True), (1, False), (3, True), (4, False)):
            before, arguments = live_allocations(), (a.copy(), b.copy())
            results = library[name](*arguments, n, flag)
            np.testing.assert_array_equal(results, program.run(a, b, n, flag), err_msg=name)
            np.testing.assert_array_equal(arguments, (a, b), err_msg=name)
            assert kind is ExposingProgram or len({array.ctypes.data for array in (*results, *arguments)}) == 5, name
            del results
            assert live_allocations() == before, name


@pytest.mark.parametrize("preparation", PREPARATIONS)
@pytest.mark.parametrize("whole", ["tensor<8xi64>", "tensor<?xi64>"])
def test_random_programs(whole, preparation):
    first = 10 * list(PREPARATIONS).index(preparation) + 100 * ("?" in whole)
    check(range(first, first + 10), whole, preparation)


def test_random_aliases_of_buffers():
    check(range(15), "memref<?xi64>", "by-name", BufferProgram, prelude="")


@pytest.mark.parametrize("preparation", ["as-written", "on-the-road"])
def test_random_aliases_of_the_buffers_of_tensors(preparation):
    check(range(15), "memref<?xi64>", preparation, ExposingProgram, ExposingProgram.PRELUDE)
