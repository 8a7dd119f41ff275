"""Builds the Cython modules and the C runtime, and parses the built-in dialects' formats so that start-up need not."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

DIRECTIVES = {"language_level": 3, "binding": False, "auto_pickle": False, "annotation_typing": False}
FLAGS = ["-O3", "-g0", "-fno-plt", "-fno-semantic-interposition"]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"] if os.environ.get("MLIRC_SANITIZE") else []
FLAGS += [*SANITIZERS, "-O1", "-g1", "-fno-omit-frame-pointer"] if SANITIZERS else []
RUNTIME_SOURCES = sorted(map(str, Path("csrc").glob("*.c")))
TRAMPOLINE = "mlirc.runtime.trampoline"


class BuildExtensions(build_ext):
    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()

    def run(self) -> None:
        self.root = Path("." if self.inplace or self.editable_mode else self.build_lib)
        super().run()
        subprocess.run([sys.executable, "-B", "-m", "mlirc.syntax.precompile"], cwd=self.root, check=True)

    def build_extensions(self) -> None:
        # An interpreter's own library path has no place in a wheel.
        self.compiler.linker_so = [word for word in self.compiler.linker_so if not word.startswith("-Wl,-rpath")]
        super().build_extensions()

    def build_extension(self, extension: Extension) -> None:
        super().build_extension(extension)
        if extension.name == TRAMPOLINE:  # native files link the same objects
            objects = self.compiler.object_filenames(RUNTIME_SOURCES, output_dir=self.build_temp)
            folder = self.root / "mlirc" / "runtime"
            (folder / "libmlirc_runtime.a").unlink(missing_ok=True)
            self.compiler.create_static_lib(objects, "mlirc_runtime", output_dir=str(folder))
            shutil.rmtree(folder / "csrc", ignore_errors=True)
            shutil.copytree("csrc", folder / "csrc")


def extension_of(path: Path) -> Extension:
    name = ".".join(path.with_suffix("").parts)
    if name != TRAMPOLINE:
        return Extension(name, [str(path)], extra_compile_args=FLAGS, extra_link_args=SANITIZERS)
    return Extension(
        name,
        [str(path), *RUNTIME_SOURCES],
        depends=sorted(map(str, Path("csrc").glob("*.h"))),
        include_dirs=["csrc", numpy.get_include()],
        libraries=["m"],
        extra_compile_args=[*FLAGS, "-pthread"],
        extra_link_args=[*SANITIZERS, "-pthread"],
    )


def cython_modules() -> list[Extension]:
    modules = [extension_of(path) for path in sorted(Path("mlirc").rglob("*.pyx"))]
    return cythonize(modules, build_dir="build/cython", compiler_directives=DIRECTIVES, nthreads=os.cpu_count())


if __name__ == "__main__":
    setup(ext_modules=cython_modules(), cmdclass={"build_ext": BuildExtensions})
