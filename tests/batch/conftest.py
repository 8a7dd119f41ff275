import pytest

from bench.kernels import kernel
from mlirc import plugins


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """Turns the cache on, in a folder of the test's own."""
    monkeypatch.setenv("MLIRC_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(plugins, "_strays", [])  # other tests declare dialects, which turns the cache off
    monkeypatch.delenv("MLIRC_CACHE_SIZE")
    return tmp_path / "cache"


@pytest.fixture
def tree(tmp_path, monkeypatch):
    """`tree(count)` writes that many kernels under `in`, in the folder that the test runs in."""
    monkeypatch.chdir(tmp_path)

    def write(count):
        for seed in range(count):
            path = tmp_path / "in" / "ab"[seed % 2] / f"k{seed}.mlir"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(kernel("linalg" if seed % 3 else "loops", seed)[1])

    return write
