"""`mlirc cache`: what the compile cache holds."""

from __future__ import annotations

import argparse
from pathlib import Path

from mlirc.backend.cache import Cache
from mlirc.ir import CompileError


def main(arguments: list[str]) -> int:
    description = "The cache is in MLIRC_CACHE_DIR, and holds at most MLIRC_CACHE_SIZE megabytes."
    parser = argparse.ArgumentParser(prog="mlirc cache", description=description)
    parser.add_argument("action", choices=("info", "clear"), help="describe the cache, or empty it")
    action, cache = parser.parse_args(arguments).action, Cache()
    entries = list(cache.entries())
    size = f"{sum(size for _, size, _ in entries) / 2**20:.1f} MB"
    if action == "info":
        warning = " (not used: it is not private)" if cache.folder.exists() and not cache.is_private() else ""
        print(f"folder:  {cache.folder}{warning}\nentries: {len(entries)}\nsize:    {size} of {cache.limit >> 20} MB")
        return 0
    try:
        for *_, path in entries:
            Path(path).unlink(missing_ok=True)
    except OSError as problem:
        raise CompileError(f"cannot clear '{cache.folder}': {problem.strerror}") from None
    print(f"removed {len(entries)} entries, {size}")
    return 0
