"""`mlirc translate`: mlir-translate's command line, for its one translation to LLVM IR."""

from __future__ import annotations

import argparse

from mlirc.backend.llvm_ir import translate
from mlirc.cli import LOAD_HELP
from mlirc.output import write_output
from mlirc.syntax.reading import parse_source, read_source


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="mlirc translate", description="Turn the llvm dialect into LLVM IR.")
    parser.add_argument("input", nargs="?", default="-", metavar="FILE", help="the default, -, is standard input")
    parser.add_argument("--mlir-to-llvmir", "-mlir-to-llvmir", action="store_true", required=True, help="write LLVM IR")
    parser.add_argument("-o", "--o", dest="output", default="-", metavar="OUT", help="the output file")
    parser.add_argument("--load", metavar="FILE.py", help=LOAD_HELP)
    options = parser.parse_args(arguments)
    write_output(options.output, translate(parse_source(read_source(options.input))).text.encode())
    return 0
