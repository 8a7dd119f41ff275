"""Writes and compiles small linalg kernels."""

import numpy as np

from mlirc.api import program_from
from mlirc.compiler.library import load_library
from mlirc.passes.machine import Machine

# A schedule for any of these runs on any processor, as LLVM splits vectors that are too wide.
MACHINES = [Machine(64, 32, True, 1 << 20), Machine(32, 16, True, 128 << 10), Machine(16, 16, False, 256 << 10)]


def element_type(array):
    return "i1" if array.dtype == bool else f"{array.dtype.kind}{8 * array.itemsize}"


def tensor_type(array, dynamic=False):
    return "tensor<" + "".join("?x" if dynamic else f"{size}x" for size in array.shape) + element_type(array) + ">"


def generic(subscripts, arrays, body, dynamic=False, constant=None):
    """A function of one linalg.generic, written as for einsum. The body makes `%r` of `%a`, `%b` and `%out`."""
    operands = subscripts.replace("->", ",").split(",")
    loops = list(dict.fromkeys("".join(operands)))
    maps = ", ".join(f"affine_map<({', '.join(loops)}) -> ({', '.join(each)})>" for each in operands)
    kinds = ", ".join('"parallel"' if loop in operands[-1] else '"reduction"' for loop in loops)
    *inputs, result = types = [tensor_type(array, dynamic) for array in arrays]
    names = ["a", "b"][: len(inputs)] + ["out"]
    element = element_type(arrays[0])
    arguments = [f"%{name}s: {type}" for name, type in zip(names, types, strict=True)]
    prologue = ""
    if constant is not None:
        del arguments[1]
        prologue = f'%bs = arith.constant dense<"0x{np.ascontiguousarray(constant).tobytes().hex()}"> : {types[1]}'
    return f"""func.func @f({", ".join(arguments)}) -> {result} {{
      {prologue}
      %result = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}
        ins({", ".join(f"%{name}s" for name in names[:-1])} : {", ".join(inputs)}) outs(%outs : {result}) {{
      ^bb0({", ".join(f"%{name}: {element}" for name in names)}):
        {body.format(f=element[0], t=element)}
        linalg.yield %r : {element}
      }} -> {result}
      return %result : {result}
    }}"""


def compile_for(text, machine=None):
    return load_library(program_from(text), threads=2, machine=machine)["f"]
