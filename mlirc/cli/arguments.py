"""The arguments that `run`, `compile` and `batch` share."""

from __future__ import annotations

import argparse
from pathlib import Path

from mlirc.api import program_from
from mlirc.cli import LOAD_HELP, TRACE_HELP
from mlirc.compiler.outputs import SUFFIXES, Settings, settings_for
from mlirc.compiler.programs import Program


def _shape(text: str) -> tuple[str, tuple[int, ...]]:
    name, _, sizes = text.rpartition("=")
    if not name or not all(size.isdigit() for size in sizes.split("x") if sizes):
        raise argparse.ArgumentTypeError(f"'{text}' is not of the form x=1x3x8x8")
    return name, tuple(map(int, sizes.split("x") if sizes else ()))


def positive_count(text: str) -> int:
    if not text.isdigit() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive number")
    return int(text)


def one_file_parser(command: str, description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"mlirc {command}", description=description)
    parser.add_argument("file", metavar="FILE", help="a .mlir or .onnx file; - is MLIR on standard input")
    add_compiler_flags(parser)
    parser.add_argument("--trace-rewrites", action="store_true", help=TRACE_HELP)
    return parser


def add_compiler_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-O", dest="level", type=int, choices=range(4), default=3, help="optimisation level (default 3)"
    )
    parser.add_argument("-e", "--entry", metavar="NAME", help="the function to start at (default: main)")
    parser.add_argument(
        "--threads", type=positive_count, metavar="N", help="default: MLIRC_NUM_THREADS, or all processors"
    )
    parser.add_argument(
        "--shape", type=_shape, action="append", default=[], metavar="NAME=SIZES", help="pin a model's input: x=1x3x8x8"
    )
    parser.add_argument(
        "--shared-libs",
        "-shared-libs",
        type=lambda text: text.split(","),
        action="extend",
        default=[],
        metavar="PATH[,PATH]",
        help="libraries with the functions that the module only declares",
    )
    parser.add_argument("--no-cache", dest="cache", action="store_false", help="neither use the cache nor add to it")
    parser.add_argument("--load", metavar="FILE.py", help=LOAD_HELP)


def add_output_flags(parser: argparse.ArgumentParser, default_kind: str) -> None:
    parser.add_argument(
        "--emit", choices=SUFFIXES, help=f"a stage of the road or a kind of file (default: {default_kind})"
    )
    parser.add_argument("--target", metavar="TRIPLE", help="such as aarch64-linux-gnu (default: this machine)")
    parser.add_argument("--cpu", help="such as x86-64-v3 (default: this one, or with --target any)")


def settings_from(options: argparse.Namespace, kind: str, passes: str = "") -> Settings:
    named = {name: getattr(options, name) for name in ("target", "cpu", "level", "threads", "shared_libs")}
    return settings_for(kind, entry=options.entry or "main", passes=passes, **named)


def read_program(options: argparse.Namespace) -> Program:
    return program_from("-" if options.file == "-" else Path(options.file), dict(options.shape))
