"""The `mlirc` command. Each subcommand is a module with `main(arguments) -> exit status`."""

import _signal  # type: ignore[import-not-found]  # `signal` takes a millisecond to make its enums
import os
import sys

from mlirc import catalog
from mlirc.ir.diagnostics import CompileError
from mlirc.version import VERSION

COMMANDS = {
    "opt": "run passes on MLIR and print the result",
    "translate": "turn the llvm dialect into LLVM IR",
    "compile": "compile MLIR or ONNX to an object, a library or an executable",
    "run": "compile MLIR or ONNX and run it",
    "batch": "compile many files on several processes or machines",
    "cache": "describe or clear the compile cache",
}
LOAD_HELP = "a Python file that declares dialects or passes; may be repeated"
TRACE_HELP = "name each rule that fires; with =TEXT, say why the rules whose place or source has that text do not"


class UsageError(Exception):
    pass


def _coloured(diagnostic: str) -> str:
    import re

    def heading(match: re.Match[str]) -> str:
        return f"\033[1m{match[1]}\033[{31 if match[2] == 'error' else 36}m{match[2]}:\033[39m{match[3]}\033[0m"

    diagnostic = re.sub(r"(?m)^((?:\S.*?: )??)(error|note):(.*)", heading, diagnostic)
    return re.sub(r"(?m)^([ \t]*)\^$", "\\1\033[1;32m^\033[0m", diagnostic)


def report(diagnostic: object) -> None:
    has_colour = sys.stderr.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    print(_coloured(str(diagnostic)) if has_colour else diagnostic, file=sys.stderr)


def _usage() -> str:
    commands = "".join(f"  {name:10} {summary}\n" for name, summary in COMMANDS.items())
    return f"usage: mlirc COMMAND [ARGUMENT ...]\n\n{commands}\n`mlirc COMMAND --help` says more."


def run_command(arguments: list[str]) -> int:
    command = arguments[0] if arguments else ""
    if command in ("-h", "--help", "--version"):
        print(f"mlirc {VERSION}" if command == "--version" else _usage())
        return 0
    if command not in COMMANDS:
        print(f"mlirc: unknown command '{command}'\n{_usage()}" if command else _usage(), file=sys.stderr)
        return 2
    try:
        arguments = arguments[1:]
        if any(each.startswith(("--load", "--trace-rewrites")) for each in arguments):
            arguments = catalog.load("mlirc.cli.common:without_common_flags")(command, arguments)
        return catalog.module(f"mlirc.cli.{command}").main(arguments)
    except UsageError as problem:
        report(f"mlirc {command}: error: {problem}")
        return 2
    except CompileError as problem:
        report(problem)
    except (RecursionError, MemoryError) as problem:
        report(f"error: the input is too {'large' if isinstance(problem, MemoryError) else 'deeply nested'}")
    return 1


def main() -> None:
    if sys.argv[1:2] != ["batch"]:  # Python would hear of Ctrl-C only once LLVM or compiled code had returned
        _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    _signal.signal(_signal.SIGPIPE, _signal.SIG_DFL if sys.argv[1:2] == ["run"] else _signal.SIG_IGN)
    try:
        status = run_command(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:
        status = 1
    except OSError as problem:
        report(f"error: {problem.filename or 'cannot write the output'}: {problem.strerror}")
        status = 1
    except KeyboardInterrupt:
        status = 130
    sys.stderr.flush()
    os._exit(status)  # taking a large module apart would only cost time
