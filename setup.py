"""Builds the Cython modules, and parses the built-in dialects' formats so that start-up need not."""

import os
import subprocess
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

DIRECTIVES = {"language_level": 3, "binding": False, "auto_pickle": False, "annotation_typing": False}


class BuildExtensions(build_ext):
    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()

    def run(self) -> None:
        super().run()
        root = "." if self.inplace or self.editable_mode else self.build_lib
        subprocess.run([sys.executable, "-B", "-m", "mlirc.syntax.precompile"], cwd=root, check=True)


def cython_modules() -> list[Extension]:
    modules = [
        Extension(".".join(path.with_suffix("").parts), [str(path)], extra_compile_args=["-O2", "-g0"])
        for path in sorted(Path("mlirc").rglob("*.pyx"))
    ]
    return cythonize(modules, build_dir="build/cython", compiler_directives=DIRECTIVES, nthreads=os.cpu_count())


if __name__ == "__main__":
    setup(ext_modules=cython_modules(), cmdclass={"build_ext": BuildExtensions})
