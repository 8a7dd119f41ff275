"""The same sparse kernels from mlirc and from upstream's --sparsifier: the time to run each, and to compile it."""

import ctypes

import numpy as np
import pytest

import mlirc
from bench.peer import upstream_function, upstream_object
from bench.test_sparse import COLUMNS, dense, matrix

ROWS = 20_000
TYPES = {
    "sparse": f"tensor<{ROWS}x{ROWS}xf64, #CSR>",
    "vector": f"tensor<{ROWS}xf64>",
    "panel": f"tensor<{ROWS}x{COLUMNS}xf64>",
}
MULTIPLY_ADD = "%p = arith.mulf %a, %b : f64\n%r = arith.addf %out, %p : f64"
KERNELS = {  # subscripts, the types of the inputs and the result, the body
    "SpMV": ("ij,j->i", "sparse vector vector", MULTIPLY_ADD),
    "SpMM": ("ij,jk->ik", "sparse panel panel", MULTIPLY_ADD),
    "CSR + CSR": ("ij,ij->ij", "sparse sparse sparse", "%r = arith.addf %a, %b : f64"),
    "CSR x CSR": ("ij,jk->ik", "sparse sparse sparse", MULTIPLY_ADD),
    "SDDMM": (
        "ij,ik,jk->ij",
        "sparse panel panel sparse",
        "%q = arith.mulf %b, %c : f64\n%p = arith.mulf %a, %q : f64\n%r = arith.addf %out, %p : f64",
    ),
}

pytestmark = [
    pytest.mark.parametrize("contestant", ["mlirc", "upstream"]),
    pytest.mark.parametrize("name", [pytest.param("SpMV", marks=pytest.mark.small), *list(KERNELS)[1:]]),
]


def program(name):
    """The function gives the last value that its result stores, so that no sparse tensor crosses the call."""
    subscripts, kinds, body = KERNELS[name]
    operands = subscripts.replace("->", ",").split(",")
    loops = list(dict.fromkeys("".join(operands)))
    maps = ", ".join(f"affine_map<({', '.join(loops)}) -> ({', '.join(each)})>" for each in operands)
    iterators = ", ".join('"parallel"' if loop in operands[-1] else '"reduction"' for loop in loops)
    *inputs, result = [TYPES[kind] for kind in kinds.split()]
    names, arguments, before = "abc"[: len(inputs)], [], []
    for each, type in zip(names, inputs, strict=True):
        if type != TYPES["sparse"]:
            arguments.append(f"%{each}s: {type}")
            continue
        arguments.append(f"%{each}p: tensor<?xi32>, %{each}c: tensor<?xi32>, %{each}v: tensor<?xf64>")
        before.append(f"""%{each}s = sparse_tensor.assemble (%{each}p, %{each}c), %{each}v
          : (tensor<?xi32>, tensor<?xi32>), tensor<?xf64> to {type}""")
    if result == TYPES["sparse"]:
        before.append(f"%start = tensor.empty() : {result}")
        after = f"""%values = sparse_tensor.values %result : {result} to memref<?xf64>
          %count = sparse_tensor.number_of_entries %result : {result}
          %one = arith.constant 1 : index
          %end = arith.subi %count, %one : index
          %last = memref.load %values[%end] : memref<?xf64>"""
    else:
        before.append(f"""%empty = tensor.empty() : {result}
          %zero = arith.constant 0.0 : f64
          %start = linalg.fill ins(%zero : f64) outs(%empty : {result}) -> {result}""")
        after = f"""%row = arith.constant {ROWS - 1} : index
          %column = arith.constant {COLUMNS - 1} : index
          %last = tensor.extract %result[%row{", %column" * (result == TYPES["panel"])}] : {result}"""
    return f"""#CSR = #sparse_tensor.encoding<{{
      map = (i, j) -> (i : dense, j : compressed), posWidth = 32, crdWidth = 32}}>
    func.func @f({", ".join(arguments)}) -> f64 {{
      {" ".join(before)}
      %result = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{iterators}]}}
        ins({", ".join(f"%{each}s" for each in names)} : {", ".join(inputs)}) outs(%start : {result}) {{
      ^bb0({", ".join(f"%{each}: f64" for each in names)}, %out: f64):
        {body}
        linalg.yield %r : f64
      }} -> {result}
      {after}
      bufferization.dealloc_tensor %result : {result}
      return %last : f64
    }}"""


def arguments_of(name):
    for seed, kind in enumerate(KERNELS[name][1].split()[:-1]):
        if kind == "sparse":
            each = matrix("uniform", ROWS, seed)
            yield from (each.indptr, each.indices, each.data)
        else:
            yield dense(ROWS) if kind == "vector" else dense(ROWS, COLUMNS)


def test_run(contest, contestant, name, tmp_path):
    text, arguments = program(name), list(arguments_of(name))
    functions = {
        "mlirc": mlirc.compile(text, threads=1)["f"],
        "upstream": upstream_function(text, "f", tmp_path, ctypes.c_double),
    }
    last = contest(f"run {name}", contestant, lambda: functions[contestant](*arguments))
    assert last and np.allclose(last, [function(*arguments) for function in functions.values()])


def test_compile(contest, contestant, name, tmp_path):
    """mlirc in a warm process, as from Python; upstream as mlir-opt and then mlir-runner."""
    text = program(name)
    compilers = {"mlirc": lambda: mlirc.compile(text, threads=1), "upstream": lambda: upstream_object(text, tmp_path)}
    assert contest(f"compile {name}", contestant, compilers[contestant])
