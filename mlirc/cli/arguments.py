"""The arguments that `compile` and `run` share."""

from __future__ import annotations

import argparse

from mlirc.api import module_from
from mlirc.ir import Op


def _shape(text: str) -> tuple[str, tuple[int, ...]]:
    name, _, sizes = text.rpartition("=")
    if not name or not all(size.isdigit() for size in sizes.split("x") if sizes):
        raise argparse.ArgumentTypeError(f"'{text}' is not of the form x=1x3x8x8")
    return name, tuple(map(int, sizes.split("x") if sizes else ()))


def _count(text: str) -> int:
    if not text.isdigit() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive number")
    return int(text)


def common_parser(command: str, description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"mlirc {command}", description=description)
    parser.add_argument("file", metavar="FILE", help="a .mlir or .onnx file; - is MLIR on standard input")
    parser.add_argument(
        "-O", dest="level", type=int, choices=range(4), default=3, help="optimisation level (default 3)"
    )
    parser.add_argument("-e", "--entry", metavar="NAME", help="the function to start at (default: main)")
    parser.add_argument("--threads", type=_count, metavar="N", help="default: MLIRC_NUM_THREADS, or all processors")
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
    return parser


def read_module(options: argparse.Namespace) -> Op:
    from pathlib import Path

    return module_from("-" if options.file == "-" else Path(options.file), dict(options.shape))
