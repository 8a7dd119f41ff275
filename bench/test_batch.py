"""`mlirc batch` beside upstream's chain of tools: the time to compile many kernels, and to run what comes out."""

import ctypes
import platform
import shutil
import subprocess
from math import prod
from timeit import repeat

import numpy as np
import pytest

from bench.kernels import DTYPES, kernel
from mlirc.runtime import RUNTIME_LIBRARY
from tests.support import ENVIRONMENT, UPSTREAM_BIN

LOWERING = "--convert-linalg-to-loops --convert-scf-to-cf --convert-to-llvm --reconcile-unrealized-casts"
CHAIN = (
    f"{UPSTREAM_BIN}/mlir-opt {LOWERING} | {UPSTREAM_BIN}/mlir-translate --mlir-to-llvmir"
    f" | {UPSTREAM_BIN}/opt -O3 -mtriple={platform.machine()}-linux-gnu -mcpu=native"
    f" | {UPSTREAM_BIN}/llc -O3 -mcpu=native -relocation-model=pic -filetype=obj"
)
COMMANDS = {
    "mlirc": "mlirc batch in -o out -j2",
    "mlirc -j1": "mlirc batch in -o out -j1",
    "mlirc again": "mlirc batch in -o out -j2",
    "upstream by file": f"mkdir -p out; ls in | xargs -P2 -I@ sh -c '< in/@ {CHAIN} -o out/@.o'",
    "upstream as one module": f"mkdir -p out; cat in/* | {CHAIN} -o out/all.o",
}
CONTESTS = [("loops", each) for each in list(COMMANDS)[:4]] + [
    ("linalg", "mlirc"),
    ("linalg", "upstream as one module"),
]

pytestmark = pytest.mark.skipif(not shutil.which("llc-22"), reason="needs mlir-22-tools and llvm-22")


class Tree:
    def __init__(self, folder, family, count):
        self.folder, self.kernels = folder, [kernel(family, seed) for seed in range(count)]
        (folder / "in").mkdir(parents=True)
        for described, text in self.kernels:
            (folder / "in" / f"k{described.seed}.mlir").write_text(text)

    def clean(self):
        for name in ("out", "cache"):
            shutil.rmtree(self.folder / name, ignore_errors=True)

    def compile(self, contestant):
        environment = ENVIRONMENT | {"MLIRC_CACHE_DIR": str(self.folder / "cache"), "MLIRC_CACHE_SIZE": "1024"}
        subprocess.run(COMMANDS[contestant], shell=True, check=True, cwd=self.folder, env=environment)

    def calls(self):
        """For each kernel, a call on fresh arrays, and its output."""
        objects, path = (self.folder / "out").glob("*.o"), self.folder / "all.so"
        subprocess.run(["cc", "-shared", "-o", path, *objects, RUNTIME_LIBRARY, "-lm", "-pthread"], check=True)
        library = ctypes.CDLL(path)
        for described, _ in self.kernels:
            size = described.size
            arrays = np.random.default_rng(0).integers(1, 4, (3, size, size)).astype(DTYPES[described.element])
            words = [ctypes.c_int64(word) for x in arrays for word in (0, x.ctypes.data, 0, size, size, size, 1)]
            yield (lambda f=library[f"f{described.seed}"], words=words: f(*words)), arrays[2]


@pytest.mark.parametrize(("family", "contestant"), CONTESTS)
@pytest.mark.parametrize("count", [pytest.param(7, marks=pytest.mark.small), 1000])
def test_throughput(contest, tmp_path, family, contestant, count):
    tree = Tree(tmp_path, family, count)
    if contestant == "mlirc again":
        tree.compile("mlirc")
    setup = (lambda: None) if contestant == "mlirc again" else tree.clean
    contest(f"batch of {count} {family} kernels", contestant, lambda: tree.compile(contestant), setup)
    assert len(list(tree.calls())) == count


@pytest.mark.parametrize("family", ["loops", "linalg"])
@pytest.mark.parametrize("count", [pytest.param(7, marks=pytest.mark.small), 140])
def test_speed_of_the_code(tmp_path, family, count, record_ratio):
    """The kernels differ too much in length to be summed, so the figure is the geometric mean of their ratios."""
    trees = {name: Tree(tmp_path / str(n), family, count) for n, name in enumerate(("mlirc", "upstream as one module"))}
    for name, tree in trees.items():
        tree.compile(name)
    ratios = []
    for (ours, got), (theirs, expected) in zip(*(tree.calls() for tree in trees.values()), strict=True):
        ours(), theirs()
        np.testing.assert_allclose(got, expected, atol=1e-4 * np.abs(expected).max())
        our_time, their_time = (min(repeat(each, number=3, repeat=7)) for each in (ours, theirs))
        ratios.append(their_time / our_time)
    record_ratio(f"code of {count} {family} kernels", "upstream", prod(each ** (1 / count) for each in ratios))
