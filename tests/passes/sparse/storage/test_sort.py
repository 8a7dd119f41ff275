"""sparse_tensor.sort beside numpy.lexsort, which is stable too."""

from functools import cache
from itertools import product

import numpy as np
import pytest

import mlirc
from mlirc.runtime import live_allocations

ALGORITHMS = ["hybrid_quick_sort", "insertion_sort_stable", "quick_sort", "heap_sort"]
PAYLOADS = {"i64": np.int64, "f32": np.float32, "i8": np.int8, "f16": np.float16, "complex<f64>": np.complex128}
STRIDED = "strided<[?], offset: ?>"


@cache
def sorter(bits, keys, ny=0, payloads=("i64",), algorithm="quick_sort"):
    xy, *ys = (f"memref<?x{element}, {STRIDED}>" for element in (f"i{bits}", *payloads))
    names = [f"%y{number}" for number in range(len(ys))]
    order = f"({', '.join(f'd{n}' for n in range(len(keys)))}) -> ({', '.join(f'd{n}' for n in keys)})"
    return mlirc.compile(f"""func.func @f(%n: index, %xy: {xy}, {", ".join(map("{}: {}".format, names, ys))}) {{
      sparse_tensor.sort {algorithm} %n, %xy jointly {", ".join(names)}
        {{perm_map = affine_map<{order}>, ny = {ny} : index}} : {xy} jointly {", ".join(ys)}
      return
    }}""")["f"]


def check(rows, keys, payloads=("i64",), algorithm="quick_sort"):
    order = np.lexsort([rows[:, key] for key in reversed(keys)])
    given = [(np.arange(len(rows)) % (1 << 62 if each == "i64" else 127)).astype(PAYLOADS[each]) for each in payloads]
    given = [each * (1 + 2j) if each.dtype.kind == "c" else each for each in given]
    xy, ys = rows.copy(), [each.copy() for each in given]
    function = sorter(8 * rows.itemsize, keys, rows.shape[1] - len(keys), payloads, algorithm)
    function(len(rows), xy.reshape(-1).view(f"i{rows.itemsize}"), *ys)
    assert np.array_equal(xy, rows[order])
    assert all(np.array_equal(after, before[order]) for after, before in zip(ys, given, strict=True))


@pytest.mark.parametrize("count", range(8))
def test_every_short_input(count):
    for entries in product([(0, 1), (0, 2), (1, 0), (1, 2)], repeat=count):
        check(np.array(entries, np.uint32).reshape(count, 2), (0, 1))


def shapes_of(rows):
    ordered = rows[np.lexsort(rows.T[::-1])]
    organ_pipe = np.concatenate([ordered[::2], ordered[1::2][::-1]])
    return rows, ordered, ordered[::-1], organ_pipe, np.repeat(rows[:1], len(rows), 0), np.zeros_like(rows)


@pytest.mark.parametrize("bits", [8, 16, 32, 64])
@pytest.mark.parametrize("keys", [(0,), (0, 1), (2, 0, 1)])
def test_shapes_of_input(bits, keys):
    rng, before = np.random.default_rng(bits), live_allocations()
    for count, limit in product([2, 31, 33, 512, 513, 5000], [3, 1 << bits // 2, 1 << bits]):
        for rows in shapes_of(rng.integers(0, limit, (count, 3), f"u{bits // 8}")):
            check(rows, keys)
    assert live_allocations() == before


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_payloads_of_mixed_types(algorithm):
    check(np.random.default_rng(0).integers(0, 40, (3000, 4), np.uint16), (1, 0), tuple(PAYLOADS), algorithm)


def test_a_million_entries_in_an_organ_pipe():
    half = np.arange(500_000, dtype=np.uint64) * 1_000_003
    check(np.concatenate([half, half[::-1]]).reshape(-1, 1), (0,))


def test_only_the_first_rows_of_strided_buffers_move():
    keys, payload = np.array([9, 5, 9, 3, 9, 4, 9, 0], np.int32), np.arange(4)
    sorter(32, (0,))(3, keys[1::2], payload[::-1])
    assert (keys.tolist(), payload.tolist()) == ([9, 3, 9, 4, 9, 5, 9, 0], [0, 3, 1, 2])


@pytest.mark.parametrize("count", [5, -1])
def test_short_buffers_raise(count):
    with pytest.raises(mlirc.ExecutionError, match="too short"):
        sorter(32, (0,))(count, np.zeros(9, np.int32), np.zeros(4, np.int64))
