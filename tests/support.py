"""What tests share: running the command, and upstream's tools where they are installed."""

import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

os.environ["MLIRC_CACHE_SIZE"] = "0"  # so that each test compiles; those of the cache turn it on
ROOT = Path(__file__).parents[1]
_PATH = [str(ROOT / "tests" / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]
ENVIRONMENT = os.environ | {"PATH": os.pathsep.join(_PATH)}
_MLIR_OPT = shutil.which("mlir-opt-22")
UPSTREAM_BIN = Path(_MLIR_OPT).resolve().parent if _MLIR_OPT else None

needs_upstream = pytest.mark.skipif(not UPSTREAM_BIN, reason="needs mlir-22-tools")


def command(*arguments, stdin="", **options):
    """Run `mlirc` and give the finished process."""
    line = [sys.executable, ROOT / "tests" / "bin" / "mlirc", *map(str, arguments)]
    return subprocess.run(line, input=stdin, capture_output=True, text=True, timeout=120, **options)


def python(program, *arguments, **options):
    """What a program prints in a process of its own, which must end well."""
    line = [sys.executable, "-c", textwrap.dedent(program), *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, text=True, timeout=120, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def upstream(tool, *arguments, stdin=""):
    """What one of LLVM's tools prints; it must succeed."""
    done = subprocess.run([UPSTREAM_BIN / tool, *arguments], input=stdin, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


def batches(name, quick, size):
    """Ranges of seeds. `make soak` asks for more of them, through SOAK_`name`, from SOAK_FIRST on."""
    first, count = int(os.environ.get("SOAK_FIRST", 0)), int(os.environ.get(f"SOAK_{name}", quick))
    return [range(start, min(start + size, first + count)) for start in range(first, first + count, size)]
