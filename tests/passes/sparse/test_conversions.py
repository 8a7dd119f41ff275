"""Ops that move the entries of sparse tensors, beside NumPy."""

import numpy as np
import pytest

import mlirc
from mlirc.runtime import live_allocations

FORMATS = {
    "none": None,
    "csr": "(i, j) -> (i: dense, j: compressed)",
    "csc": "(i, j) -> (j: dense, i: compressed), posWidth = 16, crdWidth = 8",
    "dcsr": "(i, j) -> (i: compressed, j: compressed)",
    "rows": "(i, j) -> (i: compressed, j: dense)",
    "loose": "(i, j) -> (j: dense, i: loose_compressed)",
    "batch": "(i, j) -> (i: batch, j: compressed)",
    "coo": "(i, j) -> (i: compressed(nonunique), j: singleton)",
    "unordered": "(i, j) -> (i: compressed(nonunique, nonordered), j: singleton(soa, nonordered))",
    "repeats": "(i, j) -> (i: compressed(nonunique, nonordered), j: singleton(nonunique, nonordered))",
    "bsr": "(i, j) -> (i floordiv 2: dense, j floordiv 4: compressed, i mod 2: dense, j mod 4: dense)",
    "vector": "(i) -> (i: compressed)",
    "cube": "(i, j, k) -> (k: compressed, i: dense, j: compressed)",
}
MATRICES = list(FORMATS)[:-2]
PRELUDE = """%c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0.0 : f64
  %one = arith.constant 1.0 : f64"""
A = (np.random.default_rng(0).random((5, 6)) < 0.4) * np.arange(1.0, 31).reshape(5, 6)
A[2] = 0


def type_of(shape, format="none", element="f64"):
    sizes = "".join(f"{size}x" for size in shape)
    return f"tensor<{sizes}{element}{f', #{format}' if FORMATS[format] else ''}>"


def run(body, arguments, results, *values):
    header = "".join(f"#{name} = #sparse_tensor.encoding<{{map = {map}}}>\n" for name, map in FORMATS.items() if map)
    module = mlirc.parse(f"{header}func.func @f({arguments}) -> ({results}) {{ {PRELUDE}\n {body} }}")
    function, before = mlirc.compile(module, opt_level=1)["f"], live_allocations()
    result = np.array(function(*values))
    assert live_allocations() == before
    return result


def check(op, source, result, expected, given=A, element="f64"):
    """`op` makes %r of type OUT from %s of type IN."""
    types = (
        type_of(given.shape),
        type_of(given.shape, source),
        *(type_of(expected.shape, f, element) for f in (result, "none")),
    )
    body = f"""%s = sparse_tensor.convert %a : {types[0]} to IN
      {op}
      %dense = sparse_tensor.convert %r : OUT to {types[3]}
      return %dense : {types[3]}"""
    assert np.array_equal(
        run(body.replace("IN", types[1]).replace("OUT", types[2]), f"%a: {types[0]}", types[3], given), expected
    )


@pytest.mark.parametrize("step", [1, 4])
@pytest.mark.parametrize("source", MATRICES)
def test_convert(source, step):
    result = MATRICES[(MATRICES.index(source) + step) % len(MATRICES)]
    check("%r = sparse_tensor.convert %s : IN to OUT", source, result, A)


def test_convert_casts_elements():
    check("%r = sparse_tensor.convert %s : IN to OUT", "csr", "csr", A.astype(np.int16), A + (A > 0) / 2, "i16")


@pytest.mark.parametrize("format", ["none", "csr", "csc", "unordered"])
def test_repeated_entries_are_summed(format):
    source, result, dense = type_of((2, 2), "repeats"), type_of((2, 2), format), type_of((2, 2))
    body = f"""%p = arith.constant dense<[0, 4]> : tensor<2xindex>
      %c = arith.constant dense<[[1, 0], [0, 1], [1, 0], [1, 0]]> : tensor<4x2xindex>
      %v = arith.constant dense<[1.0, 2.0, 4.0, 8.0]> : tensor<4xf64>
      %s = sparse_tensor.assemble (%p, %c), %v : (tensor<2xindex>, tensor<4x2xindex>), tensor<4xf64> to {source}
      %r = sparse_tensor.convert %s : {source} to {result}
      %dense = sparse_tensor.convert %r : {result} to {dense}
      return %dense : {dense}"""
    assert run(body, "", dense).tolist() == [[0, 2], [13, 0]]


def test_a_sparse_constant_keeps_its_zeros_and_takes_no_dense_memory():
    dense, sparse = (type_of((1_000_000, 1_000_000), format) for format in ("none", "dcsr"))
    body = f"""%k = arith.constant sparse<[[999999, 3], [5, 7], [5, 2]], [1.0, 0.0, 3.0]> : {dense}
      %s = sparse_tensor.convert %k : {dense} to {sparse}
      %v = sparse_tensor.values %s : {sparse} to memref<?xf64>
      %t = bufferization.to_tensor %v : memref<?xf64> to tensor<?xf64>
      return %t : tensor<?xf64>"""
    assert run(body, "", "tensor<?xf64>").tolist() == [3, 0, 1]


PAIRS = [("csr", "csr"), ("csc", "coo"), ("bsr", "none"), ("none", "csc")]


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize(("source", "result"), PAIRS)
def test_concatenate(source, result, axis):
    op = f"%r = sparse_tensor.concatenate %s, %a {{dimension = {axis} : index}} : IN, tensor<5x6xf64> to OUT"
    check(op, source, result, np.concatenate([A, A], axis))


@pytest.mark.parametrize(("source", "result"), PAIRS)
def test_reshape(source, result):
    shape = "%shape = arith.constant dense<[3, 10]> : tensor<2xi32>"
    check(f"{shape} %r = tensor.reshape %s(%shape) : (IN, tensor<2xi32>) -> OUT", source, result, A.reshape(3, 10))


@pytest.mark.parametrize("source", ["csr", "csc"])
def test_expand_and_collapse(source):
    check("%r = tensor.collapse_shape %s [[0, 1]] : IN into OUT", source, "vector", A.ravel())
    check(
        "%r = tensor.expand_shape %s [[0], [1, 2]] output_shape [5, 2, 3] : IN into OUT",
        source,
        "cube",
        A.reshape(5, 2, 3),
    )


@pytest.mark.parametrize(("name", "padding"), [("%zero", 0), ("%one", 1)])
def test_pad(name, padding):
    op = f"""%r = tensor.pad %s low[1, 0] high[2, 3] {{
      ^bb0(%i: index, %j: index): tensor.yield {name} : f64
    }} : IN to OUT"""
    check(op, "csc", "csc", np.pad(A, [(1, 2), (0, 3)], constant_values=padding))


@pytest.mark.parametrize("format", ["csr", "coo", "bsr"])
def test_extract_slice(format):
    check("%r = tensor.extract_slice %s[1, %c1] [2, 3] [3, %c2] : IN to OUT", format, format, A[1::3, 1::2])


@pytest.mark.parametrize("format", MATRICES[1:])
def test_extract(format):
    op = """%r = tensor.generate { ^bb0(%i: index, %j: index):
      %x = tensor.extract %s[%i, %j] : IN
      tensor.yield %x : f64
    } : OUT"""
    check(op, format, "none", A)


@pytest.mark.parametrize("format", ["none", "csc", "bsr", "batch"])
def test_foreach(format):
    op = """%start = arith.constant dense<0.0> : OUT
      %r = sparse_tensor.foreach in %s init(%start) : IN, OUT -> OUT do { ^bb0(%i: index, %j: index, %x: f64, %t: OUT):
        %old = tensor.extract %t[%j, %i] : OUT
        %new = arith.addf %old, %x : f64
        %next = tensor.insert %new into %t[%j, %i] : OUT
        sparse_tensor.yield %next : OUT
      }"""
    check(op, format, "none", A.T)


@pytest.mark.parametrize("format", ["csr", "dcsr", "coo", "batch"])
def test_iterate(format):
    rows, columns = (f"!sparse_tensor.iter_space<#{format}, lvls = {level}>" for level in (0, 1))
    row, column = (f"!sparse_tensor.iterator<#{format}, lvls = {level}>" for level in (0, 1))
    op = f"""%start = arith.constant dense<0.0> : OUT
      %rows = sparse_tensor.extract_iteration_space %s lvls = 0 : IN -> {rows}
      %r = sparse_tensor.iterate %row in %rows at(%i) iter_args(%t = %start) : {rows} -> OUT {{
        %columns = sparse_tensor.extract_iteration_space %s at %row lvls = 1 : IN, {row} -> {columns}
        %done = sparse_tensor.iterate %column in %columns at(%j) iter_args(%u = %t) : {columns} -> OUT {{
          %x = sparse_tensor.extract_value %s at %column : IN, {column}
          %next = tensor.insert %x into %u[%i, %j] : OUT
          sparse_tensor.yield %next : OUT
        }}
        sparse_tensor.yield %done : OUT
      }}"""
    check(op, format, "none", A)


def test_coiterate():
    space, iterator = (f"!sparse_tensor.{name}<#vector, lvls = 0>" for name in ("iter_space", "iterator"))
    op = f"""%start = arith.constant dense<0.0> : OUT
      %k = arith.constant dense<[0.0, 5.0, 7.0, 0.0, 1.0]> : OUT
      %other = sparse_tensor.convert %k : OUT to IN
      %left = sparse_tensor.extract_iteration_space %s lvls = 0 : IN -> {space}
      %right = sparse_tensor.extract_iteration_space %other lvls = 0 : IN -> {space}
      %r = sparse_tensor.coiterate (%left, %right) at(%i) iter_args(%t = %start) : ({space}, {space}) -> OUT
      case %p, %q {{
        %x = sparse_tensor.extract_value %s at %p : IN, {iterator}
        %y = sparse_tensor.extract_value %other at %q : IN, {iterator}
        %product = arith.mulf %x, %y : f64
        %next = tensor.insert %product into %t[%i] : OUT
        sparse_tensor.yield %next : OUT
      }}
      case %p, _ {{
        %next = tensor.insert %one into %t[%i] : OUT
        sparse_tensor.yield %next : OUT
      }}"""
    check(op, "vector", "none", np.array([1.0, 15, 0, 1, 0]), np.array([2.0, 3, 0, 4, 0]))
