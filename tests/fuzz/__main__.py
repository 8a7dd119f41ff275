"""Fuzzes the parser, the verifier and the road: `python -m tests.fuzz FOLDER [libFuzzer's flags]`.

A crash or a hang ends the run and is saved beside FOLDER. A case that gives an InternalError is saved there too.
"""

import random
import sys
import zlib
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["mlirc"]):
    from mlirc.ir import registry
    from tests.fuzz import cases

    registry.load_everything()
    SEEDS = cases.seeds()
    for seed in SEEDS:  # passes are imported on first use
        cases.check(seed)


def mutate(text, longest, seed):
    chooser = random.Random(seed)
    if chooser.random() < 0.1:
        return atheris.Mutate(text, longest)
    return cases.mutated(text, chooser, SEEDS)[:longest]


def keep(text, problem):
    Path(f"{folder}-internal-{zlib.crc32(problem.message.encode()):x}").write_bytes(text)


folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
for number, seed in enumerate(SEEDS):
    (folder / f"seed{number}").write_bytes(seed)
flags = [f"-max_len={cases.LONGEST}", "-timeout=30", "-rss_limit_mb=4000", f"-artifact_prefix={folder}-"]
atheris.Setup([sys.argv[0], *flags, *sys.argv[1:]], lambda text: cases.check(text, keep), custom_mutator=mutate)
atheris.Fuzz()
