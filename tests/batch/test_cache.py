"""The compile cache: what it tells apart, and that nothing wrong with it is an error."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
import scipy.sparse

import mlirc
from mlirc.backend import cache as caching
from mlirc.backend.cache import Cache, Entry
from mlirc.compiler import einsum, library
from tests.batch.processes import report
from tests.onnx.graphs import model, node, random
from tests.support import command

TABLE = f"""func.func @f(%i: index) -> i32 {{
  %table = arith.constant dense<{list(range(2000))}> : tensor<2000xi32>
  %r = tensor.extract %table[%i] : tensor<2000xi32>
  return %r : i32
}}"""


@pytest.fixture
def compiles(cache, monkeypatch):
    """A list that gains an item each time that something is really compiled."""
    count, real = [], library.compile_image
    monkeypatch.setattr(library, "compile_image", lambda *arguments: count.append(1) or real(*arguments))
    return count


def entries():
    return [Path(path) for *_, path in Cache().entries()]


def test_the_jit_compiles_once_for_each_source_and_option(compiles):
    for _ in range(2):
        assert mlirc.compile(TABLE)["f"](7) == mlirc.compile(mlirc.parse(TABLE))["f"](7) == 7
        assert mlirc.compile(TABLE, opt_level=0)["f"](7) == 7
        assert mlirc.compile(TABLE.replace(" 7,", " 8,"))["f"](7) == 8
    assert len(compiles) == 4
    mlirc.compile(TABLE, cache=False)
    assert len(compiles) == 5


def test_another_build_has_other_entries(compiles, monkeypatch):
    mlirc.compile(TABLE)
    monkeypatch.setattr(caching, "_build", lambda: "another")
    mlirc.compile(TABLE)
    assert len(compiles) == 2


def test_sparse_signatures_come_back(compiles):
    a = scipy.sparse.csr_array(np.eye(3))
    for _ in range(2):
        einsum._compiled.cache_clear()
        assert (mlirc.einsum("pq,qr->pr", a, a) != a).nnz == 0
    assert len(compiles) == 1


def test_a_missing_symbol_is_located_each_time(compiles):
    text = "func.func private @nowhere()\nfunc.func @f() { call @nowhere() : () -> () return }"
    for _ in range(2):
        with pytest.raises(mlirc.CompileError, match="<string>:1:1: error: 'nowhere' is used"):
            mlirc.compile(text)


@pytest.mark.parametrize("is_external", [False, True])
def test_changed_weights_are_noticed(compiles, tmp_path, monkeypatch, is_external):
    monkeypatch.setattr(caching, "SETTLED_NANOSECONDS", 0)
    x, path = random(2, 300), tmp_path / "m.onnx"
    for factor in (1, 2, 1):
        w = random(300, 400) * factor
        (tmp_path / "w.bin").unlink(missing_ok=True)
        onnx.save(
            model([node("MatMul", "x w")], {"x": x}, {"w": w}),
            path,
            save_as_external_data=is_external,
            location="w.bin",
        )
        os.utime(path, (0, 0))
        for _ in range(2):
            session = mlirc.onnx.InferenceSession(path)
            np.testing.assert_allclose(session.run(None, {"x": x})[0], x @ w, atol=1e-2)
            assert session.get_outputs()[0].shape == [2, 400]
    assert len(compiles) == 2


def test_pinned_shapes_are_told_apart(compiles):
    proto = model([node("Relu", "x")], {"x": random(2)}, dynamic=True)
    for size in (2, 3, 2):
        assert mlirc.compile(proto, shapes={"x": [size]})["main_graph"](random(size)).shape == (size,)
    assert len(compiles) == 2


@pytest.mark.parametrize("place", [0, 5, 9, 90, 200, -9000, -1])
@pytest.mark.parametrize("damage", [lambda data, at: data[:at], lambda data, at: data[:at] + b"\7" + data[at:][1:]])
def test_a_damaged_entry_is_compiled_again(compiles, damage, place):
    mlirc.compile(TABLE)
    (entry,) = entries()
    entry.write_bytes(damage(entry.read_bytes(), place))
    for _ in range(2):
        assert mlirc.compile(TABLE)["f"](1999) == 1999
    assert len(compiles) == 2


def test_damage_to_weights_is_noticed(cache):
    Cache().put("key", Entry(None, [bytes(1 << 20)]))
    with open(entries()[0], "r+b") as file:
        file.seek(500_000), file.write(b"\1")
    assert Cache().get("key") is None


def test_a_folder_that_others_can_write_is_not_used(compiles):
    mlirc.compile(TABLE)
    assert Cache().folder.stat().st_mode & 0o777 == 0o700
    Cache().folder.chmod(0o777)
    mlirc.compile(TABLE)
    assert len(compiles) == 2


def test_a_folder_that_cannot_be_written_is_no_error(cache):
    cache.write_text("a file is in the way")
    assert mlirc.compile(TABLE)["f"](7) == 7


def test_a_full_disk_is_no_error(cache):
    Cache().folder.mkdir(0o700, parents=True)
    (Cache().folder / "written").symlink_to("/dev/full")
    assert mlirc.compile(TABLE)["f"](7) == 7 and not entries()


def test_the_least_recently_used_go_when_it_is_full(cache, monkeypatch):
    monkeypatch.setenv("MLIRC_CACHE_SIZE", "1")
    for number in range(200):
        Cache().put(f"key{number}", Entry(number, [bytes(30_000)]))
        assert Cache().get("key0") and sum(size for _, size, _ in Cache().entries()) <= 1 << 20
    assert Cache().get("key199") and not Cache().get("key1")


def test_concurrent_writers_and_readers_see_whole_entries(cache, monkeypatch):
    monkeypatch.setenv("MLIRC_CACHE_SIZE", "2")

    def churn(number):
        Cache().put(f"key{number % 7}", Entry(number % 7, [bytes([number % 7]) * 200_000]))
        return Cache().get(f"key{number % 5}")

    with ThreadPoolExecutor(4) as pool:
        found = list(filter(None, pool.map(churn, range(300))))
    assert found and all(each.parts[0] == bytes([each.facts]) * 200_000 for each in found)


def test_compile_and_batch_share_it(tree, cache):
    tree(2)
    command("compile", "in/a/k0.mlir", "-o", "one.o")
    shutil.copy("in/a/k0.mlir", "in/same.mlir")
    for flags, expected in (([], 2), (["--cpu", "generic", "--target", "aarch64"], 0), (["--no-cache"], 0), ([], 3)):
        command("batch", "in", "-o", "out", "--report", "report", *flags)
        assert [each["status"] for each in report()].count("cached") == expected
    assert "entries: 4\n" in command("cache", "info").stdout
    assert command("cache", "clear").stdout.startswith("removed 4 entries") and not entries()
