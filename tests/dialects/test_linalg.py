import re

import pytest

import mlirc
from mlirc.dialects import linalg
from mlirc.ir import CompileError, registry
from tests.support import needs_upstream, upstream

NAMED = {name: info.cls for name, info in registry.ops.items() if issubclass(info.cls, linalg.Named)}


def function(name, inputs, output, attributes=""):
    types = [*inputs, output]
    arguments = ", ".join(f"%a{n}: {type}" for n, type in enumerate(types))
    names = ", ".join(f"%a{n}" for n in range(len(inputs)))
    body = f"{name} {attributes} ins({names} : {', '.join(inputs)}) outs(%a{len(inputs)} : {output})"
    return f"module {{ func.func @f({arguments}) {{\n{body}\nreturn\n}} }}\n"


def every_named_op():
    for name, cls in NAMED.items():
        if cls is linalg.FillRng2D:
            yield function(name, ["f64", "f64", "i32"], "memref<?x?xf32>")
        elif issubclass(cls, linalg.Formulaic):
            *inputs, output = cls.formula.replace("->", ",").split(",")
            rank = sum(map(str.isupper, cls.formula)) if "strides" in cls.info.by_name else 0
            steps = [f"dense<{[first, first + 1, first + 2][:rank]}> : tensor<{rank}xi64>" for first in (2, 5)]
            attributes = f"{{strides = {steps[0]}, dilations = {steps[1]}}}" if rank else ""
            for narrow, wide in [("i8", "i32"), ("f16", "f32")][: 1 if "unsigned" in name else 2]:
                types = [f"memref<{'?x' * len(term)}{narrow}>" if term else "i32" for term in inputs]
                yield function(name, types, f"memref<{'?x' * len(output)}{wide}>", attributes)
        elif isinstance(vars(cls).get("function"), str):
            array = "memref<?xi32>" if "unsigned" in name else "memref<?xf32>"
            inputs = (
                ["memref<?xi1>", array, array] if cls is linalg.Select else [array] * linalg.scalars.ARITY[cls.function]
            )
            yield function(name, inputs, array)
    for source, target in [("i8", "f32"), ("f64", "i16"), ("i64", "i8"), ("index", "i32"), ("f32", "complex<f64>")]:
        for cast in ("cast_signed", "cast_unsigned"):
            yield function(
                "linalg.copy", [f"memref<?x{source}>"], f"memref<?x{target}>", f"{{cast = #linalg.type_fn<{cast}>}}"
            )


@needs_upstream
def test_named_ops_imply_the_maps_and_bodies_that_upstream_gives_them():
    text = "".join(every_named_op())
    module = mlirc.parse(text)
    assert str(module).strip() == upstream("mlir-opt", stdin=text).strip()
    module.run_passes("linalg-generalize-named-ops")
    ours, theirs = (
        upstream("mlir-opt", "--linalg-generalize-named-ops", "--mlir-print-local-scope", stdin=each)
        for each in (str(module), text)
    )
    assert ours.splitlines() == theirs.splitlines()


SAME, LOOP = "affine_map<(i) -> (i)>", 'iterator_types = ["parallel"]'
COPYING = "ins(%v : !v) outs(%v : !v) { ^bb0(%x: f32, %y: f32): linalg.yield %x : f32 } -> !v"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"linalg.generic {{indexing_maps = [{SAME}], {LOOP}}} {COPYING}", "an indexing map for each"),
        (f"linalg.generic {{indexing_maps = [affine_map<(i) -> (i + 1)>, {SAME}], {LOOP}}} {COPYING}", "to be 5"),
        (f"linalg.generic {{indexing_maps = [{SAME}, {SAME}]}} {COPYING}", "'iterator_types'"),
        ("linalg.matmul ins(%m, %m : !m, !m) outs(%m : !m) -> !m", "to be 3, but found 4"),
        ("linalg.matmul ins(%m : !m) outs(%m : !m) -> !m", "expected 2 inputs"),
        ("linalg.exp ins(%i : memref<4xi32>) outs(%i : memref<4xi32>)", "cannot apply 'exp'"),
        ("linalg.copy ins(%v : !v) outs(%i : memref<4xi32>)", "pure tensor or buffer"),
        ("linalg.elementwise ins(%v : !v) outs(%v : !v) -> !v", "'kind'"),
        ("linalg.transpose ins(%m : !m) outs(%m : !m) permutation = [1, 1]", "different values"),
        ("linalg.map { arith.negf } ins(%v, %v : !v, !v) outs(%v : !v)", "payload"),
        ("linalg.softmax dimension(1) ins(%v : !v) outs(%v : !v) -> !v", "incorrect dimension"),
        ("linalg.pack %v inner_dims_pos = [0] inner_tiles = [2] into %m : !v -> !m", "the shape [2, 2]"),
        ("linalg.index 0 : index", "expects parent op"),
    ],
)
def test_invalid_ops_are_refused(line, message):
    header = "!v = tensor<4xf32>\n!m = tensor<4x3xf32>\nfunc.func @f(%v: !v, %m: !m, %i: memref<4xi32>) {"
    with pytest.raises(CompileError, match=re.escape(message)):
        mlirc.parse(f"{header}\n{line}\nreturn\n}}")
