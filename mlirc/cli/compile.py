"""`mlirc compile`: a file in, a file out."""

from __future__ import annotations

from pathlib import Path

from mlirc.backend.cache import Cache
from mlirc.cli import UsageError
from mlirc.cli.arguments import add_output_flags, one_file_parser, read_program, settings_from
from mlirc.compiler.outputs import SUFFIXES, Output, Settings, load_output, save_output, write_files
from mlirc.compiler.programs import Program, cached
from mlirc.ir import CompileError
from mlirc.output import write_output

KINDS = {suffix: kind for kind, suffix in SUFFIXES.items()}


def _explained(program: Program, settings: Settings, title: str, page: str) -> Output:
    """The page is written also if the compile fails, as it then shows how far that got."""
    from mlirc.compiler.explanation import Explanation
    from mlirc.compiler.files import compile_to
    from mlirc.passes.pipeline import current_observer

    module = program.module()
    explanation = Explanation(title, module)
    current_observer.set(explanation.observe)
    try:
        return compile_to(module, settings, explanation.add_assembly)
    except CompileError as problem:
        explanation.error = str(problem)
        raise
    finally:
        write_output(page, explanation.page())


def main(arguments: list[str]) -> int:
    parser = one_file_parser("compile", "Compile MLIR or ONNX. An object or a library gets a C header beside it.")
    parser.add_argument("-o", dest="output", required=True, metavar="OUT", help="the output file; - is standard output")
    add_output_flags(parser, "by OUT's suffix")
    parser.add_argument("--explain", metavar="PAGE.html", help="also write the IR after each pass, and the assembly")
    options = parser.parse_args(arguments)
    path = Path(options.output)
    kind = options.emit or (None if options.output == "-" else KINDS.get(path.suffix.lower()))
    if kind is None:
        raise UsageError(f"cannot tell from '{options.output}' what to make; give --emit")
    for written in map(Path, filter(None, (options.output, options.explain))):
        if written.exists() and Path(options.file).exists() and written.samefile(options.file):
            raise UsageError("the output would overwrite the input")
    program, settings = read_program(options), settings_from(options, kind)

    def make() -> Output:
        from mlirc.compiler.files import compile_to

        return compile_to(program.module(), settings)

    if options.explain:
        output = _explained(program, settings, options.file, options.explain)
    else:
        output = cached(program, settings.for_cache(Cache()) if options.cache else None, make, save_output, load_output)
    write_files(options.output, output, kind)
    return 0
