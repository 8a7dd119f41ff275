"""What has been compiled before, in files named by a digest of all that went into them.

The cache is disposable: whatever goes wrong with it is a miss, never an error.
"""

from __future__ import annotations

import hashlib
import json
import mmap
import os
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from mlirc.version import VERSION

DEFAULT_MEGABYTES = 4096
PAGE = 4096
ALIGNMENT = 64
LEAST_SUMMED_BYTES = 256 << 10
SWEEP_SHARE = 8  # a sweep makes room for this part of the limit
SETTLED_NANOSECONDS = 2 * 10**9  # a file that changed more recently could change again with the same times
_LEDGER = "written"


class Entry(NamedTuple):
    facts: Any
    """Anything that JSON can hold."""
    parts: Sequence[Any] = ()
    """Buffers. They come back aligned for any vector."""


@cache
def _build() -> str:
    """Changes with any file of mlirc, and with LLVM."""
    import llvmlite

    package = Path(__file__).parents[1]
    stamps = []
    for folder, folders, names in os.walk(package):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        stamps += [stamp(os.path.join(folder, name))[2:4] for name in sorted(names)]
    return hashlib.sha256(repr((VERSION, llvmlite.__version__, stamps)).encode()).hexdigest()


def digest(data: Any) -> str:
    return hashlib.sha256(data).hexdigest()


def key_of(*parts: Any) -> str:
    """Each part is told by its `repr`."""
    return digest(ascii((_build(), parts)).encode())


def stamp(path: str | os.PathLike[str]) -> tuple[int, ...]:
    status = os.stat(path)
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _checksum(parts: Iterable[Any]) -> int:
    """For weights it is of the sum of each page, as a CRC of them all would take longer than reading them."""
    total = 0
    for part in parts:
        if len(part) >= LEAST_SUMMED_BYTES:
            import numpy

            whole = len(part) // PAGE * PAGE
            total = zlib.crc32(numpy.frombuffer(part[:whole], numpy.uint64).reshape(-1, PAGE // 8).sum(1).data, total)
            part = part[whole:]
        total = zlib.crc32(part, total)
    return total


def _aligned_buffers(sizes: Sequence[int]) -> list[memoryview]:
    *starts, end = accumulate((-(-size // ALIGNMENT) * ALIGNMENT for size in sizes), initial=0)
    room = mmap.mmap(-1, end + 1, mmap.MAP_PRIVATE)
    with suppress(OSError):
        room.madvise(mmap.MADV_HUGEPAGE)
    return [memoryview(room)[start : start + size] for start, size in zip(starts, sizes, strict=True)]


class Cache:
    def __init__(self) -> None:
        home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        self.folder = Path(os.environ.get("MLIRC_CACHE_DIR") or Path(home, "mlirc"), f"entries-{os.geteuid()}")
        megabytes = os.environ.get("MLIRC_CACHE_SIZE") or str(DEFAULT_MEGABYTES)
        if not megabytes.isdecimal():
            from mlirc.ir import CompileError

            raise CompileError(f"MLIRC_CACHE_SIZE must be a number of megabytes, not '{megabytes}'")
        self.limit = int(megabytes) << 20

    def is_private(self) -> bool:
        """Entries are run as code, so nobody else may have been able to write them."""
        with suppress(OSError):
            status = self.folder.lstat()
            return status.st_uid == os.geteuid() and not status.st_mode & 0o077
        return False

    def get(self, key: str) -> Entry | None:
        with suppress(OSError, ValueError, TypeError, OverflowError):
            if not (self.limit and self.is_private()):
                return None
            with open(self.folder / key, "rb") as file:
                stated, header = int(file.read(8), 16), file.readline()
                name, facts, sizes = json.loads(header)
                parts = _aligned_buffers(sizes)
                is_whole = all(file.readinto(part) == len(part) for part in parts)
            if is_whole and name == key and _checksum([header, *parts]) == stated:
                with suppress(OSError):
                    os.utime(self.folder / key)
                return Entry(facts, parts)
        return None

    def put(self, key: str, entry: Entry) -> None:
        parts = [memoryview(part).cast("B") if len(part) else b"" for part in entry.parts]
        header = json.dumps([key, entry.facts, [len(part) for part in parts]]).encode() + b"\n"
        pages = (len(header) + sum(map(len, parts))) // PAGE + 1
        partial = self.folder / f"{key}.{os.urandom(8).hex()}"
        with suppress(OSError):
            if 2 * pages * PAGE > self.limit:
                return
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            if not self.is_private():
                return
            self._make_room(pages)
            try:
                with open(partial, "xb") as file:
                    file.writelines([b"%08x" % _checksum([header, *parts]), header, *parts])
                partial.replace(self.folder / key)
            except BaseException:
                partial.unlink()
                raise

    def _make_room(self, pages: int) -> None:
        """The ledger has a byte for each page written since the last sweep, so most writes look no further."""
        with open(self.folder / _LEDGER, "ab", buffering=0) as ledger:
            ledger.write(bytes(pages))
            if ledger.tell() * PAGE <= self.limit // SWEEP_SHARE:
                return
            ledger.truncate(0)
        room = self.limit - self.limit // SWEEP_SHARE - pages * PAGE
        for _, size, path in sorted(self.entries(), reverse=True):
            room -= size
            if room < 0:
                Path(path).unlink(missing_ok=True)

    def entries(self) -> Iterator[tuple[int, int, str]]:
        """The time of the last use of each, the bytes that it takes, and its path."""
        for each in os.scandir(self.folder) if self.is_private() else ():
            with suppress(FileNotFoundError):
                if each.name != _LEDGER:
                    status = each.stat()
                    yield status.st_mtime_ns, (status.st_size // PAGE + 1) * PAGE, each.path

    def file_digest(self, path: str | os.PathLike[str], compute: Callable[[], str] | None = None) -> str:
        """Remembered for as long as the file stays as it is."""
        before = stamp(path)
        if entry := self.get(key := key_of("digest", before)):
            return entry.facts
        if compute:
            found = compute()
        else:
            with open(path, "rb") as file:
                found = hashlib.file_digest(file, "sha256").hexdigest()
        if time.time_ns() - before[-1] > SETTLED_NANOSECONDS and stamp(path) == before:
            self.put(key, Entry(found))
        return found
