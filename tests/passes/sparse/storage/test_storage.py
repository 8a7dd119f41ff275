"""Builds sparse tensors of every format in compiled code, and checks their contents and that all is freed."""

from functools import cache

import numpy as np
import pytest
import scipy.sparse

import mlirc
from mlirc.runtime import live_allocations, total_allocations

CSR = "(i, j) -> (i: dense, j: compressed)"
COO = "(i, j) -> (i: compressed(nonunique), j: singleton)"
# Each with the order of its levels, as keys of the coordinates.
FORMATS = {
    CSR: lambda i, j: (i, j),
    f"{CSR}, posWidth = 16, crdWidth = 8": lambda i, j: (i, j),
    "(i, j) -> (j: dense, i: compressed), posWidth = 32": lambda i, j: (j, i),
    "(i, j) -> (i: compressed, j: compressed)": lambda i, j: (i, j),
    "(i, j) -> (i: compressed, j: dense)": lambda i, j: (i, j),
    "(i, j) -> (i: dense, j: dense)": lambda i, j: (-j, i),
    "(i, j) -> (i: dense, j: loose_compressed)": lambda i, j: (i, j),
    "(i, j) -> (i: dense, j: compressed(nonordered))": lambda i, j: (i, -j),
    f"{COO}, crdWidth = 32": lambda i, j: (i, j),
    "(i, j) -> (j: compressed(nonunique), i: singleton(soa))": lambda i, j: (j, i),
    "(i, j) -> (i: compressed(nonunique, nonordered), j: singleton(nonordered))": lambda i, j: (-j, i),
    "(i, j) -> (i floordiv 2: dense, j floordiv 3: compressed, i mod 2: dense, j mod 3: dense)": lambda i, j: (
        i // 2,
        j // 3,
    ),
}
PRELUDE = """%c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %one = arith.constant 1.0 : f64
  %two = arith.constant 2.0 : f64"""


@pytest.fixture(autouse=True)
def nothing_leaks():
    before = live_allocations()
    yield
    assert live_allocations() == before


def compiled(map, text, shape="?x?"):
    header = f"!T = tensor<{shape}xf64, #sparse_tensor.encoding<{{map = {map}}}>>\n"
    return mlirc.compile(header + text.replace("PRELUDE", PRELUDE))["f"]


INSERT_ALL = """
  %count = tensor.dim %v, %c0 : tensor<?xf64>
  %full = scf.for %k = %c0 to %count step %c1 iter_args(%t = %start) -> !T {
    %ik = tensor.extract %i[%k] : tensor<?xindex>
    %jk = tensor.extract %j[%k] : tensor<?xindex>
    %vk = tensor.extract %v[%k] : tensor<?xf64>
    %next = tensor.insert %vk into %t[%ik, %jk] : !T
    scf.yield %next : !T
  }
  %done = sparse_tensor.load %full hasInserts : !T"""
ENTRIES = "%i: tensor<?xindex>, %j: tensor<?xindex>, %v: tensor<?xf64>"


@cache
def builder(map):
    start = "%start = tensor.empty(%m, %n) : !T"
    return compiled(
        map, f"func.func @f(%m: index, %n: index, {ENTRIES}) -> !T {{ PRELUDE {start} {INSERT_ALL} return %done : !T }}"
    )


def entries_of(dense, map):
    i, j = np.nonzero(dense)
    order = np.lexsort(FORMATS[map](i, j)[::-1])
    return i[order], j[order], dense[i, j][order]


def random_matrix(rng, shape, density):
    return (rng.random(shape) < density) * rng.integers(1, 9, shape).astype(float)


@pytest.mark.parametrize("map", FORMATS)
def test_insertions(map):
    rng = np.random.default_rng(0)
    for shape, density in [((0, 0), 0), ((2, 3), 0), ((2, 240), 0.7), ((60, 3), 0.1), ((40, 30), 0.3), ((6, 6), 1)]:
        dense = random_matrix(rng, shape, density)
        assert np.array_equal(builder(map)(*shape, *entries_of(dense, map)).toarray(), dense)


@pytest.mark.parametrize("map", FORMATS)
def test_insertions_into_an_argument_leave_it_alone(map):
    function = compiled(map, f"func.func @f(%start: !T, {ENTRIES}) -> !T {{ PRELUDE {INSERT_ALL} return %done : !T }}")
    dense = random_matrix(np.random.default_rng(1), (8, 9), 0.4)
    i, j, v = entries_of(dense, map)
    for cut in (0, 1, 9, len(v)):
        start = scipy.sparse.csr_array((v[:cut], (i[:cut], j[:cut])), dense.shape)
        before = start.toarray()
        assert np.array_equal(function(start, i[cut:], j[cut:], v[cut:]).toarray(), dense)
        assert np.array_equal(start.toarray(), before)


def test_growth_is_amortised_and_follows_the_entries():
    count, before = 100_000, total_allocations()
    result = builder(COO)(1 << 40, 1 << 40, np.arange(count) << 20, np.arange(count), np.ones(count))
    assert result.nnz == count
    assert total_allocations() - before < 40


@pytest.mark.parametrize(
    ("map", "i", "j", "message"),
    [
        (CSR, [1, 0], [0, 0], "order of its levels"),
        (CSR, [0, 0], [1, 0], "order of its levels"),
        (COO, [1, 1], [1, 0], "order of its levels"),
        (CSR, [0], [300], "outside"),
        (CSR, [-1], [0], "outside"),
        (f"{CSR}, crdWidth = 8", [0], [256], "coordinate does not fit in 8 bits"),
        (f"{CSR}, posWidth = 8", [0] * 256, range(256), "position does not fit in 8 bits"),
    ],
)
def test_bad_insertions_raise(map, i, j, message):
    with pytest.raises(mlirc.ExecutionError, match=message):
        builder(map)(2, 300, np.array(i), np.array(j), np.ones(len(i)))


def test_a_repeated_insertion_overwrites():
    assert builder(CSR)(1, 2, np.array([0, 0]), np.array([1, 1]), np.array([3.0, 4.0])).data.tolist() == [4]


def test_tensors_are_values():
    function = compiled(
        CSR,
        """func.func private @append(%t: !T, %x: f64) -> !T { PRELUDE
          %r = tensor.insert %x into %t[%c1, %c1] : !T
          return %r : !T
        }
        func.func @f(%flag: i1) -> (!T, !T, !T, !T, !T) { PRELUDE
          %empty = tensor.empty() : !T
          %a = tensor.insert %one into %empty[%c0, %c0] : !T
          %b = tensor.insert %two into %a[%c0, %c0] : !T
          %c = scf.if %flag -> !T {
            %inner = tensor.insert %two into %a[%c1, %c0] : !T
            scf.yield %inner : !T
          } else {
            scf.yield %empty : !T
          }
          %d = call @append(%a, %two) : (!T, f64) -> !T
          %e = scf.if %flag -> !T { scf.yield %b : !T } else { scf.yield %d : !T }
          bufferization.dealloc_tensor %empty : !T
          return %a, %b, %c, %d, %e : !T, !T, !T, !T, !T
        }""",
        "2x2",
    )
    a, b, d = [1, 0, 0, 0], [2, 0, 0, 0], [1, 0, 0, 2]
    for flag, expected in [(True, [a, b, [1, 0, 2, 0], d, b]), (False, [a, b, [0] * 4, d, d])]:
        assert [each.toarray().ravel().tolist() for each in function(flag)] == expected


LOOPS = {
    "while": """%r:2 = scf.while (%k = %c0, %t = %empty) : (index, !T) -> (!T, index) {
          %more = arith.cmpi ult, %k, %n : index
          scf.condition(%more) %t, %k : !T, index
        } do { ^bb0(%t: !T, %k: index):
          %next = tensor.insert %one into %t[%k, %k] : !T
          %after = arith.addi %k, %c1 : index
          scf.yield %after, %next : index, !T
        }
        return %r#0 : !T""",
    "blocks": """cf.br ^test(%c0, %empty : index, !T)
      ^test(%k: index, %t: !T):
        %more = arith.cmpi ult, %k, %n : index
        cf.cond_br %more, ^body, ^done
      ^body:
        %next = tensor.insert %one into %t[%k, %k] : !T
        %after = arith.addi %k, %c1 : index
        cf.br ^test(%after, %next : index, !T)
      ^done:
        return %t : !T""",
    "test at the end": """%any = arith.cmpi ult, %c0, %n : index
        cf.cond_br %any, ^body(%c0, %empty : index, !T), ^done(%empty : !T)
      ^body(%k: index, %t: !T):
        %next = tensor.insert %one into %t[%k, %k] : !T
        %after = arith.addi %k, %c1 : index
        %more = arith.cmpi ult, %after, %n : index
        cf.cond_br %more, ^body(%after, %next : index, !T), ^last
      ^last:
        %loaded = sparse_tensor.load %next hasInserts : !T
        cf.br ^done(%loaded : !T)
      ^done(%r: !T):
        return %r : !T""",
    "workspace": """%r = scf.for %k = %c0 to %n step %c1 iter_args(%t = %empty) -> !T {
          %values, %filled, %added, %count = sparse_tensor.expand %t
            : !T to memref<?xf64>, memref<?xi1>, memref<?xindex>
          %old = memref.load %values[%k] : memref<?xf64>
          %new = arith.addf %old, %one : f64
          memref.store %new, %values[%k] : memref<?xf64>
          memref.store %k, %added[%count] : memref<?xindex>
          %next = sparse_tensor.compress %values, %filled, %added, %c1 into %t[%k]
            : memref<?xf64>, memref<?xi1>, memref<?xindex>, !T
          scf.yield %next : !T
        }
        return %r : !T""",
}


@pytest.mark.parametrize("loop", LOOPS)
def test_loops_insert_in_place(loop):
    function = compiled(
        CSR, f"func.func @f(%n: index) -> !T {{ PRELUDE %empty = tensor.empty(%n, %n) : !T {LOOPS[loop]} }}"
    )
    before = total_allocations()
    assert (function(1000) != scipy.sparse.eye_array(1000)).nnz == 0
    assert total_allocations() - before < 30
    assert function(0).shape == (0, 0)


@pytest.mark.parametrize("source", ["", "soa, "])
@pytest.mark.parametrize("result", ["singleton", "singleton(soa)"])
def test_reorder_coo(source, result):
    ordered = f"tensor<?x?xf64, #sparse_tensor.encoding<{{map = (i, j) -> (i: compressed(nonunique), j: {result})}}>>"
    function = compiled(
        f"(i, j) -> (i: compressed(nonunique, nonordered), j: singleton({source}nonordered))",
        f"""func.func @f(%m: index, {ENTRIES}) -> {ordered} {{ PRELUDE
          %start = bufferization.alloc_tensor(%m, %m) size_hint = %c2 : !T {INSERT_ALL}
          %sorted = sparse_tensor.reorder_coo quick_sort %done : !T to {ordered}
          return %sorted : {ordered}
        }}""",
    )
    entries = function(5, np.array([4, 0, 4, 2]), np.array([3, 1, 0, 2]), np.arange(4.0))
    assert [each.tolist() for each in (*entries.coords, entries.data)] == [[0, 2, 4, 4], [1, 2, 0, 3], [1, 3, 2, 0]]


def test_assemble_and_disassemble():
    arrays = "(tensor<?xindex>, tensor<?x2xindex>), tensor<?xf64>"
    function = compiled(
        COO,
        f"""func.func @f(%p: tensor<?xindex>, %c: tensor<?x2xindex>, %v: tensor<?xf64>, %room: tensor<?xf64>)
            -> (!T, tensor<?xf64>, index, i32) {{
          %t = sparse_tensor.assemble (%p, %c), %v : {arrays} to !T
          %r:6 = sparse_tensor.disassemble %t : !T out_lvls(%p, %c : tensor<?xindex>, tensor<?x2xindex>)
            out_vals(%room : tensor<?xf64>) -> {arrays}, (index, index), i32
          return %t, %r#2, %r#4, %r#5 : !T, tensor<?xf64>, index, i32
        }}""",
        "2x3",
    )
    coordinates, values, room = np.array([[0, 2], [1, 0], [9, 9]]), np.array([5.0, 6.0, 7.0]), np.full(4, -1.0)
    matrix, filled, *lengths = function(np.array([0, 2]), coordinates, values, room)
    assert (matrix.toarray().tolist(), filled.tolist(), lengths) == ([[0, 0, 5], [6, 0, 0]], [5, 6, -1, -1], [4, 2])
    assert room.tolist() == [-1] * 4
    for positions, space in [([0, 4], room), ([0, 2], room[:1])]:
        with pytest.raises(mlirc.ExecutionError, match="too short"):
            function(np.array(positions), coordinates, values, space)


def test_assembling_fresh_buffers_copies_nothing():
    function = compiled(
        "(i) -> (i: dense)",
        """func.func @f() -> !T { PRELUDE
          %buffer = memref.alloc() : memref<2xf64>
          memref.store %one, %buffer[%c0] : memref<2xf64>
          memref.store %two, %buffer[%c1] : memref<2xf64>
          %values = bufferization.to_tensor %buffer restrict : memref<2xf64> to tensor<2xf64>
          %t = "sparse_tensor.assemble"(%values) : (tensor<2xf64>) -> !T
          return %t : !T
        }""",
        "2",
    )
    before = total_allocations()
    assert function().toarray().tolist() == [1, 2]
    assert total_allocations() - before == 2  # the sizes and the values


def test_an_adopted_buffer_is_returned_with_no_copy():
    function = compiled(
        CSR,
        """func.func @f() -> tensor<f64> { PRELUDE
          %buffer = memref.alloc() : memref<f64>
          %adopted = sparse_tensor.adopt %buffer : memref<f64>
          memref.store %two, %adopted[] : memref<f64>
          %t = bufferization.to_tensor %adopted restrict writable : memref<f64> to tensor<f64>
          return %t : tensor<f64>
        }""",
    )
    before = total_allocations()
    assert function() == 2
    assert total_allocations() - before == 1


def test_a_cast_checks_sizes():
    static = f"tensor<2x2xf64, #sparse_tensor.encoding<{{map = {CSR}}}>>"
    function = compiled(
        CSR, f"func.func @f(%t: !T) -> {static} {{ %r = tensor.cast %t : !T to {static} return %r : {static} }}"
    )
    assert function(np.eye(2)).nnz == 2
    with pytest.raises(mlirc.ExecutionError, match="size"):
        function(np.eye(3))


def test_files_are_a_located_error():
    with pytest.raises(mlirc.CompileError, match=r"<string>:2:.*does not read or write files"):
        compiled(
            CSR, "func.func @f(%p: !llvm.ptr) -> !T { %t = sparse_tensor.new %p : !llvm.ptr to !T return %t : !T }"
        )
