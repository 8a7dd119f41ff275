"""Compiles a folder of kernels to objects, and shows that a bad file fails alone."""

import tempfile
from pathlib import Path

import mlirc

KERNEL = """func.func @scale{n}(%x: tensor<?xf32>) -> tensor<?xf32> {{
  %y = arith.{op} %x, %x : tensor<?xf32>
  return %y : tensor<?xf32>
}}"""

with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    for n, op in enumerate(["addf", "mulf", "subf", "mullf"]):
        (folder / f"{op}.mlir").write_text(KERNEL.format(n=n, op=op))
    for result in mlirc.compile_many(folder, folder / "objects", jobs=2):
        print(Path(result.output).name, result.status, result.diagnostics)
    assert len(list(folder.glob("objects/*.o"))) == 3
