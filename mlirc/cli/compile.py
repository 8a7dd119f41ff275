"""`mlirc compile`: a file in, a file out."""

from __future__ import annotations

from pathlib import Path

from mlirc.backend.target import find_target
from mlirc.cli import UsageError
from mlirc.cli.arguments import common_parser, read_module
from mlirc.cli.files import write_output
from mlirc.compiler.files import KINDS, compile_to

SUFFIXES = {".mlir": "llvm", ".ll": "ll", ".s": "asm", ".o": "obj", ".so": "lib", "": "exe"}


def main(arguments: list[str]) -> int:
    parser = common_parser("compile", "Compile MLIR or ONNX. An object or a library gets a C header beside it.")
    parser.add_argument("-o", dest="output", required=True, metavar="OUT", help="the output file; - is standard output")
    parser.add_argument(
        "--emit", choices=KINDS, help="a stage of the road or a kind of file (default: by OUT's suffix)"
    )
    parser.add_argument("--target", metavar="TRIPLE", help="such as aarch64-linux-gnu (default: this machine)")
    parser.add_argument("--cpu", help="such as x86-64-v3 (default: this one, or with --target any)")
    options = parser.parse_args(arguments)
    path = Path(options.output)
    kind = options.emit or (None if options.output == "-" else SUFFIXES.get(path.suffix))
    if kind is None:
        raise UsageError(f"cannot tell from '{options.output}' what to make; give --emit")
    if path.exists() and Path(options.file).exists() and path.samefile(options.file):
        raise UsageError("the output would overwrite the input")
    output = compile_to(
        read_module(options),
        kind,
        find_target(options.target, options.cpu),
        level=options.level,
        threads=options.threads,
        entry=options.entry or "main",
        shared_libs=options.shared_libs,
    )
    write_output(options.output, output.data, is_program=kind in ("lib", "exe"))
    if output.header and options.output != "-" and path.suffix != ".h" and path.is_file():
        write_output(str(path.with_suffix(".h")), output.header.encode())
    return 0
