"""`mlirc opt` beside mlir-opt, each as a whole process."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from bench.modules import scalar_module

COMMANDS = {
    "mlirc": [Path(sys.executable).with_name("mlirc"), "opt"],
    "mlir-opt": ["mlir-opt-22", "--mlir-disable-threading"],
}
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}

pytestmark = pytest.mark.skipif(not shutil.which("mlir-opt-22"), reason="needs mlir-22-tools")
module_text = cache(scalar_module)


@pytest.mark.parametrize("contestant", COMMANDS)
@pytest.mark.parametrize("ops", [pytest.param(100, marks=pytest.mark.small), 300_000])
def test_round_trip(contest, contestant, ops, tmp_path):
    source = tmp_path / "in.mlir"
    source.write_text(module_text(ops, min(ops, 300)))

    def run(name):
        subprocess.run([*COMMANDS[name], source, "-o", tmp_path / name], check=True, env=ENVIRONMENT)

    contest(f"round trip of {ops:,} ops", contestant, lambda: run(contestant))
    other = next(name for name in COMMANDS if name != contestant)
    run(other)
    is_same = (tmp_path / contestant).read_bytes() == (tmp_path / other).read_bytes()
    assert is_same
