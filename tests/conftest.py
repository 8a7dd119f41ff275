"""Collects each `.mlir` file under tests/ as a test that runs its `// RUN:` lines, and checks every test for leaks."""

import gc
import os
import re
import shlex
import subprocess

import pytest

from mlirc.runtime import live_allocations
from tests.support import ENVIRONMENT, UPSTREAM_BIN

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# `mlirc` and `filecheck` are on PATH. A line that names `%upstream/TOOL` is skipped where LLVM 22 is not installed.
RUN_LINE = re.compile(r"^// RUN: (.*)", re.MULTILINE)


class LitFile(pytest.File):
    def collect(self):
        for number, command in enumerate(RUN_LINE.findall(self.path.read_text()), 1):
            yield LitLine.from_parent(self, name=f"run{number}", command=command)


class LitLine(pytest.Item):
    def __init__(self, *, command, **arguments):
        super().__init__(**arguments)
        self.command = command

    def runtest(self):
        if "%upstream" in self.command and not UPSTREAM_BIN:
            pytest.skip("needs mlir-22-tools")
        command = self.command.replace("%upstream", str(UPSTREAM_BIN)).replace("%s", shlex.quote(str(self.path)))
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command], env=ENVIRONMENT, capture_output=True, text=True, timeout=120
        )
        if done.returncode:
            pytest.fail(f"{command}\n{done.stderr}{done.stdout[-2000:]}", pytrace=False)

    def reportinfo(self):
        return self.path, 0, f"{self.path.name}: {self.command}"


def pytest_collect_file(parent, file_path):
    return LitFile.from_parent(parent, path=file_path) if file_path.suffix == ".mlir" else None


@pytest.fixture(autouse=True)
def frees_all_that_it_allocates():
    """tests/bin/mlirc checks the same in a command."""
    before = live_allocations()
    yield
    if live_allocations() > before:
        gc.collect()
        assert live_allocations() <= before, "compiled code leaked"
