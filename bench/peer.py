"""Compiles a function with upstream's sparsifier and calls it on NumPy arrays."""

import ctypes
import subprocess

import pytest

from tests.support import UPSTREAM_BIN, upstream


def upstream_object(text, folder):
    if not UPSTREAM_BIN:
        pytest.skip("needs mlir-22-tools")
    lowered = upstream(
        "mlir-opt", "--sparsifier=enable-runtime-library=false", stdin=text + "func.func @main() { return }"
    )
    dump = ["--dump-object-file", f"--object-filename={folder / 'peer.o'}"]
    upstream("mlir-runner", "-O3", "--entry-point-result=void", *dump, stdin=lowered)
    return folder / "peer.o"


def upstream_function(text, name, folder, result=None):
    """It takes indices and contiguous arrays, and gives one scalar of the ctypes type `result`."""
    subprocess.run(["cc", "-shared", "-o", folder / "peer.so", upstream_object(text, folder)], check=True)
    function = ctypes.CDLL(folder / "peer.so")[name]
    function.restype = result

    def words(each):
        if isinstance(each, int):
            return [each]
        return [0, each.ctypes.data, 0, *each.shape, *(stride // each.itemsize for stride in each.strides)]

    return lambda *arguments: function(*(ctypes.c_int64(word) for each in arguments for word in words(each)))
