"""What there is to compile, in a form that the cache can recognise without reading it as IR."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from mlirc import plugins
from mlirc.backend.cache import Cache, Entry, digest, key_of
from mlirc.ir import Op, verify
from mlirc.ir.builder import copy_root
from mlirc.ir.diagnostics import Source
from mlirc.syntax.printer import to_bytes
from mlirc.syntax.reading import parse_source

T = TypeVar("T")


class Program(NamedTuple):
    module: Callable[[], Op]
    """Makes one that nothing else refers to."""
    identity: Callable[[Cache], Any]
    """Gives digests of all that the module is made from."""


def program_of_text(source: Source) -> Program:
    return Program(lambda: parse_source(source), lambda cache: digest(source.text))


def program_of_module(module: Op) -> Program:
    verify(module)
    return Program(lambda: copy_root(module), lambda cache: digest(to_bytes(module)))


def is_usable(cache: Cache) -> bool:
    return bool(cache.limit) and plugins.identity() is not None


def key_for(cache: Cache, program: Program, settings: Any) -> str:
    return key_of(program.identity(cache), settings, plugins.identity())


def cached(
    program: Program,
    settings: Any,
    make: Callable[[], T],
    save: Callable[[T], Entry | None],
    load: Callable[[Entry], T],
) -> T:
    """`settings` are all else that decides what `make` gives, or None to do without the cache."""
    cache = Cache()
    if settings is None or not is_usable(cache):
        return make()
    key = key_for(cache, program, settings)
    if entry := cache.get(key):
        return load(entry)
    made = make()
    if (entry := save(made)) and key_for(cache, program, settings) == key:  # no file has changed meanwhile
        cache.put(key, entry)
    return made
