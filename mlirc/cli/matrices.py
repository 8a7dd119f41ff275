"""Sparse arrays in files, which SciPy reads and writes."""

from __future__ import annotations

import gzip
import io
from typing import Any

from mlirc.compiler.dtypes import dtype_of
from mlirc.compiler.frames import is_array
from mlirc.ir import CompileError
from mlirc.passes.sparse import is_sparse

SUFFIXES = (".mtx", ".mtx.gz", ".npz")


def load_matrix(path: str, type: Any) -> Any:
    """For an input of `type`. Matrix Market does not say how wide its numbers are, so they take the input's width."""
    try:
        import scipy.io
        import scipy.sparse
    except ImportError:
        raise CompileError(f"reading '{path}' needs SciPy; install mlirc[sparse]") from None
    try:
        if path.lower().endswith(".npz"):
            matrix = scipy.sparse.load_npz(path)
        else:
            with (gzip.open if path.lower().endswith(".gz") else open)(path, "rt", encoding="utf-8-sig") as file:
                matrix = scipy.sparse.coo_array(scipy.io.mmread(io.StringIO(file.read() + "\n"), spmatrix=False))
            matrix = _with_dtype(matrix, dtype_of(type.element)) if is_array(type) else matrix
    except UnicodeError:
        raise CompileError(f"cannot read '{path}': it is UTF-16 or binary, and must be text in UTF-8") from None
    except Exception as problem:  # SciPy's readers raise errors of many kinds
        raise CompileError(f"cannot read '{path}' as a sparse matrix: {problem}") from None
    return matrix if is_sparse(type) else matrix.toarray()


def _with_dtype(matrix: Any, dtype: Any) -> Any:
    if matrix.dtype.kind == "c" and dtype.kind != "c":
        raise ValueError(f"its values are complex, not {dtype}")
    values = matrix.data.astype(dtype)
    if dtype.kind not in "fc" and (values != matrix.data).any():
        raise ValueError(f"its values do not fit {dtype}")
    matrix.data = values
    return matrix


def write_matrix(file: io.BytesIO, matrix: Any) -> str:
    """Gives the suffix of the format."""
    import scipy.io
    import scipy.sparse

    if matrix.ndim == 2:
        scipy.io.mmwrite(file, matrix)
        return ".mtx"
    scipy.sparse.save_npz(file, matrix)
    return ".npz"
