"""Loads users' dialects and passes: from files, and from the entry points of installed packages."""

from __future__ import annotations

import os
import sys
from functools import cache
from types import ModuleType
from typing import Any, NamedTuple

GROUP = "mlirc.plugins"


class PluginFile(NamedTuple):
    name: str
    path: str
    source: bytes


_files: dict[PluginFile, ModuleType] = {}
_loading: list[object] = []
_strays: list[bool] = []


def note_extension() -> None:
    """What is declared outside any plugin may depend on anything in the process."""
    if not _loading:
        _strays.append(True)


def run_file(file: PluginFile) -> ModuleType:
    if file not in _files:
        module = ModuleType(file.name)
        module.__file__ = file.path
        _loading.append(file)
        try:
            sys.modules.setdefault(file.name, module)
            exec(compile(file.source, file.path, "exec"), vars(module))
        finally:
            _loading.pop()
        _files[file] = module
    return _files[file]


def _read(name: str, path: str) -> PluginFile:
    with open(path, "rb") as file:
        return PluginFile(name, path, file.read())


def load_plugin(path: str | os.PathLike[str]) -> ModuleType:
    """Run a Python file that declares dialects or passes. It may import the other .py files of its folder.

    Unlike with `import`, batches then send those files to their workers, and the cache knows when they change.
    """
    folder, name = os.path.split(os.path.abspath(path))
    file = _read(os.path.splitext(name)[0], os.fspath(path))
    before = set(sys.modules)
    sys.path.append(folder)
    try:
        module = run_file(file)
    finally:
        sys.path.remove(folder)
    for key, each in list(sys.modules.items()):  # in the order in which their imports ended
        if (
            key not in before
            and each is not module
            and os.path.dirname(getattr(each, "__file__", None) or "") == folder
        ):
            _files[_read(key, each.__file__ or "")] = each
    _files[file] = _files.pop(file)
    return module


def loaded_files() -> tuple[PluginFile, ...]:
    return tuple(_files)


def _may_have_entry_points() -> bool:
    """importlib.metadata takes longer to import than a small file takes to compile."""
    for folder in filter(os.path.isdir, sys.path):
        for name in os.listdir(folder):
            if name.endswith("-info") and os.path.exists(path := os.path.join(folder, name, "entry_points.txt")):
                if GROUP.encode() in _read(name, path).source:
                    return True
    return False


@cache
def _installed() -> list[Any]:
    if not _may_have_entry_points():
        return []
    from importlib.metadata import entry_points

    return sorted(entry_points(group=GROUP), key=lambda each: each.value)


def load_installed() -> None:
    for entry in _installed():
        if entry not in _loading:
            _loading.append(entry)
            try:
                entry.load()
            finally:
                _loading.pop()


@cache
def _installed_sources() -> list[tuple[str, int, int]]:
    from importlib.util import find_spec

    paths = []
    for spec in filter(None, (find_spec(entry.module.partition(".")[0]) for entry in _installed())):
        folders = spec.submodule_search_locations or ()
        found = [os.path.join(parent, name) for each in folders for parent, _, names in os.walk(each) for name in names]
        paths += sorted(each for each in found if not each.endswith(".pyc")) or [spec.origin or ""]
    return [(path, (status := os.stat(path)).st_size, status.st_mtime_ns) for path in paths]


def identity() -> Any:
    """Changes with any plugin. None if something has been declared outside them."""
    return None if _strays else ([file.source for file in _files], _installed_sources())
