"""Random programs give the same hashes at -O0, at -O3, after random passes, and under upstream's mlir-runner."""

import random

import pytest

import mlirc
from mlirc.runtime import live_allocations
from tests.differential.programs import ARGUMENTS, Program, module_text
from tests.support import UPSTREAM_BIN, batches, upstream

PASSES = (
    "canonicalize canonicalize canonicalize cse cse sccp inline loop-invariant-code-motion symbol-dce lower-affine"
    " arith-expand linalg-generalize-named-ops linalg-fuse-elementwise-ops tensor-decompose expand-strided-metadata"
).split()
# Not its arith-expand, whose maximumf and minimumf do not tell the zeros apart.
UPSTREAM_PASSES = [
    "--lower-affine",
    "--one-shot-bufferize=bufferize-function-boundaries allow-return-allocs-from-loops copy-before-write"
    " function-boundary-type-conversion=identity-layout-map",
    *"--convert-bufferization-to-memref --convert-linalg-to-loops --convert-vector-to-scf --expand-strided-metadata"
    " --lower-affine --convert-scf-to-cf --convert-vector-to-llvm --convert-math-to-llvm --convert-arith-to-llvm"
    " --convert-to-llvm --reconcile-unrealized-casts".split(),
]


def ours(programs, level, passes=()):
    module = mlirc.parse(module_text(programs))
    if passes:
        module.run_passes(",".join(passes))
    library, before = mlirc.compile(module, opt_level=level, threads=1), live_allocations()
    return [[library[each.name](*given) for given in ARGUMENTS] + [live_allocations() - before] for each in programs]


def theirs(programs):
    main = "func.func @main() {\n"
    for n, (flag, size, number) in enumerate(ARGUMENTS):
        main += f"%a{n} = arith.constant {str(flag).lower()} %b{n} = arith.constant {size} : index"
        main += f" %c{n} = arith.constant {number} : i32\n"
    for name, n in ((each.name, n) for each in programs for n in range(len(ARGUMENTS))):
        main += f"%{name}_{n} = call @{name}(%a{n}, %b{n}, %c{n}) : (i1, index, i32) -> i64"
        main += f" vector.print %{name}_{n} : i64\n"
    lowered = upstream("mlir-opt", *UPSTREAM_PASSES, stdin=module_text(programs) + main + "return }")
    helpers = next(UPSTREAM_BIN.parent.glob("lib/libmlir_c_runner_utils.so*"))
    printed = iter(
        upstream("mlir-runner", "--entry-point-result=void", f"--shared-libs={helpers}", stdin=lowered).split()
    )
    return [[int(next(printed)) for _ in ARGUMENTS] + [0] for _ in programs]


def outcomes(way, programs):
    """An error is the outcome of the programs that cause it."""
    try:
        return way(programs)
    except Exception as problem:
        if len(programs) == 1:
            return [f"{type(problem).__name__}: {problem}"]
        return outcomes(way, programs[: len(programs) // 2]) + outcomes(way, programs[len(programs) // 2 :])


@pytest.mark.parametrize("seeds", batches("PROGRAMS", quick=150, size=25), ids=str)
def test_all_ways_agree(seeds):
    chooser = random.Random(seeds[0])
    passes = chooser.choices(PASSES, k=chooser.randint(2, 7))
    ways = {"-O0": lambda some: ours(some, 0), "-O3": lambda some: ours(some, 3)}
    ways[",".join(passes)] = lambda some: ours(some, 0, passes)
    ways |= {"upstream": theirs} if UPSTREAM_BIN else {}

    def disagreements(programs):
        columns = zip(*(outcomes(way, programs) for way in ways.values()), strict=True)
        is_sound = lambda row: all(each == row[0] for each in row) and row[0][-1] == 0  # noqa: E731
        return [(program, row) for program, row in zip(programs, columns, strict=True) if not is_sound(row)]

    for program, row in disagreements(list(map(Program, seeds))):
        small = program.shrunk(lambda each: disagreements([each]))
        row = next((row for _, row in disagreements([small])), row)
        pytest.fail(small.text + "\n".join(f"{way}: {each}" for way, each in zip(ways, row, strict=True)), False)


def test_a_failure_shrinks():
    program = next(each for each in map(Program, range(99)) if "scf.while" in each.text and len(each.statements) > 9)
    assert len(program.shrunk(lambda each: "scf.while" in each.text).statements) <= 2
